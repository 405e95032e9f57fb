import { refreshSubscription } from '../../catalog/resolved-subscription.ts';
import { subscriptionPartitionsOf, topicOf } from '../../catalog/subscription-partitions.ts';
import type { Context } from '../../context/context.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { mayContain } from '../../model/bloom-filter.ts';
import { oldestUnfinished } from '../../model/cursor.ts';
import { choosesByKey } from '../../model/records.ts';
import type { Segment } from '../../storage/segments.ts';
import { loadOldest } from '../cursor/load-spilled.ts';
import { filterOf } from '../cursor/partition-filter.ts';
import { type PartitionSnapshot, readSnapshots } from '../cursor/partition-snapshot.ts';
import type { SelectionRules } from './message-selector.ts';

export function selectionRules({ resolved, ref, broadcastMember }: PartitionSnapshot, now: number): SelectionRules {
  const { ordered, settings } = resolved.subscription;
  const tags = new Set<string | undefined>(settings.tags);
  const matches: SelectionRules['matches'] = ref.retries
    ? ({ member }) => member === undefined || member === broadcastMember?.name
    : ({ tag, filteredOut }) => !filteredOut && (tags.size === 0 || tags.has(tag));
  return { now, ordered, byKey: choosesByKey(resolved.subscription), maxAttempts: settings.maxAttempts, matches };
}

export function isDue({ resolved, ref }: PartitionSnapshot, segment: Segment, now: number): boolean {
  const { delaySeconds } = resolved.subscription.settings;
  return ref.retries || delaySeconds === 0 || segment.time + delaySeconds * 1000 <= now;
}

/** False if the segment's Bloom filter shows that no message in it has the subscription's tags, or can match its filter. */
export function mayMatch(snapshot: PartitionSnapshot, segment: Segment): boolean {
  const tags = snapshot.ref.retries ? [] : snapshot.resolved.subscription.settings.tags;
  const mayHaveTag = tags.length === 0 || tags.some((tag) => mayContain(segment.filter, 'tag', tag));
  return mayHaveTag && (filterOf(snapshot)?.mayMatch(segment.filter) ?? true);
}

/** Decides which segments a pull may read: those that are due, may have a match, and are not past a resize barrier. */
export class SegmentFilter {
  /** Set once a resize barrier has stopped the scan. */
  limit: 'resize' | undefined;
  readonly #context: Context;
  readonly #snapshot: PartitionSnapshot;
  readonly #now: number;
  #clearedVersion = 0;

  constructor(context: Context, snapshot: PartitionSnapshot, now: number) {
    this.#context = context;
    this.#snapshot = snapshot;
    this.#now = now;
  }

  async enter(segment: Segment): Promise<'read' | 'skip' | 'stop'> {
    if (this.#isEarly(segment)) return 'stop';
    if (this.#needsBarrier(segment)) {
      if (!(await isPastBarrier(this.#context, this.#snapshot, segment.routingVersion))) {
        this.limit = 'resize';
        return 'stop';
      }
      this.#clearedVersion = segment.routingVersion;
    }
    return this.#hasNoMatch(segment) ? 'skip' : 'read';
  }

  /** Whether `enter` would answer `read` without asking storage. */
  mayRead(segment: Segment): boolean {
    return !this.#isEarly(segment) && !this.#needsBarrier(segment) && !this.#hasNoMatch(segment);
  }

  #reachesFresh({ baseOffset, count }: Segment): boolean {
    return baseOffset + count > this.#snapshot.cursor.next;
  }

  #isEarly(segment: Segment): boolean {
    return this.#reachesFresh(segment) && !isDue(this.#snapshot, segment, this.#now);
  }

  #needsBarrier(segment: Segment): boolean {
    const { ordered } = this.#snapshot.resolved.subscription;
    return ordered && segment.routingVersion > this.#clearedVersion && this.#reachesFresh(segment);
  }

  #hasNoMatch(segment: Segment): boolean {
    return segment.baseOffset >= this.#snapshot.cursor.next && !mayMatch(this.#snapshot, segment);
  }
}

/**
 * A resize can move a key to another partition. So before an ordered subscription delivers a segment written under
 * routing `version`, it must finish every message published before that resize, on all other partitions.
 */
async function isPastBarrier(context: Context, snapshot: PartitionSnapshot, version: number): Promise<boolean> {
  const stale = topicOf(snapshot).routingVersion < version;
  const resolved = stale ? await refreshSubscription(context, snapshot.resolved) : snapshot.resolved;
  const topic = topicOf({ ...snapshot, resolved });
  const barrier = topic.barriers.find((each) => each.version === version);
  if (!barrier) return topic.routingVersion >= version;
  const others = subscriptionPartitionsOf(resolved, snapshot.broadcastMember, snapshot.ref.retries).filter(
    ({ ref }) => ref.partition !== snapshot.ref.partition && (barrier.offsets[ref.partition] ?? 0) > 0,
  );
  const finished = await inParallel(await readSnapshots(context, others), async ({ ref, log, cursor }) => {
    const loaded = await loadOldest(context, ref, cursor);
    const isPast =
      Math.max(oldestUnfinished(loaded).offset, log.head.startOffset) >= (barrier.offsets[ref.partition] ?? 0);
    if (!isPast && loaded.leases.some(({ spilled }) => spilled))
      context.logEvent('resize barrier beside spilled leases');
    return isPast;
  });
  const past = finished.every(Boolean);
  if (!past) context.logEvent('resize barrier');
  return past;
}
