import { describe, expect, test } from '@jest/globals';
import * as z from 'zod';
import { defineTopic, lambdaHandler, webhookReceiver } from '../../client/index.ts';
import { deliverTo } from './sdk-targets.ts';

const orders = defineTopic('orders', z.object({ n: z.number().transform(String) }));
const onError = () => {};

describe.each([
  ['the Lambda wrapper', (handler, topics) => ({ lambda: lambdaHandler(handler, { topics, onError }) })],
  [
    'the receiver',
    (handler, topics) => ({
      url: (secret) => webhookReceiver(handler, { secret, topics, onError, toleranceSeconds: 1e10 }),
    }),
  ],
])('%s', (_name, target) => {
  test.each([false, true])('makes a dead letter of an invalid message at once (ordered: %s)', async (ordered) => {
    const seen = [];
    const messages = ['{"n":1}', '{"n":"two"}', '<xml>', '{"n":4}'].map((body) => ({ key: 'a', body }));
    const handler = ({ data, attempt }) => seen.push([data.n, attempt]);
    const dead = await deliverTo(target(handler, [orders]), messages, { ordered });
    expect(seen).toEqual([
      ['1', 1],
      ['4', 1],
    ]);
    expect(dead).toMatchObject([
      { attempts: 1, reason: expect.stringMatching(/json.n: .*expected number/) },
      { attempts: 1, reason: 'Invalid message for topic "orders": the body is not JSON' },
    ]);
  });

  test('retries a message of a topic that it does not list', async () => {
    const dead = await deliverTo(
      target(() => {}, ['refunds']),
      ['{"n":1}'],
      { maxAttempts: 2 },
    );
    expect(dead).toMatchObject([{ attempts: 2, reason: 'Topic "orders" is not among the handler\'s topics' }]);
  });
});
