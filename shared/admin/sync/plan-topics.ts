import { invalidField } from '../../contract/errors.ts';
import type { DocumentTopic } from '../../contract/sync.ts';
import type { TopicChanges } from '../../contract/topics.ts';
import { requireAllowedUrl } from '../../effects/url-policy.ts';
import { livePartitions, partitionsFor } from '../../model/partitions.ts';
import type { TopicRecord } from '../../model/records.ts';
import { defaultTopicSettings } from '../../storage/default-settings.ts';
import { grownPartitions } from '../stores/choose-store.ts';
import type { TopicConstraints } from '../subscriptions/topic-rules.ts';
import { createTopic, updateTopic } from '../topics/commands.ts';
import { type Inventory, topicEntry } from './inventory.ts';
import { checking, fieldsOf, type Planner, type Step } from './planner.ts';

const ABSENT = 'Not granted, since the group does not exist here';
const SHRINKING = 'Not shrunk, since partitions must be drained first';
const DRAINING = 'Not grown, since its read-only partitions count until they are removed';

export interface TopicPlan {
  readonly steps: Step[];
  /** Cuts of retention that must wait until the subscriptions have shorter delays, or are gone. */
  readonly lateSteps: Step[];
  /** Every topic as it will be, by name. */
  readonly plannedTopics: Map<string, TopicConstraints>;
}

/** `groups` are those that will exist, and `stores` those that take new partitions. */
export function planTopics(planner: Planner, groups: ReadonlySet<string>, stores: readonly string[]): TopicPlan {
  const { context, inventory, request } = planner;
  const plannedTopics = new Map<string, TopicConstraints>(inventory.topics);
  const lateSteps: Step[] = [];

  const check = ({ allowedGroups, store, contacts }: TopicChanges): void => {
    const unknown = allowedGroups?.find((group) => !groups.has(group));
    if (unknown !== undefined) throw invalidField('allowedGroups', `there will be no group "${unknown}"; list it`);
    if (store !== undefined && !stores.includes(store)) {
      throw invalidField('store', `name a read-write store for normal topics: ${stores.join(', ')}`);
    }
    if (contacts?.webhookUrl) requireAllowedUrl(context, contacts.webhookUrl, 'contacts.webhookUrl');
  };

  const absentGroups = new Set(request.document.externalGroups?.filter((group) => !groups.has(group)));
  const grantable = (topic: string, named: readonly string[]): string[] => {
    for (const group of named) if (absentGroups.has(group)) planner.leave(`${group} on topic ${topic}`, ABSENT);
    return [...new Set(named)].filter((group) => !absentGroups.has(group)).sort();
  };

  const plan = ({ name, crons: _crons, ...entry }: DocumentTopic): Step[] => {
    const topic = inventory.topics.get(name);
    const settings = topic?.settings ?? defaultTopicSettings(context);
    const current = topic
      ? topicEntry(inventory, topic)
      : { ...settings, allowedGroups: [], partitions: partitionsFor(entry.expectedDailyMessages ?? 0) };
    const allowedGroups = entry.allowedGroups && grantable(name, entry.allowedGroups);
    const changes = planner.changes(`topic ${name}`, { ...entry, allowedGroups }, current, !topic);
    const live = topic && livePartitions(topic).length;
    if (live && changes.partitions !== undefined && changes.partitions <= live) {
      planner.leave(`topic ${name}`, changes.partitions < (current.partitions ?? 0) ? SHRINKING : DRAINING);
      delete changes.partitions;
    }
    check(changes);
    if (!topic?.declared) {
      const grown = { partitions: topic?.partitions ?? [], store: changes.store ?? topic?.store };
      const partitions = grownPartitions(grown, changes.partitions ?? live ?? current.partitions ?? 0, stores);
      const retentionSeconds = changes.retentionSeconds ?? settings.retentionSeconds;
      plannedTopics.set(name, { name, settings: { ...settings, retentionSeconds }, partitions });
    }
    const references = { groups: changes.allowedGroups };
    if (topic) {
      const entity = { kind: 'topic', name, target: topic, references } as const;
      const update = (some: TopicChanges): Step[] =>
        planner.update(entity, some, current, (author) => updateTopic(context, author, name, some));
      const { retentionSeconds, ...others } = changes;
      if (retentionSeconds === undefined || retentionSeconds > longestDelay(inventory, topic)) return update(changes);
      lateSteps.push(...update({ retentionSeconds }));
      return update(others);
    }
    const run: Step['run'] = (author) => createTopic(context, author, { owners: [], ...changes, name });
    return [{ action: 'create', kind: 'topic', name, fields: fieldsOf(changes), after: changes, references, run }];
  };

  const steps = request.document.topics.flatMap((entry, index) => checking(`topics[${index}]`, () => plan(entry)));
  return { steps, lateSteps, plannedTopics };
}

function longestDelay({ groups }: Inventory, { id, subscribers }: TopicRecord): number {
  const subscriptions = subscribers.flatMap(({ group }) => groups.get(group)?.subscriptions ?? []);
  return Math.max(
    0,
    ...subscriptions.flatMap(({ topicId, settings }) => (topicId === id ? settings.delaySeconds : [])),
  );
}
