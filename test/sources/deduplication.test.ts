import { expect, test } from '@jest/globals';
import { bodies } from '../support/shop.ts';
import { declareOrdersSource, openSource, QUEUE_ARN, sqsRecord } from './support.ts';

test("a source that deduplicates stores each record once, however it is batched, and apart from another source's", async () => {
  const { deliver, drain, context } = await openSource({ deduplicate: true });
  const arn = `${QUEUE_ARN}-other`;
  await declareOrdersSource(context, { arn, deduplicate: true });
  const attributes = { 'headrace.source-id': 'x'.repeat(500) };
  await deliver([sqsRecord('1', 'a'), sqsRecord('2', 'b', { attributes })]);
  await deliver([sqsRecord('3', 'b again', { attributes }), sqsRecord('4', 'c'), sqsRecord('1', 'a')]);
  await deliver([sqsRecord('1', 'other', { arn })]);
  expect(bodies(await drain())).toEqual(['a', 'b', 'c', 'other']);
});
