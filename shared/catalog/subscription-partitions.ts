import type { Context } from '../context/context.ts';
import { HeadraceError, invalidField } from '../contract/errors.ts';
import type { CursorRef } from '../model/cursor.ts';
import { livePartitions, type PartitionRef, partitionRef } from '../model/partitions.ts';
import type { GroupRecord, SubscriptionRecord, TopicRecord } from '../model/records.ts';
import { membersOf } from '../storage/members.ts';
import { type ResolvedSubscription, refreshSubscription, resolveSubscription } from './resolved-subscription.ts';

/** A member's id and name never change. */
const MEMBER_CACHE_MS = 600_000;

/** A member of a broadcast group, which has cursors of its own. */
export interface BroadcastMember {
  readonly id: string;
  readonly name: string;
}

/** One partition of a subscription's topic or fail topic, and a reference to its cursor. */
export interface SubscriptionPartition {
  readonly resolved: ResolvedSubscription;
  readonly broadcastMember: BroadcastMember | undefined;
  readonly log: PartitionRef;
  readonly ref: CursorRef;
}

export function topicOf({ resolved, ref }: SubscriptionPartition): TopicRecord {
  return ref.retries ? resolved.failTopic : resolved.topic;
}

export function subscriptionPartitionOf(
  resolved: ResolvedSubscription,
  broadcastMember: BroadcastMember | undefined,
  retries: boolean,
  partition: number,
): SubscriptionPartition {
  const log = partitionRef(retries ? resolved.failTopic : resolved.topic, partition);
  return {
    resolved,
    broadcastMember,
    log,
    ref: { subscriptionId: resolved.subscription.id, retries, partition, memberId: broadcastMember?.id },
  };
}

/**
 * The partitions that a subscription consumes, including paused ones: of its topic, or with `retries` of its fail
 * topic.
 */
export function subscriptionPartitionsOf(
  resolved: ResolvedSubscription,
  broadcastMember: BroadcastMember | undefined,
  retries: boolean,
): SubscriptionPartition[] {
  const listed = retries ? null : resolved.subscription.settings.partitions;
  return livePartitions(retries ? resolved.failTopic : resolved.topic)
    .filter((partition) => listed?.includes(partition) ?? true)
    .map((partition) => subscriptionPartitionOf(resolved, broadcastMember, retries, partition));
}

/** The partitions of a subscription's topic, and then those of its fail topic. */
export function bothPartitionsOf(
  resolved: ResolvedSubscription,
  broadcastMember: BroadcastMember | undefined,
): SubscriptionPartition[] {
  return [false, true].flatMap((retries) => subscriptionPartitionsOf(resolved, broadcastMember, retries));
}

export function isPaused({ resolved, ref }: SubscriptionPartition): boolean {
  const { paused, pausedPartitions } = resolved.subscription.settings;
  return resolved.group.settings.paused || paused || (!ref.retries && pausedPartitions.includes(ref.partition));
}

/** The partition of a cursor, or undefined if its subscription is being removed or its member was forgotten. */
export async function partitionOfCursor(
  context: Context,
  group: GroupRecord,
  subscription: SubscriptionRecord,
  ref: CursorRef,
): Promise<SubscriptionPartition | undefined> {
  let resolved = await resolveSubscription(context, group, subscription);
  if (resolved && ref.partition >= (ref.retries ? resolved.failTopic : resolved.topic).partitions.length)
    resolved = await refreshSubscription(context, resolved);
  const broadcastMember = ref.memberId === undefined ? undefined : await memberWithId(context, group, ref.memberId);
  return resolved && (broadcastMember || ref.memberId === undefined)
    ? subscriptionPartitionOf(resolved, broadcastMember, ref.retries, ref.partition)
    : undefined;
}

/**
 * The owners of a group's cursors. In a broadcast group these are its members, or the one named. Any other group has
 * one shared set of cursors, whose owner is `undefined`.
 */
export async function cursorOwnersOf(
  context: Context,
  group: GroupRecord,
  member?: string,
): Promise<(BroadcastMember | undefined)[]> {
  if (group.mode !== 'broadcast') {
    if (member !== undefined) throw invalidField('member', 'only the members of a broadcast group have positions');
    return [undefined];
  }
  if (member === undefined) return membersOf(group.id).all(context);
  const broadcastMember = await membersOf(group.id).get(context, member);
  if (!broadcastMember)
    throw new HeadraceError('not_found', `member: group "${group.name}" has no such member`, { field: 'member' });
  return [broadcastMember];
}

function memberWithId(context: Context, group: GroupRecord, id: string): Promise<BroadcastMember | undefined> {
  return context.caches.membersById.getOrLoad(id, MEMBER_CACHE_MS, async () =>
    (await membersOf(group.id).all(context)).find((member) => member.id === id),
  );
}
