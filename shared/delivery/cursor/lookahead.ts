import type { Context } from '../../context/context.ts';
import type { KnownMessages } from '../../context/log-cache.ts';
import { type LeasePart, offsetsOf, partsOf, unfinishedBelow } from '../../model/cursor.ts';
import type { MessageMetadata } from '../../model/message.ts';
import { OffsetSet } from '../../model/offset-set.ts';
import { positionsOf, slotFrom } from '../../model/positions.ts';
import type { Position } from '../../model/records.ts';
import { cursorName } from '../../storage/cursors.ts';
import { filterOf } from './partition-filter.ts';
import type { PartitionSnapshot } from './partition-snapshot.ts';
import {
  endAfter,
  type OfferAnswer,
  type ScanRequest,
  type ScanResult,
  scanMessages,
  unreadable,
} from './scan-messages.ts';

const NOTHING_KNOWN: KnownMessages = { covered: OffsetSet.empty, messages: [], furthest: { offset: 0, slot: 0 } };

/**
 * The unfinished messages of one cursor, for a pull that chooses among keys. Such a pull passes the same waiting
 * messages every time, so the process remembers their metadata, and reads the log only for those that it has not seen.
 * What it remembers are facts about the log, which never go stale. Only the cursor says what is unfinished or in flight.
 * Trimmed offsets are never remembered as covered: a pull that read the head before the trim would take them for a
 * void, and pass their messages without counting them.
 */
export class Lookahead {
  readonly #context: Context;
  readonly #snapshot: PartitionSnapshot;
  readonly #cacheKey: string;
  #known: KnownMessages;

  constructor(context: Context, snapshot: PartitionSnapshot) {
    const { ref, cursor, resolved } = snapshot;
    const { tags, delaySeconds } = resolved.subscription.settings;
    this.#context = context;
    this.#snapshot = snapshot;
    // Known messages do not go through the segment filter again, so the key has everything that changes its decisions.
    this.#cacheKey = JSON.stringify([cursorName(ref), cursor.epoch, delaySeconds, tags, filterOf(snapshot)?.id]);
    const { covered, messages, furthest } = context.caches.log.lookaheads.get(this.#cacheKey) ?? NOTHING_KNOWN;
    const unfinished = unfinishedBelow(cursor, Number.MAX_SAFE_INTEGER).subtract(this.#trimmed);
    const kept = messages.filter(({ offset }) => unfinished.has(offset));
    // A process with other tags may have leased from a segment that this one skipped. Its keys must then be read.
    const unleased = covered.subtract(OffsetSet.range(0, cursor.next)).subtract(this.#trimmed);
    const read = OffsetSet.of(kept.map(({ offset }) => offset));
    this.#known = { covered: OffsetSet.union([read, unleased]), messages: kept, furthest };
  }

  /** The metadata of all messages in these parts of the cursor, or undefined if the time ran out first. */
  async metadataIn(parts: readonly LeasePart[], isOutOfTime: () => boolean): Promise<MessageMetadata[] | undefined> {
    const wanted = offsetsOf(parts).subtract(this.#trimmed);
    const found: MessageMetadata[] = [];
    if (wanted.isEmpty) return found;
    const offer = (metadata: MessageMetadata): 'more' => {
      found.push(metadata);
      return 'more';
    };
    const { end, timedOut } = await this.scan({ wanted, expected: wanted.size, isOutOfTime, offer });
    if (timedOut) return undefined;
    if (end < wanted.end) throw unreadable();
    return found;
  }

  /** Like `scanMessages`, for unfinished offsets. */
  async scan(request: Omit<ScanRequest, 'slotHint'>): Promise<ScanResult> {
    const { log, cursor } = this.#snapshot;
    const { wanted } = request;
    const { covered, messages: known } = this.#known;
    const positions = positionsOf(partsOf(cursor), { offset: cursor.next, slot: cursor.slot });
    const slotHint = (offset: number): number => Math.max(slotFrom(positions, offset), this.#slotOf(offset));
    let next = 0;
    let stoppedAt: number | undefined;
    /** Offers the known messages below an offset, and returns whether the scan goes on. */
    const offerKnown = (below: number): boolean => {
      for (let metadata = known[next]; stoppedAt === undefined && metadata; metadata = known[++next]) {
        if (metadata.offset >= below) break;
        const answer = wanted.has(metadata.offset) ? request.offer(metadata) : 'more';
        if (answer !== 'more') stoppedAt = endAfter(metadata, answer);
      }
      return stoppedAt === undefined;
    };
    const read: MessageMetadata[] = [];
    const offer = (metadata: MessageMetadata): OfferAnswer => {
      read.push(metadata);
      const answer = offerKnown(metadata.offset) ? request.offer(metadata) : 'refuse';
      if (answer !== 'more') stoppedAt ??= endAfter(metadata, answer);
      return answer;
    };

    const missing = wanted.subtract(covered);
    const unknown = offerKnown(missing.first) ? missing : OffsetSet.empty;
    const filter = filterOf(this.#snapshot);
    const found = await scanMessages(this.#context, log, { ...request, filter, wanted: unknown, slotHint, offer });
    const readEnd = found.end < unknown.end ? found.end : wanted.end;
    offerKnown(readEnd);
    const reached = { offset: found.end, slot: found.slotOf(found.end) };
    const scanned = unknown.below(Math.max(found.end, (read.at(-1)?.offset ?? -1) + 1));
    this.#remember(scanned.subtract(this.#trimmed), read, reached);
    return {
      ...found,
      end: stoppedAt ?? readEnd,
      slotOf: (offset) => Math.max(slotHint(offset), found.slotOf(offset)),
    };
  }

  get #trimmed(): OffsetSet {
    return OffsetSet.range(0, this.#snapshot.log.head.startOffset);
  }

  #slotOf(offset: number): number {
    const { messages, furthest } = this.#known;
    return Math.max(slotFrom(messages, offset), slotFrom([furthest], offset));
  }

  #remember(offsets: OffsetSet, read: readonly MessageMetadata[], reached: Position): void {
    if (offsets.isEmpty) return;
    const { covered, messages, furthest } = this.#known;
    this.#known = {
      covered: OffsetSet.union([covered, offsets]),
      messages: read.length === 0 ? messages : messages.concat(read).sort((a, b) => a.offset - b.offset),
      furthest: reached.offset > furthest.offset ? reached : furthest,
    };
    this.#context.caches.log.lookaheads.set(this.#cacheKey, this.#known);
  }
}
