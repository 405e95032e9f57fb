import { partitionOfCursor, type SubscriptionPartition } from '../../catalog/subscription-partitions.ts';
import { bestEffort, type Context } from '../../context/context.ts';
import { boundDetails, type ErrorDetails, type FailedConsumer, redactText } from '../../contract/error-details.ts';
import { limits } from '../../contract/limits.ts';
import { cutReason } from '../../contract/reason.ts';
import { countFailures } from '../../effects/failure-counts.ts';
import { traceOutcome } from '../../effects/tracing.ts';
import { groupBy, sumOf } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { randomId } from '../../lib/random.ts';
import { consumerFinder } from '../../members/consumer-finder.ts';
import { isMoving, LEASE_ID_CHARACTERS, type LeasePart, offsetsOf, pendingBytes } from '../../model/cursor.ts';
import { CursorUpdate, refundAttempt } from '../../model/cursor-update.ts';
import type { MessageMetadata } from '../../model/message.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import { type LeaseReceipts, leaseOf } from '../../model/receipt.ts';
import type { GroupRecord } from '../../model/records.ts';
import { backoffMs, sharedDeadline, splitByExpiry } from '../../model/retry-backoff.ts';
import { changeCursor } from '../../storage/cursors.ts';
import { CONFLICT } from '../../storage/retry-on-conflict.ts';
import { wakeOneMember } from '../../wakeups/wake.ts';
import { withSpilled } from '../cursor/load-spilled.ts';
import { completeMove, deadPart, type ExplainFailure } from '../cursor/move-failed-messages.ts';
import { type PartitionSnapshot, readSnapshot } from '../cursor/partition-snapshot.ts';
import { metadataIn } from '../cursor/scan-messages.ts';
import { spillAfterWrite } from '../cursor/spill-leases.ts';
import { changeTogether, cursorOf, heldIn, holdersOf, requireRoomToReturn } from './change-leases.ts';
import { settleReceipts, staleIn } from './settle-receipts.ts';

/** A quarter of what stops a cursor from leasing new messages. */
const DELAYED_IN_PLACE_BYTES = 4 * 1024;

/** What a consumer says of a failure. */
export interface ReportedFailure {
  readonly reason?: string | undefined;
  readonly error?: ErrorDetails | undefined;
}

/** What a consumer wants done with messages that it did not finish. */
export interface Disposition extends ReportedFailure {
  readonly outcome: 'nacked' | 'rejected' | 'released';
  /** By receipt: what a dead letter keeps in place of `reason` and `error`. */
  readonly failures?: ReadonlyMap<string, ReportedFailure> | undefined;
  /** Who failed the messages, if that is not the member that leased them. */
  readonly consumer?: FailedConsumer | undefined;
  /** How long the messages stay away. It replaces the backoff of a nack. */
  readonly delaySeconds?: number | undefined;
}

/** Nacks, rejects or releases messages. Returns the stale receipts. */
export async function returnMessages(
  context: Context,
  group: GroupRecord,
  receipts: readonly string[],
  disposition: Disposition,
): Promise<string[]> {
  const reason = reasonOf(disposition) ?? disposition.outcome;
  // A rejected message does not come again, but in order the later ones of its key do.
  let comesAgain = disposition.outcome !== 'rejected';
  const stale = await settleReceipts(context, group, { receipts }, async (group, subscription, leases) => {
    comesAgain ||= subscription.ordered;
    const subscriptionPartition = await partitionOfCursor(context, group, subscription, cursorOf(leases));
    return subscriptionPartition
      ? returnLeases(context, subscriptionPartition, leases, { ...disposition, reason })
      : leases.map(({ offsets }) => offsets);
  });
  if (comesAgain) await wakeOneMember(context, group);
  return stale;
}

function reasonOf({ reason, error }: ReportedFailure): string | undefined {
  if (reason) return cutReason(reason);
  return redactText(error?.message || error?.type || '', limits.reasonCharacters) || undefined;
}

function explainer(
  context: Context,
  group: GroupRecord,
  leases: readonly LeaseReceipts[],
  { error, failures, consumer }: Disposition,
): ExplainFailure {
  const common = error && boundDetails(error);
  const findConsumer = consumerFinder(context, group);
  return async (offset) => {
    const { member, receipts } = leases.find(({ offsets }) => offsets.has(offset)) as LeaseReceipts;
    const own = failures?.get(receipts.find((receipt) => receipt.offset === offset)?.text ?? '');
    return {
      reason: own && reasonOf(own),
      error: own?.error ? boundDetails(own.error) : common,
      consumer: consumer ?? (await findConsumer(member)),
    };
  };
}

async function returnLeases(
  context: Context,
  subscriptionPartition: SubscriptionPartition,
  all: readonly LeaseReceipts[],
  disposition: Disposition & { reason: string },
): Promise<OffsetSet[]> {
  const { ref, resolved } = subscriptionPartition;
  // Both include what an attempt with no response may have written.
  const moveIds = new Set<string>();
  const applied = new Map<LeaseReceipts, OffsetSet>();
  const appliedOf = (leaseReceipts: LeaseReceipts): OffsetSet => applied.get(leaseReceipts) ?? OffsetSet.empty;
  let dead = 0;
  const refused = await changeTogether(context, all, async (leases) => {
    const read = await readSnapshot(context, subscriptionPartition);
    if (!read) return leases.map(({ offsets }) => offsets);
    const snapshot = await withSpilled(context, read, holdersOf(leases));
    const moveId = randomId(context.random, LEASE_ID_CHARACTERS);
    const update = await planReturn(context, snapshot, leases, { ...disposition, moveId });
    // No version bump is needed: these messages block their keys both before and after the write.
    const written = update.isEmpty ? snapshot.cursor : await changeCursor(context, ref, update.toChange(false));
    if (written === 'refused') return CONFLICT;
    moveIds.add(moveId);
    for (const each of leases) applied.set(each, OffsetSet.union([appliedOf(each), heldIn(snapshot.cursor, each)]));
    if (written === 'unanswered') return CONFLICT;
    for (const move of written.leases.filter(({ id }) => moveIds.delete(id))) {
      dead += offsetsOf(move.parts.filter(({ state }) => state === 'dying')).size;
      const moved = all.map((each) => ({ ...each, offsets: appliedOf(each) }));
      await bestEffort(context, 'completing a move', () =>
        completeMove(
          context,
          { ...snapshot, cursor: written },
          move,
          explainer(context, resolved.group, moved, disposition),
        ),
      );
    }
    if (!update.isEmpty)
      await spillAfterWrite(context, { ref, cursor: written, ordered: resolved.subscription.ordered });
    return leases.map((leaseReceipts) => staleIn(snapshot.cursor, leaseReceipts));
  });
  if (disposition.outcome !== 'released') {
    const failed = sumOf([...applied.values()], ({ size }) => size);
    await countFailures(context, resolved.subscription.id, { failed, dead, reason: disposition.reason });
  }
  await inParallel(all, (each) => traceOutcome(context, resolved.group, each, appliedOf(each), disposition));
  return all.map((leaseReceipts, index) => (refused[index] as OffsetSet).subtract(appliedOf(leaseReceipts)));
}

/** `moveId` names the lease for the messages that go to the fail topic or the dead letters. */
async function planReturn(
  context: Context,
  snapshot: PartitionSnapshot,
  leases: readonly LeaseReceipts[],
  disposition: Disposition & { reason: string; moveId: string },
): Promise<CursorUpdate> {
  const { ref, log, cursor, resolved } = snapshot;
  const { ordered } = resolved.subscription;
  const live = leases.filter((leaseReceipts) => !heldIn(cursor, leaseReceipts).isEmpty);
  const metadataLists = await inParallel(live, async (leaseReceipts) =>
    ordered || ref.retries ? metadataIn(context, log, leaseOf(cursor, leaseReceipts)?.parts ?? []) : [],
  );
  const update = new CursorUpdate(cursor);
  const moment = { now: context.clock.now(), fraction: context.random.fraction() };
  const parts = live.flatMap((leaseReceipts, index) => {
    const metadataList = metadataLists[index] as MessageMetadata[];
    const held = heldIn(cursor, leaseReceipts);
    const returned = update.take(held).flatMap((part) => nextStates(snapshot, part, metadataList, disposition, moment));
    return ordered ? [...returned, ...update.take(laterOfSameKeys(metadataList, held)).map(refundAttempt)] : returned;
  });
  const dies = parts.some(({ state }) => state === 'dying' || state === 'blocking');
  const { moveId: id, reason } = disposition;
  update.open({ id, member: '', reason: dies ? reason : '', parts: parts.filter(isMoving) });
  if (!parts.every(isMoving)) requireRoomToReturn(cursor);
  update.give(parts.filter((part) => !isMoving(part)));
  return update;
}

/** The next states of a lease part. Messages of a fail topic may have different attempt counts, so a part may split. */
function nextStates(
  snapshot: PartitionSnapshot,
  part: LeasePart,
  metadataList: readonly MessageMetadata[],
  { outcome, delaySeconds }: Disposition,
  { now, fraction }: { now: number; fraction: number },
): LeasePart[] {
  const { subscription, group } = snapshot.resolved;
  const wait = (some: LeasePart, delayMs: number, inPlace: boolean): LeasePart[] =>
    inPlace ? waitInPlace(some, metadataList, now, delayMs) : [{ ...some, state: 'retrying', deadline: now + delayMs }];
  if (outcome === 'released') {
    const refunded = refundAttempt(part);
    return delaySeconds ? wait(refunded, delaySeconds * 1000, releasesInPlace(snapshot)) : [refunded];
  }
  const prior = new Map(metadataList.map(({ offset, priorAttempts }) => [offset, priorAttempts]));
  return [...groupBy(part.offsets, (offset) => part.attempt + (prior.get(offset) ?? 0))].flatMap(
    ([attempts, offsets]) => {
      const some = { ...part, offsets: OffsetSet.of(offsets) };
      if (outcome === 'rejected' || attempts >= subscription.settings.maxAttempts)
        return deadPart(subscription, some, now);
      const delayMs =
        delaySeconds === undefined ? backoffMs(subscription.settings, attempts, fraction) : delaySeconds * 1000;
      return wait(some, delayMs, subscription.ordered || group.mode === 'broadcast');
    },
  );
}

/**
 * Every member of a broadcast group reads the fail topic, so it is the dearer place to wait. Delayed messages go there
 * only if they might otherwise fill the member's cursor, which would stop its new messages.
 */
function releasesInPlace({ resolved, cursor }: PartitionSnapshot): boolean {
  if (resolved.subscription.ordered) return true;
  return resolved.group.mode === 'broadcast' && pendingBytes(cursor) < DELAYED_IN_PLACE_BYTES;
}

function waitInPlace(
  part: LeasePart,
  metadataList: readonly MessageMetadata[],
  now: number,
  delayMs: number,
): LeasePart[] {
  const expiries = new Map(metadataList.map(({ offset, expiry }) => [offset, expiry?.at]));
  return splitByExpiry({ ...part, state: 'returned', deadline: sharedDeadline(now, delayMs) }, expiries, now);
}

function laterOfSameKeys(metadataList: readonly MessageMetadata[], returned: OffsetSet): OffsetSet {
  const keys = new Set<string>();
  const later: number[] = [];
  for (const { offset, orderingKey } of metadataList) {
    if (returned.has(offset)) keys.add(orderingKey);
    else if (keys.has(orderingKey)) later.push(offset);
  }
  return OffsetSet.of(later);
}
