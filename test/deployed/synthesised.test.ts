import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Stack } from 'aws-cdk-lib';
import { WebSocket } from 'ws';
import { functions } from '../../functions/manifest.ts';
import { HeadraceGroup, HeadraceStack, HeadraceTopic } from '../../infra/index.ts';
import { newApp, teamFunction } from '../infra/synth.ts';
import { sqsRecord } from '../sources/support.ts';
import { type Api, apiAt, ok } from '../support/api.ts';
import { temporaryFolder } from '../support/process.ts';
import { type Cloud, startCloud } from './cloud.ts';
import { grantsIn, ungranted } from './roles.ts';
import { ofType } from './templates.ts';

const SLOW_MS = 900_000;
const run = promisify(execFile);
const folder = temporaryFolder();
let cloud: Cloud;
let rootKey: string;
let api: Api;

const secret = (part: string) => [...cloud.secrets].find(([arn]) => arn.includes(part))[1];

beforeAll(async () => {
  const app = newApp({ outdir: folder.path });
  const { headrace } = new HeadraceStack(app, 'Headrace');
  const shop = new Stack(app, 'Shop');
  const orders = new HeadraceTopic(shop, 'Orders', { headrace, name: 'orders', partitions: 2, lagAlertMessages: 1 });
  const billing = new HeadraceGroup(shop, 'Billing', {
    headrace,
    name: 'billing',
    contacts: { emails: ['billing@example.com'] },
  });
  billing.subscribe(orders);
  const mail = new HeadraceGroup(shop, 'Mail', {
    headrace,
    name: 'mail',
    push: { function: teamFunction(shop, 'Mailer') },
  });
  mail.subscribe(orders, { from: 'earliest' });
  orders.grantPublish(teamFunction(shop, 'Checkout'));
  new HeadraceTopic(shop, 'Refunds', { headrace, name: 'refunds' }).addIngestQueue({ key: '$.customer' });
  cloud = await startCloud(app.synth());
  rootKey = secret('rootkey');
  api = apiAt(cloud.url, rootKey);
}, SLOW_MS);

afterAll(async () => {
  await cloud?.stop();
  folder.remove();
});

test("a granted function's key publishes to its topic and does nothing else, and the push target is called", async () => {
  const checkout = apiAt(cloud.url, secret('checkout'));
  await ok(checkout('POST', '/v1/topics/orders/messages', { messages: ['a', 'b', 'c'].map((body) => ({ body })) }));
  expect((await checkout('POST', '/v1/groups/billing/pull', { consumer: 'c' })).status).toBe(403);
  expect((await api('PATCH', '/v1/topics/orders', { partitions: 3 })).body.code).toBe('declared_in_code');
  while ((await ok(api('GET', '/v1/groups/mail/lag'))).lag > 0) await cloud.runSchedules();
  expect(cloud.received).not.toEqual([]);
});

test('the ingest function publishes what its queue delivers, and dead-letters a bad record', async () => {
  const [{ properties }] = ofType(cloud.resources, 'AWS::Lambda::EventSourceMapping');
  const bodies = ['not JSON', JSON.stringify({ customer: 'c', scan: randomBytes(10_000).toString('hex') })];
  const Records = bodies.map((body, n) => sqsRecord(`${n}`, body, { arn: properties.EventSourceArn }));
  expect(await cloud.invoke(properties.FunctionName, { Records })).toEqual({ batchItemFailures: [] });
  const { messages } = await ok(api('GET', '/v1/topics/refunds/partitions/0/messages'));
  expect(messages).toMatchObject([{ key: 'c', body: bodies[1] }]);
});

test('a publish wakes a waiting consumer through the WebSocket API', async () => {
  await ok(api('POST', '/v1/topics', { name: 'quiet', partitions: 1 }));
  await ok(api('POST', '/v1/groups', { name: 'waiting' }));
  await ok(api('POST', '/v1/groups/waiting/subscriptions', { topic: 'quiet' }));
  await ok(api('POST', '/v1/groups/waiting/pull', { consumer: 'c', waitSeconds: 0 }));
  const socket = new WebSocket((await ok(api('POST', '/v1/groups/waiting/wakeups', { consumer: 'c' }))).url);
  await once(socket, 'open');
  const woken = once(socket, 'message');
  await ok(api('POST', '/v1/topics/quiet/messages', { messages: [{ body: 'a' }] }));
  const [frame] = await woken;
  expect(JSON.parse(String(frame))).toEqual({ quietMs: 0 });
  socket.close();
});

test(
  'the bundles pass the end-to-end suite',
  async () => {
    const env = { ...process.env, HEADRACE_URL: cloud.url, HEADRACE_SQS_URL: cloud.door.url, HEADRACE_KEY: rootKey };
    const { stderr } = await run(process.execPath, ['scripts/test-deployed.mjs'], { env });
    expect(stderr).toMatch(/Tests: +\d+ passed/);
  },
  SLOW_MS,
);

test(
  'every schedule runs its job, and nothing fails or logs the key',
  async () => {
    await cloud.runSchedules();
    await cloud.runSchedules();
    expect(cloud.failures).toEqual([]);
    expect(cloud.logs()).not.toContain(rootKey);
    expect(cloud.logs()).not.toContain('"level":"ERROR"');
  },
  SLOW_MS,
);

test("each call that a function made is allowed by its role, and would be missed if it weren't", () => {
  const calls = [...cloud.calls.values()];
  const grants = grantsIn(cloud.resources);
  expect(ungranted(calls, grants)).toEqual([]);

  const callers = new Set(calls.map(({ caller }) => caller.split('-').at(-1)));
  expect([...callers].sort()).toEqual([...Object.keys(functions), 'ingest', 'provision'].sort());
  for (const [name, action] of [
    ['publish', 's3:PutObject'],
    ['publish', 'lambda:InvokeFunction'],
    ['publish', 'execute-api:ManageConnections'],
    ['connections', 'dynamodb:DeleteItem'],
    ['ingest', 'sqs:SendMessage'],
    ['pull', 's3:GetObject'],
    ['ack', 'dynamodb:UpdateItem'],
    ['push', 'lambda:InvokeFunction'],
    ['jobs', 'sns:Subscribe'],
    ['provision', 'secretsmanager:GetSecretValue'],
  ]) {
    const fewer = grants.filter((grant) => !(grant.caller.endsWith(`-${name}`) && grant.action === action));
    expect(ungranted(calls, fewer)).toContainEqual(expect.objectContaining({ action }));
  }
});
