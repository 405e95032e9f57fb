import { bestEffort, type Context } from '../../context/context.ts';
import { dropExpired } from '../../delivery/pull/drop-expired.ts';
import { Agenda, NEXT_RUN } from '../../jobs/agenda.ts';
import type { Job, JobContext } from '../../jobs/job-runner.ts';
import { sumOf } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { shuffled } from '../../lib/random.ts';
import { activeSubscriptions, type GroupRecord, type TopicRecord } from '../../model/records.ts';
import { groups, topics } from '../../storage/catalog.ts';
import type { Collection } from '../../storage/collection.ts';
import type { Revisit } from '../../storage/jobs.ts';
import {
  type GroupSample,
  groupSamples,
  histories,
  type PartitionCounts,
  partitionHours,
  SAMPLING_TIMES_NAME,
  type Sample,
  sampling,
  topicSamples,
} from '../../storage/statistics.ts';
import { figuresOf, type GroupFigures } from './group-figures.ts';
import { advanceGroup, blankGroupSample, healthOf, lagSecondsOf } from './group-sample.ts';
import { byId, lastSamplingTimes, samplesOf, saveSample } from './history.ts';
import { type Measurement, measureGroup } from './measure.ts';
import { select } from './selection.ts';
import { MINUTE_MS } from './series.ts';
import { advanceTopic, blankTopicSample, consumedOf, messagesIn, readCounts, saveTopic } from './topic-sample.ts';

/** Groups come first, since a topic's consume rate is made of theirs, but must leave time for the topics. */
const GROUPS_MS = 30_000;
/** Dead letters expire without a mark, so a group that has some is measured this often. */
const DEAD_LETTERS_MS = 5 * MINUTE_MS;

interface SamplingRun {
  readonly context: Context;
  readonly job: JobContext;
  readonly agenda: Agenda;
  readonly startedAt: number;
  /** By topic id, as they were at `countedAt`. */
  readonly counts: ReadonlyMap<string, readonly PartitionCounts[]>;
  readonly countedAt: number;
  readonly failures: unknown[];
}

/** Samples the heads and cursors of what is active, and writes only for what has changed. */
export const statisticsJob: Job = (context, job) => sampleStatistics(context, job);

/** `onFigures` is called for each group that has `cloudWatchMetrics`. */
export async function sampleStatistics(
  context: Context,
  job: JobContext,
  onFigures?: (figures: GroupFigures) => void,
): Promise<void> {
  const startedAt = context.clock.now();
  const agenda = await Agenda.open(context, job);
  const selection = await select(context, agenda);
  const isIdle = selection.topics.length + selection.groups.length === 0 && !selection.hasDeletions;
  if (!isIdle && !(await job.takeLease())) return;
  const last = isIdle ? {} : await lastSamplingTimes(context);
  const counts = await readCounts(context, selection.topics);
  const run: SamplingRun = { context, job, agenda, startedAt, counts, countedAt: context.clock.now(), failures: [] };

  const related = [...selection.groups, ...selection.quietGroups];
  const known = await samplesOf(context, groupSamples, related);
  const latest = new Map(related.map((group) => [group.name, known.get(group.id) ?? blankGroupSample(group)]));
  const groupsSeen = await sampleGroups(run, selection.groups, latest, last.groupsAt ?? 0);
  const topicsSeen = await sampleTopics(run, selection.topics, latest, last.topicsAt ?? 0);
  await sampling.put(context, SAMPLING_TIMES_NAME, {
    topicsAt: topicsSeen ? startedAt : last.topicsAt,
    groupsAt: groupsSeen ? startedAt : last.groupsAt,
  });
  const samples = [...latest.values()];
  job.count(
    'lag',
    sumOf(samples, ({ lag }) => lag),
  );
  job.count('lagSeconds', Math.round(samples.reduce((most, each) => Math.max(most, lagSecondsOf(each, startedAt)), 0)));

  for (const group of selection.groups.filter(({ settings }) => settings.cloudWatchMetrics))
    await job.attempt(async () => onFigures?.(await figuresOf(context, group, latest.get(group.name) as GroupSample)));

  if (selection.hasDeletions) {
    await removeSamplesOfDeleted(context, topicSamples, topics);
    await removeSamplesOfDeleted(context, groupSamples, groups);
  }
  agenda.close({ finished: true });
  if (run.failures.length > 0) throw run.failures[0];
}

/** Whether all were done. The order is random, so that runs which are short of time do not leave out the same ones. */
async function visit<T extends { readonly name: string }>(
  run: SamplingRun,
  kind: 'topic' | 'group',
  items: readonly T[],
  untilMs: number,
  work: (item: T) => Promise<Revisit | undefined>,
): Promise<boolean> {
  const { context, job, agenda, startedAt, failures } = run;
  let done = 0;
  await inParallel(shuffled(context.random, items), async (item) => {
    agenda.add(`${kind} ${item.name}`);
    if (!job.hasTime() || context.clock.now() - startedAt >= untilMs) return;
    await work(item).then(
      (revisit) => {
        agenda.settle(`${kind} ${item.name}`, revisit);
        done++;
      },
      (error) => failures.push(error),
    );
  });
  if (done < items.length) job.count('left', items.length - done);
  return done === items.length;
}

/** Brings `latest`, which is by name, up to date. Returns whether every group that has work was seen. */
async function sampleGroups(
  run: SamplingRun,
  all: readonly GroupRecord[],
  latest: Map<string, GroupSample>,
  unchangedUntil: number,
): Promise<boolean> {
  const { context, job, agenda, counts, startedAt } = run;
  const offeredTo = (group: GroupRecord): number =>
    sumOf(activeSubscriptions(group), ({ topicId }) => messagesIn(counts.get(topicId)));
  const sample = async (group: GroupRecord): Promise<Revisit | undefined> => {
    const before = latest.get(group.name) as GroupSample;
    const measure = (): Promise<Measurement> =>
      measureGroup(context, group, () => context.clock.now() - startedAt < GROUPS_MS);
    const first = await measure();
    const dropped = await bestEffort(context, 'dropping expired messages', () => dropExpired(context, group, first));
    const measured = dropped ? await measure() : first;
    const after = advanceGroup(group, before, measured, { at: context.clock.now(), unchangedUntil });
    const offered = offeredTo(group);
    if (after !== before || offered !== before.offered) {
      await saveSample(context, groupSamples, { ...after, offered });
      latest.set(group.name, after);
      job.count('groupsChanged');
    }
    return revisitOf(group, after, startedAt);
  };
  const hasWork = (group: GroupRecord): boolean => {
    const { lag, offered } = latest.get(group.name) as GroupSample;
    return lag > 0 || offered !== offeredTo(group);
  };
  // A group whose topics have never had a message has nothing to measure.
  const isUnused = (group: GroupRecord): boolean => !hasWork(group) && offeredTo(group) === 0;
  for (const group of all.filter(isUnused))
    agenda.settle(`group ${group.name}`, revisitOf(group, latest.get(group.name) as GroupSample, startedAt));
  // Only a seek or a redrive gives work to a group that had none and whose topics are as they were.
  const others = all.filter((group) => !hasWork(group) && !isUnused(group));
  const seen = await visit(run, 'group', all.filter(hasWork), GROUPS_MS, sample);
  await visit(run, 'group', others, GROUPS_MS, sample);
  return seen;
}

function revisitOf({ settings }: GroupRecord, sample: GroupSample, now: number): Revisit | undefined {
  if (sample.lag > 0 || settings.cloudWatchMetrics) return NEXT_RUN;
  return healthOf(sample).deadLetters > 0 ? { at: now + DEAD_LETTERS_MS } : undefined;
}

async function sampleTopics(
  run: SamplingRun,
  all: readonly TopicRecord[],
  ofGroups: ReadonlyMap<string, GroupSample>,
  unchangedUntil: number,
): Promise<boolean> {
  const { context, job, counts, countedAt } = run;
  const known = await samplesOf(context, topicSamples, all);
  return visit(run, 'topic', all, Number.POSITIVE_INFINITY, async (topic) => {
    const partitions = counts.get(topic.id);
    if (!partitions) return;
    const before = known.get(topic.id) ?? blankTopicSample(topic);
    const after = advanceTopic(before, {
      at: countedAt,
      unchangedUntil,
      partitions,
      consumed: consumedOf(topic, ofGroups),
    });
    if (after === before) return;
    await saveTopic(context, before, after, unchangedUntil);
    job.count('topicsChanged');
    if (topic.failTopicOf) return;
    job.count('published', messagesIn(after.partitions) - messagesIn(before.partitions));
    job.count('consumed', Math.max(0, after.consumed - before.consumed));
  });
}

/** The sample is removed last, so that a retry still finds it. */
async function removeSamplesOfDeleted<T extends Sample, Owner extends { readonly id: string }>(
  context: Context,
  samples: Collection<T>,
  owners: Collection<Owner>,
): Promise<void> {
  // Samples are listed before the catalog, so one that has no owner there is that of a deleted topic or group.
  const listed = await samples.all(context);
  const existing = byId(await owners.all(context));
  const ids = listed.map(({ id }) => id).filter((id) => !existing.has(id));
  for (const documents of [histories, partitionHours, samples]) await documents.remove(context, ids);
}
