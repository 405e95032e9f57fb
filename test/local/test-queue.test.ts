import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { ListQueuesCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect, test } from '@jest/globals';
import { lambdaHandler, webhookReceiver } from '../../client/index.ts';
import { startTestQueue } from '../../client/testing.ts';
import { UNHEARD_MS } from '../../shared/contract/wakeups.ts';
import { afterTest, numbered, until } from '../client/support/lifetime.ts';
import { apiAt, ok } from '../support/api.ts';

const HOUR = 3600;

async function start(options) {
  const started = await startTestQueue(options);
  afterTest(started.stop);
  return { ...started, admin: started.queue.admin, orders: started.queue.producer({ topic: 'orders' }) };
}

const shop = (group, subscription = {}) => ({
  version: 1,
  topics: [{ name: 'orders', partitions: 3, store: 'fast', keepUnconsumed: false }],
  groups: [{ name: 'mail.v2', ...group, subscriptions: [{ topic: 'orders', ...subscription }] }],
});

test('moving the clock retries a handler once for each move, until its dead letter has its reason', async () => {
  const attempts = [];
  const decline = (message) => {
    attempts.push(message.attempt);
    throw new Error('Card declined');
  };
  const { admin, orders, advanceClock } = await start({
    document: shop({}, { retryDelaySeconds: HOUR }),
    functions: { 'mail.v2': lambdaHandler(decline, { onError: () => {} }) },
  });
  expect((await admin.exportDocument()).topics).toMatchObject([{ partitions: 3, store: 'fast' }]);
  await orders.send({ body: 'a' });
  await advanceClock(60);
  expect(attempts).toEqual([1]);
  await advanceClock(2 * HOUR);
  expect(attempts).toEqual([1, 2]);
  await advanceClock(4 * HOUR);
  expect(attempts).toEqual([1, 2, 3]);
  expect((await admin.listDeadLetters({ group: 'mail.v2' })).messages).toMatchObject([{ reason: 'Card declined' }]);
});

test('moving the clock waits for push runners that were asleep between pulls', async () => {
  const mailed = [];
  const { queue, orders, advanceClock } = await start({
    document: {
      version: 1,
      topics: [{ name: 'orders' }, { name: 'mails' }],
      groups: [
        { name: 'billing', subscriptions: [{ topic: 'orders' }] },
        { name: 'mailer', subscriptions: [{ topic: 'mails' }] },
      ],
    },
    functions: {
      billing: lambdaHandler((message) => mails.send(message.text())),
      mailer: lambdaHandler((message) => mailed.push(message.text())),
    },
  });
  const mails = queue.producer({ topic: 'mails' });
  // A runner stays while a message is due soon, and sleeps for longer the longer it has found nothing.
  await Promise.all([orders, mails].map((producer) => producer.send({ body: 'later', delaySeconds: 70 })));
  for (const body of ['a', 'b', 'c']) {
    await setTimeout(700);
    await orders.send(body);
    await advanceClock(0);
    expect(mailed.splice(0)).toEqual([body]);
  }
});

test('it also waits for a runner that was asleep while a batch filled', async () => {
  const mailed = [];
  const { orders, advanceClock } = await start({
    document: shop({}, { batchWindowSeconds: 300 }),
    functions: { 'mail.v2': lambdaHandler((message) => mailed.push(message.text())) },
  });
  await orders.send('first');
  await advanceClock(10);
  expect(mailed).toEqual([]);
  await Promise.all(numbered(9).map((body) => orders.send(body)));
  await advanceClock(0);
  expect(mailed).toHaveLength(10);
});

test('moving the clock ends delays, leases and retention', async () => {
  const { url, key, orders, advanceClock, now } = await start({ document: shop({}) });
  const pull = async () =>
    (await ok(apiAt(url, key)('POST', '/v1/groups/mail.v2/pull', { consumer: 'me' }))).messages.map((m) => m.attempt);
  await orders.send({ body: 'a', delaySeconds: HOUR });
  expect(await pull()).toEqual([]);
  await advanceClock(HOUR);
  expect(now().getTime() - Date.now()).toBeCloseTo(HOUR * 1000, -3);
  expect(await pull()).toEqual([1]);
  await advanceClock(31);
  expect(await pull()).toEqual([2]);
  await advanceClock(8 * 24 * HOUR);
  expect(await pull()).toEqual([]);
  await expect(advanceClock(-1)).rejects.toMatchObject({ field: 'seconds' });
});

test('a consumer that waits for wake-ups gets what a move of the clock made due', async () => {
  const { queue, orders, advanceClock } = await start({ document: shop({}) });
  await orders.send({ body: 'a', delaySeconds: 24 * HOUR });
  const stopping = new AbortController();
  const consuming = queue.consume('mail.v2', () => stopping.abort(), { signal: stopping.signal });
  // A new connection is relied on only after this long.
  await setTimeout(UNHEARD_MS + 2000);
  expect(stopping.signal.aborted).toBe(false);
  await advanceClock(24 * HOUR);
  await until(() => stopping.signal.aborted);
  await consuming;
});

test("a document's URL is called, and signatures hold after the clock has moved", async () => {
  const received = [];
  let receiver;
  const server = createServer((request, response) => receiver.listener(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterTest(() => server.close());
  const push = { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  const { url, admin, orders, advanceClock } = await start({ document: shop({ mode: 'push', push }) });
  const { signingSecret: secret } = await admin.rotatePushSecret({ group: 'mail.v2', overlapSeconds: 0 });
  receiver = webhookReceiver((message) => received.push(message.text()), { secret });
  await advanceClock(24 * HOUR);
  await orders.send({ body: 'a' });
  await until(() => received.length > 0);
  expect(received).toEqual(['a']);

  const { accessKeyId, secretAccessKey } = await admin.createKey({ name: 'sqs', scopes: ['admin'] });
  const credentials = { accessKeyId, secretAccessKey };
  const sqs = new SQSClient({ endpoint: url, region: 'us-east-1', credentials, maxAttempts: 1 });
  afterTest(() => sqs.destroy());
  expect((await sqs.send(new ListQueuesCommand())).$metadata.httpStatusCode).toBe(200);
});

test.each([
  [{ documnet: {} }, /documnet/],
  [{ document: 'missing.yaml' }, /missing\.yaml: there is no such file/],
  [{ document: { ...shop({}), topics: [] } }, /there is no topic "orders"/],
  [{ functions: { mail: './mailer.js' } }, /functions\.mail: give a function/],
])('%j is refused', async (options, message) => {
  await expect(startTestQueue(options as never)).rejects.toThrow(message);
});
