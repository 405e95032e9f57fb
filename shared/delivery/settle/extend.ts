import type { Context } from '../../context/context.ts';
import type { MemberReport } from '../../contract/members.ts';
import { CursorUpdate } from '../../model/cursor-update.ts';
import type { GroupRecord } from '../../model/records.ts';
import { changeCursor } from '../../storage/cursors.ts';
import { CONFLICT } from '../../storage/retry-on-conflict.ts';
import { wakeOneMember } from '../../wakeups/wake.ts';
import { readCursor } from '../cursor/load-spilled.ts';
import { spillAfterWrite } from '../cursor/spill-leases.ts';
import { changeTogether, cursorOf, heldIn, holdersOf } from './change-leases.ts';
import { settleReceipts, staleIn } from './settle-receipts.ts';

/** Deadlines are rounded up to a multiple of this, so that messages extended one by one share a lease part. */
const DEADLINE_STEP_MS = 250;

export interface ExtendRequest {
  readonly receipts: readonly string[];
  readonly leaseSeconds: number;
  readonly report?: MemberReport | undefined;
}

/** Moves the deadline of these messages, and of no other in their lease. Returns the stale receipts. */
export async function extend(context: Context, group: GroupRecord, request: ExtendRequest): Promise<string[]> {
  const step = DEADLINE_STEP_MS * Math.ceil(request.leaseSeconds / 10);
  let shortens = false;
  const staleReceipts = await settleReceipts(context, group, request, (_group, { ordered }, all) =>
    changeTogether(context, all, async (leases) => {
      const ref = cursorOf(leases);
      const cursor = await readCursor(context, ref, holdersOf(leases));
      const stale = leases.map((leaseReceipts) => staleIn(cursor, leaseReceipts));
      if (!cursor) return stale;
      const now = context.clock.now();
      const deadline = step === 0 ? 0 : Math.ceil((now + request.leaseSeconds * 1000) / step) * step;
      const update = new CursorUpdate(cursor);
      // Extending an expired lease puts its keys in flight again, so a concurrent ordered pull must conflict with this
      // write.
      let revives = false;
      for (const leaseReceipts of leases) {
        const parts = update.take(heldIn(cursor, leaseReceipts));
        update.give(
          parts.map((part) => ({ ...part, deadline })),
          leaseReceipts.id,
        );
        shortens ||= parts.some((part) => part.deadline > deadline);
        revives ||= ordered && parts.some((part) => part.deadline <= now);
      }
      if (update.isEmpty) return stale;
      const written = await changeCursor(context, ref, update.toChange(revives));
      if (typeof written === 'string') return CONFLICT;
      await spillAfterWrite(context, { ref, cursor: written, ordered });
      return stale;
    }),
  );
  // A waiting member expects nothing before the old deadline.
  if (shortens) await wakeOneMember(context, group);
  return staleReceipts;
}
