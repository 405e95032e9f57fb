import { expect, test } from '@jest/globals';
import { useCli } from './harness.ts';

const setUp = useCli();

test('the settings are set by flags, survive an export and an apply, and are named by lag', async () => {
  const { ok, publish, admin, group, topic } = await setUp();
  await ok(`subscription update ${group} ${topic} --priority 7 --max-messages-per-second 0.05`);
  await ok(`topic update ${topic} --max-messages-per-second 500`);
  const document = await admin.exportDocument();
  await ok(`subscription update ${group} ${topic} --priority 0 --max-messages-per-second none`);
  await ok(`topic update ${topic} --max-messages-per-second none`);
  expect(await admin.getSubscription({ group, topic })).toMatchObject({ priority: 0, maxMessagesPerSecond: null });
  await admin.applyDocument({ document });
  expect(await admin.getSubscription({ group, topic })).toMatchObject({ priority: 7, maxMessagesPerSecond: 0.05 });
  expect(await admin.getTopic({ topic })).toMatchObject({ maxMessagesPerSecond: 500 });

  await publish(['a', 'b']);
  await admin.pull({ group, consumer: 'worker' });
  expect(await ok(`lag ${group}`)).toContain("wait for a subscription's maxMessagesPerSecond");
});

test.each([
  ['--priority 10', 'priority'],
  ['--max-messages-per-second 0', 'per-second'],
])('%s is refused by name', async (flag, name) => {
  const { run, group, topic } = await setUp();
  expect(await run(`subscription update ${group} ${topic} ${flag}`)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(name),
  });
});

test("publish waits for a topic's limit, and keeps the order of its lines", async () => {
  const { ok, relay, bodies, topic } = await setUp({}, { maxMessagesPerSecond: 600 });
  const lines = Array.from({ length: 1050 }, (_, n) => `${n}`);
  await ok(`publish ${topic}`, { input: lines.join('\n') });
  expect(await bodies()).toEqual(lines);
  expect(relay.seen.filter(({ path }) => path.endsWith('/messages')).length).toBeLessThan(10);
});
