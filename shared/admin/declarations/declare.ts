import { requireGroup, requireTopic } from '../../catalog/lookup.ts';
import { withSuccessors } from '../../catalog/successors.ts';
import type { Context } from '../../context/context.ts';
import type { Declared, RelatedDeclarations } from '../../contract/declarations.ts';
import { invalidField } from '../../contract/errors.ts';
import { deepEqual, type JsonObject } from '../../lib/deep-equal.ts';
import { livePartitions } from '../../model/partitions.ts';
import { activeSubscriptions } from '../../model/records.ts';
import { groups, topics } from '../../storage/catalog.ts';
import { declarations } from '../../storage/declarations.ts';
import {
  defaultGroupSettings,
  defaultSubscriptionSettings,
  defaultTopicSettings,
} from '../../storage/default-settings.ts';
import { createGroup, updateGroup } from '../groups/commands.ts';
import { updateSubscription } from '../subscriptions/settings.ts';
import { subscribe } from '../subscriptions/subscribe.ts';
import { createTopic, updateTopic } from '../topics/commands.ts';
import { removeIfDeleted } from '../topics/lifecycle.ts';
import { app, recorded as auditedDeclaration } from './audit.ts';
import { prepareRetentionCut, prepareTopic, type RelatedUpdate, restoreDelays } from './related.ts';

/** Creates the topic, or takes over the one of that name. `partitions` is a minimum, so that a rollback succeeds. */
export async function declareTopic(
  context: Context,
  holder: string,
  topic: Declared<'topic'>,
  related: RelatedUpdate,
): Promise<string> {
  const { name, partitions = 1, ...settings } = topic;
  const found = await topics.get(context, name);
  const existing = found && !found.deleting && !(await removeIfDeleted(context, found)) ? found : undefined;
  const stored = { ...defaultTopicSettings(context), allowedGroups: [], ...existing?.settings };
  return declare(context, `topic/${name}`, holder, settings, stored, async (changes) => {
    if (!existing) return createTopic(context, app, topic);
    const subscribed = existing.subscribers.map(({ group }) => group);
    const declaredSubscribers = (await groups.getMany(context, subscribed)).flatMap((group) =>
      group?.subscriptions.some((each) => each.declared && each.topic === name) ? group.name : [],
    );
    const { retentionSeconds = Infinity } = changes;
    const isCut = retentionSeconds < existing.settings.retentionSeconds;
    try {
      return await updateTopic(context, app, name, {
        ...changes,
        ...(isCut && { retentionSeconds: await prepareRetentionCut(context, existing, retentionSeconds, related) }),
        allowedGroups: changes.allowedGroups && [...changes.allowedGroups, ...declaredSubscribers],
        partitions: Math.max(partitions, livePartitions(existing).length),
      });
    } finally {
      await restoreDelays(context, name);
    }
  });
}

export async function declareGroup(context: Context, holder: string, group: Declared<'group'>): Promise<string> {
  const { name, mode, ...settings } = group;
  const found = await groups.get(context, name);
  const existing = found?.deleting ? undefined : found;
  return declare(context, `group/${name}`, holder, settings, existing?.settings ?? defaultGroupSettings, (changes) => {
    if (!existing) return createGroup(context, app, group);
    if (existing.mode !== mode)
      throw invalidField('mode', `group "${name}" is in ${existing.mode} mode, which cannot change`);
    return updateGroup(context, app, name, changes);
  });
}

/** `from` counts only when the subscription is made: a deployment never moves a cursor. */
export async function declareSubscription(
  context: Context,
  holder: string,
  declared: Declared<'subscription'>,
  related: RelatedDeclarations,
): Promise<string> {
  const { group, ...request } = declared;
  const { topic, from: _, ordered, ...settings } = request;
  const id = `subscription/${group}/${topic}`;
  const existing = activeSubscriptions(await requireGroup(context, group)).find((each) => each.topic === topic);
  return declare(
    context,
    id,
    holder,
    settings,
    existing?.settings ?? defaultSubscriptionSettings(context),
    async (changes) => {
      if (existing && existing.ordered !== ordered) {
        throw invalidField(
          'ordered',
          `it is ${existing.ordered} in the subscription of "${group}" to "${topic}", and cannot change`,
        );
      }
      await prepareTopic(context, topic, changes, related);
      if (!existing) return subscribe(context, app, group, request);
      const partitions =
        changes.partitions &&
        withSuccessors(
          (await requireTopic(context, topic)).partitions,
          existing.settings.partitions,
          changes.partitions,
        );
      return updateSubscription(context, app, { group, topic }, { ...changes, partitions });
    },
  );
}

/** Hands what `holder` declared back to the API, with its settings, messages and positions. */
export async function undeclare(context: Context, holder: string, id: string): Promise<void> {
  if ((await declarations.get(context, id))?.holder !== holder) return;
  await auditedDeclaration(context, 'undeclare', id, () => setDeclared(context, id, false));
  await declarations.change(context, id, (current) => (current?.holder === holder ? undefined : current));
}

/**
 * A setting that is no longer declared goes back to its earlier value, so neither a takeover nor a rollback shortens
 * retention.
 */
async function declare<Settings extends object>(
  context: Context,
  id: string,
  holder: string,
  settings: Settings,
  stored: object,
  apply: (changes: Settings) => Promise<unknown>,
): Promise<string> {
  const { before: resets = {}, displaced } = (await declarations.get(context, id)) ?? {};
  const found: JsonObject = { ...stored, ...displaced };
  const before = Object.fromEntries(Object.entries({ ...found, ...resets }).filter(([field]) => field in settings));
  const changes = { ...resets, ...settings };
  const replaced = Object.fromEntries(
    Object.entries(changes).flatMap(([field, value]) =>
      deepEqual(value, found[field]) ? [] : [[field, found[field]]],
    ),
  );
  await auditedDeclaration(context, 'declare', id, async () => {
    await apply(changes);
    await declarations.change(context, id, (current) => ({
      ...current,
      holder,
      before,
      replaced: { ...current?.replaced, ...replaced },
      displaced: undefined,
    }));
    await setDeclared(context, id, true);
  });
  return id;
}

function setDeclared(context: Context, id: string, declared: boolean): Promise<unknown> {
  const [kind, name = '', topic] = id.split('/');
  if (kind === 'topic') return topics.change(context, name, (current) => current && { ...current, declared });
  return groups.change(context, name, (current) => {
    if (!current || kind === 'group') return current && { ...current, declared };
    const subscriptions = current.subscriptions.map((each) => (each.topic === topic ? { ...each, declared } : each));
    return { ...current, subscriptions };
  });
}
