import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { Headrace } from '../../client/client.ts';
import { nodeTransport } from '../../client/http/node-transport.ts';
import { HeadraceError } from '../../client/node.ts';
import { afterTest, gate, numbered, until } from './support/lifetime.ts';
import { useQueue } from './support/queue.ts';

const setUp = useQueue();

/** Adds a second topic, of a higher priority, and returns the function that publishes to it. */
async function addUrgent({ admin, direct, group, topic }, settings = {}) {
  const urgent = `${topic}-urgent`;
  await admin.createTopic({ name: urgent, partitions: 2 });
  await admin.subscribe({ group, topic: urgent, priority: 9, ...settings });
  const producer = direct.producer({ topic: urgent });
  return (count) => Promise.all(numbered(count).map(() => producer.send('urgent')));
}

test.each([
  [300, {}],
  [40, { concurrency: 1, prefetch: false }],
])('a consumer handles %i urgent messages first, with a share for the rest, given %j', async (count, options) => {
  const test = await setUp();
  await Promise.all([test.publish(numbered(count)), (await addUrgent(test))(count)]);
  const urgent = [];
  const stop = test.consume((message) => sleep(2, void urgent.push(message.topic !== test.topic)), options);
  await until(() => urgent.length >= count);
  await stop();
  expect(urgent.slice(0, count).filter(Boolean).length).toBeGreaterThanOrEqual(0.9 * count);
  const pulled = test.requests('pull');
  expect(pulled.filter(({ topics }) => topics)).toEqual([]);
  if (options.prefetch === false) expect(urgent.slice(0, count).filter((each) => !each)).toHaveLength(2);
});

test('an urgent message overtakes what was prefetched', async () => {
  const test = await setUp({ concurrency: 1 });
  const publishUrgent = await addUrgent(test, { concurrency: 1 });
  await test.publish(numbered(200));
  let [isPublished, hasArrived] = [false, false];
  const exchange = async (sent) => {
    const findsUrgent = isPublished && sent.url.endsWith('/pull');
    const response = await nodeTransport.exchange(sent);
    hasArrived ||= findsUrgent;
    return response;
  };
  const queue = new Headrace({ url: test.url, key: test.key }, { ...nodeTransport, exchange }, undefined);
  const [handled, held, stopper] = [[], gate(), new AbortController()];
  afterTest(() => stopper.abort());
  const handle = async (message) => {
    handled.push(message.topic);
    if (handled.length === 2) {
      await publishUrgent(1);
      isPublished = true;
    }
    // By now it has pulled again, with half a pull still waiting.
    if (handled.length === 30) await held.opened;
  };
  const consuming = queue.consume(test.group, handle, { signal: stopper.signal });
  await until(() => handled.length >= 30 && hasArrived);
  held.open();
  await until(() => handled.length > 40);
  stopper.abort();
  await consuming;
  expect(handled.slice(0, 31)).toContain(`${test.topic}-urgent`);
});

test.each(['the same', 'another'])(
  'when slow jobs follow instant ones of %s topic, an urgent one passes them',
  async (topic) => {
    const test = await setUp({ concurrency: 1 });
    const publishUrgent = await addUrgent(test, { concurrency: 1 });
    await (topic === 'another' ? publishUrgent(40) : test.publish(numbered(40)));
    const handled = [];
    const stop = test.consume(async (message) => {
      const isSlow = message.text() === 'slow';
      if (handled.push(message.text()) === 41) void publishUrgent(1);
      if (isSlow) await sleep(100);
    });
    await until(() => handled.length === 40);
    await test.publish(Array(100).fill('slow'));
    await until(() => handled.includes('urgent', 40));
    await stop();
    expect(handled.indexOf('urgent', 40) - 40).toBeLessThanOrEqual(30);
  },
);

test('a limited consumer waits as it is told, and does not take that for idleness', async () => {
  const { queue, group, publish, requests } = await setUp({ maxMessagesPerSecond: 50 });
  await publish(numbered(50));
  const attempts = [];
  const startedMs = performance.now();
  await queue.consume(group, ({ attempt }) => void attempts.push(attempt), { stopWhenIdle: true });
  expect(performance.now() - startedMs).toBeGreaterThanOrEqual(790);
  expect(attempts).toEqual(Array(50).fill(1));
  expect(requests('pull').length).toBeLessThanOrEqual(10);
});

test('a limited publish gets a 429 that says how long to wait', async () => {
  const { url, key, topic, publish, direct } = await setUp({}, { maxMessagesPerSecond: 0.1 });
  await publish(numbered(10));
  const response = await fetch(`${url}/v1/topics/${topic}/messages`, {
    method: 'POST',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
    body: JSON.stringify({ messages: [{ body: 'a' }] }),
  });
  const { code, retryAfterSeconds } = await response.json();
  expect([response.status, code, response.headers.get('retry-after')]).toEqual([
    429,
    'throttled',
    `${Math.ceil(retryAfterSeconds)}`,
  ]);
  expect(retryAfterSeconds).toBeGreaterThan(60);
  await expect(direct.producer({ topic, retries: 0 }).send('a')).rejects.toMatchObject({ status: 429 });
});

test('a producer waits for the limit without using its retries', async () => {
  const { queue, relay, topic, admin, group } = await setUp();
  const refusal = new HeadraceError('throttled', 'Too fast.', { retryAfterSeconds: 0.001 }).toProblem();
  const answers = [new HeadraceError('unavailable', 'Down.').toProblem(), refusal, refusal, refusal];
  relay.intercept = (_, pass) => {
    const problem = answers.pop();
    return problem ? { status: problem.status, text: JSON.stringify(problem) } : pass();
  };
  const producer = queue.producer({ topic, retries: 1 });
  await producer.send('a');
  expect([producer.stats().retries, (await admin.getLag({ group })).lag]).toEqual([4, 1]);
});

test('a buffered producer serves other topics while one is limited', async () => {
  const { direct, topic, publish, admin } = await setUp({}, { maxMessagesPerSecond: 1 });
  const other = await setUp();
  await publish(numbered(100));
  const reports = [];
  const producer = await direct.bufferedProducer({ topic, maxInFlight: 1, onReport: ({ type }) => reports.push(type) });
  await producer.enqueue('waits');
  await producer.enqueue({ topic: other.topic, body: 'passes' });
  await until(async () => (await admin.getLag({ group: other.group })).lag === 1);
  await until(() => producer.stats().stored === 1);
  await expect(producer.close({ timeoutSeconds: 0 })).rejects.toThrow('1 messages');
  expect(reports).toEqual(['stalled', 'unsent']);
});
