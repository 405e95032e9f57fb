import type { Context } from '../../context/context.ts';
import { HeadraceError } from '../../contract/errors.ts';
import type { PartitionLog } from '../../log/partition-log.ts';
import { needsBlob, readAhead } from '../../log/read-ahead.ts';
import { loadMessages, SegmentReader } from '../../log/segment-reader.ts';
import { type LeasePart, offsetsOf } from '../../model/cursor.ts';
import type { LogMessage, MessageMetadata } from '../../model/message.ts';
import type { MessageFilter } from '../../model/message-filter.ts';
import { OffsetSet, type Run } from '../../model/offset-set.ts';
import { positionsOf, slotFrom } from '../../model/positions.ts';
import type { Position } from '../../model/records.ts';
import type { Segment } from '../../storage/segments.ts';
import { cachedMetadata, evictSegment, loadMetadata } from './message-metadata.ts';

/** `refuse` ends a scan before the message, and `last` ends it after. */
export type OfferAnswer = 'more' | 'last' | 'refuse';

export interface ScanRequest {
  readonly wanted: OffsetSet;
  /** A slot at or before that of a wanted offset. With it the scan jumps over the gaps in `wanted`. */
  slotHint(offset: number): number;
  /** About how many messages it will look at. */
  readonly expected: number;
  /** How many messages the first query should list, if the caller reads on after the scan. */
  readonly listed?: number | undefined;
  /** The messages that do not match it are offered as `filteredOut`. */
  readonly filter?: MessageFilter | undefined;
  /** Called before a segment is decoded: `skip` skips its messages, and `stop` ends the scan before it. */
  enter?(segment: Segment): 'read' | 'skip' | 'stop' | Promise<'read' | 'skip' | 'stop'>;
  /** False for a segment that `enter` will not read, so that its blob is not fetched in advance. */
  mayRead?(segment: Segment): boolean;
  /** Asked before each request to storage and each segment to filter, once the scan has got past one wanted segment. */
  isOutOfTime?(): boolean;
  /** Called for each wanted message. */
  offer(metadata: MessageMetadata): OfferAnswer;
}

export interface ScanResult {
  /** Every wanted offset below this was offered, or skipped, or lies in a void. */
  readonly end: number;
  /** The segment reader, for reading further. Undefined if `enter` stopped the scan. */
  readonly segments: SegmentReader | undefined;
  /** Where the last segment that it entered ends. */
  readonly segmentEnd: number;
  readonly timedOut: boolean;
  /** A slot at or before that of an offset, which is no lower than the first wanted one. */
  slotOf(offset: number): number;
}

/** Scans the log and offers the wanted messages in order. It never passes an empty slot. */
export function scanMessages(context: Context, log: PartitionLog, request: ScanRequest): Promise<ScanResult> {
  const { filter } = request;
  const cached = (segment: Segment): readonly MessageMetadata[] | undefined =>
    cachedMetadata(context, log, segment, filter);
  return scanSegments(context, log, request, {
    needsBlob: (segment) => !cached(segment) && needsBlob(context, log, segment),
    async visit(segment) {
      for (const metadata of cached(segment) ?? (await loadMetadata(context, log, segment, filter))) {
        const answer = request.wanted.has(metadata.offset) ? request.offer(metadata) : 'more';
        if (answer !== 'more') return endAfter(metadata, answer);
      }
      return undefined;
    },
  });
}

export function endAfter({ offset }: MessageMetadata, answer: Exclude<OfferAnswer, 'more'>): number {
  return answer === 'last' ? offset + 1 : offset;
}

interface SegmentVisitor {
  needsBlob(segment: Segment): boolean;
  /** Returns the offset at which the scan ends, if that is within this segment. */
  visit(segment: Segment): Promise<number | undefined>;
}

async function scanSegments(
  context: Context,
  log: PartitionLog,
  request: Omit<ScanRequest, 'offer'>,
  visitor: SegmentVisitor,
): Promise<ScanResult> {
  const { wanted, expected, listed = expected } = request;
  let end = Math.min(wanted.first, wanted.end);
  const segments = new SegmentReader(context, log, request.slotHint(end), listed);
  const positions: Position[] = [{ offset: end, slot: segments.slot }];
  const isWanted = (segment: Segment): boolean => wanted.overlaps(segment.baseOffset, endOf(segment));
  const isOutOfTime = (): boolean => end > wanted.first && (request.isOutOfTime?.() ?? false);
  let segmentEnd = 0;
  let visited = 0;
  let run = 0;
  const result = (stop?: 'filter' | 'time'): ScanResult => ({
    end: Math.min(end, wanted.end),
    segments: stop === 'filter' ? undefined : segments,
    segmentEnd,
    timedOut: stop === 'time',
    slotOf: (offset) => slotFrom(positions, offset),
  });
  function* upcoming(): Generator<Segment> {
    for (const segment of segments.upcoming()) {
      if (segment.baseOffset >= wanted.end) return;
      if (isWanted(segment) && (request.mayRead?.(segment) ?? true) && visitor.needsBlob(segment)) yield segment;
    }
  }

  while (end < wanted.end) {
    while ((wanted.runs[run] as Run)[1] <= end) run++;
    const [from, to] = wanted.runs[run] as Run;
    if (from > end) {
      end = from;
      segments.skipTo(request.slotHint(from), Math.min(expected, to - from));
    }
    if (segments.needsQuery && isOutOfTime()) return result('time');
    const segment = await segments.next();
    positions.push({ offset: end, slot: segment?.slot ?? segments.slot });
    if (!segment) {
      if (segments.stoppedAt === 'end') end = Math.max(end, log.head.nextOffset);
      return result();
    }
    segmentEnd = endOf(segment);
    end = Math.max(end, segment.baseOffset);
    positions.push({ offset: Math.max(end, segmentEnd), slot: segments.slot });
    const entry = isWanted(segment) ? ((await request.enter?.(segment)) ?? 'read') : 'skip';
    if (entry === 'stop') return result('filter');
    if (entry === 'read') {
      if (request.filter && isOutOfTime()) return result('time');
      if (visitor.needsBlob(segment)) {
        if (isOutOfTime()) return result('time');
        // A scan that has gone past what it expected reads as far ahead again as it has come.
        const messages = visited < expected ? expected - visited : visited;
        await readAhead(context, log, segment, { upcoming: upcoming(), messages });
      }
      visited += OffsetSet.range(segment.baseOffset, segmentEnd).intersect(wanted).size;
      const stoppedAt = await visitor.visit(segment);
      if (stoppedAt !== undefined) {
        end = stoppedAt;
        return result();
      }
    }
    end = Math.max(end, segmentEnd);
  }
  return result();
}

function endOf(segment: Segment): number {
  return segment.baseOffset + segment.count;
}

/** A scan of all the messages in the parts that the log still has. */
function scanOf(log: PartitionLog, parts: readonly LeasePart[]): Omit<ScanRequest, 'offer'> {
  const wanted = offsetsOf(parts).subtract(OffsetSet.range(0, log.head.startOffset));
  const positions = positionsOf(parts);
  return { wanted, slotHint: (offset) => slotFrom(positions, offset), expected: wanted.size };
}

/** The metadata of all messages in the parts, in order. The head must have been read after they were leased. */
export async function metadataIn(
  context: Context,
  log: PartitionLog,
  parts: readonly LeasePart[],
  filter?: MessageFilter,
): Promise<MessageMetadata[]> {
  const metadataList: MessageMetadata[] = [];
  const offer = (metadata: MessageMetadata): 'more' => {
    metadataList.push(metadata);
    return 'more';
  };
  const request = { ...scanOf(log, parts), filter, offer };
  if ((await scanMessages(context, log, request)).end < request.wanted.end) throw unreadable();
  return metadataList;
}

/** Like `metadataIn`, but with the bodies. With `lastUse`, a segment that is read whole is evicted from the cache. */
export async function messagesIn(
  context: Context,
  log: PartitionLog,
  parts: readonly LeasePart[],
  lastUse = false,
): Promise<LogMessage[]> {
  const request = scanOf(log, parts);
  const messages: LogMessage[] = [];
  const { end } = await scanSegments(context, log, request, {
    needsBlob: (segment) => needsBlob(context, log, segment),
    async visit(segment) {
      const found = (await loadMessages(context, log, segment)).filter(({ offset }) => request.wanted.has(offset));
      messages.push(...found);
      if (lastUse && found.length === segment.count) evictSegment(context, log, segment);
      return undefined;
    },
  });
  if (end < request.wanted.end) throw unreadable();
  return messages;
}

export function unreadable(): HeadraceError {
  return new HeadraceError('unavailable', 'The log changed while leased messages were being read. Try again.');
}
