import type { Message, NewMessage } from '../../../shared/contract/messages.ts';
import { passesFilter } from '../filters.ts';
import type { Call, History } from '../history.ts';
import { labelOf } from '../labels.ts';
import type { SubscriptionPlan } from '../plan.ts';
import type { Snapshot } from '../snapshot.ts';

/** A message that a publisher tried to publish. */
export interface Sent {
  readonly label: string;
  readonly message: NewMessage;
  /** Its place in its batch. */
  readonly index: number;
  /** Every try, all under one idempotency key. */
  readonly tries: Call<'publish'>[];
  readonly firstSentAt: number;
  /** When a publisher was first told that it is stored; infinite if never. */
  acknowledgedAt: number;
  /** Where the log had it in the end: one place at most, if all is well. */
  readonly copies: Message[];
  /** When the start of its log passed it; infinite if never. */
  trimmedAt: number;
}

export type Stored = Sent & { readonly copies: [Message, ...Message[]] };

export function collectSent(history: History, log: Snapshot['log']): Map<string, Sent> {
  const all = new Map<string, Sent>();
  for (const call of history.of('publish')) {
    call.request.messages.forEach((message, index) => {
      const label = labelOf(message);
      const first = { label, message, index, tries: [], firstSentAt: call.start, acknowledgedAt: Infinity, copies: [] };
      const sent: Sent = all.get(label) ?? { ...first, trimmedAt: Infinity };
      sent.tries.push(call);
      if (call.response && !call.response.results[index]?.duplicate)
        sent.acknowledgedAt = Math.min(sent.acknowledgedAt, call.end);
      all.set(label, sent);
    });
  }
  for (const message of log) {
    const sent = all.get(labelOf(message));
    sent?.copies.push(message);
    if (sent && 'trimmedAt' in message) sent.trimmedAt = message.trimmedAt;
  }
  return all;
}

export function isStored(sent: Sent): sent is Stored {
  return sent.copies.length > 0;
}

/** When it expires, by the queue's clocks; infinite if never. */
export function expiryOf(sent: Sent | undefined): number {
  const expiresAt = sent?.copies[0]?.expiresAt;
  return expiresAt ? Date.parse(expiresAt) : Infinity;
}

export function isScheduled({ message }: Sent): boolean {
  return message.delaySeconds !== undefined || message.deliverAt !== undefined;
}

export function isWanted(subscription: SubscriptionPlan, sent: Sent): boolean {
  return hasWantedTag(subscription, sent) && passesFilter(subscription.filter, sent.message);
}

export function hasWantedTag({ tags }: SubscriptionPlan, { message }: Sent): boolean {
  return tags.length === 0 || tags.includes(message.tag ?? '');
}

/** Whether its publishers can be sure that `a` was appended before `b`. */
export function publishedBefore(a: Sent, b: Sent): boolean {
  if (isScheduled(a) || isScheduled(b)) return false;
  const inOneBatch = a.tries[0] === b.tries[0];
  if (!inOneBatch) return a.acknowledgedAt <= b.firstSentAt;
  return a.index < b.index && a.message.key === b.message.key && a.message.partition === b.message.partition;
}
