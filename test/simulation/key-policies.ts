import { SeededRandom } from '../support/memory/random.ts';
import type { Plan } from './plan.ts';

const STREAM = 0x6b657973;

/**
 * In a quarter of the runs, subscriptions get `fair` or `maxInFlightPerKey`. An eighth have a busy key.
 * It draws from a stream of its own, so the other runs keep their stories.
 */
export function withKeyPolicies(plan: Plan, seed: number): Plan {
  const random = new SeededRandom(seed ^ STREAM);
  const applies = random.chance(0.25);
  const busyKey = random.chance(0.125) ? random.pick(['fair', 'limited'] as const) : undefined;
  const policy = () =>
    random.pick([
      { fair: true },
      { fair: random.chance(0.5), maxInFlightPerKey: random.pick([1, 2, 3]) },
      { maxInFlightPerKey: random.pick([1, 2]) },
    ]);
  const groups = plan.groups.map((group) => ({
    ...group,
    subscriptions: group.subscriptions.map((subscription) => ({ ...subscription, ...(applies && policy()) })),
  }));
  return { ...plan, groups, busyKey };
}
