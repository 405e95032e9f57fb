import { currentGroup, requireSubscription } from '../../catalog/lookup.ts';
import { resolveSubscriptions } from '../../catalog/resolved-subscription.ts';
import { bestEffort, type Context } from '../../context/context.ts';
import { forCleanup, isCancelled, recheckAccess } from '../../context/request.ts';
import type { PullRequest, PullResponse } from '../../contract/delivery.ts';
import { hasCode } from '../../contract/errors.ts';
import { deepEqual } from '../../lib/deep-equal.ts';
import { type ConsumerIdentity, connectedMember, hasLeft, joinGroup, memberDigest } from '../../members/membership.ts';
import { requireAllowedAddress } from '../../model/address-lists.ts';
import { activeSubscriptions, type GroupRecord } from '../../model/records.ts';
import { RESPONSE_BYTES } from '../../model/render-message.ts';
import { servedSettings } from '../consumer-settings.ts';
import { batchWindowsOf, pollFullBatches } from './batch-window.ts';
import { preloadTopics, secondsUntilWork } from './idle-check.ts';
import { LongPoll } from './long-poll.ts';
import type { PullBudget } from './message-selector.ts';
import { PiggybackedAcks } from './piggybacked-acks.ts';
import { PullBatch } from './pull-batch.ts';
import { RateLimits } from './rate-limits.ts';
import { releasePull } from './release-pull.ts';

/** A long poll of more subscriptions than this starts with half-price reads. */
const MANY_SUBSCRIPTIONS = 8;
const IDLE_MS = 60_000;

type Request = PullRequest & Pick<PullBudget, 'cursorBytes' | 'sqsFifo' | 'utf8Bodies'>;

/**
 * Writes the acks and leases messages. It polls until it has some or the wait is over. It follows the group by id, and
 * throws `group_not_found` once that group is deleted.
 */
export async function pull(
  context: Context,
  group: GroupRecord,
  request: Request,
  origin: Omit<ConsumerIdentity, 'name'> = {},
): Promise<PullResponse> {
  const { consumer: name, session, report, max: messages, cursorBytes, sqsFifo, reportsStarts, utf8Bodies } = request;
  const startedAt = context.clock.now();
  // Acks count even when the pull is refused or cancelled.
  const acks = new PiggybackedAcks(forCleanup(context), group);
  const budget = { messages, bytes: RESPONSE_BYTES, cursorBytes, sqsFifo, reportsStarts, utf8Bodies };
  const batch = new PullBatch({ name, digest: memberDigest(name) }, request.leaseSeconds * 1000, budget, acks);
  try {
    if (request.ack?.length) await acks.take(request.ack);
    const caller = { ...origin, name, session, report };
    return await acks.during(poll(context, group, request, { caller, startedAt, batch }));
  } catch (error) {
    await bestEffort(context, 'acks of a failed pull', () => acks.finish());
    await releasePull(context, group, batch);
    throw error;
  }
}

async function poll(
  context: Context,
  known: GroupRecord,
  request: Request,
  { caller, startedAt, batch }: { caller: ConsumerIdentity; startedAt: number; batch: PullBatch },
): Promise<PullResponse> {
  const { session, waitSeconds, wakeups } = request;
  let group = await groupToPull(context, known, caller, request.topics);
  const longPoll = new LongPoll(context, batch.known, startedAt, waitSeconds);
  const idleKey = session !== undefined && waitSeconds === 0 && !wakeups ? `${group.id} ${session}` : undefined;
  const idle = idleKey !== undefined && context.caches.idleSessions.get(idleKey, IDLE_MS) === true;
  const blockedKey = `${group.id} ${caller.name}`;
  const blocked =
    waitSeconds === 0 && wakeups !== 'woken' && context.caches.blockedConsumers.get(blockedKey, IDLE_MS) === true;
  let standby = false;
  let waited = false;
  let batchReadyInMs: number | undefined;
  let retryAfterMs: number | undefined;
  const checkConsumer = async (): Promise<'left' | 'changed' | undefined> => {
    if (await leftMeanwhile(context, group, caller, startedAt)) return 'left';
    return deepEqual(await groupToPull(context, group, caller, undefined), group) ? undefined : 'changed';
  };
  for (; !isCancelled(context); waited = true) {
    const hasManyTopics = waitSeconds > 0 && activeSubscriptions(group).length > MANY_SUBSCRIPTIONS;
    if (wakeups === 'idle' || hasManyTopics) await preloadTopics(context, group);
    // Joining reads the topics too. In this order it finds them cached.
    const [all, connected] = await Promise.all([
      resolveSubscriptions(context, group),
      wakeups === 'woken' && !waited && group.mode !== 'push'
        ? connectedMember(context, group, caller.name)
        : undefined,
    ]);
    const membership = await joinGroup(context, group, caller, waited ? startedAt : undefined, connected);
    // A subscription without its topics may mean that the cached group is gone.
    if (!waited && all.length < activeSubscriptions(group).length) await currentGroup(context, group, 'fresh');
    if (membership === 'left') break;
    standby = membership === 'standby';
    if (membership !== 'standby' && !blocked && (wakeups === 'waiting' || wakeups === 'idle')) {
      await batch.acks.finish();
      const scope = {
        topics: request.topics,
        broadcastMember: membership.broadcastMember,
        eventual: wakeups === 'idle',
      };
      const pullAgainInSeconds = await secondsUntilWork(context, group, scope);
      if (pullAgainInSeconds) return { ...answer(group, [], batch.acks.stale, false), pullAgainInSeconds };
    }
    const resolvedSubscriptions = all.filter(({ topic }) => request.topics?.includes(topic.name) ?? true);
    const rateLimits = new RateLimits(context);
    const woken = wakeups === 'woken';
    const pass = { ...longPoll.startPass(idle || (hasManyTopics && !waited)), blocked, woken, rateLimits };
    const windows = batchWindowsOf(resolvedSubscriptions, request.batchWindow);
    try {
      if (membership !== 'standby')
        batchReadyInMs = await pollFullBatches(context, resolvedSubscriptions, windows, membership, batch, pass);
    } catch (error) {
      // Messages that are already leased must reach the consumer, or they would lose an attempt.
      if (batch.messages.length === 0 || hasCode(error, 'group_not_found')) throw error;
      context.logEvent('pull cut short', error);
    } finally {
      retryAfterMs = await rateLimits.finish(membership === 'standby' ? 0 : membership.competitors);
    }
    await batch.acks.finish();
    if (batch.messages.length > 0) break;
    const mayWatch = !standby && windows.length === 0 && retryAfterMs === undefined;
    if (!(await longPoll.wait(resolvedSubscriptions, { mayWatch, checkConsumer, batchReadyInMs, retryAfterMs }))) break;
    group = await groupToPull(context, group, caller, undefined);
  }
  await batch.acks.finish();
  await recheckAccess(context);
  const hasMessages = batch.messages.length > 0;
  if (isCancelled(context) || (hasMessages && waited && (await leftMeanwhile(context, group, caller, startedAt)))) {
    await releasePull(context, group, batch);
    return answer(group, [], batch.acks.stale, false);
  }
  if (hasMessages) context.request?.rollbacks.push(() => releasePull(context, group, batch));
  if (idleKey) context.caches.idleSessions.set(idleKey, !hasMessages && retryAfterMs === undefined);
  if (blocked || batch.sawOrderedWork)
    context.caches.blockedConsumers.set(blockedKey, batch.sawOrderedWork && !hasMessages);
  const heldBack = hasMessages || standby ? undefined : batch.heldBack;
  const batchReadyInSeconds = hasMessages || standby ? undefined : batchReadyInMs && Math.ceil(batchReadyInMs) / 1000;
  const retryAfterSeconds = retryAfterMs && Math.ceil(retryAfterMs) / 1000;
  return {
    ...answer(group, batch.messages, batch.acks.stale, standby),
    heldBack,
    batchReadyInSeconds,
    retryAfterSeconds,
  };
}

/** The group as it stands, if this caller may pull these topics. A subscription that was just made is found. */
async function groupToPull(
  context: Context,
  known: GroupRecord,
  { address }: ConsumerIdentity,
  topics: readonly string[] = [],
): Promise<GroupRecord> {
  let group = await currentGroup(context, known, 'cached');
  const subscribed = activeSubscriptions(group).map(({ topic }) => topic);
  if (subscribed.length === 0 || topics.some((topic) => !subscribed.includes(topic)))
    group = await currentGroup(context, known, 'fresh');
  if (address !== undefined) requireAllowedAddress(group, address);
  for (const topic of topics) requireSubscription(group, topic);
  return group;
}

/**
 * On Lambda a function cannot see its caller hang up. Leaving writes the member and then reads the cursors; a poll
 * writes a cursor and then reads the member. So one of the two sees the other, and releases the messages.
 */
async function leftMeanwhile(
  context: Context,
  group: GroupRecord,
  caller: ConsumerIdentity,
  since: number,
): Promise<boolean> {
  return (await bestEffort(context, 'checking a member', () => hasLeft(context, group, caller, since))) ?? false;
}

function answer(
  group: GroupRecord,
  messages: PullResponse['messages'],
  stale: string[],
  standby: boolean,
): PullResponse {
  return { messages, stale, standby: standby || undefined, ...servedSettings(group) };
}
