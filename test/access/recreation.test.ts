import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { createGroup, deleteGroup, updateGroup } from '../../shared/admin/groups/commands.ts';
import { subscribe } from '../../shared/admin/subscriptions/subscribe.ts';
import { createTopic, deleteTopic } from '../../shared/admin/topics/commands.ts';
import { readPartition } from '../../shared/log/read-partition.ts';
import { system } from '../../shared/model/principal.ts';
import { failTopicName } from '../../shared/model/records.ts';
import { publish } from '../../shared/publish/publish.ts';
import { groups, topics } from '../../shared/storage/catalog.ts';
import { startIssuer } from '../support/issuer.ts';
import { bodies, openShop } from '../support/shop.ts';
import { createWorld } from '../support/world.ts';
import { allEndpoints, apiOf, issueKey, pullWith, recreateBilling } from './support.ts';

const ANN = 'ann@example.com';
const FAIL_TOPIC = failTopicName('billing', 'orders');
const SEND = ['POST', '/v1/topics/orders/messages', { messages: [{ body: 'sent' }] }] as const;
const READ = ['GET', '/v1/topics/orders/partitions/0/messages'] as const;

let issuer;
beforeAll(async () => {
  issuer = await startIssuer();
});
afterAll(() => issuer.stop());

const withSignIn = (world) => world.process({ deployment: { ...world.deployment, oidc: issuer.oidc } });

async function create(context, owner) {
  await createTopic(context, system, { name: 'orders', owners: [owner] });
  await createGroup(context, system, { name: 'billing', mode: 'cluster', owners: [owner] });
  await subscribe(context, system, 'billing', { topic: 'orders', from: 'earliest', ordered: false });
  return (await publish(context, 'orders', [{ body: `for ${owner}` }]))[0].id;
}

async function recreate(context) {
  await deleteGroup(context, system, 'billing');
  await deleteTopic(context, system, 'orders');
  await create(context, 'bob');
}

/** A process that has cached the first `orders` and `billing`, which another process has then replaced. */
async function staleProcess() {
  const world = createWorld();
  const [admin, stale] = [world.process(), world.process()];
  await create(admin, ANN);
  const old = apiOf(stale, (await issueKey(admin, 'publish:orders', 'read:orders', 'consume:billing')).key);
  expect([(await old(...SEND)).status, (await pullWith(old, { max: 1 })).status]).toEqual([200, 200]);
  await world.advance(1000);
  await recreate(admin);
  return { world, admin, stale, old };
}

test.each([
  ['publish', (api) => api(...SEND)],
  ['schedule', (api) => api(SEND[0], SEND[1], { messages: [{ body: 'sent', delaySeconds: 5 }] })],
  ['read', (api) => api(...READ)],
  ['search', (api) => api('GET', '/v1/topics/orders/messages')],
  ['pull', (api) => pullWith(api)],
])('an old key cannot %s through a stale cache', async (_, request) => {
  const { admin, old } = await staleProcess();
  expect((await request(old)).status).toBe(404);
  expect((await request(old)).status).toBe(403);
  expect(bodies((await readPartition(admin, 'orders', 0, { limit: 10 })).messages)).toEqual(['for bob']);
});

test.each([[['admin']], [['publish:orders', 'read:orders', 'consume:billing']]])(
  'a new key with %j works at once through a stale cache',
  async (scopes) => {
    const fresh = async () => {
      const { admin, stale } = await staleProcess();
      return apiOf(stale, (await issueKey(admin, ...scopes)).key);
    };
    expect((await (await fresh())(...SEND)).body.results).toMatchObject([{ offset: 1 }]);
    expect(bodies((await (await fresh())(...READ)).body.messages)).toEqual(['for bob']);
    expect(bodies((await pullWith(await fresh())).body.messages)).toEqual(['for bob']);
  },
);

test.each([
  ['ack', (receipts) => ({ receipts }), { stale: [] }],
  ['leave', () => ({ consumer: 'worker' }), { released: 1 }],
])("an admin's %s works at once through a stale cache", async (verb, request, expected) => {
  const { admin, stale } = await staleProcess();
  const { key } = await issueKey(admin, 'admin');
  const receipts = (await pullWith(apiOf(admin, key))).body.messages.map(({ receipt }) => receipt);
  expect((await apiOf(stale, key)('POST', `/v1/groups/billing/${verb}`, request(receipts))).body).toEqual(expected);
});

test("an admin's pull passes over the backlog of a deleted group that is still cached", async () => {
  const shop = await openShop();
  await shop.publish(['first', 'second']);
  const api = apiOf(shop.world.process(), (await issueKey(shop.context, 'admin')).key);
  await pullWith(api, { max: 1 });
  await shop.world.advance(1000);
  await recreateBilling(shop.context);
  expect(bodies((await pullWith(api)).body.messages)).toEqual(['salary']);
});

test("a user's long poll gets nothing once they have stopped owning the group", async () => {
  const shop = await openShop({ group: { owners: [ANN] }, world: { manualTime: true } });
  const context = withSignIn(shop.world);
  const looked = shop.world.intercept(context, { operation: 'batchGetItem', table: 'state' }).holdBefore();
  const poll = pullWith(apiOf(context, issuer.token(ANN)), { waitSeconds: 20 });
  await looked.reached;
  await updateGroup(shop.context, system, 'billing', { owners: ['bob'] });
  await shop.world.advance(5000);
  await shop.publish(['order']);
  await looked.release();
  expect((await poll).status).toBe(403);
  expect(await shop.pull()).toMatchObject([{ body: 'order', attempt: 1 }]);
});

const receipts = ['receipt'];
const BODIES = {
  createGroupTicket: { consumer: 'worker' },
  publish: SEND[2],
  sendTestMessages: SEND[2],
  tryFilter: { filter: { key: [{ exists: false }] } },
  pull: { consumer: 'worker' },
  leave: { consumer: 'worker' },
  ...Object.fromEntries(['ack', 'nack', 'reject', 'release', 'start'].map((name) => [name, { receipts }])),
  extend: { receipts, leaseSeconds: 5 },
  subscribe: { topic: 'orders' },
  createCron: { name: 'daily', cron: '@daily', message: { body: 'sent' } },
  seek: { to: 'earliest' },
  redrive: { all: true },
  discard: { all: true },
  updatePartition: { state: 'readOnly' },
};
const SCOPES = ['publish:orders', 'read:orders', `read:${FAIL_TOPIC}`, 'consume:billing', 'operate:billing'];
const CALLERS = {
  viewTopic: ['key'],
  viewGroup: ['key'],
  publish: ['key'],
  readTopic: ['key', 'owner'],
  consume: ['key', 'owner'],
  operate: ['key', 'owner'],
  ownTopic: ['owner'],
  ownGroup: ['owner'],
};
const cases = allEndpoints.flatMap((endpoint) => {
  const { operation, route } = endpoint;
  const takesFailTopic =
    /^(read|own)Topic$/.test(route.access) && route.params.shape.topic.safeParse(FAIL_TOPIC).success;
  const names = takesFailTopic ? ['orders', FAIL_TOPIC] : ['orders'];
  return (CALLERS[route.access] ?? []).flatMap((caller) => names.map((topic) => [operation, caller, topic, endpoint]));
});

test.each(cases)('%s, authorised for an old %s of %s, does not reach the new record', async (...given) => {
  const [operation, caller, topic, endpoint] = given;
  const world = createWorld({ settings: { sendTool: true } });
  const [admin, context] = [world.process(), withSignIn(world)];
  const id = await create(admin, ANN);
  const secret = caller === 'key' ? (await issueKey(admin, ...SCOPES)).key : issuer.token(ANN);
  const records = () => Promise.all([topics.all(admin), groups.all(admin)]);
  let replaced = await records();
  const answer = async (call) => {
    await recreate(admin);
    // Another request brings the new records into the cache.
    await Promise.all([topics.get(context, topic), groups.get(context, 'billing')]);
    replaced = await records();
    return endpoint.answer(call);
  };
  const { method, path, params } = endpoint.route;
  const samples = { topic, group: 'billing' };
  const fitting = (name) => ['0', id].find((each) => params.shape[name].safeParse(each).success);
  const url = path.replace(/{(\w+)}/g, (_, name) => samples[name] ?? fitting(name));
  const query = operation === 'forgetMember' ? '?consumer=worker' : '';
  const { body } = await apiOf(context, secret, [{ ...endpoint, answer }])(method, url + query, BODIES[operation]);
  expect(body).toMatchObject({ code: path.startsWith('/v1/topics') ? 'topic_not_found' : 'group_not_found' });
  expect(await records()).toEqual(replaced);
});
