import { alertOfRefusal, storedBytes, warnOfQuota } from '../alerts/quota.ts';
import { withTopic } from '../catalog/lookup.ts';
import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import { isoTime } from '../contract/fields.ts';
import { limits } from '../contract/limits.ts';
import type { NewMessage, PublishResult } from '../contract/messages.ts';
import { inParallel } from '../lib/concurrency.ts';
import { append } from '../log/append.ts';
import { openLog, openLogs, type PartitionLog } from '../log/partition-log.ts';
import { requireWritable } from '../log/reserve-slots.ts';
import { currentRouting } from '../log/resize.ts';
import { scheduleTimer } from '../log/schedule-timer.ts';
import { type Envelope, messageId, messageIds, publishToken, timerToken } from '../model/message.ts';
import { OffsetSet } from '../model/offset-set.ts';
import type { TopicRecord } from '../model/records.ts';
import type { AppendPlan } from '../storage/publish-records.ts';
import { mayWriteNewShapes } from '../storage/storage-version.ts';
import { listWaiters } from '../wakeups/waiters.ts';
import { wakeSubscribers } from '../wakeups/wake.ts';
import { expiryTime, requireExpiryAllowed } from './expiry.ts';
import { fingerprintOf, type Idempotency, openIdempotencyRecord } from './idempotency.ts';
import { crowdedWindows, groupIntoTimers, TIMER_WINDOW_MS } from './timer-windows.ts';
import { dueTime, requireDelayWithinLimit, requireSize, toEnvelope } from './validate-messages.ts';

export interface PublishOptions extends Pick<Idempotency, 'isForgotten'> {
  readonly idempotencyKey?: string | undefined;
  /** @default 24 hours */
  readonly windowSeconds?: number;
  /** Replaces the messages' fingerprint, so that a repeated key is treated as a duplicate whatever its messages are. */
  readonly fingerprint?: string;
  /** When the request was sent, by the clock that gave the messages' `queuedAt`. */
  readonly sentAt?: string | undefined;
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
    toEnvelope(message, index, expiryTime(message, arrivedAt, sentAt)),
  );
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
            isForgotten: options.isForgotten,
          });
    const time = context.clock.now();
    const recorded = keyed?.recorded;
    const { topic, logs }: CheckedPublish = recorded
      ? { topic: cached }
      : await checkPublish(context, cached, messages, envelopes);
    const immediate = messages.flatMap((message, index) =>
      !recorded && dueTime(message, time) <= time ? [index] : [],
    );
    const startingPlan = recorded ?? (await newPlan(context, messages, time));
    // Read beside the append, so that the wake-up can follow it at once.
    const listing = listWaiters(context, topic.id);
    const plan = await append(context, {
      topic,
      envelopes,
      planStore: keyed?.planStore,
      plan: startingPlan,
      unplaced: OffsetSet.of(immediate),
    }).finally(() => listing);
    const results = placedResults(plan);
    const later = envelopes
      .filter(({ index }) => !results[index])
      .map((envelope) => ({ ...envelope, dueAt: dueTime(messages[envelope.index] as NewMessage, plan.time) }));
    await inParallel([...groupIntoTimers(later, plan.timerWindowMs)], async ([timerDueAt, batch]) => {
      const token = timerToken(timerDueAt, plan.token.slice(-12));
      await scheduleTimer(context, topic, token, batch);
      for (const { index, dueAt } of batch) results[index] = { id: messageId(token, index), deliverAt: isoTime(dueAt) };
    });
    await wakeSubscribers(context, topic, messages.length - later.length || 1);
    if (logs) await warnOfQuota(context, topic, { before: logs, placements: plan.placements, envelopes });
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

/** Runs every check that can refuse a publish, before anything is stored. */
async function checkPublish(
  context: Context,
  cached: TopicRecord,
  messages: readonly NewMessage[],
  envelopes: readonly Envelope[],
): Promise<CheckedPublish> {
  const unwritable = envelopes.some(
    ({ partition }) => partition !== undefined && cached.partitions[partition]?.state !== 'writable',
  );
  const topic = unwritable ? await currentRouting(context, cached) : cached;
  const { maxMessageBytes, quotaBytes } = topic.settings;
  const now = context.clock.now();
  requireWritable(topic, envelopes);
  for (const envelope of envelopes) requireSize(envelope, maxMessageBytes);
  for (const [index, message] of messages.entries()) requireDelayWithinLimit(message, index, now);
  await requireExpiryAllowed(context, messages);
  if (quotaBytes === null) {
    // If no slot will be reserved, nothing else would notice that the cached topic has been deleted.
    if (messages.every((message) => dueTime(message, now) > now)) await openLog(context, topic, 0);
    return { topic };
  }
  const logs = await openLogs(context, topic);
  const stored = storedBytes(logs);
  if (stored < quotaBytes) return { topic, logs };
  await alertOfRefusal(context, topic, logs);
  const detail = `Topic "${topic.name}" stores ${stored} bytes, and its quota is ${quotaBytes}. Raise quotaBytes, shorten its retention, or let its subscriptions catch up.`;
  throw new HeadraceError('quota_exceeded', detail);
}

function placedResults({ token, placements }: AppendPlan): PublishResult[] {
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
