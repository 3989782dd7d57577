// The Temporal Schedules that a config asks for.
import { isDeepStrictEqual } from 'node:util';
import {
  type CalendarSpecDescription,
  DAYS_OF_WEEK,
  MONTHS,
  type Range,
  type ScheduleDescription,
  type ScheduleOptions,
} from '@temporalio/client';
import { type Pattern, patternsOf } from '../../calendar/patterns.js';
import { nextStarts, type Recurrence } from '../../calendar/starts.js';
import type { Config } from '../../config/schema.js';
import { formatDuration } from '../../rules/duration.js';
import { deployId, makeId } from '../../rules/ids.js';
import type { DeploySlot, WaveSlot } from '../../rules/slots.js';

/** A start that the server missed by more than this is dropped: a nightly run must not turn into a daytime one. */
const MAX_CATCH_UP_MS = 3_600_000;
/** In the memo of a schedule's action. It tells ours from one that only has the same ID. */
const MARK = { wavelockSchedule: 1 };

export interface WantedSchedule {
  id: string;
  kind: 'deploy' | 'wave' | 'scan';
  name: string;
  recurrence: Recurrence;
}

export function wantedSchedules({ deploys, schedules, scan, taskQueue }: Config): WantedSchedule[] {
  const { cron, timezone } = scan;
  return [
    ...Object.entries(deploys).flatMap(([name, { cron }]) =>
      cron ? [{ id: deployId(name), kind: 'deploy' as const, name, recurrence: { cron, timezone: 'UTC' } }] : [],
    ),
    ...Object.entries(schedules).map(([name, { wave, ...recurrence }]) => ({
      id: makeId('wave', name),
      kind: 'wave' as const,
      name,
      recurrence,
    })),
    // Sites can share a namespace, and each has one scan.
    ...(cron
      ? [{ id: makeId('scan', taskQueue), kind: 'scan' as const, name: taskQueue, recurrence: { cron, timezone } }]
      : []),
  ];
}

export function describeRecurrence({ cron, offset, timezone }: Recurrence): string {
  return `${cron}${offset ? ` plus ${formatDuration(offset)}` : ''} (${timezone})`;
}

function ranges<Unit>(values: number[], unit: (value: number) => Unit | undefined): Range<Unit>[] {
  const runs: { start: number; end: number }[] = [];
  for (const value of values) {
    const last = runs.at(-1);
    if (last?.end === value - 1) last.end = value;
    else runs.push({ start: value, end: value });
  }
  return runs.map(({ start, end }) => ({ start: unit(start) as Unit, end: unit(end) as Unit, step: 1 }));
}

function calendarOf({ years, months, days, weekdays, hours, minutes }: Pattern): CalendarSpecDescription {
  return {
    year: ranges(years, Number),
    month: ranges(months, (month) => MONTHS[month - 1]),
    dayOfMonth: ranges(days, Number),
    dayOfWeek: ranges(weekdays, (weekday) => DAYS_OF_WEEK[weekday]),
    hour: ranges(hours, Number),
    minute: ranges(minutes, Number),
    second: ranges([0], Number),
  };
}

/** At most half the shortest gap, so that an outage is never followed by two starts at once. */
function catchUpWindow(recurrence: Recurrence): number {
  const starts = nextStarts({ ...recurrence, timezone: 'UTC' }, 0, 200);
  const gaps = starts.slice(1).map((start, index) => start - (starts[index] ?? 0));
  return Math.min(MAX_CATCH_UP_MS, Math.min(...gaps) / 2);
}

export type Definition = Required<Pick<ScheduleOptions, 'spec' | 'action' | 'policies'>>;

type Start = Pick<Definition['action'], 'workflowType' | 'workflowId' | 'args' | 'staticSummary'>;

const STARTS: Record<WantedSchedule['kind'], (name: string) => Start> = {
  deploy: (name) => ({
    workflowType: 'deploy',
    workflowId: makeId('deploy-run', name, 'schedule'),
    args: [{ service: name } satisfies DeploySlot],
    staticSummary: `Deploy ${name} on schedule`,
  }),
  wave: (name) => ({
    workflowType: 'recurringWave',
    workflowId: makeId('wave-slot', name),
    args: [{ schedule: name } satisfies WaveSlot],
    staticSummary: `Start the recurring wave ${name}`,
  }),
  scan: (name) => ({
    workflowType: 'scan',
    workflowId: makeId('scan', name, 'schedule'),
    args: [{}],
    staticSummary: 'Scan every host',
  }),
};

export function definitionOf({ kind, name, recurrence }: WantedSchedule, taskQueue: string): Definition {
  const comment = describeRecurrence(recurrence).slice(0, 200);
  const calendars = patternsOf(recurrence).map((pattern) => ({ ...calendarOf(pattern), comment }));
  return {
    spec: { calendars, timezone: 'UTC' },
    action: { type: 'startWorkflow', ...STARTS[kind](name), taskQueue, memo: MARK },
    policies: { overlap: 'SKIP', catchupWindow: catchUpWindow(recurrence), pauseOnFailure: false },
  };
}

export const isOurs = ({ action }: ScheduleDescription): boolean =>
  action.memo?.wavelockSchedule === MARK.wavelockSchedule;

/** Judged by what the server holds, so an edit in Temporal's UI shows too. */
export function matches(actual: ScheduleDescription, wanted: Definition): boolean {
  const essence = ({ spec, action, policies }: Definition): unknown => [
    [spec.calendars, spec.timezone, spec.intervals ?? [], spec.skip ?? [], spec.startAt, spec.endAt, spec.jitter || 0],
    [action.workflowType, action.workflowId, action.taskQueue, action.args],
    policies,
  ];
  return isDeepStrictEqual(essence(actual), essence(wanted)) && actual.state.remainingActions === undefined;
}
