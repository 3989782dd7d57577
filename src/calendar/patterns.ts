// Restates a recurrence for a scheduler that only matches clock readings against sets, as Temporal does. Such a
// scheduler knows no "second Tuesday", last day or offset, wants both day fields to match, and misses a skipped time.
import { type Cron, CYCLE_DAYS, DAY_MS, MINUTE_MS, parseCron } from './cron.js';
import { nextStart, type Recurrence } from './starts.js';
import { forwardChanges, wallTime } from './zone.js';

/** Matches a clock reading that is in every set. Months count from 1, and weekdays from 0 for Sunday. */
export interface Pattern {
  /** Empty for every year. */
  years: number[];
  months: number[];
  days: number[];
  weekdays: number[];
  hours: number[];
  minutes: number[];
}

/** Temporal's calendar ends with the century. A fixed start keeps the result the same from day to day. */
const [FIRST_YEAR, LAST_YEAR] = [2025, 2099];
const span = (first: number, last: number): number[] => Array.from({ length: last - first + 1 }, (_, i) => first + i);
const YEARS = span(FIRST_YEAR, LAST_YEAR);
const WEEKDAYS = span(0, 6);
const isLeap = (year: number): boolean => year % 4 === 0;

function groupBy<T>(items: readonly T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<unknown, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** For each day of a month, the weekdays on which it fires, as bits. */
type MonthMask = number[];
const startsWith = (long: MonthMask, short: MonthMask): boolean => short.every((bits, day) => long[day] === bits);

/** Whether a date fires depends only on its month, day and weekday, and on the length of that year's February. */
function monthMasks(firesOn: (day: number) => boolean): { month: number; years: number[]; mask: MonthMask }[] {
  const months = span(1, 12).map((month) => ({ month, common: [] as MonthMask, leap: [] as MonthMask }));
  const first = Date.UTC(FIRST_YEAR) / DAY_MS;
  for (let day = first; day < first + CYCLE_DAYS; day++) {
    const date = new Date(day * DAY_MS);
    const mask = months[date.getUTCMonth()]?.[isLeap(date.getUTCFullYear()) ? 'leap' : 'common'] ?? [];
    const index = date.getUTCDate() - 1;
    mask[index] = (mask[index] ?? 0) | (firesOn(day) ? 1 << date.getUTCDay() : 0);
  }
  return months.flatMap(({ month, common, leap }) =>
    startsWith(leap, common)
      ? [{ month, years: [], mask: leap }]
      : [
          { month, years: YEARS.filter(isLeap), mask: leap },
          { month, years: YEARS.filter((year) => !isLeap(year)), mask: common },
        ],
  );
}

function datePatterns(cron: Cron, daysLater: number): Omit<Pattern, 'hours' | 'minutes'>[] {
  const masks = monthMasks((day) => cron.firesOn(day - daysLater)).sort((a, b) => b.mask.length - a.mask.length);
  // A short month joins a long one that agrees with it, since the days that it lacks never come.
  const alike = groupBy(masks, ({ years, mask }) =>
    masks.find((it) => it.years[0] === years[0] && startsWith(it.mask, mask)),
  );
  return alike.flatMap((group) => {
    const [{ years, mask }] = group;
    const months = group.map(({ month }) => month).sort((a, b) => a - b);
    const firing = span(1, mask.length).filter((day) => mask[day - 1]);
    return groupBy(firing, (day) => mask[day - 1]).map((days) => {
      const weekdays = WEEKDAYS.filter((weekday) => (mask[days[0] - 1] ?? 0) & (1 << weekday));
      return { years, months, days, weekdays };
    });
  });
}

function timePatterns(times: readonly number[]): Pick<Pattern, 'hours' | 'minutes'>[] {
  const minutesOfDay = times.map((time) => (time % DAY_MS) / MINUTE_MS);
  const byHour = groupBy(minutesOfDay, (it) => Math.floor(it / 60)).map((group) => ({
    hour: Math.floor(group[0] / 60),
    minutes: group.map((it) => it % 60),
  }));
  return groupBy(byHour, ({ minutes }) => minutes.join()).map((group) => ({
    hours: group.map(({ hour }) => hour),
    minutes: group[0].minutes,
  }));
}

/** The starts that are moved to a clock change because their own time is skipped. */
function movedPatterns(recurrence: Recurrence): Pattern[] {
  const { timezone } = recurrence;
  const moved = forwardChanges(timezone, Date.UTC(FIRST_YEAR), Date.UTC(LAST_YEAR, 11, 1))
    .filter((change) => nextStart(recurrence, change - 1) === change)
    .map((change) => new Date(wallTime(timezone, change)));
  return groupBy(moved, (date) => date.toISOString().slice(5)).map((dates) => ({
    years: dates.map((date) => date.getUTCFullYear()),
    months: [dates[0].getUTCMonth() + 1],
    days: [dates[0].getUTCDate()],
    weekdays: WEEKDAYS,
    hours: [dates[0].getUTCHours()],
    minutes: [dates[0].getUTCMinutes()],
  }));
}

/** Together they match every start. They also match the second pass of a repeated time, which the caller must drop. */
export function patternsOf(recurrence: Recurrence): Pattern[] {
  const cron = parseCron(recurrence.cron);
  const shifted = cron.times.map((time) => time + (recurrence.offset ?? 0));
  const regular = groupBy(shifted, (time) => Math.floor(time / DAY_MS)).flatMap((times) =>
    datePatterns(cron, Math.floor(times[0] / DAY_MS)).flatMap((date) =>
      timePatterns(times).map((time) => ({ ...date, ...time })),
    ),
  );
  return [...regular, ...movedPatterns(recurrence)];
}
