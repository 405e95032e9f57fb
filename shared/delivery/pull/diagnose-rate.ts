import type { Context } from '../../context/context.ts';
import type { PartitionLag } from '../../contract/positions.ts';
import { isDrained } from '../../effects/rate-limit.ts';
import { groupBy } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { activeSubscriptions, failTopicName, type GroupRecord } from '../../model/records.ts';
import { bucketOf } from './rate-limits.ts';

/** The rows whose messages wait for their subscription's `maxMessagesPerSecond`. Without a limit it reads nothing. */
export async function rateLimitedRows(
  context: Context,
  group: GroupRecord,
  rows: readonly PartitionLag[],
): Promise<Set<PartitionLag>> {
  const waiting = rows.filter((row) => !row.paused && row.lag > row.inFlight + row.retrying + row.blocked);
  const limited = activeSubscriptions(group).flatMap((subscription) => {
    if (subscription.settings.maxMessagesPerSecond === null) return [];
    const topics = [subscription.topic, failTopicName(group.name, subscription.topic)];
    const own = waiting.filter(({ topic }) => topics.includes(topic));
    return [...groupBy(own, ({ member }) => member)].map(([member, held]) => ({ subscription, member, held }));
  });
  const found = await inParallel(limited, async ({ subscription, member, held }) => {
    const bucket = bucketOf(subscription, member);
    return bucket && (await isDrained(context, bucket)) ? held : [];
  });
  return new Set(found.flat());
}
