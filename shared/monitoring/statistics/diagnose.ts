import { type ResolvedSubscription, resolveSubscriptions } from '../../catalog/resolved-subscription.ts';
import type { Context } from '../../context/context.ts';
import type { GroupLag, PartitionLag } from '../../contract/positions.ts';
import type { Stall } from '../../contract/reports.ts';
import { rateLimitedRows } from '../../delivery/pull/diagnose-rate.ts';
import { commonestReason } from '../../effects/failure-counts.ts';
import { sumOf } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { hasLiveMember } from '../../members/list-members.ts';
import { activeSubscriptions, allowsGroup, type GroupRecord } from '../../model/records.ts';
import { isActiveDeadLetter, queryDeadLetters } from '../../storage/dead-letters.ts';
import { queryFailures } from '../../storage/failures.ts';
import { pushRecords } from '../../storage/push.ts';
import type { GroupHealth } from '../../storage/statistics.ts';
import { findBusyKeys } from './find-busy-keys.ts';

export interface Diagnosis {
  readonly health: GroupHealth;
  /** By subscription id, the messages that have ever left it as dead letters. */
  readonly dead: ReadonlyMap<string, number>;
}

type Lag = Pick<GroupLag, 'lag' | 'retrying'> & Partial<Pick<GroupLag, 'partitions' | 'failPartitions'>>;

/** Counts a group's failures and dead letters, and finds what holds its messages back. */
export async function diagnose(context: Context, group: GroupRecord, measured: Lag): Promise<Diagnosis> {
  const subscriptions = await inParallel(activeSubscriptions(group), async ({ id }) => {
    // One page of dead letters, which is at most 1 MB, bounds what a group with very many costs.
    const [buckets, letters] = await Promise.all([
      queryFailures(context, id),
      queryDeadLetters(context, id, { eventual: true }),
    ]);
    const deadLetters = letters.entries.filter((entry) => isActiveDeadLetter(entry, context.clock.now())).length;
    return { id, buckets, deadLetters, hasMore: letters.last !== undefined };
  });
  const buckets = subscriptions.flatMap((each) => each.buckets);
  const obstacle = measured.lag > 0 ? await obstacleOf(context, group, measured) : undefined;
  // Waiting keys can be what fills a cursor.
  const isExplained = obstacle && obstacle.cause !== 'limit';
  return {
    health: {
      retrying: measured.retrying,
      failed: sumOf(buckets, ({ failed }) => failed),
      reason: commonestReason(buckets),
      deadLetters: sumOf(subscriptions, ({ deadLetters }) => deadLetters),
      moreDeadLetters: subscriptions.some(({ hasMore }) => hasMore) || undefined,
      obstacle,
      ...(isExplained ? undefined : await findBusyKeys(context, group, measured)),
    },
    dead: new Map(subscriptions.map((each) => [each.id, sumOf(each.buckets, ({ dead }) => dead)])),
  };
}

/** The first cause that applies, of those that do not depend on the group's rates. */
async function obstacleOf(context: Context, group: GroupRecord, measured: Lag): Promise<Stall | undefined> {
  const behind = [...(measured.partitions ?? []), ...(measured.failPartitions ?? [])].filter(({ lag }) => lag > 0);
  const resolved = await resolveSubscriptions(context, group);
  const subscriptionOf = (row: PartitionLag): ResolvedSubscription | undefined =>
    resolved.find(({ topic, failTopic }) => row.topic === topic.name || row.topic === failTopic.name);
  const where = (cause: Stall['cause'], applies: (row: PartitionLag) => boolean): Stall | undefined => {
    const row = behind.find(applies);
    return row && { cause, topic: subscriptionOf(row)?.topic.name };
  };
  const isRevoked = (row: PartitionLag): boolean => {
    const topic = subscriptionOf(row)?.topic;
    return topic !== undefined && !allowsGroup(topic, group.id);
  };
  const unattended = async (): Promise<Stall | undefined> => {
    if (group.mode === 'push') return pushObstacleOf(context, group);
    return measured.lag > measured.retrying && !(await hasLiveMember(context, group))
      ? { cause: 'noConsumer' }
      : undefined;
  };
  const atLimit = async (): Promise<Stall | undefined> => {
    const rateLimited = await rateLimitedRows(context, group, behind);
    const atLeases = where('limit', ({ leasesFull }) => leasesFull);
    const stall = atLeases ?? where('limit', (row) => rateLimited.has(row));
    return stall && { ...stall, limit: atLeases ? 'leases' : 'rate' };
  };
  return (
    where('accessRevoked', isRevoked) ??
    where('paused', ({ paused }) => paused) ??
    (await unattended()) ??
    where('blockedKey', ({ blocked }) => blocked > 0) ??
    (await atLimit())
  );
}

/** While a target is down its messages use no attempts, so they count as no failures. */
async function pushObstacleOf(context: Context, { id, settings }: GroupRecord): Promise<Stall | undefined> {
  if (!settings.push) return { cause: 'noTarget' };
  const health = (await pushRecords.get(context, id))?.health;
  return health?.level ? { cause: 'failing', reason: health.lastError?.detail } : undefined;
}
