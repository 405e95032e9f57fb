import { limits } from '../contract/limits.ts';
import type { SubscriptionSettings } from '../contract/subscriptions.ts';
import { groupBy } from '../lib/collections.ts';
import type { LeasePart } from './cursor.ts';
import { OffsetSet } from './offset-set.ts';

const JITTER = 0.2;

/** The wait after `attempts` deliveries: doubled for each but the first, plus up to a fifth by `fraction`. */
export function backoffMs({ retryDelaySeconds }: SubscriptionSettings, attempts: number, fraction: number): number {
  const seconds = retryDelaySeconds * 2 ** (attempts - 1) * (1 + JITTER * fraction);
  return Math.round(Math.min(seconds, limits.retryDelaySeconds) * 1000);
}

/**
 * The deadline of a retry that waits in its cursor: never early, and at most a sixteenth late. Messages that failed at
 * about the same time get the same deadline, so they share one lease part.
 */
export function sharedDeadline(now: number, delayMs: number): number {
  if (delayMs === 0) return 0;
  const step = 2 ** Math.floor(Math.log2(Math.max(1, delayMs / 16)));
  return Math.ceil((now + delayMs) / step) * step;
}

/**
 * Splits a part that waits in its cursor, so that no message waits much past its expiry while it blocks its key.
 * `expiries` is by offset.
 */
export function splitByExpiry(
  part: LeasePart,
  expiries: ReadonlyMap<number, number | undefined>,
  now: number,
): LeasePart[] {
  const byDeadline = groupBy(part.offsets, (offset) => {
    const expiresAt = expiries.get(offset) ?? Number.POSITIVE_INFINITY;
    return expiresAt >= part.deadline
      ? part.deadline
      : Math.min(part.deadline, sharedDeadline(now, Math.max(0, expiresAt - now)));
  });
  return [...byDeadline].map(([deadline, offsets]) => ({ ...part, deadline, offsets: OffsetSet.of(offsets) }));
}
