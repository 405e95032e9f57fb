import { matchesListQuery } from '../catalog/views.ts';
import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { sumOf } from '../lib/collections.ts';
import { inParallel } from '../lib/concurrency.ts';
import { livePartitions } from '../model/partitions.ts';
import type { Principal } from '../model/principal.ts';
import { groupSamples, type PartitionCounts } from '../storage/statistics.ts';
import { recentActivity } from './function-activity.ts';
import { allGroups, allTopics } from './reports/listing.ts';
import { type CurrentGroup, type CurrentTopic, currentGroups, currentTopics } from './statistics/current.ts';
import { deadLettersOf } from './statistics/group-figures.ts';
import { groupColumns, healthOf, lagSecondsOf } from './statistics/group-sample.ts';
import { lastSamplingTimes, samplesOf } from './statistics/history.ts';
import { unpackSeries } from './statistics/series.ts';
import { throttlesByTable } from './throttles.ts';

type Labels = Record<string, string>;

/** A response is escaped again on its way out of Lambda. */
const MAX_ESCAPED_BYTES = limits.lambdaPayloadBytes - 1024;

/** Label values are the only place for users' text, and these three are all that the format escapes. */
function quoted(text: string): string {
  return `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

/** Makes the writer of metrics that have one line for each of `rows`. A name ending in `_total` is a counter's. */
function metricsOf<Row>(
  rows: readonly Row[],
  labelsOf: (row: Row) => Labels,
): (name: string, help: string, figure: (row: Row) => number) => string {
  const labels = rows.map((row) => Object.entries(labelsOf(row)).map(([name, value]) => `${name}=${quoted(value)}`));
  return (name, help, figure) =>
    [
      `# HELP headrace_${name} ${help}\n`,
      `# TYPE headrace_${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n`,
      ...rows.map((row, index) => `headrace_${name}{${labels[index]?.join()}} ${figure(row)}\n`),
    ].join('');
}

export async function prometheusText(context: Context, caller: Principal, query: { search?: string }): Promise<string> {
  const [topicRecords, groupRecords] = await Promise.all([allTopics(context), allGroups(context)]);
  const chosenGroups = groupRecords.filter((group) => matchesListQuery(group, caller, query));
  const [topics, groups, stored, activity, { topicsAt = 0, groupsAt = 0 }] = await Promise.all([
    currentTopics(
      context,
      topicRecords.filter((topic) => !topic.failTopicOf && matchesListQuery(topic, caller, query)),
    ),
    currentGroups(context, chosenGroups),
    samplesOf(context, groupSamples, chosenGroups),
    recentActivity(context),
    lastSamplingTimes(context),
  ]);
  const now = context.clock.now();
  const deadLetters = new Map(
    await inParallel(
      groups.entries,
      async ({ group, sample }) => [group.id, await deadLettersOf(context, group, sample)] as const,
    ),
  );
  const sampledTotal =
    (column: number) =>
    ({ group }: CurrentGroup): number =>
      unpackSeries(stored.get(group.id)?.recent).at(-1)?.values[column] ?? 0;
  const topic = metricsOf(topics.entries, ({ topic }) => ({ topic: topic.name, team: topic.settings.team }));
  const group = metricsOf(groups.entries, ({ group }) => ({ group: group.name, team: group.settings.team }));
  const table = metricsOf(throttlesByTable(context, activity), ({ table }) => ({ table }));
  const deployment = metricsOf([context.deployment], ({ name }) => ({ deployment: name }));
  const counted =
    (figure: (counts: PartitionCounts) => number) =>
    ({ sample }: CurrentTopic): number =>
      sumOf(sample.partitions, figure);
  const text = [
    topic(
      'topic_published_messages_total',
      'Messages published.',
      counted(([messages]) => messages),
    ),
    topic(
      'topic_published_bytes_total',
      'Bytes published, as stored.',
      counted(([, , bytes]) => bytes),
    ),
    topic(
      'topic_stored_bytes',
      'Bytes in the log.',
      counted(([, , , , storedBytes]) => storedBytes),
    ),
    topic('topic_partitions', 'Partitions, read-only ones included.', ({ topic }) => livePartitions(topic).length),
    group('group_lag_messages', 'Unfinished messages.', ({ sample }) => sample.lag),
    group('group_lag_seconds', 'The age of the oldest unfinished message.', ({ sample }) =>
      lagSecondsOf(sample, groups.at ?? now),
    ),
    group('group_in_flight_messages', 'Messages under a lease.', ({ sample }) => sample.inFlight),
    group('group_retrying_messages', 'Messages that wait for a retry.', ({ sample }) => healthOf(sample).retrying),
    group('group_dead_letters', 'Messages that are out of attempts.', ({ group }) => deadLetters.get(group.id) ?? 0),
    // From the stored sample: a seek back would take away what was counted live, and a counter must not fall.
    group('group_consumed_messages_total', 'Messages consumed, as last sampled.', sampledTotal(groupColumns.consumed)),
    group(
      'group_failed_deliveries_total',
      'Deliveries nacked or rejected, as last sampled.',
      sampledTotal(groupColumns.failed),
    ),
    group(
      'group_expired_messages_total',
      'Messages that expired unfinished, as last sampled.',
      ({ group }) => stored.get(group.id)?.expired ?? 0,
    ),
    table('throttled_calls_last_hour', 'Calls that DynamoDB throttled in the last hour.', ({ calls }) => calls),
    deployment(
      'sampled_timestamp_seconds',
      'When the statistics job last saw everything.',
      () => Math.min(topicsAt, groupsAt) / 1000,
    ),
  ].join('');
  if (Buffer.byteLength(JSON.stringify(text)) > MAX_ESCAPED_BYTES) {
    throw new HeadraceError(
      'limit_reached',
      'The metrics do not fit one response. Scrape them in parts, with `search`.',
    );
  }
  return text;
}
