import { chunks } from '../lib/collections.ts';
import { inParallel } from '../lib/concurrency.ts';
import { Pacer } from '../lib/pacer.ts';
import type { PartitionRef } from '../model/partitions.ts';
import type { StorageContext } from './context.ts';
import { cursorKey } from './cursors.ts';
import { expiredMessagesKey } from './expired-messages.ts';
import { is } from './expression.ts';
import { nodeKey } from './lease-nodes.ts';
import { type Segment, segmentKey } from './segments.ts';
import { type Key, type Table, timeToLive } from './table.ts';
import {
  BLOB_DELETES_A_SECOND,
  DELETES_AT_A_TIME,
  itemWriteUnits,
  paceWrites,
  STORE_DELETE_UNITS_A_SECOND,
} from './throughput.ts';
import { dueKey, TIMER_SHARDS, timerShardKey } from './timers.ts';
import { removeTracesOf, TRACE_SHARDS } from './traces.ts';

const BLOBS_AT_ONCE = 50;
/** S3 takes 1,000, but may then work for longer than a storage call may take. */
const BLOBS_PER_REQUEST = 100;

/** Deletes one page of items, no sooner than its key can take them, and returns whether that was the last page. */
export type BulkDelete = () => Promise<boolean>;

export async function deleteSegments(
  context: StorageContext,
  ref: PartitionRef,
  segments: readonly Segment[],
): Promise<void> {
  await context.storage.store(ref.store).deleteMany(segments.map(({ slot }) => segmentKey(ref, slot)));
}

/** Drops a segment's batch but keeps its slot taken, so that nobody voids it and a retried publish finds it stored. */
export async function replaceWithTombstone(
  context: StorageContext,
  ref: PartitionRef,
  segment: Segment,
  until: number,
): Promise<void> {
  const { slot, token, baseOffset, count } = segment;
  const item = { ...segmentKey(ref, slot), w: token, o: baseOffset, n: count, ttl: timeToLive(until) };
  await context.storage.store(ref.store).put(item, [is('w', token)]);
}

/** Deletes up to 1,000 blobs. */
export async function deleteBlobs({ storage: { blobs } }: StorageContext, keys: readonly string[]): Promise<void> {
  const deleteMany = blobs.deleteMany?.bind(blobs);
  if (deleteMany && keys.length > 1) await inParallel(chunks(keys, BLOBS_PER_REQUEST), (some) => deleteMany(some));
  else await inParallel(keys, (key) => blobs.delete(key), BLOBS_AT_ONCE);
}

function bulkDeleteItems(context: StorageContext, table: Table, pk: string, storePacer?: Pacer): BulkDelete {
  return async () => {
    const { items, last } = await table.query({ pk, limit: DELETES_AT_A_TIME });
    const units = itemWriteUnits(items);
    await paceWrites(context, pk, units);
    await storePacer?.take(context, units, STORE_DELETE_UNITS_A_SECOND);
    await table.deleteMany(items as Key[]);
    return last === undefined;
  };
}

/** It deletes voids too, so use it only for a deleted topic. */
export function bulkDeleteSlots(context: StorageContext, ref: PartitionRef, storePacer: Pacer): BulkDelete {
  return bulkDeleteItems(context, context.storage.store(ref.store), segmentKey(ref, 0).pk, storePacer);
}

export function bulkDeleteTimers(context: StorageContext, topicId: string): BulkDelete[] {
  const shards = Array.from({ length: TIMER_SHARDS }, (_, shard) => timerShardKey(topicId, shard));
  return [dueKey({ topicId, token: '' }).pk, ...shards].map((pk) =>
    bulkDeleteItems(context, context.storage.state, pk),
  );
}

/**
 * Deletes every member's cursors and lease trees on the first `partitions` partitions of the topic, or with `retries` of its fail
 * topic.
 */
export function bulkDeleteCursors(
  context: StorageContext,
  subscriptionId: string,
  retries: boolean,
  partitions: number,
): BulkDelete[] {
  return Array.from({ length: partitions }, (_, partition) => ({ subscriptionId, retries, partition }))
    .flatMap((ref) => [cursorKey(ref).pk, nodeKey({ ref, epoch: 0 }, '').pk])
    .map((pk) => bulkDeleteItems(context, context.storage.state, pk));
}

export function bulkDeleteExpiredMessages(context: StorageContext, subscriptionId: string): BulkDelete {
  return bulkDeleteItems(context, context.storage.state, expiredMessagesKey(subscriptionId));
}

export function bulkDeleteTraces(context: StorageContext, subscriptionId: string): BulkDelete[] {
  return Array.from({ length: TRACE_SHARDS }, (_, shard) => () => removeTracesOf(context, subscriptionId, shard));
}

/** The collections that belong to one topic or group: `producersOf`, `membersOf` and `rebalancesOf`. */
export function bulkDeleteCollection(
  context: StorageContext,
  kind: 'producer' | 'member' | 'rebalance',
  id: string,
): BulkDelete {
  return bulkDeleteItems(context, context.storage.catalog, `${kind}#${id}`);
}

export function bulkDeleteBlobs(context: StorageContext, folder: string): BulkDelete {
  const pacer = new Pacer();
  return async () => {
    const { keys, more } = await context.storage.blobs.list(folder);
    await pacer.take(context, keys.length, BLOB_DELETES_A_SECOND);
    await deleteBlobs(context, keys);
    return !more;
  };
}
