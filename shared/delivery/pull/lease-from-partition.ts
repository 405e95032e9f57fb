import { bestEffort, type Context } from '../../context/context.ts';
import type { HeldBack } from '../../contract/delivery.ts';
import { randomId } from '../../lib/random.ts';
import { consumerFinder } from '../../members/consumer-finder.ts';
import {
  atInFlightLimit,
  type Cursor,
  isAvailable,
  isFull,
  isMoving,
  LEASE_ID_CHARACTERS,
  type Lease,
  type LeasePart,
  offsetsOf,
  partsOf,
} from '../../model/cursor.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import { choosesByKey, countsKeys } from '../../model/records.ts';
import { putCursor } from '../../storage/cursors.ts';
import { backoff } from '../../storage/retry.ts';
import { hasWork, maintainCursor } from '../cursor/maintain-cursor.ts';
import { completeMove, type ExplainFailure } from '../cursor/move-failed-messages.ts';
import { type PartitionSnapshot, readSnapshot } from '../cursor/partition-snapshot.ts';
import { handleHole } from './handle-hole.ts';
import { leaseAcrossPartitions } from './lease-across-partitions.ts';
import { leaseByOffset } from './lease-by-offset.ts';
import { leaseNewMessages, selectNewMessages } from './lease-new-messages.ts';
import type { KeyChoice, LeaseRequest, LeaseResult } from './lease-request.ts';
import { loadLeasedMessages } from './load-leased-messages.ts';
import type { PullBatch } from './pull-batch.ts';
import { type Selection, selectByKey, selectRedeliveries } from './select-messages.ts';
import { SpilledLeases } from './spilled-leases.ts';
import { waitAfterConflict } from './wait-after-conflict.ts';

/** The most writes that one pull makes to one cursor before it moves to the next. */
const MAX_STEPS = 24;
const MAX_CONFLICTS = 8;

/** Leases messages into the batch from one partition, or from all of its subscription's if that counts keys. */
export async function leaseFromPartition(context: Context, first: PartitionSnapshot, batch: PullBatch): Promise<void> {
  const lease = async (snapshot: PartitionSnapshot, choice?: KeyChoice): Promise<boolean> => {
    const before = batch.messages.length;
    return (await leaseFromCursor(context, snapshot, batch, choice)) && batch.messages.length === before;
  };
  await (countsKeys(first.resolved.subscription) ? leaseAcrossPartitions(context, first, batch, lease) : lease(first));
}

/** Reads, decides, writes conditionally, and retries on a conflict. Returns whether the cursor has changed since `first`. */
async function leaseFromCursor(
  context: Context,
  first: PartitionSnapshot,
  batch: PullBatch,
  choice: KeyChoice | undefined,
): Promise<boolean> {
  let read: PartitionSnapshot | undefined = first;
  let leaseId = randomId(context.random, LEASE_ID_CHARACTERS);
  let isolated = false;
  let slotOf: ((offset: number) => number) | undefined;
  let conflicts = 0;
  const served: LeasePart[] = [];
  const spilled = new SpilledLeases(context, batch.budget.cursorBytes);
  for (let step = 0; read && step < MAX_STEPS; step++) {
    read = await spilled.prepare(read, leaseId);
    const { snapshot, piggybackedAck } = batch.acks.applyTo(read);
    const now = context.clock.now();
    // A write that was refused or got no response may still have been applied.
    const own = snapshot.cursor.leases.find(({ id }) => id === leaseId);
    if (own) {
      const wasFresh = own.start >= first.cursor.next;
      await loadLeasedMessages(context, snapshot, slotOf ? inRuns(own, slotOf) : own, batch, isolated);
      if (batch.isFull || wasFresh || choosesByKey(snapshot.resolved.subscription)) return true;
      leaseId = randomId(context.random, LEASE_ID_CHARACTERS);
      served.push(...own.parts);
    } else if (!hasWork(snapshot, now) || batch.isOutOfTime(now) || areAvailableAgain(served, snapshot.cursor, now)) {
      return step > 0;
    } else if (choice?.fair && conflicts > 0) {
      // The pull that came first has changed whose turn it is.
      return true;
    } else if (conflicts === MAX_CONFLICTS) {
      batch.noteLimit(snapshot, 'contention');
      return true;
    } else if (!snapshot.stored) {
      const created: boolean = await putCursor(context, snapshot.ref, snapshot.cursor);
      if (created) {
        read = { ...snapshot, stored: true };
        continue;
      }
    } else if (!(await maintainCursor(context, snapshot, now))) {
      const { consumer, leaseMs, budget } = batch;
      leaseId = spilled.idFor(snapshot, leaseId);
      const hadConflict = conflicts > 0;
      const leaseRequest = {
        leaseId,
        member: consumer.digest,
        now,
        leaseMs,
        budget,
        hadConflict,
        piggybackedAck,
        choice,
      };
      batch.noteAttempt(snapshot, leaseId);
      const result = await tryLease(context, snapshot, batch, leaseRequest);
      if (result.outcome === 'nothing') return step > 0;
      if (result.outcome === 'hole' && !(await handleHole(context, snapshot, result.slot))) return step > 0;
      if (result.outcome === 'wrote') {
        const { write } = result;
        ({ isolated, slotOf } = result);
        if (typeof write === 'string') {
          context.logEvent('lease lost');
          if (write === 'unanswered') spilled.noteUnanswered();
          conflicts++;
          if (choice && !choice.fair) {
            // A try is a read and this write.
            const tryMs = 2 * (context.clock.now() - now);
            if (!(await waitAfterConflict(context, batch, conflicts - 1, tryMs))) conflicts = MAX_CONFLICTS;
          } else if (conflicts > 1) await backoff(context, conflicts - 2);
        } else {
          if (result.carried) await batch.acks.arrived(snapshot.ref, write);
          const after: PartitionSnapshot = { ...snapshot, cursor: write };
          await deadLetterExpired(context, snapshot.cursor, after, now);
          if (write.leases.some(({ id }) => id === leaseId)) {
            read = after;
            continue;
          }
        }
      }
    }
    read = await readSnapshot(context, snapshot);
  }
  return true;
}

/** The lease with a part for each run of its offsets, so that loading it skips the slots in between. */
function inRuns(lease: Lease, slotOf: (offset: number) => number): Lease {
  const parts = lease.parts.flatMap((part) =>
    part.offsets.runs.map(([from, to]) => ({
      ...part,
      offsets: OffsetSet.range(from, to),
      slot: Math.max(part.slot, slotOf(from)),
    })),
  );
  return { ...lease, parts };
}

/** Whether messages that this pull already holds can be leased again, because their lease expired or was released. */
function areAvailableAgain(served: readonly LeasePart[], cursor: Cursor, now: number): boolean {
  if (served.length === 0) return false;
  const available = partsOf(cursor).filter((part) => isAvailable(part, now));
  return !offsetsOf(available).intersect(offsetsOf(served)).isEmpty;
}

async function tryLease(
  context: Context,
  snapshot: PartitionSnapshot,
  batch: PullBatch,
  leaseRequest: LeaseRequest,
): Promise<LeaseResult> {
  const { cursor, resolved } = snapshot;
  const { cursorBytes } = leaseRequest.budget;
  const heldBack = (limit: HeldBack['limit']): LeaseResult => {
    batch.noteLimit(snapshot, limit);
    return { outcome: 'nothing' };
  };
  const write = (lease: typeof leaseByOffset, selection: Selection): Promise<LeaseResult> => {
    batch.noteSelection(snapshot, selection);
    return lease(context, snapshot, leaseRequest, selection);
  };
  if (atInFlightLimit(cursor, leaseRequest.now, cursorBytes)) return heldBack('leases');
  if (choosesByKey(resolved.subscription)) {
    const selection = await selectByKey(context, snapshot, leaseRequest);
    return selection ? write(leaseByOffset, selection) : heldBack('time');
  }
  const leaseRedeliveries = async (): Promise<LeaseResult> => {
    const redeliveries = await selectRedeliveries(context, snapshot, leaseRequest);
    return redeliveries ? write(leaseByOffset, redeliveries) : { outcome: 'nothing' };
  };
  const leaseNew = async (): Promise<LeaseResult> =>
    isFull(cursor, cursorBytes)
      ? heldBack('leases')
      : write(leaseNewMessages, await selectNewMessages(context, snapshot, leaseRequest));
  // Of the pulls that try for the same redelivery only one wins, while new messages can go to all of them at once.
  const [first, second] = leaseRequest.hadConflict ? [leaseNew, leaseRedeliveries] : [leaseRedeliveries, leaseNew];
  const result = await first();
  return result.outcome === 'nothing' ? second() : result;
}

/** Writes the dead letters that this pull has just decided on. If that fails, a later pull does it. */
async function deadLetterExpired(
  context: Context,
  before: Cursor,
  snapshot: PartitionSnapshot,
  decidedAt: number,
): Promise<void> {
  const lease = snapshot.cursor.leases.find(({ parts }) =>
    parts.some((part) => isMoving(part) && part.state !== 'retrying' && part.deadline === decidedAt),
  );
  if (!lease) return;
  const findConsumer = consumerFinder(context, snapshot.resolved.group);
  const explain: ExplainFailure = async (offset) => {
    const expired = before.leases.find(({ parts }) => parts.some(({ offsets }) => offsets.has(offset)));
    return { consumer: await findConsumer(expired?.member ?? '') };
  };
  await bestEffort(context, 'writing dead letters', () => completeMove(context, snapshot, lease, explain));
}
