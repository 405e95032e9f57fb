import { sumOf } from '../../../shared/lib/collections.ts';
import { METERED, RANKED } from '../actors/rates.ts';
import { type Call, settledAt } from '../history.ts';
import type { Evidence } from './check.ts';

interface Use {
  readonly call: Call;
  readonly messages: number;
}

/** The first period in which more went through than the rate, a full bucket and `extra(start)` allow. */
function excess(uses: Use[], perSecond: number, disagreementMs: number, extra: (start: number) => number) {
  const ended = uses.filter(({ messages }) => messages > 0).sort((a, b) => a.call.end - b.call.end);
  for (const { call: first } of ended) {
    let total = 0;
    for (const { call, messages } of ended.filter((use) => use.call.start >= first.start)) {
      total += messages;
      const allowed = perSecond * ((call.end - first.start + disagreementMs) / 1000 + 1) + 1 + extra(first.start);
      if (total > allowed)
        return `${total} messages from #${first.number} to #${call.number}, of ${Math.floor(allowed)} allowed`;
    }
  }
  return undefined;
}

/** No period has more deliveries or publishes than the limits allow, and deliveries go on once the faults stop. */
export function* ratesHold({ plan, history, disagreementMs }: Evidence) {
  if (!plan.rates?.startsWith('metered')) return;
  const pulls = history.of('pullJobs');
  const deliveries = pulls.map((call) => ({ call, messages: call.response?.topics.length ?? 0 }));
  // A pull from before the period may return its tokens during it.
  const returned = (start: number) =>
    METERED.pullSize * pulls.filter((call) => call.start < start && settledAt(call) >= start).length;
  const delivered = excess(deliveries, METERED.deliveriesPerSecond, disagreementMs, returned);
  if (delivered) yield `too fast: pulls got ${delivered}`;

  const publishes = history.of('publishJobs').map((call) => ({ call, messages: call.response?.stored ?? 0 }));
  const overdraft = Math.max(...publishes.map(({ messages }) => messages)) - 1;
  const stored = excess(publishes, METERED.publishesPerSecond, disagreementMs, () => overdraft);
  if (stored) yield `too fast: publishes stored ${stored}`;

  const last = pulls.reduce((a, b) => (a.start > b.start ? a : b));
  if (!last.response?.topics.length) yield `stuck: the limited group got nothing up to #${last.number}`;
}

/** While the high priority has a backlog, the low one gets its twentieth and no more, after the high messages. */
export function* prioritiesHold({ plan, history }: Evidence) {
  if (plan.rates !== 'ranked') return;
  const answers = history.of('pullJobs').map(({ number, response: { topics = [] } = {} }) => ({
    number,
    topics,
    low: topics.filter((topic) => topic === RANKED.low).length,
  }));
  for (const { number, topics, low } of answers) {
    if (low > RANKED.pullSize / 20) yield `priority: #${number} got ${low} low messages while high ones waited`;
    if (low > 0 && topics.at(-1) !== RANKED.low) yield `priority: #${number} lists a low message before a high one`;
  }
  const full = answers.filter(({ topics }) => topics.length === RANKED.pullSize);
  const served = sumOf(full, ({ low }) => low);
  // A fault may cost a pull its low message.
  if (full.length >= 4 && served < full.length / 2)
    yield `priority: ${full.length} full pulls got ${served} low messages`;
}
