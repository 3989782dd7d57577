// Compares our Temporal Schedules with the config, and makes them match.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Client,
  ScheduleAlreadyRunning,
  type ScheduleDescription,
  ScheduleNotFoundError,
} from '@temporalio/client';
import { nextStarts } from '../../calendar/starts.js';
import type { Config } from '../../config/schema.js';
import { formatDuration, isoTime } from '../../rules/duration.js';
import { WavelockError } from '../../rules/errors.js';
import { requireAbandoned } from '../connection.js';
import { describeSchedule, listedIds } from './reads.js';
import { definitionOf, isOurs, matches, type WantedSchedule, wantedSchedules } from './specs.js';

const LISTED_WITHIN_MS = 10_000;
const PREVIEW_COUNT = 5;

/** `foreign`: someone else's schedule has its ID, or another site's. `orphaned`: it is ours, and the config no longer has it. */
export type ScheduleStatus = 'in-sync' | 'missing' | 'outdated' | 'foreign' | 'orphaned';

export interface ScheduleInfo {
  id: string;
  kind: WantedSchedule['kind'];
  name: string;
  status: ScheduleStatus;
  paused: boolean;
  cron?: string;
  timezone?: string;
  offset?: string;
  /** By the config, in UTC. */
  next: string[];
  lastStart?: string;
  /** For a `foreign` schedule that is another site's. */
  otherTaskQueue?: string;
}

export interface Found {
  status: ScheduleStatus;
  /** Never another site's. */
  actual?: ScheduleDescription;
  otherTaskQueue?: string;
}

export const otherSitesSchedule = (id: string, taskQueue: string): string =>
  `The schedule ${id} belongs to the site on the task queue "${taskQueue}". Give this site a namespace of its own, or ` +
  `use another name in the config. If "${taskQueue}" was renamed, run "wavelock schedules sync --adopt-from ${taskQueue}".`;

function requireQueue({ scheduleId, action }: ScheduleDescription, taskQueues: readonly string[]): void {
  if (!taskQueues.includes(action.taskQueue))
    throw new WavelockError('Duplicate', otherSitesSchedule(scheduleId, action.taskQueue));
}

/** The task queue of a site, and then the one that it had before a rename. */
type Queues = readonly [string, ...string[]];

export async function findSchedule(client: Client, wanted: WantedSchedule, ...queues: Queues): Promise<Found> {
  const actual = await describeSchedule(client, wanted.id);
  if (!actual) return { status: 'missing' };
  if (!isOurs(actual)) return { status: 'foreign', actual };
  if (!queues.includes(actual.action.taskQueue)) return { status: 'foreign', otherTaskQueue: actual.action.taskQueue };
  return { status: matches(actual, definitionOf(wanted, queues[0])) ? 'in-sync' : 'outdated', actual };
}

type Row = Found & Omit<WantedSchedule, 'recurrence'> & Partial<WantedSchedule>;

async function survey(client: Client, config: Config, queues: Queues): Promise<Row[]> {
  const rows: Row[] = [];
  for (const it of wantedSchedules(config)) rows.push({ ...it, ...(await findSchedule(client, it, ...queues)) });
  for (const id of await listedIds(client)) {
    const [, kind, name] = /^(deploy|wave|scan)\/(.+)$/.exec(id) ?? [];
    if (!name || rows.some((it) => it.id === id)) continue;
    const actual = await describeSchedule(client, id);
    // Another config can share the namespace, with a task queue of its own.
    if (!actual || !isOurs(actual) || !queues.includes(actual.action.taskQueue)) continue;
    rows.push({ id, kind: kind as Row['kind'], name, status: 'orphaned', actual });
  }
  return rows;
}

function infoOf({ id, kind, name, status, actual, recurrence, otherTaskQueue }: Row, count: number): ScheduleInfo {
  return {
    ...{ id, kind, name, status, paused: actual?.state.paused ?? false },
    cron: recurrence?.cron,
    timezone: recurrence?.timezone,
    offset: recurrence?.offset ? formatDuration(recurrence.offset) : undefined,
    next: recurrence ? nextStarts(recurrence, Date.now(), count).map(isoTime) : [],
    lastStart: actual?.info.recentActions.at(-1)?.scheduledAt.toISOString(),
    otherTaskQueue,
  };
}

export async function listSchedules(client: Client, config: Config, count = PREVIEW_COUNT): Promise<ScheduleInfo[]> {
  return (await survey(client, config, [config.taskQueue])).map((row) => infoOf(row, count));
}

export type SyncedSchedule = Omit<ScheduleInfo, 'status'> & { action: 'created' | 'updated' | 'unchanged' | 'removed' };

async function apply(client: Client, row: Row, queues: Queues): Promise<SyncedSchedule['action']> {
  const { id, status, recurrence } = row;
  const handle = client.schedule.getHandle(id);
  if (status === 'in-sync') return 'unchanged';
  try {
    if (!recurrence) return await handle.delete().then(() => 'removed');
    const definition = definitionOf({ ...row, recurrence }, queues[0]);
    if (status === 'missing') await client.schedule.create({ scheduleId: id, ...definition });
    else {
      await handle.update((actual) => {
        requireQueue(actual, queues);
        return { ...definition, state: { paused: actual.state.paused, note: actual.state.note } };
      });
    }
    return status === 'missing' ? 'created' : 'updated';
  } catch (error) {
    // Another sync got there first, perhaps another site's.
    if (error instanceof ScheduleAlreadyRunning) {
      requireQueue(await handle.describe(), queues);
      return 'unchanged';
    }
    if (error instanceof ScheduleNotFoundError && !recurrence) return 'removed';
    throw error;
  }
}

/** Can be repeated. It keeps a pause, and changes nothing if any schedule cannot be made. */
export async function syncSchedules(client: Client, config: Config, adoptFrom?: string): Promise<SyncedSchedule[]> {
  const queues: Queues = adoptFrom === undefined ? [config.taskQueue] : [config.taskQueue, adoptFrom];
  if (adoptFrom !== undefined && adoptFrom !== config.taskQueue) await requireAbandoned(client, adoptFrom);
  const rows = await survey(client, config, queues);
  const taken = rows.flatMap(({ id, otherTaskQueue }) =>
    otherTaskQueue ? [otherSitesSchedule(id, otherTaskQueue)] : [],
  );
  if (taken.length > 0) throw new WavelockError('Duplicate', ['Nothing was changed.', ...taken].join('\n'));
  const foreign = rows.filter(({ status }) => status === 'foreign').map(({ id }) => id);
  if (foreign.length > 0) {
    throw new WavelockError(
      'Duplicate',
      `Temporal has a schedule ${foreign.join(', ')} that wavelock did not make, so nothing was changed. ` +
        'Delete it with "temporal schedule delete", or use another name in the config.',
    );
  }
  const synced: SyncedSchedule[] = [];
  for (const row of rows) {
    const { status, ...info } = infoOf(row, PREVIEW_COUNT);
    synced.push({ ...info, action: await apply(client, row, queues) });
  }
  // The server's list lags, and the next sync can only remove what is on it.
  const created = synced.filter(({ action }) => action === 'created');
  for (const deadline = Date.now() + LISTED_WITHIN_MS; created.length > 0 && Date.now() < deadline; await sleep(200)) {
    const ids = await listedIds(client);
    if (created.every(({ id }) => ids.includes(id))) break;
  }
  return synced;
}
