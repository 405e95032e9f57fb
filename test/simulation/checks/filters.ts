import { everyDelivery } from '../evidence/audience.ts';
import { passesFilter } from '../filters.ts';
import type { Evidence } from './check.ts';

/** A change of settings reaches every process within this time. */
const SETTLING_MS = 5000;

/**
 * A message is delivered only if it matches the filter, or the wider one while that may have applied. A retry has passed
 * the filter before. That every match is delivered, and in order, is for `nothingVanishes` and `keyOrder`.
 */
export function* filtersHold({ history, sent, audiences }: Evidence) {
  for (const audience of audiences) {
    const { group, subscription } = audience;
    const [widening, ...restorings] = history
      .of('configure')
      .filter(({ request }) => request.filter && request.group === group.name && request.topic === subscription.topic);
    const restoredBy = (restorings.find(({ response }) => response)?.end ?? Infinity) + SETTLING_MS;
    for (const { label, message, pull } of everyDelivery(audience)) {
      const original = sent.get(label)?.message;
      if (!original || passesFilter(subscription.filter, original)) continue;
      const maybeWide = widening && pull.end >= widening.start && (pull.start <= restoredBy || message.attempt > 1);
      if (!maybeWide || original.tag !== 'red')
        yield `unfiltered: ${audience.name} got ${label} in #${pull.number}, which its filter excludes`;
    }
  }
}
