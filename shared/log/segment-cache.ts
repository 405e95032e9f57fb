import type { Context } from '../context/context.ts';
import { LOG_CACHE_BYTES } from '../context/log-cache.ts';
import { type Envelope, type LogMessage, messageIds } from '../model/message.ts';
import type { Segment, SlotEntry } from '../storage/segments.ts';
import type { PartitionLog } from './partition-log.ts';

/* What a slot holds never changes, so a process may keep it for as long as it has room. */

const OVERHEAD_BYTES = 400;
/** A process that has not read a partition for this long is not expected to read what it writes there. */
const READING_MS = 2000;

type PartitionName = Pick<PartitionLog, 'topicId' | 'topic' | 'partition'>;

function partitionKey(log: PartitionName): string {
  return `${log.topicId} ${log.partition}`;
}

export function cachedSlot(context: Context, log: PartitionName, slot: number): SlotEntry | undefined {
  return context.caches.log.slots.get(log, slot);
}

export function cacheSlot(context: Context, log: PartitionName, entry: SlotEntry): void {
  const inline = entry.kind === 'segment' && 'inline' in entry.payload ? entry.payload.inline.length : 0;
  context.caches.log.slots.set(log, entry.slot, entry, 2 * OVERHEAD_BYTES + inline);
}

export function cachedMessages(
  context: Context,
  log: PartitionName,
  { slot }: Segment,
): readonly LogMessage[] | undefined {
  context.caches.lastReadSlots.set(partitionKey(log), slot);
  return context.caches.log.messages.get(log, slot);
}

export function cacheMessages(
  context: Context,
  log: PartitionName,
  segment: Segment,
  envelopes: readonly Envelope[],
): LogMessage[] {
  const { topic, partition } = log;
  const idOf = messageIds(segment.token, { partition, slot: segment.slot });
  const messages = envelopes.map((envelope, position): LogMessage => {
    const offset = segment.baseOffset + position;
    const id = envelope.id ?? idOf(envelope.index);
    return {
      envelope,
      offset,
      origin: envelope.origin ?? { id, topic, partition, offset, publishedAt: segment.time, attempts: 0 },
    };
  });
  // Bodies are slices of a pooled buffer or of their whole request, and keep all of it alive.
  const bodyBytes = Math.max(
    segment.rawBytes + Buffer.poolSize,
    ...envelopes.map(({ body }) => body.buffer.byteLength),
  );
  const size = bodyBytes + OVERHEAD_BYTES * messages.length;
  context.caches.log.messages.set(log, segment.slot, messages, size);
  return messages;
}

/**
 * Caches a segment as it is written, if this process also reads the partition closely behind, as the local runtime
 * does.
 */
export function cacheWrittenSegment(
  context: Context,
  log: PartitionName,
  segment: Segment,
  envelopes: readonly Envelope[],
): void {
  const readSlot = context.caches.lastReadSlots.get(partitionKey(log), READING_MS);
  if (readSlot === undefined || (segment.slot - readSlot) * segment.rawBytes > LOG_CACHE_BYTES / 2) return;
  cacheSlot(context, log, segment);
  cacheMessages(context, log, segment, envelopes);
}
