import type { CalendarSpecDescription, Client, ScheduleDescription } from '@temporalio/client';
import { MONTHS, WEEKDAYS } from '../../../../platform/calendar/dialects.js';
import { formatDuration } from '../../../../platform/rules/duration.js';
import { deployId } from '../../../../platform/rules/ids.js';
import { describeSchedule, listedIds } from '../../../../platform/temporal/schedules/reads.js';
import { hintsAtDeploy } from '../../evidence/trail.js';
import { at, textAt } from '../../syntax/tree.js';
import type { Entry, Finding } from '../../types.js';

/** The server keeps a cron as ranges, so it is written out again from those. */
function cronOf(calendar: CalendarSpecDescription): string {
  const field = (
    ranges: { start: number | string; end: number | string; step: number }[],
    min: number,
    max: number,
  ) => {
    const number = (value: number | string): number =>
      typeof value === 'number'
        ? value
        : (min === 0 ? WEEKDAYS : MONTHS).indexOf(value.slice(0, 3).toLowerCase()) + min;
    const parts = ranges.map(({ start, end, step }) => {
      const from = number(start);
      const to = Math.max(number(start), number(end));
      if (from === to) return String(from);
      return `${from === min && to === max ? '*' : `${from}-${to}`}${step > 1 ? `/${step}` : ''}`;
    });
    return parts.join();
  };
  const { minute, hour, dayOfMonth, month, dayOfWeek } = calendar;
  const fields = [field(minute, 0, 59), field(hour, 0, 23), field(dayOfMonth, 1, 31), field(month, 1, 12)];
  return [...fields, field(dayOfWeek, 0, 6)].join(' ');
}

/** Undefined for a schedule that has nothing to do with the service. */
function judge({ scheduleId, action }: ScheduleDescription, service: string): Finding | undefined {
  if (scheduleId === deployId(service)) return { deploys: 'yes', why: "It is the service's own schedule." };
  if (action.workflowType === 'deploy' && at(action.args, 0, 'service') !== undefined) {
    const ours = textAt(action.args, 0, 'service') === service;
    return ours ? { deploys: 'yes', why: `It starts the deploy workflow for ${service}.` } : undefined;
  }
  if (['wave', 'recurringWave', 'reconcile', 'scan'].includes(action.workflowType)) return undefined;
  const words = JSON.stringify([scheduleId, action.workflowType, action.workflowId, action.args]).toLowerCase();
  const named = words.includes(service.toLowerCase());
  if (!named && !hintsAtDeploy(words)) return undefined;
  const why = `It starts the workflow ${action.workflowType}, and ${named ? `names ${service}` : 'speaks of a deploy'}.`;
  return { deploys: 'maybe', why };
}

export async function temporalSchedules(client: Client, service: string): Promise<Entry[]> {
  // The list lags behind, so the owner is asked for by name, and each of the others is read again.
  const ids = new Set([deployId(service), ...(await listedIds(client))]);
  const entries: Entry[] = [];
  for (const id of ids) {
    const schedule = await describeSchedule(client, id);
    const finding = schedule && judge(schedule, service);
    if (!schedule || !finding) continue;
    const { spec, state, info } = schedule;
    const intervals = (spec.intervals ?? []).map(({ every }) => `every ${formatDuration(every)}`);
    entries.push({
      kind: 'temporal',
      schedule: [...(spec.calendars ?? []).map(cronOf), ...intervals].join('; '),
      timezone: spec.timezone || null,
      enabled: !state.paused && state.remainingActions !== 0,
      source: 'Temporal',
      details: { scheduleId: id },
      owner: id === deployId(service),
      label: id,
      identity: [],
      timing: () => ({ instants: info.nextActionTimes.map(Number), everyMs: spec.intervals?.[0]?.every }),
      findings: () => [finding],
    });
  }
  return entries;
}
