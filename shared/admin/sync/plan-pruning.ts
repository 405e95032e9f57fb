import { subscriptionEntity } from '../../audit/entities.ts';
import type { CatalogRecord } from '../author.ts';
import { deleteGroup } from '../groups/commands.ts';
import { unsubscribe } from '../subscriptions/unsubscribe.ts';
import { deleteTopic } from '../topics/commands.ts';
import type { Planner, Step } from './planner.ts';

export type Pruning = Readonly<Record<'subscriptions' | 'groups' | 'topics', Step[]>>;

export const DECLARED = 'Not deleted, as declared in the CDK app';

/** Deletes what the document does not list, if that was asked for. A group listed without `subscriptions` keeps its own. */
export function planPruning(planner: Planner): Pruning {
  const { context, inventory, request } = planner;
  const pruning: Pruning = { subscriptions: [], groups: [], topics: [] };
  if (!request.prune) return pruning;
  const drop = (kind: Exclude<Step['kind'], 'cron'>, name: string, target: CatalogRecord, run: Step['run']): void =>
    void pruning[`${kind}s`].push({ action: 'delete', kind, name, fields: [], target, run });
  const listedGroups = new Map(request.document.groups.map((group) => [group.name, group]));
  const subscribed = new Set(
    request.document.groups.flatMap(({ subscriptions = [] }) => subscriptions.map(({ topic }) => topic)),
  );

  for (const record of inventory.groups.values()) {
    const { name: group, declared, subscriptions } = record;
    const listed = listedGroups.get(group);
    for (const subscription of subscriptions) {
      const { topic, declared: isFixed } = subscription;
      const name = subscriptionEntity(group, topic);
      const isListed = listed && (listed.subscriptions?.some((each) => each.topic === topic) ?? true);
      if (isListed || isFixed) subscribed.add(topic);
      else drop('subscription', name, subscription, (author) => unsubscribe(context, author, { group, topic }));
      if (!isListed && isFixed) planner.leave(`subscription ${name}`, DECLARED);
    }
    if (listed) continue;
    if (declared || subscriptions.some((each) => each.declared)) planner.leave(`group ${group}`, DECLARED);
    else drop('group', group, record, (author) => deleteGroup(context, author, group));
  }

  const listedTopics = new Set(request.document.topics.map(({ name }) => name));
  for (const topic of inventory.topics.values()) {
    const { name, declared, failTopicOf } = topic;
    if (failTopicOf || listedTopics.has(name)) continue;
    if (declared) planner.leave(`topic ${name}`, DECLARED);
    else if (subscribed.has(name)) planner.leave(`topic ${name}`, 'Not deleted, since a group still subscribes');
    else drop('topic', name, topic, (author) => deleteTopic(context, author, name));
  }
  return pruning;
}
