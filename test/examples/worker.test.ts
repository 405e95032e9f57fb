import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals';
import { ok } from '../support/api.ts';
import { startQueue, type TestQueue } from '../support/local.ts';
import { bodies, lag, publish, pull, subscribed } from '../support/traffic.ts';

const LEASE_SECONDS = 8;
/** A handler that prints each body, and then succeeds or fails as a line on its input says. */
const SCRIPTED = `
import sys, worker
def handle(message, body):
    print(body.decode(), message["attempt"], flush=True)
    if input() == "fail":
        raise ValueError("no stock")
worker.work(sys.argv[1], handle, lease_seconds=${LEASE_SECONDS})`;

let local: TestQueue;
const children = [];
beforeAll(async () => {
  local = await startQueue();
});
afterEach(() => {
  for (const child of children.splice(0)) child.kill('SIGKILL');
});
afterAll(() => local.stop());

function python(...args) {
  const env = { PATH: process.env.PATH, HEADRACE_URL: local.url, HEADRACE_KEY: local.adminKey };
  const child = spawn('python3', ['-B', ...args], { cwd: 'examples', env, stdio: ['pipe', 'pipe', 'inherit'] });
  children.push(child);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    child,
    exited: once(child, 'exit').then(([code]) => code),
    line: async () => (await lines.next()).value,
    answer: (word) => child.stdin.write(`${word}\n`),
  };
}

test('run as a program, it prints text and bytes, and leaves its group on a signal', async () => {
  const { topic, group } = await subscribed(local.api);
  const [text, bytes] = await publish(local.api, topic, ['hello', { bodyBase64: btoa('bytes') }]);
  const worker = python('worker.py', group);
  expect([await worker.line(), await worker.line()]).toEqual([`${text.id} hello`, `${bytes.id} bytes`]);
  worker.child.kill('SIGINT');
  expect(await worker.exited).toBe(0);
  expect((await ok(local.api('GET', `/v1/groups/${group}/members`))).members).toEqual([]);
}, 60_000);

test('it keeps its leases while a handler outlasts them, and gives back the rest when it is stopped', async () => {
  const { topic, group } = await subscribed(local.api);
  await publish(local.api, topic, ['slow', 'waiting']);
  const worker = python('-c', SCRIPTED, group);
  expect(await worker.line()).toBe('slow 1');
  expect(await pull(local.api, group, { waitSeconds: LEASE_SECONDS + 2 })).toEqual([]);
  worker.child.kill('SIGTERM');
  worker.answer('ok');
  expect(await worker.exited).toBe(0);
  expect(await pull(local.api, group)).toMatchObject([{ body: 'waiting', attempt: 1 }]);
}, 60_000);

test('it nacks what fails, and keeps the order of its key', async () => {
  const { topic, group } = await subscribed(local.api, {}, { ordered: true, maxAttempts: 2, retryDelaySeconds: 0 });
  await publish(
    local.api,
    topic,
    ['a1', 'a2', 'b1'].map((body) => ({ body, key: body[0] })),
  );
  const worker = python('-c', SCRIPTED, group);
  for (const line of ['a1 1', 'b1 1', 'a1 2', 'a2 1']) {
    expect(await worker.line()).toBe(line);
    if (line === 'a2 1') worker.child.kill('SIGTERM');
    worker.answer(line.startsWith('a1') ? 'fail' : 'ok');
  }
  expect(await worker.exited).toBe(0);
  const { messages } = await ok(local.api('GET', `/v1/groups/${group}/dead-letters`));
  expect([bodies(messages), messages[0].reason]).toEqual([['a1'], "ValueError('no stock')"]);
  expect(await lag(local.api, group)).toBe(0);
}, 60_000);
