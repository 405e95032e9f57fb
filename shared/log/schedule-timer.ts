import type { Context } from '../context/context.ts';
import { markActive, markDue } from '../jobs/marks.ts';
import { groupBy } from '../lib/collections.ts';
import { digest } from '../lib/digest.ts';
import { encodeBatch } from '../model/batch-encoding.ts';
import { earliestPublished, type RetriesOfPartition } from '../model/first-publish.ts';
import type { Envelope, Origin } from '../model/message.ts';
import { OffsetSet } from '../model/offset-set.ts';
import type { TopicRecord } from '../model/records.ts';
import { discardPayload, storePayload } from '../storage/payloads.ts';
import {
  createTimer,
  createVoidTimer,
  ensureDueEntry,
  getTimer,
  putDueEntry,
  type Timer,
  timerBlobFolder,
  timerDueAt,
} from '../storage/timers.ts';
import { tombstoneUntil } from './timer-claims.ts';

/** The lane of a timer that holds several keys. */
export const MIXED_LANE = '*';

/**
 * Sets a timer for messages in the order of their indexes, and returns the indexes that it holds. Setting it again, even
 * after it has fired, adds nothing.
 */
export async function scheduleTimer(
  context: Context,
  topic: TopicRecord,
  token: string,
  envelopes: readonly Envelope[],
): Promise<OffsetSet> {
  const key = { topicId: topic.id, token };
  const payload = await storePayload(context, timerBlobFolder(key), await encodeBatch(envelopes));
  const indexes = OffsetSet.of(envelopes.map(({ index }) => index));
  let count = indexes.size;
  if (!(await createTimer(context, key, indexes, payload))) {
    const timer = await getTimer(context, key);
    await discardPayload(context, payload, timer?.payload);
    if (!timer || timer.state === 'fired') return timer?.indexes ?? indexes;
    const isSame = timer.indexes.size === indexes.size && timer.indexes.subtract(indexes).isEmpty;
    if (!isSame) return ensureDue(context, topic, timer);
    count -= timer.cancelled.size;
  }
  const keys = [...new Set(envelopes.flatMap((envelope) => envelope.key ?? []))];
  const lane = keys.length > 1 ? MIXED_LANE : keys[0] && digest(keys[0], 6);
  await putDueEntry(context, key, { count, lane, retries: retriesIn(envelopes) });
  await markTimer(context, topic, token);
  return indexes;
}

/** The indexes that a timer holds, or undefined if it is not set. Afterwards it fires even if its writer has died. */
export async function confirmTimer(
  context: Context,
  topic: TopicRecord,
  token: string,
): Promise<OffsetSet | undefined> {
  const timer = await getTimer(context, { topicId: topic.id, token });
  return timer && ensureDue(context, topic, timer);
}

/** As `confirmTimer`, but a timer that is not set gets a tombstone with no messages, so that it never will be. */
export async function voidTimer(context: Context, topic: TopicRecord, token: string): Promise<OffsetSet> {
  if (await createVoidTimer(context, { topicId: topic.id, token }, tombstoneUntil(context, topic))) {
    context.logEvent('timer voided');
    return OffsetSet.empty;
  }
  return (await confirmTimer(context, topic, token)) ?? OffsetSet.empty;
}

/** The timer's keys are not read, so its lane is the one that waits for all others. */
async function ensureDue(context: Context, topic: TopicRecord, timer: Timer): Promise<OffsetSet> {
  if (timer.state !== 'fired') {
    await ensureDueEntry(context, timer, { count: timer.indexes.size - timer.cancelled.size, lane: MIXED_LANE });
    await markTimer(context, topic, timer.token);
  }
  return timer.indexes;
}

async function markTimer(context: Context, topic: TopicRecord, token: string): Promise<void> {
  await Promise.all([markDue(context, topic.name, timerDueAt(token)), markActive(context, `topic ${topic.name}`)]);
}

function retriesIn(envelopes: readonly Envelope[]): RetriesOfPartition[] {
  const origins = envelopes.flatMap(({ origin }) => origin ?? []);
  return [...groupBy(origins, ({ partition }) => partition)].map(([partition, all]) => {
    const { offset, publishedAt } = earliestPublished(all) as Origin;
    return { partition, offset, publishedAt, count: all.length };
  });
}
