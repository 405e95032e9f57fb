import type { BucketLevel } from '../model/token-bucket.ts';
import type { StorageContext } from './context.ts';
import { between, compare, either, itemAbsent, itemExists } from './expression.ts';
import { type Key, timeToLive } from './table.ts';

/* An absent bucket is the same as one that has long been full, so the items just expire. Times are in microseconds. */

/** Longer than any overdraft takes to pay off. */
const KEPT_MS = 7 * 86_400_000;

function bucketKey(id: string): Key {
  return { pk: `rate#${id}`, sk: '-' };
}

export async function getEmptyAt(context: StorageContext, id: string): Promise<number | undefined> {
  return (await context.storage.state.get(bucketKey(id)))?.emptyAt as number | undefined;
}

interface Withdrawal {
  readonly storedEmptyAt: number | undefined;
  readonly level: BucketLevel;
  /** The refill time of the tokens. */
  readonly cost: number;
  /** Past this, others have left too few tokens. */
  readonly latestEmptyAt: number;
}

/**
 * Takes tokens, and returns the bucket's new time, or undefined if it must be read again. The write is relative, so
 * callers conflict only when tokens run short. Applied twice, it wastes tokens and never exceeds the rate.
 */
export async function withdraw(
  context: StorageContext,
  id: string,
  { storedEmptyAt, level: { emptyAt, earliestEmptyAt }, cost, latestEmptyAt }: Withdrawal,
): Promise<number | undefined> {
  const { state } = context.storage;
  const ttl = timeToLive(context.clock.now() + KEPT_MS);
  const item = await (storedEmptyAt === emptyAt
    ? state.update(bucketKey(id), { add: { emptyAt: cost }, set: { ttl } }, [
        between('emptyAt', earliestEmptyAt, Math.max(emptyAt, latestEmptyAt)),
      ])
    : state.update(bucketKey(id), { set: { emptyAt: emptyAt + cost, ttl } }, [
        either(itemAbsent, compare('emptyAt', '<', earliestEmptyAt)),
      ]));
  return item?.emptyAt as number | undefined;
}

/** Puts tokens back. A call with no response is not repeated, since that could make tokens. */
export async function deposit(context: StorageContext, id: string, cost: number): Promise<void> {
  await context.storage.state.update(bucketKey(id), { add: { emptyAt: -cost } }, [itemExists], false);
}
