import { removeIfDeleted } from '../../admin/topics/lifecycle.ts';
import { removeAlertSecret } from '../../alerts/secrets.ts';
import type { Context } from '../../context/context.ts';
import { removeAllDeadLetters } from '../../dead-letters/expire.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { partitionRefs } from '../../model/partitions.ts';
import { groupsWithoutMembers } from '../../storage/alerts.ts';
import { topicBlobFolder } from '../../storage/blob-keys.ts';
import {
  type BulkDelete,
  bulkDeleteBlobs,
  bulkDeleteCollection,
  bulkDeleteCursors,
  bulkDeleteExpiredMessages,
  bulkDeleteSlots,
  bulkDeleteTimers,
  bulkDeleteTraces,
} from '../../storage/bulk-delete.ts';
import { groups, type PendingDeletion, pendingDeletions, topics } from '../../storage/catalog.ts';
import { cleanerProgress, purges, trafficBaselines } from '../../storage/cleaner-progress.ts';
import { removeCronsOf } from '../../storage/crons.ts';
import { deleteFailures } from '../../storage/failures.ts';
import { deleteHeads } from '../../storage/heads.ts';
import { deleteMemberCount } from '../../storage/member-counts.ts';
import { assignments } from '../../storage/members.ts';
import { removeSetAsideEntries, setAsideTopics } from '../../storage/set-aside-timers.ts';
import { type CleanerRun, unlessThrottled } from './throttles.ts';

/** Longer than any function runs, so that no process still writes to what was deleted. */
const GRACE_MS = 900_000;
/** Several, so that a large topic does not hold up the others. */
const DELETIONS_AT_ONCE = 4;

/**
 * Deletes the data of deleted topics, groups and subscriptions. Each record is removed last, so the next run can
 * continue.
 */
export async function removeDeletedData(context: Context, job: CleanerRun): Promise<void> {
  const due: PendingDeletion[] = [];
  try {
    for await (const deletion of pendingDeletions.each(context))
      if (context.clock.now() - deletion.deletedAt >= GRACE_MS) due.push(deletion);
  } finally {
    // A record that cannot be read does not hold up those before it.
    await inParallel(due, (deletion) => job.attempt(() => removeData(context, job, deletion)), DELETIONS_AT_ONCE);
  }
}

async function removeData(context: Context, job: CleanerRun, deletion: PendingDeletion): Promise<void> {
  if (await isInUseAgain(context, deletion)) {
    await pendingDeletions.change(context, deletion.id, (current) =>
      current?.deletedAt === deletion.deletedAt ? undefined : current,
    );
    return;
  }
  const done = await inParallel(bulkDeletesOf(context, job, deletion), async (deleteSome) => {
    while (job.hasTime()) if (await unlessThrottled(context, job, deleteSome)) return true;
    return false;
  });
  if (done.every(Boolean) && (await removeRecords(context, deletion))) job.count('remainsRemoved');
}

/**
 * A write that timed out can put a deleted record back. A topic's heads are sealed, so its record is removed again. A
 * group works like a new one, and may have members by now, so it stays.
 */
async function isInUseAgain(context: Context, { kind, id, name }: PendingDeletion): Promise<boolean> {
  if (name === undefined) return false;
  if (kind === 'group') {
    const group = await groups.get(context, name);
    return group?.id === id && !group.deleting;
  }
  const topic = await topics.get(context, name);
  if (topic?.id === id) await removeIfDeleted(context, topic);
  return false;
}

function bulkDeletesOf(context: Context, job: CleanerRun, deletion: PendingDeletion): BulkDelete[] {
  const { id } = deletion;
  switch (deletion.kind) {
    case 'topic':
      return [
        ...partitionRefs(deletion)
          .filter(({ store }) => context.deployment.tables.stores.some(({ name }) => name === store))
          .map((ref) => bulkDeleteSlots(context, ref, job.storePacer)),
        ...bulkDeleteTimers(context, id),
        () => removeSetAsideEntries(context, id),
        () => removeCronsOf(context, id),
        bulkDeleteBlobs(context, topicBlobFolder('log', id)),
        bulkDeleteBlobs(context, topicBlobFolder('timers', id)),
        bulkDeleteCollection(context, 'producer', id),
      ];
    case 'subscription':
      return [
        ...bulkDeleteCursors(context, id, false, deletion.partitions),
        ...bulkDeleteCursors(context, id, true, deletion.failPartitions),
        ...bulkDeleteTraces(context, id),
        bulkDeleteExpiredMessages(context, id),
        () => removeAllDeadLetters(context, id, job.hasTime),
      ];
    case 'group':
      return [bulkDeleteCollection(context, 'member', id), bulkDeleteCollection(context, 'rebalance', id)];
  }
}

/** Returns whether they are all gone. */
async function removeRecords(context: Context, deletion: PendingDeletion): Promise<boolean> {
  if (deletion.kind === 'topic') {
    await deleteHeads(context, partitionRefs(deletion));
    for (const collection of [cleanerProgress, purges, trafficBaselines, setAsideTopics])
      await collection.remove(context, [deletion.id]);
  }
  if (deletion.kind === 'subscription') await deleteFailures(context, deletion.id);
  if (deletion.kind === 'group') {
    for (const collection of [assignments, groupsWithoutMembers]) await collection.remove(context, [deletion.id]);
    await deleteMemberCount(context, deletion.id);
  }
  if (!(await removeAlertSecret(context, deletion.id))) return false;
  await pendingDeletions.remove(context, [deletion.id]);
  return true;
}
