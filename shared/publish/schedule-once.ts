import type { Context } from '../context/context.ts';
import type { PublishResult } from '../contract/messages.ts';
import { confirmTimer, scheduleTimer, voidTimer } from '../log/schedule-timer.ts';
import type { Envelope } from '../model/message.ts';
import type { OffsetSet } from '../model/offset-set.ts';
import type { TopicRecord } from '../model/records.ts';
import { type Deduplication, inRounds } from './deduplication.ts';
import { scheduledResult } from './stored-results.ts';

export interface ScheduleOnceRequest {
  readonly topic: TopicRecord;
  /** Of the first timer. Every attempt at the publish uses the same. */
  readonly token: string;
  readonly messages: readonly (Envelope & { readonly dueAt: number })[];
  /** An earlier attempt may have set timers, for ids whose window has since passed. */
  readonly isRetry: boolean;
}

/**
 * As `scheduleTimer`, for messages with deduplication ids. Returns their results by index.
 *
 * A timer is set once, so the messages that it does not hold go in the next of a series, whose tokens sort in order.
 * Every attempt goes through the series from its start, and so finds what the others have stored.
 */
export async function scheduleOnce(
  context: Context,
  ids: Deduplication,
  { topic, token: firstToken, messages, isRetry }: ScheduleOnceRequest,
): Promise<Map<number, PublishResult>> {
  const results = new Map<number, PublishResult>();
  const left = (): typeof messages => messages.filter(({ index }) => !results.has(index));
  const setTimer = async (token: string, limit: number): Promise<OffsetSet | undefined> => {
    for (const [index, result] of await ids.findDuplicates(left().map(({ index }) => index)))
      results.set(index, result.id.startsWith(firstToken) ? result : { ...result, duplicate: true });
    const next = left().slice(0, limit);
    if (next.length === 0) return undefined;
    const claims = next.map(({ index, dueAt }) => ({ index, token, placements: [], scheduled: { index, dueAt } }));
    return (await ids.claim(claims)) ? scheduleTimer(context, topic, token, next) : voidTimer(context, topic, token);
  };
  let timers = 0;
  await inRounds(context, messages.length, async (limit) => {
    const token = timers === 0 ? firstToken : firstToken + timers.toString(36).padStart(3, '0');
    timers++;
    const held = (isRetry ? await confirmTimer(context, topic, token) : undefined) ?? (await setTimer(token, limit));
    for (const message of messages)
      if (held?.has(message.index)) results.set(message.index, scheduledResult(token, message));
    if (left().length === 0) return 'done';
    return held?.isEmpty ? 'lost' : 'stored';
  });
  return results;
}
