import { request } from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { Headrace } from '../../client/client.ts';
import { nodeTransport } from '../../client/http/node-transport.ts';
import { connect } from '../../client/node.ts';
import { listen } from '../../client/wakeups/node-socket.ts';
import { startQueue } from '../support/local.ts';
import { gate, until } from './support/lifetime.ts';

let local;
beforeAll(async () => {
  local = await startQueue();
});
afterAll(() => local.stop());

/** A client over real HTTP and WebSockets, which records its requests and lets a test cut or refuse its sockets. */
async function setUp(name, { refuse = false, mode = 'cluster' } = {}) {
  const options = { url: local.url, key: local.adminKey };
  const direct = connect(options);
  await direct.admin.createTopic({ name, partitions: 2 });
  await direct.admin.createGroup({ name, mode });
  await direct.admin.subscribe({ group: name, topic: name, retryDelaySeconds: 1 });
  const seen = { requests: [], sockets: new Set<AbortController>(), opened: 0, frames: 0 };
  const transport = {
    ...nodeTransport,
    exchange: async (sent) => {
      const response = await nodeTransport.exchange(sent);
      seen.requests.push({ url: sent.url, at: performance.now() });
      return response;
    },
    listen: async (url, { signal, onOpen, onText }) => {
      const cut = new AbortController();
      signal.addEventListener('abort', () => cut.abort());
      await listen(refuse ? `${url}x` : url, {
        signal: cut.signal,
        onOpen: () => {
          seen.opened++;
          seen.sockets.add(cut);
          onOpen();
        },
        onText: (text) => ++seen.frames && onText(text),
      });
      seen.sockets.delete(cut);
    },
  };
  const queue = new Headrace(options, transport, undefined);
  const stop = new AbortController();
  const running = [];
  return {
    ...{ seen, queue, admin: direct.admin, signal: stop.signal },
    send: (message) => direct.producer({ topic: name }).send(message),
    consume: (handler, given = {}) =>
      running.push(queue.consume(name, handler, { signal: stop.signal, onError() {}, ...given })),
    /** Until this many connections are open, and nothing has been asked for longer than a poll's pause. */
    asleep: (count = 1) =>
      until(() => seen.sockets.size === count && performance.now() - seen.requests.at(-1).at > 5500),
    stop: async () => {
      stop.abort();
      await Promise.all(running);
      await until(() => seen.sockets.size === 0);
    },
  };
}

// Each waits for seconds and does little, so they run side by side. A wait of 118 s would fail `until`.
test.concurrent('an idle consumer stops polling, and gets new, scheduled and retried messages all the same', async () => {
  const { seen, send, consume, asleep, stop } = await setUp('sparse');
  const handled = [];
  consume((message) => {
    handled.push(`${message.text()}#${message.attempt}`);
    if (message.text() === 'flaky' && message.attempt === 1) throw new Error('once');
  });
  await asleep();
  await send('now');
  await until(() => handled.length === 1);
  await send({ body: 'later', delaySeconds: 2 });
  await until(() => handled.length === 2);
  await send('flaky');
  await until(() => handled.length === 4);
  expect([handled, seen.opened]).toEqual([['now#1', 'later#1', 'flaky#1', 'flaky#2'], 1]);
  await stop();
});

test.concurrent('it polls when its connection is cut, and connects again', async () => {
  const { seen, send, consume, asleep, stop } = await setUp('cut');
  const handled = [];
  consume((message) => handled.push(message.text()));
  await asleep();
  for (const socket of seen.sockets) socket.abort();
  await send('meanwhile');
  await until(() => handled.length === 1 && seen.opened === 2);
  expect(handled).toEqual(['meanwhile']);
  await stop();
});

test.concurrent('it polls, and reports nothing, when the upgrade is refused', async () => {
  const { seen, send, consume, stop } = await setUp('refused', { refuse: true });
  const [handled, errors] = [[], []];
  consume((message) => handled.push(message.text()), { onError: (error) => errors.push(error) });
  await until(() => seen.requests.some(({ url }) => url.endsWith('/wakeups')));
  await send('polled');
  await until(() => handled.length === 1);
  expect([seen.opened, errors]).toEqual([0, []]);
  await stop();
});

test.concurrent('slow jobs reach every sleeping worker', async () => {
  const { seen, send, consume, asleep, stop } = await setUp('slow');
  const busy = gate();
  let running = 0;
  for (let n = 0; n < 8; n++) consume(() => ++running && busy.opened, { concurrency: 1 });
  await asleep(8);
  await Promise.all(Array.from({ length: 8 }, (_, n) => send(`job ${n}`)));
  await until(() => running === 8 && seen.sockets.size === 0);
  expect(seen.opened).toBe(8);
  busy.open();
  await stop();
});

test.concurrent("the readers of a topic's partitions share one connection", async () => {
  const { seen, queue, send, signal, asleep, stop } = await setUp('tail');
  const read = [];
  const following = [0, 1].map(async (partition) => {
    for await (const message of queue.read('tail', { partition, follow: true, signal })) read.push(message.text());
  });
  await asleep();
  await send({ body: 'new', partition: 1 });
  await until(() => read.length > 0);
  expect([read, seen.opened, seen.frames]).toEqual([['new'], 1, 1]);
  await stop();
  await Promise.all(following);
});

test.concurrent('the local queue answers a request that offers an upgrade to HTTP/2', async () => {
  const headers = { connection: 'Upgrade', upgrade: 'h2c', authorization: `Bearer ${local.adminKey}` };
  const status = await new Promise((resolve, reject) => {
    const post = request(`${local.url}/v1/topics`, { method: 'POST', headers, agent: false }, (response) =>
      resolve(response.resume().statusCode),
    );
    post.on('error', reject).end('{"name":"from-java"}');
  });
  expect(status).toBe(201);
});

test.concurrent('a sleeping broadcast member comes back for a message that it released with a delay', async () => {
  const { send, consume, asleep, stop } = await setUp('delayed', { mode: 'broadcast' });
  const attempts = [];
  const handler = async (message) => {
    if (attempts.push(message.attempt) > 1) return;
    await asleep();
    void message.release({ delaySeconds: 1 });
  };
  consume(handler, { leaseSeconds: 600 });
  await send('a');
  await until(() => attempts.length === 2);
  expect(attempts).toEqual([1, 1]);
  await stop();
});
