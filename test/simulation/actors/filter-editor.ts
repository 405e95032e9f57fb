import type { GroupPlan } from '../plan.ts';
import type { Actor, Stage } from './actor.ts';

async function widenForAWhile(
  { plan, random, call, pause, logEvent }: Stage,
  { name: group, subscriptions }: GroupPlan,
) {
  const { topic, filter } = random.pick(subscriptions);
  // The check of how many messages expired needs to know exactly which were wanted.
  if (!filter || plan.expiry || random.chance(0.5)) return;
  await pause(3000);
  if (!(await call('admin', 'configure', { group, topic, filter: { $or: [filter, { tag: ['red'] }] } }))) return;
  await pause(3000);
  while (!(await call('admin', 'configure', { group, topic, filter }))) await pause(1000);
  logEvent('filter edited');
}

/** An admin who lets the tag `red` through a filter too, and then restores it, while consumers run. */
export const filterEditor: Actor = {
  ends: true,
  run: (stage) => Promise.all(stage.plan.groups.map((group) => widenForAWhile(stage, group))),
};
