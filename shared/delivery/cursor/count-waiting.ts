import { sumOf } from '../../lib/collections.ts';
import { isAvailable, partsOf } from '../../model/cursor.ts';
import type { PartitionSnapshot } from './partition-snapshot.ts';

/** The messages that nobody holds, judging only by the head and the leases in the cursor. */
export function countWaiting({ cursor, log }: PartitionSnapshot, now: number): number {
  const again = partsOf(cursor).filter((part) => isAvailable(part, now));
  return Math.max(0, log.head.nextOffset - cursor.next) + sumOf(again, ({ offsets }) => offsets.size);
}
