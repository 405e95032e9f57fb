// A wake-up is a hint to pull. Nothing here throws, and nothing is lost with a wake-up: a waiting consumer pulls every
// two minutes anyway, and the push job wakes a push group within a minute.
//
// Who is woken, within the pacing of pacing.ts:
// - A publish wakes one member of each group for each 50 messages, every broadcast member, and every reader.
//   A timer that fires counts as a publish of one message.
// - A nack, release, leave or shortened lease wakes one member, except in a broadcast group. So does an ack that may
//   free a key under `maxInFlightPerKey`.
// - A member's closed connection wakes two other members.
// - A seek, resume, redrive or change of settings wakes every member.
// - A job that finds a group with work and only waiting members wakes one, or each broadcast member that is behind.
//
// A connection is listed as a waiter under its group and each of its topics. A waiting member sleeps until the next
// lease deadline or timer that its last pull saw. So whatever makes a message available before then must wake a member.

import type { Context } from '../context/context.ts';
import { defaults } from '../contract/limits.ts';
import type { WakeupFrame } from '../contract/wakeups.ts';
import { markActive } from '../jobs/marks.ts';
import { inParallel } from '../lib/concurrency.ts';
import { allowsGroup, type GroupRecord, type TopicRecord } from '../model/records.ts';
import { CATALOG_CACHE_MS } from '../storage/collection.ts';
import type { Waiter } from '../storage/waiters.ts';
import { QUIET_MS, quietAfterWakeup } from './pacing.ts';
import { listWaiters, notifyWaiters } from './waiters.ts';
import { wakePush } from './wake-push.ts';

/** Each waiter that gets busy wakes this many others, so a backlog soon reaches them all. */
const SUCCESSORS = 2;

/** After `messages` were added to a topic: wakes its push groups, its readers, and some waiting members of each group. */
export async function wakeSubscribers(context: Context, topic: TopicRecord, messages = 1): Promise<void> {
  const wakeWaiters = async (): Promise<void> => {
    const waiters = (await listWaiters(context, topic.id)).filter(
      ({ subject }) => subject.kind === 'topic' || allowsGroup(topic, subject.id),
    );
    const quietMs = waiters.length > 0 ? quietAfterWakeup(context, topic.id) : undefined;
    if (quietMs === undefined) return;
    await notifyWaiters(context, topic.id, waiters, { perPool: Math.ceil(messages / defaults.pullMessages), quietMs });
  };
  await Promise.all([
    wakeWaiters(),
    // A topic does not know its groups' ids. A subscription's id serves as well, since it belongs to one group.
    inParallel(topic.subscribers, ({ subscriptionId, group, mode }) =>
      wakePush(context, { id: subscriptionId, name: group, mode }),
    ),
  ]);
}

/** After an operator's change, such as a seek: tells the jobs, and wakes the push runner or every waiting member. */
export async function wakeGroup(
  context: Context,
  group: GroupRecord,
  { reconnect }: Pick<WakeupFrame, 'reconnect'> = {},
): Promise<void> {
  await markActive(context, `group ${group.name}`);
  if (group.mode === 'push') return group.deleting ? undefined : wakePush(context, group);
  const waiters = await listWaiters(context, group.id);
  if (waiters.length === 0 || !(reconnect || context.rateLimiters.groupWakeups.tryAcquire(group.id, QUIET_MS))) return;
  // The function that serves their next pull may still have the group cached from before the change.
  const quietMs = QUIET_MS + CATALOG_CACHE_MS;
  await notifyWaiters(context, group.id, waiters, { perPool: Number.POSITIVE_INFINITY, quietMs, reconnect });
}

/** After a member gave messages back: wakes another, which takes them or learns when they are due. */
export async function wakeOneMember(context: Context, group: GroupRecord): Promise<void> {
  if (group.mode === 'push' || group.mode === 'broadcast') return;
  const waiters = await listWaiters(context, group.id);
  const quietMs = waiters.length > 0 ? quietAfterWakeup(context, group.id) : undefined;
  if (quietMs !== undefined) await notifyWaiters(context, group.id, waiters, { perPool: 1, quietMs });
}

/**
 * A waiter that has closed its connection is busy or dead. It may have been sent a wake-up that it will not act on, and
 * it may hold leases that will expire. Its successors look for both.
 */
export async function wakeSuccessors(context: Context, { name, subject, pool }: Waiter): Promise<void> {
  if (pool === undefined) return;
  const others = (await listWaiters(context, subject.id)).filter((each) => each.name !== name);
  await notifyWaiters(context, subject.id, others, { perPool: SUCCESSORS, quietMs: QUIET_MS });
}
