import { hasCode } from '../contract/errors.ts';
import { groupBy } from '../lib/collections.ts';
import { inParallel } from '../lib/concurrency.ts';
import type { Cursor, CursorChange, CursorRef, Lease, NewLease } from '../model/cursor.ts';
import type { NodeRef, Tombstone } from '../model/lease-summary.ts';
import { tombstoneOf } from '../model/lease-tree.ts';
import type { OffsetSet } from '../model/offset-set.ts';
import type { PartitionRef } from '../model/partitions.ts';
import type { StorageContext } from './context.ts';
import { encodeLease, leaseAttributes, toCursor } from './cursor-item.ts';
import { type Changes, type Clause, compare, type Item, is, itemAbsent } from './expression.ts';
import { LaterFormatError } from './format.ts';
import { type Head, headKey, toHead } from './heads.ts';
import { formatNodeRef, formatTombstone } from './node-ref-encoding.ts';
import { formatOffsets } from './offset-encoding.ts';
import type { Key } from './table.ts';

/** `unanswered`: it may have been applied, or may yet be. */
export type CursorWrite = Cursor | 'refused' | 'unanswered';

export function cursorKey({ subscriptionId, retries, partition, memberId }: CursorRef): Key {
  return { pk: `cursor#${subscriptionId}#${retries ? 'f' : ''}${partition}`, sk: memberId ?? '-' };
}

/** Identifies a cursor as text. Stored ids are derived from it, so its format must never change. */
export function cursorName(ref: CursorRef): string {
  const { pk, sk } = cursorKey(ref);
  return `${pk} ${sk}`;
}

export async function getCursor(context: StorageContext, ref: CursorRef): Promise<Cursor | undefined> {
  const item = await context.storage.state.get(cursorKey(ref));
  return item && toCursor(item);
}

/** From this many members of a broadcast group on, a query is cheaper: it bills their cursors' total size, not each. */
const QUERIED_CURSORS = 8;

/** One batch read, and a query for each partition of a large broadcast group. A cursor may turn out to be ahead of the head that was read beside it. */
export async function getHeadsAndCursors(
  context: StorageContext,
  pairs: readonly { readonly log: PartitionRef; readonly ref: CursorRef }[],
  eventual = false,
): Promise<{ head: Head | undefined; cursor: Cursor | undefined }[]> {
  const wanted = pairs.flatMap(({ log, ref }) => [headKey(log), cursorKey(ref)]);
  const nameOf = (key: Key | undefined): string => `${key?.pk} ${key?.sk}`;
  const distinct = [...new Map(wanted.map((key) => [nameOf(key), key])).values()];
  const { state } = context.storage;
  const byPartitionKey = [...groupBy(distinct, ({ pk }) => pk)];
  const crowded = byPartitionKey.filter(([, keys]) => keys.length >= QUERIED_CURSORS).map(([pk]) => pk);
  const single = byPartitionKey.flatMap(([, keys]) => (keys.length < QUERIED_CURSORS ? keys : []));
  const items = await state.getMany(single, eventual);
  const byName = new Map(single.map((key, index) => [nameOf(key), items[index]]));
  await inParallel(crowded, async (pk) => {
    for await (const item of state.each({ pk, eventual })) byName.set(nameOf(item as Key), item);
  });
  return pairs.map((_, index) => {
    const cursor = byName.get(nameOf(wanted[2 * index + 1]));
    return { head: toHead(byName.get(nameOf(wanted[2 * index]))), cursor: cursor && toCursor(cursor) };
  });
}

/** Writes a cursor with no leases, over the one of `replacedEpoch`, or, for undefined, where there is none. */
export function putCursor(
  context: StorageContext,
  ref: CursorRef,
  cursor: Cursor,
  replacedEpoch?: number,
): Promise<boolean> {
  const { epoch, version, next, slot, expired, skipped, seekId } = cursor;
  const item = { ...cursorKey(ref), epoch, version, next, slot, expired, skipped, seekId };
  return context.storage.state.put(item, [replacedEpoch === undefined ? itemAbsent : is('epoch', replacedEpoch)]);
}

type LeaseName = Pick<NewLease, 'id' | 'start'>;

/** Checks the start too, because a delayed duplicate of a pull's write can recreate a lease id over other offsets. */
function leaseExists({ id, start }: LeaseName): Clause {
  return is(leaseAttributes(id).start, start);
}

/**
 * Nothing has spilled since the cursor was read. A write that opens a lease needs this too: it can check only in the
 * cursor that its id is new.
 */
function sameGeneration({ spill }: Cursor): Clause {
  return is('generation', spill.generation || undefined);
}

function without({ id }: LeaseName): Item {
  const names = leaseAttributes(id);
  return { [names.start]: undefined, [names.encoded]: undefined, [names.acks]: undefined };
}

interface NextOffsetsLease {
  readonly read: Cursor;
  readonly lease: NewLease;
  readonly span: number;
  readonly latestStart: number;
  readonly slot: number;
  /** A lease of the same epoch that is acknowledged whole, and is removed by this write. */
  readonly finished: LeaseName | undefined;
  /** How many messages of the span are left out of the lease because they have expired. */
  readonly expired: number;
}

/**
 * Leases `span` offsets from the cursor's current `next`, provided that is at most `latestStart`. The condition
 * includes nothing that another consumer's lease or ack changes, so consumers do not conflict. `lease.start` is only
 * the base of the lease's offsets.
 */
export function leaseNextOffsets(
  context: StorageContext,
  ref: CursorRef,
  request: NextOffsetsLease,
): Promise<CursorWrite> {
  const { read, lease, span, latestStart, slot, finished, expired } = request;
  const names = leaseAttributes(lease.id);
  const changes = {
    copy: { [names.start]: 'next' },
    set: { [names.encoded]: encodeLease(lease), slot, ...(finished && without(finished)) },
    add: { next: span, ...(expired > 0 && { expired }) },
  };
  const idIsNew = is(names.start, undefined);
  const when = [is('epoch', read.epoch), sameGeneration(read), idIsNew, compare('next', '<=', latestStart)];
  return write(context, ref, changes, finished ? [...when, leaseExists(finished)] : when);
}

/** Applies a change if the epoch, and whatever else it touches, are as they were read. */
export function changeCursor(context: StorageContext, ref: CursorRef, change: CursorChange): Promise<CursorWrite> {
  const { read, advance, ordered, turn } = change;
  const set: Item = turn ? { turn: turn.count, turnKey: turn.keyHash } : {};
  const when: Clause[] = [is('epoch', read.epoch)];
  let dependsOnTree = false;
  for (const [id, lease] of change.leases) {
    const names = leaseAttributes(id);
    const before = read.leases.find((candidate) => candidate.id === id);
    if (before?.spilled) {
      when.push(is(names.tombstone, undefined));
      set[names.tombstone] = formatTombstone(tombstoneOf(before));
    } else {
      when.push(is(names.encoded, before?.stored.encoded));
      if (before) when.push(is(names.acks, before.stored.acks));
    }
    dependsOnTree ||= before ? before.spilled === true : Boolean(lease?.member);
    Object.assign(set, {
      [names.start]: lease?.start,
      [names.encoded]: lease && encodeLease(lease),
      [names.acks]: undefined,
    });
  }
  if (dependsOnTree) when.push(sameGeneration(read));
  if (advance) {
    when.push(is('next', read.next));
    Object.assign(set, { next: advance.offset, slot: advance.slot });
  }
  if (ordered) {
    when.push(is('version', read.version));
    set.version = read.version + 1;
  }
  return write(context, ref, { set, add: change.expired > 0 ? { expired: change.expired } : {} }, when);
}

/** Marks offsets of a lease finished, or, for `all`, removes it. Undefined if the lease is gone. */
export async function ackInLease(
  context: StorageContext,
  ref: CursorRef,
  lease: LeaseName & { readonly epoch: number },
  offsets: OffsetSet | 'all',
): Promise<Cursor | undefined> {
  const changes =
    offsets === 'all'
      ? { set: without(lease) }
      : { add: { [leaseAttributes(lease.id).acks]: new Set([formatOffsets(offsets.shift(-lease.start))]) } };
  const item = await context.storage.state.update(cursorKey(ref), changes, [
    is('epoch', lease.epoch),
    leaseExists(lease),
  ]);
  return item && toCursor(item);
}

/** Removes the acked offsets that were read from the lease's parts. Acks that arrived since then are kept. */
export async function compactAcks(context: StorageContext, ref: CursorRef, epoch: number, lease: Lease): Promise<void> {
  const names = leaseAttributes(lease.id);
  if (!lease.stored.acks) return;
  const changes = { set: { [names.encoded]: encodeLease(lease) }, subtract: { [names.acks]: lease.stored.acks } };
  await write(context, ref, changes, [is('epoch', epoch), leaseExists(lease), is(names.encoded, lease.stored.encoded)]);
}

export function claimSpill(context: StorageContext, ref: CursorRef, read: Cursor, now: number): Promise<CursorWrite> {
  const when = [is('epoch', read.epoch), sameGeneration(read), is('spillAt', read.spill.claimedAt)];
  return write(context, ref, { set: { spillAt: now } }, when);
}

/** The next version of a cursor's lease tree, whose nodes are written. */
export interface Spill {
  readonly root: NodeRef | undefined;
  /** The leases that it has copies of, as they were read from the cursor. */
  readonly leases: readonly Lease[];
  /** The cursor's tombstones that it has taken in. */
  readonly tombstones: readonly Tombstone[];
}

/** Names the new tree, and drops the copied leases. If `read` shows that one has changed, its copy gets a tombstone. */
export function commitSpill(context: StorageContext, ref: CursorRef, read: Cursor, spill: Spill): Promise<CursorWrite> {
  const tree = spill.root && formatNodeRef(spill.root);
  const set: Item = { tree, generation: read.spill.generation + 1, spillAt: undefined };
  const when = [is('epoch', read.epoch), sameGeneration(read)];
  for (const { id } of spill.tombstones) set[leaseAttributes(id).tombstone] = undefined;
  for (const lease of spill.leases) {
    const names = leaseAttributes(lease.id);
    const current = read.leases.find(({ id, start }) => id === lease.id && start === lease.start);
    if (current && encodeLease(current) === encodeLease(lease)) {
      when.push(leaseExists(current), is(names.encoded, current.stored.encoded), is(names.acks, current.stored.acks));
      Object.assign(set, without(lease));
    } else {
      set[names.tombstone] = formatTombstone(tombstoneOf(lease));
    }
  }
  return write(context, ref, { set }, when);
}

export async function recordHole(
  context: StorageContext,
  ref: CursorRef,
  read: Cursor,
  hole: NonNullable<Cursor['hole']>,
): Promise<void> {
  const set = { holeAt: hole.notedAt, holeBelow: hole.below };
  await write(context, ref, { set }, [is('epoch', read.epoch), is('holeBelow', read.hole?.below)]);
}

async function write(
  context: StorageContext,
  ref: CursorRef,
  changes: Changes,
  when: readonly Clause[],
): Promise<CursorWrite> {
  try {
    const item = await context.storage.state.update(cursorKey(ref), changes, when, false);
    return item ? toCursor(item) : 'refused';
  } catch (error) {
    if (error instanceof LaterFormatError || !hasCode(error, 'unavailable')) throw error;
    context.logEvent('cursor write unanswered', error);
    return 'unanswered';
  }
}
