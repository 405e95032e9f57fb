import type { Context } from '../../context/context.ts';
import { metadataBytes, type SlotCache } from '../../context/log-cache.ts';
import type { PartitionLog } from '../../log/partition-log.ts';
import { loadMessages } from '../../log/segment-reader.ts';
import type { LogMessage, MessageMetadata } from '../../model/message.ts';
import type { MessageFilter } from '../../model/message-filter.ts';
import { responseBytes } from '../../model/render-message.ts';
import type { Segment } from '../../storage/segments.ts';

/** Whether a message matches a given pattern never changes, so the results are cached under the pattern. */
function cacheFor({ caches }: Context, filter: MessageFilter | undefined): SlotCache<readonly MessageMetadata[]> {
  return filter ? caches.log.filteredMetadata(filter.id) : caches.log.metadata;
}

export function cachedMetadata(
  context: Context,
  log: PartitionLog,
  segment: Segment,
  filter?: MessageFilter,
): readonly MessageMetadata[] | undefined {
  return cacheFor(context, filter).get(log, segment.slot);
}

export async function loadMetadata(
  context: Context,
  log: PartitionLog,
  segment: Segment,
  filter?: MessageFilter,
): Promise<readonly MessageMetadata[]> {
  const metadataList = (await loadMessages(context, log, segment)).map((message): MessageMetadata => {
    const metadata = metadataOf(message, segment);
    return !filter || filter.matches(message.envelope) ? metadata : { ...metadata, filteredOut: true };
  });
  cacheFor(context, filter).set(log, segment.slot, metadataList, metadataBytes(metadataList));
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
