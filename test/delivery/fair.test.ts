import { expect, test } from '@jest/globals';
import { updateSubscription } from '../../shared/admin/subscriptions/settings.ts';
import { requireTopic } from '../../shared/catalog/lookup.ts';
import { limits } from '../../shared/contract/limits.ts';
import { system } from '../../shared/model/principal.ts';
import { openPushShop } from '../push/support.ts';
import { compete } from '../support/competing-workers.ts';
import { Meter } from '../support/meter.ts';
import { LONG_LEASE, publishInBatches, publishSingly } from '../support/pull-scenarios.ts';
import { bodies, numbered, openShop } from '../support/shop.ts';

const of = (key, count, more = {}) => numbered(count, (n) => ({ key, body: `${key}${n}`, ...more }));
const keys = (messages) => messages.map(({ key }) => key);
const openFair = (subscription = {}, topic = {}) => openShop({ topic, subscription: { fair: true, ...subscription } });
const configure = (shop, changes) =>
  updateSubscription(shop.context, system, { group: 'billing', topic: 'orders' }, changes);

/** Takes one message at a time, each in a new process, and acks it before the next pull. */
async function oneByOne(shop, count) {
  const taken = [];
  while (taken.length < count) {
    const messages = await shop.process().pull({ max: 1 });
    expect(messages).toHaveLength(1);
    await shop.ack(messages);
    taken.push(...messages);
  }
  return taken;
}

test.each([
  [1, false],
  [12, false],
  [3, true],
])(
  'a lone job is first or second behind 3,000 of another key: %i partitions, ordered %s',
  async (partitions, ordered) => {
    const shop = await openFair({ ordered }, { partitions });
    await publishInBatches(shop, [...of('big', 3000), ...of('small', 1)]);
    const first = await shop.pull();
    expect(bodies(first.slice(0, 2)).sort()).toEqual(['big0', 'small0']);
    await shop.ack(first);
    const all = [...first, ...(await shop.drain())];
    expect(bodies(all.filter(({ key }) => key === 'big'))).toEqual(bodies(of('big', 3000)));
    expect(all.filter(({ attempt }) => attempt !== 1)).toEqual([]);
    expect((await shop.lag()).lag).toBe(0);
  },
);

test.each([1, 4])('with nothing in flight, keys take strict turns over %i partitions', async (partitions) => {
  const shop = await openFair({}, { partitions });
  const tenants = [...'abcdef', undefined];
  for (const key of tenants) await shop.publish(of(key, 10));
  const order = keys(await oneByOne(shop, 21));
  expect(new Set(order.slice(0, 7))).toEqual(new Set(tenants));
  expect(order.slice(7)).toEqual(order.slice(0, 14));
});

test('the keys with the fewest in flight go first, in whichever partition or fail topic they are', async () => {
  const shop = await openFair({ retryDelaySeconds: 0 }, { partitions: 2 });
  await shop.publish(of('a', 3, { partition: 0 }));
  await shop.nack(await shop.pull());
  await shop.world.advance(2000);
  expect((await shop.pull(LONG_LEASE)).map(({ attempt }) => attempt)).toEqual([2, 2, 2]);
  await shop.publish([...of('a', 10, { partition: 1 }), ...of('b', 10, { partition: 0 })]);
  const order = keys(await shop.pull({ max: 7 }));
  expect([order.slice(0, 3), order.slice(3).sort()]).toEqual([[...'bbb'], [...'aabb']]);
});

test('of workers that all pull at once, one of the first two gets the lone job', async () => {
  const shop = await openFair({}, { partitions: 2 });
  await shop.publish([...of('big', 100, { partition: 0 }), ...of('small', 1, { partition: 1 })]);
  const order = [];
  const work = async (_, n) => order.push(...keys(await shop.process().pull({ max: 1, consumer: `w${n}` })));
  await Promise.all(Array.from({ length: 6 }, work));
  expect(order).toHaveLength(6);
  expect(order.slice(0, 2)).toContain('small');
});

test('many workers lose few writes to each other', async () => {
  const { conflicts } = await compete({ subscription: { fair: true }, partitions: 8, workers: 80, jobs: 200 });
  expect(conflicts).toBeLessThan(4);
});

test('large messages of one key cannot fill a response ahead of another key', async () => {
  const shop = await openFair();
  await publishSingly(shop, 7, () => ({ key: 'big', body: 'x'.repeat(1_000_000) }));
  await shop.publish([{ key: 'small', body: 'x'.repeat(1_000_000) }]);
  expect(keys(await shop.pull())).toContain('small');
});

test('a pull does not read the slots between its messages again', async () => {
  const shop = await openFair();
  await publishSingly(shop, 300, () => ({ key: 'big', body: 'x' }));
  await shop.publish(of('small', 5));
  const meter = new Meter();
  const { pull, context } = shop.process({ dynamodb: meter.dynamodb(shop.world.dynamodb) });
  await pull({ max: 2 });
  const { slots } = context.caches.log;
  const { id: topicId } = await requireTopic(shop.context, 'orders');
  for (let slot = 0; slot <= 300; slot++) slots.delete({ topicId, partition: 0 }, slot);
  meter.reset();
  expect(keys(await pull({ max: 2 })).sort()).toEqual(['big', 'small']);
  expect(meter.usage.readUnits).toBeLessThan(12);
});

test('a job beyond the lookahead waits until the backlog before it has shrunk to that size', async () => {
  const shop = await openFair();
  await publishInBatches(shop, [...of('big', limits.orderedLookaheadMessages + 5), ...of('small', 1)]);
  const first = await shop.pull({ max: 10 });
  expect(keys(first)).not.toContain('small');
  await shop.ack(first);
  expect(keys(await shop.pull({ max: 2 }))).toContain('small');
});

test('a job behind a hole gets its turn while the backlog before the hole lasts', async () => {
  const shop = await openFair();
  await shop.publish(of('big', 100));
  const stalled = shop.process();
  const fill = shop.world.intercept(stalled.context, { operation: 'putItem', table: 'main' }).holdBefore();
  const slow = stalled.publish(of('late', 1));
  await fill.reached;
  await shop.publish(of('small', 1));
  const order = [];
  for (let n = 0; n < 5; n++, await shop.world.advance(1500)) order.push(...keys(await shop.pull({ max: 1 })));
  expect(order).toContain('small');
  await fill.release();
  await slow;
});

test('a partition with only filtered messages is passed while another fills every pull', async () => {
  const shop = await openFair({ tags: ['wanted'] }, { partitions: 2 });
  await shop.publish([...of('a', 20, { partition: 0, tag: 'wanted' }), ...of('b', 20, { partition: 1 })]);
  await shop.pull({ max: 1 });
  expect((await shop.lag()).partitions.map(({ lag }) => lag)).toEqual([20, 0]);
});

test('a last attempt after an expired lease comes alone, although other keys have a backlog', async () => {
  const shop = await openFair({ maxAttempts: 2 });
  await shop.publish(of('big', 100));
  await shop.pull({ max: 1, ...LONG_LEASE });
  await shop.publish(of('crash', 1));
  expect(keys(await shop.pull({ max: 1, leaseSeconds: 1 }))).toEqual(['crash']);
  await shop.world.advance(2000);
  expect(await shop.pull({ max: 10 })).toMatchObject([{ key: 'crash', attempt: 2, isolated: true }]);
});

test('turning it off delivers the messages that were passed, as first attempts', async () => {
  const shop = await openFair();
  await shop.publish([...of('big', 50), ...of('small', 1)]);
  await shop.ack(await shop.pull({ max: 2 }));
  await configure(shop, { fair: false });
  expect(await shop.drain()).toMatchObject(
    of('big', 50)
      .slice(1)
      .map(({ body }) => ({ body, attempt: 1 })),
  );
});

test('push sends a lone job among the first 20, whether it came before the run or during it', async () => {
  const shop = await openPushShop({ subscription: { fair: true }, topic: { partitions: 4 } });
  await publishInBatches(shop, [...of('big', 400), ...of('early', 1)]);
  const running = shop.run();
  while (shop.target.calls.length < 10) await shop.world.advance(5);
  await shop.publish(of('late', 1));
  const sent = () => keys(shop.target.calls.flatMap(({ messages }) => messages));
  const before = sent().length;
  await running;
  expect(before).toBeLessThan(300);
  expect(sent()).toHaveLength(402);
  expect(sent().indexOf('early')).toBeLessThan(2);
  expect(sent().indexOf('late') - before).toBeLessThan(20);
});

test.each([{ fair: true }, { maxInFlightPerKey: 1 }])('%j is refused while release 0.1.0 may run', async (setting) => {
  const refusal = { code: 'conflict', field: Object.keys(setting)[0] };
  await expect(openShop({ world: { upgrading: true }, subscription: setting })).rejects.toMatchObject(refusal);
  const shop = await openShop({ world: { upgrading: true }, subscription: { fair: false, maxInFlightPerKey: null } });
  await expect(configure(shop, setting)).rejects.toMatchObject(refusal);
});
