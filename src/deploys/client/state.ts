// Reads what a service's queue remembers. It needs no worker.
import type { Client } from '@temporalio/client';
import type { Payload } from '@temporalio/common';
import { z } from 'zod';
import { WavelockError } from '../../platform/rules/errors.js';
import { deployId } from '../../platform/rules/ids.js';
import { describeRun, eventOf, type Execution, isRunning } from '../../platform/temporal/runs.js';
import { otherSitesService } from '../rules/admission.js';
import { type DeployState, deployStateId, emptyDeployState } from '../rules/deploy.js';

const request = z.object({ requestId: z.string() });
/** As much as a queue would otherwise stumble over, again and again. */
const outline = z.object({
  format: z.literal(1),
  runs: z.array(request),
  waiting: z.array(request),
  running: z.object({ ticket: request, attemptsLeft: z.number() }).optional(),
  handled: z.array(z.string()),
  good: z.array(z.string()).optional(),
  seen: z.array(z.string()).optional(),
  failing: z.array(z.string()).optional(),
  rolledBack: z.array(z.object({ version: z.string() })).optional(),
});

function stateIn(client: Client, input: Payload): DeployState | undefined {
  try {
    const state = client.options.loadedDataConverter.payloadConverter.fromPayload<DeployState>(input);
    return outline.safeParse(state).success ? state : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined for a run that is gone, or holds no state. */
export async function stateOfRun(client: Client, { workflowId, runId }: Execution): Promise<DeployState | undefined> {
  const started = await eventOf(client, 'first', { workflowId, runId });
  const input = started?.workflowExecutionStartedEventAttributes?.input?.payloads?.[0];
  return input && stateIn(client, input);
}

/** A queue that starts on a state which it cannot read fails, and tells no caller. One that runs has read its own. */
export async function requireUsableState(client: Client, service: string): Promise<void> {
  if (!isRunning(await describeRun(client, deployId(service)))) await readDeployState(client, service);
}

/**
 * The state is the input of the latest `deploy-state/<service>`, which unlike a search is never out of date.
 * With `taskQueue`, another site's state is refused.
 */
export async function readDeployState(client: Client, service: string, taskQueue?: string): Promise<DeployState> {
  const workflowId = deployStateId(service);
  const run = await describeRun(client, workflowId);
  if (!run) return emptyDeployState();
  if (taskQueue !== undefined && run.taskQueue !== taskQueue)
    throw otherSitesService(service, run.taskQueue, taskQueue);
  const state = await stateOfRun(client, run);
  if (state) return state;
  const remedy = 'Upgrade wavelock; or, if someone started that workflow by hand, delete it.';
  throw new WavelockError('Failed', `The workflow ${workflowId} holds no state that this version can read. ${remedy}`);
}
