import { expect, test } from '@jest/globals';
import { useCli } from './harness.ts';

const setUp = useCli();

test('a cron is created, changed in part, paused, run and deleted', async () => {
  const { ok, run, json, topic, bodies } = await setUp();
  const cron = `${topic} report`;
  const created = await ok(`crons create ${cron} '0 0 29 2 *' --time-zone Asia/Kolkata -m one -k k -H a=b`);
  expect(created).toMatch(/next runs at \d+-02-28T18:30/);
  expect((await json(`crons update ${cron} -m two`)).message).toEqual({ body: 'two', key: 'k', headers: { a: 'b' } });
  await ok(`crons pause ${cron}`);
  expect(await ok(`crons list ${topic}`)).toMatch(/report +0 0 29 2 \* +Asia\/Kolkata +- +- +paused/);
  await ok(`crons run ${cron}`);
  expect(await bodies()).toEqual(['two']);
  expect(await ok(`crons resume ${cron}`)).toContain('next runs');
  expect(await ok(`crons describe ${cron}`)).toContain('body=two');
  expect((await run(`crons update ${cron} --time-zone Mars`)).stderr).toContain('--time-zone: give an IANA');
  await ok(`crons delete ${cron} --yes`);
  expect((await json(`crons list ${topic}`)).crons).toEqual([]);
  expect(await ok('crons preview @monthly --from 2030-01-15T00:00:00Z --count 1')).toBe('2030-02-01T00:00:00.000Z\n');
});
