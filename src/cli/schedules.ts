import { existsSync } from 'node:fs';
import { readWaveFile } from '../patching/planning/wave-file.js';
import { parseCron } from '../platform/calendar/cron.js';
import { slotName } from '../platform/calendar/starts.js';
import type { Config } from '../platform/config/schema.js';
import { name as nameField } from '../platform/files/fields.js';
import { WavelockError } from '../platform/rules/errors.js';
import { table } from '../platform/rules/table.js';
import { wantedSchedules } from '../platform/temporal/schedules/specs.js';
import {
  listSchedules,
  otherSitesSchedule,
  type ScheduleInfo,
  syncSchedules,
} from '../platform/temporal/schedules/sync.js';
import { connect } from './connect.js';
import type { Cli, Result } from './run.js';

const MAX_COUNT = 1000;

/** What is valid, and seldom meant. */
function warningsOf(config: Config): string[] {
  return wantedSchedules(config).flatMap(({ id, kind, name, recurrence: { cron } }) => [
    ...(parseCron(cron).eitherDay
      ? [`${id}: "${cron}" starts when either day field matches. For the second Tuesday, write "* * 2#2".`]
      : []),
    ...(kind === 'deploy' && !config.deploys[name]?.version
      ? [`${id}: its runs will fail, since deploys.${name} has no "version" command to say what to deploy.`]
      : []),
  ]);
}

function render(rows: (Omit<ScheduleInfo, 'status'> & { state: string })[]): string {
  if (rows.length === 0) return 'The config has no "schedules", and no deploy or scan with a "cron".';
  const lines = rows.flatMap(({ id, state, paused, cron, offset, timezone, next: [first, ...later] }) => [
    [
      id,
      paused ? `${state}, paused` : state,
      `${cron ?? '-'}${offset ? ` plus ${offset}` : ''}`,
      timezone ?? '-',
      first ?? '-',
    ],
    ...later.map((start) => ['', '', '', '', start]),
  ]);
  return table([['SCHEDULE', 'STATE', 'CRON', 'ZONE', 'NEXT (UTC)'], ...lines]);
}

/** Finds now what would otherwise fail at the first slot, or remove every schedule by mistake. */
function requireSyncable({ file, schedules }: Config): void {
  if (!existsSync(file)) {
    throw new WavelockError(
      'InvalidConfig',
      `${file} does not exist, so nothing was changed. Name the config with -c.`,
    );
  }
  for (const [name, { wave }] of Object.entries(schedules)) {
    if (!nameField.safeParse(slotName(name, 'UTC', 0)).success) {
      const cause = `the name of schedules.${name} leaves no room for a date and time.`;
      throw new WavelockError('InvalidConfig', `${file}: ${cause} Shorten it to 86 characters.`);
    }
    readWaveFile(wave);
  }
}

export async function sync(cli: Cli, { adoptFrom }: { adoptFrom?: string }): Promise<Result> {
  const config = await cli.config();
  requireSyncable(config);
  const schedules = await syncSchedules(await connect(cli, 'server'), config, adoptFrom);
  const warnings = warningsOf(config);
  warnings.forEach((warning) => cli.say(warning));
  const text = render(schedules.map((it) => ({ ...it, state: it.action, next: it.next.slice(0, 1) })));
  return { json: { schedules, warnings }, text };
}

export async function list(cli: Cli, options: { next?: string }): Promise<Result> {
  const count = options.next === undefined ? undefined : Number(options.next);
  if (count !== undefined && !(Number.isInteger(count) && count >= 1 && count <= MAX_COUNT)) {
    throw new WavelockError('InvalidInput', `--next must be a whole number from 1 to ${MAX_COUNT}.`);
  }
  const config = await cli.config();
  const schedules = await listSchedules(await connect(cli, 'server'), config, count);
  for (const { id, otherTaskQueue } of schedules) if (otherTaskQueue) cli.say(otherSitesSchedule(id, otherTaskQueue));
  if (schedules.some(({ status, otherTaskQueue }) => status !== 'in-sync' && !otherTaskQueue)) {
    cli.say('Temporal does not match the config. Run "wavelock schedules sync".');
  }
  return { json: { schedules }, text: render(schedules.map((it) => ({ ...it, state: it.status }))) };
}
