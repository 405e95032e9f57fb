import { expect, test } from '@jest/globals';
import { connect } from '../../client/node.ts';
import { temporaryFolder } from '../client/support/lifetime.ts';
import { useCli } from './harness.ts';

const setUp = useCli();

test('a message with an id is published once, and the flag refuses a second line', async () => {
  const { run, ok, topic, bodies } = await setUp();
  await ok(`publish ${topic} -m first --deduplication-id a`);
  expect(await ok(`publish ${topic} -m second --deduplication-id a`)).toMatch(/^Not stored: it is a duplicate of \w+-/);
  const { status, stderr } = await run(`publish ${topic} --deduplication-id b`, { input: 'one\ntwo\n' });
  expect([status, stderr]).toEqual([2, expect.stringContaining('line 2: --deduplication-id names one message')]);
  expect(await bodies()).toEqual(['first', 'one']);
});

test('a file is published again without its duplicates, by a field or by its records', async () => {
  const { run, ok, topic, bodies } = await setUp();
  const lines = ['{"id":9007199254740993,"k":"x"}', '{"id":9007199254740992,"k":"x"}'];
  const byField = `publish ${topic} --deduplication-field id`;
  await ok(byField, { input: lines[0] });
  expect(await ok(`${byField} --key-field k`, { input: `[${lines}]` })).toBe(
    `Published 1 message to ${topic}. Left out 1 duplicate.\n`,
  );
  expect((await run(byField, { input: '{}' })).stderr).toContain('at "id", which --deduplication-field names');
  const input = '{"body":"a","deduplicationId":"9007199254740993"}\n{"body":"b","deduplicationId":"b"}\n';
  expect(JSON.parse(await ok(`publish ${topic} --json`, { input }))).toMatchObject({ published: 1, duplicates: 1 });
  expect(await bodies()).toEqual([...lines, 'b']);
});

test('the SDK sends ids in frames and from a spool, to a topic whose window the CLI set', async () => {
  const { ok, url, key, topic, bodies } = await setUp();
  const changed = await ok(`topic update ${topic} --deduplication-window-seconds 600 --json`);
  expect(JSON.parse(changed)).toMatchObject({ deduplicationWindowSeconds: 600 });
  const queue = connect({ url, key });
  const producer = queue.producer({ topic });
  const later = { body: 'later', deduplicationId: 'later', delaySeconds: 600 };
  const first = await Promise.all([producer.send({ body: 'a', deduplicationId: 'a:"é"' }), producer.send(later)]);
  const again = await Promise.all([producer.send({ json: 1, deduplicationId: 'a:"é"' }), producer.send(later)]);
  expect(again).toEqual(first.map((result) => ({ ...result, duplicate: true })));
  await expect(producer.send({ body: 'a', deduplicationId: '' })).rejects.toMatchObject({ field: 'deduplicationId' });

  const spooled = await queue.bufferedProducer({ topic, spool: { path: temporaryFolder() } });
  for (const deduplicationId of ['a:"é"', 'b', 'b']) await spooled.enqueue({ body: 'spooled', deduplicationId });
  await spooled.close();
  expect(await bodies()).toEqual(['a', 'spooled']);
});

test('a sync document sets the window', async () => {
  const { admin } = await setUp();
  await admin.applyDocument({ document: { version: 1, topics: [{ name: 'synced', deduplicationWindowSeconds: 90 }] } });
  expect(await admin.getTopic({ topic: 'synced' })).toMatchObject({ deduplicationWindowSeconds: 90 });
});
