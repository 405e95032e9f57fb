// With `fair` or `maxInFlightPerKey`, a key is weighed against the whole subscription. So the first of its partitions
// in which a pull finds work stands for them all: the pull reads the others and the fail topic's, counts what each key
// has leased, and then leases from each cursor in the usual way.
import { bothPartitionsOf, isPaused } from '../../catalog/subscription-partitions.ts';
import type { Context } from '../../context/context.ts';
import { isCancelled } from '../../context/request.ts';
import { groupBy } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { shuffled } from '../../lib/random.ts';
import { writablePartitions } from '../../model/partitioner.ts';
import type { TopicRecord } from '../../model/records.ts';
import { hasWork } from '../cursor/maintain-cursor.ts';
import { type PartitionSnapshot, readSnapshots } from '../cursor/partition-snapshot.ts';
import { confirmKeyLimit } from './confirm-key-limit.ts';
import { chooseFairly } from './fair-turns.ts';
import { handleHole } from './handle-hole.ts';
import { countByKey, type KeyCounts } from './key-policy.ts';
import { type KeyChoice, nothingFound } from './lease-request.ts';
import { countedForLimit, type LeasedPartition, readLeased } from './leased-keys.ts';
import type { PullBatch } from './pull-batch.ts';
import { findCandidates } from './select-messages.ts';
import { waitAfterConflict } from './wait-after-conflict.ts';

const MAX_ROUNDS = 8;
/** From this round on, a fair pull breaks ties from a random key, so that competing pulls write to different cursors. */
const FIRST_RANDOM_ROUND = 2;

/** Leases from one cursor. Returns true if it got nothing, and the cursor has changed since it was read. */
type LeaseFromCursor = (snapshot: PartitionSnapshot, choice: KeyChoice) => Promise<boolean>;

export async function leaseAcrossPartitions(
  context: Context,
  first: PartitionSnapshot,
  batch: PullBatch,
  leaseFromCursor: LeaseFromCursor,
): Promise<void> {
  const { known, budget } = batch;
  if (!hasWork(first, context.clock.now()) || known.wasExhausted(first, budget.defersIsolated)) return;
  const partitions = bothPartitionsOf(first.resolved, first.broadcastMember);
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const startedAt = context.clock.now();
    const reused = round === 0 ? partitions.flatMap((partition) => known.get(partition) ?? []) : [];
    const read = await readSnapshots(context, round === 0 ? partitions.filter((each) => !known.has(each)) : partitions);
    known.remember(read.filter((snapshot) => !isPaused(snapshot)));
    const all = await inParallel([...reused, ...read], (snapshot) =>
      readLeased(
        context,
        snapshot,
        () => context.clock.now() >= (budget.empty ? budget.searchUntil : budget.fillUntil),
      ),
    );
    if (!all.every((leased) => leased !== undefined)) return batch.noteLimit(first, 'time');
    const from = batch.messages.length;
    let isDone: boolean;
    let isWithinLimit: boolean;
    try {
      isDone = await new Round(context, batch, all, leaseFromCursor).lease(round);
    } finally {
      // A pull that fails still delivers the messages that it has.
      isWithinLimit = await confirmKeyLimit(context, first, batch, from);
    }
    // A full batch may yet be given more room, and these snapshots are from before its leases.
    if (batch.isFull) for (const partition of partitions) known.forget(partition);
    else known.markExhausted(partitions, budget.defersIsolated);
    if ((isDone && isWithinLimit) || batch.messages.length > from || mustStop(context, batch)) return;
    if (!(await waitAfterConflict(context, batch, round, context.clock.now() - startedAt))) break;
  }
  batch.noteLimit(first, 'contention');
}

function mustStop(context: Context, batch: PullBatch): boolean {
  return batch.isFull || batch.isOutOfTime(context.clock.now()) || isCancelled(context);
}

/** One attempt to fill a batch from one reading of a subscription's cursors. */
class Round {
  readonly #context: Context;
  readonly #batch: PullBatch;
  readonly #all: readonly LeasedPartition[];
  /** Those to lease from. The fail topic's come first, or a key's backlog would keep its retries waiting. */
  readonly #withWork: readonly LeasedPartition[];
  readonly #leaseFromCursor: LeaseFromCursor;
  /** The index of this round's first message in the batch. */
  readonly #from: number;

  constructor(context: Context, batch: PullBatch, all: readonly LeasedPartition[], leaseFromCursor: LeaseFromCursor) {
    const now = context.clock.now();
    const withWork = all.filter(({ snapshot }) => !isPaused(snapshot) && hasWork(snapshot, now));
    this.#context = context;
    this.#batch = batch;
    this.#all = all;
    this.#withWork = shuffled(context.random, withWork).sort(
      (a, b) => Number(b.snapshot.ref.retries) - Number(a.snapshot.ref.retries),
    );
    this.#leaseFromCursor = leaseFromCursor;
    this.#from = batch.messages.length;
  }

  /** Returns false if it is worth reading the cursors again. */
  async lease(round: number): Promise<boolean> {
    const resolved = this.#all[0]?.snapshot.resolved;
    if (resolved?.subscription.settings.fair) return this.#leaseInTurns(resolved.topic, round);
    for (const partition of this.#withWork) await this.#leaseFrom(partition);
    return true;
  }

  async #leaseInTurns(topic: TopicRecord, round: number): Promise<boolean> {
    const context = this.#context;
    const { budget, messages } = this.#batch;
    const searched = await inParallel(this.#withWork, async (partition) => {
      const request = { now: context.clock.now(), budget, choice: { elsewhere: this.#leasedOutside(partition) } };
      return { partition, ...(await findCandidates(context, partition.snapshot, request)) };
    });
    const { chosen, turn } = chooseFairly(
      searched.flatMap(({ partition, candidates }) =>
        candidates.map(({ message, alone }) => ({ message, alone, partition })),
      ),
      {
        inFlight: countByKey(this.#all.flatMap(({ inFlight }) => inFlight)),
        cursors: this.#all.map(({ snapshot }) => snapshot.cursor),
        partitions: Math.max(1, writablePartitions(topic).length),
        startAt: round >= FIRST_RANDOM_ROUND && this.#withWork.length > 1 ? context.random.fraction() : undefined,
      },
      budget,
    );
    const byPartition = groupBy(chosen, ({ partition }) => partition);
    let hasChanged = false;
    // The partitions that give nothing still need their upkeep, and other keys may be waiting behind a hole.
    for (const { partition, candidates, selection } of searched) {
      const end = selection && candidates.length > 0 ? nothingFound(selection.found) : undefined;
      if (end?.outcome === 'hole') await handleHole(context, partition.snapshot, end.slot);
      if (byPartition.has(partition) || (candidates.length > 0 && !selection?.selector.decidedEnd)) continue;
      if (await this.#leaseFrom(partition, { offsets: new Set(), turn })) hasChanged = true;
    }
    let hasLost = false;
    for (const [partition, own] of byPartition) {
      hasLost ||= await this.#leaseFrom(partition, {
        offsets: new Set(own.map(({ message }) => message.offset)),
        turn,
      });
    }
    const byKey = groupBy(messages.splice(this.#from), ({ key = '' }) => key);
    messages.push(...chosen.flatMap(({ message }) => byKey.get(message.orderingKey)?.shift() ?? []));
    return !hasLost && !(hasChanged && chosen.length === 0);
  }

  async #leaseFrom(partition: LeasedPartition, fair?: KeyChoice['fair']): Promise<boolean> {
    if (mustStop(this.#context, this.#batch)) return false;
    return this.#leaseFromCursor(partition.snapshot, { elsewhere: this.#leasedOutside(partition), fair });
  }

  /** What counts towards each key's limit in the other cursors, with what this round has leased from them. */
  #leasedOutside(partition: LeasedPartition): KeyCounts {
    if (partition.snapshot.resolved.subscription.settings.maxInFlightPerKey === null) return new Map();
    const { budget, messages } = this.#batch;
    const counts = countByKey(
      this.#all.flatMap((other) => (other === partition ? [] : countedForLimit(other, budget))),
    );
    for (const { key = '' } of messages.slice(this.#from)) counts.set(key, (counts.get(key) ?? 0) + 1);
    return counts;
  }
}
