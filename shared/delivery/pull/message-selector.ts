import { limits } from '../../contract/limits.ts';
import type { SubscriptionSettings } from '../../contract/subscriptions.ts';
import { groupBy } from '../../lib/collections.ts';
import { type Cursor, isAvailable, LEASES_PER_WRITE, type LeasePart, unstartedIn } from '../../model/cursor.ts';
import { hasExpired, type MessageMetadata } from '../../model/message.ts';
import type { OffsetSet } from '../../model/offset-set.ts';
import type { OfferAnswer } from '../cursor/scan-messages.ts';
import type { KeyPolicy } from './key-policy.ts';

/** How many offsets past a full batch an SQS FIFO receive looks for more messages of the keys in that batch. */
const FIFO_SEARCH_OFFSETS = 200;

/** How much more a pull may lease. */
export interface PullBudget {
  /** Overrides the size at which a cursor takes no new leases. */
  readonly cursorBytes?: number | undefined;
  /**
   * In an ordered subscription, selects as an SQS FIFO queue does: the batch fills up from one key before the next, and
   * a message waits only for earlier ones of its key, not for a later one that is still leased.
   */
  readonly sqsFifo?: boolean | undefined;
  /** The consumer reports when it starts a last attempt; see start.ts. */
  readonly reportsStarts?: boolean | undefined;
  /** The response will be a frame, so messages get a `utf8Body` in place of `body`. */
  readonly utf8Bodies?: boolean | undefined;
  readonly messages: number;
  readonly bytes: number;
  /** Whether the pull has no messages yet. */
  readonly empty: boolean;
  /** Leaves messages that must come alone for a later pull, so that they take turns with other work. */
  readonly defersIsolated: boolean;
  /** After this time, a pull that has messages reads no further. */
  readonly fillUntil: number;
  /** After this time, a pull that has none reads no further. */
  readonly searchUntil: number;
}

export interface SelectionRules {
  readonly now: number;
  readonly ordered: boolean;
  /** Whether the selection covers the whole lookahead, and so must pass what it does not take. */
  readonly byKey: boolean;
  readonly maxAttempts: SubscriptionSettings['maxAttempts'];
  /** Whether the message is for this subscription and member at all. */
  readonly matches: (metadata: MessageMetadata) => boolean;
}

interface LeasedRun {
  readonly from: number;
  readonly to: number;
  readonly part: LeasePart;
  readonly leaseId: string;
}

/** Decides, message by message in the order of the log, what one lease takes. It does no I/O. */
export class MessageSelector {
  readonly taken: MessageMetadata[] = [];
  /** Messages whose last attempt's lease expired. They become dead letters. */
  readonly dying: MessageMetadata[] = [];
  /** Messages that are past their expiry. They are finished without a delivery. */
  readonly expired: MessageMetadata[] = [];
  /** Unfinished messages that were skipped. */
  readonly passed: MessageMetadata[] = [];
  /** The only message taken is on its last attempt after an expired lease, so it is delivered alone. */
  isolated = false;
  /** The one message taken repeats a last attempt that was never started. */
  repeatsAttempt = false;
  /** A message that must come alone was left for a later pull. */
  deferredIsolated = false;
  /** Set if the selection ended because too many unfinished messages were passed. */
  limit: 'lookahead' | undefined;
  /** The lowest is last. */
  readonly #leasedRuns: LeasedRun[];
  readonly #unstarted: OffsetSet;
  readonly #budget: PullBudget;
  readonly #rules: SelectionRules;
  readonly #keys: KeyPolicy;
  readonly #touchedLeases = new Set<string>();
  #bytes = 0;
  /** The size of the batches that hold the taken messages. */
  #batchBytes = 0;
  /** One past the last offset that is dying or did not match. */
  #droppedEnd = 0;
  #takenOfFirstKey = 0;

  constructor(cursor: Cursor, budget: PullBudget, rules: SelectionRules, keys: KeyPolicy) {
    this.#leasedRuns = cursor.leases
      .flatMap(({ id, parts }) =>
        parts.flatMap((part) => part.offsets.runs.map(([from, to]) => ({ from, to, part, leaseId: id }))),
      )
      .sort((a, b) => b.from - a.from);
    this.#unstarted = unstartedIn(cursor);
    this.#budget = budget;
    this.#rules = rules;
    this.#keys = keys;
  }

  /** Whether the pull has a message, from this selection or an earlier one. */
  get hasMessages(): boolean {
    return !this.#budget.empty || this.taken.length > 0;
  }

  /** One past the last offset that was taken, is dying, or did not match. */
  get decidedEnd(): number {
    return Math.max(this.#droppedEnd, (this.taken.at(-1)?.offset ?? -1) + 1);
  }

  offer(metadata: MessageMetadata): OfferAnswer {
    const filledAt = this.taken[this.#budget.messages - 1]?.offset;
    if (filledAt !== undefined && metadata.offset > filledAt + FIFO_SEARCH_OFFSETS) return 'refuse';
    const { now, byKey, maxAttempts, matches } = this.#rules;
    const { part, leaseId } = this.#holderOf(metadata.offset);
    if (part && !isAvailable(part, now)) return this.#pass(metadata);
    if (!matches(metadata)) return this.#mayChange(leaseId) ? this.#drop(metadata) : 'refuse';
    if (hasExpired(metadata, now)) return this.#mayChange(leaseId) ? this.#expire(metadata) : 'refuse';
    if (!this.#keys.admits(metadata)) return this.#pass(metadata);

    const attemptsLeft =
      part?.state === 'held' ? maxAttempts - metadata.priorAttempts - part.attempt : Number.POSITIVE_INFINITY;
    if (attemptsLeft <= 0 && !this.#unstarted.has(metadata.offset)) {
      if (!this.#mayChange(leaseId)) return 'refuse';
      this.dying.push(metadata);
      this.#keys.leaveOut(metadata);
      return this.#drop(metadata);
    }
    if (attemptsLeft <= 1 && (this.hasMessages || this.#budget.defersIsolated)) {
      this.deferredIsolated = true;
      // Any other pull reaches new messages in a selection of their own.
      return byKey ? this.#pass(metadata) : 'refuse';
    }
    if (part && this.#isFarFromTaken(metadata)) return this.#pass(metadata);
    if (!this.#keys.takes(metadata, attemptsLeft <= 1)) return this.#pass(metadata);
    return this.#fits(metadata) && this.#mayChange(leaseId) ? this.#take(metadata, attemptsLeft) : 'refuse';
  }

  /** Call this after the last offer. An SQS FIFO receive may have gathered too many, and keeps those of the first keys. */
  finish(): void {
    if (this.taken.length <= this.#budget.messages) return;
    const byKey = [...groupBy(this.taken.splice(0), ({ orderingKey }) => orderingKey).values()].flat();
    this.passed.push(...byKey.splice(this.#budget.messages));
    this.taken.push(...byKey.sort((a, b) => a.offset - b.offset));
  }

  /** Messages are offered in order, so the runs that end before one are not needed again. */
  #holderOf(offset: number): Partial<LeasedRun> {
    while ((this.#leasedRuns.at(-1)?.to ?? Number.POSITIVE_INFINITY) <= offset) this.#leasedRuns.pop();
    const run = this.#leasedRuns.at(-1);
    return run && run.from <= offset ? run : {};
  }

  /** Counts the lease among those that the write changes, and returns whether one write can change them all. */
  #mayChange(leaseId: string | undefined): boolean {
    return !leaseId || this.#touchedLeases.add(leaseId).size <= LEASES_PER_WRITE;
  }

  /** Loading a lease lists the slots between its messages, so waiting messages that lie far apart go in separate leases. */
  #isFarFromTaken({ slot }: MessageMetadata): boolean {
    return slot - (this.taken[0]?.slot ?? slot) > limits.orderedLookaheadMessages;
  }

  #addedBatchBytes({ slot, batchBytes }: MessageMetadata): number {
    return slot === this.taken.at(-1)?.slot ? 0 : batchBytes;
  }

  #fits(metadata: MessageMetadata): boolean {
    return (
      !this.hasMessages ||
      (this.#bytes + metadata.responseBytes <= this.#budget.bytes &&
        this.#batchBytes + this.#addedBatchBytes(metadata) <= limits.orderedLookaheadBytes)
    );
  }

  #take(metadata: MessageMetadata, attemptsLeft: number): OfferAnswer {
    this.isolated = attemptsLeft <= 1;
    this.repeatsAttempt = attemptsLeft <= 0;
    this.#bytes += metadata.responseBytes;
    this.#batchBytes += this.#addedBatchBytes(metadata);
    this.taken.push(metadata);
    if (metadata.orderingKey === this.taken[0]?.orderingKey) this.#takenOfFirstKey++;
    const count = this.#budget.sqsFifo && this.#rules.ordered ? this.#takenOfFirstKey : this.taken.length;
    return this.isolated || count >= this.#budget.messages ? 'last' : 'more';
  }

  #pass(metadata: MessageMetadata): OfferAnswer {
    if (this.passed.length === limits.orderedLookaheadMessages) {
      this.limit = 'lookahead';
      return 'refuse';
    }
    this.passed.push(metadata);
    this.#keys.leaveOut(metadata);
    return 'more';
  }

  #expire(metadata: MessageMetadata): 'more' {
    this.expired.push(metadata);
    return this.#drop(metadata);
  }

  #drop({ offset }: MessageMetadata): 'more' {
    this.#droppedEnd = offset + 1;
    return 'more';
  }
}
