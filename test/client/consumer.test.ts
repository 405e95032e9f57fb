import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import type { Delivery } from '../../client/node.ts';
import { gate, numbered, until } from './support/lifetime.ts';
import { useQueue } from './support/queue.ts';

const setUp = useQueue();
const label = (message: Delivery) => `${message.text()}#${message.attempt}`;

test('handles a backlog once, with its acks riding on its pulls', async () => {
  const { queue, group, publish, requests, finished } = await setUp({ pullBatchSize: 100 });
  await publish(numbered(500));
  const seen: string[] = [];
  await queue.consume(group, (message) => seen.push(message.text()), { stopWhenIdle: true });
  expect(seen.sort()).toEqual(numbered(500).sort());
  expect(requests('pull').flatMap(({ ack = [] }) => ack).length).toBeGreaterThan(250);
  expect(requests('pull').length + requests('ack').length).toBeLessThan(20);
  expect(requests('leave')).toMatchObject([{ session: requests('pull')[0].session }]);
  await finished();
});

test('nacks on a throw, whatever is thrown, and reports it', async () => {
  const { publish, consume, errors, requests, finished } = await setUp();
  await publish(['error', 'odd', 'fine']);
  const seen: string[] = [];
  const stop = consume((message) => {
    seen.push(label(message));
    if (label(message) === 'error#1') throw new Error(`\ud800${'x'.repeat(20_000)}`);
    if (label(message) === 'odd#1') throw Object.create(null);
  });
  await until(() => seen.length === 5);
  await stop();
  expect(seen.sort()).toEqual(['error#1', 'error#2', 'fine#1', 'odd#1', 'odd#2']);
  expect([errors.length, requests('nack').length]).toEqual([2, 2]);
  await finished();
});

test('a batch handler settles some messages itself, and returning acks the rest', async () => {
  const { queue, group, publish, requests, finished } = await setUp({ handlerBatchSize: 5, concurrency: 1 });
  await publish(numbered(5));
  const batches: string[][] = [];
  const recorded: boolean[] = [];
  const handler = async (messages: Delivery[]) => {
    batches.push(messages.map(label));
    const [a, b, c] = messages;
    if (a && b && c) recorded.push(...(await Promise.all([a.release(), b.release(), c.reject('no'), c.ack()])));
  };
  await queue.consumeBatches(group, handler, { stopWhenIdle: true });
  expect(batches).toEqual([
    ['0#1', '1#1', '2#1', '3#1', '4#1'],
    ['0#1', '1#1'],
  ]);
  expect(recorded).toEqual([true, true, true, false]);
  expect(requests('release')).toHaveLength(1);
  await finished();
});

test('runs keys side by side, and each key in order through its failures', async () => {
  const { publish, consume, finished } = await setUp(
    { ordered: true, concurrency: 4, maxAttempts: 5 },
    { partitions: 2 },
  );
  const keyOf = (body: string) => `k${Number(body) % 6}`;
  await publish(numbered(90).map((body) => ({ key: keyOf(body), body })));
  const done: string[] = [];
  const running = new Set<string | undefined>();
  let widest = 0;
  let overlaps = 0;
  const stop = consume(async (message) => {
    if (running.has(message.key)) overlaps++;
    widest = Math.max(widest, running.add(message.key).size);
    await sleep(Number(message.text()) % 4);
    running.delete(message.key);
    if (Number(message.text()) % 17 === 0 && message.attempt === 1) throw new Error('once');
    done.push(message.text());
  });
  await finished();
  await stop();
  for (const key of numbered(6, 'k')) {
    const ofKey = (body: string) => keyOf(body) === key;
    expect(done.filter(ofKey)).toEqual(numbered(90).filter(ofKey));
  }
  expect(overlaps).toBe(0);
  expect(widest).toBeGreaterThan(1);
  expect(widest).toBeLessThanOrEqual(4);
});

test("goes on with a key's later messages after one is rejected", async () => {
  const { queue, group, publish } = await setUp({ ordered: true });
  await publish(numbered(3).map((body) => ({ key: 'k', body })));
  const seen: string[] = [];
  await queue.consume(group, (m) => seen.push(label(m)) === 1 && m.reject(), { stopWhenIdle: true });
  expect(seen).toEqual(['0#1', '1#1', '2#1']);
});

test('a handler that takes three leases is run once, with two consumers', async () => {
  const { publish, consume, finished } = await setUp();
  await publish(['slow']);
  const seen: string[] = [];
  const handler = (message: Delivery) => seen.push(label(message)) && sleep(18_000);
  const stops = [consume(handler, { leaseSeconds: 6 }), consume(handler, { leaseSeconds: 6 })];
  await until(() => seen.length > 0);
  await finished();
  await Promise.all(stops.map((stop) => stop()));
  expect(seen).toEqual(['slow#1']);
});

test('a hung handler meets its time-out, and is told', async () => {
  const { publish, consume, requests } = await setUp({ handlerTimeoutSeconds: 1, concurrency: 1 });
  await publish(['hangs']);
  const signals: AbortSignal[] = [];
  const stop = consume(({ attempt }, { signal }) => signals.push(signal) && attempt === 1 && new Promise(() => {}));
  await until(() => signals.length === 2);
  await stop();
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
  expect(requests('nack')).toMatchObject([{ reason: expect.stringContaining('timed out') }]);
});

test('stopped during a long poll, it ends before the poll does, and another gets the next message at attempt 1', async () => {
  const { direct, group, relay, publish, consume, requests } = await setUp();
  let polling = 0;
  relay.intercept = ({ path }, pass) => {
    if (!path.endsWith('/pull')) return pass();
    polling++;
    return pass().finally(() => polling--);
  };
  const seen: string[] = [];
  const stop = consume((message) => seen.push(label(message)), { lowLatency: true });
  await until(async () => (await direct.admin.listMembers({ group })).members.length > 0, 50);
  await stop();
  expect(requests('pull')).toMatchObject([{ waitSeconds: 20 }]);
  await publish(['next']);
  await until(() => polling === 0);
  const { messages } = await direct.admin.pull({ group, consumer: 'other' });
  expect([seen, messages]).toMatchObject([[], [{ body: 'next', attempt: 1 }]]);
});

test('stopping gives back what waits, lets the running handler finish, acks it and leaves', async () => {
  const { admin, group, publish, consume, requests } = await setUp({ concurrency: 1 });
  await publish(['quick', ...numbered(4)]);
  const busy = gate();
  const seen: string[] = [];
  const stop = consume((message) => seen.push(message.text()) > 1 && busy.opened);
  await until(() => seen.length === 2);
  const stopped = stop();
  await until(() => requests('release').length === 1);
  expect(requests('leave')).toEqual([]);
  busy.open();
  await stopped;
  expect((await admin.listMembers({ group })).members).toEqual([]);
  const { messages } = await admin.pull({ group, consumer: 'other' });
  expect(messages.map(({ body, attempt }) => `${body}#${attempt}`)).toEqual(['1#1', '2#1', '3#1']);
});

test("follows a change of the subscription's concurrency while it runs", async () => {
  const { admin, group, topic, publish, consume, requests } = await setUp({ concurrency: 1 });
  await publish(numbered(5));
  const busy = gate();
  let started = 0;
  const stop = consume(() => ++started && busy.opened, { leaseSeconds: 5 });
  await until(() => started > 0);
  expect(started).toBe(1);
  await admin.updateSubscription({ group, topic, concurrency: 3 });
  await until(() => started > 1);
  await until(() => requests('extend').some(({ report }) => report.handlersRunning > 1));
  expect(started).toBe(3);
  busy.open();
  await stop();
});

test('gives back what it prefetched when the group is refreshed', async () => {
  // It would give back messages that wait for a handler anyway, but not those that wait for their key.
  const { admin, group, publish, consume, requests } = await setUp({ concurrency: 1, ordered: true });
  await publish(['quick', ...numbered(3)]);
  const busy = gate();
  const stop = consume((message) => message.offset > 0 && busy.opened);
  await until(() => requests('pull').some(({ report }) => report.handlersRunning === 1 && report.buffered === 2));
  await admin.refreshGroup({ group });
  await until(() => requests('release').length > 0);
  expect(requests('release')[0].receipts).toHaveLength(1);
  await until(() => requests('pull').at(-1).report.buffered === 0);
  busy.open();
  await stop();
});

test('after a seek, tells the running handler and drops what it prefetched', async () => {
  const { admin, group, topic, publish, consume } = await setUp({ concurrency: 1 });
  await publish(['quick', ...numbered(3)]);
  const signals: AbortSignal[] = [];
  const busy = gate();
  const stop = consume(({ offset }, { signal }) => offset > 0 && signals.push(signal) && busy.opened, {
    leaseSeconds: 2,
  });
  await until(() => signals.length > 0);
  await admin.seek({ group, topic, to: 'latest' });
  await until(() => signals[0]?.aborted);
  busy.open();
  await sleep(0);
  await stop();
  expect(signals).toHaveLength(1);
});

test('a slow subscription does not hold up another', async () => {
  const { admin, group, topic, publish, consume, requests } = await setUp({ concurrency: 1, pullBatchSize: 4 });
  const other = `${topic}-other`;
  await admin.createTopic({ name: other });
  await admin.subscribe({ group, topic: other });
  await publish(numbered(20));
  const busy = gate();
  const seen: string[] = [];
  const stop = consume((message) => (message.topic === other ? seen.push(message.text()) : busy.opened));
  await until(() => requests('pull').some(({ topics }) => topics?.[0] === other));
  await publish([{ topic: other, body: 'quick' }]);
  await until(() => seen.length > 0);
  expect(requests('pull').at(-1).report.buffered).toBeLessThan(8);
  busy.open();
  await stop();
});

test('without wake-ups, it waits on its own side for the idle wait between pulls', async () => {
  const { relay, consume, requests } = await setUp({ idleWaitSeconds: 1 });
  const times: number[] = [];
  relay.intercept = (_, pass) => {
    times.push(performance.now());
    return pass();
  };
  const stop = consume(() => {}, { wakeups: false });
  await until(() => times.length >= 4);
  await stop();
  expect((times[3] ?? 0) - (times[1] ?? 0)).toBeGreaterThan(1900);
  expect(requests('pull').filter(({ waitSeconds }) => waitSeconds > 0)).toEqual([]);
});

test('rides out an outage, and delivers the acks that it owed', async () => {
  const { relay, publish, consume, errors, finished } = await setUp();
  await publish(['before']);
  const seen: string[] = [];
  const stop = consume((message) => {
    if (seen.push(label(message)) === 1) relay.intercept = () => 'drop';
  });
  await until(() => errors.length >= 3);
  await publish(['during']);
  relay.intercept = undefined;
  await finished();
  await stop();
  expect(seen).toEqual(['before#1', 'during#1']);
});

test('rejects for what no retry can mend', async () => {
  const { queue, group } = await setUp();
  await expect(queue.consume('nobody', () => {})).rejects.toMatchObject({ code: 'group_not_found' });
  await expect(queue.messages('nobody').next()).rejects.toMatchObject({ code: 'group_not_found' });
  await expect(queue.consume(group, () => {}, { concurrency: 0 })).rejects.toMatchObject({ field: 'concurrency' });
  await expect(queue.consume(group, undefined as never)).rejects.toMatchObject({ field: 'handler' });
});

test('the iterator acks what the loop finished, and gives back the rest uncharged', async () => {
  const { queue, group, publish } = await setUp();
  await publish(numbered(5));
  for await (const message of queue.messages(group)) {
    if (message.text() !== '2') continue;
    await message.release();
    break;
  }
  const stopper = new AbortController();
  const seen: string[] = [];
  for await (const message of queue.messages(group, { signal: stopper.signal })) {
    seen.push(label(message));
    stopper.abort();
  }
  for await (const message of queue.messages(group, { stopWhenIdle: true })) seen.push(label(message));
  expect(seen).toEqual(['2#1', '3#1', '4#1']);
});

test('a message that makes the loop throw every time runs out of attempts, and the next is uncharged', async () => {
  const { queue, admin, group, publish } = await setUp({ ordered: true, maxAttempts: 2 });
  await publish(['poison', 'next']);
  const seen: string[] = [];
  const loop = async () => {
    for await (const message of queue.messages(group, { stopWhenIdle: true })) {
      seen.push(label(message));
      if (message.text() === 'poison') throw new Error('It cannot be handled');
    }
  };
  for (let run = 0; run < 3; run++) await loop().catch(() => {});
  expect(seen).toEqual(['poison#1', 'poison#2', 'next#1']);
  expect((await admin.listDeadLetters({ group })).messages).toMatchObject([{ body: 'poison' }]);
});

test('a loop that hangs on one message uses no attempt of those that it has not seen', async () => {
  const { queue, group, publish, errors } = await setUp({ maxAttempts: 1, handlerTimeoutSeconds: 1 });
  await publish(['hangs', 'unseen']);
  const seen: string[] = [];
  for await (const message of queue.messages(group, { stopWhenIdle: true, onError: (error) => errors.push(error) })) {
    seen.push(label(message));
    await until(() => errors.length >= 2);
  }
  expect(seen).toEqual(['hangs#1', 'unseen#1']);
});

test('handlers that never wait still leave a turn for a stop signal', async () => {
  const { queue, group, publish } = await setUp({ concurrency: 1 });
  await publish(numbered(20));
  const stopper = new AbortController();
  let handled = 0;
  const blocking = () => {
    if (++handled === 1) setImmediate(() => stopper.abort());
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
  };
  await queue.consume(group, blocking, { signal: stopper.signal });
  expect(handled).toBeLessThan(5);
});
