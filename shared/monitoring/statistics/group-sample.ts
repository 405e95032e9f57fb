import type { PartitionLag } from '../../contract/positions.ts';
import { groupBy, sumOf } from '../../lib/collections.ts';
import { deepEqual } from '../../lib/deep-equal.ts';
import { activeSubscriptions, failTopicName, type GroupRecord } from '../../model/records.ts';
import type { GroupHealth, GroupSample, Progress } from '../../storage/statistics.ts';
import type { Measurement } from './measure.ts';
import { extend, packSeries, unpackSeries } from './series.ts';

/** The columns of a group's series. */
export const groupColumns = { consumed: 0, lag: 1, failed: 2 } as const;

/** The oldest message's time is computed from its age, so it varies by as long as a measurement takes. */
const AGE_TOLERANCE_MS = 10_000;

const HEALTHY: GroupHealth = { retrying: 0, failed: 0, deadLetters: 0 };

export function healthOf(sample: GroupSample): GroupHealth {
  return sample.health ?? HEALTHY;
}

/** The initial sample of a group. */
export function blankGroupSample({ id, createdAt }: GroupRecord): GroupSample {
  const recent = packSeries([{ at: createdAt, values: [0, 0, 0] }]);
  return { id, recent, lag: 0, inFlight: 0, progress: {}, offered: 0 };
}

export function lagSecondsOf({ oldestAt }: GroupSample, now: number): number {
  return Math.max(0, now - (oldestAt ?? now)) / 1000;
}

/**
 * The sample after a measurement, or the same object if nothing has changed. The old sample held until
 * `unchangedUntil`.
 */
export function advanceGroup(
  group: GroupRecord,
  sample: GroupSample,
  { lag, lagSeconds, oldest, inFlight, partitions, failPartitions = [], health, dead }: Measurement,
  { at, unchangedUntil }: { at: number; unchangedUntil: number },
): GroupSample {
  const byTopic = groupBy([...(partitions ?? []), ...failPartitions], ({ topic }) => topic);
  const progress: Record<string, Progress> = {};
  let consumed = 0;
  let expired = sample.expired ?? 0;
  let moved = false;
  for (const { id, topic, settings } of activeSubscriptions(group)) {
    const listed = settings.partitions?.join();
    const before: Progress = sample.progress[id] ?? { finished: 0, consumed: 0, partitions: listed };
    // A message that failed has left its partition's cursor, and is not consumed.
    const failed = sumOf(byTopic.get(failTopicName(group.name, topic)) ?? [], ({ lag, expired }) => lag + expired);
    const finished = partitions
      ? sumOf(byTopic.get(topic) ?? [], finishedIn) - failed - (dead.get(id) ?? 0)
      : before.finished;
    const more = before.partitions === listed ? Math.max(0, finished - before.finished) : 0;
    const rows = [topic, failTopicName(group.name, topic)].flatMap((name) => byTopic.get(name) ?? []);
    const counted = (partitions ? sumOf(rows, (row) => row.expired) : before.expired) || undefined;
    if (before.partitions === listed) expired += Math.max(0, (counted ?? 0) - (before.expired ?? 0));
    progress[id] = { finished, consumed: before.consumed + more, expired: counted, partitions: listed };
    consumed += more;
    moved ||= finished !== before.finished || counted !== before.expired || listed !== before.partitions;
  }
  const oldestAt = lagSeconds > 0 ? Math.round(at - lagSeconds * 1000) : undefined;
  const sameAge = Math.abs((oldestAt ?? 0) - (sample.oldestAt ?? 0)) < AGE_TOLERANCE_MS;
  const isSame = lag === sample.lag && inFlight === sample.inFlight && deepEqual(health, healthOf(sample));
  if (!moved && isSame && sameAge) return sample;
  const series = unpackSeries(sample.recent);
  const totals = series.at(-1)?.values ?? [];
  const failures = Math.max(0, health.failed - healthOf(sample).failed);
  const values = [(totals[groupColumns.consumed] ?? 0) + consumed, lag, (totals[groupColumns.failed] ?? 0) + failures];
  return {
    ...sample,
    recent: packSeries(extend(series, unchangedUntil, { at, values })),
    lag,
    inFlight,
    oldestAt,
    oldest,
    expired: expired || undefined,
    health,
    progress,
  };
}

/** What a seek passed over, or what expired, was not consumed. */
function finishedIn({ endOffset, startOffset, lag, skipped, expired }: PartitionLag): number {
  return endOffset - startOffset - lag - skipped - expired;
}
