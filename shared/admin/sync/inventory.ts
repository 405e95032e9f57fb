import { withSuccessors } from '../../catalog/successors.ts';
import type { Context } from '../../context/context.ts';
import { HeadraceError } from '../../contract/errors.ts';
import type { PushTarget } from '../../contract/groups.ts';
import { limits } from '../../contract/limits.ts';
import type { Contacts } from '../../contract/ownership.ts';
import {
  type DocumentGroup,
  type DocumentSubscription,
  type DocumentTopic,
  type SyncDocument,
  syncLimits,
} from '../../contract/sync.ts';
import type { NewTopic } from '../../contract/topics.ts';
import { groupBy } from '../../lib/collections.ts';
import type { CronRecord } from '../../model/cron.ts';
import { writablePartitions } from '../../model/partitioner.ts';
import {
  activeSubscriptions,
  type GroupRecord,
  type SubscriptionRecord,
  type TopicRecord,
} from '../../model/records.ts';
import { groups, topics } from '../../storage/catalog.ts';
import { allCrons } from '../../storage/crons.ts';

/** All existing topics (fail topics included) and groups, by name. */
export interface Inventory {
  readonly topics: ReadonlyMap<string, TopicRecord>;
  readonly groups: ReadonlyMap<string, GroupRecord>;
  /** By the name of their topic. */
  readonly crons: ReadonlyMap<string, readonly CronRecord[]>;
}

export async function readInventory(context: Context): Promise<Inventory> {
  const byName = <T extends TopicRecord | GroupRecord>(records: T[]): Map<string, T> =>
    new Map(records.filter(({ deleting }) => !deleting).map((record) => [record.name, record]));
  const existing = { topics: byName(await topics.all(context)), groups: byName(await groups.all(context)) };
  const crons = (await allCrons(context)).filter(({ topic, topicId }) => existing.topics.get(topic)?.id === topicId);
  return { ...existing, crons: groupBy(crons, ({ topic }) => topic) };
}

/** Read-only partitions are on their way out, so a document does not count them. */
export function topicEntry(inventory: Inventory, topic: TopicRecord): NewTopic {
  const stored = topic.grants.filter(({ group, groupId }) => inventory.groups.get(group)?.id === groupId);
  const allowedGroups = stored.map(({ group }) => group).sort();
  const { name, store, settings } = topic;
  return { name, partitions: writablePartitions(topic).length, store, ...settings, allowedGroups };
}

function subscriptionEntry(
  inventory: Inventory,
  { topic, from, ordered, settings }: SubscriptionRecord,
): DocumentSubscription {
  // An SQS queue has unlimited attempts, which a document cannot express. Omitting the field leaves it unchanged.
  const maxAttempts = settings.maxAttempts > limits.attempts ? undefined : settings.maxAttempts;
  const partitions = withoutSuccessors(inventory.topics.get(topic), settings.partitions);
  return { topic, from, ordered, ...settings, maxAttempts, partitions };
}

/** The list as it was before a store's drain added to it. Elsewhere, the topic will not have the added numbers. */
function withoutSuccessors(topic: TopicRecord | undefined, listed: number[] | null): number[] | null {
  if (!topic || !listed) return listed;
  const count = writablePartitions(topic).length;
  const original = listed.filter((partition) => partition < count);
  return withSuccessors(topic.partitions, listed, original).length === listed.length ? original : listed;
}

export async function exportDocument(context: Context, { team }: { team?: string | undefined }): Promise<SyncDocument> {
  const inventory = await readInventory(context);
  const isWanted = ({ settings }: TopicRecord | GroupRecord): boolean => team === undefined || settings.team === team;
  const groupEntry = (group: GroupRecord): DocumentGroup => ({
    name: group.name,
    mode: group.mode,
    ...withoutWebhook(group.settings),
    push: withoutUrl(group.settings.push),
    subscriptions: activeSubscriptions(group)
      .sort((a, b) => (a.topic < b.topic ? -1 : 1))
      .map((subscription) => withoutWebhook(subscriptionEntry(inventory, subscription))),
  });
  const withCrons = (entry: NewTopic): DocumentTopic => {
    const crons = inventory.crons.get(entry.name)?.map(({ name, settings }) => ({ name, ...settings }));
    return crons ? { ...entry, crons } : entry;
  };
  const document: SyncDocument = {
    version: 1,
    topics: [...inventory.topics.values()]
      .filter((topic) => !topic.failTopicOf && isWanted(topic))
      .map((topic) => withCrons(withoutWebhook(topicEntry(inventory, topic)))),
    groups: [...inventory.groups.values()].filter(isWanted).map(groupEntry),
  };
  const exported = new Set(document.groups.map(({ name }) => name));
  const granted = new Set(document.topics.flatMap(({ allowedGroups = [] }) => allowedGroups));
  const externalGroups = [...granted].filter((group) => !exported.has(group)).sort();
  if (externalGroups.length > 0) document.externalGroups = externalGroups;
  const entries = Math.max(document.topics.length, document.groups.length);
  if (entries > syncLimits.entries || Buffer.byteLength(JSON.stringify(document)) > syncLimits.documentBytes) {
    throw new HeadraceError('limit_reached', 'This is too much for one document. Export one team at a time.');
  }
  return document;
}

/** Webhook URLs are left out of exports, because the URL of a chat webhook is a secret. */
function withoutWebhook<T extends { contacts?: Contacts | undefined }>(entry: T): T {
  const { webhookUrl: _secret, ...contacts } = entry.contacts ?? {};
  return { ...entry, contacts };
}

/** Any part of a URL may be a token, its host too. */
function withoutUrl(push: PushTarget | null): DocumentGroup['push'] {
  if (!push) return null;
  const { url: _secret, ...rest } = push;
  return rest;
}
