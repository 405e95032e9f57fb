import type { Context } from '../../context/context.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { type CronRecord, cronEntity, dueTimeOf } from '../../model/cron.ts';
import type { TopicRecord } from '../../model/records.ts';
import { changeCron, cronsOfTopic, getCron, hasIndexEntry } from '../../storage/crons.ts';
import type { Problem } from './problem.ts';

export async function checkCrons(context: Context, topic: TopicRecord): Promise<Problem[]> {
  if (topic.failTopicOf) return [];
  const crons = await cronsOfTopic(context, topic.id);
  const lost = await inParallel(crons, (cron) => lacksIndexEntry(context, cron));
  return crons
    .filter((_, index) => lost[index])
    .map((cron) => ({
      kind: 'unindexed_cron',
      subject: `cron ${cronEntity(cron.topic, cron.name)}`,
      detail: 'It is missing from the index of due times, so it does not run.',
      remedy: 'Add it to the index.',
      repair: () => changeCron(context, cron, (current) => current && { ...current, indexEntry: undefined }),
    }));
}

/** An entry is deleted after its cron has left it. So if the cron names it afterwards too, it is lost. */
async function lacksIndexEntry(context: Context, cron: CronRecord): Promise<boolean> {
  const { indexEntry } = cron;
  if (!indexEntry) return dueTimeOf(cron) !== undefined;
  return (
    !(await hasIndexEntry(context, indexEntry)) && (await getCron(context, cron))?.indexEntry?.id === indexEntry.id
  );
}
