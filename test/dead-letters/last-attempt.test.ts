import { expect, test } from '@jest/globals';
import { lambdaHandler, webhookReceiver } from '../../client/index.ts';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { limits } from '../../shared/contract/limits.ts';
import { listDeadLetters } from '../../shared/dead-letters/list.ts';
import { expireMembers } from '../../shared/members/expire-members.ts';
import { system } from '../../shared/model/principal.ts';
import { deliverTo } from '../push/sdk-targets.ts';
import { numbered, openShop } from '../support/shop.ts';

const error = { type: 'KeyError', message: 'price', stack: 'Traceback\n  File "worker.py"' };
const onError = () => {};

async function setUp(subscription = { maxAttempts: 1 }) {
  const shop = await openShop({ subscription, topic: { partitions: 1 } });
  await shop.publish(['a', 'b']);
  const group = await requireGroup(shop.context, 'billing');
  const dead = async () => (await listDeadLetters(shop.context, system, group, { limit: 9 })).messages;
  return { ...shop, group, dead };
}

test('an error is stored only on the dead letter, redacted and cut, and gives the reason if there is none', async () => {
  const { world, context, pull, nack, dead } = await setUp();
  const stack = `at postgres://ann:hunter2@db/shop\n${'  a frame\n'.repeat(100_000)}GET https://x.example/a?key=hunter2`;
  const causes = Array(50).fill({ message: 'Bearer hunter2hunter2hunter2' });
  const calls = world.record(context);
  await nack(await pull(), { error: { type: 'KeyError', message: '😀'.repeat(1e6), stack, causes } });
  expect(JSON.stringify(calls)).not.toContain('KeyError');
  const [letter] = await dead();
  expect(letter).toMatchObject({ reason: '😀'.repeat(limits.reasonCharacters), consumer: { name: 'worker' } });
  expect(letter.error).toEqual({
    type: 'KeyError',
    message: '😀'.repeat(limits.errorMessageCharacters),
    stack: expect.stringMatching(/^at postgres:\/\/…@db\/shop\n.*\n…\n.*a\?…$/s),
    causes: Array(limits.errorCauses).fill({ message: 'Bearer …' }),
  });
  expect(letter.error.stack.length).toBeLessThanOrEqual(limits.errorStackCharacters);
});

test('a nack that is retried makes the same calls with an error as without', async () => {
  const callsOf = async (failure) => {
    const { world, context, pull, nack } = await setUp({ maxAttempts: 2 });
    const messages = await pull();
    const calls = world.record(context);
    await nack(messages, { reason: 'no price', ...failure });
    return JSON.stringify(calls);
  };
  expect(await callsOf({ error })).toBe(await callsOf({}));
});

test('after a crash in mid-move, the dead letter has its reason', async () => {
  const { world, context, process, pull, nack, dead } = await setUp();
  const [message] = await pull({ max: 1 });
  const write = world.intercept(context, { operation: 'putItem', table: 'state' }).holdBefore();
  void nack([message], { reason: 'no price', error });
  await write.reached;
  await world.advance(5000);
  await process().pull();
  const [letter] = await dead();
  expect([letter.reason, letter.error]).toEqual(['no price', undefined]);
});

test.each([
  ['a member', 31_000],
  ['forgotten', 3_600_000],
])('a lease that expired names its own consumer, which is %s by then', async (_, ms) => {
  const { world, context, group, process, pull, dead } = await setUp();
  await pull({ consumer: 'first', max: 1 });
  await pull({ consumer: 'second', max: 1 });
  await world.advance(ms);
  await expireMembers(context, group);
  await process().drain({ consumer: 'third' });
  expect((await dead()).map(({ reason, consumer }) => [reason, consumer?.name])).toEqual([
    ['lease expired', 'first'],
    ['lease expired', 'second'],
  ]);
});

const failing = (message) => {
  throw new RangeError(`Order ${message.text()} has no price`, { cause: 'empty' });
};
const consumer = { name: 'shipping', version: '2.1' };

test.each([
  ['the Lambda wrapper', { lambda: lambdaHandler(failing, { onError }) }, { name: 'billing-function', version: '7' }],
  [
    'the receiver',
    { url: (secret) => webhookReceiver(failing, { secret, consumer, onError, toleranceSeconds: 1e10 }) },
    consumer,
  ],
])('through %s, each dead letter of a batch keeps its own error', async (_, target, consumer) => {
  const dead = await deliverTo(target, numbered(30), { maxAttempts: 2 }, { batchSize: 30 });
  expect(dead).toMatchObject(
    numbered(30).map(({ body }) => ({
      reason: `Order ${body} has no price`,
      consumer,
      error: {
        type: 'RangeError',
        message: `Order ${body} has no price`,
        stack: expect.stringContaining('last-attempt.test.ts'),
        causes: [{ type: 'string', message: 'empty' }],
      },
    })),
  );
});

test("a reply with a thousand large errors stays within the reply's limit", async () => {
  const place = { topic: 'orders', partition: 0, offset: 0, publishedAt: new Date().toISOString() };
  const messages = numbered(1000, (n) => ({ id: `${n}`, ...place, attempt: 1, maxAttempts: 1 }));
  const large = new Error('😀'.repeat(2000));
  const reply = await lambdaHandler(() => Promise.reject(large), { onError })({ messages });
  expect([reply.failed.length, reply.failed[0].error.type]).toEqual([1000, 'Error']);
  expect(Buffer.byteLength(JSON.stringify(reply))).toBeLessThan(2 * 1024 * 1024);
});

test('a malformed description of a failure is ignored, and the failure counts', async () => {
  const lambda = ({ messages }) => ({ consumer: 7, failed: [{ id: messages[0].id, reason: 'no', error: 'text' }] });
  const [letter] = await deliverTo({ lambda }, ['a'], { maxAttempts: 1 });
  expect([letter.reason, letter.error, letter.consumer.name]).toEqual(['no', undefined, 'push']);
});

test('a function that throws by itself leaves what Lambda reports', async () => {
  const [letter] = await deliverTo({ lambda: () => Promise.reject(new TypeError('no price')) }, ['a'], {
    maxAttempts: 1,
  });
  expect(letter).toMatchObject({
    reason: 'The function failed (Unhandled).',
    error: { type: 'TypeError', message: 'no price', stack: expect.stringContaining('last-attempt.test.ts') },
  });
});
