import { type Call, settledAt } from '../history.ts';
import type { Audience } from './audience.ts';
import type { Stored } from './messages.ts';

/** Whether a seek, answered or not, may have taken effect between two times. */
export function soughtBetween(audience: Audience, from: number, to: number): boolean {
  return audience.seeks.some((seek) => seek.start < to && settledAt(seek) > from);
}

/** Whether a seek answered that it had moved the audience on this partition. */
export function moved({ response }: Call<'seek'>, audience: Audience, partition: number): boolean {
  return (
    response?.partitions.some((entry) => entry.partition === partition && entry.member === audience.member) ?? false
  );
}

/** Whether what the seek asked for lets it pass over the message. */
function maySkip(seek: Call<'seek'>, { firstSentAt, copies: [stored] }: Stored): boolean {
  const { to, offset, time, partition = stored.partition } = seek.request;
  if (partition !== stored.partition || firstSentAt > settledAt(seek)) return false;
  if (offset !== undefined) return stored.offset < offset;
  return time === undefined ? to === 'latest' : Date.parse(stored.publishedAt) < Date.parse(time);
}

/** Since when the audience is owed the message: since ever, or since the last of `seeks` that replayed it. */
export function owedSince(audience: Audience, sent: Stored, seeks = audience.seeks): number {
  const replays = seeks.filter(
    (seek) => moved(seek, audience, sent.copies[0].partition) && !maySkip(seek, sent) && seek.end < sent.trimmedAt,
  );
  return Math.max(0, ...replays.map((seek) => seek.start));
}

/** Whether a subscription that was made during the run may have begun after the message. */
function maybeBeforeStart({ subscription, joined }: Audience, { firstSentAt, trimmedAt }: Stored): boolean {
  return (subscription.from === 'latest' ? firstSentAt : trimmedAt) < joined.by;
}

/** Whether the audience may have been put past the message between two times, by a seek or by its own start. */
export function maybeSkipped(audience: Audience, sent: Stored, from: number, to = Infinity): boolean {
  if (from === 0 && maybeBeforeStart(audience, sent)) return true;
  return audience.seeks.some((seek) => seek.start < to && settledAt(seek) > from && maySkip(seek, sent));
}

/** Whether a nack or a delayed release may have put the message in the fail topic by then, where no seek reaches it. */
export function maybeInFailTopic({ group, subscription, deliveries }: Audience, label: string, by: number): boolean {
  if (group.mode === 'broadcast' || subscription.ordered) return false;
  const settlements = deliveries.get(label)?.flatMap((delivery) => delivery.settlements) ?? [];
  const isDelayed = ({ request }: Call) => 'delaySeconds' in request;
  return settlements.some(({ verb, call }) => (verb === 'nack' || isDelayed(call)) && call.start < by);
}

/** A seek does not recall retries, so after one a replayed message and its retry can be about at once. */
export function maybeTwinned(audience: Audience, label: string, by: number): boolean {
  return audience.seeks.some((seek) => seek.start < by && maybeInFailTopic(audience, label, settledAt(seek)));
}
