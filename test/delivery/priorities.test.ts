import { expect, test } from '@jest/globals';
import { updateSubscription } from '../../shared/admin/subscriptions/settings.ts';
import { system } from '../../shared/model/principal.ts';
import { openPushShop } from '../push/support.ts';
import { addPriorities, byTopic, openPriorities } from '../support/priorities.ts';
import { numbered, openShop } from '../support/shop.ts';

async function take(verbs, pulls, request) {
  const all = [];
  for (let n = 0; n < pulls; n++) {
    const server = verbs();
    const messages = await server.pull(request);
    await server.ack(messages);
    all.push(...messages);
  }
  return all;
}

test.each([
  [[0, 9], 1, 20, { p9: 19, p0: 1 }],
  [[0, 9], 10, 20, { p9: 190, p0: 10 }],
  [[0, 9], 1000, 1, { p9: 950, p0: 50 }],
  [[0, 5, 9], 1, 20, { p9: 18, p5: 1, p0: 1 }],
  [[0, 5, 9], 100, 2, { p9: 180, p5: 10, p0: 10 }],
])('priorities %j, in pulls of %i, give the lower ones their share exactly', async (priorities, max, pulls, shares) => {
  const shop = await openPriorities(priorities, { topic: { partitions: 3 } });
  for (const priority of priorities) await shop.fill(`p${priority}`, max * pulls);
  expect(byTopic(await take(() => shop, pulls, { max }))).toEqual(shares);
});

test('of ten priorities, each lower one gets one message in 90', async () => {
  const shop = await openPriorities([...Array(10).keys()], { topic: { partitions: 1 } });
  for (let priority = 0; priority < 10; priority++) await shop.fill(`p${priority}`, 90);
  const { p9, ...lower } = byTopic(await take(() => shop, 90, { max: 1 }));
  expect([p9, Object.values(lower)]).toEqual([81, Array(9).fill(1)]);
});

test('the share holds when every pull is served by a new process', async () => {
  const shop = await openPriorities([0, 9], { topic: { partitions: 1 } });
  for (const topic of ['p0', 'p9']) await shop.fill(topic, 200);
  const { p0 } = byTopic(await take(shop.cold, 200, { max: 1 }));
  expect(p0).toBeGreaterThanOrEqual(4);
  expect(p0).toBeLessThanOrEqual(18);
});

test('a pull finds the high work of any partition and member, and lists it first', async () => {
  const shop = await openPriorities([0, 5, 9], { topic: { partitions: 64 } });
  for (const consumer of ['a', 'b', 'c']) await shop.pull({ consumer });
  await shop.fill('p0', 200, () => ({ partition: 0 }));
  for (const [round, consumer] of ['a', 'b', 'c'].entries()) {
    for (const topic of ['p5', 'p9']) await shop.fill(topic, 2, (n) => ({ partition: round + 30 * n }));
    const topics = (await shop.pull({ consumer, max: 10 })).map(({ topic }) => topic);
    expect(topics).toEqual(['p9', 'p9', 'p5', 'p5', ...Array(6).fill('p0')]);
  }
});

test('room that a lower priority cannot use goes to the highest, and a response is always in order', async () => {
  const shop = await openPriorities([0, 9], {
    topic: { partitions: 1 },
    settingsOf: (priority) => ({ ordered: !priority }),
  });
  await shop.fill('p0', 10, () => ({ key: 'busy' }));
  await shop.pull({ max: 1, leaseSeconds: 600 });
  await shop.fill('p9', 800);
  expect(byTopic(await take(() => shop, 20, { max: 20 }))).toEqual({ p9: 400 });
  await shop.fill('p0', 20, (n) => ({ key: `k${n}` }));
  const topics = (await take(() => shop, 20, { max: 20 })).map(({ topic }) => topic);
  expect(topics).toEqual(Array.from({ length: 400 }, (_, n) => (n % 20 === 19 ? 'p0' : 'p9')));
});

test.each([false, true])('a retry keeps its priority (ordered: %s)', async (ordered) => {
  const shop = await openPriorities([0, 9], { settingsOf: () => ({ ordered, retryDelaySeconds: 0 }) });
  await shop.fill('p0', 100, (n) => ({ key: `k${n}` }));
  await shop.fill('p9', 2, (n) => ({ key: `k${n}` }));
  await shop.nack((await shop.pull({ max: 5 })).slice(0, 2));
  await shop.fill('p9', 1, () => ({ key: 'new' }));
  const again = (await shop.pull({ max: 5 })).map(({ topic, attempt }) => `${topic}:${attempt}`);
  expect(again.sort()).toEqual(['p0:1', 'p0:1', 'p9:1', 'p9:2', 'p9:2']);
});

test('a fair subscription keeps its priority and its share', async () => {
  const shop = await openPriorities([0, 9], { topic: { partitions: 2 }, settingsOf: () => ({ fair: true }) });
  for (const topic of ['p0', 'p9']) await shop.fill(topic, 100, (n) => ({ key: `k${n % 7}` }));
  expect(byTopic(await take(() => shop, 5, { max: 20 }))).toEqual({ p9: 95, p0: 5 });
});

test.each([1, 12])('a long poll on %i partitions takes the higher of two arrivals first', async (partitions) => {
  const shop = await openPriorities([0, 9], { topic: { partitions } });
  const polling = shop.cold().pull({ max: 5, waitSeconds: 20 });
  await shop.world.advance(3300);
  await Promise.all([shop.fill('p0', 5), shop.fill('p9', 3)]);
  expect(byTopic(await polling)).toEqual({ p9: 3, p0: 2 });
});

test('with batch windows the share is given in whole batches', async () => {
  const shop = await openPriorities([0, 9], { settingsOf: () => ({ batchWindowSeconds: 10, handlerBatchSize: 5 }) });
  for (const topic of ['p0', 'p9']) await shop.fill(topic, 200);
  const topics = (await take(() => shop, 20, { max: 10, batchWindow: {} })).map(({ topic }) => topic[1]);
  expect(topics.join('')).toMatch(/^(9{10})*0{10}(9{10})*$/);
  expect(topics).toHaveLength(200);
});

test('a lower priority uses the room that a limited higher one leaves', async () => {
  const shop = await openPriorities([0, 9], {
    settingsOf: (priority) => ({ maxMessagesPerSecond: priority ? 10 : null }),
  });
  for (const topic of ['p0', 'p9']) await shop.fill(topic, 100);
  expect(byTopic(await shop.pull({ max: 50 }))).toEqual({ p9: 2, p0: 48 });
});

test('push sends the higher priority first', async () => {
  const shop = await openPushShop({ push: { batchSize: 10, concurrency: 2 } });
  const fill = await addPriorities(shop.context, [9]);
  await shop.publish(numbered(200));
  await fill('p9', 190);
  await shop.run();
  const sent = shop.target.calls.flatMap(({ messages }) => messages);
  expect(sent).toHaveLength(390);
  expect(byTopic(sent.slice(0, 180)).orders).toBeLessThanOrEqual(12);
});

test.each([{ priority: 1 }, { maxMessagesPerSecond: 5 }])('%j is refused during an upgrade', async (changes) => {
  const { context } = await openShop({ world: { upgrading: true }, subscription: { priority: 0 } });
  await expect(
    updateSubscription(context, system, { group: 'billing', topic: 'orders' }, changes),
  ).rejects.toMatchObject({
    code: 'conflict',
    field: Object.keys(changes)[0],
  });
  await expect(openShop({ world: { upgrading: true }, subscription: changes })).rejects.toThrow('upgrade');
});
