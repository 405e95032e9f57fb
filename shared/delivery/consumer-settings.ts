import type { ServedSettings } from '../contract/delivery.ts';
import { isoTime } from '../contract/fields.ts';
import { activeSubscriptions, type GroupRecord } from '../model/records.ts';

/** What a pull or an extend tells a consumer about its group. */
export function servedSettings(group: GroupRecord): ServedSettings {
  const subscriptions = activeSubscriptions(group).map(({ topic, ordered, settings }) => {
    const { concurrency, pullBatchSize, handlerBatchSize, batchWindowSeconds, idleWaitSeconds, handlerTimeoutSeconds } =
      settings;
    const times = { batchWindowSeconds, idleWaitSeconds, handlerTimeoutSeconds };
    const priority = settings.priority || undefined;
    const keys = { fair: settings.fair || undefined, maxInFlightPerKey: settings.maxInFlightPerKey ?? undefined };
    return { topic, ordered, priority, ...keys, concurrency, pullBatchSize, handlerBatchSize, ...times };
  });
  return { subscriptions, refreshedAt: group.refreshedAt === undefined ? undefined : isoTime(group.refreshedAt) };
}
