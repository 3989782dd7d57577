import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, type Client, QueryRejectedError, WorkflowFailedError } from '@temporalio/client';
import type { WavelockError } from '../../platform/rules/errors.js';
import { waveId } from '../../platform/rules/ids.js';
import { LastAnswers } from '../../platform/temporal/last-answers.js';
import { ask } from '../../platform/temporal/queries.js';
import { asWavelockError } from '../../platform/temporal/results.js';
import { describeRun, chainOf } from '../../platform/temporal/runs.js';
import { progressQuery } from '../rules/messages.js';
import type { Progress } from '../rules/snapshot.js';
import { probesUnderWay } from './active.js';
import { latestRun, readProgress } from './ledgers.js';

const FIRST_POLL_MS = 200;
const SLOWEST_POLL_MS = 1500;
/** A wave outlives the restart of a worker or the server, and so should a watch of it. */
const OUTAGE_MS = 45_000;
/** A wave that stands still is queried this often, which is 1,920 Actions a day. */
const QUERY_AGAIN_MS = 45_000;
/** A plan that takes longer is shown with the hosts that it waits for. */
const SLOW_PLAN_MS = 15_000;

/** Why a wave was refused. Undefined for one that ran and ended badly, which its report tells. */
function refusalOf({ cause }: WorkflowFailedError): WavelockError | undefined {
  const ran = !(cause instanceof ApplicationFailure) || cause.type === 'WaveFailed' || cause.type === 'WaveAborted';
  return ran ? undefined : asWavelockError(cause);
}

/** A reset ends a run, and goes on with its wave in a new run of the same chain. */
async function runAfterReset(client: Client, workflowId: string, runId: string): Promise<string | undefined> {
  const [watched, latest] = await Promise.all([
    describeRun(client, workflowId, runId),
    describeRun(client, workflowId),
  ]);
  const goesOn = watched && latest && latest.runId !== runId && chainOf(latest) === chainOf(watched);
  return goesOn ? latest.runId : undefined;
}

async function progressNow(client: Client, name: string, answers: LastAnswers<Progress>): Promise<Progress> {
  const workflowId = waveId(name);
  const run = await client.workflow.getHandle(workflowId).describe();
  let progress: Progress;
  try {
    progress = await answers.of(run, () => ask(client, { workflowId }, progressQuery));
  } catch (error) {
    // The server rejects queries to a workflow that is paused in Temporal.
    if (!(error instanceof QueryRejectedError)) throw error;
    return readProgress(client, await latestRun({ client, taskQueue: undefined }, name));
  }
  const plansSlowly = !progress.planned && Date.now() - Date.parse(progress.startedAt) > SLOW_PLAN_MS;
  return plansSlowly ? { ...progress, active: await probesUnderWay(client, name) } : progress;
}

/** Polls until `isEnough` or the wave's end. Throws if the run was refused, but not if the wave failed. */
export async function watchWave(
  client: Client,
  name: string,
  runId: string,
  isEnough: (progress: Progress) => boolean,
): Promise<void> {
  const workflowId = waveId(name);
  const leaving = new AbortController();
  const { signal } = leaving;
  // The SDK adds a listener for each call, and a wave may be watched for days.
  setMaxListeners(0, signal);

  const awaitEnd = async (): Promise<void> => {
    for (let watched = runId; ;) {
      try {
        await client.withAbortSignal(signal, () => client.workflow.getHandle(workflowId, watched).result());
        return;
      } catch (error) {
        const refusal = error instanceof WorkflowFailedError ? refusalOf(error) : undefined;
        if (refusal) throw refusal;
        if (error instanceof WorkflowFailedError) {
          const next = await runAfterReset(client, workflowId, watched);
          if (next === undefined) return;
          watched = next;
          continue;
        }
      }
      // The connection is lost. Polling decides when to give up.
      await sleep(SLOWEST_POLL_MS, undefined, { signal });
    }
  };
  const poll = async (): Promise<void> => {
    const answers = new LastAnswers<Progress>(QUERY_AGAIN_MS);
    let answeredAt = 0;
    for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 1.3, SLOWEST_POLL_MS)) {
      await sleep(pause, undefined, { signal });
      const progress = await client
        .withAbortSignal(signal, () => progressNow(client, name, answers))
        .catch((error: unknown) => {
          if (Date.now() - answeredAt > OUTAGE_MS) throw error;
        });
      if (progress && isEnough(progress)) return;
      if (progress) answeredAt = Date.now();
    }
  };
  try {
    await Promise.race([awaitEnd(), poll()]);
  } finally {
    leaving.abort();
  }
}
