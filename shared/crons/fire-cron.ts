import { topicWithId } from '../catalog/lookup.ts';
import type { Context } from '../context/context.ts';
import { HeadraceError } from '../contract/errors.ts';
import type { CronRecord } from '../model/cron.ts';
import { claimDueTicks, withPublished } from '../model/cron-ticks.ts';
import { changeCron, type DueCron, deleteIndexEntry } from '../storage/crons.ts';
import { publishTick } from './publish-tick.ts';

/** Longer than any function runs, so whoever wrote an entry this long ago will not write its record any more. */
const ABANDONED_MS = 900_000;

/** Publishes the due ticks of the cron that an index entry names, oldest first. A failure is recorded, and thrown. */
export async function fireCron(context: Context, entry: DueCron): Promise<void> {
  if (!(await topicWithId(context, entry.topic, entry.topicId))) {
    await changeCron(context, entry, () => undefined);
    return deleteIndexEntry(context, entry);
  }
  const cron = await changeCron(context, entry, (current) => current && claimDueTicks(current, context.clock.now()));
  if (cron?.indexEntry?.id !== entry.id) {
    context.logEvent('spare cron entry');
    if (context.clock.now() - entry.writtenAt > ABANDONED_MS) await deleteIndexEntry(context, entry);
  }
  if (cron && cron.claimed.length > 0) await publishClaimed(context, cron);
}

async function publishClaimed(context: Context, cron: CronRecord): Promise<void> {
  const edit = (change: (current: CronRecord) => CronRecord): Promise<unknown> =>
    changeCron(context, cron, (current) => (current?.id === cron.id ? change(current) : current));
  let run: CronRecord['lastRun'];
  const withRun = (current: CronRecord): CronRecord => (run ? withPublished(current, run) : current);
  try {
    for (const { message, ticks } of cron.claimed) {
      for (const tick of ticks) {
        const { id } = await publishTick(context, cron, message, tick);
        run = { tick: tick.at, publishedAt: context.clock.now(), messageId: id };
      }
    }
  } catch (error) {
    await edit((current) => withFailure(withRun(current), error, context.clock.now()));
    throw error;
  }
  await edit(withRun);
}

/** A failure that goes on is written once. */
function withFailure(record: CronRecord, error: unknown, now: number): CronRecord {
  const { code, message: detail } =
    error instanceof HeadraceError ? error : { code: 'internal', message: 'The publish failed. The log says why.' };
  if (record.claimed.length === 0 || record.failure?.code === code) return record;
  return { ...record, failure: { since: record.failure?.since ?? now, code, detail } };
}
