import type { Context } from '../../context/context.ts';
import { HeadraceError } from '../../contract/errors.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { partitionRefs } from '../../model/partitions.ts';
import type { TopicRecord } from '../../model/records.ts';
import { pendingDeletions, topics } from '../../storage/catalog.ts';
import { createHead, deleteHeads, sealHead } from '../../storage/heads.ts';

/**
 * Creates the heads and then the catalog record, unless another topic has the name. Returns the topic that has the name
 * afterwards.
 */
export async function ensureTopic(context: Context, topic: TopicRecord): Promise<TopicRecord> {
  const existing = await topics.get(context, topic.name);
  if (existing?.deleting) await finishTopicDeletion(context, existing);
  else if (existing && !(await removeIfDeleted(context, existing))) return existing;
  await inParallel(partitionRefs(topic), (ref) => createHead(context, ref, topic.routingVersion));
  const stored = await topics.change(context, topic.name, (current) => current ?? topic);
  if (stored.id !== topic.id) await deleteHeads(context, partitionRefs(topic));
  return stored;
}

/** Deletes the topic if it still has this id. Subscribing writes to the same record, so the two cannot race. */
export async function removeTopic(context: Context, name: string, id: string): Promise<void> {
  const marked = await topics.change(context, name, (current): TopicRecord | undefined => {
    if (current?.id !== id || current.deleting) return current;
    if (current.subscribers.length > 0 && !current.failTopicOf) {
      const names = current.subscribers.slice(0, 10).map(({ group }) => group);
      throw new HeadraceError(
        'in_use',
        `Topic "${name}" has subscribers (${names.join(', ')}). Unsubscribe them first.`,
      );
    }
    return { ...current, deleting: true };
  });
  if (marked?.id === id) await finishTopicDeletion(context, marked);
}

/** Seals the heads first, so that a writer with the topic in its cache is refused. The cleaner removes the data. */
export async function finishTopicDeletion(context: Context, topic: TopicRecord): Promise<void> {
  const { id, name } = topic;
  const partitions = topic.resizingTo ?? topic.partitions;
  await inParallel(partitionRefs({ id, partitions }), (ref) => sealHead(context, ref));
  const deletion = { kind: 'topic', id, name, partitions, deletedAt: context.clock.now() } as const;
  await pendingDeletions.change(context, id, (current) => current ?? deletion);
  await removeTopicRecord(context, topic);
}

/**
 * The write that creates a topic can time out, succeed on a retry, and be applied again after the topic was deleted. The
 * record is then back, with sealed heads. This removes such a record, and returns whether it was one.
 */
export async function removeIfDeleted(context: Context, topic: TopicRecord): Promise<boolean> {
  if (!(await pendingDeletions.get(context, topic.id))) return false;
  await removeTopicRecord(context, topic);
  return true;
}

async function removeTopicRecord(context: Context, { id, name }: TopicRecord): Promise<void> {
  await topics.change(context, name, (current) => (current?.id === id ? undefined : current));
}
