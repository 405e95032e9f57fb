import { expect, test } from '@jest/globals';
import { updateSubscription } from '../../shared/admin/subscriptions/settings.ts';
import { updateTopic } from '../../shared/admin/topics/commands.ts';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { pullRoutes } from '../../shared/contract/delivery.ts';
import { routes } from '../../shared/contract/routes.ts';
import { redriveOrDiscard } from '../../shared/dead-letters/redrive-or-discard.ts';
import { pull } from '../../shared/delivery/pull/pull.ts';
import { system } from '../../shared/model/principal.ts';
import { apiOf, issueKey } from '../access/support.ts';
import { openPushShop } from '../push/support.ts';
import { LONG_LEASE, timedPuller } from '../support/pull-scenarios.ts';
import { bodies, numbered, openShop } from '../support/shop.ts';
import { leaseNodes, openSpilled } from '../support/spills.ts';
import { openWakeupShop } from '../wakeups/support.ts';

const of = (key, count, more = {}) => numbered(count, (n) => ({ key, body: `${key}${n}`, ...more }));
const openLimited = (maxInFlightPerKey, subscription = {}, more = {}) =>
  openShop({ subscription: { maxInFlightPerKey, retryDelaySeconds: 0, ...subscription }, ...more });
const configure = (shop, changes) =>
  updateSubscription(shop.context, system, { group: 'billing', topic: 'orders' }, changes);
const CURSOR_WRITE = { operation: 'updateItem', table: 'state', key: /^cursor/ };

test.each([{}, { fair: true }, { ordered: true }])(
  'a key gets its limit, others flow, and waiting uses no attempt: %j',
  async (more) => {
    const shop = await openLimited(2, { maxAttempts: 1, ...more });
    await shop.publish([...of('a', 7), ...of('b', 1)]);
    const first = await shop.pull();
    expect(bodies(first).sort()).toEqual(['a0', 'a1', 'b0']);
    const calls = shop.world.record(shop.context);
    expect([await shop.pull(), calls.filter(({ writes }) => writes)]).toEqual([[], []]);
    await shop.ack(first);
    expect(await shop.drain()).toMatchObject(
      of('a', 7)
        .slice(2)
        .map(({ body }) => ({ body, attempt: 1 })),
    );
  },
);

test('messages without a key have no limit, and an empty pull names the limit', async () => {
  const shop = await openLimited(1);
  await shop.publish([...numbered(5), ...of('a', 2)]);
  expect(await shop.pull()).toHaveLength(6);
  expect((await timedPuller(shop)()).heldBack).toEqual({ limit: 'keyLimit', topic: 'orders', partition: 0 });
});

test.each(['nacked', 'rejected'])(
  'a message that was %s comes back within the limit, ahead of the backlog',
  async (outcome) => {
    const shop = await openLimited(1, { retryDelaySeconds: 5 });
    await shop.publish(of('a', 5));
    await shop.nack(await shop.pull(), { outcome });
    const second = await shop.pull(LONG_LEASE);
    const group = await requireGroup(shop.context, 'billing');
    await redriveOrDiscard(shop.context, system, group, 'redrive', routes.redrive.body.parse({ all: true }));
    await shop.world.advance(10_000);
    expect([bodies(second), await shop.pull()]).toEqual([['a1'], []]);
    await shop.ack(second);
    expect(bodies(await shop.pull())).toEqual(['a0']);
    expect(await shop.pull()).toEqual([]);
  },
);

test('an expired lease keeps its place until it is leased again, so a late extend cannot pass the limit', async () => {
  const shop = await openLimited(1, {}, { topic: { partitions: 2 } });
  await shop.publish(of('a', 1, { partition: 0 }));
  const late = await shop.pull({ leaseSeconds: 1 });
  await shop.publish(of('a', 1, { partition: 1 }));
  await configure(shop, { pausedPartitions: [0] });
  await shop.world.advance(2000);
  expect([await shop.pull(), await shop.extend(late, 1)]).toEqual([[], []]);
  await configure(shop, { pausedPartitions: [] });
  await shop.world.advance(2000);
  expect(await shop.pull()).toMatchObject([{ partition: 0, attempt: 2 }]);
});

test('of two pulls that lease one key from different partitions at once, the later gives its message back', async () => {
  const shop = await openLimited(1, {}, { topic: { partitions: 2 } });
  await shop.publish(of('a', 1, { partition: 0 }));
  const slow = shop.process();
  const write = shop.world.intercept(slow.context, CURSOR_WRITE).holdBefore();
  const pulling = slow.pull({ consumer: 'slow' });
  await write.reached;
  await shop.publish(of('a', 1, { partition: 1 }));
  await configure(shop, { pausedPartitions: [0] });
  const quick = await shop.pull();
  await write.release();
  expect([quick.length, await pulling]).toEqual([1, []]);
  expect(shop.world.events).toContain('lease over a key limit');
  await configure(shop, { pausedPartitions: [] });
  await shop.ack(quick);
  expect(await shop.pull()).toMatchObject([{ partition: 0, attempt: 1 }]);
});

test('a process that has not heard of a resize counts the new partitions too', async () => {
  const shop = await openLimited(1, { retryDelaySeconds: 60 });
  const stale = shop.process();
  await stale.pull();
  await updateTopic(shop.context, system, 'orders', { partitions: 2 });
  await shop.publish(of('a', 1, { partition: 1 }));
  expect(await shop.pull()).toHaveLength(1);
  await shop.publish(of('a', 1, { partition: 0 }));
  expect(await stale.pull()).toEqual([]);
  expect(shop.world.events).toContain('lease over a key limit');
});

test('a pull that cannot check the limit delivers nothing, and costs no attempt', async () => {
  const shop = await openLimited(1);
  await shop.publish(of('a', 1));
  const write = shop.world.intercept(shop.context, CURSOR_WRITE).holdAfter();
  const pulling = shop.pull();
  await write.reached;
  shop.world.intercept(shop.context, { operation: 'batchGetItem', times: 5 }).fail();
  await write.release();
  await expect(pulling).rejects.toThrow();
  expect(await shop.pull()).toMatchObject([{ attempt: 1 }]);
});

test('turned on later, it counts the leases that exist, spilled ones included', async () => {
  const { shop, held } = await openSpilled();
  expect(leaseNodes(shop).length).toBeGreaterThan(0);
  await configure(shop, { maxInFlightPerKey: 1 });
  await shop.publish(numbered(13, (n) => ({ key: `k${n}` })));
  expect(await shop.pull()).toMatchObject([{ key: 'k12' }]);
  await shop.ack([held[0]]);
  expect(await shop.pull()).toMatchObject([{ key: 'k0' }]);
});

test.each([false, true])('once lowered, it also holds for expired leases: ordered %s', async (ordered) => {
  const shop = await openLimited(5, { ordered, maxAttempts: 5 });
  await shop.publish(of('a', 5));
  await shop.pull({ leaseSeconds: 1 });
  await configure(shop, { maxInFlightPerKey: 2 });
  await shop.world.advance(2000);
  const again = await shop.pull();
  expect([bodies(again), await shop.pull()]).toEqual([['a0', 'a1'], []]);
  await shop.ack(again);
  expect(bodies(await shop.drain())).toEqual(['a2', 'a3', 'a4']);
});

test('an SQS FIFO receive keeps to it, and goes on when it is lowered under expiring leases', async () => {
  const shop = await openLimited(3, { ordered: true, maxAttempts: 10 });
  const request = { ...pullRoutes.pull.body.parse({ consumer: 'sqs', max: 10 }), sqsFifo: true };
  const receive = async () => (await pull(shop.context, await requireGroup(shop.context, 'billing'), request)).messages;
  await shop.publish(of('a', 5));
  const first = await receive();
  expect(bodies(first)).toEqual(['a0', 'a1', 'a2']);
  await configure(shop, { maxInFlightPerKey: 1 });
  await shop.extend([first[0]], 0);
  expect(await receive()).toEqual([]);
  await shop.world.advance(31_000);
  expect(bodies(await receive())).toEqual(['a0']);
});

test('a seek frees the keys, and each broadcast member has a limit of its own', async () => {
  const shop = await openLimited(1, {}, { group: { mode: 'broadcast' } });
  await shop.publish(of('a', 3));
  const pullBoth = async () =>
    bodies([...(await shop.pull({ consumer: 'x' })), ...(await shop.pull({ consumer: 'y' }))]);
  expect([await pullBoth(), await pullBoth()]).toEqual([['a0', 'a0'], []]);
  await shop.seek({ partition: 0, offset: 1, member: 'y' });
  expect(await pullBoth()).toEqual(['a1']);
});

test('push keeps to it, and sends the next message promptly when a call ends', async () => {
  const shop = await openPushShop({ subscription: { maxInFlightPerKey: 2 }, push: { batchSize: 1, concurrency: 8 } });
  shop.target.takesMs = 3000;
  await shop.publish(of('a', 10));
  await shop.run();
  const { calls, mostInFlight } = shop.target;
  expect([calls.length, mostInFlight]).toEqual([10, 2]);
  expect(calls[9].at - calls[0].at).toBeLessThan(4 * 3000 + 500);
});

test.each(['ack', 'reject'])('an %s wakes a waiting member, but only if messages wait', async (verb) => {
  const shop = await openWakeupShop({ subscription: { maxInFlightPerKey: 1 } });
  const { key } = await issueKey(shop.context, 'consume:billing');
  const settle = ([{ receipt }]) =>
    apiOf(shop.process().context, key)('POST', `/v1/groups/billing/${verb}`, { receipts: [receipt] });
  await shop.publish(of('a', 2));
  const first = await shop.pull();
  await shop.wait('idle');
  await settle(first);
  expect(shop.sent()).toMatchObject([{ to: 'idle' }]);
  await settle(await shop.pull());
  expect(shop.sent()).toEqual([]);
});

test('lag names the key that the limit holds back most, and hides it from a monitor', async () => {
  const shop = await openLimited(2, {}, { topic: { partitions: 2 } });
  const lagFor = async (scope) => {
    const api = apiOf(shop.world.process(), (await issueKey(shop.context, scope)).key);
    return (await api('GET', '/v1/groups/billing/lag')).body.partitions.map(({ atKeyLimit }) => atKeyLimit);
  };
  await shop.publish([...of('a', 3, { partition: 0 }), ...of('b', 9, { partition: 0 })]);
  expect(await lagFor('consume:billing')).toEqual([undefined, undefined]);
  await shop.pull();
  await shop.publish([...of('a', 1, { partition: 1 }), ...of('c', 5, { partition: 1 })]);
  expect(await lagFor('consume:billing')).toEqual([
    { key: 'b', keys: 2, waiting: 8 },
    { key: 'a', keys: 1, waiting: 1 },
  ]);
  expect((await lagFor('monitor'))[0]).toEqual({ keys: 2, waiting: 8 });
});
