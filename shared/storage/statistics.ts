import type { MessagePlace } from '../contract/positions.ts';
import type { Stall } from '../contract/reports.ts';
import { Collection } from './collection.ts';
import { PacedCollection } from './paced-collection.ts';

/**
 * A series as it is stored: one row for each point, with its time and values as differences from the previous row,
 * which keeps the numbers short. See `monitoring/statistics/series.ts`.
 */
export type PackedSeries = readonly (readonly number[])[];

/** The first three only rise. */
export type PartitionCounts = readonly [
  messages: number,
  batches: number,
  bytes: number,
  storedMessages: number,
  storedBytes: number,
  splitBatches?: number,
  claimedIds?: number,
];

/** What the statistics job last found. It is rewritten in every minute of activity, so it is kept near 1 KB. */
export interface Sample {
  /** The id of its topic or group. */
  readonly id: string;
  /** The latest points. Earlier ones are in `histories`. */
  readonly recent: PackedSeries;
}

/** Its series holds the running totals of messages published, bytes published and messages consumed. */
export interface TopicSample extends Sample {
  readonly partitions: readonly PartitionCounts[];
  /** When a message was last found to have been published. */
  readonly grewAt: number;
  /** The sum of `consumed` over the subscriptions that it had then. */
  readonly consumed: number;
  /** Batches, the publishes that made them and their deduplication ids, as of `grewAt`. Each counts for less as it ages. */
  readonly lately?: readonly [batches: number, publishes: number, claimedIds?: number] | undefined;
}

export interface Progress {
  /** Messages that the subscription has acknowledged or filtered out. A seek back lowers it. */
  readonly finished: number;
  /** The sum of the rises of `finished`. */
  readonly consumed: number;
  /** What its cursors count as expired. It falls when one of them is removed. */
  readonly expired?: number | undefined;
  /** The subscription's list of partitions, if it has one. Figures for different lists do not compare. */
  readonly partitions?: string | undefined;
}

export interface GroupHealth {
  readonly retrying: number;
  /** The failed deliveries of the subscriptions that it has now, ever. */
  readonly failed: number;
  /** The commonest reason of the latest failures. */
  readonly reason?: string | undefined;
  readonly deadLetters: number;
  readonly moreDeadLetters?: true | undefined;
  /** What holds its messages back, apart from failed deliveries. */
  readonly obstacle?: Stall | undefined;
  /** A topic in which busy keys fill a partition's lookahead. */
  readonly lookaheadFullIn?: string | undefined;
  /** The topic whose messages wait for `maxInFlightPerKey`, under the same condition. */
  readonly keyLimitIn?: string | undefined;
}

/** Its series holds the running total of messages consumed, the lag, and the running total of failed deliveries. */
export interface GroupSample extends Sample {
  readonly lag: number;
  readonly inFlight: number;
  /** When the oldest unfinished message was first due: unlike its age, this stays put while nothing happens. */
  readonly oldestAt?: number | undefined;
  readonly oldest?: MessagePlace | undefined;
  /** The sum of the rises of its subscriptions' `expired`. */
  readonly expired?: number | undefined;
  /** Absent until the group is first measured. */
  readonly health?: GroupHealth | undefined;
  /** By subscription id. */
  readonly progress: Readonly<Record<string, Progress>>;
  /** The messages ever published to its topics. While this stays the same, no new work has come. */
  readonly offered: number;
}

/**
 * When the last runs began that sampled every topic, and every group. A sample with no later point was unchanged until
 * then.
 */
export interface SamplingTimes {
  readonly topicsAt?: number | undefined;
  readonly groupsAt?: number | undefined;
}

/** These are all keyed by the id of a topic or group. */
export const topicSamples = new PacedCollection<TopicSample>('topic-sample');
export const groupSamples = new PacedCollection<GroupSample>('group-sample');
export const histories = new PacedCollection<{ readonly series: PackedSeries }>('sample-history');
/** A topic's running totals of messages, batches and bytes for each partition in turn, by the hour for a day. */
export const partitionHours = new PacedCollection<{ readonly series: PackedSeries }>('sample-hours');

export const SAMPLING_TIMES_NAME = 'rounds';
export const sampling = new Collection<SamplingTimes>('sampling');
