import { editGroup, editTopic, requireGroup, requireTopic } from '../../catalog/lookup.ts';
import type { Context } from '../../context/context.ts';
import { HeadraceError, hasCode } from '../../contract/errors.ts';
import { defaults, limits } from '../../contract/limits.ts';
import type { NewSubscription } from '../../contract/subscriptions.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { randomId } from '../../lib/random.ts';
import { findPosition } from '../../log/find-position.ts';
import { openLogs } from '../../log/partition-log.ts';
import { owns } from '../../model/principal.ts';
import {
  allowsGroup,
  failTopicName,
  type GroupRecord,
  type SubscriptionRecord,
  type TopicRecord,
} from '../../model/records.ts';
import { defaultSubscriptionSettings, defaultTopicSettings } from '../../storage/default-settings.ts';
import { wakeGroup } from '../../wakeups/wake.ts';
import type { Author } from '../author.ts';
import { chooseStore } from '../stores/choose-store.ts';
import { withGrant } from '../topics/grants.ts';
import { ensureTopic } from '../topics/lifecycle.ts';
import { requireUpgradedFor } from '../upgrade-guard.ts';
import { changedSettings, editSubscription } from './settings.ts';
import { confirmSuitsTopic } from './topic-rules.ts';
import { abandonSubscription, removeSubscription } from './unsubscribe.ts';

/**
 * Adds the subscription to its group, sets it up, and finally records its start positions, which makes it active. Every
 * step is idempotent, so repeating the request completes an interrupted one. Returns the group.
 * If the author may grant access to a closed topic, subscribing also grants it, unless `grant` is false.
 */
export async function subscribe(
  context: Context,
  author: Author,
  groupName: string,
  request: NewSubscription,
  { grant = true } = {},
): Promise<GroupRecord> {
  const { topic: topicName, from, ordered, ...changes } = request;
  const group = await requireGroup(context, groupName);
  const topic = await requireTopic(context, topicName);
  author.precondition?.(group);
  author.precondition?.(topic);
  if (!allowsGroup(topic, group.id) && !author.admin && !owns(author, topic.settings.owners)) {
    const detail = `topic: "${topicName}" is closed. Ask an owner to add "${groupName}" to its allowedGroups.`;
    throw new HeadraceError('topic_closed', detail, { field: 'topic' });
  }
  await requireUpgradedFor(context, changes);
  const proposed: SubscriptionRecord = {
    id: randomId(context.random),
    createdAt: context.clock.now(),
    createdBy: author.name,
    declared: author.declares,
    topic: topicName,
    topicId: topic.id,
    failTopicId: randomId(context.random),
    from,
    ordered,
    settings: changedSettings(context, topic, { ordered, settings: defaultSubscriptionSettings(context) }, changes),
  };
  const leftover = group.subscriptions.find(
    (each) => each.topic === topicName && (each.deleting || each.topicId !== topic.id),
  );
  if (leftover) await removeSubscription(context, group, leftover);
  const claimed = await claim(context, group, proposed);
  try {
    await ensureFailTopic(context, group, claimed);
    const joined = await addSubscriber(context, topic, group, claimed, grant && !allowsGroup(topic, group.id));
    // The removal of a partition does not wait for a subscription that came after it began.
    const partitions = joined.resizingTo ?? joined.partitions;
    const starts = await inParallel(await openLogs(context, joined), (log) =>
      findPosition(context, log, partitions[log.partition]?.state === 'removed' ? 'latest' : from),
    );
    const { id, failTopicId } = claimed;
    const updated = await editSubscription(context, group, claimed, async (current) => {
      if (current.starts) return current;
      await confirmSuitsTopic(context, proposed, defaultSubscriptionSettings(context), proposed.settings);
      return { ...current, ...proposed, id, failTopicId, starts };
    });
    await wakeGroup(context, updated, { reconnect: true });
    return updated;
  } catch (error) {
    if (!hasCode(error, 'unavailable', 'throttled')) await abandonSubscription(context, group, claimed);
    throw error;
  }
}

/** Returns the proposed subscription, or the unfinished one that an earlier request left. */
async function claim(context: Context, group: GroupRecord, proposed: SubscriptionRecord): Promise<SubscriptionRecord> {
  const toTopic = (each: SubscriptionRecord): boolean => each.topic === proposed.topic;
  const updated = await editGroup(context, group, (current) => {
    const existing = current.subscriptions.find(toTopic);
    if (existing?.starts || existing?.deleting) {
      throw new HeadraceError(
        'already_exists',
        `topic: group "${group.name}" already subscribes to "${proposed.topic}"`,
        { field: 'topic' },
      );
    }
    if (existing) return current;
    if (current.subscriptions.length >= limits.subscriptionsPerGroup) {
      throw new HeadraceError('limit_reached', `A group has at most ${limits.subscriptionsPerGroup} subscriptions.`);
    }
    return { ...current, subscriptions: [...current.subscriptions, proposed] };
  });
  return updated.subscriptions.find(toTopic) as SubscriptionRecord;
}

/** Makes the group a subscriber, which keeps the topic from being deleted. */
function addSubscriber(
  context: Context,
  topic: TopicRecord,
  group: GroupRecord,
  subscription: SubscriptionRecord,
  granting: boolean,
): Promise<TopicRecord> {
  return editTopic(context, topic, (current) => {
    const others = current.subscribers.filter((each) => each.subscriptionId !== subscription.id);
    if (others.length >= limits.subscriptionsPerTopic) {
      throw new HeadraceError('limit_reached', `A topic has at most ${limits.subscriptionsPerTopic} subscriptions.`);
    }
    const grants = granting ? withGrant(current.grants, group) : current.grants;
    const subscriber = { group: group.name, subscriptionId: subscription.id, mode: group.mode };
    return { ...current, grants, subscribers: [...others, subscriber] };
  });
}

export async function ensureFailTopic(
  context: Context,
  group: GroupRecord,
  subscription: SubscriptionRecord,
): Promise<void> {
  const name = failTopicName(group.name, subscription.topic);
  const store = await chooseStore(context, 'fail', undefined);
  const stored = await ensureTopic(context, {
    name,
    id: subscription.failTopicId,
    createdAt: subscription.createdAt,
    createdBy: subscription.createdBy,
    settings: defaultTopicSettings(context),
    partitions: Array.from({ length: defaults.failTopicPartitions }, () => ({ store, state: 'writable' })),
    routingVersion: 0,
    barriers: [],
    grants: [],
    subscribers: [{ group: group.name, subscriptionId: subscription.id, mode: group.mode }],
    failTopicOf: { group: group.name, topic: subscription.topic },
  });
  if (stored.id === subscription.failTopicId) return;
  const other = `the subscription of "${stored.failTopicOf?.group}" to "${stored.failTopicOf?.topic}"`;
  const detail = `topic: this subscription's fail topic would be "${name}", which belongs to ${other}. Rename the group.`;
  throw new HeadraceError('conflict', detail, { field: 'topic' });
}
