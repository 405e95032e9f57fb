import { groupBy } from '../lib/collections.ts';
import { type Lease, offsetsOf } from './cursor.ts';
import { type LeaseSummary, type NodeRef, type Tombstone, withTombstones } from './lease-summary.ts';

/*
 * The leases that have spilled from a cursor are in a copy-on-write tree, ordered by their `start`. A node is never
 * changed, and the cursor names the root. So one read of the cursor is a consistent view of all its leases, and every
 * change to a lease is still one conditional write of the cursor.
 *
 * It is a buffered tree (a Bε-tree): new leases and tombstones wait in a node until there are enough of them for one
 * child. That keeps the writes for each lease low, in whatever order the leases end.
 *
 * A cursor cannot simply list its unfinished offsets, because 100,000 scattered offsets take over 100 KB. Each pointer
 * in the tree summarises its subtree, so lag, retention and idle pulls read few nodes.
 */

export interface LeaseNode {
  readonly leases: readonly Lease[];
  /** In the order of their `start`. */
  readonly children: readonly NodeRef[];
}

export const EMPTY_NODE: LeaseNode = { leases: [], children: [] };

/** When leases spill, and the size of the nodes. The simulation shrinks these, so that a few leases fill a deep tree. */
export interface SpillSizes {
  /** A cursor with no tree starts one when its leases take this much. */
  readonly firstSpillBytes: number;
  /** A cursor with a tree spills again when its leases and tombstones take this much. */
  readonly spillBytes: number;
  /** Fewer leases and tombstones than this are not worth a spill, however large they are. */
  readonly spillEntries: number;
  /** The leases and tombstones of one node. */
  readonly bufferBytes: number;
  readonly children: number;
}

/** A cursor that spills stays within two write units, and a node within one read unit. */
export const SPILL_SIZES: SpillSizes = {
  firstSpillBytes: 2800,
  spillBytes: 1700,
  spillEntries: 16,
  bufferBytes: 3200,
  children: 12,
};

export function summaryOf({ parts }: Lease): LeaseSummary {
  const { size, first, end } = offsetsOf(parts);
  const deadlines = parts.map(({ deadline }) => deadline);
  return {
    leases: 1,
    messages: size,
    first,
    end,
    slot: Math.min(...parts.map(({ slot }) => slot)),
    earliestDeadline: Math.min(...deadlines),
    latestDeadline: Math.max(...deadlines),
  };
}

export function tombstoneOf({ id, start, parts }: Lease): Tombstone {
  return { id, start, messages: offsetsOf(parts).size };
}

/** The child that a lease with this `start` belongs under. */
export function childFor({ children }: LeaseNode, start: number): NodeRef | undefined {
  return children.findLast((child) => child.start <= start) ?? children[0];
}

/** The node without these leases. A tombstone for a lease that is further down is left with the child that has it. */
export function withoutLeases(node: LeaseNode, tombstones: readonly Tombstone[]): LeaseNode {
  if (tombstones.length === 0) return node;
  const [removed, own] = [new Set(tombstones.map(({ id }) => id)), new Set(node.leases.map(({ id }) => id))];
  const byChild = groupBy(
    tombstones.filter(({ id }) => !own.has(id)),
    ({ start }) => childFor(node, start),
  );
  return {
    leases: node.leases.filter(({ id }) => !removed.has(id)),
    children: node.children.map((child) => withTombstones(child, byChild.get(child))),
  };
}
