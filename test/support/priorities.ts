import { createGroup } from '../../shared/admin/groups/commands.ts';
import { subscribe } from '../../shared/admin/subscriptions/subscribe.ts';
import { createTopic } from '../../shared/admin/topics/commands.ts';
import { createGroupBody } from '../../shared/contract/groups.ts';
import { subscribeBody } from '../../shared/contract/subscriptions.ts';
import { createTopicBody } from '../../shared/contract/topics.ts';
import { system } from '../../shared/model/principal.ts';
import { publish } from '../../shared/publish/publish.ts';
import { counter, numbered } from './shop.ts';
import { createWorld } from './world.ts';

/** Subscribes `billing` to a new topic for each priority: `p9`, `p0` and so on. Returns the function that fills them. */
export async function addPriorities(context, priorities, { topic = {}, settingsOf = (_priority) => ({}) } = {}) {
  for (const priority of priorities) {
    const name = `p${priority}`;
    await createTopic(context, system, createTopicBody.parse({ name, ...topic }));
    await subscribe(
      context,
      system,
      'billing',
      subscribeBody.parse({ topic: name, priority, ...settingsOf(priority) }),
    );
  }
  return async (name, count, extra = (_n) => ({})) => {
    for (let left = count; left > 0; left -= 1000) await publish(context, name, numbered(Math.min(1000, left), extra));
  };
}

export async function openPriorities(priorities, options = {}) {
  const world = createWorld();
  const context = world.process();
  await createGroup(context, system, createGroupBody.parse({ name: 'billing' }));
  const fill = await addPriorities(context, priorities, options);
  return { world, fill, ...counter(context), cold: () => counter(world.process()) };
}

/** How many of the messages each topic has. */
export function byTopic(messages) {
  const counts = {};
  for (const { topic } of messages) counts[topic] = (counts[topic] ?? 0) + 1;
  return counts;
}
