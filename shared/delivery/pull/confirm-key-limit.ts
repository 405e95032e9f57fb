import { type ResolvedSubscription, refreshSubscription } from '../../catalog/resolved-subscription.ts';
import { bothPartitionsOf, type SubscriptionPartition, topicOf } from '../../catalog/subscription-partitions.ts';
import { bestEffort, type Context } from '../../context/context.ts';
import { forCleanup } from '../../context/request.ts';
import type { PulledMessage } from '../../contract/delivery.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { type PartitionSnapshot, readSnapshots } from '../cursor/partition-snapshot.ts';
import { returnMessages } from '../settle/return-messages.ts';
import { countByKey } from './key-policy.ts';
import { countedForLimit, readLeased } from './leased-keys.ts';
import type { PullBatch } from './pull-batch.ts';

/**
 * Makes `maxInFlightPerKey` exact. A key can be in several cursors: through the fail topic, a resize, or a publisher
 * that names a partition. No write spans cursors, so a pull writes its leases first, then reads all the cursors, and
 * releases what is over the limit. Of two pulls that race, at least one sees the other.
 *
 * It checks the batch's messages from index `from` on, and returns whether all may stay. If it throws, none has stayed.
 */
export async function confirmKeyLimit(
  context: Context,
  partition: SubscriptionPartition,
  batch: PullBatch,
  from: number,
): Promise<boolean> {
  const limit = partition.resolved.subscription.settings.maxInFlightPerKey;
  let surplus = batch.messages.slice(from).filter(({ key }) => key);
  if (limit === null || surplus.length === 0) return true;
  try {
    const all = await inParallel(await readEveryCursor(context, partition), (snapshot) =>
      readLeased(context, snapshot, () => false),
    );
    const counts = countByKey(all.flatMap((leased) => (leased ? countedForLimit(leased, batch.budget) : [])));
    surplus = surplus.toReversed().filter(({ key = '' }) => {
      const count = counts.get(key) ?? 0;
      counts.set(key, count - 1);
      return count > limit;
    });
    if (surplus.length > 0) context.logEvent('lease over a key limit');
    return surplus.length === 0;
  } finally {
    if (surplus.length > 0) await release(forCleanup(context), partition.resolved, batch, surplus);
  }
}

/** A resize bumps every head before any consumer hears of its partitions, so the heads show a stale list of them. */
async function readEveryCursor(
  context: Context,
  { resolved, broadcastMember }: SubscriptionPartition,
): Promise<PartitionSnapshot[]> {
  const snapshots = await readSnapshots(context, bothPartitionsOf(resolved, broadcastMember));
  if (snapshots.every((each) => each.log.head.routingVersion <= topicOf(each).routingVersion)) return snapshots;
  return readSnapshots(context, bothPartitionsOf(await refreshSubscription(context, resolved), broadcastMember));
}

async function release(
  context: Context,
  { group }: ResolvedSubscription,
  batch: PullBatch,
  messages: readonly PulledMessage[],
): Promise<void> {
  batch.withdraw(messages);
  const receipts = messages.map(({ receipt }) => receipt);
  await bestEffort(context, 'releasing', () => returnMessages(context, group, receipts, { outcome: 'released' }));
}
