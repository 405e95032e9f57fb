import { finishTopicDeletion, removeIfDeleted } from '../../admin/topics/lifecycle.ts';
import type { Context } from '../../context/context.ts';
import { HeadraceError, hasCode } from '../../contract/errors.ts';
import { NEXT_RUN } from '../../jobs/agenda.ts';
import { deepEqual } from '../../lib/deep-equal.ts';
import { openLogs } from '../../log/partition-log.ts';
import { currentRouting } from '../../log/resize.ts';
import type { TopicRecord } from '../../model/records.ts';
import type { AlertRecord } from '../../storage/alerts.ts';
import { topics } from '../../storage/catalog.ts';
import { type CleanerProgress, cleanerProgress } from '../../storage/cleaner-progress.ts';
import type { Revisit } from '../../storage/jobs.ts';
import { deleteTrimmedSegments } from './delete-segments.ts';
import { applyRetention, type RetentionResult } from './retention.ts';
import { updateWarnings } from './retention-alerts.ts';
import type { CleanerRun } from './throttles.ts';

/** Cleans one topic, and returns when it next needs cleaning. If nothing is due, it only reads the heads. */
export async function cleanTopic(
  context: Context,
  job: CleanerRun,
  listed: TopicRecord,
  progress: CleanerProgress | undefined,
  firing: readonly AlertRecord[],
): Promise<Revisit | undefined> {
  if (listed.deleting) {
    await finishTopicDeletion(context, listed);
    job.count('deletionsFinished');
    return undefined;
  }
  try {
    if (listed.resizingTo) job.count('resizesFinished');
    return await cleanLogs(
      context,
      job,
      listed.resizingTo ? await currentRouting(context, listed) : listed,
      progress,
      firing,
    );
  } catch (error) {
    if (!hasCode(error, 'topic_not_found')) throw error;
    if (await removeIfDeleted(context, listed)) return undefined;
    const current = await topics.get(context, listed.name);
    if (current?.id !== listed.id || current.deleting) return undefined;
    throw new HeadraceError(
      'internal',
      `Topic "${listed.name}" has a missing or sealed head. Run the consistency check.`,
    );
  }
}

async function cleanLogs(
  context: Context,
  job: CleanerRun,
  topic: TopicRecord,
  known: CleanerProgress | undefined,
  firing: readonly AlertRecord[],
): Promise<Revisit | undefined> {
  const logs = await openLogs(context, topic);
  // A topic that was never written can only have the alerts of an earlier one of its name.
  if (logs.every(({ head }) => head.nextSlot === 0)) {
    await updateWarnings(context, topic, [], firing);
    return undefined;
  }
  const saved = known ?? { topic: topic.name, topicId: topic.id, swept: [], oldest: [] };
  const retained = await applyRetention(context, job, topic, logs, saved.oldest);
  const progress = await deleteTrimmedSegments(
    context,
    job,
    retained.map(({ log }) => log),
    saved,
  );
  const next = { ...saved, ...progress, oldest: retained.map(({ oldest }) => oldest) };
  if (!deepEqual(next, saved)) await cleanerProgress.put(context, topic.id, next);
  if (retained.some(({ overdue }) => overdue.length > 0)) job.count('topicsHeldPastRetention');
  await updateWarnings(context, topic, retained, firing);
  return next.trimmed ? NEXT_RUN : { at: Math.min(...retained.map((result) => nextTrimAt(topic, result))) };
}

/** When a log's oldest data passes its retention. Only a publish, which leaves a mark, takes a log past its size. */
function nextTrimAt({ settings }: TopicRecord, { log: { head }, oldest, overdue, done }: RetentionResult): number {
  if (!done || overdue.length > 0) return 0;
  if (head.startSlot === head.nextSlot) return Number.POSITIVE_INFINITY;
  return (oldest?.[1] ?? head.reservedAt ?? 0) + settings.retentionSeconds * 1000;
}
