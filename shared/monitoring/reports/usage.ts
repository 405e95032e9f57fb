import type { Context } from '../../context/context.ts';
import type { Volume } from '../../contract/reports.ts';
import { sumOf } from '../../lib/collections.ts';
import type { PartitionRecord, TopicRecord } from '../../model/records.ts';
import { partitionHours } from '../../storage/statistics.ts';
import { type Current, type CurrentTopic, currentTopics } from '../statistics/current.ts';
import { DAY_MS, type Series, unpackSeries, valuesAt } from '../statistics/series.ts';
import { batchesPerPublish, idsPerBatch, partitionSeries } from '../statistics/topic-sample.ts';
import { type TrafficCost, trafficCost, type Usage, usd } from './cost-model.ts';

export interface PartitionUsage extends PartitionRecord {
  readonly topic: TopicRecord;
  readonly partition: number;
  readonly usage: Usage;
  readonly cost: TrafficCost;
}

export interface TopicUsage {
  readonly topic: TopicRecord;
  /** Removed ones included, since what they took counts towards the topic's totals. */
  readonly partitions: readonly PartitionUsage[];
}

export async function usageOf(context: Context, all: readonly TopicRecord[]): Promise<Current<TopicUsage>> {
  const current = await currentTopics(context, all);
  const dayAgo = (current.at ?? context.clock.now()) - DAY_MS;
  // The hourly history is not needed if the topic is under a day old, or has not grown in a day.
  const wanted = current.entries.filter(({ topic, stored }) => topic.createdAt < dayAgo && stored.grewAt > dayAgo);
  const found = await partitionHours.getMany(
    context,
    wanted.map(({ topic }) => topic.id),
  );
  const hours = new Map(wanted.map(({ topic }, index) => [topic.id, unpackSeries(found[index]?.series)]));
  const entries = current.entries.map((entry) => ({
    topic: entry.topic,
    partitions: partitionsOf(entry, hours.get(entry.topic.id) ?? [], dayAgo),
  }));
  return { ...current, entries };
}

function partitionsOf(
  { topic, sample, stored, unchangedUntil }: CurrentTopic,
  hours: Series,
  dayAgo: number,
): PartitionUsage[] {
  const earlier =
    topic.createdAt < dayAgo ? valuesAt(partitionSeries(hours, stored, sample, unchangedUntil), dayAgo) : [];
  return topic.partitions.map((record, partition) => {
    const [messages = 0, batches = 0, bytes = 0, storedMessages = 0, storedBytes = 0] =
      sample.partitions[partition] ?? [];
    const daily = (total: number, column: number): number =>
      Math.max(0, Math.round(total - (earlier[3 * partition + column] ?? 0)));
    const usage = {
      totalMessages: messages,
      totalBytes: bytes,
      dailyMessages: daily(messages, 0),
      dailyBatches: daily(batches, 1),
      dailyBytes: daily(bytes, 2),
      storedMessages,
      storedBytes,
    };
    const cost = trafficCost(usage, subscriptionsOf(topic), batches, batchesPerPublish(sample), idsPerBatch(sample));
    return { ...record, topic, partition, usage, cost };
  });
}

/** A fail topic has no subscriber, but its group consumes it. */
export function subscriptionsOf({ failTopicOf, subscribers }: TopicRecord): number {
  return failTopicOf ? 1 : subscribers.length;
}

export function volumeOf(partitions: readonly PartitionUsage[]): Volume {
  const total = (figure: keyof Usage): number => sumOf(partitions, ({ usage }) => usage[figure]);
  return {
    totalMessages: total('totalMessages'),
    totalBytes: total('totalBytes'),
    dailyMessages: total('dailyMessages'),
    dailyBytes: total('dailyBytes'),
    dailyBatches: total('dailyBatches'),
    storedMessages: total('storedMessages'),
    storedBytes: total('storedBytes'),
    estimatedMonthlyUsd: usd(sumOf(partitions, ({ cost }) => sumOf(Object.values(cost), Number))),
  };
}
