import type { Context } from '../../context/context.ts';
import { isoTime } from '../../contract/fields.ts';
import type { GroupTraffic, TopicTraffic, TrafficStep } from '../../contract/reports.ts';
import { sumOf } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { activeSubscriptions, type GroupRecord, type TopicRecord } from '../../model/records.ts';
import { groups, topics } from '../../storage/catalog.ts';
import { type CurrentGroup, type CurrentTopic, currentGroups, currentTopics } from './current.ts';
import { groupColumns } from './group-sample.ts';
import { tiers, wholeSeries } from './history.ts';
import { MINUTE_MS, perSecond, type Series, startOfStep, valuesAt } from './series.ts';
import { topicColumns } from './topic-sample.ts';

interface Span {
  readonly from: number;
  readonly to: number;
  /** Like `to`, but the last step has no end: it takes in a point that another clock dated a little ahead. */
  readonly end: number;
}

/** The steps from a topic's or a group's creation, or as far back as they are kept, until now. */
function spansOf(step: TrafficStep, createdAt: number, now: number): Span[] {
  const { stepMs, steps } = tiers[step];
  const last = startOfStep(now, stepMs);
  const count = Math.max(1, Math.min(steps, (last - startOfStep(createdAt, stepMs)) / stepMs + 1));
  return Array.from({ length: count }, (_, index) => {
    const from = last - (count - 1 - index) * stepMs;
    return from === last
      ? { from, to: now, end: Number.POSITIVE_INFINITY }
      : { from, to: from + stepMs, end: from + stepMs };
  });
}

/** The totals are rounded, not their differences, so that the steps add up to the whole. */
function amountIn(series: Series, column: number, { from, end }: Span): number {
  const totalAt = (at: number): number => Math.round(valuesAt(series, at)[column] ?? 0);
  return Math.max(0, totalAt(end) - totalAt(from));
}

/** Over a minute at least: a step that has only just begun would make a few messages look like a flood. */
function rateIn(series: Series, column: number, { from, to }: Span): number {
  return perSecond(series, column, Math.min(from, to - MINUTE_MS), to);
}

export async function topicTraffic(context: Context, topic: TopicRecord, step: TrafficStep): Promise<TopicTraffic> {
  const records = await groups.getMany(context, [...new Set(topic.subscribers.map(({ group }) => group))]);
  const subscribers = await currentGroups(
    context,
    records.filter((group) => group !== undefined),
  );
  const samples = new Map(subscribers.entries.map(({ group, sample }) => [group.name, sample]));
  const { entries } = await currentTopics(context, [topic], samples);
  const series = await wholeSeries(context, (entries[0] as CurrentTopic).sample);
  const points = spansOf(step, topic.createdAt, context.clock.now()).map((span) => ({
    time: isoTime(span.from),
    published: amountIn(series, topicColumns.published, span),
    consumed: amountIn(series, topicColumns.consumed, span),
    publishedPerSecond: rateIn(series, topicColumns.published, span),
    consumedPerSecond: rateIn(series, topicColumns.consumed, span),
    bytes: amountIn(series, topicColumns.bytes, span),
  }));
  return { stepSeconds: tiers[step].stepMs / 1000, points };
}

/** The topics that any of these groups subscribes to. */
export async function subscribedTopics(
  context: Context,
  all: readonly GroupRecord[],
): Promise<readonly CurrentTopic[]> {
  const names = new Set(all.flatMap(activeSubscriptions).map(({ topic }) => topic));
  const records = await topics.getMany(context, [...names]);
  return (
    await currentTopics(
      context,
      records.filter((topic) => topic !== undefined),
    )
  ).entries;
}

export async function groupTraffic(context: Context, group: GroupRecord, step: TrafficStep): Promise<GroupTraffic> {
  const [{ entries }, subscribed] = await Promise.all([
    currentGroups(context, [group]),
    subscribedTopics(context, [group]),
  ]);
  const series = await wholeSeries(context, (entries[0] as CurrentGroup).sample);
  const topicSeries = await inParallel(subscribed, ({ sample }) => wholeSeries(context, sample));
  const points = spansOf(step, group.createdAt, context.clock.now()).map((span) => ({
    time: isoTime(span.from),
    published: sumOf(topicSeries, (each) => amountIn(each, topicColumns.published, span)),
    consumed: amountIn(series, groupColumns.consumed, span),
    publishedPerSecond: sumOf(topicSeries, (each) => rateIn(each, topicColumns.published, span)),
    consumedPerSecond: rateIn(series, groupColumns.consumed, span),
    failed: amountIn(series, groupColumns.failed, span),
    lag: Math.round(valuesAt(series, span.end)[groupColumns.lag] ?? 0),
  }));
  return { stepSeconds: tiers[step].stepMs / 1000, points };
}
