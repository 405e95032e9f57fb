import { setTimeout as sleep } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { afterTest, temporaryFolder, until } from './support/lifetime.ts';
import { useQueue } from './support/queue.ts';

const setUp = useQueue();
const YEAR_MS = 365 * 86_400_000;

/** Puts the SDK's clock off by some time. The queue runs in this process too, but asks only `Date.now`. */
function shiftClock(ms) {
  const shifted = jest.spyOn(Date.prototype, 'toJSON').mockImplementation(function () {
    return new Date(this.getTime() + ms).toISOString();
  });
  afterTest(() => shifted.mockRestore());
}

test("an expiry is sent as a date or in seconds, and the producer's clock need not be right", async () => {
  const { direct, admin, topic } = await setUp();
  const producer = direct.producer({ topic });
  await producer.send({ body: 'a', expiresAt: new Date('2100-01-01T00:00:00Z') });
  await expect(producer.send({ body: 'b', expiresAt: new Date(), expiresInSeconds: 1 })).rejects.toThrow('expiresAt');
  await expect(producer.send({ body: 'b', expiresInSeconds: 0 })).rejects.toThrow('expiresInSeconds');
  shiftClock(-YEAR_MS);
  await producer.send({ key: 'k', body: 'c', expiresInSeconds: 3600 });
  const [dated, relative] = (await admin.readPartition({ topic, partition: 0 })).messages;
  expect(dated.expiresAt).toBe('2100-01-01T00:00:00.000Z');
  expect((Date.parse(relative.expiresAt) - Date.parse(relative.publishedAt)) / 60_000).toBeCloseTo(60, 0);
});

test('time in a spool counts, while the same request is retried', async () => {
  const { queue, relay, admin, topic, group } = await setUp();
  relay.intercept = () => 'drop';
  const producer = await queue.bufferedProducer({ topic, spool: { path: temporaryFolder() }, onReport: () => {} });
  for (const expiresInSeconds of [600, 7200]) await producer.enqueue({ body: `${expiresInSeconds}`, expiresInSeconds });
  await until(() => producer.stats().retries > 0);
  shiftClock(3_600_000);
  const { requests } = producer.stats();
  await until(() => producer.stats().requests > requests + 1);
  relay.intercept = undefined;
  await producer.close();
  expect((await admin.pull({ group, consumer: 'c' })).messages).toMatchObject([{ body: '7200' }]);
});

test('a prefetched message that expires before a handler is free is not started, and is counted', async () => {
  const { queue, admin, group, publish, finished } = await setUp({ ordered: true, concurrency: 1 });
  const slow = { key: 'k', body: 'slow' };
  await publish([
    { key: 'j', body: 'quick' },
    slow,
    { key: 'k', body: 'late', expiresInSeconds: 2 },
    { ...slow, body: 'kept' },
  ]);
  const seen = [];
  const handler = (message) => seen.push(message.text()) === 2 && sleep(2100);
  await queue.consume(group, handler, { stopWhenIdle: true });
  await finished();
  expect(seen).toEqual(['quick', 'slow', 'kept']);
  expect((await admin.getLag({ group })).partitions).toMatchObject([{ expired: 1 }]);
});

test('a handler puts a message off, and it comes back on the same attempt', async () => {
  const { publish, consume, finished, requests } = await setUp({ maxAttempts: 1 });
  await publish([{ body: 'a', expiresAt: '2100-01-01T00:00:00.000Z' }]);
  const seen = [];
  const stop = consume((message) => {
    const count = seen.push([message.attempt, message.expiresAt]);
    expect(() => message.release({ delaySeconds: -1 })).toThrow('delaySeconds');
    return count === 1 && message.release({ delaySeconds: 1 });
  });
  await until(() => seen.length === 2);
  await finished();
  await stop();
  expect(seen).toEqual(Array(2).fill([1, '2100-01-01T00:00:00.000Z']));
  expect(requests('release')).toMatchObject([{ delaySeconds: 1 }]);
});
