import { describe, expect, test } from '@jest/globals';
import { cancelScheduled } from '../../shared/admin/scheduled/cancel.ts';
import { createTopic, deleteTopic } from '../../shared/admin/topics/commands.ts';
import { system } from '../../shared/model/principal.ts';
import { fingerprintOf } from '../../shared/publish/idempotency.ts';
import { toEnvelope } from '../../shared/publish/validate-messages.ts';
import { DAY, HOUR, operateShop } from '../support/operator.ts';
import { bodies, counter, numbered, openShop } from '../support/shop.ts';
import { createWorld } from '../support/world.ts';

const order = (deduplicationId, extra = {}) => ({ body: deduplicationId, deduplicationId, ...extra });
const repeated = (results) => results.map((result) => ({ ...result, duplicate: true }));
const timings = [
  ['an immediate', {}],
  ['a scheduled', { delaySeconds: 5 }],
];

async function delivered(shop) {
  await shop.world.advance(10_000);
  return shop.process().drain();
}

/** As DynamoDB's TTL does. */
async function deleteExpired({ dynamodb, clock }) {
  for (const TableName of ['state', 'main'])
    for (const { pk, sk, ttl } of dynamodb.items(TableName))
      if (ttl && ttl.N * 1000 < clock.now()) await dynamodb.deleteItem({ TableName, Key: { pk, sk } });
}

describe.each(timings)('%s message', (_, timing) => {
  test('is stored once, and a repeat gets its result whatever it carries', async () => {
    const shop = await openShop({ topic: { partitions: 2, maxMessageBytes: 100 } });
    const first = await shop.publish([order('a', timing)]);
    expect(first[0].duplicate).toBeUndefined();
    for (const other of [{}, { body: 'x'.repeat(200) }, { key: 'k' }, { partition: 9 }, { delaySeconds: 1 }])
      expect(await shop.process().publish([order('a', other)])).toEqual(repeated(first));
    expect(await delivered(shop)).toMatchObject([{ body: 'a', id: first[0].id }]);
    expect(await shop.publish([order('a')])).toEqual(repeated(first));
  });

  test('shares a batch with repeats, duplicates and messages with no id, in order', async () => {
    const shop = await openShop();
    const [old] = repeated(await shop.publish([order('old', timing)]));
    const batch = [order('a'), { body: 'plain' }, order('old'), order('a', { body: 'again' }), order('b')];
    const results = await shop.publish(batch.map((message) => ({ ...message, ...timing, key: 'k' })));
    expect(results.slice(2, 4)).toEqual([old, { ...results[0], duplicate: true }]);
    const stored = (await delivered(shop)).filter(({ key }) => key);
    expect(bodies(stored)).toEqual(['a', 'plain', 'b']);
    expect(stored.map(({ id }) => id)).toEqual([0, 1, 4].map((index) => results[index].id));
  });

  test('is stored again once the window has passed, though TTL has not removed its record', async () => {
    const shop = await openShop();
    await shop.publish([order('a', timing)]);
    await shop.world.advance(DAY - 1000);
    expect(await shop.publish([order('a')])).toMatchObject([{ duplicate: true }]);
    await shop.world.advance(1000);
    const second = await shop.publish([order('a', timing)]);
    expect(await shop.publish([order('a')])).toEqual(repeated(second));
    expect(bodies(await delivered(shop))).toEqual(['a', 'a']);
  });

  test('gets the same results when its request is retried, also after the window', async () => {
    const shop = await openShop({ topic: { deduplicationWindowSeconds: 60 } });
    await shop.publish([order('old', timing)]);
    const send = () => shop.process().publish([order('old', timing), order('a', timing)], { idempotencyKey: 'a' });
    const results = await send();
    expect(results.map(({ duplicate }) => duplicate)).toEqual([true, undefined]);
    expect(await send()).toEqual(results);
    await shop.world.advance(HOUR);
    expect(await send()).toEqual(results);
    expect(bodies(await delivered(shop)).sort()).toEqual(['a', 'old']);
    expect((await shop.publish([order('a')]))[0].duplicate).toBeUndefined();
  });

  test('is remembered for its whole window, after retention has deleted it', async () => {
    const shop = await operateShop({ topic: { retentionSeconds: 60, deduplicationWindowSeconds: 7 * 24 * 3600 } });
    const first = await shop.publish([order('a', timing)]);
    await delivered(shop);
    await shop.world.advance(6 * DAY);
    expect(await shop.cleanTwice()).toMatchObject({ segmentsDeleted: 1 });
    await deleteExpired(shop.world);
    expect(await shop.publish([order('a')])).toEqual(repeated(first));
  });

  test('is not a duplicate of one in a deleted topic that the process has cached', async () => {
    const world = createWorld();
    const [writer, admin] = [counter(world.process()), world.process()];
    await createTopic(admin, system, { name: 'orders' });
    await writer.publish([order('a', timing)]);
    await deleteTopic(admin, system, 'orders');
    await createTopic(admin, system, { name: 'orders' });
    expect((await writer.publish([order('a', timing)]))[0].duplicate).toBeUndefined();
  });
});

test('a shorter window applies at once, and a longer one to the ids that follow', async () => {
  const shop = await operateShop();
  await shop.publish([order('a')]);
  await shop.update({ deduplicationWindowSeconds: 60 });
  await shop.world.advance(60_000);
  await shop.publish([order('a')]);
  await shop.update({ deduplicationWindowSeconds: 3600 });
  for (let minute = 0; minute < 3; minute++) {
    await shop.world.advance(60_000);
    await shop.publish([order('a')]);
  }
  expect(await shop.drain()).toHaveLength(3);
});

test('a refused publish takes no id, and a full topic still answers duplicates', async () => {
  const shop = await operateShop({ topic: { quotaBytes: 1 } });
  const first = await shop.publish([order('a')]);
  await expect(shop.publish([order('a'), order('b')])).rejects.toMatchObject({ code: 'quota_exceeded' });
  expect(await shop.publish([order('a')])).toEqual(repeated(first));
  await shop.update({ quotaBytes: null });
  await shop.process().publish([order('a'), order('b')]);
  expect(bodies(await shop.drain())).toEqual(['a', 'b']);
});

test('ids hold across a resize that a process has not seen', async () => {
  const shop = await operateShop();
  const batch = (prefix) => numbered(20, (n) => ({ key: `k${n}`, deduplicationId: `${prefix}${n}` }));
  const [stale, staleToo] = [shop.process(), shop.process()];
  for (const each of [stale, staleToo]) await each.publish(['warm']);
  await shop.update({ partitions: 4 });
  const first = await stale.publish(batch('a'));
  expect(new Set(first.map(({ partition }) => partition)).size).toBe(4);
  expect(await staleToo.publish(batch('a'))).toEqual(repeated(first));
  expect(await shop.process().drain()).toHaveLength(22);
});

test('a cancelled message keeps its id', async () => {
  const shop = await operateShop();
  const first = await shop.publish([order('a', { delaySeconds: 5 })]);
  await cancelScheduled(shop.context, await shop.topic(), first[0].id);
  expect(await shop.publish([order('a')])).toEqual(repeated(first));
  expect(await delivered(shop)).toEqual([]);
});

test('ids and idempotency keys are separate names, and the ids are part of a request', async () => {
  const shop = await openShop();
  await shop.publish([order('a')], { idempotencyKey: 'a' });
  const other = shop.publish([order('b', { body: 'a' })], { idempotencyKey: 'a' });
  await expect(other).rejects.toMatchObject({ code: 'idempotency_conflict' });
});

test('a request with no ids has the fingerprint that release 0.1.0 gave it', () => {
  const messages = [{ body: 'a', key: 'k', delaySeconds: 5 }];
  expect(fingerprintOf(messages, messages.map(toEnvelope))).toBe('B3PvLCaDxWaEogSeJ3w3-W67KL0-_mW9z2a3pN2eff0');
});

test('a thousand ids share one append, and their repeats write nothing', async () => {
  const shop = await openShop();
  const batch = numbered(1000, (n) => ({ deduplicationId: `${n}` }));
  await shop.publish(['warm']);
  const calls = shop.world.record(shop.context);
  const results = await shop.publish(batch);
  const writes = calls.splice(0).filter(({ writes }) => writes);
  expect(writes).toHaveLength(1000 + 2);
  expect(new Set(writes.map(({ key }) => key.split(' ')[0])).size).toBe(writes.length);
  expect(await shop.publish(batch)).toEqual(repeated(results));
  expect(calls.map(({ operation }) => operation)).toEqual([...Array(11).fill('batchGetItem'), 'getItem']);
});
