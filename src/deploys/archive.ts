// Deploys in the records. A service's state has only its latest requests, and Temporal forgets that too.
import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { z } from 'zod';
import { validate } from '../platform/files/document.js';
import { name } from '../platform/files/fields.js';
import { isoTime } from '../platform/rules/duration.js';
import { groupBy } from '../platform/rules/lists.js';
import { describeRun, IS_OPEN, onQueue } from '../platform/temporal/runs.js';
import { type Answerer, answering } from '../records/answers.js';
import type { Collector, Source } from '../records/collector.js';
import type { Database } from '../records/migrations/index.js';
import { readSetting, writeSetting } from '../records/settings.js';
import { stateOfRun } from './client/state.js';
import { deployRunsQuestion } from './rules/archive.js';
import type { DeployRun } from './rules/deploy.js';
import { MAX_RUNS } from './rules/queue.js';

type SavedState = Pick<WorkflowExecutionInfo, 'workflowId' | 'runId' | 'startTime'>;

async function storeDeploys(db: Database, runs: readonly DeployRun[]): Promise<void> {
  const rows = runs
    .map((run) => ({
      service: run.service,
      request_id: run.requestId,
      finished_at: Date.parse(run.finishedAt),
      run: JSON.stringify(run),
    }))
    // Anyone can start a workflow under the ID of a state.
    .filter(({ service, finished_at }) => typeof service === 'string' && Number.isFinite(finished_at));
  if (rows.length > 0)
    await db
      .insertInto('deploy_runs')
      .values(rows)
      .onConflict((it) => it.doNothing())
      .execute();
}

/** `saved` are the states of one service, newest first. Each repeats most of the one before it, so few are read. */
async function copyStates(db: Database, client: Client, saved: readonly SavedState[]): Promise<void> {
  let missingUntil = Infinity;
  for (const [place, run] of saved.entries()) {
    // A state is saved a moment after its request ends, so the first one after that time is read too.
    if ((saved[place + 1]?.startTime.getTime() ?? 0) >= missingUntil) continue;
    const state = await stateOfRun(client, run);
    if (!state) continue;
    await storeDeploys(db, state.runs);
    const oldest = Date.parse(state.runs[MAX_RUNS - 1]?.finishedAt ?? '');
    if (Number.isNaN(oldest)) return;
    missingUntil = oldest;
  }
}

export function deploySource(client: Client, taskQueue: string): Source {
  return async (db, { since }) => {
    const query = `WorkflowType = 'deployState' AND (${IS_OPEN} OR CloseTime >= '${isoTime(since)}')`;
    const listed: SavedState[] = [];
    for await (const run of client.workflow.list({ query: onQueue(query, taskQueue) })) listed.push(run);
    listed.sort((a, b) => b.startTime.getTime() - a.startTime.getTime());
    for (const [workflowId, saved] of groupBy(listed, (run) => run.workflowId)) {
      // The list lags.
      const latest = await describeRun(client, workflowId);
      if (latest?.taskQueue === taskQueue && latest.runId !== saved[0].runId) saved.unshift(latest);
      const lastCopied = `copied/${workflowId}`;
      if ((await readSetting(db, lastCopied)) === saved[0].runId) continue;
      await copyStates(db, client, saved);
      await writeSetting(db, lastCopied, saved[0].runId);
    }
    return [];
  };
}

export async function readDeploys(db: Database, service: string, since: number): Promise<DeployRun[]> {
  const rows = await db
    .selectFrom('deploy_runs')
    .select('run')
    .where('service', '=', service)
    .where('finished_at', '>=', since)
    .orderBy('finished_at', 'desc')
    .execute();
  return rows.map(({ run }) => JSON.parse(run) as DeployRun);
}

const question = z.object({ service: name, since: z.int().min(0) });

export const deployAnswer = (collector: Pick<Collector, 'catchUp'>): Answerer =>
  answering(deployRunsQuestion, async (db, input) => {
    const { service, since } = validate(question, input, { label: 'The question', type: 'InvalidInput' });
    await collector.catchUp('none');
    return readDeploys(db, service, since);
  });
