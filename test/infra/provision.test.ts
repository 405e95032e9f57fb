import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { type ProvisionEvent, provisionHandler } from '../../functions/provision/handler.ts';
import { ok } from '../support/api.ts';
import { type Endpoint, listening } from '../support/endpoints.ts';
import { startQueue, type TestQueue } from '../support/local.ts';

let local: TestQueue;
let cloudFormation: Endpoint;
let answer;
const call = (method: string, path: string, body?: unknown) => local.api(method, `/v1${path}`, body);
const get = (path: string) => ok(call('GET', path));

beforeAll(async () => {
  local = await startQueue();
  cloudFormation = await listening(
    createServer(async (request, response) => {
      answer = await json(request);
      response.end();
    }),
  );
});
afterAll(() => Promise.all([local.stop(), cloudFormation.close()]));

/** One custom resource, as CloudFormation drives it. A secret's value is made from its ARN. */
function resource(Kind: string, LogicalResourceId: string) {
  let PhysicalResourceId: string | undefined;
  const send = async (RequestType: string, declared: object) => {
    const ResourceProperties = { Kind, Json: JSON.stringify(declared) };
    const event = { RequestType, StackId: 'stack', LogicalResourceId, PhysicalResourceId, ResourceProperties };
    const handler = provisionHandler(local.context, async (arn) => `value-of-secret-${arn}`);
    await handler({ ...event, ResponseURL: cloudFormation.url } as unknown as ProvisionEvent);
    PhysicalResourceId = answer.PhysicalResourceId;
    return answer.Reason ?? answer.Status;
  };
  return {
    deploy: (declared: object) => send(PhysicalResourceId ? 'Update' : 'Create', declared),
    remove: () => send('Delete', {}),
  };
}

test("the origin token is new for each deployment, and hidden from CloudFormation's readers", async () => {
  const tokens = new Set();
  for (const door of [resource('doorToken', 'A'), resource('doorToken', 'B')]) {
    await door.deploy({});
    expect(answer).toMatchObject({ NoEcho: true, PhysicalResourceId: 'door-token' });
    tokens.add(answer.Data.Token);
    expect(await door.remove()).toBe('SUCCESS');
  }
  expect(tokens.size).toBe(2);
});

test('what is declared is read-only elsewhere, and keeps its messages and position when it is removed', async () => {
  const all = [resource('topic', 'T'), resource('group', 'G'), resource('subscription', 'S')];
  const declared = [{ name: 'orders' }, { name: 'billing' }, { group: 'billing', topic: 'orders', maxAttempts: 5 }];
  for (const [index, each] of all.entries()) expect(await each.deploy(declared[index])).toBe('SUCCESS');
  await ok(call('POST', '/topics/orders/messages', { messages: [{ body: 'kept' }] }));
  const paths = ['/topics/orders', '/groups/billing', '/groups/billing/subscriptions/orders'];
  for (const path of paths) expect((await call('DELETE', path)).body.code).toBe('declared_in_code');
  expect(JSON.stringify(await get('/audit'))).toContain('"cdk"');

  for (const each of all.reverse()) expect(await each.remove()).toBe('SUCCESS');
  for (const path of paths) expect((await ok(call('PATCH', path, {}))).declared).toBe(false);
  expect((await ok(call('POST', '/groups/billing/pull', { consumer: 'c' }))).messages).toMatchObject([
    { body: 'kept' },
  ]);
});

test('taking over a topic keeps what is not declared, and a setting that is dropped goes back to what it was', async () => {
  await ok(call('POST', '/topics', { name: 'old', retentionSeconds: 9_000_000, partitions: 3 }));
  const topic = resource('topic', 'Old');
  await topic.deploy({ name: 'old', team: 'payments', partitions: 4 });
  expect(await get('/topics/old')).toMatchObject({ declared: true, retentionSeconds: 9_000_000, team: 'payments' });
  expect(await topic.deploy({ name: 'old', partitions: 3 })).toBe('SUCCESS');
  expect(await get('/topics/old')).toMatchObject({ retentionSeconds: 9_000_000, team: '', partitions: 4 });
  await topic.deploy({ name: 'old', retentionSeconds: 9_900_000 });
  await topic.deploy({ name: 'old' });
  expect((await get('/topics/old')).retentionSeconds).toBe(9_000_000);
});

test('a declaration that moves to another resource stays declared', async () => {
  const [before, after] = [resource('topic', 'Before'), resource('topic', 'After')];
  await before.deploy({ name: 'moved' });
  await after.deploy({ name: 'moved' });
  await before.remove();
  expect((await get('/topics/moved')).declared).toBe(true);
});

test('a deployment neither resumes a paused group nor shuts a declared subscriber out', async () => {
  const [topic, group] = [resource('topic', 'T2'), resource('group', 'G2')];
  await topic.deploy({ name: 'closed', allowedGroups: [] });
  await group.deploy({ name: 'inside' });
  await resource('subscription', 'S2').deploy({ group: 'inside', topic: 'closed' });
  await ok(call('POST', '/groups/inside/pause', {}));
  await topic.deploy({ name: 'closed', allowedGroups: [], team: 'a' });
  await group.deploy({ name: 'inside', team: 'a' });
  expect((await get('/topics/closed')).allowedGroups).toEqual(['inside']);
  expect((await get('/groups/inside')).paused).toBe(true);
});

test('a change that cannot be made fails with its reason, and its rollback succeeds', async () => {
  const group = resource('group', 'G3');
  await group.deploy({ name: 'fixed' });
  expect(await group.deploy({ name: 'fixed', mode: 'broadcast' })).toContain('cluster mode');
  expect(await group.deploy({ name: 'fixed' })).toBe('SUCCESS');
  const subscription = resource('subscription', 'S3');
  expect(await subscription.deploy({ group: 'fixed', topic: 'missing' })).toContain('Topic "missing" does not exist');
  expect(await subscription.remove()).toBe('SUCCESS');
});

test('a new root key revokes the old, and a granted key follows its scopes until it is removed', async () => {
  const status = async (arn: string, path: string) =>
    (await local.api('GET', `/v1${path}`, undefined, { key: `value-of-secret-${arn}` })).status;
  const root = resource('rootKey', 'Root');
  await root.deploy({ secretArn: 'first' });
  await root.deploy({ secretArn: 'second' });
  expect([await status('first', '/keys'), await status('second', '/keys')]).toEqual([401, 200]);

  await ok(call('POST', '/topics', { name: 'read-me' }));
  const [key, read] = [resource('key', 'Key'), '/topics/read-me/partitions/0/messages'];
  await key.deploy({ name: 'f', scopes: ['read:read-me'], secretArn: 'own' });
  expect(await status('own', read)).toBe(200);
  await key.deploy({ name: 'f', scopes: ['publish:read-me'], secretArn: 'own' });
  expect(await status('own', read)).toBe(403);
  await key.remove();
  expect(await status('own', read)).toBe(401);
});

test('a cron comes and goes with its resource', async () => {
  await ok(call('POST', '/topics', { name: 'reports' }));
  const cron = resource('cron', 'C');
  expect(await cron.deploy({ topic: 'reports', name: 'a', cron: '@yearly', message: { body: '' } })).toBe('SUCCESS');
  expect((await get('/topics/reports/crons')).crons).toMatchObject([{ name: 'a', declared: true }]);
  expect(await cron.remove()).toBe('SUCCESS');
  expect((await get('/topics/reports/crons')).crons).toEqual([]);
});
