import { mayRead } from '../../access/ownership.ts';
import { hasScope } from '../../access/scopes.ts';
import { requireTopic } from '../../catalog/lookup.ts';
import type { Context } from '../../context/context.ts';
import { type Cron, cronDefaults, NEXT_RUNS } from '../../contract/crons.ts';
import { HeadraceError, invalidField } from '../../contract/errors.ts';
import { name as cronName, isoTime } from '../../contract/fields.ts';
import type { CronRecord } from '../../model/cron.ts';
import { nextTicks, requireSchedule } from '../../model/cron-schedule.ts';
import { fromPageToken, toPageToken } from '../../model/page-token.ts';
import type { Principal } from '../../model/principal.ts';
import { getCron, queryCrons } from '../../storage/crons.ts';

export interface CronName {
  readonly topic: string;
  readonly name: string;
}

export function cronNotFound({ topic, name }: CronName): HeadraceError {
  return new HeadraceError('not_found', `Topic "${topic}" has no cron "${name}". Create it or check the name.`);
}

export async function requireCron(context: Context, { topic, name }: CronName): Promise<CronRecord> {
  const cron = await getCron(context, { topicId: (await requireTopic(context, topic)).id, name });
  if (!cron) throw cronNotFound({ topic, name });
  return cron;
}

/** Only a caller who may read the topic sees the messages. */
export async function listCrons(
  context: Context,
  caller: Principal,
  topic: string,
  { limit, pageToken }: { limit: number; pageToken?: string | undefined },
): Promise<{ crons: Cron[]; nextPageToken: string | undefined }> {
  const after = fromPageToken(pageToken);
  if (!cronName.optional().safeParse(after).success) throw invalidField('pageToken', 'pass one that this list gave');
  const { crons, last } = await queryCrons(context, (await requireTopic(context, topic)).id, { after, limit });
  const seesMessages =
    caller.admin ||
    (await (caller.kind === 'user' ? mayRead(context, caller, topic) : hasScope(context, caller, `read:${topic}`)));
  return {
    crons: crons.map((cron) => ({ ...cronView(context, cron), ...(!seesMessages && { message: undefined }) })),
    nextPageToken: toPageToken(last),
  };
}

export function cronView(context: Context, record: CronRecord): Cron {
  const { name, topic, settings, lastRun, failure, lastSkipped } = record;
  return {
    name,
    topic,
    ...settings,
    nextRuns: settings.paused ? [] : nextTicks(settings, context.clock.now(), NEXT_RUNS).map(isoTime),
    lastRun: lastRun && { ...lastRun, tick: isoTime(lastRun.tick), publishedAt: isoTime(lastRun.publishedAt) },
    failure: failure && { ...failure, since: isoTime(failure.since) },
    lastSkipped: lastSkipped && { from: isoTime(lastSkipped.from), before: isoTime(lastSkipped.before) },
    declared: record.declared ?? false,
    createdAt: isoTime(record.createdAt),
  };
}

export function previewRuns(
  context: Context,
  query: { cron: string; timeZone?: string | undefined; from?: string | undefined; count: number },
): string[] {
  const { cron, timeZone = cronDefaults.timeZone, from, count } = query;
  const now = context.clock.now();
  requireSchedule({ cron, timeZone }, now);
  return nextTicks({ cron, timeZone }, from === undefined ? now : Date.parse(from), count).map(isoTime);
}
