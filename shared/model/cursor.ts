import { limits } from '../contract/limits.ts';
import type { LeaseSummary, NodeRef } from './lease-summary.ts';
import { OffsetSet } from './offset-set.ts';
import type { Position } from './records.ts';

/**
 * Every offset below a cursor's `next` is finished, unless a lease has it in one of these states:
 *
 * - `held`: delivered to a consumer. An ack finishes it. After its deadline, a pull leases it again, or makes it
 * `dying` if it has no attempts left.
 * - `returned`: released, or nacked in an ordered or broadcast subscription. A pull leases it again after its deadline.
 * - `retrying`: nacked, or released with a delay. It finishes once a timer in the fail topic has a copy, due at its deadline.
 * - `dying`: rejected, or nacked on its last attempt. It finishes once its dead letter is written.
 * - `blocking`: like `dying`, with `blockOnDeadLetter`. It becomes `blocked` once its dead letter is written.
 * - `blocked`: blocks its key. A redrive makes it `returned`; a discard or its deadline finishes it.
 *
 * docs/internals/architecture.md has the diagram.
 */
export type LeaseState = 'held' | 'returned' | 'retrying' | 'dying' | 'blocking' | 'blocked';

export interface LeasePart {
  readonly state: LeaseState;
  /** The offsets that are not yet acked. */
  readonly offsets: OffsetSet;
  /** Deliveries from this cursor so far. */
  readonly attempt: number;
  readonly deadline: number;
  /** At or before the slot of its first offset. */
  readonly slot: number;
}

export interface NewLease {
  readonly id: string;
  /** Fixed for the lease's life, and no greater than its offsets. */
  readonly start: number;
  /** A digest of its consumer's name; empty where it has none. */
  readonly member: string;
  /** The reason to store on its dead letters. */
  readonly reason: string;
  /** The offsets whose start its consumer has reported. Absent where starts are not reported; see report-start.ts. */
  readonly started?: OffsetSet | undefined;
  readonly parts: readonly LeasePart[];
}

export interface Lease extends NewLease {
  /** The lease as it was read, for the conditions of writes. */
  readonly stored: { readonly encoded: string; readonly acks: ReadonlySet<string> | undefined; readonly bytes: number };
  /** It was loaded from the cursor's lease tree. A change brings it back into the cursor. */
  readonly spilled?: true;
}

export interface SpillState {
  /** The number of spills in this epoch. */
  readonly generation: number;
  /** The tree of spilled leases (`lease-tree.ts`), with the tombstones that wait in the cursor. */
  readonly root?: NodeRef | undefined;
  /** When a request began the next spill. */
  readonly claimedAt?: number | undefined;
}

/** Where the keys of a fair subscription are in taking turns. Of its cursors, the one with the highest count is right. */
export interface Turn {
  readonly count: number;
  /** Of the key that was served last. */
  readonly keyHash: number;
}

export interface Cursor {
  /** Bumped by a seek. */
  readonly epoch: number;
  /** Bumped by each choice among keys. */
  readonly version: number;
  /** The first offset never leased. */
  readonly next: number;
  /** At or before the slot of `next`. */
  readonly slot: number;
  /** Those in the cursor's own item, and the spilled ones that have been loaded (`load-spilled.ts`). */
  readonly leases: readonly Lease[];
  /** The spilled leases that have not been loaded. They are all `held`. */
  readonly unloaded: readonly LeaseSummary[];
  readonly spill: SpillState;
  /** Every slot below `below` was reserved by `notedAt`. */
  readonly hole?: { readonly notedAt: number; readonly below: number } | undefined;
  readonly expired: number;
  readonly skipped: number;
  readonly seekId?: string | undefined;
  readonly turn?: Turn | undefined;
}

/** One conditional write. */
export interface CursorChange {
  readonly read: Cursor;
  /** By id; undefined removes one. */
  readonly leases: ReadonlyMap<string, NewLease | undefined>;
  readonly advance: Position | undefined;
  readonly expired: number;
  readonly ordered: boolean;
  readonly turn?: Turn | undefined;
}

/**
 * The pending lease has no consumer and no receipts. It holds all the messages that wait in the cursor, to keep the
 * item small.
 */
export const PENDING_LEASE_ID = 'pool';
export const LEASE_ID_CHARACTERS = 8;
const PENDING_LEASE_BYTES = 16 * 1024;
/** About what a tombstone takes in an item. */
export const TOMBSTONE_BYTES = 16;

/** A condition on more leases than this could pass DynamoDB's 4 KB for an expression. */
export const LEASES_PER_WRITE = 20;

export function cursorAt({ offset, slot }: Position): Cursor {
  return {
    epoch: 0,
    version: 0,
    next: offset,
    slot,
    leases: [],
    unloaded: [],
    spill: { generation: 0 },
    expired: 0,
    skipped: 0,
  };
}

export function partsOf(cursor: Cursor): LeasePart[] {
  return cursor.leases.flatMap(({ parts }) => parts);
}

export function offsetsOf(parts: readonly LeasePart[]): OffsetSet {
  return OffsetSet.union(parts.map(({ offsets }) => offsets));
}

/** The leased offsets whose consumer reports starts, and has not reported theirs. */
export function unstartedIn({ leases }: Cursor): OffsetSet {
  return OffsetSet.union(leases.flatMap(({ parts, started }) => (started ? [offsetsOf(parts).subtract(started)] : [])));
}

export function isAvailable({ state, deadline }: LeasePart, now: number): boolean {
  return (state === 'held' || state === 'returned') && deadline <= now;
}

export function isMoving({ state }: LeasePart): boolean {
  return state === 'retrying' || state === 'dying' || state === 'blocking';
}

/**
 * The oldest unfinished offset, or `next`. Retention must keep the log from here. With unloaded leases it may be too
 * low; see `loadOldest`.
 */
export function oldestUnfinished(cursor: Cursor): Position {
  const parts = partsOf(cursor);
  return {
    offset: Math.min(
      lowest(cursor.next, parts, ({ offsets }) => offsets.first),
      lowest(cursor.next, cursor.unloaded, ({ first }) => first),
    ),
    slot: lowest(cursor.slot, [...parts, ...cursor.unloaded], ({ slot }) => slot),
  };
}

/** `Math.min`, for more items than a call can take as arguments. */
function lowest<T>(highest: number, items: readonly T[], figure: (item: T) => number): number {
  return items.reduce((least, item) => Math.min(least, figure(item)), highest);
}

/** What has yet to be finished below `end`, apart from the messages of unloaded leases. */
export function unfinishedBelow(cursor: Cursor, end: number): OffsetSet {
  return OffsetSet.union([offsetsOf(partsOf(cursor)), OffsetSet.range(cursor.next, end)]);
}

function bytesOf(leases: readonly Lease[]): number {
  return leases.reduce((sum, { stored, spilled }) => sum + (spilled ? 0 : stored.bytes), 0);
}

/** What the cursor's item spends on tombstones, and on leases other than the pending one. */
export function leaseBytes({ leases, spill }: Cursor): number {
  const tombstones = spill.root?.tombstones.length ?? 0;
  return bytesOf(leases.filter(({ id }) => id !== PENDING_LEASE_ID)) + TOMBSTONE_BYTES * tombstones;
}

/** Whether the cursor is too large to lease new messages. DynamoDB bills every update by the size of the whole item. */
export function isFull(cursor: Cursor, cursorBytes: number = limits.cursorBytes): boolean {
  return leaseBytes(cursor) >= cursorBytes || pendingBytes(cursor) >= PENDING_LEASE_BYTES;
}

export function pendingBytes({ leases }: Cursor): number {
  return bytesOf(leases.filter(({ id }) => id === PENDING_LEASE_ID));
}

/** Whether unexpired leases alone fill the cursor. Then not even a waiting message is leased until some of them end. */
export function atInFlightLimit({ leases }: Cursor, now: number, cursorBytes: number = limits.cursorBytes): boolean {
  const live = leases.filter(({ parts }) => parts.some(({ state, deadline }) => state === 'held' && deadline > now));
  return bytesOf(live) >= cursorBytes;
}

export interface CursorRef {
  readonly subscriptionId: string;
  /** Whether the partition is the fail topic's. */
  readonly retries: boolean;
  readonly partition: number;
  /** The id of a broadcast member. */
  readonly memberId?: string | undefined;
}
