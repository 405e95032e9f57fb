// A pull drops the expired messages that it meets. Where nobody pulls, they would count as lag and hold retention, so a
// job drops them: it makes a pull's selections with no room, which end at the first message that could be delivered.
import { resolveSubscriptions } from '../../catalog/resolved-subscription.ts';
import {
  cursorOwnersOf,
  type SubscriptionPartition,
  subscriptionPartitionOf,
} from '../../catalog/subscription-partitions.ts';
import type { Context } from '../../context/context.ts';
import type { GroupLag } from '../../contract/positions.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { shuffled } from '../../lib/random.ts';
import { LEASES_PER_WRITE } from '../../model/cursor.ts';
import type { GroupRecord } from '../../model/records.ts';
import { putCursor } from '../../storage/cursors.ts';
import { withSpilled } from '../cursor/load-spilled.ts';
import { maintainCursor } from '../cursor/maintain-cursor.ts';
import { type PartitionSnapshot, readSnapshot } from '../cursor/partition-snapshot.ts';
import { leaseByOffset } from './lease-by-offset.ts';
import { leaseNewMessages, selectNewMessages } from './lease-new-messages.ts';
import type { LeaseRequest } from './lease-request.ts';
import { type Selection, selectRedeliveries } from './select-messages.ts';

/** For one group in one run of the job. */
const BUDGET_MS = 5000;
const WRITES_PER_CURSOR = 200;
const CURSORS_AT_ONCE = 4;

/** Drops the expired messages at the front of a group's backlog, and returns whether it changed anything. */
export async function dropExpired(
  context: Context,
  group: GroupRecord,
  { partitions = [], failPartitions = [] }: Partial<Pick<GroupLag, 'partitions' | 'failPartitions'>>,
): Promise<boolean> {
  const rows = [...partitions, ...failPartitions].filter(({ hasExpiry, lag, inFlight }) => hasExpiry && lag > inFlight);
  if (rows.length === 0) return false;
  const stopAt = context.clock.now() + BUDGET_MS;
  const [subscriptions, owners] = await Promise.all([
    resolveSubscriptions(context, group),
    cursorOwnersOf(context, group),
  ]);
  const waiting = rows.flatMap(({ topic, partition, member }) =>
    subscriptions
      .filter((resolved) => topic === resolved.topic.name || topic === resolved.failTopic.name)
      .flatMap((resolved) =>
        owners
          .filter((owner) => owner?.name === member)
          .map((owner) => subscriptionPartitionOf(resolved, owner, topic === resolved.failTopic.name, partition)),
      ),
  );
  const drop = (each: SubscriptionPartition): Promise<boolean> => dropFromCursor(context, each, stopAt);
  return (await inParallel(shuffled(context.random, waiting), drop, CURSORS_AT_ONCE)).some(Boolean);
}

async function dropFromCursor(context: Context, partition: SubscriptionPartition, stopAt: number): Promise<boolean> {
  let writes = 0;
  for (; writes < WRITES_PER_CURSOR && context.clock.now() < stopAt; writes++) {
    const snapshot = await readSnapshot(context, partition);
    if (!snapshot || !(await dropSome(context, snapshot, stopAt))) break;
  }
  return writes > 0;
}

/** Makes at most one change to the cursor, and returns whether there may be more to do. */
async function dropSome(context: Context, read: PartitionSnapshot, stopAt: number): Promise<boolean> {
  if (!read.stored) {
    await putCursor(context, read.ref, read.cursor);
    return true;
  }
  const now = context.clock.now();
  const snapshot = await withSpilled(context, read, {
    mayMatch: ({ earliestDeadline }) => earliestDeadline <= now,
    limit: LEASES_PER_WRITE,
  });
  if (await maintainCursor(context, snapshot, now)) return true;
  const noRoom = { messages: 1, bytes: 0, empty: false, defersIsolated: false, fillUntil: stopAt, searchUntil: stopAt };
  const request: LeaseRequest = {
    ...{ leaseId: '', member: '', leaseMs: 0, hadConflict: false, piggybackedAck: undefined, choice: undefined },
    now,
    budget: noRoom,
  };
  // Only a pull makes dead letters of leases that ran out.
  const drops = ({ selector }: Selection): boolean => selector.expired.length > 0 && selector.dying.length === 0;
  const again = await selectRedeliveries(context, snapshot, request);
  if (again && drops(again)) return (await leaseByOffset(context, snapshot, request, again)).outcome === 'wrote';
  const fresh = await selectNewMessages(context, snapshot, request);
  return drops(fresh) && (await leaseNewMessages(context, snapshot, request, fresh)).outcome === 'wrote';
}
