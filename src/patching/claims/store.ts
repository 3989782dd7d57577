// Starting, reading and closing claims. None of it needs a workflow task: a claim sleeps on the server, and is closed
// by a termination that is pinned to its run and carries the outcome.
import { type Client, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { defaultPayloadConverter, type SearchAttributePair } from '@temporalio/common';
import type { Author } from '../../hosts/rules/facts.js';
import { claimId, waveId } from '../../platform/rules/ids.js';
import { chainOf, decodeFirst, describeRun, eventOf, isRunning, unlessGone } from '../../platform/temporal/runs.js';
import type { Claim, ClaimRun, Closing, Holder } from '../rules/claim.js';
import type { PatchingWorkflows } from '../rules/messages.js';

/** Hides the round trips to a distant cluster for a host that has hundreds of patches. */
export const CLAIMS_AT_ONCE = 16;

export interface FoundClaim {
  run: ClaimRun;
  claim: Claim;
  /** Tells the sites of one namespace apart. */
  taskQueue: string;
  open: boolean;
  closedAt?: number;
}

/** The server lets only one of several such starts succeed. The others get undefined. */
export async function startClaim(
  client: Client,
  claim: Claim,
  options: { taskQueue: string; typedSearchAttributes: SearchAttributePair[] },
): Promise<ClaimRun | undefined> {
  const workflowId = claimId(claim.host, claim.patch);
  try {
    const { firstExecutionRunId } = await client.workflow.start<PatchingWorkflows['claim']>('claim', {
      ...options,
      workflowId,
      args: [claim],
      memo: { claim },
      startDelay: '1d',
      staticSummary: `Claimed by wave ${claim.holder.wave}`,
    });
    return { workflowId, runId: firstExecutionRunId };
  } catch (error) {
    if (error instanceof WorkflowExecutionAlreadyStartedError) return undefined;
    throw error;
  }
}

/** The latest claim on a target, open or closed, unless `runId` names an earlier one. */
export async function findClaim(
  client: Client,
  host: string,
  key: string,
  runId?: string,
): Promise<FoundClaim | undefined> {
  const workflowId = claimId(host, key);
  const found = await describeRun(client, workflowId, runId);
  if (!found) return undefined;
  // Anyone can start a workflow under a claim's ID. One that names no wave counts as a claim that has expired.
  const nobody: Holder = { wave: 'unknown', chain: found.runId, startedAt: 0, lease: 0 };
  const stray: Claim = { host, patch: key, holder: nobody, claimedAt: found.startTime.toISOString() };
  const claim = (found.memo?.claim as Claim | undefined) ?? stray;
  return {
    run: { workflowId, runId: found.runId },
    claim,
    taskQueue: found.taskQueue,
    open: isRunning(found),
    closedAt: found.closeTime?.getTime(),
  };
}

/** Undefined for a claim that closed by itself, or that a person terminated. */
export async function closingOf(client: Client, run: ClaimRun): Promise<Closing | undefined> {
  const event = await eventOf(client, 'last', run);
  return decodeFirst<Closing>(event?.workflowExecutionTerminatedEventAttributes?.details);
}

function reasonFor(closing: Closing): string {
  if (closing.kind === 'settled') return `Settled by wave ${closing.by.wave}: ${closing.result.outcome}`;
  return closing.kind === 'taken'
    ? `Taken by wave ${closing.steal.to}: ${closing.steal.why}`
    : 'Released, not attempted';
}

/** Does nothing if that run has closed already, whoever holds the target by now. */
export async function closeClaim(client: Client, run: ClaimRun, closing: Closing): Promise<void> {
  await unlessGone(
    client.workflowService.terminateWorkflowExecution({
      namespace: client.options.namespace,
      identity: client.options.identity,
      workflowExecution: run,
      reason: reasonFor(closing),
      details: { payloads: [defaultPayloadConverter.toPayload(closing)] },
    }),
  );
}

/** Fills in `expiresAt`. It asks once for each wave, so make a new one for each piece of work. */
export function leaseReader(client: Client): (holder: Holder) => Promise<Holder> {
  const ends = new Map<string, Promise<number | undefined>>();
  return async (holder) => {
    if (!ends.has(holder.chain)) ends.set(holder.chain, endOfChain(client, holder));
    const end = await ends.get(holder.chain);
    return { ...holder, expiresAt: end === undefined ? undefined : end + holder.lease };
  };
}

/** When a wave's chain of runs closed, or undefined while it runs. One that is past retention closed at 0. */
async function endOfChain(client: Client, { wave, chain }: Author): Promise<number | undefined> {
  const workflowId = waveId(wave);
  const latest = await describeRun(client, workflowId);
  if (latest && chainOf(latest) === chain) return isRunning(latest) ? undefined : (latest.closeTime?.getTime() ?? 0);
  // The name has been run again since, so walk the old chain to its end.
  for (let runId = chain; ;) {
    const event = await eventOf(client, 'last', { workflowId, runId });
    const next = event?.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
    if (!next) return Number(event?.eventTime?.seconds ?? 0) * 1000;
    runId = next;
  }
}
