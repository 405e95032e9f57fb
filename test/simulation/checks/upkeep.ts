import { groupBy } from '../../../shared/lib/collections.ts';
import { maybeFinished, maybeRemovedUnder } from '../evidence/expiry.ts';
import { expiryOf, isStored, isWanted } from '../evidence/messages.ts';
import type { Evidence } from './check.ts';

/** Guarantee 1: each message that was trimmed before an audience had finished it is among those reported as expired. */
export function* expiryIsCounted({ sent: all, audiences, snapshot, history }: Evidence) {
  const trimmed = [...all.values()].filter(isStored).filter(({ trimmedAt }) => trimmedAt < Infinity);
  for (const audience of snapshot.drained ? audiences : []) {
    const lost = trimmed.filter(
      (sent) =>
        isWanted(audience.subscription, sent) &&
        // One with an expiry of its own may be counted in the fail topic.
        expiryOf(sent) === Infinity &&
        !maybeFinished(audience, sent) &&
        !maybeRemovedUnder(history, audience, sent),
    );
    for (const [partition, messages] of groupBy(lost, ({ copies }) => copies[0].partition)) {
      const position = snapshot.positions.find(
        (each) => each.group === audience.group.name && each.member === audience.member && each.partition === partition,
      );
      // A partition that has been removed since is in no report.
      if (position && position.expired < messages.length)
        yield `uncounted: ${audience.name} lost ${messages.map(({ label }) => label).join(' ')} from partition ${partition}, and is told of ${position.expired}`;
    }
  }
}

/** Nothing is damaged in a run, so whatever the consistency check finds is work under way that it has mistaken. */
export function* noFalseDamage({ history }: Evidence) {
  for (const { number, response } of history.of('checkConsistency'))
    for (const { kind, subject } of response?.findings ?? [])
      yield `false damage: #${number} found ${kind} in ${subject}`;
}
