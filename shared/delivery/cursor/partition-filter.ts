import type { SubscriptionPartition } from '../../catalog/subscription-partitions.ts';
import { type MessageFilter, messageFilter } from '../../model/message-filter.ts';

/** The filter that a partition's messages must pass. Retries in the fail topic have passed it before. */
export function filterOf({ resolved, ref }: SubscriptionPartition): MessageFilter | undefined {
  const { filter } = resolved.subscription.settings;
  return filter && !ref.retries ? messageFilter(filter) : undefined;
}
