import { hasScope } from '../../access/scopes.ts';
import { matchesListQuery } from '../../catalog/views.ts';
import type { Context } from '../../context/context.ts';
import { isoTime } from '../../contract/fields.ts';
import type { Backlog, GroupBacklog, reportRoutes } from '../../contract/reports.ts';
import type { RouteRequest } from '../../contract/route.ts';
import { sumOf } from '../../lib/collections.ts';
import { inParallel } from '../../lib/concurrency.ts';
import { attendedAmong } from '../../members/list-members.ts';
import { owns, type Principal } from '../../model/principal.ts';
import { activeSubscriptions, type GroupRecord } from '../../model/records.ts';
import { groupsWithoutMembers } from '../../storage/alerts.ts';
import { type Current, type CurrentGroup, currentGroups, freshnessOf } from '../statistics/current.ts';
import { groupColumns, healthOf, lagSecondsOf } from '../statistics/group-sample.ts';
import { MINUTE_MS, perSecond, type Series, unpackSeries, valuesAt } from '../statistics/series.ts';
import { topicColumns } from '../statistics/topic-sample.ts';
import { subscribedTopics } from '../statistics/traffic.ts';
import { TREND_MS, trendOf } from '../statistics/trend.ts';
import { allGroups, pageOf } from './listing.ts';
import { stallOf } from './stall.ts';

type BacklogQuery = RouteRequest<typeof reportRoutes.getBacklog>['query'];

const RECENT_MINUTES = 15;

export async function backlog(context: Context, caller: Principal, query: BacklogQuery): Promise<Backlog> {
  const noted = new Map((await groupsWithoutMembers.all(context)).map(({ id, since }) => [id, since]));
  const matching = (await allGroups(context)).filter(
    (group) => matchesListQuery(group, caller, query) && (!query.unattended || noted.has(group.id)),
  );
  const current = await currentGroups(context, matching);
  const at = current.at ?? context.clock.now();
  const byLag = (a: CurrentGroup, b: CurrentGroup): number => b.sample.lag - a.sample.lag;
  const byAge = (a: CurrentGroup, b: CurrentGroup): number => lagSecondsOf(b.sample, at) - lagSecondsOf(a.sample, at);
  const ranking = [...current.entries];
  if (query.sort === 'lag') ranking.sort((a, b) => byLag(a, b) || byAge(a, b));
  if (query.sort === 'lagSeconds') ranking.sort((a, b) => byAge(a, b) || byLag(a, b));
  const { rows, ...paging } = pageOf(ranking, query);
  const page = await backlogsOf(context, caller, { ...current, entries: rows }, noted);
  const groups = page.filter(({ unattendedSince }) => unattendedSince || !query.unattended);
  const attended = page.filter((row) => !groups.includes(row));
  return {
    groups,
    lag: sumOf(ranking, ({ sample }) => sample.lag) - sumOf(attended, ({ lag }) => lag),
    ...paging,
    total: paging.total - attended.length,
    ...freshnessOf(current),
  };
}

export async function groupBacklog(context: Context, caller: Principal, group: GroupRecord): Promise<GroupBacklog> {
  const note = await groupsWithoutMembers.get(context, group.id);
  const noted = new Map(note ? [[note.id, note.since]] : []);
  return (await backlogsOf(context, caller, await currentGroups(context, [group]), noted))[0] as GroupBacklog;
}

/** `noted` has, by id, the groups that the member check last found without a live member, and since when. */
async function backlogsOf(
  context: Context,
  caller: Principal,
  current: Current<CurrentGroup>,
  noted: ReadonlyMap<string, number>,
): Promise<GroupBacklog[]> {
  const subscribed = await subscribedTopics(
    context,
    current.entries.map(({ group }) => group),
  );
  const at = current.at ?? context.clock.now();
  const until = current.live ? context.clock.now() : at;
  const publishRates = new Map(
    subscribed.map(({ topic, sample }) => [
      topic.name,
      latestRate(unpackSeries(sample.recent), topicColumns.published, until),
    ]),
  );
  // The jobs' findings can be minutes old.
  const saidUnattended = current.entries.filter(
    ({ group, sample }) => noted.has(group.id) || (!current.live && sample.health?.obstacle?.cause === 'noConsumer'),
  );
  const attended = await attendedAmong(
    context,
    saidUnattended.map(({ group }) => group),
  );
  return inParallel(current.entries, async (entry) => {
    const { group } = entry;
    const isAttended = attended.has(group.id);
    const row = backlogOf(isAttended ? withConsumer(entry) : entry, publishRates, at);
    const since = isAttended ? undefined : noted.get(group.id);
    const { stall } = row;
    return {
      ...row,
      unattendedSince: since === undefined ? undefined : isoTime(since),
      // A reason may quote a message.
      stall: stall?.reason && !(await mayOperate(context, caller, group)) ? { ...stall, reason: undefined } : stall,
    };
  });
}

function withConsumer(entry: CurrentGroup): CurrentGroup {
  const { obstacle, ...health } = healthOf(entry.sample);
  return obstacle?.cause === 'noConsumer' ? { ...entry, sample: { ...entry.sample, health } } : entry;
}

async function mayOperate(context: Context, caller: Principal, { name, settings }: GroupRecord): Promise<boolean> {
  return caller.admin || owns(caller, settings.owners) || hasScope(context, caller, `operate:${name}`);
}

/** A sampling run is dated by its start, so the points that it wrote are later than `at`. */
function endOf(series: Series, at: number): number {
  return Math.max(at, series.at(-1)?.at ?? at);
}

function latestRate(series: Series, column: number, at: number): number {
  const end = endOf(series, at);
  return perSecond(series, column, end - TREND_MS, end);
}

function backlogOf(
  { group, sample, sampled }: CurrentGroup,
  publishRates: ReadonlyMap<string, number>,
  at: number,
): GroupBacklog {
  const series = unpackSeries(sample.recent);
  const end = endOf(series, at);
  const lagAgo = (ms: number): number => Math.round(valuesAt(series, end - ms)[groupColumns.lag] ?? 0);
  const consumedPerSecond = latestRate(series, groupColumns.consumed, at);
  const failedPerSecond = latestRate(series, groupColumns.failed, at);
  const lagSeconds = lagSecondsOf(sample, end);
  const { retrying, failed, deadLetters, moreDeadLetters } = healthOf(sample);
  const subscriptions = activeSubscriptions(group);
  return {
    group: group.name,
    mode: group.mode,
    team: group.settings.team,
    topics: subscriptions.map(({ topic }) => topic),
    paused:
      group.settings.paused ||
      subscriptions.some(({ settings }) => settings.paused || settings.pausedPartitions.length > 0),
    lag: sample.lag,
    lagSeconds,
    oldest: sample.oldest,
    inFlight: sample.inFlight,
    retrying,
    failed,
    expired: sample.expired ?? 0,
    deadLetters,
    moreDeadLetters,
    stall: stallOf(group, sample, { lagSeconds, consumedPerSecond, failedPerSecond }),
    sampled,
    publishedPerSecond: sumOf(subscriptions, ({ topic }) => publishRates.get(topic) ?? 0),
    consumedPerSecond,
    failedPerSecond,
    ...forecast(sample.lag, lagAgo(TREND_MS), consumedPerSecond),
    recentLag: Array.from({ length: RECENT_MINUTES + 1 }, (_, index) => lagAgo((RECENT_MINUTES - index) * MINUTE_MS)),
  };
}

function forecast(
  lag: number,
  lagBefore: number,
  consumedPerSecond: number,
): Pick<GroupBacklog, 'trend' | 'drainSeconds'> {
  const fall = lagBefore - lag;
  // A seek or a purge lowers the lag once; only consuming goes on doing so.
  const pace = Math.min(fall / (TREND_MS / 1000), consumedPerSecond);
  const drainSeconds = pace > 0 ? Math.ceil(lag / pace) : null;
  return {
    trend: trendOf(lag, lagBefore),
    drainSeconds: lag === 0 ? 0 : drainSeconds,
  };
}
