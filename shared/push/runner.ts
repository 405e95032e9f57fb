import { bestEffort, type Context } from '../context/context.ts';
import { hasCode } from '../contract/errors.ts';
import type { PushTarget } from '../contract/groups.ts';
import { pendingWorkTimes } from '../delivery/cursor/pending-work.ts';
import { type GroupRecord, isPushEnabled } from '../model/records.ts';
import { groups } from '../storage/catalog.ts';
import { CATALOG_CACHE_MS } from '../storage/collection.ts';
import { mayWriteNewShapes } from '../storage/storage-version.ts';
import { QUIET_MS } from '../wakeups/pacing.ts';
import { PushDispatcher } from './dispatcher.ts';
import { inProcess, type MemberRequests } from './member-requests.ts';
import { RunnerLease, SOON_MS, UNSTATED_QUIET_MS } from './runner-lease.ts';

/** The end of an invocation is reserved for the longest call, and for settling its messages. */
const SHUTDOWN_MS = 150_000;
/** The runner polls for this much longer than a publisher stays quiet. */
const QUIET_MARGIN_MS = 100;
const LINGER_MS = QUIET_MS + QUIET_MARGIN_MS;
/** Once this many pulls find messages within `LINGER_MS`, staying is cheaper than being woken for each. */
const BUSY_PULLS = 5;
/** The shortest time between pulls while a runner that is not busy waits for its calls. */
const CALL_TICK_MS = 250;
/** How long the runner retries work that is due but not yet available: long enough for a hole or a stalled timer. */
const STALL_MS = 5000;
const FIRST_TICK_MS = 20;
const LAST_TICK_MS = 500;
const FAULTS_IN_A_ROW = 5;

interface RunOptions {
  /** For how long the wake-up's sender sends no other. */
  readonly quietMs?: number | undefined;
  readonly requests?: MemberRequests | undefined;
}

/** One invocation of the push function: delivers for a group until it has nothing to do soon, or time is up. */
export async function runPush(
  caller: Context,
  name: string,
  remainingMs: number,
  { quietMs, requests = inProcess }: RunOptions = {},
): Promise<void> {
  // The push function must never invoke itself, because Lambda stops such loops. It would only do so after firing a
  // timer, and every push group that waits for that timer is running by then.
  const context = { ...caller, wakesPush: false };
  const startedAt = context.clock.now();
  const windsUpAt = startedAt + remainingMs - SHUTDOWN_MS;
  const group = await groups.get(context, name);
  if (group?.mode !== 'push') return;
  // Release 0.1.0 adds no quiet time to a wake-up that is already flagged, so a flag of ours would hide its own.
  const isStated = quietMs !== undefined && (await mayWriteNewShapes(context));
  const lease = new RunnerLease(context, group.id, windsUpAt, isStated ? quietMs : UNSTATED_QUIET_MS);
  const progress = await lease.take(callMsOf(group));
  if (!progress) return;
  const dispatcher = new PushDispatcher(context, requests, progress);
  try {
    await work(context, group, lease, dispatcher, startedAt);
    while (!(await lease.end(dispatcher.progress, !lease.isOver)))
      await work(context, group, lease, dispatcher, context.clock.now());
  } catch (error) {
    await bestEffort(context, 'ending a push runner lease', () => lease.end(dispatcher.progress, false));
    throw error;
  }
}

function callMsOf({ settings }: GroupRecord): number {
  return (settings.push?.timeoutSeconds ?? 0) * 1000;
}

/**
 * Handles one wake-up. It returns with no call in flight, and only after it has looked for work once the wake-up's
 * quiet time was over. Whatever is published after that sends a wake-up of its own, so sparse traffic takes one pull.
 */
async function work(
  context: Context,
  { id, name }: GroupRecord,
  lease: RunnerLease,
  dispatcher: PushDispatcher,
  wokenAt: number,
): Promise<void> {
  const { clock } = context;
  const quietUntil = lease.quietMs > 0 ? clock.now() + lease.quietMs + QUIET_MARGIN_MS : 0;
  let lingerUntil = quietUntil;
  let reviewAt = lingerUntil;
  /** When the latest pulls that found messages ended. */
  let foundAt: number[] = [];
  /** When a pull last left nothing behind, if the runner is only waiting for its calls. */
  let drainedAt: number | undefined;
  let savedError = dispatcher.progress.health?.lastError;
  let activeAt = clock.now();

  /** Returns how long to wait before the next step, or undefined for none. */
  const step = async (): Promise<number | undefined> => {
    const now = clock.now();
    const group = await groups.cached(context, name, maxAgeSince(context, wokenAt));
    if (group?.id !== id || group.deleting) return undefined;
    const error = dispatcher.progress.health?.lastError;
    await lease.renew(callMsOf(group), dispatcher.progress, error !== savedError);
    savedError = error;
    if (lease.isOver) return undefined;

    const target = isPushEnabled(group) ? group.settings.push : null;
    if (target && !dispatcher.hasRoom(target)) return LAST_TICK_MS;
    const readyAt = target ? dispatcher.readyAt(target) : Number.POSITIVE_INFINITY;
    if (drainedAt !== undefined && dispatcher.isBusy && dispatcher.settledAt <= drainedAt) {
      const pullAt = drainedAt + tickMs(drainedAt - activeAt, CALL_TICK_MS);
      if (now < pullAt) return pullAt - now;
    }
    // After the last call, the review shows whether another pull is needed.
    const skipsPull = drainedAt !== undefined && !dispatcher.isBusy;
    drainedAt = undefined;
    if (target && readyAt <= now && !skipsPull) {
      const { found, waitSeconds } = await dispatcher.dispatch(group, target, () => lease.covers(callMsOf(group)));
      if (waitSeconds !== undefined) {
        // The review must not take messages that were left on purpose for stalled ones.
        activeAt = clock.now() + waitSeconds * 1000;
        return Math.max(FIRST_TICK_MS, waitSeconds * 1000);
      }
      if (found !== 'none') {
        activeAt = clock.now();
        foundAt = [...foundAt, activeAt].filter((at) => at > activeAt - LINGER_MS).slice(-BUSY_PULLS);
        if (foundAt.length === BUSY_PULLS) lingerUntil = activeAt + LINGER_MS;
        reviewAt = lingerUntil;
      }
      if (found !== 'all' && now >= reviewAt && dispatcher.isBusy) drainedAt = clock.now();
      if (found !== 'none' || drainedAt !== undefined) return 0;
    }
    activeAt = Math.max(activeAt, dispatcher.settledAt, readyAt <= now ? readyAt : 0);
    if (now >= reviewAt && !dispatcher.isBusy) {
      const stayUntil = await reasonToStay(context, group, dispatcher, {
        activeAt,
        readAfter: Math.max(wokenAt, quietUntil),
      });
      if (stayUntil === undefined) return undefined;
      // Work that becomes due counts as activity, so the runner keeps trying even if it is not available at once.
      if (stayUntil.due) activeAt = Math.max(activeAt, stayUntil.at);
      reviewAt = Math.min(stayUntil.at, now + CATALOG_CACHE_MS);
    }
    if (readyAt > now) return Math.min(LAST_TICK_MS, readyAt - now);
    return tickMs(now - activeAt, FIRST_TICK_MS);
  };

  try {
    for (let faults = 0; ; ) {
      const { callEnded } = dispatcher;
      let waitMs: number | undefined;
      try {
        waitMs = await step();
        faults = 0;
      } catch (error) {
        if (hasCode(error, 'group_not_found')) return;
        if (++faults === FAULTS_IN_A_ROW) throw error;
        context.logEvent('a push step failed', error);
        waitMs = faults * LAST_TICK_MS;
      }
      if (waitMs === undefined) return;
      if (waitMs > 0) await clock.sleep(waitMs, callEnded);
    }
  } finally {
    await dispatcher.finish();
  }
}

/** The time between pulls grows with the time since the last activity. */
function tickMs(idleMs: number, shortestMs: number): number {
  return Math.min(LAST_TICK_MS, Math.max(shortestMs, Math.abs(idleMs) / 2));
}

/** The cache age that admits only records which were read at `time` or later. */
function maxAgeSince({ clock }: Context, time: number): number {
  return Math.min(CATALOG_CACHE_MS, clock.now() - time + 1);
}

/**
 * Until when an idle runner should keep polling, or undefined if it should stop. Records that were read after
 * `readAfter` are recent enough, since a later change, or a publish to a new partition, sends its own wake-up.
 */
async function reasonToStay(
  context: Context,
  known: GroupRecord,
  dispatcher: PushDispatcher,
  { activeAt, readAfter }: { activeAt: number; readAfter: number },
): Promise<{ at: number; due: boolean } | undefined> {
  const now = context.clock.now();
  const maxAgeMs = maxAgeSince(context, readAfter);
  const group = await groups.cached(context, known.name, maxAgeMs);
  if (group?.id !== known.id || !isPushEnabled(group)) return undefined;
  const readyAt = dispatcher.readyAt(group.settings.push as PushTarget);
  const times = (await pendingWorkTimes(context, group, { topicsMaxAgeMs: maxAgeMs })).map((at) =>
    Math.max(at, readyAt),
  );
  const stalled = times.some((at) => at <= now) && now < activeAt + STALL_MS;
  // Publishers that still cache the topic from before a new subscription do not wake its group.
  const unheardOf = group.subscriptions.some(({ createdAt }) => now < createdAt + CATALOG_CACHE_MS + LINGER_MS);
  if (stalled || unheardOf) return { at: now + LAST_TICK_MS, due: false };
  const next = times.reduce((soonest, at) => (at > now ? Math.min(soonest, at) : soonest), Number.POSITIVE_INFINITY);
  return next <= now + SOON_MS ? { at: next, due: true } : undefined;
}
