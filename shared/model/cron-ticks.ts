/**
 * The life of a tick. Once it is due, the first writer of the cron's record **claims** it: the tick moves from the
 * schedule into `claimed`, with the message of that moment. So a change or a pause affects only later ticks. The tick is
 * then published under an idempotency key, by any number of attempts, and removed. One that passes its deadline first is
 * skipped, which keeps the ticks of the last hour and the latest one.
 */
import { type CronSettings, cronLimits } from '../contract/crons.ts';
import type { ClaimedTicks, CronRecord, Tick } from './cron.ts';
import { tickFinder } from './cron-schedule.ts';

const CATCH_UP_MS = cronLimits.catchUpSeconds * 1000;

/** Claims the ticks that are due, and skips those that are too late. Returns the same record if there are neither. */
export function claimDueTicks(record: CronRecord, now: number): CronRecord {
  const { nextAt, settings } = record;
  if (nextAt === undefined || nextAt > now) return skipLateTicks(record, now);
  const next = tickFinder(settings);
  const ticks: Tick[] = [];
  let at: number | undefined = firstWorthClaiming(next, nextAt, now);
  const skipped = at > nextAt && { from: nextAt, before: at };
  while (at !== undefined && at <= now) {
    const following = next(at);
    ticks.push({ at, deadline: Math.max(at + CATCH_UP_MS, following ?? 0) });
    at = following;
  }
  const last = record.claimed.at(-1);
  const isSameMessage = JSON.stringify(last?.message) === JSON.stringify(settings.message);
  const claimed = [
    ...(isSameMessage ? record.claimed.slice(0, -1) : record.claimed),
    { message: settings.message, ticks: [...(isSameMessage && last ? last.ticks : []), ...ticks] },
  ];
  const earlier = skipLateTicks(record, now);
  const { lastSkipped } = skipped ? withSkipped(earlier, skipped) : earlier;
  return skipLateTicks({ ...record, nextAt: at, claimedUntil: now, claimed, lastSkipped }, now);
}

/** A tick no later than the first that is still to be published. It spares a walk through all those of a long outage. */
function firstWorthClaiming(next: (after: number) => number | undefined, first: number, now: number): number {
  for (let backMs = CATCH_UP_MS; now - backMs > first; backMs *= 2) {
    const tick = next(now - backMs);
    if (tick !== undefined && tick <= now) return tick;
  }
  return first;
}

function skipLateTicks(record: CronRecord, now: number): CronRecord {
  const late = record.claimed.flatMap(({ ticks }) => ticks).filter(({ deadline }) => deadline <= now);
  const [first, last] = [late[0], late.at(-1)];
  if (!first || !last) return record;
  const claimed = keepTicks(record.claimed, ({ deadline }) => deadline > now);
  const before = claimed.flatMap(({ ticks }) => ticks).find(({ at }) => at > last.at)?.at ?? now;
  const failure = claimed.length > 0 ? record.failure : undefined;
  return withSkipped({ ...record, claimed, failure }, { from: first.at, before });
}

/** Periods that meet become one. */
function withSkipped(record: CronRecord, { from, before }: { from: number; before: number }): CronRecord {
  const last = record.lastSkipped;
  const meets = last && last.before >= from;
  const lastSkipped = meets
    ? { from: Math.min(last.from, from), before: Math.max(last.before, before) }
    : { from, before };
  return { ...record, lastSkipped };
}

function keepTicks(claimed: readonly ClaimedTicks[], keep: (tick: Tick) => boolean): ClaimedTicks[] {
  return claimed.map((each) => ({ ...each, ticks: each.ticks.filter(keep) })).filter(({ ticks }) => ticks.length > 0);
}

/** The record once its claimed ticks up to `run.tick` are published. */
export function withPublished(record: CronRecord, run: NonNullable<CronRecord['lastRun']>): CronRecord {
  if (record.lastRun && record.lastRun.tick >= run.tick) return record;
  return { ...record, claimed: keepTicks(record.claimed, ({ at }) => at > run.tick), lastRun: run, failure: undefined };
}

/** The record with new settings, which count from `now`. */
export function withSettings(record: CronRecord, settings: CronSettings, now: number): CronRecord {
  const current = claimDueTicks(record, now);
  const claimedUntil = Math.max(current.claimedUntil, now);
  return {
    ...current,
    settings,
    claimedUntil,
    nextAt: settings.paused ? undefined : tickFinder(settings)(claimedUntil),
  };
}
