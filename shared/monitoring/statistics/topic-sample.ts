import type { Context } from '../../context/context.ts';
import { sumOf } from '../../lib/collections.ts';
import { partitionRefs } from '../../model/partitions.ts';
import type { TopicRecord } from '../../model/records.ts';
import { getHeads, type Head } from '../../storage/heads.ts';
import {
  type GroupSample,
  type PartitionCounts,
  partitionHours,
  type TopicSample,
  topicSamples,
} from '../../storage/statistics.ts';
import { saveSample } from './history.ts';
import {
  DAY_MS,
  downsample,
  extend,
  HOUR_MS,
  joined,
  type Point,
  packSeries,
  type Series,
  startOfStep,
  unpackSeries,
} from './series.ts';

/** The columns of a topic's series. */
export const topicColumns = { published: 0, bytes: 1, consumed: 2 } as const;

/** A topic's counts at the time `at`. */
export interface TopicMeasurement {
  readonly at: number;
  /** Until when the sample before it is known to have held. */
  readonly unchangedUntil: number;
  readonly partitions: readonly PartitionCounts[];
  readonly consumed: number;
}

function countsOf(head: Head): PartitionCounts {
  const { nextOffset, nextSlot, bytes, startOffset, startBytes, splitSlots, claimedIds } = head;
  const counts = [nextOffset, nextSlot, bytes, nextOffset - startOffset, bytes - startBytes] as const;
  if (claimedIds) return [...counts, splitSlots ?? 0, claimedIds];
  return splitSlots ? [...counts, splitSlots] : counts;
}

/** By topic id, from one batch of heads. A topic that was deleted meanwhile is left out. */
export async function readCounts(
  context: Context,
  all: readonly TopicRecord[],
): Promise<Map<string, PartitionCounts[]>> {
  const heads = await getHeads(context, all.flatMap(partitionRefs));
  const counts = new Map<string, PartitionCounts[]>();
  let next = 0;
  for (const { id, partitions } of all) {
    const own = heads.slice(next, next + partitions.length).filter((head) => head !== undefined);
    if (own.length === partitions.length) counts.set(id, own.map(countsOf));
    next += partitions.length;
  }
  return counts;
}

export function messagesIn(partitions: readonly PartitionCounts[] = []): number {
  return sumOf(partitions, ([messages]) => messages);
}

/** `samples` are by group name. */
export function consumedOf(topic: TopicRecord, samples: ReadonlyMap<string, GroupSample>): number {
  return sumOf(
    topic.subscribers,
    ({ group, subscriptionId }) => samples.get(group)?.progress[subscriptionId]?.consumed ?? 0,
  );
}

/** The initial sample of a topic. */
export function blankTopicSample({ id, createdAt }: TopicRecord): TopicSample {
  const recent = packSeries([{ at: createdAt, values: [0, 0, 0] }]);
  return { id, recent, partitions: [], grewAt: createdAt, consumed: 0 };
}

/** The sample after a measurement, or the same object if nothing has changed. */
export function advanceTopic(sample: TopicSample, measurement: TopicMeasurement): TopicSample {
  const { at, unchangedUntil, partitions, consumed } = measurement;
  const published = messagesIn(partitions) - messagesIn(sample.partitions);
  const stored = (counts: readonly PartitionCounts[]): number => sumOf(counts, ([, , , messages]) => messages);
  const unchanged = published === 0 && consumed === sample.consumed && stored(partitions) === stored(sample.partitions);
  // Heads only rise, so fewer messages mean that the sample is newer than the measurement.
  if (unchanged || published < 0) return sample;
  const series = unpackSeries(sample.recent);
  const values = [
    messagesIn(partitions),
    sumOf(partitions, ([, , bytes]) => bytes),
    (series.at(-1)?.values[topicColumns.consumed] ?? 0) + Math.max(0, consumed - sample.consumed),
  ];
  const recent = packSeries(extend(series, unchangedUntil, { at, values }));
  const grown = published > 0 ? { grewAt: at, lately: latelyOf(sample, measurement) } : sample;
  return { id: sample.id, recent, partitions, grewAt: grown.grewAt, lately: grown.lately, consumed };
}

function latelyOf(sample: TopicSample, { at, partitions }: TopicMeasurement): TopicSample['lately'] {
  const added = (column: number): number =>
    sumOf(partitions, (counts) => counts[column] ?? 0) - sumOf(sample.partitions, (counts) => counts[column] ?? 0);
  const [batches, splitBatches] = [added(1), added(5)];
  const weight = Math.exp(-Math.max(0, at - sample.grewAt) / DAY_MS);
  const [earlierBatches, earlierPublishes, earlierIds = 0] = sample.lately ?? [0, 0];
  const lately = [weight * earlierBatches + batches, weight * earlierPublishes + batches - splitBatches] as const;
  const claimedIds = weight * earlierIds + added(6);
  return claimedIds > 0 ? [...lately, claimedIds] : lately;
}

/** Into how many batches keys have lately split a publish. */
export function batchesPerPublish({ lately: [batches, publishes] = [1, 1], partitions }: TopicSample): number {
  return Math.max(1, Math.min(partitions.length, batches / Math.max(1, publishes)));
}

/** How many deduplication ids a batch has lately had. */
export function idsPerBatch({ lately: [batches, , claimedIds = 0] = [1, 1] }: TopicSample): number {
  return claimedIds / Math.max(1, batches);
}

function partitionPoint({ grewAt, partitions }: TopicSample): Point {
  return { at: grewAt, values: partitions.flatMap((counts) => counts.slice(0, 3) as number[]) };
}

/** The series of `partitionHours`, brought up to the sample `before` and then to `after`. */
export function partitionSeries(
  hours: Series,
  before: TopicSample,
  after: TopicSample,
  unchangedUntil: number,
): Series {
  const known = joined(hours, [partitionPoint(before)]);
  return after.grewAt === before.grewAt ? known : extend(known, unchangedUntil, partitionPoint(after));
}

export async function saveTopic(
  context: Context,
  before: TopicSample,
  after: TopicSample,
  unchangedUntil: number,
): Promise<void> {
  if (startOfStep(after.grewAt, HOUR_MS) !== startOfStep(before.grewAt, HOUR_MS) || before.partitions.length === 0) {
    await partitionHours.change(context, after.id, (hours) => {
      const series = partitionSeries(unpackSeries(hours?.series), before, after, unchangedUntil);
      return { ...hours, series: packSeries(downsample(series, [{ stepMs: HOUR_MS, steps: 24 }])) };
    });
  }
  await saveSample(context, topicSamples, after);
}
