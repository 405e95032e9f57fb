import { crc32 } from 'node:zlib';
import type { UnreadableReason } from '../contract/scheduled.ts';
import { fromSortable, sortable } from '../lib/sortable.ts';
import type { RetriesOfPartition } from '../model/first-publish.ts';
import { OffsetSet } from '../model/offset-set.ts';
import { topicBlobFolder } from './blob-keys.ts';
import type { StorageContext } from './context.ts';
import { compare, type Item, is, itemAbsent } from './expression.ts';
import { hasLaterFormat, LaterFormatError } from './format.ts';
import { damagedItem, formatOffsets, parseOffsets } from './offset-encoding.ts';
import { type Payload, payloadAttributes, toPayload } from './payloads.ts';
import { type AppendPlan, planAttributes, toPlan } from './publish-records.ts';
import { type Key, timeToLive } from './table.ts';

export const TIMER_SHARDS = 8;
const STATES = ['pending', 'firing', 'fired'];

/** A token begins with the time when its timer is due. */
export interface TimerKey {
  readonly topicId: string;
  readonly token: string;
}

/**
 * A batch to be appended later: pending → firing → fired. Messages are cancelled only while it is pending, and one
 * whose messages are all cancelled fires with none. A fired timer stays as a tombstone, so it cannot be set again.
 * A firing timer that cannot be read, and has stored nothing, goes back to pending.
 */
export interface Timer extends TimerKey {
  readonly state: 'pending' | 'firing' | 'fired';
  readonly indexes: OffsetSet;
  readonly cancelled: OffsetSet;
  readonly payload: Payload | undefined;
  /** Once it is firing. */
  readonly plan: AppendPlan | undefined;
  /** Other processes leave a firing timer alone until then. This only saves work: correctness depends on the plan. */
  readonly busyUntil: number | undefined;
  /** It is being fired together with others. */
  readonly shared?: boolean;
  /** Since when storage has refused its blob while it served others. */
  readonly failingSince?: number | undefined;
  /** Its item could not be decoded, so only its key is known. */
  readonly damaged?: true;
}

/**
 * A timer's entry in its topic's index by due time. Fired timers have none, so a query for due timers reads nothing
 * else.
 */
export interface DueEntry {
  readonly token: string;
  readonly dueAt: number;
  readonly count: number;
  /** A digest of the timer's message key. Timers with the same lane fire in order. */
  readonly lane: string | undefined;
  /** In a fail topic, so that lag is measured without reading the timer. */
  readonly retries?: readonly RetriesOfPartition[] | undefined;
  /** A later release wrote it, so it cannot be deleted here. */
  readonly laterFormat?: boolean;
}

export function timerShardKey(topicId: string, shard: number): string {
  return `timer#${topicId}#${shard}`;
}

function timerKey({ topicId, token }: TimerKey): Key {
  return { pk: timerShardKey(topicId, crc32(token) % TIMER_SHARDS), sk: token };
}

export function dueKey({ topicId, token }: TimerKey): Key {
  return { pk: `due#${topicId}`, sk: token };
}

/** It does not throw, so that one damaged item does not hide the others of its page. */
export function toTimer(topicId: string, item: Item): Timer {
  try {
    const timer = decodeTimer(topicId, item);
    const isWhole = timer.state === 'fired' || (timer.payload !== undefined && !timer.indexes.isEmpty);
    if (isWhole && STATES.includes(timer.state)) return timer;
  } catch {
    // Reported as damaged below.
  }
  const unknown = { payload: undefined, plan: undefined, busyUntil: undefined };
  const { empty } = OffsetSet;
  return {
    topicId,
    token: item.sk as string,
    state: 'pending',
    indexes: empty,
    cancelled: empty,
    ...unknown,
    damaged: true,
  };
}

function decodeTimer(topicId: string, item: Item): Timer {
  return {
    topicId,
    token: item.sk as string,
    state: item.state as Timer['state'],
    indexes: parseOffsets(item.indexes as string),
    cancelled: OffsetSet.union([...((item.cancelled as Set<string> | undefined) ?? [])].map(parseOffsets)),
    payload: toPayload(item),
    plan: item.placements === undefined ? undefined : toPlan(item),
    busyUntil: item.busyUntil as number | undefined,
    shared: item.shared === true,
    failingSince: item.failingSince as number | undefined,
  };
}

export function timerBlobFolder({ topicId, token }: TimerKey): string {
  return topicBlobFolder('timers', topicId) + token;
}

/** Whether the timer was new. */
export function createTimer(
  context: StorageContext,
  key: TimerKey,
  indexes: OffsetSet,
  payload: Payload,
): Promise<boolean> {
  const item = { ...timerKey(key), state: 'pending', indexes: formatOffsets(indexes), ...payloadAttributes(payload) };
  return context.storage.state.put(item, [itemAbsent]);
}

/** Writes a tombstone with no messages, and returns whether the timer was new. */
export function createVoidTimer(context: StorageContext, key: TimerKey, keepUntil: number): Promise<boolean> {
  const item = { ...timerKey(key), state: 'fired', indexes: '', ttl: timeToLive(keepUntil) };
  return context.storage.state.put(item, [itemAbsent]);
}

export async function getTimer(context: StorageContext, key: TimerKey): Promise<Timer | undefined> {
  const item = await context.storage.state.get(timerKey(key));
  const timer = item && toTimer(key.topicId, item);
  if (timer?.damaged) throw damagedItem();
  return timer;
}

/** As `getTimer`, but for an item that cannot be read it returns the reason. */
export async function inspectTimer(
  context: StorageContext,
  key: TimerKey,
): Promise<Timer | UnreadableReason | undefined> {
  try {
    const item = await context.storage.state.get(timerKey(key));
    const timer = item && toTimer(key.topicId, item);
    return timer?.damaged ? 'damagedItem' : timer;
  } catch (error) {
    if (error instanceof LaterFormatError) return 'laterFormat';
    throw error;
  }
}

/** Undefined for a timer that is missing or damaged, and for all of them if one is of a later format. */
export async function inspectTimers(
  context: StorageContext,
  keys: readonly TimerKey[],
): Promise<(Timer | undefined)[]> {
  try {
    const items = await context.storage.state.getMany(keys.map(timerKey));
    return keys.map(({ topicId }, index) => {
      const timer = items[index] && toTimer(topicId, items[index]);
      return timer?.damaged ? undefined : timer;
    });
  } catch (error) {
    if (error instanceof LaterFormatError) return keys.map(() => undefined);
    throw error;
  }
}

/** The timer as it became, or undefined if it is no longer pending. */
export async function cancelInTimer(
  context: StorageContext,
  key: TimerKey,
  indexes: OffsetSet,
): Promise<Timer | undefined> {
  const changes = { add: { cancelled: new Set([formatOffsets(indexes)]) } };
  const item = await context.storage.state.update(timerKey(key), changes, [is('state', 'pending')]);
  return item && toTimer(key.topicId, item);
}

export interface TimerClaim {
  readonly busyUntil: number;
  readonly shared: boolean;
}

function claimAttributes({ busyUntil, shared }: TimerClaim): Item {
  return { state: 'firing', busyUntil, shared: shared || undefined };
}

/**
 * Claims a timer if it is as it was read. A pending timer starts firing with `plan`, and can no longer be cancelled.
 */
export async function claimTimer(
  context: StorageContext,
  timer: Timer,
  plan: AppendPlan,
  claim: TimerClaim,
): Promise<Timer | undefined> {
  const set = { ...claimAttributes(claim), ...(timer.plan ? {} : planAttributes(plan)) };
  const asRead = [is('state', timer.state), is('busyUntil', timer.busyUntil)];
  const item = await context.storage.state.update(timerKey(timer), { set }, asRead);
  return item && toTimer(timer.topicId, item);
}

/**
 * Records a plan and renews the claim, and returns the timer as it became. A firing timer must still have the plan that
 * was read. A pending one starts firing, unless any of its messages is cancelled.
 */
export async function swapTimerPlan(
  context: StorageContext,
  timer: Timer,
  plan: AppendPlan,
  claim: TimerClaim,
): Promise<Timer | undefined> {
  const set = { ...claimAttributes(claim), ...planAttributes(plan) };
  const asRead =
    timer.state === 'pending'
      ? [is('state', 'pending'), is('cancelled', undefined)]
      : [is('state', 'firing'), is('revision', timer.plan?.revision)];
  const item = await context.storage.state.update(timerKey(timer), { set }, asRead);
  return item && toTimer(timer.topicId, item);
}

/** Lets the next process fire a timer without waiting for its claim to end. */
export async function releaseTimer(context: StorageContext, key: TimerKey): Promise<void> {
  const set = { busyUntil: undefined, shared: undefined };
  await context.storage.state.update(timerKey(key), { set }, [is('state', 'firing')]);
}

/** Makes a firing timer pending again, if its plan is as it was read. No slot of that plan may be fillable or filled. */
export async function resetTimer(context: StorageContext, timer: Timer): Promise<void> {
  const plan = { token: undefined, time: undefined, revision: undefined, placements: undefined };
  const set = { state: 'pending', busyUntil: undefined, failingSince: undefined, ...plan };
  await context.storage.state.update(timerKey(timer), { set }, [
    is('state', 'firing'),
    is('revision', timer.plan?.revision),
  ]);
}

export async function setFailingSince(
  context: StorageContext,
  key: TimerKey,
  failingSince: number | undefined,
): Promise<void> {
  await context.storage.state.update(timerKey(key), { set: { failingSince } }, [is('state', 'firing')]);
}

/** Replaces a timer, whatever it holds, by a tombstone whose messages are all cancelled. */
export async function discardTimer(
  context: StorageContext,
  key: TimerKey,
  indexes: OffsetSet,
  keepUntil: number,
): Promise<void> {
  const all = formatOffsets(indexes);
  const tombstone = { state: 'fired', indexes: all, cancelled: new Set([all]), ttl: timeToLive(keepUntil) };
  await context.storage.state.put({ ...timerKey(key), ...tombstone });
}

/** Marks the timer as fired. It still refers to its blob, so that the blob can be deleted after a crash. */
export async function finishTimer(context: StorageContext, key: TimerKey, keepUntil: number): Promise<void> {
  const set = { state: 'fired', d: undefined, busyUntil: undefined, shared: undefined, ttl: timeToLive(keepUntil) };
  await context.storage.state.update(timerKey(key), { set }, [is('state', 'firing')]);
}

export async function putDueEntry(
  context: StorageContext,
  key: TimerKey,
  entry: Pick<DueEntry, 'count' | 'lane' | 'retries'>,
): Promise<void> {
  const retries = entry.retries?.length ? JSON.stringify(entry.retries) : undefined;
  await context.storage.state.put({ ...dueKey(key), count: entry.count, lane: entry.lane, retries });
}

/** Writes the entry unless the timer has one. */
export async function ensureDueEntry(
  context: StorageContext,
  key: TimerKey,
  entry: Pick<DueEntry, 'count' | 'lane'>,
): Promise<void> {
  if (!(await context.storage.state.get(dueKey(key)))) await putDueEntry(context, key, entry);
}

export async function deleteDueEntry(context: StorageContext, key: TimerKey): Promise<void> {
  await context.storage.state.delete(dueKey(key));
}

/** Only for entries that were just read. */
export async function deleteDueEntries(context: StorageContext, keys: readonly TimerKey[]): Promise<void> {
  await context.storage.state.deleteMany(keys.map(dueKey));
}

/** A topic's waiting timers, soonest first. With `dueBy` it reads at half price, and may miss the very newest. */
export async function queryDueEntries(
  context: StorageContext,
  topicId: string,
  {
    dueBy,
    after,
    limit,
    eventual = dueBy !== undefined,
  }: { dueBy?: number; after?: string | undefined; limit: number; eventual?: boolean },
): Promise<{ entries: DueEntry[]; last: string | undefined }> {
  const where = dueBy === undefined ? undefined : compare('sk', '<', sortable(dueBy + 1));
  const { pk } = dueKey({ topicId, token: '' });
  const range = { pk, where, after, limit, eventual, anyFormat: true };
  const { items, last } = await context.storage.state.query(range);
  const entries = items.map((item) => ({
    token: item.sk as string,
    dueAt: fromSortable(item.sk as string),
    count: item.count as number,
    lane: item.lane as string | undefined,
    retries: item.retries && !hasLaterFormat(item) ? JSON.parse(item.retries as string) : undefined,
    laterFormat: hasLaterFormat(item),
  }));
  return { entries, last };
}

/** The token of the topic's timer that is due last. */
export async function lastDueToken(context: StorageContext, topicId: string): Promise<string | undefined> {
  const { pk } = dueKey({ topicId, token: '' });
  return (await context.storage.state.query({ pk, descending: true, limit: 1 })).items[0]?.sk as string | undefined;
}

export function timerDueAt(token: string): number {
  return fromSortable(token);
}

/** Sorts before the token of every timer that is due at `time` or later. */
export function firstTokenDueAt(time: number): string {
  return sortable(time);
}

/** Sorts before `token`, and after every other token that does. */
export function positionBeforeTimer(token: string): string {
  return `${token.slice(0, -1)}${String.fromCharCode(token.charCodeAt(token.length - 1) - 1)}~`;
}
