import { Cron } from 'croner';
import { invalidField } from '../contract/errors.ts';

export interface Schedule {
  readonly cron: string;
  readonly timeZone: string;
}

const FIVE_FIELDS_OR_NAME = /^\s*(@\w+|[^\s:]+(\s+[^\s:]+){4})\s*$/;
const LAST_OF_FIELD = [59, 23, 31, 12, 6];

/** Spells a step from a start, such as `0/5`, as a range. croner's `sloppyRanges` would search for seconds on `70/5`. */
function withRanges(cron: string): string {
  const fields = cron.trim().split(/\s+/);
  return fields.map((field, at) => field.replace(/(?<=^|,)\d+(?=\/)/g, `$&-${LAST_OF_FIELD[at]}`)).join(' ');
}

/** Returns a function that gives the first tick after a time, or undefined if there is none. */
export function tickFinder({ cron, timeZone: timezone }: Schedule): (after: number) => number | undefined {
  const pattern = new Cron(withRanges(cron), { timezone });
  const firstOfMarch = new Cron('0 0 1 3 *', { timezone });
  const next = (of: Cron, after: number): number => of.nextRun(new Date(after))?.getTime() ?? Infinity;
  return (after) => {
    let tick = next(pattern, after);
    if (tick === Infinity) return undefined;
    // croner 11 takes 30 February for 2 March and searches on from there, so `0 0 1,30 * *` would miss 1 March.
    for (let march = next(firstOfMarch, after); march < tick; march = next(firstOfMarch, march))
      tick = Math.min(tick, next(pattern, march - 1000));
    return tick;
  };
}

export function nextTicks(schedule: Schedule, after: number, count: number): number[] {
  const next = tickFinder(schedule);
  const ticks: number[] = [];
  for (let tick = next(after); tick !== undefined && ticks.push(tick) < count; ) tick = next(tick);
  return ticks;
}

/** Refuses a schedule that cannot be read, or that has no tick after `now`. */
export function requireSchedule(schedule: Schedule, now: number): void {
  try {
    new Intl.DateTimeFormat('en', { timeZone: schedule.timeZone });
  } catch {
    throw invalidField('timeZone', 'give an IANA time zone, such as Europe/Berlin');
  }
  // croner would also take seconds, years and single dates.
  if (!FIVE_FIELDS_OR_NAME.test(schedule.cron))
    throw invalidField('cron', 'give five fields (minute, hour, day, month, weekday), such as "30 9 * * MON-FRI"');
  let first: number | undefined;
  try {
    first = tickFinder(schedule)(now);
  } catch (error) {
    throw invalidField('cron', (error as Error).message.replace(/^CronPattern: /, ''));
  }
  if (first === undefined) throw invalidField('cron', 'no date matches it, so it would never run');
}
