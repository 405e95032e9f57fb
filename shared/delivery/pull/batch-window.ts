// A batch window is waited out in the log: a pull leases nothing from a subscription until a whole batch is waiting, or
// its oldest message has waited for the window. So no lease runs meanwhile, a consumer can stop at any time, one key's
// messages can fill a batch, and several consumers do not each gather a part of one.
import type { ResolvedSubscription } from '../../catalog/resolved-subscription.ts';
import { isPaused, subscriptionPartitionsOf } from '../../catalog/subscription-partitions.ts';
import { bestEffort, type Context } from '../../context/context.ts';
import type { PullRequest } from '../../contract/delivery.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { shuffled } from '../../lib/random.ts';
import { fireDueTimers } from '../../log/fire-timers.ts';
import type { Membership } from '../../members/membership.ts';
import { isAvailable, partsOf } from '../../model/cursor.ts';
import { countWaiting } from '../cursor/count-waiting.ts';
import { hasWork } from '../cursor/maintain-cursor.ts';
import { type PartitionSnapshot, readSnapshots } from '../cursor/partition-snapshot.ts';
import { firstUnleasedSegment } from '../cursor/pending-work.ts';
import { isDelivering, type PollOptions, pollPartitions } from './poll-partitions.ts';
import { pollByPriority, priorityLevels } from './priorities.ts';
import type { PullBatch } from './pull-batch.ts';

/** Bounds on the time until the next look at a batch that is filling, since traffic can change. */
const SHORTEST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;
/** The longest such time if the pull also has subscriptions with no window. */
const UNWINDOWED_WAIT_MS = 500;
/** Coming back a little late is cheaper than coming back twice. */
const ESTIMATE_MARGIN = 1.1;

export interface BatchWindow {
  readonly resolved: ResolvedSubscription;
  readonly ms: number;
  /** Messages in a full batch. */
  readonly size: number;
}

/** `available` is how many messages to take at most, and `waitMs` when to look again. With neither, nothing waits. */
interface Readiness {
  readonly available?: number;
  readonly waitMs?: number;
}

/** The windows that apply to a pull. */
export function batchWindowsOf(
  subscriptions: readonly ResolvedSubscription[],
  asked: PullRequest['batchWindow'],
): BatchWindow[] {
  return asked ? subscriptions.filter(isDelivering).flatMap((each) => windowOf(each, asked)) : [];
}

/**
 * Like `pollPartitions`, but follows priorities, and leaves the batches that are still filling. If there are any, returns
 * when to look again.
 */
export async function pollFullBatches(
  context: Context,
  subscriptions: readonly ResolvedSubscription[],
  windows: readonly BatchWindow[],
  membership: Membership,
  batch: PullBatch,
  options: PollOptions,
): Promise<number | undefined> {
  const delivering = subscriptions.filter(isDelivering);
  const levels = priorityLevels(delivering);
  const exhaustive = levels.length > 1;
  const poll = (some: readonly ResolvedSubscription[]): Promise<void> =>
    pollPartitions(context, some, membership, batch, { ...options, exhaustive });
  if (windows.length === 0 && !exhaustive) {
    await poll(subscriptions);
    return undefined;
  }
  const others = delivering.filter((each) => !windows.some(({ resolved }) => resolved === each));
  const checked = await inParallel(windows, async (window) => ({
    ...window,
    ...(await readinessOf(context, window, membership, options.checkTimers)),
  }));
  const pollWindow = async ({ resolved, size, available }: BatchWindow & Readiness): Promise<void> => {
    if (available === undefined) return;
    const { messages: room, empty } = batch.budget;
    const wholeBatches = Math.floor(Math.min(available, room) / size) * size;
    if (wholeBatches > 0 || empty) await batch.takeAtMost(wholeBatches || room, () => poll([resolved]));
  };
  const pollLevel = async (level: readonly ResolvedSubscription[]): Promise<void> => {
    const turns = checked.filter(({ resolved }) => level.includes(resolved)).map((each) => () => pollWindow(each));
    const unwindowed = others.filter((each) => level.includes(each));
    for (const turn of shuffled(context.random, [...turns, () => poll(unwindowed)])) {
      if (!batch.isFull && !batch.isOutOfTime(context.clock.now())) await turn();
    }
  };
  // In a long poll, the pass before may have run out of time.
  batch.startPass(context.clock.now(), false);
  await (exhaustive
    ? pollByPriority(context, levels, { membership, batch, wholePulls: windows.length > 0, poll: pollLevel })
    : pollLevel(delivering));
  const waits = checked.flatMap(({ waitMs }) => waitMs ?? []);
  if (waits.length === 0) return undefined;
  // A message may be published to any of the other subscriptions meanwhile.
  return Math.min(...waits, ...windows.map(({ ms }) => ms), others.length > 0 ? UNWINDOWED_WAIT_MS : LONGEST_WAIT_MS);
}

function windowOf(resolved: ResolvedSubscription, asked: NonNullable<PullRequest['batchWindow']>): BatchWindow[] {
  const { batchWindowSeconds, handlerBatchSize, delaySeconds } = resolved.subscription.settings;
  const { seconds = batchWindowSeconds, messages: size = handlerBatchSize } = asked;
  // Retention must not remove a message while it waits for others.
  const ms = 1000 * Math.min(seconds, (resolved.topic.settings.retentionSeconds - delaySeconds) / 2);
  return ms > 0 && size > 1 ? [{ resolved, ms, size }] : [];
}

async function readinessOf(
  context: Context,
  { resolved, ms, size }: BatchWindow,
  { broadcastMember }: Membership,
  checkTimers: boolean,
): Promise<Readiness> {
  await inParallel(checkTimers ? [resolved.topic, resolved.failTopic] : [], (topic) =>
    bestEffort(context, 'firing timers', () => fireDueTimers(context, topic)),
  );
  const partitions = [false, true].flatMap((retries) => subscriptionPartitionsOf(resolved, broadcastMember, retries));
  const snapshots = await readSnapshots(
    context,
    partitions.filter((partition) => !isPaused(partition)),
  );
  const now = context.clock.now();
  const withWork = snapshots.filter((snapshot) => hasWork(snapshot, now));
  const { tags, filter, delaySeconds } = resolved.subscription.settings;
  // Offsets do not say which messages pass a filter or are due, so such a batch gets its whole window.
  const isCountable = tags.length === 0 && !filter && delaySeconds === 0;
  const count = withWork.reduce((sum, snapshot) => sum + countWaiting(snapshot, now), 0);
  if (isCountable && count >= size) return { available: count };
  const ageMs = Math.max(...(await inParallel(withWork, (snapshot) => longestWaitMs(context, snapshot, now))));
  if (ageMs < 0) return {};
  if (ageMs >= ms) return { available: Number.POSITIVE_INFINITY };
  context.logEvent('batch left to fill');
  const untilFullMs = isCountable ? ageMs * ((ESTIMATE_MARGIN * size) / count - 1) : ms;
  return { waitMs: Math.min(ms - ageMs, Math.max(untilFullMs, SHORTEST_WAIT_MS, ageMs / 4)) };
}

/** How long a partition's oldest message has been available. It is negative if none is due yet. */
async function longestWaitMs(context: Context, snapshot: PartitionSnapshot, now: number): Promise<number> {
  const { resolved, ref, log, cursor } = snapshot;
  // The cursor needs upkeep, which should not wait.
  if (countWaiting(snapshot, now) === 0) return Number.POSITIVE_INFINITY;
  const waits = partsOf(cursor).flatMap((part) => (isAvailable(part, now) ? [now - part.deadline] : []));
  if (cursor.next >= log.head.nextOffset) return Math.max(...waits);
  const publishedAt = (await firstUnleasedSegment(context, snapshot))?.time ?? log.head.reservedAt ?? 0;
  const delayMs = ref.retries ? 0 : resolved.subscription.settings.delaySeconds * 1000;
  // A time from a fast clock must not stall the subscription.
  return Math.max(...waits, Math.abs(now - publishedAt) - delayMs);
}
