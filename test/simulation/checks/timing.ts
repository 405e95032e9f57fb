import { everyDelivery, rivalsOf } from '../evidence/audience.ts';
import { cameInTime } from '../evidence/leases.ts';
import type { Sent } from '../evidence/messages.ts';
import { soughtBetween } from '../evidence/seeks.ts';
import { type Call, type History, settledAt } from '../history.ts';
import { labelOf } from '../labels.ts';
import type { Evidence } from './check.ts';

/** Guarantee 6: nothing comes before its time, by more than the clocks disagree. */
export function* neverEarly({ sent: all, history, audiences, disagreementMs }: Evidence) {
  const dueAt = ({ message: { deliverAt, delaySeconds = 0 }, firstSentAt }: Sent) =>
    deliverAt ? Date.parse(deliverAt) : firstSentAt + delaySeconds * 1000;
  const early = (label: string, call: Call, due: number, why: string) =>
    call.end < due - disagreementMs ? [`early: #${call.number} got ${label} ${due - call.end} ms before ${why}`] : [];

  for (const call of history.of('read', 'pull')) {
    for (const label of call.response?.messages.map(labelOf) ?? []) {
      const sent = all.get(label);
      if (sent) yield* early(label, call, dueAt(sent), 'it was due');
    }
  }
  for (const audience of audiences) {
    const delayMs = audience.subscription.delaySeconds * 1000;
    for (const delivery of everyDelivery(audience)) {
      const { label, pull } = delivery;
      yield* early(label, pull, (all.get(label)?.firstSentAt ?? 0) + delayMs, "the subscription's delay was over");
      for (const nack of delivery.settlements) {
        if ((nack.verb !== 'nack' && nack.verb !== 'release') || !cameInTime(audience, delivery, nack)) continue;
        const due = nack.call.start + ((nack.call as Call<'nack'>).request.delaySeconds ?? 0) * 1000;
        for (const next of rivalsOf(audience, delivery))
          if (next.pull.start >= pull.end && !soughtBetween(audience, 0, next.pull.end))
            yield* early(label, next.pull, due, `the delay of ${nack.verb} #${nack.call.number} was over`);
      }
    }
  }
}

const TAKES_EFFECT_MS = 5000;

/** Push reads its group before it pulls, and all that is known of when is that it was after its previous pull. */
function decidedAt(history: History, pull: Call<'pull'>): number {
  const earlier = history.calls.filter(({ actor, number }) => actor === pull.actor && number < pull.number);
  if (earlier[0]?.operation !== 'push') return pull.start;
  return (earlier.findLast(({ operation }) => operation === 'pull') ?? earlier[0]).start;
}

/** A pull that begins 5 s after its group or subscription was paused gets nothing, until that is resumed. */
export function* pausesHold({ history }: Evidence) {
  const switches = history.of('setPaused').filter(({ request }) => request.partition === undefined);
  for (const pause of switches.filter(({ request, response }) => request.paused && response)) {
    const { group, topic } = pause.request;
    const resumes = switches
      .filter(({ request }) => !request.paused && request.group === group && request.topic === topic)
      .filter((resume) => settledAt(resume) >= pause.start);
    const until = Math.min(...resumes.map(({ start }) => start));
    for (const pull of history.of('pull')) {
      const { request, response, start, end, number } = pull;
      if (request.group !== group || end >= until || !response?.messages.length) continue;
      if (decidedAt(history, pull) > pause.end + TAKES_EFFECT_MS)
        yield `paused: #${number} got messages ${start - pause.end} ms after the pause in #${pause.number}`;
    }
  }
}
