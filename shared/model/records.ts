import { FAIL_SUFFIX } from '../contract/fields.ts';
import type { GroupMode, GroupSettings } from '../contract/groups.ts';
import type { SubscriptionSettings } from '../contract/subscriptions.ts';
import type { TopicSettings } from '../contract/topics.ts';

/** `id` tells apart records with the same name: a recreated topic or group gets a new id, and so inherits nothing. */
interface Entity {
  readonly id: string;
  readonly createdAt: number;
  readonly createdBy: string;
  readonly declared?: boolean;
  /** The sync plan whose apply created it, if one did. */
  readonly planId?: string | undefined;
  /** Set while a deletion is in progress. Any process that sees it may finish the deletion. */
  readonly deleting?: true;
}

export interface PartitionRecord {
  readonly store: string;
  readonly state: 'writable' | 'readOnly' | 'removed';
}

/** Each partition's next offset at the moment when the routing became `version`. */
export interface ResizeBarrier {
  readonly version: number;
  readonly offsets: readonly number[];
}

export interface Subscriber {
  readonly group: string;
  readonly subscriptionId: string;
  readonly mode: GroupMode;
}

export interface TopicRecord extends Entity {
  readonly name: string;
  readonly settings: TopicSettings;
  /** The store chosen for new partitions, if one was. */
  readonly store?: string | undefined;
  readonly partitions: readonly PartitionRecord[];
  readonly routingVersion: number;
  /** The partitions of the next routing version, while a resize is half done. */
  readonly resizingTo?: readonly PartitionRecord[] | undefined;
  /** Oldest first. */
  readonly barriers: readonly ResizeBarrier[];
  readonly grants: readonly { readonly group: string; readonly groupId: string }[];
  readonly subscribers: readonly Subscriber[];
  readonly failTopicOf?: { readonly group: string; readonly topic: string };
}

/** An offset, and a slot at or before the one that holds it. */
export interface Position {
  readonly offset: number;
  readonly slot: number;
}

export interface SubscriptionRecord extends Entity {
  readonly topic: string;
  readonly topicId: string;
  readonly failTopicId: string;
  readonly from: string;
  readonly ordered: boolean;
  readonly settings: SubscriptionSettings;
  /** By partition. Absent until the subscription has been set up, and until then it delivers nothing. */
  readonly starts?: readonly Position[];
}

export interface GroupRecord extends Entity {
  readonly name: string;
  readonly mode: GroupMode;
  readonly settings: GroupSettings;
  readonly subscriptions: readonly SubscriptionRecord[];
  readonly receiptSecret: string;
  /** What push requests are signed with, newest first. One that was rotated out has an expiry. */
  readonly signingSecrets: readonly { readonly secret: string; readonly expiresAt?: number }[];
  readonly refreshedAt?: number;
}

/** The subscriptions that are fully created and not being deleted. */
export function activeSubscriptions(group: GroupRecord): SubscriptionRecord[] {
  return group.subscriptions.filter(({ starts, deleting }) => starts && !deleting);
}

/** Whether pulls count each key's messages in flight, over all the subscription's cursors. */
export function countsKeys({ settings }: Pick<SubscriptionRecord, 'settings'>): boolean {
  return settings.fair || settings.maxInFlightPerKey !== null;
}

/** Whether a pull chooses among the keys in its lookahead, rather than taking the next messages of the log. */
export function choosesByKey(subscription: SubscriptionRecord): boolean {
  return subscription.ordered || countsKeys(subscription);
}

export function isPushEnabled({ mode, deleting, settings }: GroupRecord): boolean {
  return mode === 'push' && !deleting && settings.push !== null && !settings.paused;
}

/** Whether the group may subscribe to the topic, and be delivered from it. */
export function allowsGroup(topic: TopicRecord, groupId: string): boolean {
  return topic.settings.open || topic.grants.some((grant) => grant.groupId === groupId);
}

export function failTopicName(group: string, topic: string): string {
  return `${group}_${topic}${FAIL_SUFFIX}`;
}
