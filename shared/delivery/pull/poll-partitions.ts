import { currentGroup } from '../../catalog/lookup.ts';
import type { ResolvedSubscription } from '../../catalog/resolved-subscription.ts';
import {
  isPaused,
  type SubscriptionPartition,
  subscriptionPartitionsOf,
} from '../../catalog/subscription-partitions.ts';
import { bestEffort, type Context } from '../../context/context.ts';
import { isCancelled } from '../../context/request.ts';
import { chunks } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { shuffled } from '../../lib/random.ts';
import { fireDueTimers } from '../../log/fire-timers.ts';
import type { Membership } from '../../members/membership.ts';
import { allowsGroup } from '../../model/records.ts';
import { hasWork } from '../cursor/maintain-cursor.ts';
import { type PartitionSnapshot, readSnapshots } from '../cursor/partition-snapshot.ts';
import type { PullBatch } from './pull-batch.ts';
import type { RateLimits } from './rate-limits.ts';

/** A busy pull reads this many partitions and stops. An idle pull reads the rest too, 50 at a time. */
const FIRST_PARTITIONS = 8;
/** How often a process that keeps finding messages also checks timers and fail topics. */
const TIMER_CHECK_MS = 1000;
/** How long a process remembers whether its last pull of a group got an isolated message. */
const TURN_MS = 3_600_000;

export interface PollOptions {
  readonly checkTimers: boolean;
  /**
   * The consumer's last poll was empty. This one checks with a half-price read, and may see new messages one poll late.
   */
  readonly idle: boolean;
  /**
   * The consumer's last pull found only messages of busy keys. A check for work would find those again, so only the fail
   * topics get the half-price check.
   */
  readonly blocked: boolean;
  /** A wake-up has just said that there are messages, so timers are checked only if there are none. */
  readonly woken: boolean;
  /** Looks everywhere until the batch is full, because whatever it leaves would be overtaken by a lower priority. */
  readonly exhaustive?: boolean;
  readonly rateLimits: RateLimits;
}

/**
 * Makes one pass over a pull's partitions. A consumer that dies can leave a thousand messages that must each come
 * alone, so those take turns with other work: after one of them, a pull takes another only if it finds nothing else.
 */
export async function pollPartitions(
  context: Context,
  subscriptions: readonly ResolvedSubscription[],
  membership: Membership,
  batch: PullBatch,
  options: PollOptions,
): Promise<void> {
  const groupId = subscriptions[0]?.group.id;
  if (groupId === undefined) return;
  const { isolatedLast } = context.caches;
  // A process that does not know whose turn it is picks at random, so that cold starts starve neither side.
  batch.startPass(context.clock.now(), isolatedLast.get(groupId, TURN_MS) ?? context.random.fraction() < 0.5);
  await visitPartitions(context, subscriptions, membership, batch, options);
  const deferred = batch.admitDeferred();
  if (deferred && !isCancelled(context)) {
    context.logEvent('deferred message taken');
    await options.rateLimits.lease(deferred, batch);
  }
  if (batch.messages[0]) isolatedLast.set(groupId, batch.messages[0].isolated === true);
}

export function isDelivering({ group, topic, subscription }: ResolvedSubscription): boolean {
  return allowsGroup(topic, group.id) && !group.settings.paused && !subscription.settings.paused;
}

/**
 * Visits assigned partitions first. Timers and fail topics cost extra reads, so a busy consumer checks them once a
 * second, and an idle consumer whenever `checkTimers` is set.
 */
async function visitPartitions(
  context: Context,
  allSubscriptions: readonly ResolvedSubscription[],
  membership: Membership,
  batch: PullBatch,
  options: PollOptions,
): Promise<void> {
  const { checkTimers, idle, blocked, woken, exhaustive, rateLimits } = options;
  const resolvedSubscriptions = allSubscriptions.filter(isDelivering);
  const subscriptionPartitions = (retries: boolean): SubscriptionPartition[] =>
    resolvedSubscriptions
      .flatMap((resolved) => subscriptionPartitionsOf(resolved, membership.broadcastMember, retries))
      .filter((subscriptionPartition) => !isPaused(subscriptionPartition) && !batch.known.has(subscriptionPartition));
  const fireTimers = async (): Promise<boolean> => {
    const topics = resolvedSubscriptions.flatMap(({ topic, failTopic }) => [topic, failTopic]);
    const fired = (
      await inParallel(topics, (topic) => bestEffort(context, 'firing timers', () => fireDueTimers(context, topic)))
    ).some(Boolean);
    if (fired) batch.known.forgetAll();
    return fired;
  };
  const failPartitions = async (fired: boolean): Promise<SubscriptionPartition[]> => {
    const all = shuffled(context.random, subscriptionPartitions(true));
    return blocked && !fired ? partitionsWithWork(context, all, batch) : all;
  };
  const timerCheckKey = `${resolvedSubscriptions.map(({ subscription }) => subscription.id).join()} ${membership.broadcastMember?.id}`;
  if (!woken && context.rateLimiters.timerChecks.tryAcquire(timerCheckKey, TIMER_CHECK_MS)) {
    const fired = await fireTimers();
    const retries = await failPartitions(fired);
    const all = [...retries, ...assignedFirst(context, subscriptionPartitions(false), membership)];
    const wanted = idle && !blocked && !fired ? await partitionsWithWork(context, all, batch) : all;
    await leaseFromPartitions(context, wanted, batch, options, retries.length);
    return;
  }
  await leaseFromPartitions(context, assignedFirst(context, subscriptionPartitions(false), membership), batch, options);
  if (!checkTimers || (exhaustive ? batch.isFull : batch.messages.length > 0)) return;
  if (resolvedSubscriptions.every((resolved) => rateLimits.isReached(resolved))) return;
  const fired = await fireTimers();
  await leaseFromPartitions(
    context,
    [...(await failPartitions(fired)), ...(fired ? subscriptionPartitions(false) : [])],
    batch,
    options,
  );
}

/** In random order, so that no partition starves another, and those assigned to this member before the others. */
function assignedFirst(
  context: Context,
  subscriptionPartitions: readonly SubscriptionPartition[],
  membership: Membership,
): SubscriptionPartition[] {
  const mixed = shuffled(context.random, subscriptionPartitions);
  return [
    ...mixed.filter(({ ref }) => membership.isAssigned(ref)),
    ...mixed.filter(({ ref }) => !membership.isAssigned(ref)),
  ];
}

async function partitionsWithWork(
  context: Context,
  subscriptionPartitions: readonly SubscriptionPartition[],
  batch: PullBatch,
): Promise<SubscriptionPartition[]> {
  return (await read(context, subscriptionPartitions, batch, true)).filter((snapshot) =>
    hasWork(snapshot, context.clock.now()),
  );
}

async function leaseFromPartitions(
  context: Context,
  subscriptionPartitions: readonly SubscriptionPartition[],
  batch: PullBatch,
  { exhaustive, rateLimits }: PollOptions,
  extra = 0,
): Promise<void> {
  const isDone = (): boolean => batch.isFull || batch.isOutOfTime(context.clock.now()) || isCancelled(context);
  const first = FIRST_PARTITIONS + extra;
  for (const chunk of [subscriptionPartitions.slice(0, first), ...chunks(subscriptionPartitions.slice(first), 50)]) {
    if (isDone()) return;
    const allowed = chunk.filter(({ resolved }) => !rateLimits.isReached(resolved));
    if (allowed.length === 0) continue;
    const before = batch.messages.length;
    const snapshots = await read(context, allowed, batch);
    for (const snapshot of snapshots) if (!isDone()) await rateLimits.lease(snapshot, batch, snapshots);
    if (!exhaustive && before > 0 && batch.messages.length === before) return;
  }
}

/** Deleting a group seals its fail topics, so a missing head may mean that the cached group is gone. Then this throws. */
async function read(
  context: Context,
  subscriptionPartitions: readonly SubscriptionPartition[],
  batch: PullBatch,
  eventual = false,
): Promise<PartitionSnapshot[]> {
  const snapshots = await readSnapshots(context, subscriptionPartitions, eventual);
  if (subscriptionPartitions[0] && snapshots.length < subscriptionPartitions.length)
    await currentGroup(context, subscriptionPartitions[0].resolved.group, 'fresh');
  batch.known.remember(snapshots);
  return snapshots;
}
