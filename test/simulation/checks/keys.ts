import { groupBy } from '../../../shared/lib/collections.ts';
import { BUSY_KEY, BUSY_KEY_LIMIT } from '../actors/busy-key.ts';
import { everyDelivery } from '../evidence/audience.ts';
import { heldUntil } from '../evidence/leases.ts';
import type { Evidence } from './check.ts';

/** No key has more messages under live leases than its limit. What retention has removed no longer counts. */
export function* keyLimitHolds({ audiences, sent }: Evidence) {
  for (const audience of audiences) {
    const limit = audience.subscription.maxInFlightPerKey;
    if (!limit) continue;
    const spans = everyDelivery(audience).map((delivery) => ({
      ...delivery,
      until: Math.min(heldUntil(audience, delivery), sent.get(delivery.label)?.trimmedAt ?? Infinity),
    }));
    for (const [key, all] of groupBy(spans, ({ message }) => message.key)) {
      for (const { pull } of key === undefined ? [] : all) {
        const held = all.filter((other) => other.pull.end <= pull.end && other.until > pull.end);
        if (held.length > limit)
          yield `key limit: after #${pull.number}, ${held.map(({ label }) => label)} of key ${key} were held at once`;
      }
    }
  }
}

/** The same for a key whose messages are in several partitions. A worker holds its jobs until its next request. */
export function* limitSpansPartitions({ plan, history }: Evidence) {
  const calls = plan.busyKey === 'limited' ? history.of('takeJobs') : [];
  const spans = calls.flatMap(({ number, actor, end, response }) => {
    const next = calls.find((later) => later.actor === actor && later.number > number);
    return (response?.taken ?? []).map(({ leaseExpiresAt }) => ({
      number,
      from: end,
      until: Math.min(next?.start ?? Infinity, Date.parse(leaseExpiresAt) - plan.skewMs),
    }));
  });
  for (const { from } of spans) {
    const held = spans.filter((other) => other.from <= from && other.until > from);
    if (held.length > BUSY_KEY_LIMIT) yield `key limit: requests ${held.map(({ number }) => number)} held jobs at once`;
  }
}

/** Without faults a lone job waits for one or two of the backlog's. A pull that fails halfway can add as many again. */
const MOST_AHEAD = 12;

/** A lone job's first attempt does not wait for another key's backlog. */
export function* keysTakeTurns({ history }: Evidence) {
  const deliveries = history
    .of('takeJobs')
    .flatMap((call) => (call.response?.taken ?? []).map(({ key, attempt }) => ({ key, attempt, call })));
  for (const { key, attempt, call } of deliveries) {
    const ahead = deliveries.filter((other) => other.key === BUSY_KEY && other.call.end <= call.start).length;
    if (key !== BUSY_KEY && attempt === 1 && ahead > MOST_AHEAD)
      yield `unfair: #${call.number} got the only job of key ${key} after ${ahead} of the backlog`;
  }
}
