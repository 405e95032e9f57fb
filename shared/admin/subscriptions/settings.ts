import {
  groupNotFound,
  requireGroup,
  requireSubscription,
  requireTopic,
  subscriptionNotFound,
} from '../../catalog/lookup.ts';
import type { Context } from '../../context/context.ts';
import { invalidField } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { SubscriptionSettings } from '../../contract/subscriptions.ts';
import { requireAllowedUrl } from '../../effects/url-policy.ts';
import type { GroupRecord, SubscriptionRecord } from '../../model/records.ts';
import { groups } from '../../storage/catalog.ts';
import { wakeGroup } from '../../wakeups/wake.ts';
import { type Author, requireUndeclared, withoutUndefined } from '../author.ts';
import { requireUpgradedFor } from '../upgrade-guard.ts';
import { confirmSuitsTopic, requireSuitsTopic, type TopicConstraints } from './topic-rules.ts';

/**
 * Returns the settings with the changes applied, or throws if they conflict. If `pullBatchSize` is not given, it grows
 * to at least `handlerBatchSize` times `concurrency`.
 */
export function changedSettings(
  context: Context,
  topic: TopicConstraints,
  { settings: current, ordered }: Pick<SubscriptionRecord, 'settings' | 'ordered'>,
  changes: Partial<SubscriptionSettings>,
): SubscriptionSettings {
  const settings = { ...current, ...withoutUndefined(changes) };
  const inHand = settings.handlerBatchSize * settings.concurrency;
  if (inHand > limits.batchMessages) {
    throw invalidField('handlerBatchSize', `times concurrency it must be at most ${limits.batchMessages}`);
  }
  if ((changes.pullBatchSize ?? inHand) < inHand) {
    throw invalidField('pullBatchSize', `give at least handlerBatchSize times concurrency, which is ${inHand}`);
  }
  if (settings.blockOnDeadLetter && !ordered)
    throw invalidField('blockOnDeadLetter', 'only an ordered subscription blocks a key');
  requireSuitsTopic(topic, current, settings);
  if (changes.contacts?.webhookUrl) requireAllowedUrl(context, changes.contacts.webhookUrl, 'contacts.webhookUrl');
  return { ...settings, pullBatchSize: Math.max(settings.pullBatchSize, inHand) };
}

/** Edits one subscription of a group atomically, and returns the group. */
export function editSubscription(
  context: Context,
  group: GroupRecord,
  { id, topic }: SubscriptionRecord,
  edit: (current: SubscriptionRecord) => SubscriptionRecord | Promise<SubscriptionRecord>,
): Promise<GroupRecord> {
  return groups.change(context, group.name, async (current) => {
    if (current?.id !== group.id || current.deleting) throw groupNotFound(group.name);
    const subscription = current.subscriptions.find((each) => each.id === id && !each.deleting);
    if (!subscription) throw subscriptionNotFound(group.name, topic);
    const edited = await edit(subscription);
    return { ...current, subscriptions: current.subscriptions.map((each) => (each.id === id ? edited : each)) };
  });
}

export async function updateSubscription(
  context: Context,
  author: Author,
  names: { group: string; topic: string },
  changes: Partial<SubscriptionSettings>,
): Promise<GroupRecord> {
  const group = await requireGroup(context, names.group);
  const subscription = requireSubscription(group, names.topic);
  requireUndeclared(author, subscription, `The subscription of "${names.group}" to "${names.topic}"`);
  await requireUpgradedFor(context, changes);
  const topic = await requireTopic(context, names.topic);
  const updated = await editSubscription(context, group, subscription, async (current) => {
    author.precondition?.(current);
    const settings = changedSettings(context, topic, current, changes);
    await confirmSuitsTopic(context, current, current.settings, settings);
    return { ...current, settings };
  });
  await wakeGroup(context, updated);
  return updated;
}
