import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, deflateSync, gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { connect, type ProducerReport } from '../../client/node.ts';
import { type Behaviour, forwarding, type Message, page, startGateway } from './support/gateway.ts';
import { afterTest, temporaryFolder, until } from './support/lifetime.ts';
import { useQueue } from './support/queue.ts';

const setUpQueue = useQueue();
const onError = () => {};

async function setUp() {
  const given = await setUpQueue();
  const gateway = await startGateway(given.url);
  const stored = async () =>
    (await given.admin.readPartition({ topic: given.topic, partition: 0 })).messages.map(({ body }) => body);
  return { ...given, gateway, stored, queue: connect({ url: gateway.url, key: given.key }) };
}

const json = (status: number, value: unknown) => page(status, JSON.stringify(value), 'application/json');
const otherProblem = {
  type: 'about:blank',
  title: '',
  status: 400,
  code: 'x',
  detail: '',
  retryable: false,
  field: 'messages[0]',
};
const foreign: [string, Message][] = [
  ...[200, 301, 302, 400, 401, 403, 404, 405, 407, 408, 413, 502].map((status): [string, Message] => [
    `an HTML ${status}`,
    page(status),
  ]),
  ["API Gateway's 403", json(403, { message: 'Forbidden' })],
  ["API Gateway's 404", json(404, { message: 'Not Found' })],
  ["another program's problem", json(400, otherProblem)],
  ["another program's 200", json(200, { success: true })],
  ['an empty 200', page(200, '', 'application/json')],
  ['JSON cut short', page(200, '{"messages":[', 'application/json')],
  ['a frame cut short', page(200, '{"messages":[{"body":9}]}\nabc', 'application/vnd.headrace.frame')],
];

test.each(foreign)('everything rides out %s', async (_, response) => {
  const { queue, gateway, topic, group, stored, finished } = await setUp();
  await queue.admin.getTopic({ topic });
  // The first request to each route is answered in the queue's place.
  const spoiled = new Set<string>();
  gateway.behaviour = ({ request, forward }) => {
    const route = `${request.method} ${request.url} ${request.headers['idempotency-key'] ?? ''}`;
    if (spoiled.has(route)) return forward();
    spoiled.add(route);
    return response;
  };
  const stop = new AbortController();
  afterTest(() => stop.abort());
  const { signal } = stop;
  const handled: string[] = [];
  const acked: boolean[] = [];
  const consuming = queue.consume(
    group,
    async (message) => {
      handled.push(message.text());
      acked.push(await message.ack());
    },
    { signal, onError },
  );
  const reading = queue.read(topic, { follow: true, signal, onError }).next();
  const reports: ProducerReport[] = [];
  const path = temporaryFolder();
  const buffer = async (body: string, spool?: { path: string }) => {
    const producer = await queue.bufferedProducer({ topic, spool, onReport: (report) => reports.push(report) });
    await producer.enqueue(body);
    await producer.close();
  };
  await Promise.all([queue.producer({ topic }).send('a'), buffer('b'), buffer('c', { path })]);
  await Promise.race([consuming, until(() => acked.length === 3)]);
  await finished();
  expect((await reading).value?.offset).toBe(0);
  stop.abort();
  await consuming;
  expect([(await stored()).sort(), handled.sort(), acked]).toEqual([[...'abc'], [...'abc'], [true, true, true]]);
  expect(reports.filter(({ type }) => type !== 'stalled')).toEqual([]);
  expect(readdirSync(path).filter((name) => name.includes('refused'))).toEqual([]);
});

test('no admin call takes a foreign response for a result, or for an answer about its subject', async () => {
  const { queue, gateway, topic } = await setUp();
  await queue.admin.getTopic({ topic });
  for (const [, response] of foreign.filter(([, { status }]) => status !== 413)) {
    gateway.behaviour = () => response;
    for (const call of [() => queue.admin.deleteTopic({ topic }), () => queue.admin.createTopic({ name: 'other' })])
      await expect(call()).rejects.toMatchObject({ name: 'HeadraceError', code: 'unavailable', retryable: true });
  }
  gateway.behaviour = () => page(200);
  await expect(queue.admin.getMetrics()).rejects.toThrow('200 (text/html), which is not a response of Headrace');
});

describe('an address at which Headrace has never answered', () => {
  test('is reported as wrong to everyone who waits', async () => {
    const { gateway, topic, group } = await setUp();
    gateway.behaviour = () => page(404);
    const queue = () => connect({ url: gateway.url });
    const outcomes = await Promise.allSettled([
      queue().admin.createTopic({ name: 'n' }),
      queue().admin.listTopics(),
      queue().consume(group, () => {}, { onError }),
      queue().read(topic, { follow: true, onError }).next(),
      queue().producer({ topic, retries: 100 }).send('a'),
    ]);
    const reason = { code: 'route_not_found', retryable: false, message: expect.stringContaining('check the address') };
    expect(outcomes).toMatchObject(Array(5).fill({ reason }));
  });

  test('may fail for a moment as a consumer starts', async () => {
    const { queue, gateway, group, publish } = await setUp();
    await publish(['a']);
    gateway.behaviour = () => {
      gateway.behaviour = forwarding;
      return page(404);
    };
    const handled: string[] = [];
    await queue.consume(group, (message) => handled.push(message.text()), { stopWhenIdle: true, onError });
    expect(handled).toEqual(['a']);
  });
});

const withHeaders = (message: Message, changed: object): Message => ({
  ...message,
  headers: Object.fromEntries(Object.entries({ ...message.headers, ...changed }).filter(([, value]) => value)),
});
const recoding =
  (encode: (body: Buffer) => Buffer, label?: string): Behaviour =>
  async ({ forward }) => {
    const response = await forward();
    return withHeaders({ ...response, body: encode(response.body) }, { 'content-encoding': label });
  };
const refusingTypes =
  (status: number): Behaviour =>
  ({ request: { headers }, forward }) =>
    /headrace|octet/.test(`${headers['content-type']} ${headers.accept}`) ? page(status) : forward();

test.each<[string, Behaviour]>([
  ['refuses unknown content types with a 415', refusingTypes(415)],
  ['refuses unknown content types with a 403', refusingTypes(403)],
  [
    'calls every body JSON',
    async ({ forward }) => {
      const asJson = (message: Message) => withHeaders(message, { 'content-type': 'application/json' });
      return asJson(await forward(asJson));
    },
  ],
  [
    'drops Content-Encoding from requests',
    ({ forward }) => forward((sent) => withHeaders(sent, { 'content-encoding': '' })),
  ],
  [
    'decompresses requests and keeps the header',
    ({ forward }) =>
      forward((sent) => (sent.headers['content-encoding'] ? { ...sent, body: gunzipSync(sent.body) } : sent)),
  ],
  ['drops Content-Encoding from responses', recoding(gzipSync)],
  ['calls plain responses gzip', recoding((body) => body, 'gzip')],
  ['compresses responses twice', recoding((body) => gzipSync(gzipSync(body)), 'gzip, gzip')],
  ['answers in Brotli', recoding(brotliCompressSync, 'br')],
  ['answers in deflate', recoding(deflateSync, 'deflate')],
])('messages pass a proxy that %s', async (_, behaviour) => {
  const { queue, gateway, topic, group, stored } = await setUp();
  gateway.behaviour = behaviour;
  const bodies = ['"é":\n'.repeat(500), 'x'.repeat(2000)];
  const producer = queue.producer({ topic, compress: true, retries: 0 });
  for (const body of bodies) await producer.send({ key: 'a:b', body });
  expect(producer.stats().requests).toBeLessThanOrEqual(3);
  const read: string[] = [];
  for await (const message of queue.read(topic)) read.push(message.text());
  const handled: string[] = [];
  await queue.consume(group, (message) => handled.push(message.text()), { stopWhenIdle: true, onError });
  expect([await stored(), read, handled.sort()]).toEqual([bodies, bodies, bodies]);
});

test('long polls become shorter than a proxy allows', async () => {
  const { queue, gateway, group } = await setUp();
  const waits: number[] = [];
  gateway.behaviour = async ({ request }) => {
    if (!request.url?.endsWith('/pull')) return page(204, '');
    waits.push(JSON.parse(Buffer.concat(await request.toArray()).toString()).waitSeconds);
    await sleep(2100);
    return page(504);
  };
  const stop = new AbortController();
  const consuming = queue.consume(group, () => {}, { signal: stop.signal, lowLatency: true, onError });
  await until(() => waits.length === 3);
  stop.abort();
  await consuming;
  expect(waits.slice(0, 2)).toEqual([20, 20]);
  expect(waits[2]).toBeGreaterThan(0);
  expect(waits[2]).toBeLessThan(3);
});

describe('when a firewall silently drops idle connections', () => {
  async function dropIdle() {
    const given = await setUp();
    const { gateway, key, topic } = given;
    const queue = connect({ url: gateway.url, key, timeoutSeconds: 5 });
    const dropped = new Set<unknown>();
    gateway.behaviour = ({ request, forward }) => {
      dropped.add(request.socket);
      return forward();
    };
    await Promise.all([1, 2, 3, 4].map(() => queue.admin.getTopic({ topic })));
    expect(dropped.size).toBe(4);
    gateway.behaviour = ({ request, forward }) => (dropped.has(request.socket) ? undefined : forward());
    return { ...given, queue };
  }

  test('they cost one retry, however many there are', async () => {
    const { queue, topic } = await dropIdle();
    expect(await queue.producer({ topic, retries: 1 }).send('a')).toMatchObject({ offset: 0 });
  });

  test('a change, which is never retried, uses a new one', async () => {
    const { queue } = await dropIdle();
    await sleep(1100);
    expect(await queue.admin.createTopic({ name: 'after-idle' })).toMatchObject({ name: 'after-idle' });
  });
});
