import type { Context } from '../../context/context.ts';
import { countFailures } from '../../effects/failure-counts.ts';
import { randomId } from '../../lib/random.ts';
import {
  type Cursor,
  isAvailable,
  LEASE_ID_CHARACTERS,
  type LeasePart,
  offsetsOf,
  partsOf,
  unstartedIn,
} from '../../model/cursor.ts';
import { CursorUpdate, refundAttempt } from '../../model/cursor-update.ts';
import type { MessageMetadata } from '../../model/message.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import { choosesByKey } from '../../model/records.ts';
import { changeCursor } from '../../storage/cursors.ts';
import { deadPart } from '../cursor/move-failed-messages.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';
import { recordExpired } from '../cursor/record-expired.ts';
import { initialStarts, type LeaseRequest, type LeaseResult, nothingFound } from './lease-request.ts';
import type { Selection } from './select-messages.ts';

const EXPIRED_REASON = 'lease expired';

/** Leases exactly the selected messages, wherever they wait: in expired leases, in the pending lease, or in the log. */
export async function leaseByOffset(
  context: Context,
  snapshot: PartitionSnapshot,
  leaseRequest: LeaseRequest,
  { wanted, selector, found, expired }: Selection,
): Promise<LeaseResult> {
  const { ref, cursor, resolved } = snapshot;
  const deadline = context.clock.now() + leaseRequest.leaseMs;
  const { slotOf } = found;
  const [taken, dying, passed] = [selector.taken, selector.dying, selector.passed].map(setOf) as [
    OffsetSet,
    OffsetSet,
    OffsetSet,
  ];
  // The cursor passes a waiting message only to reach a later one, so a backlog of one key does not grow the cursor.
  const end = Math.min(
    found.end,
    passed.subtract(OffsetSet.range(0, Math.max(selector.decidedEnd, cursor.next))).first,
  );
  const fresh = (offsets: OffsetSet): LeasePart => {
    const never = offsets.intersect(OffsetSet.range(cursor.next, end));
    return { state: 'returned', offsets: never, attempt: 0, deadline: 0, slot: slotOf(never.first) };
  };

  const update = new CursorUpdate(cursor);
  const available = offsetsOf(partsOf(cursor).filter((part) => isAvailable(part, leaseRequest.now)));
  update.take(
    wanted
      .below(found.end)
      .intersect(available)
      .subtract(OffsetSet.union([taken, dying, passed])),
    slotOf,
  );
  const retaken = update.take(taken, slotOf);
  const parts = [...retaken, fresh(taken)].map(
    ({ offsets, attempt }): LeasePart => ({
      state: 'held',
      offsets,
      attempt: selector.repeatsAttempt ? attempt : attempt + 1,
      deadline,
      slot: slotOf(offsets.first),
    }),
  );
  const started = initialStarts(snapshot, leaseRequest, parts);
  update.open({ id: leaseRequest.leaseId, member: leaseRequest.member, reason: '', started, parts });
  const dead = update.take(dying, slotOf).map((part) => deadPart(resolved.subscription, part, leaseRequest.now));
  update.open({ id: randomId(context.random, LEASE_ID_CHARACTERS), member: '', reason: EXPIRED_REASON, parts: dead });
  // The previous consumer of a key must not continue with its later messages, so their receipts become stale too.
  const keys = new Set([...selector.taken, ...selector.dying].map(({ orderingKey }) => orderingKey));
  const later = setOf(expired.filter(({ orderingKey }) => keys.has(orderingKey)));
  // The pending lease does not record starts, so messages that were not started get their attempt back now.
  update.give(update.take(later.intersect(unstartedIn(cursor))).map(refundAttempt));
  // SQS FIFO receives can spread a key over more leases than one write may change, so they leave other leases alone.
  const following = update.take(
    leaseRequest.budget.sqsFifo ? later.intersect(leasedWith(cursor, OffsetSet.union([taken, dying]))) : later,
  );
  update.give([...following.map((part) => ({ ...part, deadline: 0 })), fresh(passed)]);
  update.advance({ offset: end, slot: slotOf(end) });
  update.countExpired(selector.expired.length);

  if (update.isEmpty) return nothingFound(found);
  if (taken.first < cursor.next) context.logEvent('retake');
  const turn = taken.isEmpty ? undefined : leaseRequest.choice?.fair?.turn;
  const write = await changeCursor(context, ref, { ...update.toChange(choosesByKey(resolved.subscription)), turn });
  await recordExpired(context, snapshot, selector.expired, write);
  if (typeof write !== 'string') {
    // A message that was never started did not fail.
    const timedOut = selector.repeatsAttempt ? [] : retaken.filter(({ state }) => state === 'held');
    await countFailures(context, resolved.subscription.id, {
      failed: offsetsOf([...timedOut, ...dead]).size,
      dead: offsetsOf(dead.filter(({ state }) => state === 'dying')).size,
      reason: EXPIRED_REASON,
    });
  }
  return { outcome: 'wrote', write, isolated: selector.isolated, slotOf: leaseRequest.choice && slotOf };
}

/** Everything in the leases that hold any of these offsets. */
function leasedWith({ leases }: Cursor, offsets: OffsetSet): OffsetSet {
  return OffsetSet.union(
    leases.map(({ parts }) => offsetsOf(parts)).filter((held) => !held.intersect(offsets).isEmpty),
  );
}

function setOf(metadataList: readonly MessageMetadata[]): OffsetSet {
  return OffsetSet.of(metadataList.map(({ offset }) => offset));
}
