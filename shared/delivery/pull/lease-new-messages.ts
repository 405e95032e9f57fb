import type { Context } from '../../context/context.ts';
import { CursorUpdate } from '../../model/cursor-update.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import { changeCursor, leaseNextOffsets } from '../../storage/cursors.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';
import { recordExpired } from '../cursor/record-expired.ts';
import type { ScanResult } from '../cursor/scan-messages.ts';
import { initialStarts, type LeaseRequest, type LeaseResult, nothingFound } from './lease-request.ts';
import { isDue } from './segment-filter.ts';
import { type Selection, selectUnordered } from './select-messages.ts';

const SLACK_PER_COMPETITOR = 3;
const COMPETITORS_AFTER_CONFLICT = 16;
const MAX_SLACK_SEGMENTS = 200;

/** How many leases of its own size a pull allows others to write before its own. */
function slackOf({ cursor }: PartitionSnapshot, hadConflict: boolean): number {
  return SLACK_PER_COMPETITOR * (cursor.leases.length + (hadConflict ? COMPETITORS_AFTER_CONFLICT : 0));
}

/** Selects among the messages of an unordered subscription that were never delivered. */
export function selectNewMessages(
  context: Context,
  snapshot: PartitionSnapshot,
  leaseRequest: LeaseRequest,
): Promise<Selection> {
  const { log, cursor } = snapshot;
  return selectUnordered(context, snapshot, leaseRequest, {
    wanted: OffsetSet.range(cursor.next, log.head.nextOffset),
    fromSlot: cursor.slot,
    listed: leaseRequest.budget.messages * (1 + slackOf(snapshot, leaseRequest.hadConflict)),
  });
}

/**
 * Leases what `selectNewMessages` selected. The write is relative to the cursor's `next`: if other consumers write
 * first, the lease slides forward within the range that this pull found filled and due, and the pull delivers whichever
 * range it got.
 */
export async function leaseNewMessages(
  context: Context,
  snapshot: PartitionSnapshot,
  leaseRequest: LeaseRequest,
  { selector, found }: Selection,
): Promise<LeaseResult> {
  const { ref, cursor } = snapshot;
  const { hadConflict } = leaseRequest;
  const span = found.end - cursor.next;
  if (span <= 0) return nothingFound(found);
  const slot = found.slotOf(found.end);
  if (selector.taken.length === 0) {
    const update = new CursorUpdate(cursor);
    update.advance({ offset: found.end, slot });
    update.countExpired(selector.expired.length);
    const write = await changeCursor(context, ref, update.toChange(false));
    await recordExpired(context, snapshot, selector.expired, write);
    return { outcome: 'wrote', write, isolated: false };
  }

  // A range with gaps or filtered messages is leased exactly where it was read, unless that has already had a conflict.
  const slides = selector.taken.length === span || hadConflict;
  const offsets = slides
    ? OffsetSet.range(cursor.next, found.end)
    : OffsetSet.of(selector.taken.map(({ offset }) => offset));
  const settledEnd = slides
    ? await settledEndOf(snapshot, found, found.end + span * slackOf(snapshot, hadConflict), leaseRequest.now)
    : found.end;
  const part = {
    state: 'held',
    offsets,
    attempt: 1,
    deadline: context.clock.now() + leaseRequest.leaseMs,
    slot: found.slotOf(offsets.first),
  } as const;
  const started = initialStarts(snapshot, leaseRequest, [part]);
  const lease = {
    id: leaseRequest.leaseId,
    start: cursor.next,
    member: leaseRequest.member,
    reason: '',
    started,
    parts: [part],
  };
  // A lease that slides has its expired messages removed once it is known where it lies.
  const expired = slides ? [] : selector.expired;
  const write = await leaseNextOffsets(context, ref, {
    read: cursor,
    lease,
    span,
    latestStart: settledEnd - span,
    slot,
    finished: leaseRequest.piggybackedAck,
    expired: expired.length,
  });
  await recordExpired(context, snapshot, expired, write);
  return { outcome: 'wrote', write, isolated: false, carried: leaseRequest.piggybackedAck !== undefined };
}

/** The offset up to which the log is filled and due, reading no further than `wantedEnd`. It decodes no segment. */
async function settledEndOf(
  snapshot: PartitionSnapshot,
  { segments, end, segmentEnd }: ScanResult,
  wantedEnd: number,
  now: number,
): Promise<number> {
  if (!segments) return end;
  let settledEnd = Math.max(end, segmentEnd);
  for (let count = 0; settledEnd < wantedEnd && count < MAX_SLACK_SEGMENTS; count++) {
    const segment = await segments.next();
    if (!segment || !isDue(snapshot, segment, now)) break;
    settledEnd = segment.baseOffset + segment.count;
  }
  return settledEnd;
}
