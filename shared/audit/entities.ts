import { groupView, keyView, topicView } from '../catalog/views.ts';
import type { Context } from '../context/context.ts';
import { canonicalJson, isJsonObject, type JsonObject } from '../lib/deep-equal.ts';
import { digest } from '../lib/digest.ts';
import { apiKeys } from '../storage/api-keys.ts';
import type { AuditSubject } from '../storage/audit.ts';
import { groups, stores, topics } from '../storage/catalog.ts';
import { getCron } from '../storage/crons.ts';

export function subscriptionEntity(group: string, topic: string): string {
  return `${group}/${topic}`;
}

/**
 * An entity as the API shows it to an admin, without secrets. Undefined if it does not exist or has no state to record.
 */
export async function stateOf(context: Context, kind: string, entity: string): Promise<JsonObject | undefined> {
  switch (entity && kind) {
    case 'topic': {
      const topic = await topics.get(context, entity);
      if (!topic) return undefined;
      const readOnlyPartitions = topic.partitions.flatMap(({ state }, index) => (state === 'readOnly' ? [index] : []));
      return { ...topicView(topic), store: topic.store, readOnlyPartitions };
    }
    case 'group': {
      const group = await groups.get(context, entity);
      if (!group) return undefined;
      const view = groupView(group);
      return { ...view, subscriptions: Object.fromEntries(view.subscriptions.map((each) => [each.topic, each])) };
    }
    case 'subscription': {
      const [name = '', topic] = entity.split('/');
      const group = await groups.get(context, name);
      return group && groupView(group).subscriptions.find((each) => each.topic === topic);
    }
    case 'cron': {
      const [topicName = '', name = ''] = entity.split('/');
      const topic = await topics.get(context, topicName);
      const cron = topic && (await getCron(context, { topicId: topic.id, name }));
      if (!cron) return undefined;
      // The log holds no message's content.
      const { message, ...settings } = cron.settings;
      return { ...settings, messageDigest: digest(canonicalJson(message), 12), declared: cron.declared ?? false };
    }
    case 'key': {
      const key = await apiKeys.get(context, entity);
      return key && keyView(key);
    }
    case 'store':
      return { readOnly: (await stores.get(context, entity))?.readOnly ?? false };
    default:
      return undefined;
  }
}

export function keyNameOf(kind: string, state: JsonObject | undefined): string | undefined {
  return kind === 'key' && typeof state?.name === 'string' ? state.name : undefined;
}

/**
 * The kind under which a deleted group's record concerns the topics that it subscribed to. It is not `topic`, because
 * release 0.1.0 would then show the group's contacts to the owners of those topics.
 */
export const SUBSCRIBED_TOPIC = 'subscribedTopic';

export function topicsOfDeletedGroup(kind: string, before?: JsonObject, after?: JsonObject): AuditSubject[] {
  const subscriptions = kind === 'group' && !after && isJsonObject(before?.subscriptions) ? before.subscriptions : {};
  return Object.keys(subscriptions).map((name) => ({ kind: SUBSCRIBED_TOPIC, name }));
}

/**
 * The entities whose history shows this change: the entity itself, a subscription's group and topic, a cron's topic,
 * and a key's name and scopes.
 */
export function concernsOf(kind: string, entity: string, state: JsonObject | undefined): AuditSubject[] {
  const concerns = entity ? [{ kind, name: entity }] : [];
  const keyName = keyNameOf(kind, state);
  if (keyName) concerns.push({ kind, name: keyName });
  if (kind === 'subscription') {
    const [group = '', topic = ''] = entity.split('/');
    concerns.push({ kind: 'group', name: group }, { kind: 'topic', name: topic });
  }
  if (kind === 'cron') concerns.push({ kind: 'topic', name: entity.split('/')[0] as string });
  for (const scope of kind === 'key' && Array.isArray(state?.scopes) ? state.scopes : []) {
    const [verb, name] = String(scope).split(':');
    if (name && verb !== 'sqs')
      concerns.push({ kind: verb === 'publish' || verb === 'read' ? 'topic' : 'group', name });
  }
  return concerns;
}
