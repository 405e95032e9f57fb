import { expect, test } from '@jest/globals';
import { nextTicks, requireSchedule } from '../../shared/model/cron-schedule.ts';
import { SeededRandom } from '../support/memory/random.ts';

const NEW_YORK = 'America/New_York';
const LORD_HOWE = 'Australia/Lord_Howe';
const DAY = 86_400_000;

test.each([
  ['a skipped time runs when the gap ends', '30 2 * * *', NEW_YORK, '2030-03-09T08:00', '03-10T07:00 03-11T06:30'],
  ['a repeated time runs once', '30 1 * * *', NEW_YORK, '2030-11-03T00:00', '11-03T05:30 11-04T06:30'],
  ['and not again from within that hour', '30 1 * * *', NEW_YORK, '2030-11-03T06:10', '11-04T06:30'],
  ['several times a day run in both hours', '0 * * * *', NEW_YORK, '2030-11-03T04:10', '11-03T05:00 11-03T06:00'],
  ['and leave out the skipped one', '30 2,3 * * *', NEW_YORK, '2030-03-10T06:00', '03-10T07:30 03-11T06:30'],
  ['a gap of half an hour', '15 2 * * *', LORD_HOWE, '2030-10-04T14:00', '10-04T15:45 10-05T15:30 10-06T15:15'],
  ['a zone that is 45 minutes off', '0 9 * * *', 'Asia/Kathmandu', '2030-01-01T00:00', '01-01T03:15'],
  ['the last day of a month', '0 0 L * *', 'UTC', '2032-02-01T00:00', '02-29T00:00 03-31T00:00'],
  ['1 March, after no 30 February', '0 0 1,30 * *', 'Asia/Kolkata', '2030-02-02T00:00', '02-28T18:30 03-29T18:30'],
  ['a step from a start', '20/30 * * * *', 'UTC', '2030-01-01T00:00', '01-01T00:20 01-01T00:50 01-01T01:20'],
  ['a name', ' @daily ', 'UTC', '2030-01-01T00:00', '01-02T00:00'],
])('%s', (_, cron, timeZone, after, expected) => {
  const ticks = nextTicks({ cron, timeZone }, Date.parse(`${after}Z`), expected.split(' ').length);
  expect(ticks.map((at) => new Date(at).toISOString().slice(5, 16)).join(' ')).toBe(expected);
});

test('29 February waits for a leap year, which 2100 is not', () => {
  expect(nextTicks({ cron: '0 0 29 2 *', timeZone: 'UTC' }, Date.UTC(2096, 2), 1)).toEqual([Date.UTC(2104, 1, 29)]);
});

test('lists of days, months and weekdays give the dates that a walk through the calendar finds', () => {
  const random = new SeededRandom(1);
  const some = (values) => (random.chance(0.3) ? undefined : [1, 2, 3].map(() => random.pick(values)));
  for (let round = 0; round < 200; round++) {
    const [days, months] = [some([1, 2, 3, 15, 28, 29, 30, 31]), some([1, 2, 2, 3, 3, 4, 5, 12])];
    const weekdays = random.chance(0.3) ? some([0, 1, 2, 3, 4, 5, 6]) : undefined;
    const cron = `0 12 ${days ?? '*'} ${months ?? '*'} ${weekdays ?? '*'}`;
    const from = Date.UTC(2031, 0, random.integer(1, 730));
    const expected = [];
    for (let at = from + DAY / 2; expected.length < 8 && at < from + 3000 * DAY; at += DAY) {
      const date = new Date(at);
      const [isDay, isWeekday] = [days?.includes(date.getUTCDate()), weekdays?.includes(date.getUTCDay())];
      if ((isDay || isWeekday || !(days || weekdays)) && (months?.includes(date.getUTCMonth() + 1) ?? true))
        expected.push(at);
    }
    expect([cron, nextTicks({ cron, timeZone: 'UTC' }, from, 8).slice(0, expected.length)]).toEqual([cron, expected]);
  }
});

test.each([
  ['0 0 30 2 *', 'UTC', 'cron: no date matches'],
  ['* * * * * *', 'UTC', 'cron: give five fields'],
  ['2031-01-01T00:00:00', 'UTC', 'cron: give five fields'],
  ['', 'UTC', 'cron: give five fields'],
  ['60 * * * *', 'UTC', /^cron: .*minute/],
  ['*/0 * * * *', 'UTC', /^cron: /],
  ['0/0 * * * *', 'UTC', /^cron: /],
  ['70/5 * * * *', 'UTC', /^cron: /],
  ['@reboot', 'UTC', /^cron: /],
  ['@sometimes', 'UTC', /^cron: /],
  ['* * * * *', 'Europe/Atlantis', 'timeZone: give an IANA time zone'],
  ['* * * * *', '', 'timeZone: give an IANA time zone'],
])('"%s" in "%s" is refused', (cron, timeZone, error) => {
  expect(() => requireSchedule({ cron, timeZone }, Date.UTC(2030, 0))).toThrow(error);
});
