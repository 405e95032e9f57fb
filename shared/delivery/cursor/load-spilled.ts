import type { Context } from '../../context/context.ts';
import { type Cursor, type CursorRef, offsetsOf, partsOf } from '../../model/cursor.ts';
import { type LeaseQuery, searchTree } from '../../model/lease-tree-search.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import { cursorName, getCursor } from '../../storage/cursors.ts';
import { getHeads } from '../../storage/heads.ts';
import { damagedItem } from '../../storage/offset-encoding.ts';
import { CONFLICT, retryOnConflict } from '../../storage/retry-on-conflict.ts';
import { LeaseNodeStore, TreeReplacedError } from './lease-node-store.ts';
import type { PartitionSnapshot } from './partition-snapshot.ts';

const SPILL_MEMORY_MS = 10 * 60_000;

/** Whether the cursor had spilled leases when this process last looked. It is only a hint. */
export function wasSpilled(context: Context, ref: CursorRef): boolean {
  return context.caches.spilledCursors.get(cursorName(ref), SPILL_MEMORY_MS) === true;
}

/**
 * The cursor with those of its spilled leases that match, among its `leases`, in place of any loaded before. It reads
 * nothing for a cursor that has none. If the tree has been replaced meanwhile, the result is of a later read.
 *
 * An ack loads its own leases, and an unordered pull loads up to 20 expired ones. A seek, a leave and a pull by key
 * load all, at about one read unit for 70 leases. That is why ordered subscriptions have a lower limit on open leases.
 */
export async function loadSpilled(context: Context, ref: CursorRef, read: Cursor, query: LeaseQuery): Promise<Cursor> {
  const hasTree = read.spill.root !== undefined;
  if (hasTree || read.spill.generation > 0) context.caches.spilledCursors.set(cursorName(ref), hasTree);
  if (!hasTree) return read;
  let cursor = read;
  let nodes = new LeaseNodeStore(context, { ref, epoch: cursor.epoch });
  return retryOnConflict(context, 'this partition', async () => {
    const { epoch, spill } = cursor;
    if (!spill.root) return cursor;
    const own = cursor.leases.filter(({ spilled }) => !spilled);
    try {
      const { leases, unloaded } = await searchTree(spill.root, query, (refs) => nodes.read(refs));
      return { ...cursor, leases: own.concat(leases), unloaded };
    } catch (error) {
      if (!(error instanceof TreeReplacedError)) throw error;
    }
    context.logEvent('lease tree replaced under a reader');
    const later = await getCursor(context, ref);
    // The cursor has been deleted with its tree, so any write that is based on this will be refused.
    if (!later) return { ...cursor, leases: own, unloaded: [] };
    if (later.epoch !== epoch) nodes = new LeaseNodeStore(context, { ref, epoch: later.epoch });
    else if (later.spill.generation === spill.generation) throw damagedItem();
    cursor = later;
    return CONFLICT;
  });
}

/** Reads a cursor, with the spilled leases that match. */
export async function readCursor(context: Context, ref: CursorRef, query: LeaseQuery): Promise<Cursor | undefined> {
  const cursor = await getCursor(context, ref);
  return cursor && loadSpilled(context, ref, cursor, query);
}

/** Like `loadSpilled`, for a snapshot. */
export async function withSpilled(
  context: Context,
  snapshot: PartitionSnapshot,
  query: LeaseQuery,
): Promise<PartitionSnapshot> {
  return withCursor(context, snapshot, await loadSpilled(context, snapshot.ref, snapshot.cursor, query));
}

/** The snapshot with a later version of its cursor, and a head that is not behind that. */
export async function withCursor(
  context: Context,
  snapshot: PartitionSnapshot,
  cursor: Cursor,
): Promise<PartitionSnapshot> {
  if (cursor === snapshot.cursor) return snapshot;
  const { log } = snapshot;
  const [head = log.head] = cursor.next > log.head.nextOffset ? await getHeads(context, [log]) : [];
  return { ...snapshot, cursor, log: { ...log, head } };
}

/** Loads the lease with the oldest unfinished offset from `from` on, and also the leases for which `also` is true. */
export async function loadOldest(
  context: Context,
  ref: CursorRef,
  read: Cursor,
  { from = 0, also }: { from?: number; also?: LeaseQuery['mayMatch'] } = {},
): Promise<Cursor> {
  let cursor = read;
  for (let bound = from; cursor.spill.root; ) {
    const mayMatch: LeaseQuery['mayMatch'] = (summary) =>
      (summary.first <= bound && summary.end > from) || (also?.(summary) ?? false);
    cursor = await loadSpilled(context, ref, cursor, { mayMatch });
    const oldest = offsetsOf(partsOf(cursor)).subtract(OffsetSet.range(0, from)).first;
    bound = cursor.unloaded.reduce((least, { first, end }) => (end > from ? Math.min(least, first) : least), oldest);
    if (bound === oldest) break;
  }
  return cursor;
}
