import { everyDelivery, isDead, rivalsOf } from '../evidence/audience.ts';
import { maybeFinished, maybeRemovedUnder, mayExpire } from '../evidence/expiry.ts';
import { cameInTime, rightful } from '../evidence/leases.ts';
import { expiryOf, hasWantedTag, isScheduled, isStored, isWanted } from '../evidence/messages.ts';
import { maybeTwinned, owedSince, soughtBetween } from '../evidence/seeks.ts';
import type { Evidence } from './check.ts';

/**
 * Guarantee 1: each audience acked each message that it wants, or has it as a dead letter, or sought past it; and again
 * after a replay. A stale receipt's ack does not count, so one that finished a message shows here too. What rightly
 * expired is left to `expiryIsCounted` and `expiredAreCountedOnce`.
 */
export function* nothingVanishes({ plan, history, sent: all, audiences, snapshot }: Evidence) {
  const endedAt = history.calls.at(-1)?.start ?? 0;
  for (const audience of audiences) {
    for (const sent of [...all.values()].filter(isStored)) {
      const deliveries = audience.deliveries.get(sent.label) ?? [];
      if (!isWanted(audience.subscription, sent)) {
        if (deliveries.length > 0 && !hasWantedTag(audience.subscription, sent))
          yield `unwanted: ${audience.name} got ${sent.label}, which its tags exclude`;
        continue;
      }
      if (!snapshot.drained || maybeFinished(audience, sent)) continue;
      if (expiryOf(sent) <= endedAt + plan.skewMs) continue;
      if (mayExpire(plan, history, audience, sent) || maybeRemovedUnder(history, audience, sent)) continue;
      const since = owedSince(audience, sent);
      const owed = deliveries.filter(({ pull }) => pull.end > since);
      yield owed.length === 0
        ? `skipped: ${audience.name} never got ${sent.label}${since ? ' after the seek that replayed it' : ''}`
        : `lost: ${audience.name} has no lag, but never finished ${sent.label}, last pulled by #${owed.at(-1)?.pull.number}`;
    }
  }
}

/** A subscription from `latest` gets nothing that was stored before it was asked for, unless it seeks back. */
export function* startsWhereAsked({ sent: all, audiences }: Evidence) {
  for (const audience of audiences.filter(({ subscription }) => subscription.from === 'latest')) {
    for (const { label, pull } of everyDelivery(audience)) {
      const sent = all.get(label);
      if (!sent || isScheduled(sent) || soughtBetween(audience, 0, pull.end)) continue;
      if (sent.acknowledgedAt < audience.joined.from)
        yield `unwanted: ${audience.name} got ${label} in #${pull.number}, which is from before it subscribed`;
    }
  }
}

/** An ack or a reject under a live lease is final: only a seek brings the message back. */
export function* finishedStaysFinished({ sent, audiences }: Evidence) {
  for (const audience of audiences) {
    for (const delivery of everyDelivery(audience)) {
      const { label, settlements } = delivery;
      const final = settlements.find(
        (s) => (s.verb === 'ack' || s.verb === 'reject') && cameInTime(audience, delivery, s),
      );
      if (!final) continue;
      const unburied = final.verb === 'reject' && !isDead(audience, label) && sent.get(label)?.trimmedAt === Infinity;
      if (unburied && !soughtBetween(audience, final.call.start, Infinity))
        yield `lost: ${audience.name} rejected ${label} in #${final.call.number}, and it is no dead letter`;
      for (const { pull } of rivalsOf(audience, delivery)) {
        // A pull settles the acks that it carries before it leases anything.
        if (pull !== final.call && pull.start < final.call.end) continue;
        if (soughtBetween(audience, delivery.pull.start, pull.end)) continue;
        if (!maybeTwinned(audience, label, pull.end))
          yield `repeated: ${audience.name} finished ${label} in #${final.call.number} and got it again in #${pull.number}`;
      }
    }
  }
}

/** A message gets its attempts and no more, and is a dead letter only once they are used or it was rejected. */
export function* attemptsAreCounted({ history, audiences }: Evidence) {
  for (const audience of audiences) {
    const changes = history.of('configure').filter(({ request }) => request.group === audience.group.name);
    const settings = [audience.subscription, ...changes.map(({ request }) => request)];
    const allowed = settings.flatMap(({ maxAttempts }) => maxAttempts ?? []);
    const [fewest, most] = [Math.min(...allowed), Math.max(...allowed)];
    for (const { label, message, pull } of everyDelivery(audience))
      if (message.attempt < 1 || message.attempt > most)
        yield `miscounted: #${pull.number} got ${label} at attempt ${message.attempt} of ${most}`;
    for (const { label, attempts } of audience.deadLetters) {
      const rejected = audience.deliveries.get(label)?.some((each) => rightful(audience, each, 'reject').length > 0);
      if (!rejected && attempts < fewest)
        yield `miscounted: ${label} is dead for ${audience.name} after ${attempts} of ${fewest} attempts`;
    }
  }
}

/**
 * Where every consumer reports starts, an expired lease makes a dead letter only of a message whose start was reported.
 * A lease does not record starts if `maxAttempts` was higher when it was taken, so a cut in that setting is left out.
 */
export function* unstartedSurvive({ history, audiences }: Evidence) {
  const reported = new Set(history.of('start').flatMap(({ request }) => request.receipts));
  for (const { name, group, member, subscription, deliveries, deadLetters } of audiences) {
    const consumers = member ? [member] : group.consumers;
    if (group.push || !consumers.every((consumer) => group.reporters.includes(consumer))) continue;
    const changes = history.of('configure').filter(({ request }) => request.group === group.name);
    if (changes.some(({ request }) => (request.maxAttempts ?? subscription.maxAttempts) !== subscription.maxAttempts))
      continue;
    for (const { label, reason } of deadLetters) {
      if (reason === 'lease expired' && !deliveries.get(label)?.some(({ message }) => reported.has(message.receipt)))
        yield `unstarted: ${label} is dead for ${name} by an expired lease, though no start was reported`;
    }
  }
}
