import type { Context } from '../../context/context.ts';
import { randomId } from '../../lib/random.ts';
import { isFull, LEASE_ID_CHARACTERS, LEASES_PER_WRITE } from '../../model/cursor.ts';
import { summaryOf } from '../../model/lease-tree.ts';
import { ALL_LEASES, type LeaseQuery } from '../../model/lease-tree-search.ts';
import { choosesByKey } from '../../model/records.ts';
import { backoff } from '../../storage/retry.ts';
import { withCursor, withSpilled } from '../cursor/load-spilled.ts';
import { hasWork } from '../cursor/maintain-cursor.ts';
import { type PartitionSnapshot, readSnapshot } from '../cursor/partition-snapshot.ts';
import { refreshSummaries, type SpillOutcome, type SpillTarget, spillIfCrowded } from '../cursor/spill-leases.ts';

const MAX_SPILL_TRIES = 6;
/** After this many steps an unordered pull goes on to new messages, however many spilled leases have ended. */
const MAX_LOADS = 16;

/** One pull's dealings with the spilled leases of one cursor. It does nothing while the cursor is not crowded. */
export class SpilledLeases {
  readonly #context: Context;
  readonly #cursorBytes: number | undefined;
  /** The last lease that the pull tried to write. */
  #tried: { readonly id: string; readonly generation: number; readonly at: number } | undefined;
  #unanswered = false;
  #loads = 0;
  #refreshed = false;

  constructor(context: Context, cursorBytes: number | undefined) {
    this.#context = context;
    this.#cursorBytes = cursorBytes;
  }

  /**
   * The id for the next attempt to write a lease. An earlier attempt may yet be applied, and sharing its id refuses it.
   * But after a spill, that id may be in the tree.
   */
  idFor({ cursor }: PartitionSnapshot, leaseId: string): string {
    const { generation } = cursor.spill;
    const mayHaveSpilled = this.#tried?.id === leaseId && this.#tried.generation !== generation;
    const id = mayHaveSpilled ? randomId(this.#context.random, LEASE_ID_CHARACTERS) : leaseId;
    this.#tried = { id, generation, at: this.#context.clock.now() };
    return id;
  }

  noteUnanswered(): void {
    this.#unanswered = true;
  }

  /** Makes room in a crowded cursor, and loads the spilled leases that the pull's next decision needs. */
  async prepare(read: PartitionSnapshot, leaseId: string): Promise<PartitionSnapshot> {
    const context = this.#context;
    const hasOwn = ({ cursor }: PartitionSnapshot): boolean => cursor.leases.some(({ id }) => id === leaseId);
    if (hasOwn(read)) return read;
    let snapshot = hasWork(read, context.clock.now()) ? await this.#makeRoom(read) : read;
    const tried = this.#tried;
    if (this.#unanswered && tried?.id === leaseId && tried.generation !== snapshot.cursor.spill.generation) {
      const mayMatch: LeaseQuery['mayMatch'] = ({ latestDeadline }) => latestDeadline >= tried.at;
      snapshot = await withSpilled(context, snapshot, { mayMatch, keep: ({ id }) => id === leaseId });
      if (hasOwn(snapshot)) context.logEvent('own lease found spilled');
    }
    if (hasOwn(snapshot) || !snapshot.cursor.spill.root || !hasWork(snapshot, context.clock.now())) return snapshot;
    return choosesByKey(snapshot.resolved.subscription) || this.#loads++ < MAX_LOADS ? this.#load(snapshot) : snapshot;
  }

  /** While another request spills, the pull waits only if the cursor is too full for its lease. */
  async #makeRoom(read: PartitionSnapshot): Promise<PartitionSnapshot> {
    let snapshot = read;
    for (let tries = 0; tries < MAX_SPILL_TRIES; tries++) {
      const outcome = await spillIfCrowded(this.#context, targetOf(snapshot));
      if (outcome === 'unneeded' || (outcome === 'claimed' && !isFull(snapshot.cursor, this.#cursorBytes))) break;
      if (outcome === 'claimed') await backoff(this.#context, tries);
      snapshot = await this.#after(snapshot, outcome);
    }
    return snapshot;
  }

  /** A pull that chooses by key needs every lease, to know the keys in flight. Others need only those that have ended. */
  async #load(read: PartitionSnapshot): Promise<PartitionSnapshot> {
    const now = this.#context.clock.now();
    const ended: LeaseQuery = {
      mayMatch: ({ earliestDeadline, first }) => earliestDeadline <= now || first < read.log.head.startOffset,
      limit: LEASES_PER_WRITE,
    };
    const snapshot = await withSpilled(
      this.#context,
      read,
      choosesByKey(read.resolved.subscription) ? ALL_LEASES : ended,
    );
    const { leases, spill } = snapshot.cursor;
    if (!spill.root || !ended.mayMatch(spill.root)) return snapshot;
    if (leases.some((lease) => lease.spilled && ended.mayMatch(summaryOf(lease)))) {
      this.#context.logEvent('spilled lease ran out');
      return snapshot;
    }
    if (this.#refreshed) return snapshot;
    this.#refreshed = true;
    const outcome = await refreshSummaries(this.#context, targetOf(snapshot), ended);
    return outcome === 'claimed' ? snapshot : this.#load(await this.#after(snapshot, outcome));
  }

  async #after(snapshot: PartitionSnapshot, outcome: SpillOutcome): Promise<PartitionSnapshot> {
    if (typeof outcome !== 'string') return withCursor(this.#context, snapshot, outcome);
    return (await readSnapshot(this.#context, snapshot)) ?? snapshot;
  }
}

function targetOf({ ref, cursor, resolved }: PartitionSnapshot): SpillTarget {
  return { ref, cursor, ordered: resolved.subscription.ordered };
}
