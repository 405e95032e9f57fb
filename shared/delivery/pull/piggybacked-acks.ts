import { bestEffort, type Context } from '../../context/context.ts';
import { inParallel } from '../../lib/concurrency.ts';
import type { Cursor, CursorRef } from '../../model/cursor.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import { type LeaseReceipts, leaseOf } from '../../model/receipt.ts';
import { choosesByKey, type GroupRecord, type SubscriptionRecord } from '../../model/records.ts';
import { cursorName } from '../../storage/cursors.ts';
import type { PartitionSnapshot } from '../cursor/partition-snapshot.ts';
import { ackLeases, afterAck } from '../settle/ack.ts';
import { cursorOf } from '../settle/change-leases.ts';
import { refusedReceipts, settleReceipts } from '../settle/settle-receipts.ts';

/** The longest that an ack waits to share a lease's write. */
const MAX_WAIT_MS = 500;

interface WaitingAck extends LeaseReceipts {
  readonly subscription: SubscriptionRecord;
}

/**
 * The acks that came with a pull. Unless pulls choose by key, an ack of a whole lease is delayed, and written together
 * with the next lease on the same cursor. That halves a busy consumer's writes. Until then the pull treats the acked
 * lease as gone. The pull must call `finish` before it waits or returns.
 */
export class PiggybackedAcks {
  readonly #context: Context;
  readonly #group: GroupRecord;
  /** At most one for each cursor, by its name. */
  readonly #waiting = new Map<string, WaitingAck>();
  readonly #stale = new Set<string>();
  #receipts: readonly string[] = [];

  constructor(context: Context, group: GroupRecord) {
    this.#context = context;
    this.#group = group;
  }

  /** The receipts that were refused, in the order in which they were given. */
  get stale(): string[] {
    return this.#stale.size === 0 ? [] : [...new Set(this.#receipts)].filter((text) => this.#stale.has(text));
  }

  /** Validates the receipts, and writes the acks that cannot be piggybacked. */
  async take(receipts: readonly string[]): Promise<void> {
    this.#receipts = receipts;
    const stale = await settleReceipts(
      this.#context,
      this.#group,
      { receipts, field: 'ack' },
      async (group, subscription, leases) => {
        const name = cursorName(cursorOf(leases));
        const mayWait = !choosesByKey(subscription) && !this.#waiting.has(name);
        const whole = mayWait ? leases.find(({ offsets, count }) => offsets.size >= count) : undefined;
        if (whole) this.#waiting.set(name, { ...whole, subscription });
        const others = leases.filter((leaseReceipts) => leaseReceipts !== whole);
        const refused = await ackLeases(this.#context, group, subscription, others);
        return whole ? refused.toSpliced(leases.indexOf(whole), 0, OffsetSet.empty) : refused;
      },
    );
    for (const text of stale) this.#stale.add(text);
  }

  /**
   * Awaits the rest of the pull. If that is slow, the acks are written separately, so that their leases do not expire.
   * They stay in the list: the pull keeps ignoring their leases, and `finish` still reports whether they were stale.
   */
  async during<T>(work: Promise<T>): Promise<T> {
    if (this.#waiting.size === 0) return work;
    const context = this.#context;
    const done = new AbortController();
    const alone = context.clock.sleep(MAX_WAIT_MS, done.signal).then(() => {
      const left = done.signal.aborted ? [] : [...this.#waiting.values()];
      return bestEffort(context, 'acks of a slow pull', () => inParallel(left, (waiting) => this.#write(waiting)));
    });
    try {
      return await work;
    } finally {
      // Giving a reason spares the pull the making of an error.
      done.abort('ended');
      await alone;
    }
  }

  /**
   * Returns the snapshot without the lease that is about to be acked, and the ack to write, if that lease is in the
   * cursor's own item.
   */
  applyTo(snapshot: PartitionSnapshot): { snapshot: PartitionSnapshot; piggybackedAck: LeaseReceipts | undefined } {
    const { ref, cursor } = snapshot;
    const waiting = this.#waiting.get(cursorName(ref));
    const acked = waiting && leaseOf(cursor, waiting);
    if (!acked) return { snapshot, piggybackedAck: undefined };
    const leases = cursor.leases.filter((lease) => lease !== acked);
    return {
      snapshot: { ...snapshot, cursor: { ...cursor, leases } },
      piggybackedAck: acked.spilled ? undefined : waiting,
    };
  }

  /** Call this after a write that included this cursor's ack. `written` is the cursor after that write. */
  async arrived(ref: CursorRef, written: Cursor): Promise<void> {
    const piggybackedAck = this.#waiting.get(cursorName(ref));
    if (!piggybackedAck) return;
    this.#waiting.delete(cursorName(ref));
    this.#context.logEvent('ack piggybacked on a lease');
    this.#refuse(piggybackedAck, await afterAck(this.#context, this.#group, piggybackedAck, written));
  }

  /** Writes the acks that are not known to be written. Writing an ack twice changes nothing. */
  async finish(): Promise<void> {
    const left = [...this.#waiting.values()];
    this.#waiting.clear();
    await inParallel(left, async (waiting) => this.#refuse(waiting, await this.#write(waiting)));
  }

  async #write(waiting: WaitingAck): Promise<OffsetSet> {
    return (await ackLeases(this.#context, this.#group, waiting.subscription, [waiting]))[0] as OffsetSet;
  }

  #refuse(leaseReceipts: LeaseReceipts, offsets: OffsetSet): void {
    for (const text of refusedReceipts(this.#context, leaseReceipts, offsets)) this.#stale.add(text);
  }
}
