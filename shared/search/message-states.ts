import * as z from 'zod';
import { type ResolvedSubscription, resolveSubscription } from '../catalog/resolved-subscription.ts';
import { type BroadcastMember, cursorOwnersOf, subscriptionPartitionOf } from '../catalog/subscription-partitions.ts';
import type { Context } from '../context/context.ts';
import { invalidField } from '../contract/errors.ts';
import { isoTime } from '../contract/fields.ts';
import { type MessageState, STATES_TOKEN_CHARACTERS, searchLimits } from '../contract/search.ts';
import type { SubscriptionSettings } from '../contract/subscriptions.ts';
import { withSpilled } from '../delivery/cursor/load-spilled.ts';
import { readSnapshot } from '../delivery/cursor/partition-snapshot.ts';
import { inParallel } from '../lib/concurrency.ts';
import { memberDigest } from '../members/membership.ts';
import { holding } from '../model/lease-tree-search.ts';
import { messageFilter } from '../model/message-filter.ts';
import { OffsetSet } from '../model/offset-set.ts';
import { fromPageToken, toPageToken } from '../model/page-token.ts';
import { owns, type Principal } from '../model/principal.ts';
import { activeSubscriptions, type TopicRecord } from '../model/records.ts';
import { groups } from '../storage/catalog.ts';
import { isRecordedAsExpired } from '../storage/expired-messages.ts';
import { membersOf } from '../storage/members.ts';
import type { Found } from './find-message.ts';
import {
  type Copy,
  type DeliveryState,
  findRetry,
  inDeadLetters,
  type SearchPosition,
  searchPosition,
  wasDiscarded,
} from './find-retry.ts';

/** The last cursor owner that was listed, and the progress of the search for the next one. */
const pagePosition = z.object({
  after: z.string(),
  paused: z.object({ position: z.string(), subscriptionId: z.string(), at: searchPosition }).optional(),
});
type PagePosition = z.infer<typeof pagePosition>;

interface CursorOwner {
  readonly position: string;
  readonly resolved: ResolvedSubscription;
  readonly broadcastMember: BroadcastMember | undefined;
}

/**
 * A page ends before the first cursor owner whose search it cannot finish, so it may be empty. A dead letter's reason
 * is the consumer's own text, so only admins and the group's owners see it.
 */
export async function listStates(
  context: Context,
  caller: Principal,
  topic: TopicRecord,
  found: Found,
  query: { readonly group?: string | undefined; readonly limit: number; readonly pageToken?: string | undefined },
): Promise<{ states: MessageState[]; nextPageToken: string | undefined }> {
  const stopAt = context.clock.now() + searchLimits.pageSeconds * 1000;
  const { after, paused } = positionOf(query.pageToken);
  const names = [...new Set(topic.subscribers.map(({ group }) => group))].filter(
    (name) => name === (query.group ?? name),
  );
  const owners = (await listCursorOwners(context, topic, names)).filter(({ position }) => position > after);
  const page = owners.sort((a, b) => (a.position < b.position ? -1 : 1)).slice(0, query.limit);
  let pausedIndex = page.length;
  const outcomes = await inParallel(page, async (owner, index) => {
    const mustPause = (): boolean => index > pausedIndex || context.clock.now() > stopAt;
    if (index > 0 && mustPause()) return undefined;
    const resumes = paused?.position === owner.position && paused.subscriptionId === owner.resolved.subscription.id;
    const outcome = await deliveryStateOf(context, owner, found, mustPause, resumes ? paused.at : undefined);
    if (!('pausedAt' in outcome)) return withExpiry(context, owner, found, outcome);
    pausedIndex = Math.min(pausedIndex, index);
    return outcome;
  });

  const states: MessageState[] = [];
  let next: PagePosition = { after };
  for (const [index, { position, resolved, broadcastMember }] of page.entries()) {
    const outcome = outcomes[index];
    if (outcome && 'pausedAt' in outcome)
      next.paused = { position, subscriptionId: resolved.subscription.id, at: outcome.pausedAt };
    if (!outcome || 'pausedAt' in outcome) break;
    const reason = caller.admin || owns(caller, resolved.group.settings.owners) ? outcome.reason : undefined;
    states.push({ group: resolved.group.name, member: broadcastMember?.name, ...outcome, reason });
    next = { after: position };
  }
  return { states, nextPageToken: states.length < owners.length ? toPageToken(JSON.stringify(next)) : undefined };
}

function positionOf(pageToken: string | undefined): PagePosition {
  const position = fromPageToken(pageToken, STATES_TOKEN_CHARACTERS);
  try {
    return position === undefined ? { after: '' } : pagePosition.parse(JSON.parse(position));
  } catch {
    throw invalidField('pageToken', 'pass the nextPageToken of an earlier page, unchanged');
  }
}

async function listCursorOwners(
  context: Context,
  topic: TopicRecord,
  names: readonly string[],
): Promise<CursorOwner[]> {
  const perGroup = await inParallel(await groups.getMany(context, names), async (group) => {
    const subscription = group && activeSubscriptions(group).find(({ topicId }) => topicId === topic.id);
    const resolved = subscription && (await resolveSubscription(context, group, subscription));
    if (!resolved) return [];
    const cursorOwners = await cursorOwnersOf(context, resolved.group);
    // A broadcast group with no member is shown at the position where its first member would start.
    return (cursorOwners.length > 0 ? cursorOwners : [undefined]).map((broadcastMember) => ({
      position: `${resolved.group.name} ${broadcastMember?.name ?? ''}`,
      resolved: { ...resolved, topic },
      broadcastMember,
    }));
  });
  return perGroup.flat();
}

/** Searches in the order in which a message moves, so that a message that moves meanwhile is still found. */
async function deliveryStateOf(
  context: Context,
  { resolved, broadcastMember }: CursorOwner,
  found: Found,
  mustPause: () => boolean,
  from: SearchPosition | undefined,
): Promise<DeliveryState | { pausedAt: SearchPosition }> {
  const { settings, starts } = resolved.subscription;
  const unwanted = !isWanted(settings, found);
  if (!('envelope' in found)) return unwanted ? { state: 'filtered' } : { state: 'waiting', until: found.deliverAt };
  const { partition, offset } = found.origin;
  const excluded = unwanted || settings.partitions?.includes(partition) === false;
  const snapshot = await readSnapshot(context, subscriptionPartitionOf(resolved, broadcastMember, false, partition));
  const own = snapshot && (await inCursor(context, { snapshot, message: found }));
  if (own?.state === 'waiting' && excluded) return { state: 'filtered' };
  const search = { resolved, broadcastMember, message: found, mustPause };
  const met = own ?? (await findRetry(context, search, from));
  if (met && 'pausedAt' in met) return met;
  const deliveryState = met && 'snapshot' in met ? await inCursor(context, met) : met;
  // A cursor knows that a message is dead, but only its dead letter knows why.
  if (deliveryState?.state === 'dead' && deliveryState.reason === undefined)
    return (await inDeadLetters(context, search)) ?? deliveryState;
  if (deliveryState) return deliveryState;
  if (await wasDiscarded(context, search)) return { state: 'done', discarded: true };
  return { state: excluded || offset < (starts?.[partition]?.offset ?? 0) ? 'filtered' : 'done' };
}

/** A message past its expiry is expired if it still waits, or if it was finished for that reason. */
async function withExpiry(
  context: Context,
  { resolved, broadcastMember }: CursorOwner,
  found: Found,
  deliveryState: DeliveryState,
): Promise<DeliveryState> {
  const expiresAt = 'envelope' in found ? found.envelope.expiresAt : Date.parse(found.expiresAt ?? '');
  if (expiresAt === undefined || !(expiresAt <= context.clock.now())) return deliveryState;
  const { state, attempts, discarded } = deliveryState;
  if (state === 'waiting' || state === 'retrying') return { state: 'expired', attempts };
  if (state !== 'done' || discarded || !('envelope' in found)) return deliveryState;
  const owner = { subscriptionId: resolved.subscription.id, memberId: broadcastMember?.id };
  return (await isRecordedAsExpired(context, owner, found.origin)) ? { state: 'expired' } : deliveryState;
}

function isWanted({ tags, filter }: SubscriptionSettings, found: Found): boolean {
  const content =
    'envelope' in found
      ? found.envelope
      : { ...found, body: found.bodyBase64 ? Buffer.from(found.bodyBase64, 'base64') : Buffer.from(found.body ?? '') };
  const hasTag = tags.length === 0 || tags.some((tag) => tag === content.tag);
  return hasTag && (!filter || messageFilter(filter).matches(content));
}

/** Undefined if this cursor has finished it. */
async function inCursor(context: Context, { snapshot, message }: Copy): Promise<DeliveryState | undefined> {
  const { cursor, resolved } = await withSpilled(context, snapshot, holding(OffsetSet.of([message.offset])));
  const lease = cursor.leases.find(({ parts }) => parts.some(({ offsets }) => offsets.has(message.offset)));
  const part = lease?.parts.find(({ offsets }) => offsets.has(message.offset));
  if (!part && message.offset < cursor.next) return undefined;
  const attempts = message.origin.attempts + (part?.attempt ?? 0);
  const until = part && part.deadline > context.clock.now() ? isoTime(part.deadline) : undefined;
  if (part?.state === 'dying' || part?.state === 'blocking' || part?.state === 'blocked') return { state: 'dead' };
  if (part?.state !== 'held' || !until) return { state: attempts > 0 ? 'retrying' : 'waiting', attempts, until };
  const members = await membersOf(resolved.group.id).all(context);
  return {
    state: 'leased',
    attempts,
    until,
    consumer: members.find(({ name }) => memberDigest(name) === lease?.member)?.name,
  };
}
