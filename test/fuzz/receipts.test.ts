import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { base36 } from '../../shared/lib/base36.ts';
import { readReceipts, receiptWriter } from '../../shared/model/receipt.ts';
import { check } from './check.ts';
import { damage, damageText } from './damage.ts';

const group = { receiptSecret: 'secret' };
const cursor = fc.record({
  subscriptionId: fc.constant('sub'),
  retries: fc.boolean(),
  partition: fc.nat(255),
  memberId: fc.constantFrom(undefined, 'm'),
});
const claim = fc.record({
  cursor,
  epoch: fc.nat(),
  id: fc.constant('lease'),
  start: fc.nat(2 ** 40),
  count: fc.nat(1000),
  member: fc.constant('f00d'),
});
const distance = fc.nat(20_000);

test('receipts name their leases and offsets, however they are mixed, and only to their own group', async () => {
  const leases = fc.uniqueArray(fc.tuple(claim, fc.array(distance, { minLength: 1 })), {
    minLength: 1,
    selector: ([{ start }]) => start,
  });
  await check(
    fc.property(leases, (given) => {
      const receipts = given.map(([lease, distances]) =>
        distances.map((each) => ({
          text: receiptWriter(group, lease)(lease.start + each),
          offset: lease.start + each,
        })),
      );
      const inTurns = receipts.flatMap((own) => [...own.entries()]).sort(([a], [b]) => a - b);
      const texts = inTurns.map(([, { text }]) => text);
      expect(readReceipts(group, texts)).toMatchObject(
        given.map(([lease], n) => ({ ...lease, receipts: receipts[n] })),
      );
      expect(readReceipts({ receiptSecret: 'other' }, texts)).toEqual({ invalidAt: 0 });
    }),
  );
});

test('a damaged receipt is refused, alone or after a whole one of its lease', async () => {
  await check(
    fc.property(claim, distance, damage('.', '-', '0', '+', ' ', 'é', '='), (lease, from, spoil) => {
      const receipt = receiptWriter(group, lease)(lease.start + from);
      const altered = damageText(spoil, receipt);
      fc.pre(altered !== receipt);
      expect(readReceipts(group, [altered])).toEqual({ invalidAt: 0 });
      expect(readReceipts(group, [receipt, altered])).toEqual({ invalidAt: 1 });
    }),
  );
});

test('the numbers in receipts and ids are written as JavaScript writes them in base 36', async () => {
  const number = fc.oneof(fc.integer({ min: -5, max: 3000 }), fc.nat(36 ** 4), fc.maxSafeNat());
  await check(fc.property(number, (value) => void expect(base36(value)).toBe(value.toString(36))));
});
