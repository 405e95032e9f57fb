import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { useCli } from './harness.ts';

const setUp = useCli();

test('the CLI sets fairness and a limit per key, lag explains the limit, and sync restores both', async () => {
  const { topic, group, admin, ok, run, home } = await setUp();
  const update = `subscription update ${group} ${topic}`;
  await ok(`${update} --fair --max-in-flight-per-key 2`);
  await admin.publish({ topic, messages: Array.from({ length: 5 }, () => ({ key: 'acme', body: 'job' })) });
  await admin.pull({ group, consumer: 'worker' });
  expect(await ok(`lag ${group}`)).toMatch(
    /maxInFlightPerKey holds back 3 messages of 1 key in .*Key "acme" has the most/,
  );
  expect(await run(`${update} --max-in-flight-per-key 0`)).toMatchObject({ status: 2 });

  const file = join(home, 'queue.yaml');
  await ok(`export ${file}`);
  await ok(`${update} --no-fair --max-in-flight-per-key none`);
  expect(await admin.getSubscription({ group, topic })).toMatchObject({ fair: false, maxInFlightPerKey: null });
  await ok(`apply ${file} --yes`);
  expect(await admin.getSubscription({ group, topic })).toMatchObject({ fair: true, maxInFlightPerKey: 2 });
});
