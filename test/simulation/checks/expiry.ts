import { sumOf } from '../../../shared/lib/collections.ts';
import { everyDelivery } from '../evidence/audience.ts';
import { maybeFinished } from '../evidence/expiry.ts';
import { cameInTime } from '../evidence/leases.ts';
import { expiryOf, isStored, isWanted } from '../evidence/messages.ts';
import { settledAt } from '../history.ts';
import { labelOf } from '../labels.ts';
import type { Evidence } from './check.ts';

/** How long after its expiry push still sends a message that it pulled in time. */
const PUSH_GRACE_MS = 1000;

/** A message is stored with the expiry that was asked for, and is not delivered after it. */
export function* neverLate({ plan: { skewMs }, sent: all, history, audiences }: Evidence) {
  for (const sent of [...all.values()].filter(isStored)) {
    const { expiresAt, expiresInSeconds = Infinity } = sent.message;
    const [from, to] = expiresAt
      ? [Date.parse(expiresAt), Date.parse(expiresAt)]
      : [sent.firstSentAt - skewMs, Math.max(...sent.tries.map(settledAt)) + skewMs].map(
          (at) => at + expiresInSeconds * 1000,
        );
    if (expiryOf(sent) < from || expiryOf(sent) > to)
      yield `altered: ${sent.label} does not expire when it was meant to`;
  }
  const late = (label: string, at: number, what: string) => {
    const ms = at - skewMs - expiryOf(all.get(label));
    return ms > 0 ? [`late: ${what} got ${label} at least ${ms} ms after it expired`] : [];
  };
  for (const { label, pull } of audiences.flatMap(everyDelivery)) yield* late(label, pull.start, `#${pull.number}`);
  for (const { group, messages, start } of history.targetCalls)
    for (const message of messages) yield* late(labelOf(message), start - PUSH_GRACE_MS, `the target of ${group}`);
}

/** Each message that expired unfinished is counted once. Seeks and removals of partitions blur the count, so they are left out. */
export function* expiredAreCountedOnce({ plan, sent: all, history, audiences, snapshot }: Evidence) {
  if (!plan.expiry || !snapshot.drained || history.of('removePartition').length > 0) return;
  const stored = [...all.values()].filter(isStored);
  for (const audience of audiences.filter(({ seeks }) => seeks.length === 0)) {
    const rows = [...snapshot.positions, ...snapshot.failPositions].filter(
      ({ group, member }) => group === audience.group.name && member === audience.member,
    );
    const counted = sumOf(rows, ({ expired }) => expired);
    const expiring = stored.filter((sent) => expiryOf(sent) < Infinity && isWanted(audience.subscription, sent));
    const fewest = expiring.filter((sent) => !maybeFinished(audience, sent)).length;
    const wasAcked = (label: string) =>
      audience.deliveries
        .get(label)
        ?.some((each) => each.settlements.some((s) => s.verb === 'ack' && cameInTime(audience, each, s)));
    const most = expiring.filter(({ label }) => !wasAcked(label)).length;
    if (counted < fewest)
      yield `uncounted: ${fewest} messages expired for ${audience.name}, which is told of ${counted}`;
    // What retention removes is in the same count.
    if (counted > most && history.of('clean', 'purge').length === 0)
      yield `overcounted: at most ${most} messages expired for ${audience.name}, which is told of ${counted}`;
  }
}
