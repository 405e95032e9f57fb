import { describe, expect, test } from '@jest/globals';
import { updateSubscription } from '../../shared/admin/subscriptions/settings.ts';
import { listAlerts } from '../../shared/alerts/list.ts';
import { system } from '../../shared/model/principal.ts';
import { ask } from '../support/ask.ts';
import { operateShop } from '../support/operator.ts';
import { noise, publishSingly, timedPuller } from '../support/pull-scenarios.ts';
import { schedule } from '../support/schedule.ts';
import { bodies, counter, openShop } from '../support/shop.ts';
import { openWakeupShop } from '../wakeups/support.ts';

const over = (total) => ({ body: { total: [{ numeric: ['>', total] }] } });
const orders = (totals, extra = {}) => totals.map((total) => ({ body: `{ "total": ${total} }`, ...extra }));
const totals = (messages) => messages.map(({ body }) => JSON.parse(body).total);
const setFilter = ({ context }, filter) =>
  updateSubscription(context, system, { group: 'billing', topic: 'orders' }, { filter });

describe.each([{}, { ordered: true }, { fair: true }])('a filter with %j', (kind) => {
  const open = (filter, more = {}) => openShop({ subscription: { filter, ...kind, retryDelaySeconds: 0, ...more } });

  test('delivers only the matches, unaltered, and leaves no lag', async () => {
    const shop = await open(over(100), { tags: ['paid'] });
    const exact = '\uFEFF{ "total": 1.50e2, "id": 9007199254740993 }';
    const paid = [...orders([5, 101]), { body: 'total' }, { bodyBase64: '/w==' }, { body: exact }, ...orders([7])];
    await shop.publish([...orders([200]), ...paid.map((message) => ({ ...message, tag: 'paid' }))]);
    expect(bodies(await shop.drain())).toEqual(['{ "total": 101 }', exact]);
    expect(await shop.lag()).toMatchObject({ lag: 0 });
  });

  test('lets a match be retried, and redriven', async () => {
    const shop = await open(over(100), { maxAttempts: 2 });
    await shop.publish(orders([5, 101, 6]));
    for (const attempt of [1, 2]) {
      const messages = await shop.pull();
      expect(messages).toMatchObject([{ offset: 1, attempt }]);
      await shop.nack(messages);
      await shop.world.advance(5000);
    }
    await setFilter(shop, over(500));
    await ask(shop, 'redrive', {}, {}, { all: true });
    expect(totals(await shop.drain())).toEqual([101]);
  });

  test('gives simultaneous pulls each match once', async () => {
    const shop = await open(over(100));
    const sent = Array.from({ length: 60 }, (_, n) => (n % 3 ? n : 101 + n));
    await shop.publish(sent.flatMap((total) => orders([total], { key: `k${total}` })));
    const drained = await Promise.all([1, 2, 3].map((n) => shop.process().drain({ max: 3, consumer: `c${n}` })));
    expect(totals(drained.flat()).sort()).toEqual(sent.filter((total) => total > 100));
  });

  test('that is edited applies to what this process has already read, and spares what is in flight', async () => {
    const shop = await open(over(100));
    await shop.publish(orders([101, 50, 102, 300, 150], { key: 'k' }));
    const held = await shop.pull({ max: 1 });
    if (kind.ordered) expect(await shop.pull()).toEqual([]);
    await setFilter(shop, over(200));
    expect(await shop.ack(held)).toEqual([]);
    expect(totals(await shop.pull({ max: 1 }))).toEqual([300]);
    await setFilter(shop, { body: { total: [150] } });
    await shop.world.advance(31_000);
    expect(totals(await shop.drain())).toEqual([150]);
    await setFilter(shop, null);
    await shop.seek({ to: 'earliest' });
    expect(await shop.drain()).toHaveLength(5);
  });

  test('that matches little works through a backlog on slow storage, each pull within its time', async () => {
    const shop = await open({ headers: { rush: ['yes'] } });
    await publishSingly(shop, 150, (n) => noise(6000, { headers: { rush: n === 149 ? 'yes' : 'no' } }));
    const pulls = [];
    while (pulls.length < 5 && !pulls.at(-1)?.messages.length)
      pulls.push(await timedPuller(shop, { getBlobMs: 2000 })({}));
    expect(pulls[0].messages).toEqual([]);
    expect(pulls.at(-1).messages).toMatchObject([{ offset: 149 }]);
    expect(Math.max(...pulls.map(({ ms }) => ms))).toBeLessThan(8000);
    expect(pulls.reduce((sum, { blobGets }) => sum + blobGets, 0)).toBeLessThan(150 + 32 * pulls.length);
  });

  test('on exact keys reads no blob of other keys', async () => {
    const shop = await open({ key: ['a'] });
    await publishSingly(shop, 20, (n) => noise(6000, { key: n % 4 ? 'b' : 'a' }));
    expect(await timedPuller(shop)({})).toMatchObject({ messages: { length: 5 }, blobGets: 5 });
  });
});

test('a filter with { fair: true } leaves no lag when nothing matches', async () => {
  const shop = await openShop({ topic: { partitions: 2 }, subscription: { filter: over(100), fair: true } });
  await shop.publish([0, 1].flatMap((partition) => orders([1, 2], { partition })));
  expect(await shop.pull()).toEqual([]);
  expect(await shop.lag()).toMatchObject({ lag: 0 });
});

test('groups and broadcast members that share a process each get their own matches', async () => {
  const shop = await operateShop({ subscription: { filter: over(100) } });
  const { context } = shop;
  await shop.join('small', { filter: { body: { total: [5] } }, mode: 'broadcast' });
  await shop.join('all');
  await shop.publish(orders([5, 101]));
  const drain = async (group, consumer = 'worker') => totals(await counter(context, group).drain({ consumer }));
  expect([await drain('billing'), await drain('small', 'a'), await drain('small', 'b'), await drain('all')]).toEqual([
    [101],
    [5],
    [5],
    [5, 101],
  ]);
});

test('a batch window counts matches, not offsets', async () => {
  const shop = await openShop({ subscription: { filter: over(100) } });
  await shop.publish(orders([1, 2, 101]));
  const pull = () => shop.pull({ batchWindow: { seconds: 2, messages: 3 } });
  expect(await pull()).toEqual([]);
  await shop.world.advance(2000);
  expect(totals(await pull())).toEqual([101]);
});

test('a message that does not match is in the state "filtered": scheduled, waiting or passed', async () => {
  const shop = await openShop({ subscription: { filter: over(100) } });
  const sent = await shop.publish([...orders([5, 101]), ...orders([5, 101], { delaySeconds: 60 })]);
  const states = () =>
    Promise.all(sent.map(async ({ id }) => (await ask(shop, 'listMessageStates', { id })).states[0].state));
  expect(await states()).toEqual(['filtered', 'waiting', 'filtered', 'waiting']);
  await shop.drain();
  expect(await states()).toEqual(['filtered', 'done', 'filtered', 'waiting']);
});

test('a seek counts the matches, but not for a group that has lost access to the topic', async () => {
  const shop = await operateShop({ topic: { open: false }, subscription: { filter: over(100) } });
  await shop.publish(orders([5, 101, 102]));
  await shop.drain();
  const preview = () => shop.process().seek({ to: 'earliest', dryRun: true });
  expect(await preview()).toMatchObject({ replayed: 3, matching: 2 });
  await shop.update({ allowedGroups: [] });
  expect(await preview()).toMatchObject({ replayed: 3, matching: undefined });
});

test('a filter is refused while the previous release, which would ignore it, may be running', async () => {
  const world = { upgrading: true };
  const refusal = { code: 'conflict', field: 'filter' };
  await expect(openShop({ world, subscription: { filter: over(1) } })).rejects.toMatchObject(refusal);
  const shop = await openShop({ world, subscription: { filter: null } });
  await expect(setFilter(shop, over(1))).rejects.toMatchObject(refusal);
});

test('a trial takes the newest messages of all partitions, and previews their bodies', async () => {
  const shop = await openShop({ topic: { partitions: 3 } });
  const attempt = () => ask(shop, 'tryFilter', {}, {}, { filter: over(100), limit: 4 });
  expect(await attempt()).toEqual({ matched: 0, notJson: 0, messages: [] });
  for (const [n, batch] of [
    orders([900]),
    orders([800, 101]),
    [{ body: '😀'.repeat(300) }],
    orders([102, 5]),
  ].entries()) {
    await shop.publish(batch.map((message) => ({ ...message, partition: n % 2 })));
    await shop.world.advance(1000);
  }
  expect(await attempt()).toMatchObject({
    matched: 2,
    notJson: 1,
    messages: [
      { bodyPreview: '{ "total": 5 }', matches: false },
      { bodyPreview: '{ "total": 102 }', matches: true },
      { bodyPreview: '😀'.repeat(200), matches: false },
      { bodyPreview: '{ "total": 101 }', matches: true },
    ],
  });
});

test('skipped messages count as lag and raise its alerts, until a waiting consumer is woken and passes them', async () => {
  const subscription = { filter: over(100), lagAlertMessages: 2 };
  const shop = await openWakeupShop({ group: { ageAlertSeconds: 30 }, subscription });
  const jobs = schedule(shop.world);
  const firing = async () => {
    await jobs.run(1);
    const { alerts } = await listAlerts(shop.context, { limit: 10 });
    return alerts.flatMap(({ kind, state }) => (state === 'firing' ? kind : [])).sort();
  };
  await shop.wait('worker');
  await shop.process().publish(orders([1, 2]));
  expect(shop.sent()).toMatchObject([{ to: 'worker' }]);
  expect(await firing()).toEqual(['age', 'lag']);
  expect((await shop.pullAs('worker')).messages).toEqual([]);
  expect(await firing()).toEqual([]);
});
