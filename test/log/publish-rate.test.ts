import { expect, test } from '@jest/globals';
import { updateTopic } from '../../shared/admin/topics/commands.ts';
import { system } from '../../shared/model/principal.ts';
import { openSource, sqsRecord } from '../sources/support.ts';
import { sqsOf } from '../sqs/in-memory.ts';
import { numbered, openShop } from '../support/shop.ts';

const LIMITED = { rateLimited: true };
const open = (maxMessagesPerSecond, options = {}) => openShop({ topic: { maxMessagesPerSecond }, ...options });

test('the rate holds over producers and processes, and a large batch is not starved', async () => {
  const shop = await open(50);
  const { clock } = shop.world;
  const until = clock.now() + 20_000;
  const stored = await Promise.all(
    [1, 1, 5, 20].map(async (size) => {
      const { publish } = shop.process();
      let count = 0;
      while (clock.now() < until) {
        try {
          count += (await publish(numbered(size), LIMITED)).length;
        } catch ({ retryAfterSeconds }) {
          await clock.sleep(retryAfterSeconds * 1000 + 200 * shop.context.random.fraction());
        }
      }
      return count;
    }),
  );
  const { lag } = await shop.lag();
  expect(lag).toBe(stored.reduce((sum, count) => sum + count));
  expect(lag).toBeGreaterThanOrEqual(1000);
  expect(lag).toBeLessThanOrEqual(1100);
  expect(stored[3]).toBeGreaterThan(100);
});

test('simultaneous publishes within the limit are all admitted', async () => {
  const shop = await open(100);
  for (const pauseMs of [0, 2000]) {
    await shop.world.advance(pauseMs);
    await Promise.all(numbered(40).map((message) => shop.process().publish([message], LIMITED)));
  }
  expect((await shop.lag()).lag).toBe(80);
});

test('a batch above the limit is admitted, and later ones wait for it or for a higher limit', async () => {
  const { context, publish } = await open(10);
  await publish(numbered(1000), LIMITED);
  await expect(publish(['next'], LIMITED)).rejects.toMatchObject({ status: 429, retryAfterSeconds: 99.1 });
  await updateTopic(context, system, 'orders', { maxMessagesPerSecond: 20 });
  expect(await publish(['next'], LIMITED)).toHaveLength(1);
});

test('a repeat under an idempotency key is answered, and a refusal does not use the key', async () => {
  const { world, publish, lag } = await open(1);
  const first = await publish(['a'], { ...LIMITED, idempotencyKey: 'first' });
  expect(await publish(['a'], { ...LIMITED, idempotencyKey: 'first' })).toEqual(first);
  await expect(publish(['b'], { ...LIMITED, idempotencyKey: 'second' })).rejects.toMatchObject({ code: 'throttled' });
  await world.advance(1000);
  await publish(['c'], { ...LIMITED, idempotencyKey: 'second' });
  expect((await lag()).lag).toBe(2);
});

test('a scheduled message counts when it is published, and neither its timer nor its retry is limited', async () => {
  const { world, publish, pull, nack } = await open(0.1, { subscription: { retryDelaySeconds: 0 } });
  await publish(
    numbered(5, () => ({ delaySeconds: 2 })),
    LIMITED,
  );
  await expect(publish(['next'], LIMITED)).rejects.toMatchObject({ status: 429 });
  await world.advance(2000);
  await nack(await pull());
  expect(await pull()).toHaveLength(5);
});

test('the SQS endpoint answers as SQS does', async () => {
  const sqs = await sqsOf((await open(1)).context, ['publish:orders']);
  const send = () => sqs.sendMessage({ QueueUrl: 'http://127.0.0.1/000000000000/orders', MessageBody: 'a' });
  await send();
  await expect(send()).rejects.toMatchObject({ name: 'RequestThrottled' });
});

test('a source waits a little, and otherwise leaves its whole batch to be delivered again', async () => {
  const { world, deliver, lag, dead } = await openSource(
    {},
    { topic: { maxMessagesPerSecond: 1 }, world: { manualTime: true } },
  );
  const records = (count) => Array.from({ length: count }, (_, n) => sqsRecord(`id-${n}`, 'body'));
  await deliver(records(5));
  const waiting = deliver(records(60));
  await new Promise((resolve) => setTimeout(resolve, 20));
  expect((await lag()).lag).toBe(5);
  await world.advance(5000);
  expect(await waiting).toEqual([]);
  await expect(deliver(records(1))).rejects.toMatchObject({ code: 'throttled' });
  expect([(await lag()).lag, dead.messages]).toEqual([65, []]);
});

test('the limit is refused during an upgrade', async () => {
  await expect(open(1, { world: { upgrading: true } })).rejects.toMatchObject({ field: 'maxMessagesPerSecond' });
});
