// Requests deploys, pauses them and reads their history.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { provenance } from '../../platform/provenance.js';
import { messageOf, WavelockError } from '../../platform/rules/errors.js';
import { makeId } from '../../platform/rules/ids.js';
import { PICK_UP_MS, resultOf } from '../../platform/temporal/results.js';
import { parseDeployRequest } from '../request.js';
import type { DeployRequest, DeployRun, DeployState, Pause, PauseRequest, RolledBack } from '../rules/deploy.js';
import { type DeployWorkflows, pauseSignal, resumeSignal } from '../rules/messages.js';
import { LogReader } from './logs.js';
import { requireOwnService } from './owner.js';
import { signalQueue } from './queue.js';
import { requireUnpaused, stallOf } from './stall.js';
import { readDeployState } from './state.js';

const POLL_MS = 150;
/** A queue that is terminated or reset loses what it had not read. */
const SEND_AGAIN_MS = 5000;

/**
 * Waits for the outcome. Every outcome is a result, `failed` too; a request that cannot be taken is an error.
 * `onOutput` gets what its commands print, less secrets, in whole lines.
 */
export async function runDeploy(
  client: Client,
  taskQueue: string,
  input: DeployRequest,
  onOutput?: (lines: string) => void,
): Promise<DeployRun> {
  const request = parseDeployRequest({ ...input, source: input.source ?? provenance() });
  await requireOwnService(client, { taskQueue, service: request.service });
  const handle = await client.workflow.start<DeployWorkflows['deploy']>('deploy', {
    workflowId: makeId('deploy-run', request.service, randomUUID()),
    taskQueue,
    args: [request],
    staticSummary: `${request.rollback ? 'Roll back' : 'Deploy'} ${request.service}`,
  });
  const outcome = resultOf(client, taskQueue, handle, ({ details }) => details?.[0] as DeployRun | undefined);
  if (!onOutput) return outcome;

  const reader = new LogReader(client, { taskQueue, service: request.service }, onOutput);
  const ended = new AbortController();
  const following = reader.follow(request.requestId ?? handle.firstExecutionRunId, ended.signal);
  const run = await outcome.finally(() => ended.abort());
  await following;
  // The outcome stands, whatever becomes of its log.
  await reader
    .finish(run.attempts ?? [])
    .catch((error: unknown) => onOutput(`--- The rest of the log is missing: ${messageOf(error)}\n`));
  return run;
}

export interface DeployHistory {
  /** The latest 200, newest first. */
  runs: DeployRun[];
  /** Requests without an outcome yet. The first holds the lock. */
  pending: {
    requestId: string;
    source: string;
    requestedAt: string;
    version?: string;
    slot?: string;
    rollback?: boolean;
  }[];
  paused: Pause | null;
  /** The versions that only a request which names them deploys, newest first. */
  rolledBack?: RolledBack[];
  /** Why requests stand still, if it is not for an ordinary deploy. */
  stalled?: string;
}

export function historyOf({ runs, running, waiting, pause, rolledBack }: DeployState): DeployHistory {
  const pending = [...(running ? [running.ticket] : []), ...waiting].map(
    ({ requestId, source, requestedAt, version, slot, rollback }) => ({
      requestId,
      source,
      requestedAt,
      version,
      slot,
      rollback,
    }),
  );
  return { runs, pending, paused: pause ?? null, ...(rolledBack && { rolledBack }) };
}

/** Needs no worker. A caller that knows its `taskQueue` gets no answer from another site's service. */
export async function deployHistory(client: Client, service: string, taskQueue?: string): Promise<DeployHistory> {
  const history = historyOf(await readDeployState(client, service, taskQueue));
  const stalled = await stallOf(client, service);
  return stalled ? { ...history, stalled } : history;
}

type Control = (client: Client, taskQueue: string, service: string, why?: PauseRequest) => Promise<DeployHistory>;

const control =
  (signal: typeof pauseSignal): Control =>
  async (client, taskQueue, service, { by = provenance(), reason, requestId = randomUUID() } = {}) => {
    parseDeployRequest({ service, requestId });
    let sentAt = 0;
    for (const deadline = Date.now() + PICK_UP_MS; Date.now() < deadline; await sleep(POLL_MS)) {
      if (Date.now() - sentAt > SEND_AGAIN_MS) {
        sentAt = Date.now();
        await signalQueue(client, { taskQueue, service }, signal, { by, reason, requestId });
        await requireUnpaused(client, service, `The ${signal.name} takes effect then.`);
      }
      const state = await readDeployState(client, service, taskQueue);
      if (state.handled.includes(requestId)) return historyOf(state);
    }
    const cause = `No worker answers on the task queue "${taskQueue}".`;
    throw new WavelockError('NoWorker', `${cause} The ${signal.name} takes effect once "wavelock worker" runs.`);
  };

/** Returns once the pause is on record. Waiting requests end as `paused`; a deploy that is running finishes. */
export const pauseDeploys = control(pauseSignal);
export const resumeDeploys = control(resumeSignal);
