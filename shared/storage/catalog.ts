import type { GroupRecord, PartitionRecord, TopicRecord } from '../model/records.ts';
import { Collection } from './collection.ts';
import type { StorageContext } from './context.ts';
import {
  defaultGroupSettings,
  defaultPushSettings,
  defaultSubscriptionSettings,
  defaultTopicSettings,
  withDefaults,
} from './default-settings.ts';
import { MarkedCollection } from './marked-collection.ts';

/** A deleted topic, group or subscription whose data the cleaner has yet to remove. The stored kind is `remains`. */
export type PendingDeletion = {
  readonly id: string;
  /** Of a topic or a group. Release 0.1.0 stores none. */
  readonly name?: string;
  readonly deletedAt: number;
} & (
  | { readonly kind: 'topic'; readonly partitions: readonly PartitionRecord[] }
  | { readonly kind: 'subscription'; readonly partitions: number; readonly failPartitions: number }
  | { readonly kind: 'group' }
);

/** A declared store with no document is read-write. */
export interface StoreRecord {
  readonly name: string;
  readonly readOnly: boolean;
}

function topicWithDefaults(topic: TopicRecord, context: StorageContext): TopicRecord {
  return { ...topic, settings: withDefaults(topic.settings, defaultTopicSettings(context)) };
}

function groupWithDefaults(group: GroupRecord, context: StorageContext): GroupRecord {
  const settings = withDefaults(group.settings, defaultGroupSettings);
  const subscriptionDefaults = defaultSubscriptionSettings(context);
  return {
    ...group,
    settings: { ...settings, push: settings.push && withDefaults(settings.push, defaultPushSettings) },
    subscriptions: group.subscriptions.map((subscription) => ({
      ...subscription,
      settings: withDefaults(subscription.settings, subscriptionDefaults),
    })),
  };
}

export const topics = new MarkedCollection<TopicRecord>('topic', topicWithDefaults);
export const groups = new MarkedCollection<GroupRecord>('group', groupWithDefaults);
/** By the id of what was deleted. */
export const pendingDeletions = new Collection<PendingDeletion>('remains');
export const stores = new Collection<StoreRecord>('store');
