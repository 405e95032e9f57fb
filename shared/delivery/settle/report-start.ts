import type { Context } from '../../context/context.ts';
import { type NewLease, offsetsOf } from '../../model/cursor.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import { leaseOf } from '../../model/receipt.ts';
import type { GroupRecord } from '../../model/records.ts';
import { changeCursor } from '../../storage/cursors.ts';
import { CONFLICT } from '../../storage/retry-on-conflict.ts';
import { readCursor } from '../cursor/load-spilled.ts';
import { spillAfterWrite } from '../cursor/spill-leases.ts';
import { ack } from './ack.ts';
import { changeTogether, cursorOf, heldIn, holdersOf } from './change-leases.ts';
import { settleReceipts } from './settle-receipts.ts';

/*
 * A pull counts an attempt for every message that it returns, including those that the consumer only prefetches and
 * those in a response that is lost. If that was a message's last attempt, the expiry of its lease would make a dead
 * letter of a message that no handler has seen.
 *
 * So a consumer may pull with `reportsStarts`. A lease of its own that can hold a last attempt then has a `started`
 * set. When the lease expires, a last attempt in that set becomes a dead letter. One outside the set is delivered again
 * under the same attempt number, and isolated: it may have killed its worker before the start could be reported.
 *
 * If `maxAttempts` is lowered during a lease, messages with no attempts left become dead letters, started or not.
 */

/**
 * Settles the acks, and records that handlers have the other messages. Returns the stale receipts of both kinds. A
 * start is stale once its message has left the lease, whatever became of the message.
 */
export async function start(
  context: Context,
  group: GroupRecord,
  request: { readonly receipts: readonly string[]; readonly ack?: readonly string[] | undefined },
): Promise<string[]> {
  const staleAcks = request.ack?.length ? await ack(context, group, request.ack) : [];
  return [...staleAcks, ...(await recordStarts(context, group, request.receipts))];
}

function recordStarts(context: Context, group: GroupRecord, receipts: readonly string[]): Promise<string[]> {
  return settleReceipts(context, group, { receipts }, (_group, { ordered }, all) =>
    changeTogether(context, all, async (leases) => {
      const ref = cursorOf(leases);
      const cursor = await readCursor(context, ref, holdersOf(leases));
      const stale = leases.map((leaseReceipts) => leaseReceipts.offsets.subtract(heldIn(cursor, leaseReceipts)));
      const changed = new Map<string, NewLease>();
      for (const leaseReceipts of leases) {
        const lease = leaseOf(cursor, leaseReceipts);
        const held = heldIn(cursor, leaseReceipts);
        if (!lease?.started || held.subtract(lease.started).isEmpty) continue;
        const before = changed.get(lease.id)?.started ?? lease.started.intersect(offsetsOf(lease.parts));
        changed.set(lease.id, { ...lease, started: OffsetSet.union([before, held]) });
      }
      if (!cursor || changed.size === 0) return stale;
      const change = { read: cursor, leases: changed, advance: undefined, expired: 0, ordered: false };
      const written = await changeCursor(context, ref, change);
      if (typeof written === 'string') return CONFLICT;
      await spillAfterWrite(context, { ref, cursor: written, ordered });
      return stale;
    }),
  );
}
