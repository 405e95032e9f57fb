import { expect, test } from '@jest/globals';
import { HeadraceError } from '../../client/node.ts';
import { numbered, temporaryFolder } from './support/lifetime.ts';
import { useQueue } from './support/queue.ts';

const setUp = useQueue();

test('a spool waits for the rate limit, and stores each id once and in order though replies are lost', async () => {
  const { queue, relay, topic, publish, consume, finished } = await setUp(
    { ordered: true },
    { maxMessagesPerSecond: 20 },
  );
  const message = (body) => ({ body, key: 'k', deduplicationId: body, expiresInSeconds: 600 });
  const refusal = new HeadraceError('throttled', 'Too fast.', { retryAfterSeconds: 0.001 }).toProblem();
  await publish(numbered(30).map(message));
  const replies = [(pass) => pass().then(() => 'drop'), () => ({ status: 429, text: JSON.stringify(refusal) })];
  relay.intercept = (_, pass) => replies.pop()?.(pass) ?? pass();
  const reports = [];
  const spool = { path: temporaryFolder() };
  const producer = await queue.bufferedProducer({ topic, spool, onReport: ({ type }) => reports.push(type) });
  await Promise.all([...numbered(40), ...numbered(40)].map((body) => producer.enqueue(message(body))));
  await producer.close();
  expect(producer.stats()).toMatchObject({ stored: 80, failed: 0, pending: 0 });
  expect(reports).toEqual(['stalled']);
  const bodies = [];
  const stop = consume((each) => void bodies.push(each.text()));
  await finished();
  await stop();
  expect(bodies).toEqual(numbered(40));
});

test('a publish that the rate limit or the quota refused holds no id, and neither refuses a duplicate', async () => {
  const { direct, topic, admin } = await setUp({}, { maxMessagesPerSecond: 0.01 });
  const producer = direct.producer({ topic, retries: 0 });
  const send = (deduplicationId, more = {}) => producer.send({ body: 'a', deduplicationId, ...more });
  const later = { delaySeconds: 60, expiresInSeconds: 120 };
  const first = await send('first');
  for (const [limit, code] of [
    [{}, 'throttled'],
    [{ maxMessagesPerSecond: null, quotaBytes: 1 }, 'quota_exceeded'],
  ]) {
    await admin.updateTopic({ topic, ...limit });
    await expect(send('now')).rejects.toMatchObject({ code });
    await expect(send('later', later)).rejects.toMatchObject({ code });
    expect(await send('first', later)).toEqual({ ...first, duplicate: true });
  }
  await admin.updateTopic({ topic, quotaBytes: null });
  const results = [await send('now'), await send('later', later)];
  expect(results.map(({ duplicate }) => duplicate)).toEqual([undefined, undefined]);
  expect(await send('later')).toEqual({ ...results[1], duplicate: true });
});
