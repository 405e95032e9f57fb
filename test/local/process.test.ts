import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, afterEach, describe, expect, test } from '@jest/globals';
import { ok, uniqueName } from '../support/api.ts';
import { listening } from '../support/endpoints.ts';
import { type Launched, type LaunchOptions, launch, startProcess, temporaryFolder } from '../support/process.ts';
import { ack, bodies, drain, publish, pull, subscribed } from '../support/traffic.ts';

const folder = temporaryFolder();
const newData = () => join(folder.path, uniqueName("it's data"));
const running: Launched[] = [];
afterEach(() => Promise.all(running.splice(0).map((each) => each.stop())));
afterAll(folder.remove);

async function start(data = newData(), options?: LaunchOptions) {
  const local = await startProcess(data, [], options);
  running.push(local);
  return { ...local, data };
}

test('the lines that it prints publish, pull and ack a message', async () => {
  const { output, api } = await start();
  const lines = output().match(/^ {2}.*$/gm) ?? [];
  const { stdout } = await promisify(execFile)('sh', ['-ec', lines.join('\n')], {
    env: { ...process.env, no_proxy: '*' },
  });
  expect(stdout).toContain('"body":"hello"');
  expect(stdout).toMatch(/{"stale":\[\]}\n$/);
  expect((await ok(api('GET', '/v1/groups/readers/lag'))).lag).toBe(0);
});

test('a restart keeps the admin key, the messages and what was acked', async () => {
  const first = await start();
  expect(statSync(join(first.data, 'admin-key')).mode & 0o777).toBe(0o600);
  expect(JSON.parse(readFileSync(join(first.data, 'local.json'), 'utf8'))).toEqual({
    url: first.url,
    pid: first.child.pid,
  });
  const { topic, group } = await subscribed(first.api);
  const large = randomBytes(20_000).toString('hex');
  for (const body of ['acked', 'waiting', large]) await publish(first.api, topic, [body]);
  await ack(first.api, group, await pull(first.api, group, { max: 1 }));
  expect(await first.stop('SIGINT')).toBe(0);
  expect(existsSync(join(first.data, 'local.json'))).toBe(false);

  const second = await start(first.data);
  expect(second.adminKey).toBe(first.adminKey);
  expect(bodies(await drain(second.api, group))).toEqual(['waiting', large]);
});

test('kill -9 under publishing load loses nothing that was acknowledged, and frees the folder', async () => {
  const first = await start();
  const { topic, group } = await subscribed(first.api, { partitions: 2 });
  const acknowledged: string[] = [];
  const publishUntilKilled = async (bytes: number) => {
    for (;;) {
      const body = randomBytes(bytes).toString('hex');
      await publish(first.api, topic, [body]);
      if (acknowledged.push(body) === 150) first.child.kill('SIGKILL');
    }
  };
  await Promise.allSettled([16, 16, 16, 16, 16, 16, 8000, 8000].map(publishUntilKilled));
  expect(acknowledged.length).toBeGreaterThanOrEqual(150);
  expect(await first.exited).toBeNull();

  const delivered = bodies(await drain((await start(first.data)).api, group));
  expect(acknowledged.filter((body) => !delivered.includes(body))).toEqual([]);
  expect(new Set(delivered).size).toBe(delivered.length);
});

test('a signal to npm start stops the queue cleanly', async () => {
  const local = await start(newData(), { command: ['npm', 'start', '--no-update-notifier', '--'] });
  await local.stop('SIGTERM');
  expect(local.output()).toContain('Headrace stopped.');
  expect(existsSync(join(local.data, 'local.json'))).toBe(false);
});

test('no body or key is logged, even at the most talkative level, and no key is stored', async () => {
  const adminKey = 'an admin key of my own';
  const local = await start(newData(), { env: { HEADRACE_ADMIN_KEY: adminKey, POWERTOOLS_LOG_LEVEL: 'DEBUG' } });
  const { topic, group } = await subscribed(local.api);
  const { key } = await ok(local.api('POST', '/v1/keys', { name: 'k', scopes: ['admin'] }));
  await publish(local.api, topic, [{ body: 'private', key: 'private', headers: { a: 'private' } }], { key });
  await local.api('POST', `/v1/topics/${topic}/messages`, '{"messages":[{"body":private}]}');
  await local.api('GET', '/v1/topics', undefined, { key: 'private-but-wrong-key' });
  await drain(local.api, group);
  await local.stop();
  for (const secret of ['private', adminKey, key]) expect(local.output()).not.toContain(secret);

  const entries = readdirSync(local.data, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = Buffer.concat(entries.map((entry) => readFileSync(join(entry.parentPath, entry.name))));
  expect([topic, adminKey, key].map((text) => stored.includes(text))).toEqual([true, false, false]);
});

describe('it explains, without a stack trace,', () => {
  async function refusal(flags: string[], env?: Record<string, string>) {
    const launched = launch(['--port', '0', '--data', newData(), ...flags], { env });
    running.push(launched);
    expect(await launched.exited).toBe(1);
    expect(launched.output()).not.toMatch(/^\s+at /m);
    return launched.output();
  }

  test('a busy port and a data folder in use, and leaves their holder running', async () => {
    const { url, data, child, api } = await start();
    const { port } = new URL(url);
    expect(await refusal(['--port', port])).toContain(`Port ${port} is already in use`);
    expect(await refusal(['--data', data])).toContain(`${data} is in use by process ${child.pid}`);
    expect(existsSync(join(data, 'local.json'))).toBe(true);
    await subscribed(api);
  });

  test('a short admin key, a bad flag and a data folder that is a file', async () => {
    expect(await refusal([], { HEADRACE_ADMIN_KEY: 'short' })).toMatch(/HEADRACE_ADMIN_KEY.*16 characters/);
    expect(await refusal(['--prot', '1'])).toMatch(/--prot.*--port <number>/s);
    writeFileSync(join(folder.path, 'file'), '');
    expect(await refusal(['--data', join(folder.path, 'file')])).toContain('not a folder');
  });

  test.each(['--dynamodb-endpoint', '--s3-endpoint'])('an unreachable %s', async (flag) => {
    const closed = await listening(createServer());
    await closed.close();
    expect(await refusal([flag, closed.url])).toMatch(new RegExp(`${closed.url}.*ECONNREFUSED.*${flag}`));
  });
});
