// Finds the runs of waves, and reads what they recorded.
import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { WavelockError } from '../../platform/rules/errors.js';
import { waveId } from '../../platform/rules/ids.js';
import { ask } from '../../platform/temporal/queries.js';
import {
  decodeFirst,
  describeRun,
  eventOf,
  IS_OPEN,
  isPaused,
  isRunning,
  onQueue,
  quoted,
} from '../../platform/temporal/runs.js';
import { fold } from '../rules/ledger.js';
import { progressQuery, waveStatusQuery } from '../rules/messages.js';
import { requireOwnWave } from '../rules/other-site.js';
import { unplannedRollout } from '../rules/rollout.js';
import { cutShort, headlineOf, type Ledger, type Progress, type Snapshot, snapshotOf } from '../rules/snapshot.js';
import { pausedInTemporalText } from '../rules/text.js';
import type { Pages } from './pages.js';

export type WaveExecution = Pick<
  WorkflowExecutionInfo,
  'workflowId' | 'runId' | 'taskQueue' | 'status' | 'startTime' | 'closeTime' | 'memo'
>;

/** A client, and the site that it means. One that was told no task queue sees every site of its namespace. */
export interface SiteClient {
  client: Client;
  taskQueue: string | undefined;
}

/** A run that was refused, as a duplicate or for its input, is no run of the wave. */
const isAccepted = (run: WaveExecution): boolean => typeof run.memo?.chain === 'string';

/** It was refused when nobody was there to read the error, so it is shown where the wave has no other run. */
const isRefusalToShow = (run: WaveExecution): boolean => run.memo?.refused === true;

/** The last run of each chain that `filter` finds, newest first. */
export async function listWaveRuns(
  { client, taskQueue }: SiteClient,
  filter: string,
  { withRefusals = false } = {},
): Promise<WaveExecution[]> {
  const query = onQueue(`WorkflowType = 'wave' AND ExecutionStatus != 'ContinuedAsNew' AND ${filter}`, taskQueue);
  const runs: WaveExecution[] = [];
  for await (const listed of client.workflow.list({ query })) {
    if (!listed.workflowId.startsWith('wave/')) continue;
    // The list lags behind the truth, so a run that it shows as open may have closed or continued.
    let run: WaveExecution | undefined = listed;
    if (isRunning(listed)) run = await describeRun(client, listed.workflowId, listed.runId);
    if (run?.status.name === 'CONTINUED_AS_NEW') run = await describeRun(client, listed.workflowId);
    if (run) runs.push(run);
  }
  // A reset gives a chain a second last run, which closes later than the one that it replaces.
  const endOf = (run: WaveExecution): number => run.closeTime?.getTime() ?? Number.MAX_SAFE_INTEGER;
  const accepted = runs.filter(isAccepted).sort((a, b) => endOf(a) - endOf(b));
  const chains = new Map(accepted.map((run) => [run.memo?.chain, run]));
  const names = new Set(accepted.map(({ workflowId }) => workflowId));
  const refused = runs.filter((run) => withRefusals && isRefusalToShow(run) && !names.has(run.workflowId));
  return [...chains.values(), ...refused].sort((a, b) => b.startTime.getTime() - a.startTime.getTime());
}

export const runsOfWave = (site: SiteClient, name: string): Promise<WaveExecution[]> =>
  listWaveRuns(site, `WorkflowId = ${quoted(waveId(name))}`);

/** Runs that were open at some time since then. */
export const runsSince = (
  site: SiteClient,
  since: number,
  options?: { withRefusals: boolean },
): Promise<WaveExecution[]> =>
  listWaveRuns(site, `(${IS_OPEN} OR CloseTime >= '${new Date(since).toISOString()}')`, options);

export async function latestRun(site: SiteClient, name: string): Promise<WaveExecution> {
  const latest = await describeRun(site.client, waveId(name));
  const isOurs = latest && (site.taskQueue ?? latest.taskQueue) === latest.taskQueue;
  const run = isOurs && (isRunning(latest) || isAccepted(latest)) ? latest : (await runsOfWave(site, name))[0];
  if (run) return run;
  if (latest) requireOwnWave(name, latest, site.taskQueue, 'NotFound');
  if (latest && isRefusalToShow(latest)) return latest;
  throw new WavelockError(
    'NotFound',
    `There is no wave named ${name}. "wavelock wave list" shows those there are, and those that Temporal has ` +
      'forgotten, of which only the report is left.',
  );
}

async function finalSnapshot(client: Client, run: WaveExecution): Promise<Snapshot | undefined> {
  const event = await eventOf(client, 'last', { workflowId: run.workflowId, runId: run.runId });
  const failure = event?.workflowExecutionFailedEventAttributes?.failure?.applicationFailureInfo;
  const snapshot = decodeFirst<Snapshot>(event?.workflowExecutionCompletedEventAttributes?.result ?? failure?.details);
  // Those of earlier releases lack the key.
  return snapshot && { ...snapshot, active: [] };
}

/** A terminated wave had no last word, so it is asked what it knew, and that is marked as the end. */
function terminated(snapshot: Snapshot, run: WaveExecution): Snapshot {
  const reason = `its workflow was ${run.status.name.toLowerCase().replace('_', ' ')}`;
  return cutShort(snapshot, reason, run.closeTime?.toISOString());
}

/** Such a run answers no query, so this is all that is known of it. */
function pausedInTemporal({ workflowId, runId, startTime, memo }: WaveExecution): Snapshot {
  const chain = (memo?.chain as string | undefined) ?? runId;
  const startedAt = Number(memo?.startedAt ?? startTime);
  const blank = snapshotOf(unplannedRollout(workflowId.slice('wave/'.length), chain, startedAt), []);
  return { ...blank, status: 'paused', waiting: [{ kind: 'pause', detail: pausedInTemporalText(workflowId) }] };
}

export async function readSnapshot(client: Client, run: WaveExecution): Promise<Snapshot> {
  if (isPaused(run)) return pausedInTemporal(run);
  if (isRunning(run)) return ask(client, { workflowId: run.workflowId }, waveStatusQuery);
  return (await finalSnapshot(client, run)) ?? terminated(await ask(client, run, waveStatusQuery), run);
}

export async function readProgress(client: Client, run: WaveExecution): Promise<Progress> {
  if (isRunning(run) && !isPaused(run)) return ask(client, { workflowId: run.workflowId }, progressQuery);
  return headlineOf(await readSnapshot(client, run));
}

export async function foldLedger(pages: Pages, snapshot: Snapshot): Promise<Ledger> {
  return { snapshot, hosts: fold([...(await pages.records(snapshot.ledger.pages)), ...snapshot.ledger.recent]) };
}

export async function readLedger(client: Client, pages: Pages, run: WaveExecution): Promise<Ledger> {
  return foldLedger(pages, await readSnapshot(client, run));
}

export const isRollbackRun = ({ memo }: WaveExecution): boolean => memo?.rollbackOf !== undefined;

/** `runs` are newest first, and the ledgers oldest first. */
export function rollbacksAmong(client: Client, pages: Pages, runs: readonly WaveExecution[]): Promise<Ledger[]> {
  const rollbacks = runs.filter((run) => isAccepted(run) && isRollbackRun(run));
  return Promise.all(rollbacks.reverse().map((run) => readLedger(client, pages, run)));
}

/** Oldest first. */
export async function rollbacksSince(site: SiteClient, pages: Pages, since: string): Promise<Ledger[]> {
  return rollbacksAmong(site.client, pages, await runsSince(site, Date.parse(since)));
}
