import { describe, expect, test } from '@jest/globals';
import { requireGroup } from '../../shared/catalog/lookup.ts';
import { secondsUntilWork } from '../../shared/delivery/pull/idle-check.ts';
import { bodies, numbered, openShop } from '../support/shop.ts';

const release = (shop, messages, delaySeconds) => shop.nack(messages, { outcome: 'released', delaySeconds });

describe.each([
  ['an unordered subscription', {}],
  ['an ordered subscription', { ordered: true }],
  ['a fair subscription with a limit per key', { fair: true, maxInFlightPerKey: 1 }],
  ['a broadcast group', {}, { mode: 'broadcast' }],
])('in %s', (_, subscription, group = {}) => {
  test('a message released with a delay comes back then, however often, and never uses an attempt', async () => {
    const shop = await openShop({ group, subscription: { ...subscription, maxAttempts: 1 } });
    const [{ id }] = await shop.publish(['a']);
    let messages = await shop.pull();
    for (let round = 0; round < 3; round++) {
      expect(await release(shop, messages, 32)).toEqual([]);
      await shop.world.advance(31_999);
      expect(await shop.pull()).toEqual([]);
      expect(await shop.lag()).toMatchObject({ lag: 1, inFlight: 0, retrying: 1 });
      messages = await shop.pull({ waitSeconds: 4 });
      expect(messages).toMatchObject([{ id, attempt: 1 }]);
    }
    await shop.ack(messages);
    expect(await shop.lag()).toMatchObject({ lag: 0 });
  });
});

test('the later messages of its key wait behind it, and other keys go on', async () => {
  const shop = await openShop({ subscription: { ordered: true } });
  await shop.publish(numbered(2, () => ({ key: 'k' })));
  await release(shop, (await shop.pull()).slice(0, 1), 30);
  await shop.publish([{ body: 'other', key: 'j' }]);
  expect(bodies(await shop.drain())).toEqual(['other']);
  await shop.world.advance(32_000);
  expect(await shop.pull()).toMatchObject([
    { body: '0', attempt: 1 },
    { body: '1', attempt: 1 },
  ]);
});

test.each([false, true])('a sleeping consumer is told when to come back (ordered: %s)', async (ordered) => {
  const shop = await openShop({ subscription: { ordered } });
  await shop.publish(['a']);
  await release(shop, await shop.pull(), 30);
  const seconds = await secondsUntilWork(shop.context, await requireGroup(shop.context, 'billing'), {});
  expect(seconds).toBeGreaterThanOrEqual(30);
  expect(seconds).toBeLessThan(32);
});

test("many different delays do not fill a broadcast member's cursor", async () => {
  const shop = await openShop({ group: { mode: 'broadcast' } });
  await shop.publish(numbered(1000));
  const messages = await shop.pull({ max: 1000 });
  // No two deadlines are alike, so each group of messages takes a part of its own.
  for (let n = 0; n < 100; n++) {
    const some = messages.filter(({ offset }) => offset % 100 === n);
    await release(shop, some, Math.round(100 * 1.06 ** n));
  }
  const cursor = shop.world.dynamodb.items('state').find(({ Lpool }) => Lpool);
  expect(cursor.Lpool.S.length).toBeLessThan(4200);
  expect(shop.world.dynamodb.items('state').some(({ pk }) => pk.S.startsWith('timer'))).toBe(true);
  expect(await shop.lag()).toMatchObject({ lag: 1000, retrying: 1000 });
  await shop.world.advance(36_000_000);
  const back = await shop.drain();
  expect(new Set(bodies(back)).size).toBe(1000);
  expect(back.filter(({ attempt }) => attempt !== 1)).toEqual([]);
});
