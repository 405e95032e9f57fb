import { groupBy } from '../../../shared/lib/collections.ts';
import { MINUTE } from '../actors/crons.ts';
import type { History } from '../history.ts';

export interface CronEvidence {
  readonly history: History;
  readonly skewMs: number;
  /** From this time on there were no faults, and no request that had met one. */
  readonly quietFrom: number;
  /** The ticks until then had time to be delivered. */
  readonly until: number;
}

/** Each version of each cron, with the time in which it may have been in force, and the time in which it must have. */
function versionsOf({ history, skewMs }: CronEvidence) {
  return [...groupBy(history.of('setCron'), ({ request }) => request.name).values()].flatMap((calls) => {
    const steps = [...groupBy(calls, ({ request }) => request.body).values()].map((tries) => ({
      ...tries[0].request,
      start: tries[0].start,
      end: tries.at(-1).end,
    }));
    return steps.map((step, index) => {
      const { start = Infinity, end = Infinity } = steps[index + 1] ?? {};
      return {
        ...step,
        hasTick: (at: number) => step.step !== 'delete' && !step.paused && at % (step.everyMinutes * MINUTE) === 0,
        may: (at: number) => at >= step.start - skewMs && at <= end + skewMs,
        must: (at: number) => at > step.end + skewMs && at < start - skewMs,
        /** A deletion drops the ticks that are not published yet. */
        isDeletedLater: steps.slice(index).some((later) => later.step === 'delete'),
        next: steps[index + 1],
      };
    });
  });
}

/** One message for each tick, of the version in force, never before the tick, and without faults within a minute. */
export function* oneMessageForEachTick(evidence: CronEvidence) {
  const { history, skewMs, quietFrom, until } = evidence;
  const delivered = history.of('pull').flatMap(({ response }) => response?.messages ?? []);
  const stored = [...new Map(delivered.map((each) => [`${each.partition} ${each.offset}`, each])).values()];
  const byTick = groupBy(stored, ({ headers }) => `${headers['headrace-cron']} at ${headers['headrace-cron-time']}`);
  const versions = versionsOf(evidence);
  for (const [tick, [{ body, headers, publishedAt }, ...others]] of byTick) {
    const at = Date.parse(headers['headrace-cron-time']);
    const lateMs = Date.parse(publishedAt) - at;
    const version = versions.find((each) => each.body === body);
    if (others.length > 0) yield `tick repeated: ${tick} has ${others.length + 1} messages`;
    if (!version?.hasTick(at) || !version.may(at)) yield `stray tick: ${tick} published ${body}`;
    if (lateMs < -2 * skewMs) yield `early tick: ${tick} was published at ${publishedAt}`;
    if (at > quietFrom && lateMs > MINUTE + 2 * skewMs) yield `late tick: ${tick} was published at ${publishedAt}`;
  }
  for (const { name, start, hasTick, must, may, next } of versions.filter(({ isDeletedLater }) => !isDeletedLater)) {
    for (let at = Math.ceil(start / MINUTE) * MINUTE; at < until && may(at); at += MINUTE) {
      const nextHasIt = next && next.step === 'update' && !next.paused && at % (next.everyMinutes * MINUTE) === 0;
      const isOwed = hasTick(at) && (must(at) || (nextHasIt && must(Math.min(at, next.start - skewMs - 1))));
      const tick = `${name} at ${new Date(at).toISOString()}`;
      if (isOwed && !byTick.has(tick)) yield `tick lost: ${tick} has no message`;
    }
  }
}
