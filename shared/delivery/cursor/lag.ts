import { requireSubscription } from '../../catalog/lookup.ts';
import { refreshSubscription, resolveSubscriptions } from '../../catalog/resolved-subscription.ts';
import { cursorOwnersOf, isPaused, subscriptionPartitionsOf } from '../../catalog/subscription-partitions.ts';
import type { Context } from '../../context/context.ts';
import { HeadraceError, hasCode } from '../../contract/errors.ts';
import type { GroupLag, PartitionLag } from '../../contract/positions.ts';
import { groupBy } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { firstSegment, segmentsIn } from '../../log/find-position.ts';
import { assigneeOf } from '../../members/assignment.ts';
import { isFull, offsetsOf, oldestUnfinished, partsOf, unfinishedBelow } from '../../model/cursor.ts';
import type { RetriesOfPartition } from '../../model/first-publish.ts';
import type { LeaseSummary } from '../../model/lease-summary.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import type { GroupRecord } from '../../model/records.ts';
import { assignments } from '../../storage/members.ts';
import type { Segment } from '../../storage/segments.ts';
import { loadOldest, withCursor } from './load-spilled.ts';
import { ageOf, greatestAge, oldestIn, RETRY_SEGMENTS } from './message-age.ts';
import { type PartitionSnapshot, readSnapshots } from './partition-snapshot.ts';
import { retriesInPlace, retriesInTimers } from './waiting-retries.ts';

/**
 * A backlog of up to this many slots is read, so that voids do not count as lag. A longer backlog is estimated from
 * offsets.
 */
const EXACT_SLOTS = 64;
const MAX_CURSORS = 60_000;

/** The reads of one measurement. The members of a broadcast group mostly stand at the same slots, and share them. */
type SegmentReads = Map<string, Promise<Segment[]>>;

export async function measureLag(
  context: Context,
  group: GroupRecord,
  only: { topic?: string; member?: string; maxCursors?: number } = {},
  /** Reading the lookahead costs as much as a pull, so most measurements leave it out. */
  diagnose?: (snapshot: PartitionSnapshot) => Promise<Pick<PartitionLag, 'lookaheadFull' | 'atKeyLimit'> | undefined>,
): Promise<GroupLag> {
  if (only.topic !== undefined) requireSubscription(group, only.topic);
  const [cached, cursorOwners, assignment] = await Promise.all([
    resolveSubscriptions(context, group),
    cursorOwnersOf(context, group, only.member),
    assignments.cached(context, group.id),
  ]);
  const resolvedSubscriptions = await inParallel(
    cached.filter(({ topic }) => (only.topic ?? topic.name) === topic.name),
    (resolved) => refreshSubscription(context, resolved),
  );
  const { maxCursors = MAX_CURSORS } = only;
  const perOwner = resolvedSubscriptions.flatMap((resolved) =>
    [false, true].flatMap((retries) => subscriptionPartitionsOf(resolved, undefined, retries)),
  );
  if (perOwner.length * cursorOwners.length > maxCursors) {
    throw new HeadraceError(
      'limit_reached',
      `This group has over ${maxCursors} cursors. Ask for one topic or one member.`,
    );
  }
  const subscriptionPartitions = resolvedSubscriptions.flatMap((resolved) =>
    cursorOwners.flatMap((broadcastMember) =>
      [false, true].flatMap((retries) => subscriptionPartitionsOf(resolved, broadcastMember, retries)),
    ),
  );
  const snapshots = await readSnapshots(context, subscriptionPartitions);
  const timers = new Map(
    await inParallel(
      resolvedSubscriptions,
      async (resolved) => [resolved.subscription.id, await retriesInTimers(context, resolved)] as const,
    ),
  );
  const inTimers = snapshots.map(({ ref }) =>
    ref.retries || ref.memberId ? undefined : timers.get(ref.subscriptionId)?.byPartition.get(ref.partition),
  );
  const reads: SegmentReads = new Map();
  const all = await inParallel(snapshots, async (snapshot, index) => ({
    ...(await partitionLag(context, snapshot, inTimers[index], reads)),
    assignee: assigneeOf(assignment, snapshot.ref),
    ...(await diagnose?.(snapshot)),
  }));
  // Retries also wait for partitions that have no row, such as one that was removed.
  const withoutRow =
    sum([...timers.values()].map(({ count }) => count)) - sum(inTimers.map((each) => each?.count ?? 0));
  const timerAges = resolvedSubscriptions.flatMap((resolved) =>
    [...(timers.get(resolved.subscription.id)?.byPartition.values() ?? [])].map((first) =>
      ageOf(resolved, first, context.clock.now()),
    ),
  );
  const members = [...groupBy(all, ({ member }) => member ?? '')].map(([name, own]) => ({
    name,
    lag: sum(own.map(({ lag }) => lag)),
  }));
  return {
    lag: withoutRow + sum(all.map(({ lag }) => lag)),
    ...greatestAge([...all, ...timerAges]),
    inFlight: sum(all.map(({ inFlight }) => inFlight)),
    retrying: withoutRow + sum(all.map(({ retrying }) => retrying)),
    partitions: all.filter((_, index) => !snapshots[index]?.ref.retries),
    failPartitions: all.filter((_, index) => snapshots[index]?.ref.retries),
    members: group.mode === 'broadcast' ? members : undefined,
  };
}

/** Loads the oldest spilled lease. Of the others it loads only those that their summaries do not suffice to count. */
async function loadForCounting(context: Context, snapshot: PartitionSnapshot, now: number): Promise<PartitionSnapshot> {
  const cursor = await loadOldest(context, snapshot.ref, snapshot.cursor, {
    from: snapshot.log.head.startOffset,
    also: ({ earliestDeadline, latestDeadline }) => earliestDeadline <= now && now < latestDeadline,
  });
  return withCursor(context, snapshot, cursor);
}

async function partitionLag(
  context: Context,
  read: PartitionSnapshot,
  inTimers: RetriesOfPartition | undefined,
  reads: SegmentReads,
): Promise<PartitionLag> {
  const now = context.clock.now();
  const snapshot = await loadForCounting(context, read, now);
  const { ref, log, cursor, resolved, broadcastMember } = snapshot;
  const { startOffset, startSlot, nextOffset, nextSlot } = log.head;
  const unloaded = (counts: (summary: LeaseSummary) => boolean): number =>
    sum(cursor.unloaded.filter(counts).map(({ messages }) => messages));
  const owed = unfinishedBelow(cursor, nextOffset);
  const lost = owed.below(startOffset);
  let unfinished = owed.subtract(lost);
  const fromSlot = Math.max(oldestUnfinished(cursor).slot, startSlot);
  const segments = unfinished.isEmpty ? [] : await segmentsFrom(context, snapshot, fromSlot, reads);
  if (nextSlot - fromSlot <= EXACT_SLOTS)
    unfinished = unfinished.intersect(
      OffsetSet.fromRuns(segments.map(({ baseOffset, count }) => [baseOffset, baseOffset + count])),
    );
  const oldest = await oldestIn(context, snapshot, segments, unfinished);
  return {
    topic: log.topic,
    partition: ref.partition,
    member: broadcastMember?.name,
    startOffset: (ref.retries ? undefined : resolved.subscription.starts?.[ref.partition]?.offset) ?? 0,
    position: Math.min(unfinished.first, nextOffset),
    endOffset: nextOffset,
    lag: unfinished.size + unloaded(({ end }) => end > startOffset) + (inTimers?.count ?? 0),
    ...greatestAge([oldest, inTimers].map((first) => ageOf(resolved, first, now))),
    inFlight:
      offsetsOf(partsOf(cursor).filter(({ state, deadline }) => state === 'held' && deadline > now)).size +
      unloaded(({ earliestDeadline }) => earliestDeadline > now),
    retrying: offsetsOf(retriesInPlace(cursor, now)).subtract(lost).size + (inTimers?.count ?? 0),
    blocked: offsetsOf(partsOf(cursor).filter(({ state }) => state === 'blocked')).size,
    expired: cursor.expired + lost.size + unloaded(({ end }) => end <= startOffset),
    hasExpiry: log.head.hasExpiry,
    skipped: cursor.skipped,
    paused: isPaused(snapshot),
    leasesFull: isFull(cursor),
  };
}

/** All the segments of a short backlog, or the first of a long one. */
function segmentsFrom(
  context: Context,
  { ref, log }: PartitionSnapshot,
  fromSlot: number,
  reads: SegmentReads,
): Promise<Segment[]> {
  const { nextSlot } = log.head;
  const read = async (): Promise<Segment[]> => {
    if (nextSlot - fromSlot <= EXACT_SLOTS) return segmentsIn(context, log, fromSlot, nextSlot);
    const first = await firstSegment(context, log, fromSlot, nextSlot);
    // Retries are not in the order of their publishes, so the oldest may be further on.
    const more =
      first && ref.retries ? await segmentsIn(context, log, first.slot + 1, first.slot + RETRY_SEGMENTS) : [];
    return first ? [first, ...more] : [];
  };
  const key = `${log.topicId} ${log.partition} ${fromSlot} ${nextSlot}`;
  const reading = reads.get(key) ?? read();
  reads.set(key, reading);
  return reading;
}

/** One subscription's lag, however large the group: in one measurement, or else in one for each member. */
export async function measureSubscription(context: Context, group: GroupRecord, topic: string): Promise<GroupLag[]> {
  try {
    return [await measureLag(context, group, { topic })];
  } catch (error) {
    if (!hasCode(error, 'limit_reached')) throw error;
    const members = await cursorOwnersOf(context, group);
    return inParallel(members, (member) => measureLag(context, group, { topic, member: member?.name }));
  }
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
