import { requireGroup, requireTopic, topicNotFound } from '../../catalog/lookup.ts';
import type { Context } from '../../context/context.ts';
import { HeadraceError, invalidField } from '../../contract/errors.ts';
import type { NewTopic, TopicChanges } from '../../contract/topics.ts';
import { requireAllowedUrl } from '../../effects/url-policy.ts';
import { randomId } from '../../lib/random.ts';
import { livePartitions, partitionsFor, storeKindOf } from '../../model/partitions.ts';
import { owns } from '../../model/principal.ts';
import type { TopicRecord } from '../../model/records.ts';
import { topics } from '../../storage/catalog.ts';
import { defaultTopicSettings } from '../../storage/default-settings.ts';
import { type Author, firstOwners, requireUndeclared, withoutUndefined } from '../author.ts';
import { growTopic } from '../partitions/grow.ts';
import { chooseStore } from '../stores/choose-store.ts';
import { confirmSubscriptions, retentionTooShort } from '../subscriptions/topic-rules.ts';
import { requireUpgradedFor } from '../upgrade-guard.ts';
import { withinQuota } from '../user-quotas.ts';
import { grantsFor } from './grants.ts';
import { ensureTopic, removeTopic } from './lifecycle.ts';

export async function createTopic(context: Context, author: Author, request: NewTopic): Promise<TopicRecord> {
  const { name, partitions, store: askedStore, allowedGroups = [], ...changes } = request;
  requireMayChooseStore(author, askedStore);
  await requireUpgradedFor(context, changes);
  if (changes.contacts?.webhookUrl) requireAllowedUrl(context, changes.contacts.webhookUrl, 'contacts.webhookUrl');
  const settings = {
    ...defaultTopicSettings(context),
    ...withoutUndefined(changes),
    owners: firstOwners(author, changes.owners),
  };
  const store = await chooseStore(context, 'normal', askedStore);
  const length = partitions ?? partitionsFor(settings.expectedDailyMessages);
  const topic: TopicRecord = {
    name,
    id: randomId(context.random),
    createdAt: context.clock.now(),
    createdBy: author.name,
    declared: author.declares,
    planId: author.planId,
    settings,
    store: askedStore,
    partitions: Array.from({ length }, () => ({ store, state: 'writable' })),
    routingVersion: 0,
    barriers: [],
    grants: await grantsFor(context, author, allowedGroups, []),
    subscribers: [],
  };
  await withinQuota(context, author, { kind: 'topic', name, id: topic.id }, async () => {
    if ((await ensureTopic(context, topic)).id !== topic.id) {
      throw new HeadraceError('already_exists', `name: there is already a topic "${name}"`, { field: 'name' });
    }
  });
  return topic;
}

export async function updateTopic(
  context: Context,
  author: Author,
  name: string,
  request: TopicChanges,
): Promise<TopicRecord> {
  const { partitions, store, allowedGroups, ...changes } = request;
  const topic = await requireTopic(context, name);
  requireUndeclared(author, topic, `Topic "${name}"`);
  requireMayChooseStore(author, store);
  await requireUpgradedFor(context, changes);
  if (changes.contacts?.webhookUrl) requireAllowedUrl(context, changes.contacts.webhookUrl, 'contacts.webhookUrl');
  if (topic.failTopicOf) await requireMayChangeFailTopic(context, author, topic.failTopicOf.group, request);
  const count = livePartitions(topic).length;
  if (partitions !== undefined && partitions < count) {
    throw invalidField(
      'partitions',
      `"${name}" has ${count}; to shrink it, make a partition read-only, let it drain, and remove it`,
    );
  }
  if (store !== undefined) await chooseStore(context, storeKindOf(topic), store);
  const grants = allowedGroups && (await grantsFor(context, author, allowedGroups, topic.grants));
  const updated = await topics.change(context, name, async (current) => {
    if (current?.id !== topic.id || current.deleting) throw topicNotFound(name);
    author.precondition?.(current);
    const settings = { ...current.settings, ...withoutUndefined(changes) };
    if (settings.retentionSeconds < current.settings.retentionSeconds) {
      await confirmSubscriptions(context, current, (group, { delaySeconds }) => {
        if (delaySeconds >= settings.retentionSeconds) throw retentionTooShort(group, delaySeconds);
      });
    }
    return { ...current, ...withoutUndefined({ store, grants }), settings };
  });
  return partitions !== undefined && partitions > count ? growTopic(context, updated, partitions) : updated;
}

export async function deleteTopic(context: Context, author: Author, name: string): Promise<void> {
  const topic = await topics.get(context, name);
  if (!topic) throw topicNotFound(name);
  author.precondition?.(topic);
  requireUndeclared(author, topic, `Topic "${name}"`);
  if (topic.failTopicOf) {
    throw new HeadraceError(
      'in_use',
      `"${name}" is a fail topic. It is deleted when group "${topic.failTopicOf.group}" unsubscribes.`,
    );
  }
  await removeTopic(context, name, topic.id);
}

function requireMayChooseStore(author: Author, store: string | undefined): void {
  if (store !== undefined && !author.admin) {
    throw new HeadraceError('forbidden', 'store: only an admin chooses a store', { field: 'store' });
  }
}

/** A fail topic's owners and access come from its group. The owners of the source topic may only add partitions. */
async function requireMayChangeFailTopic(
  context: Context,
  author: Author,
  group: string,
  request: TopicChanges,
): Promise<void> {
  const fixed = request.owners?.length
    ? 'owners'
    : request.allowedGroups?.length
      ? 'allowedGroups'
      : request.open && 'open';
  if (fixed) throw invalidField(fixed, `a fail topic belongs to group "${group}" and its owners`);
  const field = Object.keys(withoutUndefined(request)).find((each) => each !== 'partitions');
  if (field && !author.admin && !owns(author, (await requireGroup(context, group)).settings.owners)) {
    throw new HeadraceError('forbidden', `${field}: only an owner of group "${group}" may change this`, { field });
  }
}
