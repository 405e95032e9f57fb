import type { Context } from '../../context/context.ts';
import { metadataBytes } from '../../context/log-cache.ts';
import type { PartitionLog } from '../../log/partition-log.ts';
import { loadMessages } from '../../log/segment-reader.ts';
import type { LogMessage, MessageMetadata } from '../../model/message.ts';
import { responseBytes } from '../../model/render-message.ts';
import type { Segment } from '../../storage/segments.ts';

export function cachedMetadata(
  context: Context,
  log: PartitionLog,
  segment: Segment,
): readonly MessageMetadata[] | undefined {
  return context.caches.log.metadata.get(log, segment.slot);
}

export async function loadMetadata(
  context: Context,
  log: PartitionLog,
  segment: Segment,
): Promise<readonly MessageMetadata[]> {
  const metadataList = (await loadMessages(context, log, segment)).map((message) => metadataOf(message, segment));
  context.caches.log.metadata.set(log, segment.slot, metadataList, metadataBytes(metadataList));
  return metadataList;
}

/** Evicts a segment that will not be read again. Short-lived objects are cheaper to garbage collect. */
export function evictSegment(context: Context, log: PartitionLog, segment: Segment): void {
  context.caches.log.metadata.delete(log, segment.slot);
  context.caches.log.messages.delete(log, segment.slot);
}

function metadataOf({ offset, envelope, origin }: LogMessage, { slot, rawBytes }: Segment): MessageMetadata {
  const { key = '', tag, expiresAt } = envelope;
  return {
    offset,
    slot,
    batchBytes: rawBytes,
    orderingKey: key,
    tag,
    priorAttempts: origin.attempts,
    member: origin.member,
    responseBytes: responseBytes(envelope),
    expiry: expiresAt === undefined ? undefined : { at: expiresAt, partition: origin.partition, offset: origin.offset },
  };
}
