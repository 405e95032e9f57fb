import type { Context } from '../context/context.ts';

/** A process that has reason to wake the same waiters more than once in this time is sending often. */
const OFTEN_MS = 250;
/** How long such a process then stays quiet. */
export const QUIET_MS = 1000;

/**
 * Decides on a wake-up for `id`. Returns how long this process will then send no other, which the wake-up must say, or
 * undefined if an earlier wake-up has said so and this one is not needed. It is a token bucket that holds `burst`.
 */
export function quietAfterWakeup({ caches, clock, rateLimiters }: Context, id: string, burst = 1): number | undefined {
  const [now, bucketMs] = [clock.now(), burst * OFTEN_MS];
  const usedMs = Math.max(0, (caches.wakeupsRefilledAt.get(id, bucketMs) ?? 0) - now) + OFTEN_MS;
  caches.wakeupsRefilledAt.set(id, now + Math.min(usedMs, bucketMs));
  if (rateLimiters.quietWakeups.isLimited(id, QUIET_MS)) return undefined;
  if (usedMs <= bucketMs) return 0;
  rateLimiters.quietWakeups.record(id);
  return QUIET_MS;
}
