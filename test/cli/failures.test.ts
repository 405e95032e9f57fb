import { expect, test } from '@jest/globals';
import { numbered } from '../client/support/lifetime.ts';
import { useCli } from './harness.ts';

const setUp = useCli();

async function withDeadLetters(count: number) {
  const cli = await setUp();
  const { admin, group, publish } = cli;
  await publish(numbered(count));
  const { messages } = await admin.pull({ group, consumer: 'worker', max: count });
  await admin.reject({ group, receipts: messages.map(({ receipt }) => receipt), reason: 'No\naddress' });
  return { ...cli, ids: messages.map(({ id }) => id) };
}

test('dead letters are listed, counted, redriven by id and discarded', async () => {
  const { ok, run, group, ids } = await withDeadLetters(3);
  expect(await ok(`dead-letters ${group}`)).toMatch(new RegExp(`^${ids[2]} .* No\\\\naddress +2$`, 'm'));
  expect(await ok(`dead-letters count ${group}`)).toContain('3 dead letters.');
  expect(await run(`redrive ${group}`)).toMatchObject({ status: 2, stderr: expect.stringContaining('--all') });
  expect(await ok(`redrive ${group} --all --dry-run`)).toBe('Found 3 dead letters. Nothing was changed.\n');
  expect(await run(`redrive ${group} --ids ${ids[1]},absent`)).toEqual({
    status: 1,
    stdout: 'Redrove 1 dead letter.\n',
    stderr: 'error: These are not dead letters: absent\n',
  });
  expect(await ok(`consume ${group} -n 1`)).toBe('1\n');
  const discard = await run(`dead-letters discard ${group} --all`, { tty: true, input: 'y\n' });
  expect(discard).toMatchObject({ stdout: 'Discarded 2 dead letters.\n', stderr: expect.stringContaining('Remove 2') });
});

test('dead letters are counted by pattern, and exported in the form that publish reads', async () => {
  const { ok, run, admin, group, topic, publish } = await setUp();
  const sent = [{ body: '{"id":9007199254740993}\n', key: 'k', headers: { a: 'b' } }, { body: Buffer.from([255, 0]) }];
  await publish([...sent, 'other']);
  const pull = async () => (await admin.pull({ group, consumer: 'worker', waitSeconds: 5 })).messages;
  const first = await pull();
  for (const [index, { receipt }] of first.entries()) {
    const error = { type: 'Error', message: index < 2 ? `Order ${index} has no price` : 'No line 2', stack: 'at\nat' };
    await admin.reject({ group, receipts: [receipt], error });
  }
  expect(await ok(`dead-letters count ${group}`)).toMatch(/^2 +Order \* has no price\n1 +No line 2\n\n.*--pattern/m);
  const { stdout, stderr } = await run(`dead-letters export ${group} --search price`);
  expect(stderr).toBe('Exported 2 dead letters.\n');
  expect(JSON.parse(stdout.split('\n')[0])).toMatchObject({ error: { stack: 'at\nat' }, consumer: { name: 'worker' } });
  expect(await run(`publish ${topic} --json`, { input: stdout })).toMatchObject({ status: 0 });
  const content = ({ body, bodyBase64, key, headers }) => ({ body, bodyBase64, key, headers });
  expect((await pull()).map(content)).toEqual(first.slice(0, 2).map(content));
});

test('a redrive that becomes a task is followed to its end', async () => {
  const { ok, group } = await withDeadLetters(3);
  expect(await ok(`redrive ${group} --all --rate-per-second 2`)).toBe('Redrove 3 dead letters.\n');
  expect(await ok(`task list ${group}`)).toMatch(/redrive +completed +3 +3/);
});

test('a message is sent, found and traced, and a scheduled one is cancelled', async () => {
  const { ok, json, group, topic } = await setUp();
  await ok(`group update ${group} --tracing`);
  const [{ id }] = (await json(`message send ${topic} refund -k customer-7`)).results;
  expect(await ok(`message search ${topic} --key customer-7 --text fun`)).toContain(id);
  expect(await ok(`message at ${topic} 0 0`)).toBe(await ok(`message get ${topic} ${id}`));
  expect(await ok(`message states ${topic} ${id}`)).toMatch(/waiting/);
  await ok(`consume ${group} -n 1 --name reader`);
  expect(await ok(`message trace ${group} ${topic} ${id}`)).toMatch(/^1 +reader .* acked/m);

  const { last } = await json(`publish ${topic} -m later --deliver-at +2d`);
  expect(await ok(`scheduled list ${topic} --from +1d`)).toContain(last.id);
  await ok(`scheduled cancel ${topic} ${last.id} --yes`);
  const asPublisher = `--api-key ${(await json(`keys create till --scopes publish:${topic}`)).key}`;
  const own = await json(`publish ${topic} -m later --delay-seconds 1h ${asPublisher}`);
  await ok(`scheduled cancel ${topic} ${own.last.id} --yes ${asPublisher}`);
  expect((await json(`scheduled list ${topic}`)).messages).toEqual([]);
});

test("a push group's secret is shown, and its target is changed a setting at a time", async () => {
  const { ok, json } = await setUp();
  expect(await ok('group create hooks --mode push --paused --push-url http://127.0.0.1:9/hook')).toMatch(/whsec_/);
  expect((await json('group update hooks --push-concurrency 8')).push).toMatchObject({
    url: 'http://127.0.0.1:9/hook',
    concurrency: 8,
  });
  expect(await ok('group push-status hooks')).toMatch(/^STATE +paused/m);
  expect(await ok('group rotate-push-secret hooks --yes')).toMatch(/whsec_/);
  expect(await ok('group alerts hooks')).toMatch(/^STATE +KIND/);
  expect((await json('group update hooks --no-push')).push).toBeNull();
});
