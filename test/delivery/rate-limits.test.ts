import { expect, test } from '@jest/globals';
import { updateSubscription } from '../../shared/admin/subscriptions/settings.ts';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { diagnoseLag } from '../../shared/delivery/pull/diagnose-lookahead.ts';
import { system } from '../../shared/model/principal.ts';
import { diagnose } from '../../shared/monitoring/statistics/diagnose.ts';
import { openPushShop } from '../push/support.ts';
import { sqsOf } from '../sqs/in-memory.ts';
import { ask, consumeFor } from '../support/limited-consumers.ts';
import { numbered, openShop } from '../support/shop.ts';

const BUCKET = /^rate#/;
const onBucket = (calls) => calls.filter(({ key }) => BUCKET.test(key)).map(({ operation }) => operation);

async function open(maxMessagesPerSecond, backlog, { subscription = {}, ...options } = {}) {
  const shop = await openShop({
    topic: { partitions: 4 },
    ...options,
    subscription: { maxMessagesPerSecond, ...subscription },
  });
  for (let left = backlog; left > 0; left -= 1000)
    await shop.publish(numbered(Math.min(1000, left), (n) => ({ key: `k${n}` })));
  return shop;
}

function expectNear(count, expected) {
  expect(count).toBeGreaterThanOrEqual(0.9 * expected);
  expect(count).toBeLessThanOrEqual(1.1 * expected);
}

test.each([
  [0.2, 1, 100, {}],
  [2, 10, 10, { max: 1 }],
  [50, 1, 5, {}],
  [50, 40, 5, {}],
  [50, 10, 5, { waitSeconds: 2 }],
  [1000, 5, 4, { max: 1000 }],
])(
  '%d a second holds for %i consumers on skewed processes, over %i s of %j',
  async (rate, consumers, seconds, request) => {
    const { world } = await open(rate, Math.ceil(rate * (seconds + 3)) + 10);
    const contexts = [0, 30, -30].map((skewMs) => world.process({ skewMs }));
    const { times, pulls } = await consumeFor(world, contexts, { consumers, seconds, ...request });
    expectNear(times.length, rate * seconds);
    expect(pulls).toBeLessThanOrEqual(seconds * (12 + consumers / 2) + consumers);
  },
);

test('workers that can only just reach the rate are not sent away for long', async () => {
  const { world, context } = await open(30, 200);
  expectNear((await consumeFor(world, [context], { consumers: 25, seconds: 4, max: 1, jobMs: 600 })).times.length, 120);
});

test.each([{ ordered: true }, { fair: true, maxInFlightPerKey: 2 }])('it holds with %j', async (subscription) => {
  const { world, context } = await open(50, 300, { subscription });
  expectNear((await consumeFor(world, [context], { consumers: 3, seconds: 5 })).times.length, 250);
});

test('a limited pull says when to come back, writes nothing and uses no attempt', async () => {
  const { world, context, pull } = await open(0.5, 5, { subscription: { maxAttempts: 1 } });
  expect(await ask(context)).toMatchObject({ messages: [{ attempt: 1 }], retryAfterSeconds: 2 });
  await world.advance(500);
  const calls = world.record(context);
  expect(await ask(context)).toMatchObject({
    messages: [],
    retryAfterSeconds: 1.5,
    heldBack: { limit: 'rate', topic: 'orders' },
  });
  expect(calls.filter(({ writes }) => writes)).toEqual([]);
  await world.advance(1500);
  expect(await pull()).toMatchObject([{ attempt: 1 }]);
});

test('a late consumer catches up by at most a second, and a silence ends in no burst', async () => {
  const { world, pull } = await open(100, 500);
  const counts = [];
  for (const pauseMs of [0, 900, 2500, 30 * 86_400_000]) {
    await world.advance(pauseMs);
    counts.push((await pull({ max: 1000, leaseSeconds: 600 })).length);
  }
  expect(counts).toEqual([20, 90, 101, 20]);
});

test('a pull that finds fewer messages leaves the other tokens', async () => {
  const { publish, pull } = await open(100, 0, { subscription: { tags: ['wanted'] } });
  await publish(numbered(100, (n) => ({ tag: n < 3 ? 'wanted' : 'other' })));
  expect(await pull()).toHaveLength(3);
  await publish(numbered(100, () => ({ tag: 'wanted' })));
  expect(await pull()).toHaveLength(17);
});

test('the bucket costs a read and a write for a pull with messages, and nothing when idle or unused', async () => {
  const costs = [];
  for (const [rate, backlog] of [
    [1000, 30],
    [1000, 0],
    [null, 30],
  ]) {
    const { world, context, pull } = await open(rate, backlog);
    const calls = world.record(context);
    await pull();
    costs.push(onBucket(calls));
  }
  expect(costs).toEqual([['getItem', 'updateItem'], [], []]);
});

test('retries count', async () => {
  const { world, pull, nack } = await open(10, 2, { subscription: { retryDelaySeconds: 0 } });
  await nack(await pull());
  expect(await pull()).toEqual([]);
  await world.advance(100);
  expect(await pull()).toMatchObject([{ attempt: 2 }]);
});

test.each(['holdAfter', 'loseReply'])('a fault in taking tokens (%s) loses some, and makes none', async (fault) => {
  const { world, process, pull } = await open(100, 500);
  const faulty = process();
  const { reached } = world.intercept(faulty.context, { key: BUCKET, writes: true })[fault]();
  void faulty.pull();
  await reached;
  expect(await pull()).toEqual([]);
  await world.advance(500);
  expect(await pull({ max: 1000 })).toHaveLength(50);
});

test('a return of tokens that gets no response is not repeated', async () => {
  const { world, context, publish, pull } = await open(100, 0, { subscription: { tags: ['wanted'] } });
  await publish(numbered(100));
  world.intercept(context, { key: BUCKET, writes: true, skip: 1 }).loseReply();
  expect(await pull()).toEqual([]);
  await publish(numbered(100, () => ({ tag: 'wanted' })));
  expect((await pull()).length).toBeLessThanOrEqual(20);
});

test('a changed limit applies at once', async () => {
  const { world, context, pull } = await open(0.01, 100);
  const change = (maxMessagesPerSecond) =>
    updateSubscription(context, system, { group: 'billing', topic: 'orders' }, { maxMessagesPerSecond });
  expect(await ask(context)).toMatchObject({ messages: [{}], retryAfterSeconds: 30 });
  await change(10);
  await world.advance(1000);
  expect(await pull()).toHaveLength(10);
  await change(null);
  expect(await pull({ max: 1000 })).toHaveLength(89);
});

test('each member of a broadcast group has the whole rate', async () => {
  const { world, context } = await open(20, 200, { group: { mode: 'broadcast' } });
  expectNear((await consumeFor(world, [context], { consumers: 3, seconds: 5 })).times.length, 300);
});

test.each([0.1, 50])('push keeps to %d a second', async (rate) => {
  const shop = await openPushShop({ subscription: { maxMessagesPerSecond: rate }, push: { batchSize: 10 } });
  const count = rate < 1 ? 12 : 300;
  await shop.publish(numbered(count));
  await shop.run();
  const { calls, handled } = shop.target;
  expect(handled.map(({ attempt }) => attempt)).toEqual(Array(count).fill(1));
  expectNear((calls.at(-1).at - calls[0].at) / 1000, count / rate);
});

test('SQS receives keep to it', async () => {
  const { world, context } = await open(10, 100);
  const sqs = await sqsOf(context, ['consume:billing']);
  const startedAt = world.clock.now();
  let received = 0;
  while (received < 40) {
    const input = { QueueUrl: 'http://127.0.0.1/000000000000/billing', MaxNumberOfMessages: 10, WaitTimeSeconds: 5 };
    received += (await sqs.receiveMessage(input)).Messages.length;
  }
  expectNear((world.clock.now() - startedAt) / 1000, received / 10);
});

test('lag and the diagnosis name the limit only while it holds messages', async () => {
  const { world, context, pull } = await open(10, 100);
  const found = async () => {
    const group = await requireGroup(context, 'billing');
    const lag = await diagnoseLag(context, group);
    return [
      lag.partitions.some(({ rateLimited }) => rateLimited),
      (await diagnose(context, group, lag)).health.obstacle,
    ];
  };
  await pull();
  expect(await found()).toEqual([true, { cause: 'limit', limit: 'rate', topic: 'orders' }]);
  await world.advance(5000);
  expect(await found()).toEqual([false, undefined]);
});
