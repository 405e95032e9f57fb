/** In a share of the runs, subscriptions have filters and most bodies are JSON. */
import type { FilterPattern } from '../../shared/contract/filter-pattern.ts';
import type { NewMessage } from '../../shared/contract/messages.ts';
import { SeededRandom } from '../support/memory/random.ts';
import type { Plan } from './plan.ts';

const SHARE = 0.15;

type Order = { total: number; items: { sku: string; count: number }[] };

/** Each pattern with what it means, written without the queue's matcher. `order` is undefined unless the body is JSON. */
const FILTERS: [FilterPattern, (message: NewMessage, order: Order | undefined) => boolean][] = [
  [{ body: { total: [{ numeric: ['>', 100] }] } }, (_, order) => (order?.total ?? 0) > 100],
  [
    { body: { items: { sku: ['mug'], count: [2] }, coupon: [{ exists: false }] } },
    (_, order) => order?.items.some(({ sku, count }) => sku === 'mug' && count === 2) ?? false,
  ],
  [{ key: ['a', 'c'] }, ({ key }) => key === 'a' || key === 'c'],
  [
    { $or: [{ tag: [{ 'anything-but': ['red', 'blue'] }] }, { 'body.total': [50] }] },
    ({ tag }, order) => tag === 'green' || order?.total === 50,
  ],
];

/** It draws from a stream of its own, so that the other runs do not depend on it. */
export function withFilters(plan: Plan, seed: number): Plan {
  const random = new SeededRandom(seed + 2 ** 30);
  if (!random.chance(SHARE)) return plan;
  const groups = plan.groups.map((group) => ({
    ...group,
    subscriptions: group.subscriptions.map((each) => ({ ...each, filter: random.pick(FILTERS)[0] })),
  }));
  return { ...plan, groups, filtered: true };
}

export function orderBody(random: SeededRandom, label: string): string {
  const items = ['mug', 'lamp'].map((sku) => ({ sku, count: random.integer(1, 2) }));
  return `["${label}", ${JSON.stringify({ total: random.pick([50, 100, 150, 200]), items })}]`;
}

export function passesFilter(filter: FilterPattern | null | undefined, message: NewMessage): boolean {
  const order = message.body?.startsWith('[') ? JSON.parse(message.body)[1] : undefined;
  return FILTERS.find(([pattern]) => pattern === filter)?.[1](message, order) ?? true;
}
