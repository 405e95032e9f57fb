import type { Context } from '../../context/context.ts';
import { isoTime } from '../../contract/fields.ts';
import { type RecentProducer, reportLimits } from '../../contract/reports.ts';
import type { TopicRecord } from '../../model/records.ts';
import { producersOf } from '../../storage/producers.ts';

/** Latest first. */
export async function recentProducers(context: Context, topic: TopicRecord): Promise<RecentProducer[]> {
  const { documents } = await producersOf(topic.id).page(context, { limit: reportLimits.producers });
  return documents
    .sort((a, b) => b.lastSeenAt - a.lastSeenAt)
    .map(({ application, address, client, caller, lastSeenAt }) => {
      const [language, ...version] = client?.split('/') ?? [];
      return {
        application,
        address,
        language,
        version: version.join('/') || undefined,
        caller,
        lastSeenAt: isoTime(lastSeenAt),
      };
    });
}
