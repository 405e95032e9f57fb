import { bestEffort, type Context } from '../context/context.ts';
import { limits } from '../contract/limits.ts';
import { randomId } from '../lib/random.ts';
import type { TopicRecord } from '../model/records.ts';
import { discardPayload } from '../storage/payloads.ts';
import { claimTimer, finishTimer, type Timer } from '../storage/timers.ts';

/** How long other processes leave a firing timer alone. */
export const CLAIM_MS = 3000;
/** A tombstone outlasts any publish that could set its timer again. */
export const TOMBSTONE_SECONDS = 2 * limits.idempotencyWindowSeconds;
export const TIMER_WRITES_AT_ONCE = 50;

/** Whether another process is firing it. A claim that ends far ahead was made by a wrong clock. */
export function isBusy({ busyUntil }: Timer, now: number): boolean {
  return busyUntil !== undefined && now < busyUntil && busyUntil <= now + 2 * CLAIM_MS;
}

/** The timer as it became, or undefined if it is no longer as it was read. */
export function claim(context: Context, timer: Timer, { shared }: { shared: boolean }): Promise<Timer | undefined> {
  if (timer.state === 'firing') context.logEvent('timer taken over');
  const now = context.clock.now();
  const plan = { token: timer.token, time: now, revision: randomId(context.random), placements: [] };
  return claimTimer(context, timer, plan, { busyUntil: now + CLAIM_MS, shared });
}

/** A tombstone also outlasts the messages, whose ids name it, and the records of their deduplication ids. */
export function tombstoneUntil(context: Context, { settings }: TopicRecord): number {
  const seconds = Math.max(TOMBSTONE_SECONDS, settings.retentionSeconds, 2 * settings.deduplicationWindowSeconds);
  return context.clock.now() + seconds * 1000;
}

/** Leaves a tombstone for a timer whose messages are all stored or cancelled, and removes its blob. */
export async function finish(context: Context, topic: TopicRecord, timer: Timer): Promise<void> {
  if (timer.state !== 'fired') await finishTimer(context, timer, tombstoneUntil(context, topic));
  // The cleaner deletes a blob that is left.
  await bestEffort(context, 'removing the blob of a timer', () => discardPayload(context, timer.payload));
}
