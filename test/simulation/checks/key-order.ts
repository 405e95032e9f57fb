import { groupBy } from '../../../shared/lib/collections.ts';
import { type Audience, type Delivery, isDead } from '../evidence/audience.ts';
import { heldUntil, laneOf, rightful } from '../evidence/leases.ts';
import { expiryOf, isStored, isWanted, publishedBefore, type Stored } from '../evidence/messages.ts';
import { maybeSkipped, moved, owedSince, soughtBetween } from '../evidence/seeks.ts';
import type { History } from '../history.ts';
import type { Evidence } from './check.ts';

/** A resize moves a key to another partition, and then only its publishers know the order. */
function appendedBefore(a: Stored, b: Stored): boolean {
  const [[first], [second]] = [a.copies, b.copies];
  return first.partition === second.partition ? first.offset < second.offset : publishedBefore(a, b);
}

/** Why `earlier` cannot have been finished when `delivery` was handed out, if there is such a reason. */
function unfinished(audience: Audience, earlier: Stored, delivery: Delivery): string | undefined {
  const { pull } = delivery;
  if (earlier.trimmedAt <= pull.end) return;
  const deliveries = audience.deliveries.get(earlier.label) ?? [];
  const partitions = [earlier.copies[0].partition, delivery.message.partition];
  const seeks = audience.seeks.filter((seek) => seek.start < pull.end);
  // An admin who replays one of a key's two partitions alone has asked for that order.
  if (partitions[0] !== partitions[1] && !seeks.every((seek) => partitions.every((p) => moved(seek, audience, p))))
    return;
  for (const other of deliveries) {
    if (soughtBetween(audience, pull.start, Math.max(pull.end, other.pull.end))) continue;
    if (other.pull === pull) return 'came later in the same answer';
    if (other.pull.start >= pull.end) return `came later, in #${other.pull.number}`;
    if (other.pull.end <= pull.start && heldUntil(audience, other) > pull.end)
      return `was held by #${other.pull.number}`;
  }
  const since = owedSince(
    audience,
    earlier,
    seeks.filter((seek) => seek.end <= pull.start),
  );
  const settled = deliveries
    .flatMap((other) => (other.pull.end > since ? rightful(audience, other, 'ack', 'reject') : []))
    .some(({ call }) => call.start < pull.end);
  if (settled || isDead(audience, earlier.label) || maybeSkipped(audience, earlier, since, pull.end)) return;
  return expiryOf(earlier) <= pull.end + audience.disagreementMs / 2 ? undefined : 'was unfinished';
}

/** Whether the audience never got the message, and subscribed after the removal of its partition began. */
function removedFirst(history: History, audience: Audience, { label, copies: [stored] }: Stored): boolean {
  const removals = history.of('removePartition').filter(({ request }) => request.partition === stored.partition);
  return !audience.deliveries.has(label) && removals.some(({ start }) => start < audience.joined.by);
}

/** Guarantee 3: no message of a key is handed out while an earlier one is unfinished outside that lease. */
export function* keyOrder({ history, sent, audiences }: Evidence) {
  for (const audience of audiences.filter(({ subscription }) => subscription.ordered)) {
    const wanted = [...sent.values()]
      .filter(isStored)
      .filter((message) => isWanted(audience.subscription, message) && !removedFirst(history, audience, message));
    for (const [lane, messages] of groupBy(wanted, ({ copies }) => laneOf(copies[0]))) {
      for (const later of messages) {
        const before = messages.filter((earlier) => appendedBefore(earlier, later));
        for (const delivery of audience.deliveries.get(later.label) ?? []) {
          for (const earlier of before) {
            if (delivery.after.some(({ label }) => label === earlier.label)) continue;
            const reason = unfinished(audience, earlier, delivery);
            if (reason)
              yield `key order: #${delivery.pull.number} got ${later.label} of ${lane}, but ${earlier.label} ${reason}`;
          }
        }
      }
    }
  }
}
