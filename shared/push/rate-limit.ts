import type { PushTarget } from '../contract/groups.ts';
import { activeSubscriptions, type GroupRecord } from '../model/records.ts';
import type { PushProgress } from '../storage/push.ts';

/** The longest pauses for a subscription's limit. The runner must renew its lease, and serve any other subscription. */
const LONGEST_PAUSE_SECONDS = { alone: 5, withOthers: 0.5 };

/** A pull applies each subscription's own limit. This is how long the runner waits once one is reached. */
export function secondsToNextPull(group: GroupRecord, retryAfterSeconds: number): number {
  return Math.min(
    retryAfterSeconds,
    LONGEST_PAUSE_SECONDS[activeSubscriptions(group).length > 1 ? 'withOthers' : 'alone'],
  );
}

// A target's limit covers the whole group. One runner makes every call, so that limit needs no storage of its own.

/** How many messages may go at one moment: a tenth of a second's worth, or a batch if that is within a second's. */
export function burstSize({ maxMessagesPerSecond: rate, batchSize }: PushTarget): number {
  if (rate === undefined) return Number.POSITIVE_INFINITY;
  return Math.floor(Math.max(1, rate / 10, Math.min(rate, batchSize)));
}

/** When the rate limit allows the next send. A batch sent under a higher limit counts as at most one burst. */
export function rateLimitedUntil(lastSend: PushProgress['lastSend'], target: PushTarget): number {
  if (!lastSend || target.maxMessagesPerSecond === undefined) return 0;
  return lastSend.at + (1000 * Math.min(lastSend.messages, burstSize(target))) / target.maxMessagesPerSecond;
}
