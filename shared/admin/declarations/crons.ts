import { requireTopic } from '../../catalog/lookup.ts';
import type { Context } from '../../context/context.ts';
import { type CronSettings, cronDefaults } from '../../contract/crons.ts';
import type { Declared } from '../../contract/declarations.ts';
import { cronEntity } from '../../model/cron.ts';
import { withSettings } from '../../model/cron-ticks.ts';
import { topics } from '../../storage/catalog.ts';
import { changeCron, getCron } from '../../storage/crons.ts';
import { createCron, updateCron } from '../crons/commands.ts';
import { app, recorded } from './audit.ts';

const PREFIX = 'cron/';

/** Creates the cron, or takes over the one of that name. It neither pauses nor resumes. */
export async function declareCron(context: Context, holder: string, declared: Declared<'cron'>): Promise<string> {
  const { topic, name, timeZone = cronDefaults.timeZone } = declared;
  const id = PREFIX + cronEntity(topic, name);
  const key = { topicId: (await requireTopic(context, topic)).id, name };
  await recorded(context, 'declare', id, async () => {
    const existing = await getCron(context, key);
    const found: CronSettings | undefined = existing && !existing.declared ? existing.settings : undefined;
    if (!existing) await createCron(context, app, declared);
    await changeCron(
      context,
      key,
      (current) =>
        current && {
          ...current,
          declared: true,
          holders: [...new Set([...(current.holders ?? []), holder])],
          takenOver: current.takenOver ?? found,
        },
    );
    if (existing) await updateCron(context, app, { ...declared, timeZone });
  });
  return id;
}

/** Deletes the cron once nothing declares it. One that was taken over goes back to what it was, as a rollback needs. */
export async function undeclareCron(context: Context, holder: string, id: string): Promise<void> {
  const [topicName = '', name = ''] = id.slice(PREFIX.length).split('/');
  const topic = id.startsWith(PREFIX) ? await topics.get(context, topicName) : undefined;
  if (!topic) return;
  await recorded(context, 'undeclare', id, () =>
    changeCron(context, { topicId: topic.id, name }, (current) => {
      if (!current?.holders?.includes(holder)) return current;
      const { takenOver, settings } = current;
      const holders = current.holders.filter((each) => each !== holder);
      if (holders.length > 0) return { ...current, holders };
      const handedBack = { ...current, declared: undefined, holders: undefined, takenOver: undefined };
      return takenOver && withSettings(handedBack, { ...takenOver, paused: settings.paused }, context.clock.now());
    }),
  );
}
