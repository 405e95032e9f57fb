import type { Context } from '../context/context.ts';
import { isoTime } from '../contract/fields.ts';
import type { PublishResult } from '../contract/messages.ts';
import { groupBy } from '../lib/collections.ts';
import { inParallel } from '../lib/concurrency.ts';
import { filledPlacements } from '../log/append-timers.ts';
import { openLog } from '../log/partition-log.ts';
import { currentRouting } from '../log/resize.ts';
import { confirmTimer, voidTimer } from '../log/schedule-timer.ts';
import { HOLE_GRACE_MS } from '../log/segment-reader.ts';
import { messageId, messageIds } from '../model/message.ts';
import { partitionRef } from '../model/partitions.ts';
import type { TopicRecord } from '../model/records.ts';
import type { AppendPlan, PublishRecord, SlotPlacement } from '../storage/publish-records.ts';
import { getSlot } from '../storage/segments.ts';

const PLACES_AT_ONCE = 64;
const FIRST_PAUSE_MS = 10;
const LONGEST_PAUSE_MS = 200;

/** By index, the results of the messages that a plan has placed in slots. */
export function placedResults({ token, placements }: AppendPlan): PublishResult[] {
  const results: PublishResult[] = [];
  for (const placement of placements) {
    const idOf = messageIds(token, placement);
    let offset = placement.baseOffset;
    for (const index of placement.indexes) {
      results[index] = { id: idOf(index), partition: placement.partition, offset: offset++ };
    }
  }
  return results;
}

export function scheduledResult(token: string, { index, dueAt }: { index: number; dueAt: number }): PublishResult {
  return { id: messageId(token, index), deliverAt: isoTime(dueAt) };
}

/**
 * For each record of a deduplication id, its message's result, or undefined if that was not stored and never will be.
 * A slot or timer that is still empty gets as long as a reader would give it, and is then voided.
 */
export async function storedResults(
  context: Context,
  topic: TopicRecord,
  records: readonly (PublishRecord | undefined)[],
): Promise<(PublishResult | undefined)[]> {
  const found = records.filter((record) => record !== undefined);
  if (found.length === 0) return [];
  // If no slot is reserved, nothing else would notice that the cached topic has been deleted.
  await openLog(context, topic, 0);
  const places = groupBy(found, ({ plan: { token, placements } }) =>
    placements[0] ? `${placements[0].partition} ${placements[0].slot}` : token,
  );
  const results = new Map<PublishRecord | undefined, PublishResult | undefined>();
  const startedAt = context.clock.now();
  const settle = async (sharing: PublishRecord[]): Promise<void> => {
    const { token, placements } = (sharing[0] as PublishRecord).plan;
    const waitUntil = Math.min(startedAt, Math.max(...sharing.map(({ plan }) => plan.time))) + HOLE_GRACE_MS;
    if (placements[0]) {
      if (!(await isFilled(context, topic, placements[0], waitUntil))) return;
      for (const record of sharing) results.set(record, placedResults(record.plan).at(-1));
      return;
    }
    const held =
      (await poll(context, waitUntil, () => confirmTimer(context, topic, token))) ??
      (await voidTimer(context, topic, token));
    for (const record of sharing)
      if (record.scheduled && held.has(record.scheduled.index))
        results.set(record, scheduledResult(token, record.scheduled));
  };
  await inParallel([...places.values()], settle, PLACES_AT_ONCE);
  return records.map((record) => results.get(record));
}

async function isFilled(
  context: Context,
  known: TopicRecord,
  place: SlotPlacement,
  waitUntil: number,
): Promise<boolean> {
  const topic = place.partition < known.partitions.length ? known : await currentRouting(context, known);
  const ref = partitionRef(topic, place.partition);
  const entry = await poll(context, waitUntil, () => getSlot(context, ref, place.slot));
  return entry ? entry.kind !== 'void' : (await filledPlacements(context, topic, [place])).length > 0;
}

async function poll<T>(context: Context, until: number, read: () => Promise<T | undefined>): Promise<T | undefined> {
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    const found = await read();
    if (found !== undefined || context.clock.now() >= until) return found;
    await context.clock.sleep(pauseMs);
  }
}
