import { setTimeout } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import type { Route } from '../../shared/contract/route.ts';
import { routes } from '../../shared/contract/routes.ts';
import { ok } from '../support/api.ts';
import { useTarget } from '../support/target.ts';
import { publish, subscribed } from '../support/traffic.ts';

const { api } = useTarget();
const issue = (scopes: string[], more = {}) => ok(api('POST', '/v1/keys', { name: 'e2e', scopes, ...more }));

/** The first status but 200 that a key gets; keys are cached for a few seconds. */
async function refusalOf(key: string) {
  for (let tries = 0; tries < 100; tries++) {
    const { status } = await api('GET', '/v1/topics', undefined, { key });
    if (status !== 200) return status;
    await setTimeout(200);
  }
  return 200;
}

test('the health check needs no key', async () => {
  expect(await api('GET', '/v1/health', undefined, { key: null })).toMatchObject({
    status: 200,
    body: { status: 'ok' },
  });
});

test.each([null, 'not-a-key-of-this-queue'])('every other route refuses the key %j', async (key) => {
  const admitted = [];
  for (const { method, path } of Object.values<Route>(routes).filter((route) => route !== routes.health)) {
    const { status } = await api(method, path.replace(/{\w+}/g, '0'), method === 'GET' ? undefined : {}, { key });
    if (status !== 401) admitted.push(`${method} ${path}: ${status}`);
  }
  expect(admitted).toEqual([]);
});

test('a scope allows its own calls and no others', async () => {
  const [{ topic, group }, other] = [await subscribed(api), await subscribed(api)];
  const messages = { messages: [{ body: 'x' }] };
  const calls: Record<string, [string, string, unknown?]> = {
    publish: ['POST', `/v1/topics/${topic}/messages`, messages],
    publishOther: ['POST', `/v1/topics/${other.topic}/messages`, messages],
    read: ['GET', `/v1/topics/${topic}/partitions/0/messages`],
    pull: ['POST', `/v1/groups/${group}/pull`, { consumer: 'c' }],
    pullOther: ['POST', `/v1/groups/${other.group}/pull`, { consumer: 'c' }],
    lag: ['GET', `/v1/groups/${group}/lag`],
    escalate: ['POST', '/v1/keys', { name: 'more', scopes: ['admin'] }],
  };
  const notForbidden = async (scope: string) => {
    const { key } = await issue([scope]);
    const statuses: Record<string, number> = {};
    for (const [name, [method, path, body]] of Object.entries(calls)) {
      const { status } = await api(method, path, body, { key });
      if (status !== 403) statuses[name] = status;
    }
    return statuses;
  };
  expect(await notForbidden(`publish:${topic}`)).toEqual({ publish: 200 });
  expect(await notForbidden(`read:${topic}`)).toEqual({ read: 200 });
  expect(await notForbidden(`consume:${group}`)).toEqual({ pull: 200, lag: 200 });
  expect(await notForbidden('monitor')).toEqual({ lag: 200 });
});

test('a key is shown once, and records its last use', async () => {
  const { topic } = await subscribed(api);
  const { id, key } = await issue([`publish:${topic}`]);
  expect(await ok(api('GET', `/v1/keys/${id}`))).not.toHaveProperty('lastUsedAt');
  await publish(api, topic, ['x'], { key });
  const described = await ok(api('GET', `/v1/keys/${id}`));
  expect(described).toHaveProperty('lastUsedAt');
  expect(JSON.stringify([described, await ok(api('GET', '/v1/keys'))])).not.toContain(key);
});

test('a key stops working once it is revoked or expires', async () => {
  const revoked = await issue(['monitor']);
  const expiring = await issue(['monitor'], { expiresAt: new Date(Date.now() + 10_000).toISOString() });
  for (const { key } of [expiring, revoked]) await ok(api('GET', '/v1/topics', undefined, { key }));
  await ok(api('DELETE', `/v1/keys/${revoked.id}`));
  expect(await Promise.all([refusalOf(revoked.key), refusalOf(expiring.key)])).toEqual([401, 401]);
});

test('the OpenAPI document describes every route', async () => {
  const { paths } = await ok(api('GET', '/v1/openapi.json'));
  expect(Object.values<Route>(routes).filter(({ method, path }) => !paths[path]?.[method.toLowerCase()])).toEqual([]);
});
