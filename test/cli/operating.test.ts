import { expect, test } from '@jest/globals';
import { useCli } from './harness.ts';

const setUp = useCli();

test("an operator's commands each show the queue's real answer", async () => {
  const { ok, publish, admin, topic, group } = await setUp({}, { partitions: 2 });
  await publish([{ body: 'paid', partition: 0 }]);
  await admin.pull({ group, consumer: 'worker' });
  const store = (await admin.listStores()).stores[0]?.name;
  const steps: [string, RegExp][] = [
    [`topic describe ${topic}`, /^RETENTION +7d$/m],
    [`topic partitions ${topic}`, / 1 +writable /],
    [`topic producers ${topic}`, /typescript/],
    [`topic traffic ${topic}`, /^TIME +PUBLISHED/],
    [`group describe ${group}`, new RegExp(`^${topic} +no +no +3`, 'm')],
    [`group members ${group}`, /^worker +active/m],
    [`group pause ${group} --topic ${topic}`, /^Paused/],
    [`subscription list ${group}`, /no +yes/],
    [`group resume ${group} --topic ${topic}`, /^Resumed/],
    [`subscription update ${group} ${topic} --max-attempts 9`, /^Updated/],
    [`group audit ${group}`, /maxAttempts: 3 → 9/],
    [`group rebalance ${group}`, /among 1 member\./],
    ['rebalances', /request/],
    [`lag ${group}`, /Lag 1, .* 1 in flight/],
    ['backlog', new RegExp(`^${group} +1 `, 'm')],
    [`group backlog ${group}`, /^LAG +1\nAGE +\d/m],
    ['report topics', /keep|shrink/],
    ['report partitions', new RegExp(topic)],
    ['report stores', /normal/],
    ['report cost', /About \$\d+\.\d\d a month/],
    [`partition update ${topic} 1 --state readOnly`, /read-only/],
    ['partition list --state readOnly', new RegExp(`^${topic} +1 `, 'm')],
    [`partition remove ${topic} 1 --yes`, /^Removed/],
    ['store list', /ACTIVE/],
    [`store topics ${store}`, new RegExp(topic)],
    [`store verify ${store}`, /^write +yes/m],
    ['job run cleaner', /^OUTCOME +finished/m],
    ['job list', /^cleaner +\d+ +- +\d{4}-/m],
    ['consistency check', /^FOUND +0$/m],
    ['consistency demo', /^SAMPLE +yes[\s\S]*^FINDINGS$/m],
    ['functions', /^publish /m],
    ['settings', /^NAME +KIND +DEFAULT/],
    ['metrics', /^# TYPE /m],
    ['openapi', /"openapi": "3/],
    [`topic purge ${topic} --yes`, /^Purged 1 message\./],
    [`unsubscribe ${group} ${topic} --yes`, /^Unsubscribed/],
    [`topic delete ${topic} --yes`, /^Deleted/],
    ['audit --kind topic', /deleteTopic/],
  ];
  for (const [line, shown] of steps) expect([line, await ok(line)]).toEqual([line, expect.stringMatching(shown)]);
});

const job = { name: 'cleaner', description: '', everyMinutes: 1, unfinished: false };

test('a check that finds a fault, and a job that fails, end with status 1', async () => {
  const { run, relay } = await setUp();
  const answer = {
    ...job,
    ok: false,
    checks: [],
    outcome: 'finished',
    lastRun: { error: 'No table' },
    report: { endedAt: 'now', found: 2, repaired: 1 },
  };
  relay.intercept = () => ({ status: 200, text: JSON.stringify(answer) });
  for (const line of ['store verify a', 'job run cleaner', 'consistency check'])
    expect((await run(line)).status).toBe(1);
});

test('a job that outlasts its request is followed to its end', async () => {
  const { run, relay } = await setUp();
  const answers = [{ outcome: 'started' }, { running: {} }, { lastRun: { error: 'No table' } }];
  relay.intercept = () => ({ status: 200, text: JSON.stringify({ ...job, ...answers.shift() }) });
  expect(await run('job run cleaner')).toMatchObject({ status: 1, stderr: expect.stringContaining('No table') });
});
