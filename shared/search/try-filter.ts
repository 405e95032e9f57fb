import type { Context } from '../context/context.ts';
import { isoTime } from '../contract/fields.ts';
import { type FilterTrial, type FilterTrialRequest, PREVIEW_CHARACTERS } from '../contract/filters.ts';
import { searchLimits } from '../contract/search.ts';
import { inParallel } from '../lib/concurrency.ts';
import { segmentsIn } from '../log/find-position.ts';
import { openLogs } from '../log/partition-log.ts';
import { loadMessages } from '../log/segment-reader.ts';
import type { LogMessage } from '../model/message.ts';
import { isJson, messageFilter } from '../model/message-filter.ts';
import { livePartitions } from '../model/partitions.ts';
import type { TopicRecord } from '../model/records.ts';

const MIN_SLOTS = 4;
const WIDEST_CHARACTER_BYTES = 4;

/** Applies a pattern to the newest messages of a topic. It spends no more than one page of a search. */
export async function tryFilter(
  context: Context,
  topic: TopicRecord,
  { filter: pattern, limit }: FilterTrialRequest,
): Promise<FilterTrial> {
  const filter = messageFilter(pattern);
  const stopAt = context.clock.now() + searchLimits.pageSeconds * 1000;
  const trial: FilterTrial = { matched: 0, notJson: 0, messages: [] };
  for await (const { envelope, origin } of newestMessages(context, topic, limit)) {
    const { key, tag, body } = envelope;
    const matches = filter.matches(envelope);
    const start = body.toString('utf8', 0, PREVIEW_CHARACTERS * WIDEST_CHARACTER_BYTES);
    const bodyPreview = [...start].slice(0, PREVIEW_CHARACTERS).join('');
    trial.matched += Number(matches);
    trial.notJson += Number(!isJson(body));
    trial.messages.push({ id: origin.id, publishedAt: isoTime(origin.publishedAt), key, tag, bodyPreview, matches });
    if (trial.messages.length === limit || context.clock.now() >= stopAt) break;
  }
  return trial;
}

/** Newest first. Each partition gives at most twice its share of `limit` in slots. */
async function* newestMessages(context: Context, topic: TopicRecord, limit: number): AsyncGenerator<LogMessage> {
  const all = await openLogs(context, topic, livePartitions(topic));
  const logs = all.filter(({ head }) => head.startOffset < head.nextOffset);
  const slots = Math.max(MIN_SLOTS, Math.min(limit, Math.ceil((2 * limit) / logs.length)));
  const tails = await inParallel(logs, async (log) => {
    const { startSlot, nextSlot } = log.head;
    const segments = await segmentsIn(context, log, Math.max(startSlot, nextSlot - slots), nextSlot);
    return segments.map((segment) => ({ log, segment }));
  });
  const newest = tails.flat().sort((a, b) => b.segment.time - a.segment.time || b.segment.slot - a.segment.slot);
  let bytes = 0;
  for (const { log, segment } of newest) {
    if (bytes >= searchLimits.pageBytes) return;
    bytes += segment.rawBytes;
    yield* (await loadMessages(context, log, segment)).filter(({ offset }) => offset >= log.head.startOffset).reverse();
  }
}
