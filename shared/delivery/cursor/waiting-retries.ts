import type { ResolvedSubscription } from '../../catalog/resolved-subscription.ts';
import { cursorOwnersOf, subscriptionPartitionsOf } from '../../catalog/subscription-partitions.ts';
import type { Context } from '../../context/context.ts';
import { groupBy, sumOf } from '../../lib/collections.ts';
import { type Cursor, type LeasePart, partsOf } from '../../model/cursor.ts';
import { earliestPublished, type RetriesOfPartition } from '../../model/first-publish.ts';
import { type DueEntry, queryDueEntries } from '../../storage/timers.ts';
import { type PartitionSnapshot, readSnapshots } from './partition-snapshot.ts';

const MAX_COUNTED_TIMERS = 10_000;

/** The retries that wait in a subscription's timers. */
export interface TimerRetries {
  readonly count: number;
  /** By the partition that they were published to. Release 0.1.0 did not record it, so these may add up to fewer. */
  readonly byPartition: ReadonlyMap<number, RetriesOfPartition>;
}

/** The retries and delayed releases that wait in a cursor, as those of ordered and broadcast subscriptions do. */
export function retriesInPlace(cursor: Cursor, now: number): LeasePart[] {
  return partsOf(cursor).filter(({ state, deadline }) => state === 'returned' && deadline > now);
}

export async function cursorsWithRetries(
  context: Context,
  resolved: ResolvedSubscription,
  now: number,
): Promise<PartitionSnapshot[]> {
  const partitions = (await cursorOwnersOf(context, resolved.group)).flatMap((broadcastMember) =>
    [false, true].flatMap((retries) => subscriptionPartitionsOf(resolved, broadcastMember, retries)),
  );
  return (await readSnapshots(context, partitions)).filter(({ cursor }) => retriesInPlace(cursor, now).length > 0);
}

export async function retriesInTimers(context: Context, { failTopic }: ResolvedSubscription): Promise<TimerRetries> {
  const entries: DueEntry[] = [];
  let after: string | undefined;
  do {
    const page = await queryDueEntries(context, failTopic.id, { after, limit: MAX_COUNTED_TIMERS - entries.length });
    entries.push(...page.entries);
    after = page.last;
  } while (after !== undefined && entries.length < MAX_COUNTED_TIMERS);
  const shares = groupBy(
    entries.flatMap(({ retries = [] }) => retries),
    ({ partition }) => partition,
  );
  const byPartition = [...shares].map(([partition, all]): [number, RetriesOfPartition] => [
    partition,
    { ...(earliestPublished(all) as RetriesOfPartition), count: sumOf(all, ({ count }) => count) },
  ]);
  return { count: sumOf(entries, ({ count }) => count), byPartition: new Map(byPartition) };
}
