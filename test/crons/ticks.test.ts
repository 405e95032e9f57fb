import { setImmediate } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { jobsHandler } from '../../functions/jobs/handler.ts';
import { runSchedules } from '../../infra/local/schedules.ts';
import { createCron } from '../../shared/admin/crons/commands.ts';
import { deleteGroup } from '../../shared/admin/groups/commands.ts';
import { createTopic, deleteTopic } from '../../shared/admin/topics/commands.ts';
import { runCrons } from '../../shared/crons/run-crons.ts';
import { readPartition } from '../../shared/log/read-partition.ts';
import { continueCheck, newCheck } from '../../shared/maintenance/consistency/check.ts';
import { system } from '../../shared/model/principal.ts';
import { jobRecords } from '../../shared/storage/jobs.ts';
import { VIRTUAL_START } from '../support/memory/clock.ts';
import { DAY, HOUR, MINUTE } from '../support/operator.ts';
import { schedule } from '../support/schedule.ts';
import { createWorld } from '../support/world.ts';
import { openWakeupShop } from '../wakeups/support.ts';
import { EVERY_MINUTE, KEY, minuteOf, openCronShop } from './support.ts';

test.each([0, 1, 30, 54, 56, 59.9])('jobs that run at second %d publish each tick within 55 s', async (second) => {
  const shop = await openCronShop({ message: { body: 'a', key: 'k', tag: 't', headers: { own: 'kept' } } });
  const handler = jobsHandler(shop.world.process());
  for (let minute = 0; minute <= 3; minute++) {
    await shop.world.advance(VIRTUAL_START + minute * MINUTE + second * 1000 - shop.world.clock.now());
    await handler({ job: 'timers' }, { functionName: 'test-jobs' } as never);
  }
  const messages = await shop.drain();
  expect(messages.map(minuteOf).slice(0, 3)).toEqual([1, 2, 3]);
  expect(messages[0]).toMatchObject({
    body: 'a',
    key: 'k',
    tag: 't',
    headers: { own: 'kept', 'headrace-cron': 'report' },
  });
  const lateMs = messages.map((each) => Date.parse(each.publishedAt) - VIRTUAL_START - minuteOf(each) * MINUTE);
  expect(new Set(lateMs)).toEqual(new Set([second < 55 ? second * 1000 : 0]));
});

test("a tick's message expires if the cron says so", async () => {
  const shop = await openCronShop({ message: { body: 'first', expiresInSeconds: 30 } });
  await schedule(shop.world).run(2);
  expect(await shop.received()).toEqual(['2 first']);
});

test('the lease of a timers job that died holds up no tick', async () => {
  const shop = await openCronShop();
  const lease = { holder: 'dead', startedAt: VIRTUAL_START, until: VIRTUAL_START + HOUR };
  await jobRecords.put(shop.context, 'timers', { name: 'timers', lease });
  await schedule(shop.world).run(2);
  expect(await shop.received()).toEqual(['1 first', '2 first']);
});

const anyCall = { key: /./ };
const edits = {
  'another run': [(shop) => shop.fire(), ['1 first', '2 first']],
  'a new message': [(shop) => shop.change({ message: { body: 'second', key: 'other' } }), ['1 first', '2 second']],
  'a pause': [(shop) => shop.change({ paused: true }), ['1 first']],
};

/** Stops `act` at each of its storage calls in turn, before and after the call, and hands over to `then`. */
async function atEveryCall(open, act, then) {
  for (let step = 0; ; step++) {
    const shop = await open();
    const context = shop.world.process();
    const held = shop.world
      .intercept(context, { ...anyCall, skip: step >> 1 })
      [step % 2 ? 'holdAfter' : 'holdBefore']();
    const acting = act(shop, context);
    if (!(await Promise.race([held.reached, acting.then(() => false)]))) return expect(step).toBeGreaterThan(6);
    await setImmediate();
    await then(shop, () => held.release().then(() => acting));
  }
}

async function withDueTick() {
  const shop = await openCronShop({}, { topic: { partitions: 2 } });
  await shop.world.advance(MINUTE + 10_000);
  return shop;
}

test.each(Object.keys(edits).flatMap((edit) => ['dies', 'stalls'].map((fate) => [fate, edit])))(
  'a run that %s at any call, and then %s, make one message for each tick',
  (fate, edit) => {
    const [meanwhile, expected] = edits[edit];
    return atEveryCall(
      withDueTick,
      (shop, context) => shop.fire(context),
      async (shop, resume) => {
        await meanwhile(shop);
        const early = await shop.received();
        await shop.world.advance(MINUTE);
        await shop.fire();
        if (fate === 'stalls') await resume();
        expect([...early, ...(await shop.received())].sort()).toEqual(expected);
      },
    );
  },
);

test.each([
  ['timers', 'member-expiry'],
  ['member-expiry', 'timers'],
])('if the job %s dies at any call, %s publishes the tick within its minute', (dying, other) => {
  const invoke = (context, job) => jobsHandler(context)({ job }, { functionName: 'test-jobs' } as never);
  return atEveryCall(
    withDueTick,
    (_, context) => invoke(context, dying),
    async (shop) => {
      await invoke(shop.world.process(), other);
      expect(await shop.received()).toEqual(['1 first']);
    },
  );
});

test('a local queue publishes the due ticks as it starts, before its first job', async () => {
  const shop = await withDueTick();
  const clock = { now: () => shop.world.clock.now(), sleep: () => new Promise<void>(() => {}) };
  await Promise.race(runSchedules({ ...shop.world.process(), clock }, undefined));
  expect(await shop.received()).toEqual(['1 first']);
});

test('a cron that is deleted at any call of a run stays deleted', () =>
  atEveryCall(
    withDueTick,
    (shop, context) => shop.fire(context),
    async (shop, resume) => {
      await shop.removeCron();
      await resume();
      await shop.world.advance(HOUR);
      await shop.fire();
      expect([[], ['1 first']]).toContainEqual(await shop.received());
      expect(shop.items()).toEqual([]);
    },
  ));

test('a resume that stalls past its first tick at any call leaves a cron that runs', () =>
  atEveryCall(
    () => openCronShop({ paused: true }),
    (shop, context) => shop.change({ paused: false }, context),
    async (shop, resume) => {
      await shop.world.advance(MINUTE + 10_000);
      await shop.fire();
      await resume();
      await shop.world.advance(MINUTE);
      await shop.fire();
      expect([['2 first'], ['1 first', '2 first']]).toContainEqual(await shop.received());
    },
  ));

test('a change by a process whose clock is behind does not repeat a tick', async () => {
  const shop = await openCronShop();
  await shop.world.advance(MINUTE);
  await shop.fire();
  await shop.change({ message: { body: 'second' } }, shop.world.process({ skewMs: -2000 }));
  await shop.world.advance(MINUTE);
  await shop.fire();
  expect(await shop.received()).toEqual(['1 first', '2 second']);
});

test('ticks that pass during a pause are never published', async () => {
  const shop = await openCronShop();
  await shop.change({ paused: true });
  expect(shop.items()).toHaveLength(1);
  await shop.world.advance(5 * MINUTE + 1000);
  await shop.change({ paused: false });
  await shop.world.advance(MINUTE);
  await shop.fire();
  expect(await shop.received()).toEqual(['6 first']);
  expect((await shop.view()).lastSkipped).toBeUndefined();
});

test.each([
  ['*/20 * * * *', [43_180, 43_200, 43_220]],
  ['0 12 * * *', [42_480]],
])('after a month of outage, "%s" publishes the last hour, or else its latest tick', async (cron, minutes) => {
  const shop = await openCronShop({ cron });
  const [from] = (await shop.view()).nextRuns;
  await shop.world.advance(30 * DAY + 30 * MINUTE);
  await shop.fire();
  expect(await shop.received()).toEqual(minutes.map((minute) => `${minute} first`));
  const before = new Date(VIRTUAL_START + minutes[0] * MINUTE).toISOString();
  expect((await shop.view()).lastSkipped).toEqual({ from, before });
});

test('a tick that was published but not recorded is not repeated weeks later', async () => {
  const shop = await openCronShop({ cron: '1 0 1 * *' }, { topic: { retentionSeconds: 30 * 86_400 } });
  await shop.world.advance(MINUTE);
  const dying = shop.world.process();
  const filled = shop.world.intercept(dying, { operation: 'putItem', table: 'main' }).holdAfter();
  void shop.fire(dying);
  await filled.reached;
  await shop.world.advance(20 * DAY);
  await shop.fire();
  expect(await shop.received()).toEqual(['1 first']);
  expect((await shop.view()).lastRun.tick).toBe('2030-01-01T00:01:00.000Z');
});

test('refused ticks show as a failure, and are published in order once the topic takes them', async () => {
  const shop = await openCronShop({}, { topic: { quotaBytes: 1 } });
  await shop.publish(['fills the topic']);
  await shop.drain();
  await schedule(shop.world).run(3);
  expect((await shop.view()).failure).toMatchObject({ code: 'quota_exceeded', since: '2030-01-01T00:01:00.000Z' });
  await shop.update({ quotaBytes: null });
  await shop.fire();
  expect(await shop.received()).toEqual(['1 first', '2 first', '3 first']);
  expect((await shop.view()).failure).toBeUndefined();
});

test.each([{ maxMessagesPerSecond: 0.01 }, { maxMessageBytes: 1024 }])('%j refuses no tick', async (limit) => {
  const shop = await openCronShop({ message: { body: 'first', headers: { long: 'x'.repeat(1024) } } });
  await shop.update(limit);
  await shop.world.advance(3 * MINUTE);
  await shop.fire();
  expect(await shop.received()).toEqual(['1 first', '2 first', '3 first']);
});

test('a cron that cannot be read fails the run, and holds up no other', async () => {
  const shop = await openCronShop();
  const [record] = shop.items().filter(({ json }) => json);
  await createCron(shop.context, system, { ...KEY, name: 'other', ...EVERY_MINUTE });
  await shop.world.dynamodb.putItem({ TableName: 'catalog', Item: { ...record, json: { S: '{' } } });
  await shop.world.advance(MINUTE);
  await expect(shop.fire()).rejects.toThrow();
  expect(await shop.received()).toEqual(['1 first']);
});

test('a tick wakes a push group and a waiting consumer', async () => {
  const pushed = await openCronShop({}, { group: { mode: 'push', push: { url: 'https://shop.example/hook' } } });
  await pushed.world.advance(MINUTE);
  pushed.world.wakeups.length = 0;
  await pushed.fire();
  expect(pushed.world.wakeups).toMatchObject([{ function: 'push', group: 'billing' }]);

  const { world, context, wait } = await openWakeupShop();
  await createCron(context, system, { ...KEY, ...EVERY_MINUTE });
  await wait('worker');
  await world.advance(MINUTE);
  const woken = [];
  await runCrons(world.process({ postToConnection: async (connection) => woken.push(connection) > 0 }));
  expect(woken).toHaveLength(1);
});

test('an idle cron adds no call to the jobs', async () => {
  const callsOf = async (remove) => {
    const shop = await openCronShop({ cron: '@yearly' });
    if (remove) await shop.removeCron();
    const jobs = schedule(shop.world);
    await jobs.run(10);
    const calls = shop.world.record(jobs.context);
    await jobs.run(10);
    return calls.map(({ operation, key }) => `${operation} ${key.split(/[# ]/)[0]}`);
  };
  const idle = await callsOf(false);
  expect(idle).toEqual(await callsOf(true));
  expect(idle.filter((call) => call.includes('cron'))).toEqual(Array(20).fill('query cron-due'));
});

test.each(['@yearly', '* * * * *'])('"%s" goes with its topic, and does not reach a new one', async (cron) => {
  const shop = await openCronShop({ cron });
  await deleteGroup(shop.context, system, 'billing');
  await deleteTopic(shop.context, system, 'orders');
  await createTopic(shop.context, system, { name: 'orders' });
  await schedule(shop.world).run(21);
  expect((await readPartition(shop.context, 'orders', 0, { limit: 1 })).messages).toEqual([]);
  expect(shop.items()).toEqual([]);
});

test('the consistency check finds a cron that has lost its index entry, and repairs it', async () => {
  const shop = await openCronShop();
  const { context, world } = shop;
  const check = async () =>
    (await continueCheck(context, newCheck(context, { repair: true, sample: false }), () => true)).report.findings;
  expect(await check()).toEqual([]);
  const [{ pk, sk }] = shop.items().filter(({ json }) => !json);
  await world.dynamodb.deleteItem({ TableName: 'catalog', Key: { pk, sk } });
  expect(await check()).toMatchObject([{ kind: 'unindexed_cron', subject: 'cron orders/report', repaired: true }]);
  await world.advance(MINUTE);
  await shop.fire();
  expect(await shop.received()).toEqual(['1 first']);
});

test('no cron is created while the previous release may be running', async () => {
  const context = createWorld({ upgrading: true }).process();
  await createTopic(context, system, { name: 'orders' });
  await expect(createCron(context, system, { ...KEY, ...EVERY_MINUTE })).rejects.toThrow('upgrade');
});
