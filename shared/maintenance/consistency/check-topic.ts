import { removeTopic } from '../../admin/topics/lifecycle.ts';
import { editTopic } from '../../catalog/lookup.ts';
import type { Context } from '../../context/context.ts';
import { partitionRefs } from '../../model/partitions.ts';
import type { Subscriber, TopicRecord } from '../../model/records.ts';
import { groups, pendingDeletions, topics } from '../../storage/catalog.ts';
import { getHeads } from '../../storage/heads.ts';
import { queryDueEntries } from '../../storage/timers.ts';
import { checkCrons } from './check-crons.ts';
import { checkHeads } from './check-heads.ts';
import type { Problem } from './problem.ts';

export async function checkTopic(context: Context, topic: TopicRecord): Promise<Problem[]> {
  if (topic.deleting) return [];
  const problems = [...(await checkHeads(context, topic)), ...(await checkCrons(context, topic))];
  for (const subscriber of await orphanedSubscribers(context, topic))
    problems.push(
      topic.failTopicOf ? await orphanedFailTopic(context, topic) : orphanedSubscriber(context, topic, subscriber),
    );
  // The record of a deleted topic can come back (see `removeIfDeleted`), and a repair must not unseal its heads.
  return problems.length > 0 && (await pendingDeletions.get(context, topic.id)) ? [] : problems;
}

/**
 * A subscription is added to its group before its topics, and removed from its topics before its group. So if a topic
 * lists it both before and after the group is read, it must be in that group.
 */
async function orphanedSubscribers(context: Context, topic: TopicRecord): Promise<Subscriber[]> {
  const found = await groups.getMany(context, [...new Set(topic.subscribers.map(({ group }) => group))]);
  const existing = new Set(found.flatMap((group) => group?.subscriptions.map(({ id }) => id) ?? []));
  const lost = topic.subscribers.filter(({ subscriptionId }) => !existing.has(subscriptionId));
  const now = lost.length > 0 ? await topics.get(context, topic.name) : undefined;
  if (now?.id !== topic.id || now.deleting) return [];
  return lost.filter((each) => now.subscribers.some(({ subscriptionId }) => subscriptionId === each.subscriptionId));
}

function orphanedSubscriber(context: Context, topic: TopicRecord, { group, subscriptionId }: Subscriber): Problem {
  return {
    kind: 'orphaned_subscriber',
    subject: `topic ${topic.name}`,
    detail: `It lists group "${group}" as a subscriber, but there is no such subscription.`,
    remedy: 'Take the group off the list.',
    repair: () =>
      editTopic(context, topic, (current) => ({
        ...current,
        subscribers: current.subscribers.filter((each) => each.subscriptionId !== subscriptionId),
      })),
  };
}

async function orphanedFailTopic(context: Context, topic: TopicRecord): Promise<Problem> {
  const heads = await getHeads(context, partitionRefs(topic));
  const { entries } = await queryDueEntries(context, topic.id, { limit: 1 });
  const empty = entries.length === 0 && heads.every((head) => head && head.startSlot === head.nextSlot);
  return {
    kind: 'orphaned_fail_topic',
    subject: `topic ${topic.name}`,
    detail: 'It is the fail topic of a subscription that does not exist.',
    remedy: empty ? 'Delete it.' : 'It has messages: read what you need, purge it, and repair again.',
    repair: empty ? () => removeTopic(context, topic.name, topic.id) : undefined,
  };
}
