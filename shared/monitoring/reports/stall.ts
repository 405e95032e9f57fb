import type { Stall } from '../../contract/reports.ts';
import type { GroupRecord } from '../../model/records.ts';
import type { GroupSample } from '../../storage/statistics.ts';

/** A busy group always has a few retries under way. They are no cause until the oldest message is this old. */
const GRACE_SECONDS = 15;
/** From this share of its rate limit on, a push group is held back by that limit. */
const AT_RATE_LIMIT = 0.8;

interface Pace {
  readonly lagSeconds: number;
  readonly consumedPerSecond: number;
  readonly failedPerSecond: number;
}

/** Why a group is not draining, if a cause is known. */
export function stallOf({ settings }: GroupRecord, { lag, health }: GroupSample, pace: Pace): Stall | undefined {
  if (!health) return undefined;
  const { obstacle, retrying, deadLetters, reason, lookaheadFullIn, keyLimitIn } = health;
  const { lagSeconds, consumedPerSecond, failedPerSecond } = pace;
  const mostlyFails = failedPerSecond > consumedPerSecond && lag + deadLetters > 0;
  const waitsForRetries =
    retrying > 0 && (consumedPerSecond === 0 || (2 * retrying >= lag && lagSeconds >= GRACE_SECONDS));
  // Failed messages can be what fills a limit or a lookahead.
  const failuresComeFirst = !obstacle || obstacle.cause === 'limit';
  if (failuresComeFirst && (mostlyFails || waitsForRetries)) return { cause: 'failing', reason };
  if (lookaheadFullIn) return { cause: 'blockedKey', topic: lookaheadFullIn };
  if (keyLimitIn) return { cause: 'limit', limit: 'key', topic: keyLimitIn };
  const maxPerSecond = settings.push?.maxMessagesPerSecond ?? Number.POSITIVE_INFINITY;
  const isRateLimited = lagSeconds >= GRACE_SECONDS && consumedPerSecond >= AT_RATE_LIMIT * maxPerSecond;
  return obstacle ?? (isRateLimited ? { cause: 'limit', limit: 'rate' } : undefined);
}
