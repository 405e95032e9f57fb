import { describe, expect, test } from '@jest/globals';
import { requireGroup, requireTopic } from '../../shared/catalog/lookup.ts';
import { isoTime } from '../../shared/contract/fields.ts';
import { listDeadLetters } from '../../shared/dead-letters/list.ts';
import { redriveOrDiscard } from '../../shared/dead-letters/redrive-or-discard.ts';
import { system } from '../../shared/model/principal.ts';
import { findById } from '../../shared/search/find-message.ts';
import { listStates } from '../../shared/search/message-states.ts';
import { bodies, numbered, openShop } from '../support/shop.ts';

const HOUR = 3600;

async function counts(shop) {
  const { lag, partitions, failPartitions } = await shop.lag();
  return { lag, expired: [...partitions, ...failPartitions].reduce((sum, { expired }) => sum + expired, 0) };
}

async function stateOf({ context }, { id }) {
  const topic = await requireTopic(context, 'orders');
  const { states } = await listStates(context, system, topic, await findById(context, topic, id), { limit: 10 });
  return states[0].state;
}

describe.each([
  ['an unordered subscription', {}],
  ['an ordered subscription', { subscription: { ordered: true } }],
  ['a broadcast group', { group: { mode: 'broadcast' } }],
  ['a fair subscription with a limit per key', { subscription: { fair: true, maxInFlightPerKey: 5 } }],
])('in %s', (_, options) => {
  test('a message that expires in the log is passed over, counted once, and told from one that was acked', async () => {
    const shop = await openShop(options);
    const [acked] = await shop.publish([{ body: 'in time', expiresInSeconds: 10 }]);
    const expiresAt = isoTime(shop.world.clock.now() + 10_000);
    expect(await shop.drain()).toMatchObject([{ body: 'in time', expiresAt }]);
    const [, late] = await shop.publish(['a', { body: 'late', expiresAt }, 'b', { body: 'last', expiresAt }]);
    await shop.world.advance(9999);
    expect(await stateOf(shop, late)).toBe('waiting');
    await shop.world.advance(1);
    expect(await stateOf(shop, late)).toBe('expired');
    expect(bodies(await shop.drain({ max: 2 }))).toEqual(['a', 'b']);
    expect(await counts(shop)).toEqual({ lag: 0, expired: 2 });
    expect([await stateOf(shop, acked), await stateOf(shop, late)]).toEqual(['done', 'expired']);
  });

  test('it expires on a timer too', async () => {
    const shop = await openShop(options);
    const [late] = await shop.publish([
      { body: 'late', delaySeconds: 60, expiresInSeconds: 30 },
      { body: 'kept', delaySeconds: 60, expiresInSeconds: 90 },
    ]);
    await shop.world.advance(30_000);
    expect(await stateOf(shop, late)).toBe('expired');
    await shop.world.advance(30_000);
    expect(bodies(await shop.drain())).toEqual(['kept']);
    expect(await counts(shop)).toEqual({ lag: 0, expired: 1 });
    expect(await stateOf(shop, late)).toBe('expired');
  });

  test.each(['nacked', 'released'])('it expires while it waits after it was %s', async (outcome) => {
    const shop = await openShop(options);
    const [late] = await shop.publish([{ body: 'late', key: 'a', expiresInSeconds: 30 }, 'kept']);
    await shop.nack(await shop.pull(), { outcome, delaySeconds: 60 });
    await shop.world.advance(30_000);
    expect(await stateOf(shop, late)).toBe('expired');
    await shop.world.advance(35_000);
    expect(bodies(await shop.drain())).toEqual(['kept']);
    expect(await counts(shop)).toEqual({ lag: 0, expired: 1 });
    expect(await stateOf(shop, late)).toBe('expired');
  });

  test('a live lease outlasts the expiry, and one that runs out delivers nothing and makes no dead letter', async () => {
    const shop = await openShop({ ...options, subscription: { ...options.subscription, maxAttempts: 1 } });
    const ids = await shop.publish(numbered(2, (n) => ({ key: `${n}`, expiresInSeconds: 5 })));
    const first = (await shop.pull()).find(({ body }) => body === '0');
    await shop.world.advance(10_000);
    expect(await shop.pull()).toEqual([]);
    expect(await shop.ack([first])).toEqual([]);
    await shop.world.advance(30_000);
    expect(await shop.pull()).toEqual([]);
    expect(await counts(shop)).toEqual({ lag: 0, expired: 1 });
    expect(await Promise.all(ids.map((id) => stateOf(shop, id)))).toEqual(['done', 'expired']);
  });

  test('spilled leases that run out are counted', async () => {
    const shop = await openShop(options);
    await shop.publish(numbered(100, (n) => ({ key: `${n}`, expiresInSeconds: 20 })));
    for (let n = 0; n < 100; n++) await shop.pull({ max: 1 });
    expect(shop.world.events).toContain('leases spilled');
    await shop.world.advance(31_000);
    for (let n = 0; n < 8; n++) expect(await shop.pull()).toEqual([]);
    expect(await counts(shop)).toEqual({ lag: 0, expired: 100 });
  });

  test('consumers that pull at once count each message once', async () => {
    const shop = await openShop(options);
    await shop.publish(numbered(200, (n) => ({ key: `${n}`, expiresInSeconds: n % 3 === 0 ? 1 : HOUR })));
    await shop.world.advance(1000);
    const pulled = await Promise.all([1, 2, 3, 4].map(() => shop.process().drain({ max: 7 })));
    const all = bodies([...pulled.flat(), ...(await shop.drain())]).map(Number);
    expect(all.sort((a, b) => a - b)).toEqual([...Array(200).keys()].filter((n) => n % 3 !== 0));
    expect(await counts(shop)).toEqual({ lag: 0, expired: 67 });
  });
});

test('a long backoff ends soon after the expiry, so that lag and the key are freed', async () => {
  for (const ordered of [false, true]) {
    const shop = await openShop({ subscription: { ordered } });
    await shop.publish([{ body: 'late', key: 'k', expiresInSeconds: 60 }]);
    await shop.nack(await shop.pull(), { delaySeconds: 12 * HOUR });
    await shop.publish([{ body: 'next', key: 'k' }]);
    await shop.world.advance(71_000);
    expect(bodies(await shop.drain())).toEqual(['next']);
    expect(await counts(shop)).toEqual({ lag: 0, expired: 1 });
  }
});

test('a dead letter blocks its key only until it expires, and a redrive then counts it as expired', async () => {
  const shop = await openShop({ subscription: { ordered: true, blockOnDeadLetter: true } });
  const messageExpiresAt = isoTime(shop.world.clock.now() + 60_000);
  const [dead] = await shop.publish([
    { body: 'dead', key: 'k', expiresAt: messageExpiresAt },
    { body: 'next', key: 'k' },
  ]);
  await shop.nack(await shop.pull({ max: 1 }), { outcome: 'rejected' });
  expect(await shop.pull()).toEqual([]);
  await shop.world.advance(64_000);
  expect(bodies(await shop.drain())).toEqual(['next']);
  expect(await stateOf(shop, dead)).toBe('dead');
  const group = await requireGroup(shop.context, 'billing');
  const letters = await listDeadLetters(shop.context, system, group, { limit: 10 });
  expect(letters.messages).toMatchObject([{ body: 'dead', messageExpiresAt }]);

  await redriveOrDiscard(shop.context, system, group, 'redrive', { all: true, dryRun: false });
  expect(await shop.drain()).toEqual([]);
  expect(await counts(shop)).toEqual({ lag: 0, expired: 1 });
  expect(await stateOf(shop, dead)).toBe('expired');
});

test('a message that a subscription does not take is not counted for it', async () => {
  const shop = await openShop({ subscription: { tags: ['eu'] } });
  const [other] = await shop.publish(['us', 'eu'].map((tag) => ({ body: tag, tag, expiresInSeconds: 1 })));
  await shop.world.advance(1000);
  expect(await shop.drain()).toEqual([]);
  expect(await counts(shop)).toEqual({ lag: 0, expired: 1 });
  expect(await stateOf(shop, other)).toBe('filtered');
});

test('a message that expires while its batch fills is left out of it', async () => {
  const shop = await openShop({ subscription: { batchWindowSeconds: 10, handlerBatchSize: 5 } });
  await shop.publish([{ body: 'late', expiresInSeconds: 5 }, 'kept']);
  expect(bodies(await shop.pull({ batchWindow: {}, waitSeconds: 20 }))).toEqual(['kept']);
});

describe('publishing', () => {
  test("time spent in the producer counts, whatever the producer's clock says", async () => {
    const shop = await openShop();
    const queuedAt = '2001-01-01T00:00:00Z';
    await shop.publish([{ body: 'a', expiresInSeconds: 60, queuedAt }], { sentAt: '2001-01-01T00:00:45Z' });
    expect(await shop.pull()).toMatchObject([{ expiresAt: isoTime(shop.world.clock.now() + 15_000) }]);
  });

  test('the furthest times in either direction are taken', async () => {
    const shop = await openShop();
    const times = ['0001-01-01T00:00:00Z', '1970-01-01T00:00:00Z', '9999-12-31T23:59:59-12:00'];
    await shop.publish(times.map((expiresAt) => ({ body: 'a', expiresAt })));
    expect(await shop.drain()).toMatchObject([{ expiresAt: '9999-12-31T23:59:59.999Z' }]);
    expect(await counts(shop)).toEqual({ lag: 0, expired: 2 });
  });

  test('a repeated request keeps the first expiry, and one with another expiry is a conflict', async () => {
    const shop = await openShop();
    const send = (expiry) => shop.publish([{ body: 'a', ...expiry }], { idempotencyKey: 'k' });
    const first = await send({ expiresInSeconds: 10 });
    await shop.world.advance(10_000);
    expect(await send({ expiresInSeconds: 10 })).toEqual(first);
    for (const other of [{}, { expiresInSeconds: 11 }])
      await expect(send(other)).rejects.toMatchObject({ code: 'idempotency_conflict' });
    expect(await shop.pull()).toEqual([]);
  });

  test('an expiry is refused until an upgrade is over, and nothing of that request is stored', async () => {
    const shop = await openShop({ world: { upgrading: true } });
    await expect(shop.publish(['a', { body: 'b', expiresInSeconds: 1 }])).rejects.toMatchObject({
      code: 'conflict',
      field: 'messages[1].expiresInSeconds',
    });
    expect(await shop.pull()).toEqual([]);
  });
});

test.each([{}, { ordered: true }, { fair: true }, { maxInFlightPerKey: 1 }])(
  'with a filter, deduplication, a delayed release and %j, each message is delivered or counted once',
  async (settings) => {
    const shop = await openShop({ subscription: { ...settings, maxAttempts: 1, filter: { body: { even: [true] } } } });
    const messages = numbered(12, (n) => ({
      key: `${n % 4}`,
      body: JSON.stringify({ n, even: n % 2 === 0 }),
      deduplicationId: `${n}`,
      expiresInSeconds: n % 3 === 0 ? 20 : HOUR,
    }));
    await shop.publish(messages);
    await shop.publish(messages);
    await shop.nack(await shop.pull({ max: 3 }), { outcome: 'released', delaySeconds: 60 });
    await shop.world.advance(70_000);
    const delivered = bodies(await shop.drain()).map((body) => JSON.parse(body).n);
    expect(delivered.sort((a, b) => a - b)).toEqual([2, 4, 8, 10]);
    expect(await counts(shop)).toEqual({ lag: 0, expired: 2 });
  },
);
