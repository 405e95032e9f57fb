import { bestEffort, type Context } from '../context/context.ts';
import { HeadraceError, hasCode } from '../contract/errors.ts';
import { inParallel } from '../lib/concurrency.ts';
import type { Envelope } from '../model/message.ts';
import { OffsetSet } from '../model/offset-set.ts';
import { partitionMessages } from '../model/partitioner.ts';
import { partitionRef } from '../model/partitions.ts';
import type { TopicRecord } from '../model/records.ts';
import { LaterFormatError } from '../storage/format.ts';
import { type ReservedSlot, reserveSlot } from '../storage/heads.ts';
import type { SlotPlacement } from '../storage/publish-records.ts';
import { voidIfEmpty } from '../storage/segments.ts';
import { type PackedBatch, packBatches } from './pack-batches.ts';

export interface Reservation {
  readonly placement: SlotPlacement;
  readonly packed: PackedBatch;
}

/** Routes and packs messages, and reserves a slot for each batch: for all of them, or, if a head refuses, for none. */
export async function reserveSlots(
  context: Context,
  topic: TopicRecord,
  envelopes: readonly Envelope[],
): Promise<Reservation[] | 'refused'> {
  const routed = [...partitionMessages(topic, envelopes, context.random.fraction())];
  const batches = await packBatches(
    context,
    topic.id,
    routed.map(([partition, envelopes]) => ({ partition, envelopes })),
  );
  const reservations: Reservation[] = [];
  try {
    await inParallel(batches, async (packed) => {
      const reserved = await reserveOne(context, topic, packed, packed !== batches[0]);
      const indexes = OffsetSet.of(packed.envelopes.map(({ index }) => index));
      const { partition } = packed;
      if (reserved)
        reservations.push({
          packed,
          placement: { ...reserved, partition, indexes, routingVersion: topic.routingVersion },
        });
    });
  } finally {
    if (reservations.length < batches.length)
      await voidOwnSlots(
        context,
        topic,
        reservations.map(({ placement }) => placement),
      );
  }
  return reservations.length < batches.length ? 'refused' : reservations;
}

/** Voids slots that this writer will not fill, so that readers need not wait for the grace period. */
export async function voidOwnSlots(
  context: Context,
  topic: TopicRecord,
  placements: readonly SlotPlacement[],
): Promise<void> {
  await bestEffort(context, 'voiding own slots', () =>
    inParallel(placements, ({ partition, slot }) => voidIfEmpty(context, partitionRef(topic, partition), slot)),
  );
}

/** Retries once if the call gets no response. The first call may have left a hole, which readers will void. */
async function reserveOne(
  context: Context,
  topic: TopicRecord,
  packed: PackedBatch,
  split: boolean,
): Promise<ReservedSlot | undefined> {
  const ref = partitionRef(topic, packed.partition);
  const { envelopes, bytes } = packed;
  const claimedIds = envelopes.filter(({ deduplicationId }) => deduplicationId !== undefined).length;
  const hasExpiry = envelopes.some(({ expiresAt }) => expiresAt !== undefined) || undefined;
  const size = { count: envelopes.length, bytes, routingVersion: topic.routingVersion, split, claimedIds, hasExpiry };
  try {
    return await reserveSlot(context, ref, size);
  } catch (error) {
    if (error instanceof LaterFormatError || !hasCode(error, 'unavailable')) throw error;
    context.logEvent('reserve unanswered', error);
    return reserveSlot(context, ref, size);
  }
}

/** Refuses messages that name a partition which is not writable. */
export function requireWritable(topic: TopicRecord, envelopes: readonly Envelope[]): void {
  for (const { partition, index } of envelopes) {
    if (partition === undefined) continue;
    const state = topic.partitions[partition]?.state ?? 'removed';
    const field = `messages[${index}].partition`;
    if (state === 'removed') {
      throw new HeadraceError('invalid_request', `${field}: topic "${topic.name}" has no partition ${partition}`, {
        field,
      });
    }
    if (state === 'readOnly') {
      const detail = `${field}: partition ${partition} of "${topic.name}" is read-only; name another, or none`;
      throw new HeadraceError('partition_read_only', detail, { field });
    }
  }
}
