import { describe, expect, test } from '@jest/globals';
import { interpose } from '../support/memory/calls.ts';
import { SeededRandom } from '../support/memory/random.ts';
import { bodies, numbered, openShop } from '../support/shop.ts';

const withoutFlag = (results) => results.map(({ duplicate: _, ...result }) => result);

/** A process whose storage calls each take `ms()`. */
function slowProcess(shop, ms) {
  return shop.process(interpose(shop.world, (_call, send) => shop.world.clock.sleep(ms()).then(() => send())));
}

async function delivered(shop) {
  await shop.world.advance(10_000);
  return shop.process().drain({ waitSeconds: 3 });
}

describe.each([
  ['immediate', {}],
  ['scheduled', { delaySeconds: 5 }],
])('%s messages', (_, timing) => {
  const batch = (ids, body) =>
    ids.map((id, n) => ({ body, deduplicationId: id, tag: id, partition: n % 2, ...timing }));

  describe.each([
    ['under the same key', 'one', 'one'],
    ['by another request', 'one', undefined],
  ])('sent again %s', (_, firstKey, secondKey) => {
    const faults = {
      'crashes before': { arm: (call) => call.holdBefore() },
      'crashes after': { arm: (call) => call.holdAfter() },
      'stalls at': { arm: (call) => call.holdBefore(), resumes: true },
      'loses storage at': { arm: (call) => call.fail(), times: Infinity, ends: true },
      'loses the reply to': { arm: (call) => call.loseReply(), ends: true },
      'has a late write at': { arm: (call) => call.applyLate(), resumes: true, ends: true },
    };
    test.each(Object.entries(faults))('are stored once if the first publish %s any call', async (_, fault) => {
      for (let skip = 0; ; skip++) {
        const shop = await openShop({ topic: { partitions: 2 } });
        const first = shop.process();
        const caught = fault.arm(shop.world.intercept(first.context, { skip, times: fault.times }));
        const answer = first.publish(batch(['a', 'b', 'c'], 'first'), { idempotencyKey: firstKey }).catch(() => {});
        if (!(await Promise.race([caught.reached, answer.then(() => undefined)])))
          return expect(skip).toBeGreaterThan(7);
        if (fault.ends) await answer;
        const isRetry = firstKey === secondKey;
        const again = isRetry ? batch(['a', 'b', 'c'], 'first') : batch(['c', 'b', 'a'], 'second');
        const results = await shop.publish(again, { idempotencyKey: secondKey });
        if (fault.resumes) await caught.release();
        const firstResults = fault.resumes || fault.ends ? await answer : undefined;

        const stored = await delivered(shop);
        expect(stored.map(({ tag }) => tag).sort()).toEqual(['a', 'b', 'c']);
        for (const [index, { tag, body }] of again.entries()) {
          const message = stored.find((each) => each.tag === tag);
          expect(results[index].id).toBe(message.id);
          expect(results[index].duplicate ?? false).toBe(message.body !== body);
        }
        if (firstResults) expect(withoutFlag(firstResults)).toEqual(withoutFlag(isRetry ? results : results.reverse()));
      }
    });
  });

  test.each([1, 2])('of overlapping batches in any order are stored once (seed %d)', async (seed) => {
    const shop = await openShop({ topic: { partitions: 2 }, world: { seed } });
    const random = new SeededRandom(seed);
    const someIds = () =>
      Array.from({ length: 30 }, (_, n) => ({ id: `${n}`, rank: random.fraction() }))
        .sort((a, b) => a.rank - b.rank)
        .slice(0, 20)
        .map(({ id }) => id);
    const batches = Array.from({ length: 8 }, (_, n) => batch(someIds(), `${n}`));
    const results = await Promise.all(
      batches.map((messages, n) =>
        slowProcess(shop, () => 10 * random.fraction()).publish(messages, { idempotencyKey: `${n}` }),
      ),
    );
    expect(shop.world.events).toContain('deduplication id lost');
    const stored = await delivered(shop);
    expect(stored.map(({ tag }) => tag).sort()).toEqual([...new Set(batches.flat().map(({ tag }) => tag))].sort());
    for (const [n, messages] of batches.entries())
      for (const [index, { tag }] of messages.entries()) {
        const { id, body } = stored.find((each) => each.tag === tag);
        expect([results[n][index].id, !results[n][index].duplicate]).toEqual([id, body === `${n}`]);
      }
  });
});

test("batches that overlap keep their key's order", async () => {
  const shop = await openShop();
  const random = new SeededRandom(1);
  const all = numbered(60, (n) => ({ key: 'k', deduplicationId: `${999 - n}` }));
  await Promise.all(
    [60, 50, 40, 30, 20].map((count) => slowProcess(shop, () => 10 * random.fraction()).publish(all.slice(0, count))),
  );
  expect(shop.world.events).toContain('deduplication id lost');
  expect(bodies(await delivered(shop))).toEqual(bodies(all));
});

test('a thousand ids get through in order when claiming them all takes longer than a reader waits', async () => {
  const shop = await openShop();
  const all = numbered(1000, (n) => ({ key: 'k', deduplicationId: `${n}` }));
  const startedAt = shop.world.clock.now();
  const reading = shop.pull({ waitSeconds: 20, max: 1 });
  await slowProcess(shop, () => 250).publish(all, { idempotencyKey: 'once' });
  expect(shop.world.events).toContain('writer voided');
  expect(shop.world.clock.now() - startedAt).toBeLessThan(25_000);
  expect(bodies([...(await reading), ...(await shop.drain())])).toEqual(bodies(all));
});
