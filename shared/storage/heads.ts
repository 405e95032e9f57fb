import type { PartitionRef } from '../model/partitions.ts';
import type { StorageContext } from './context.ts';
import { compare, type Item, is, itemAbsent, itemExists } from './expression.ts';
import type { Key } from './table.ts';

/** The two ends of a partition's log. `bytes` counts all that was ever reserved, so it only rises. */
export interface Head {
  readonly nextSlot: number;
  readonly nextOffset: number;
  readonly bytes: number;
  readonly startSlot: number;
  readonly startOffset: number;
  readonly startBytes: number;
  readonly routingVersion: number;
  /** `nextOffset` at the moment when `routingVersion` was set. */
  readonly bumpOffset: number;
  readonly writable: boolean;
  /** Its topic is deleted. */
  readonly sealed?: true;
  /** When a writer last reserved a slot, by that writer's clock. */
  readonly reservedAt?: number;
  /** The slots whose publish took a slot in another partition first. The cost model counts publishes by it. */
  readonly splitSlots?: number;
  /** The messages that claimed a deduplication id for a slot. The cost model prices their records. */
  readonly claimedIds?: number;
  /** A message with an expiry has been appended. Only then does a job look for expired messages. */
  readonly hasExpiry?: true;
}

export interface ReservedSlot {
  readonly slot: number;
  readonly baseOffset: number;
  readonly bytesBefore: number;
}

export function headKey({ topicId, partition }: PartitionRef): Key {
  return { pk: `head#${topicId}#${partition}`, sk: '-' };
}

export function toHead(item: Item | undefined): Head | undefined {
  return item as Head | undefined;
}

export async function createHead(context: StorageContext, ref: PartitionRef, routingVersion: number): Promise<void> {
  const empty = { nextSlot: 0, nextOffset: 0, bytes: 0, startSlot: 0, startOffset: 0, startBytes: 0, bumpOffset: 0 };
  await context.storage.state.put({ ...headKey(ref), ...empty, routingVersion, writable: true }, [itemAbsent]);
}

export async function getHeads(
  context: StorageContext,
  refs: readonly PartitionRef[],
  eventual = false,
): Promise<(Head | undefined)[]> {
  return (await context.storage.state.getMany(refs.map(headKey), eventual)).map(toHead);
}

interface SlotRequest extends Pick<Head, 'bytes' | 'routingVersion' | 'claimedIds' | 'hasExpiry'> {
  readonly count: number;
  readonly split?: boolean;
}

/**
 * Reserves the next slot and `count` offsets, or returns undefined if the head is not writable under this routing. A
 * call with no response is never retried here: it may have reserved a slot, which readers will have to void.
 */
export async function reserveSlot(
  context: StorageContext,
  ref: PartitionRef,
  { count, bytes, routingVersion, split, claimedIds, hasExpiry }: SlotRequest,
): Promise<ReservedSlot | undefined> {
  const add = {
    nextSlot: 1,
    nextOffset: count,
    bytes,
    ...(split && { splitSlots: 1 }),
    ...(claimedIds && { claimedIds }),
  };
  const changes = { add, set: { reservedAt: context.clock.now(), ...(hasExpiry && { hasExpiry }) } };
  const routedRight = [is('writable', true), is('routingVersion', routingVersion)];
  const head = toHead(await context.storage.state.update(headKey(ref), changes, routedRight, false));
  return head && { slot: head.nextSlot - 1, baseOffset: head.nextOffset - count, bytesBefore: head.bytes - bytes };
}

/** Shuts out writers of the routing before `routingVersion`. Does nothing if that was done already. */
export async function bumpHead(
  context: StorageContext,
  ref: PartitionRef,
  routingVersion: number,
  writable: boolean,
): Promise<void> {
  const changes = { set: { routingVersion, writable }, copy: { bumpOffset: 'nextOffset' } };
  const notYetBumped = [is('routingVersion', routingVersion - 1), is('sealed', undefined)];
  await context.storage.state.update(headKey(ref), changes, notYetBumped);
}

export async function sealHead(context: StorageContext, ref: PartitionRef): Promise<void> {
  await context.storage.state.update(headKey(ref), { set: { writable: false, sealed: true } }, [itemExists]);
}

/** Moves the start of the log forward, never back. The caller must have voided every hole below it. */
export async function advanceStart(
  context: StorageContext,
  ref: PartitionRef,
  start: Pick<Head, 'startSlot' | 'startOffset' | 'startBytes'>,
): Promise<void> {
  await context.storage.state.update(headKey(ref), { set: { ...start } }, [compare('startSlot', '<', start.startSlot)]);
}

export async function deleteHeads(context: StorageContext, refs: readonly PartitionRef[]): Promise<void> {
  await context.storage.state.deleteEach(refs.map(headKey));
}

/** Where a log starts. */
export type LogStart = Pick<Head, 'startSlot' | 'startOffset' | 'startBytes'>;
