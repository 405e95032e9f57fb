import type { Context } from '../context/context.ts';
import type { PulledMessage } from '../contract/delivery.ts';
import { limits } from '../contract/limits.ts';
import type { Disposition } from '../delivery/settle/return-messages.ts';
import { groupBy } from '../lib/collections.ts';
import type { GroupRecord, SubscriptionRecord } from '../model/records.ts';
import type { MemberRequests } from './member-requests.ts';
import type { BatchResult } from './reply.ts';
import type { FailedCall } from './target-health.ts';

/** How many reasons reach the cursor, the traces and the failure counts. Each takes a nack, and all must end within the lease. */
const REASONS_PER_BATCH = 20;
const DEFAULT_REASON = 'The target listed it as failed.';

type Messages = readonly PulledMessage[];

export interface BatchOutcomes {
  readonly acked?: Messages;
  readonly nacked?: Messages;
  readonly released?: Messages;
}

export function receiptsOf(messages: Messages): string[] {
  return messages.map(({ receipt }) => receipt);
}

function subscriptionOf(group: GroupRecord, message: PulledMessage): SubscriptionRecord | undefined {
  return group.subscriptions.find(({ topic }) => topic === message.topic);
}

export function isOrdered(group: GroupRecord, message: PulledMessage): boolean {
  return subscriptionOf(group, message)?.ordered ?? false;
}

export function maxAttemptsOf(group: GroupRecord, message: PulledMessage): number | undefined {
  return subscriptionOf(group, message)?.settings.maxAttempts;
}

export function isLastAttempt(group: GroupRecord, message: PulledMessage): boolean {
  return message.attempt >= (maxAttemptsOf(group, message) ?? 0);
}

/**
 * Decides the outcome of each message in a batch. In an ordered subscription, messages after a failed one with the same
 * key are released without using an attempt, whatever the target reported for them.
 */
export function outcomesOf(
  group: GroupRecord,
  batch: Messages,
  outcomeOf: (message: PulledMessage) => keyof BatchOutcomes,
): Required<BatchOutcomes> {
  const outcomes: Record<keyof BatchOutcomes, PulledMessage[]> = { acked: [], nacked: [], released: [] };
  const heldUp = new Set<string>();
  for (const message of batch) {
    const orderingKey = JSON.stringify([message.topic, message.key ?? message.partition]);
    const own = heldUp.has(orderingKey) ? 'released' : outcomeOf(message);
    outcomes[own].push(message);
    if (own !== 'acked' && isOrdered(group, message)) heldUp.add(orderingKey);
  }
  return outcomes;
}

export async function settleBatch(
  context: Context,
  { ack, returnMessages }: MemberRequests,
  group: GroupRecord,
  { acked = [], nacked = [], released = [] }: BatchOutcomes,
  why: Omit<Disposition, 'outcome'> = {},
): Promise<void> {
  if (acked.length > 0) await ack(context, group, receiptsOf(acked));
  if (nacked.length > 0) await returnMessages(context, group, receiptsOf(nacked), { outcome: 'nacked', ...why });
  if (released.length > 0) await returnMessages(context, group, receiptsOf(released), { outcome: 'released' });
}

/** Acks what the target handled, and nacks or rejects the rest. Each dead letter keeps its own reason and error. */
export async function settleByResult(
  context: Context,
  requests: MemberRequests,
  group: GroupRecord,
  batch: Messages,
  { failed, consumer }: BatchResult,
): Promise<void> {
  const skipped = perhapsSkipped(group, batch, failed);
  const { acked, nacked, released } = outcomesOf(group, batch, (message) => {
    if (!failed.has(message.id)) return 'acked';
    if (failed.get(message.id)?.releaseDelaySeconds) return 'released';
    return skipped.has(message) && isLastAttempt(group, message) ? 'released' : 'nacked';
  });
  const isRejected = ({ id }: PulledMessage): boolean => failed.get(id)?.retry === false;
  const dying = nacked.filter((message) => isRejected(message) || isLastAttempt(group, message));
  const given = new Set([...dying, ...nacked].flatMap(({ id }) => failed.get(id)?.reason ?? []));
  const kept = [...given].slice(0, REASONS_PER_BATCH);
  const byReason = groupBy(
    nacked,
    ({ id }) => kept.find((reason) => reason === failed.get(id)?.reason) ?? DEFAULT_REASON,
  );
  const failures = new Map(dying.map(({ id, receipt }) => [receipt, failed.get(id) ?? {}]));
  await settleBatch(context, requests, group, { acked });
  for (const [reason, alike] of byReason) {
    for (const [outcome, some] of groupBy(alike, (message) => (isRejected(message) ? 'rejected' : 'nacked')))
      await requests.returnMessages(context, group, receiptsOf(some), { outcome, reason, failures, consumer });
  }
  for (const [delaySeconds, some] of byDelay(released, failed))
    await requests.returnMessages(context, group, receiptsOf(some), { outcome: 'released', delaySeconds });
}

/**
 * Released messages by the delay that the target asked for. Each delay takes a request of its own, so where there are
 * many they are rounded up to a power of two.
 */
function byDelay(released: Messages, failed: BatchResult['failed']): [number, Messages][] {
  const asked = ({ id }: PulledMessage): number => failed.get(id)?.releaseDelaySeconds ?? 0;
  const rounded = (message: PulledMessage): number =>
    Math.min(2 ** Math.ceil(Math.log2(asked(message))), limits.retryDelaySeconds);
  const exact = groupBy(released, asked);
  // Those with no delay come last: in order, they may follow a delayed message of their key.
  return [...(exact.size <= REASONS_PER_BATCH ? exact : groupBy(released, rounded))].sort(([a], [b]) => b - a);
}

/**
 * A handler for a FIFO queue stops at its first failure, and lists the rest of the batch as failed without handling it.
 * Those must not become dead letters with the first.
 */
function perhapsSkipped(group: GroupRecord, batch: Messages, failed: BatchResult['failed']): Set<PulledMessage> {
  const isFifo = group.settings.push?.format === 'sqs' && batch.some((message) => isOrdered(group, message));
  const rest = batch.slice(batch.findIndex(({ id }) => failed.has(id)) + 1);
  return new Set(isFifo && rest.every(({ id }) => failed.has(id)) ? rest : []);
}

/** The messages that need not wait for an earlier one of their key. */
export function firstOfEachKey(group: GroupRecord, messages: Messages): Messages {
  return outcomesOf(group, messages, () => 'nacked').nacked;
}

/**
 * Chooses the message to probe a failing target with. It prefers the last message that has not failed alone, since
 * earlier ones may be the cause. Otherwise it takes the one that failed longest ago. It keeps each key's order.
 */
export function chooseProbe(
  group: GroupRecord,
  messages: Messages,
  suspects: readonly string[],
): { message: PulledMessage; probe: FailedCall['probe'] } {
  const candidates = firstOfEachKey(group, messages);
  const untried = candidates.findLast(({ id }) => !suspects.includes(id));
  if (untried) return { message: untried, probe: 'open' };
  const [oldest] = candidates.toSorted((a, b) => suspects.indexOf(a.id) - suspects.indexOf(b.id));
  return { message: oldest as PulledMessage, probe: 'last' };
}
