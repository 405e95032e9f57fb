import { expect, test } from '@jest/globals';
import { useCli } from './harness.ts';

const setUp = useCli();

test("publish takes an expiry from its flags or a record, but not a dead letter's own", async () => {
  const { ok, run, topic } = await setUp();
  const far = '2100-01-01T00:00:00.000Z';
  const records = [
    { body: 'flag' },
    { body: 'copied', offset: 3, expiresAt: far },
    { body: 'dead', offset: 4, deadAt: far, expiresAt: far, messageExpiresAt: '2001-01-01T00:00:00Z' },
  ];
  await ok(`publish ${topic} --json --expires-in-seconds 2h`, {
    input: records.map((r) => JSON.stringify(r)).join('\n'),
  });
  const { stdout } = await run(`read ${topic} --json`);
  const read = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const hours = ({ expiresAt, publishedAt }) =>
    Math.round((Date.parse(expiresAt) - Date.parse(publishedAt)) / 3_600_000);
  expect([hours(read[0]), read[1].expiresAt, hours(read[2])]).toEqual([2, far, 2]);
  expect(await run(`publish ${topic} -m a --expires-in-seconds 1 --expires-at +1h`)).toMatchObject({
    stderr: expect.stringContaining('not both'),
  });
});
