import * as z from 'zod';
import { messagesInTimer } from '../admin/scheduled/list.ts';
import { type ResolvedSubscription, refreshSubscription } from '../catalog/resolved-subscription.ts';
import { type BroadcastMember, subscriptionPartitionsOf } from '../catalog/subscription-partitions.ts';
import type { Context } from '../context/context.ts';
import { isoTime } from '../contract/fields.ts';
import { limits } from '../contract/limits.ts';
import { type MessageState, searchLimits } from '../contract/search.ts';
import { batchTimerToken } from '../dead-letters/batch.ts';
import { withSpilled } from '../delivery/cursor/load-spilled.ts';
import { type PartitionSnapshot, readSnapshots } from '../delivery/cursor/partition-snapshot.ts';
import { chunks } from '../lib/collections.ts';
import { inParallel } from '../lib/concurrency.ts';
import type { PartitionLog } from '../log/partition-log.ts';
import { loadMessages } from '../log/segment-reader.ts';
import { mayContain } from '../model/bloom-filter.ts';
import { oldestUnfinished, unfinishedBelow } from '../model/cursor.ts';
import { ALL_LEASES } from '../model/lease-tree-search.ts';
import type { Envelope, LogMessage } from '../model/message.ts';
import { OffsetSet } from '../model/offset-set.ts';
import {
  type DeadLetterEntry,
  isActiveDeadLetter,
  positionAfterMessage,
  queryDeadLetters,
} from '../storage/dead-letters.ts';
import { querySlots, type SlotEntry } from '../storage/segments.ts';
import { getTimer, lastDueToken, queryDueEntries } from '../storage/timers.ts';

const ITEMS_AT_A_TIME = 250;
/** Kept low, because one timer may hold all the messages of a publish request. */
const TIMERS_AT_ONCE = 8;
const LETTERS_AT_A_TIME = 16;

export type DeliveryState = Omit<MessageState, 'group' | 'member'>;

/** A message in a log, and the cursor on that log. */
export interface Copy {
  readonly snapshot: PartitionSnapshot;
  readonly message: LogMessage;
}

/**
 * Retries are stored by time and not by id, so finding one takes a search, which may span several requests. Its stages:
 *
 * 1. `unfinished`: what the fail topic's cursors have not finished. It marks where it left each log.
 * 2. `timers`: the waiting retries, and then the message's dead letters.
 * 3. `appended`: the logs from their marks on, finished or not.
 *
 * A move writes a message to its next place before removing it from the last. So a message that moves from a timer or a
 * dead letter to a log during the search is found in stage 3, and finding nothing proves that it is done. Each stage
 * fixes its end when it begins, so that new traffic cannot keep it running.
 */
export const searchPosition = z.object({
  stage: z.enum(['unfinished', 'timers', 'appended']),
  /** By partition, the slot that the search has got to. */
  marks: z.array(z.int().min(0)).max(limits.partitions),
  partition: z.int().min(0).optional(),
  endSlot: z.int().min(0).optional(),
  afterToken: z.string().min(1).max(64).optional(),
  endToken: z.string().optional(),
});
export type SearchPosition = z.infer<typeof searchPosition>;

export interface RetrySearch {
  readonly resolved: ResolvedSubscription;
  readonly broadcastMember: BroadcastMember | undefined;
  readonly message: LogMessage;
  /** Called after each step, so that a search always makes progress. */
  readonly mustPause: () => boolean;
}

/** Undefined if there is nothing to find. */
type Outcome = DeliveryState | Copy | { readonly pausedAt: SearchPosition } | undefined;

/** Looks for a message that its own cursor has finished, among the retries and dead letters of its subscription. */
export async function findRetry(
  context: Context,
  search: RetrySearch,
  from: SearchPosition | undefined,
): Promise<Outcome> {
  let position: SearchPosition = from ?? { stage: 'unfinished', marks: [] };
  const marks = [...position.marks];
  if (position.stage === 'unfinished') {
    const outcome = await inLogs(context, search, { ...position, marks });
    if (outcome) return outcome;
    position = { stage: 'timers', marks };
  }
  if (position.stage === 'timers') {
    const outcome = (await inTimers(context, search, position)) ?? (await inDeadLetters(context, search));
    if (outcome) return outcome;
    position = { stage: 'appended', marks };
  }
  return inLogs(context, search, { ...position, marks });
}

function isCopy({ message, broadcastMember }: RetrySearch, { origin }: Pick<Envelope, 'origin'>): boolean {
  return origin?.id === message.origin.id && origin.member === broadcastMember?.name;
}

/** Moves the marks of `position` as it goes. */
async function inLogs(context: Context, search: RetrySearch, position: SearchPosition): Promise<Outcome> {
  const { stage, marks } = position;
  const subscriptionPartitions = subscriptionPartitionsOf(
    await refreshSubscription(context, search.resolved),
    search.broadcastMember,
    true,
  );
  const ahead = subscriptionPartitions.filter(({ ref }) => ref.partition >= (position.partition ?? 0));
  let slotsRead = 0;
  for (const read of await readSnapshots(context, ahead)) {
    const snapshot = await withSpilled(context, read, ALL_LEASES);
    const { log, cursor } = snapshot;
    const { partition, head } = log;
    const unfinished = unfinishedBelow(cursor, head.nextOffset);
    const wanted = stage === 'unfinished' ? unfinished : OffsetSet.range(0, head.nextOffset);
    const endSlot = Math.min(
      head.nextSlot,
      (partition === position.partition ? position.endSlot : undefined) ?? Infinity,
    );
    const firstSlot = stage === 'unfinished' ? oldestUnfinished(cursor).slot : 0;
    while (marks.length <= partition) marks.push(0);
    marks[partition] = Math.max(marks[partition] ?? 0, head.startSlot, firstSlot);
    for await (const entry of entriesOf(context, log, marks[partition], endSlot)) {
      // An empty slot may yet be filled, so it is left to the last stage, with all that follows it.
      if (stage === 'unfinished' && entry.slot > marks[partition]) break;
      const copies = await copiesIn(context, search, log, entry, wanted);
      const message = copies.find(({ offset }) => unfinished.has(offset));
      if (message) return { snapshot, message };
      // It came and went during the search, so it was a retry for some of that time.
      if (copies[0]) return { state: 'retrying', attempts: copies[0].origin.attempts };
      marks[partition] = entry.slot + 1;
      if (++slotsRead >= searchLimits.retrySegments || search.mustPause())
        return { pausedAt: { stage, marks, partition, endSlot } };
    }
  }
  return undefined;
}

/** Unlike a `SegmentReader`, it passes empty slots. */
async function* entriesOf(
  context: Context,
  log: PartitionLog,
  fromSlot: number,
  to: number,
): AsyncGenerator<SlotEntry> {
  for (let from = fromSlot; from < to; ) {
    const { entries, readTo } = await querySlots(context, log, { from, to, limit: ITEMS_AT_A_TIME });
    yield* entries;
    from = readTo;
  }
}

async function copiesIn(
  context: Context,
  search: RetrySearch,
  log: PartitionLog,
  entry: SlotEntry,
  wanted: OffsetSet,
): Promise<LogMessage[]> {
  const { key } = search.message.envelope;
  if (entry.kind !== 'segment' || !wanted.overlaps(entry.baseOffset, entry.baseOffset + entry.count)) return [];
  if (key !== undefined && !mayContain(entry.filter, 'key', key)) return [];
  const messages = await loadMessages(context, log, entry);
  return messages.filter(({ envelope, offset }) => wanted.has(offset) && isCopy(search, envelope));
}

async function inTimers(context: Context, search: RetrySearch, position: SearchPosition): Promise<Outcome> {
  const topicId = search.resolved.failTopic.id;
  const endToken = position.endToken ?? (await lastDueToken(context, topicId));
  let after = position.afterToken;
  let timersRead = 0;
  while (endToken !== undefined) {
    const { entries, last } = await queryDueEntries(context, topicId, { after, limit: ITEMS_AT_A_TIME });
    for (const some of chunks(entries, TIMERS_AT_ONCE)) {
      const found = await inParallel(some, async ({ token, dueAt }) => {
        const deliveryState = await inTimer(context, search, token);
        // A message that was released with a delay has not failed.
        const state: DeliveryState['state'] = deliveryState?.attempts ? 'retrying' : 'waiting';
        return deliveryState && { ...deliveryState, state, until: isoTime(dueAt) };
      });
      after = some.at(-1)?.token ?? endToken;
      timersRead += some.length;
      if (found.some(Boolean) || after >= endToken) return found.find(Boolean);
      if (timersRead >= searchLimits.retryTimers || search.mustPause())
        return { pausedAt: { stage: 'timers', marks: position.marks, afterToken: after, endToken } };
    }
    if (last === undefined) break;
  }
  return undefined;
}

async function inTimer(context: Context, search: RetrySearch, token: string): Promise<DeliveryState | undefined> {
  const timer = await getTimer(context, { topicId: search.resolved.failTopic.id, token });
  const copy = (await messagesInTimer(context, timer)).find((envelope) => isCopy(search, envelope));
  return copy && { state: 'retrying', attempts: copy.origin?.attempts };
}

/** A dead letter that is being redriven is in the timer of its batch, which has no due entry. */
export async function inDeadLetters(context: Context, search: RetrySearch): Promise<DeliveryState | undefined> {
  for await (const entry of deadLettersOf(context, search)) {
    if (entry.state === 'gone') {
      const redriven = await inTimer(context, search, batchTimerToken(entry.batchId));
      if (redriven) return redriven;
    } else if (isActiveDeadLetter(entry, context.clock.now()) && isCopy(search, entry)) {
      return { state: 'dead', attempts: entry.origin.attempts, reason: entry.reason };
    }
  }
  return undefined;
}

/** Known for as long as the tombstone of the dead letter is kept. */
export async function wasDiscarded(context: Context, search: RetrySearch): Promise<boolean> {
  for await (const entry of deadLettersOf(context, search)) {
    if (entry.state === 'gone' && entry.discarded && entry.discarded.member === search.broadcastMember?.name)
      return true;
  }
  return false;
}

async function* deadLettersOf(context: Context, { message, resolved }: RetrySearch): AsyncGenerator<DeadLetterEntry> {
  const { id } = message.origin;
  const end = positionAfterMessage(id);
  for (let after: string | undefined = id; after !== undefined && after < end; ) {
    const page = await queryDeadLetters(context, resolved.subscription.id, { after, limit: LETTERS_AT_A_TIME });
    yield* page.entries.filter(({ letterId }) => letterId < end);
    after = page.last;
  }
}
