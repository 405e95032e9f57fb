import { expect, test } from '@jest/globals';
import { createGroup, updateGroup } from '../../shared/admin/groups/commands.ts';
import { updateTopic } from '../../shared/admin/topics/commands.ts';
import { lagCheckJob } from '../../shared/alerts/lag-check-job.ts';
import { fireAlert } from '../../shared/alerts/lifecycle.ts';
import { listAlerts } from '../../shared/alerts/list.ts';
import { memberCheckJob } from '../../shared/alerts/member-check-job.ts';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { createGroupBody } from '../../shared/contract/groups.ts';
import { limits } from '../../shared/contract/limits.ts';
import { fireDueTimers } from '../../shared/log/fire-timers.ts';
import { system } from '../../shared/model/principal.ts';
import { backlog, groupBacklog } from '../../shared/monitoring/reports/backlog.ts';
import { statisticsJob } from '../../shared/monitoring/statistics/job.ts';
import { topics } from '../../shared/storage/catalog.ts';
import { openPushShop } from '../push/support.ts';
import { MINUTE, operateShop } from '../support/operator.ts';
import { LONG_LEASE, publishInBatches } from '../support/pull-scenarios.ts';
import { numbered } from '../support/shop.ts';

async function watchedShop(options = {}) {
  const shop = await operateShop(options);
  const { world, context } = shop;
  return {
    ...shop,
    row: async (caller = system) => groupBacklog(world.process(), caller, await requireGroup(context, 'billing')),
    async after(ms) {
      await world.advance(ms);
      for (const job of [statisticsJob, lagCheckJob, memberCheckJob]) await shop.run(job);
    },
    alerts: async () => (await listAlerts(context, { limit: 10, kind: 'age' })).alerts,
    async nackAll(reason = 'The database is down') {
      for (let got = await shop.pull({ max: 1000 }); got.length > 0; got = await shop.pull({ max: 1000 }))
        await shop.nack(got, { reason });
    },
  };
}

const oldest = { topic: 'orders', offset: 0 };

test.each([
  ['in timers', {}, 12_000],
  ['in an ordered cursor', { ordered: true }, 200],
])('messages whose retries wait %s keep their age, their alert and their lag', async (_, subscription, count) => {
  const shop = await watchedShop({
    topic: { partitions: 2 },
    group: { ageAlertSeconds: 30 },
    subscription: { retryDelaySeconds: 600, ...subscription },
  });
  for (let sent = 0; sent < count; sent += 1000)
    await shop.publish(numbered(Math.min(count, 1000), (n) => ({ key: `${n}`, partition: n % 2 })));
  await shop.after(MINUTE);
  const [fired] = await shop.alerts();
  await shop.nackAll();
  await shop.after(MINUTE);

  const half = { lag: count / 2, retrying: count / 2, lagSeconds: expect.closeTo(120, -1) };
  expect(await shop.lag()).toMatchObject({ lag: count, retrying: count, oldest, partitions: [half, half] });
  const failing = { lag: count, failed: count, retrying: count, consumedPerSecond: 0, drainSeconds: null, oldest };
  const stall = { cause: 'failing', reason: 'The database is down' };
  expect(await shop.row()).toMatchObject({ ...failing, stall, lagSeconds: half.lagSeconds });
  await shop.after(7 * MINUTE);
  expect(await shop.row()).toMatchObject({ ...failing, stall, failedPerSecond: 0 });
  expect(await shop.alerts()).toMatchObject([{ id: fired?.id, state: 'firing', oldest }]);
});

test('a retry keeps its age in the fail topic, behind a younger one, and counts as consumed once it is acked', async () => {
  const shop = await watchedShop({ subscription: { delaySeconds: 60 } });
  await shop.publish(['old']);
  await shop.after(5 * MINUTE);
  await shop.publish(['young']);
  await shop.after(MINUTE);
  const [old, young] = await shop.pull();
  await shop.nack([old], { delaySeconds: 20 });
  await shop.nack([young], { delaySeconds: 5 });
  for (const _ of [young, old]) {
    await shop.world.advance(15_000);
    await fireDueTimers(shop.context, await topics.get(shop.context, 'billing_orders_fail'));
  }
  await shop.after(30_000);
  const lagSeconds = expect.closeTo(360, -1);
  expect(await shop.row()).toMatchObject({ lag: 2, retrying: 0, lagSeconds, oldest, consumedPerSecond: 0 });
  await shop.drain();
  await shop.after(MINUTE);
  expect(await shop.row()).toMatchObject({ lag: 0, consumedPerSecond: expect.closeTo(2 / 120), stall: undefined });
});

test('a group that turns everything into dead letters is failing, for a reason that only its operators see', async () => {
  const shop = await watchedShop({ subscription: { maxAttempts: 1 } });
  await shop.publish(numbered(10));
  const got = await shop.pull();
  await shop.nack(got.slice(0, 3), { reason: 'Timeout' });
  for (const [n, message] of got.slice(3, 8).entries()) await shop.nack([message], { reason: `No order 1000${n}` });
  await shop.nack(got.slice(8), { reason: 'Timed out' });
  await shop.after(MINUTE);
  const stall = { cause: 'failing', reason: 'No order 10004' };
  expect(await shop.row()).toMatchObject({ lag: 0, failed: 10, deadLetters: 10, consumedPerSecond: 0, stall });
  const monitor = { ...system, admin: false, kind: 'key', scopes: ['monitor'], identities: [] };
  expect((await shop.row(monitor)).stall).toEqual({ cause: 'failing' });
});

test.each([false, true])(
  'a group whose workers crash is failing, and consumes nothing (ordered: %s)',
  async (ordered) => {
    const shop = await watchedShop({ subscription: { ordered, maxAttempts: 3 } });
    await shop.publish(numbered(4, (n) => ({ key: `${n}` })));
    const crash = async () => {
      while ((await shop.pull({ leaseSeconds: 10 })).length > 0);
      await shop.after(11_000);
    };
    const failing = { consumedPerSecond: 0, stall: { cause: 'failing', reason: 'lease expired' } };
    await crash();
    await crash();
    expect(await shop.row()).toMatchObject({ ...failing, lag: 4, failed: 4 });
    await crash();
    await crash();
    expect(await shop.row()).toMatchObject({ ...failing, lag: 0, failed: 12, deadLetters: 4 });
  },
);

test('a release, or a retry in place, is not counted again when it is delivered', async () => {
  const shop = await watchedShop({ subscription: { ordered: true } });
  await shop.publish(['a']);
  await shop.nack(await shop.pull(), { outcome: 'released' });
  await shop.nack(await shop.pull(), { delaySeconds: 0 });
  expect(await shop.pull()).toHaveLength(1);
  expect(await shop.row()).toMatchObject({ failed: 1 });
});

test('a key that fills the lookahead is the cause, and a lookahead is not read while the lag falls', async () => {
  const shop = await watchedShop({ subscription: { ordered: true } });
  await publishInBatches(
    shop,
    numbered(limits.orderedLookaheadMessages + 2000, () => ({ key: 'busy' })),
  );
  const held = await shop.pull({ max: 1000, ...LONG_LEASE });
  await shop.after(5000);
  expect((await shop.row()).stall).toEqual({ cause: 'blockedKey', topic: 'orders' });

  await shop.ack(held);
  const next = await shop.pull({ max: 1, ...LONG_LEASE });
  expect((await shop.row()).stall).toBeUndefined();
  for (const ms of [MINUTE, 3 * MINUTE]) await shop.after(ms);
  await shop.nack(next, { reason: 'Timeout', delaySeconds: 600 });
  await shop.pull();
  expect((await shop.row()).stall).toEqual({ cause: 'failing', reason: 'Timeout' });
});

test('a few failures among many successes are no cause, and cost one write each', async () => {
  const shop = await watchedShop();
  await shop.publish(numbered(100));
  const [bad, ...good] = await shop.pull({ max: 50 });
  await shop.ack(good);
  const calls = shop.world.record(shop.context);
  await shop.nack([bad]);
  expect(calls.filter((call) => JSON.stringify(call).includes('failures#'))).toHaveLength(1);
  expect(await shop.row()).toMatchObject({ lag: 51, failed: 1, retrying: 1, stall: undefined });
});

test('the commonest reason is that of the latest failures, and their item stays small', async () => {
  const shop = await watchedShop({ subscription: { maxAttempts: 1 } });
  for (let minute = 0; minute < 40; minute++) {
    await shop.publish(numbered(minute === 0 ? 100 : 1));
    await shop.nackAll(minute === 0 ? 'Earlier' : 'Later');
    await shop.world.advance(MINUTE);
  }
  expect(await shop.row()).toMatchObject({ failed: 139, stall: { reason: 'Later' } });
  const items = shop.world.dynamodb.items('state').filter(({ pk }) => pk.S.startsWith('failures#'));
  expect(items.map((item) => Object.keys(item).length < 22)).toEqual([true, true]);
});

test.each([
  ['noConsumer', {}, async () => {}],
  ['noTarget', { group: { mode: 'push' } }, async () => {}],
  ['paused', {}, ({ context }) => updateGroup(context, system, 'billing', { paused: true })],
  ['accessRevoked', {}, ({ context }) => updateTopic(context, system, 'orders', { allowedGroups: [] })],
])('a group that is not draining says why: %s', async (cause, options, stop) => {
  const shop = await watchedShop(options);
  await stop(shop);
  expect((await shop.row()).stall).toBeUndefined();
  await shop.publish(['a']);
  expect((await shop.row()).stall).toMatchObject({ cause });
});

test('a dead letter that blocks its key is named as the cause', async () => {
  const shop = await watchedShop({ subscription: { ordered: true, blockOnDeadLetter: true, maxAttempts: 1 } });
  await shop.publish(numbered(3, () => ({ key: 'same' })));
  await shop.nack(await shop.pull({ max: 1 }));
  expect(await shop.row()).toMatchObject({ lag: 3, deadLetters: 1, stall: { cause: 'blockedKey', topic: 'orders' } });
});

test.each([
  [{ cause: 'failing', reason: expect.stringContaining('503') }, {}, 503],
  [{ cause: 'limit', limit: 'rate' }, { maxMessagesPerSecond: 0.2, batchSize: 1 }, 200],
])('a push group that is not draining says why: %j', async (stall, push, status) => {
  const shop = await openPushShop({ push });
  shop.target.answer = () => ({ status });
  await shop.publish(numbered(200));
  await shop.run();
  const row = await groupBacklog(shop.context, system, await requireGroup(shop.context, 'billing'));
  expect(row.stall).toEqual(stall);
});

test.each([0, 50])('a group has consumers as soon as one pulls, among %d other groups', async (others) => {
  const shop = await watchedShop();
  for (let n = 0; n < others; n++) await createGroup(shop.context, system, createGroupBody.parse({ name: `g${n}` }));
  await shop.publish(['a']);
  await shop.after(MINUTE);
  const read = (query = {}) => backlog(shop.context, system, { limit: 1, sort: 'lag', ...query });
  const unattended = { unattendedSince: expect.any(String), stall: { cause: 'noConsumer' } };
  expect(await read()).toMatchObject({ live: others === 0, groups: [unattended] });
  await shop.pull();
  expect(await read()).toMatchObject({ groups: [{ group: 'billing', unattendedSince: undefined, stall: undefined }] });
  expect(await read({ unattended: true })).toMatchObject({ groups: [], total: 0, lag: 0 });
});

test('firing alerts can be listed newest first, across pages', async () => {
  const { world, context } = await watchedShop();
  for (const group of ['b', 'a', 'd', 'c', 'e']) {
    await fireAlert(context, { kind: 'lag', group, detail: '', audiences: [] });
    await world.advance(1000);
  }
  const pages = [];
  let pageToken: string | undefined;
  do {
    const page = await listAlerts(context, { limit: 2, state: 'firing', newestFirst: true, pageToken });
    pages.push(page.alerts.map(({ group }) => group).join(''));
    pageToken = page.nextPageToken;
  } while (pageToken);
  expect(pages).toEqual(['ec', 'da', 'b']);
});

test('a limit per key is the cause once the messages that it holds back are old', async () => {
  const shop = await watchedShop({ subscription: { maxInFlightPerKey: 1 } });
  await shop.publish(numbered(3, () => ({ key: 'busy' })));
  await shop.pull(LONG_LEASE);
  await shop.after(5000);
  expect((await shop.row()).stall).toBeUndefined();
  await shop.after(40_000);
  expect((await shop.row()).stall).toEqual({ cause: 'limit', limit: 'key', topic: 'orders' });
});
