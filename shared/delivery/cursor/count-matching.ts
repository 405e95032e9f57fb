import { bestEffort, type Context } from '../../context/context.ts';
import { inParallel } from '../../lib/concurrency.ts';
import type { OffsetSet } from '../../model/offset-set.ts';
import { allowsGroup } from '../../model/records.ts';
import { mayMatch, selectionRules } from '../pull/segment-filter.ts';
import { cachedMetadata } from './message-metadata.ts';
import { filterOf } from './partition-filter.ts';
import type { PartitionSnapshot } from './partition-snapshot.ts';
import { scanMessages } from './scan-messages.ts';

/** What one count may spend, on all its partitions together. Bytes are as decoded. */
const BUDGET_MS = 5000;
const BUDGET_BYTES = 64 * 1024 * 1024;
const PARTITIONS_AT_ONCE = 4;

export interface MessageRange {
  readonly snapshot: PartitionSnapshot;
  readonly offsets: OffsetSet;
  /** At or before the slot of the first offset. */
  readonly fromSlot: number;
}

/** For each range, how many of its messages the subscription takes, or undefined if they could not all be read. */
export function countMatching(context: Context, ranges: readonly MessageRange[]): Promise<(number | undefined)[]> {
  const now = context.clock.now();
  let bytes = 0;
  const hasBudget = (): boolean => bytes < BUDGET_BYTES && context.clock.now() < now + BUDGET_MS;

  async function count({ snapshot, offsets, fromSlot }: MessageRange): Promise<number | undefined> {
    const { topic, group, subscription } = snapshot.resolved;
    const filter = filterOf(snapshot);
    if ((subscription.settings.tags.length === 0 && !filter) || offsets.isEmpty) return offsets.size;
    // By changing its filter, a group that has lost access to the topic could learn its messages from the counts.
    if (filter && !allowsGroup(topic, group.id)) return undefined;
    if (!hasBudget()) return undefined;
    const { matches } = selectionRules(snapshot, now);
    let matching = 0;
    const { end } = await scanMessages(context, snapshot.log, {
      wanted: offsets,
      slotHint: () => fromSlot,
      expected: offsets.size,
      filter,
      mayRead: (segment) => mayMatch(snapshot, segment),
      enter: (segment) => {
        if (!hasBudget()) return 'stop';
        if (!mayMatch(snapshot, segment)) return 'skip';
        if (!cachedMetadata(context, snapshot.log, segment, filter)) bytes += segment.rawBytes;
        return 'read';
      },
      offer: (metadata) => {
        if (matches(metadata)) matching++;
        return 'more';
      },
    });
    return end < offsets.end ? undefined : matching;
  }

  return inParallel(
    ranges,
    (range) => bestEffort(context, 'counting matching messages', () => count(range)),
    PARTITIONS_AT_ONCE,
  );
}
