import { editGroup, groupNotFound, requireGroup } from '../../catalog/lookup.ts';
import type { Context } from '../../context/context.ts';
import { HeadraceError, invalidField } from '../../contract/errors.ts';
import type { GroupSettings, NewGroup } from '../../contract/groups.ts';
import { requireAllowedUrl } from '../../effects/url-policy.ts';
import { newSigningSecret } from '../../effects/webhook-signing.ts';
import { randomId } from '../../lib/random.ts';
import type { GroupRecord } from '../../model/records.ts';
import { groups, pendingDeletions } from '../../storage/catalog.ts';
import { defaultGroupSettings } from '../../storage/default-settings.ts';
import { mayWriteNewShapes } from '../../storage/storage-version.ts';
import { wakeGroup } from '../../wakeups/wake.ts';
import { type Author, firstOwners, requireUndeclared, withoutUndefined } from '../author.ts';
import { removeSubscription } from '../subscriptions/unsubscribe.ts';
import { withinQuota } from '../user-quotas.ts';

export async function createGroup(
  context: Context,
  author: Author,
  { name, mode, ...changes }: NewGroup,
): Promise<GroupRecord> {
  await requireKnownFormat(context, changes);
  const blank: GroupRecord = {
    name,
    mode,
    id: randomId(context.random),
    createdAt: context.clock.now(),
    createdBy: author.name,
    declared: author.declares,
    planId: author.planId,
    settings: defaultGroupSettings,
    subscriptions: [],
    receiptSecret: randomId(context.random, 32),
    signingSecrets: mode === 'push' ? [{ secret: newSigningSecret(context) }] : [],
  };
  const group = withSettings(context, author, blank, { ...changes, owners: firstOwners(author, changes.owners) });
  const existing = await groups.get(context, name);
  if (existing?.deleting) await finishGroupDeletion(context, existing);
  await withinQuota(context, author, { kind: 'group', name, id: group.id }, async () => {
    if ((await groups.change(context, name, (current) => current ?? group)).id !== group.id) {
      throw new HeadraceError('already_exists', `name: there is already a group "${name}"`, { field: 'name' });
    }
  });
  return group;
}

export async function updateGroup(
  context: Context,
  author: Author,
  name: string,
  changes: Partial<GroupSettings>,
): Promise<GroupRecord> {
  const group = await requireGroup(context, name);
  requireUndeclared(author, group, `Group "${name}"`);
  await requireKnownFormat(context, changes);
  const updated = await editGroup(context, group, (current) => {
    author.precondition?.(current);
    return withSettings(context, author, current, changes);
  });
  await wakeGroup(context, updated);
  return updated;
}

export async function deleteGroup(context: Context, author: Author, name: string): Promise<void> {
  const group = await groups.get(context, name);
  if (!group) throw groupNotFound(name);
  requireUndeclared(author, group, `Group "${name}"`);
  for (const subscription of group.subscriptions) {
    requireUndeclared(author, subscription, `The subscription of "${name}" to "${subscription.topic}"`);
  }
  const marked = await groups.change(context, name, (current): GroupRecord | undefined => {
    if (current?.id !== group.id || current.deleting) return current;
    author.precondition?.(current);
    return { ...current, deleting: true };
  });
  if (marked?.id !== group.id) return;
  await wakeGroup(context, marked);
  await finishGroupDeletion(context, marked);
}

export async function finishGroupDeletion(context: Context, group: GroupRecord): Promise<void> {
  const { id, name } = group;
  for (const subscription of group.subscriptions) await removeSubscription(context, group, subscription);
  await pendingDeletions.put(context, id, { kind: 'group', id, name, deletedAt: context.clock.now() });
  await groups.change(context, name, (current) => (current?.id === id ? undefined : current));
}

/** Release 0.1.0 would send its own format, which an SQS handler may take for an empty batch, and so ack. */
async function requireKnownFormat(context: Context, { push }: Partial<GroupSettings>): Promise<void> {
  if (push?.format !== 'sqs' || (await mayWriteNewShapes(context))) return;
  const detail = 'push.format: "sqs" can be set once the upgrade from 0.1.0 has finished. Try again in half an hour.';
  throw new HeadraceError('conflict', detail, { field: 'push.format' });
}

function withSettings(
  context: Context,
  author: Author,
  group: GroupRecord,
  changes: Partial<GroupSettings>,
): GroupRecord {
  return { ...group, settings: changedGroupSettings(context, author, group, changes) };
}

/** Returns the settings with the changes applied. Throws if they are not allowed or conflict with each other. */
export function changedGroupSettings(
  context: Context,
  author: Author,
  group: Pick<GroupRecord, 'mode' | 'settings'>,
  changes: Partial<GroupSettings>,
): GroupSettings {
  const settings = { ...group.settings, ...withoutUndefined(changes) };
  const { push, contacts } = changes;
  if (settings.allowAddresses.length > 0 && settings.denyAddresses.length > 0) {
    throw invalidField('denyAddresses', 'a group has an allow list or a deny list; empty one of them');
  }
  if (push && group.mode !== 'push') throw invalidField('push', 'only a group in push mode has a target');
  if (push?.functionArn && push.functionArn !== group.settings.push?.functionArn && !author.admin) {
    const detail = 'push.functionArn: only an admin or the CDK app may bind a function to a group';
    throw new HeadraceError('forbidden', detail, { field: 'push.functionArn' });
  }
  if (push?.url) requireAllowedUrl(context, push.url, 'push.url');
  if (contacts?.webhookUrl) requireAllowedUrl(context, contacts.webhookUrl, 'contacts.webhookUrl');
  return settings;
}
