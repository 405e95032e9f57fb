import { cronDefaults, type NewCron } from '../../contract/crons.ts';
import type { DocumentTopic } from '../../contract/sync.ts';
import { type CronRecord, cronEntity } from '../../model/cron.ts';
import { requireSchedule } from '../../model/cron-schedule.ts';
import { defaultTopicSettings } from '../../storage/default-settings.ts';
import { createCron, deleteCron, requireMessageFits, requireRoomForCrons, updateCron } from '../crons/commands.ts';
import { DECLARED } from './plan-pruning.ts';
import { checking, fieldsOf, type Planner, type Step } from './planner.ts';

/** A topic listed without `crons` keeps its own, also in a prune. */
export function planCrons(planner: Planner): Step[] {
  return planner.request.document.topics.flatMap((topic, index) => {
    if (!topic.crons) return [];
    const unlisted = new Map(planner.inventory.crons.get(topic.name)?.map((cron) => [cron.name, cron]));
    const steps = topic.crons.flatMap((entry, at) => {
      const existing = unlisted.get(entry.name);
      unlisted.delete(entry.name);
      return checking(`topics[${index}].crons[${at}]`, () => planCron(planner, topic, entry, existing));
    });
    const deletions = planner.request.prune ? [...unlisted.values()].flatMap((cron) => prune(planner, cron)) : [];
    const count = topic.crons.length + unlisted.size - deletions.length;
    if (steps.some(({ action }) => action === 'create'))
      checking(`topics[${index}].crons`, () => requireRoomForCrons(topic.name, count));
    return [...deletions, ...steps];
  });
}

function planCron(planner: Planner, topic: DocumentTopic, { name, ...entry }: NewCron, existing?: CronRecord): Step[] {
  const { context, inventory } = planner;
  const [key, entity] = [{ topic: topic.name, name }, cronEntity(topic.name, name)];
  const current = existing?.settings ?? cronDefaults;
  const changes = planner.changes(`cron ${entity}`, entry, current, !existing);
  if (Object.keys(changes).length === 0) return [];
  requireSchedule({ cron: entry.cron, timeZone: entry.timeZone ?? current.timeZone }, context.clock.now());
  const stored = inventory.topics.get(topic.name)?.settings ?? defaultTopicSettings(context);
  const maxMessageBytes = topic.maxMessageBytes ?? stored.maxMessageBytes;
  if (changes.message) requireMessageFits(changes.message, { maxMessageBytes });
  if (existing) {
    const update: Step['run'] = (author) => updateCron(context, author, { ...changes, ...key });
    return planner.update({ kind: 'cron', name: entity, target: existing }, changes, current, update);
  }
  const request = { cron: entry.cron, message: entry.message, ...changes, ...key };
  const run: Step['run'] = (author) => createCron(context, author, request, { counted: true });
  const references = { topics: [topic.name] };
  return [{ action: 'create', kind: 'cron', name: entity, fields: fieldsOf(changes), after: changes, references, run }];
}

function prune(planner: Planner, target: CronRecord): Step[] {
  const name = cronEntity(target.topic, target.name);
  if (target.declared) planner.leave(`cron ${name}`, DECLARED);
  const run: Step['run'] = (author) => deleteCron(planner.context, author, target);
  return target.declared ? [] : [{ action: 'delete', kind: 'cron', name, fields: [], target, run }];
}
