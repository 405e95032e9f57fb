import { alertOfRefusal, storedBytes, warnOfQuota } from '../alerts/quota.ts';
import { withTopic } from '../catalog/lookup.ts';
import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { NewMessage, PublishResult } from '../contract/messages.ts';
import { inParallel } from '../lib/concurrency.ts';
import { append } from '../log/append.ts';
import { openLog, openLogs, type PartitionLog } from '../log/partition-log.ts';
import { requireWritable } from '../log/reserve-slots.ts';
import { currentRouting } from '../log/resize.ts';
import { scheduleTimer } from '../log/schedule-timer.ts';
import { type Envelope, publishToken, timerToken } from '../model/message.ts';
import { OffsetSet } from '../model/offset-set.ts';
import type { TopicRecord } from '../model/records.ts';
import type { AppendPlan } from '../storage/publish-records.ts';
import { mayWriteNewShapes } from '../storage/storage-version.ts';
import { listWaiters } from '../wakeups/waiters.ts';
import { wakeSubscribers } from '../wakeups/wake.ts';
import { appendOnce } from './append-once.ts';
import { Deduplication, type FifoDeduplication } from './deduplication.ts';
import { expiryTime, requireExpiryAllowed } from './expiry.ts';
import { fingerprintOf, openIdempotencyRecord } from './idempotency.ts';
import { requirePublishRate } from './rate-limit.ts';
import { scheduleOnce } from './schedule-once.ts';
import { placedResults, scheduledResult } from './stored-results.ts';
import { crowdedWindows, groupIntoTimers, TIMER_WINDOW_MS } from './timer-windows.ts';
import { dueTime, requireDelayWithinLimit, requireSize, toEnvelope } from './validate-messages.ts';

export interface PublishOptions {
  readonly idempotencyKey?: string | undefined;
  /** Of the idempotency key. @default 24 hours */
  readonly windowSeconds?: number;
  /** Replaces the messages' fingerprint, so that a repeated key is treated as a duplicate whatever its messages are. */
  readonly fingerprint?: string;
  /** When the request was sent, by the clock that gave the messages' `queuedAt`. */
  readonly sentAt?: string | undefined;
  /** By index, the UTF-8 of text bodies that arrived as bytes. Each replaces its message's `body`. */
  readonly utf8Bodies?: readonly Buffer[] | undefined;
  readonly fifo?: FifoDeduplication;
  /** Applies the topic's `maxMessagesPerSecond`, unless this repeats a publish that it has admitted. */
  readonly rateLimited?: boolean;
  /** The messages fitted the topic when they were saved, so a `maxMessageBytes` lowered since does not refuse them. */
  readonly sizeAccepted?: boolean;
}

/** Stores validated messages, and returns a result for each, in order. After a 4xx other than 429, none was stored. */
export function publish(
  context: Context,
  topicName: string,
  messages: readonly NewMessage[],
  options: PublishOptions = {},
): Promise<PublishResult[]> {
  const arrivedAt = context.clock.now();
  const sentAt = options.sentAt === undefined ? arrivedAt : Date.parse(options.sentAt);
  const envelopes = messages.map((message, index) =>
    toEnvelope(message, index, expiryTime(message, arrivedAt, sentAt), options.utf8Bodies?.[index]),
  );
  const immediateAt = (time: number): number[] =>
    [...messages.keys()].filter((index) => dueTime(messages[index] as NewMessage, time) <= time);
  return withTopic(context, topicName, async (cached) => {
    const { idempotencyKey, windowSeconds = limits.idempotencyWindowSeconds } = options;
    const keyed =
      idempotencyKey === undefined
        ? undefined
        : await openIdempotencyRecord(context, {
            topicId: cached.id,
            idempotencyKey,
            windowSeconds,
            fingerprint: options.fingerprint ?? fingerprintOf(messages, envelopes),
          });
    const recorded = keyed?.recorded;
    const ids = messages.some(({ deduplicationId }) => deduplicationId !== undefined)
      ? new Deduplication(context, cached, messages, options.fifo)
      : undefined;
    const duplicates = recorded ? recorded.duplicates : await ids?.findDuplicates([...messages.keys()]);
    const fresh = ids ? envelopes.filter(({ index }) => !duplicates?.has(index) && !ids.repeats.has(index)) : envelopes;
    const time = context.clock.now();
    const { topic, logs }: CheckedPublish =
      recorded || fresh.length === 0
        ? { topic: cached }
        : await checkPublish(context, cached, messages, fresh, options);
    if (options.rateLimited && !recorded) await requirePublishRate(context, topic, fresh.length);
    const startingPlan = recorded ?? { ...(await newPlan(context, messages, time)), duplicates };
    // Read beside the append, so that the wake-up can follow it at once.
    const listing = listWaiters(context, topic.id);
    const request = { topic, envelopes, planStore: keyed?.planStore, plan: startingPlan };
    const plan = await (ids
      ? appendOnce(context, ids, { ...request, immediateAt })
      : append(context, { ...request, unplaced: OffsetSet.of(recorded ? [] : immediateAt(time)) })
    ).finally(() => listing);
    const results = placedResults(plan);
    for (const [index, first] of plan.duplicates ?? []) results[index] = { ...first, duplicate: true };
    const later = envelopes
      .filter(({ index }) => !results[index] && !ids?.repeats.has(index))
      .map((envelope) => ({ ...envelope, dueAt: dueTime(messages[envelope.index] as NewMessage, plan.time) }));
    await inParallel([...groupIntoTimers(later, plan.timerWindowMs)], async ([timerDueAt, batch]) => {
      const token = timerToken(timerDueAt, plan.token.slice(-12));
      if (ids) {
        const scheduled = await scheduleOnce(context, ids, { topic, token, messages: batch, isRetry: !!recorded });
        for (const [index, result] of scheduled) results[index] = result;
      } else {
        await scheduleTimer(context, topic, token, batch);
        for (const message of batch) results[message.index] = scheduledResult(token, message);
      }
    });
    for (const [index, first] of ids?.repeats ?? [])
      results[index] = { ...(results[first] as PublishResult), duplicate: true };
    await wakeSubscribers(context, topic, Math.max(1, fresh.length - later.length));
    if (logs) await warnOfQuota(context, topic, { before: logs, placements: plan.placements, envelopes: fresh });
    return results;
  });
}

/** Every attempt must set the same timers, so the plan records whether they are shared. Release 0.1.0 shares none. */
async function newPlan(context: Context, messages: readonly NewMessage[], time: number): Promise<AppendPlan> {
  const later = messages
    .filter((message) => dueTime(message, time) > time)
    .map((message) => ({ key: message.key, dueAt: dueTime(message, time) }));
  const sharesTimers = crowdedWindows(later, TIMER_WINDOW_MS).length > 0 && (await mayWriteNewShapes(context));
  const timerWindowMs = sharesTimers ? TIMER_WINDOW_MS : undefined;
  return { token: publishToken(context.random, time), time, revision: undefined, placements: [], timerWindowMs };
}

interface CheckedPublish {
  /** The topic to publish under. */
  readonly topic: TopicRecord;
  /** Its logs before the publish, if it has a quota. */
  readonly logs?: readonly PartitionLog[];
}

/** Runs every check that can refuse a publish, before anything is stored. `envelopes` leaves out the duplicates. */
async function checkPublish(
  context: Context,
  cached: TopicRecord,
  messages: readonly NewMessage[],
  envelopes: readonly Envelope[],
  { sizeAccepted }: PublishOptions,
): Promise<CheckedPublish> {
  const unwritable = envelopes.some(
    ({ partition }) => partition !== undefined && cached.partitions[partition]?.state !== 'writable',
  );
  const topic = unwritable ? await currentRouting(context, cached) : cached;
  const { maxMessageBytes, quotaBytes } = topic.settings;
  const now = context.clock.now();
  requireWritable(topic, envelopes);
  if (!sizeAccepted) for (const envelope of envelopes) requireSize(envelope, maxMessageBytes);
  await requireExpiryAllowed(context, messages);
  for (const { index } of envelopes) requireDelayWithinLimit(messages[index] as NewMessage, index, now);
  if (quotaBytes === null) {
    // If no slot will be reserved, nothing else would notice that the cached topic has been deleted.
    if (envelopes.every(({ index }) => dueTime(messages[index] as NewMessage, now) > now))
      await openLog(context, topic, 0);
    return { topic };
  }
  const logs = await openLogs(context, topic);
  const stored = storedBytes(logs);
  if (stored < quotaBytes) return { topic, logs };
  await alertOfRefusal(context, topic, logs);
  const detail = `Topic "${topic.name}" stores ${stored} bytes, and its quota is ${quotaBytes}. Raise quotaBytes, shorten its retention, or let its subscriptions catch up.`;
  throw new HeadraceError('quota_exceeded', detail);
}
