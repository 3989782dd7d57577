// Asking workflows, which needs a worker.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, isGrpcDeadlineError, isGrpcServiceError, QueryRejectedError } from '@temporalio/client';
import type { QueryDefinition } from '@temporalio/common';
import { WavelockError } from '../rules/errors.js';
import { type Execution, unlessGone, wasWorkedOnSince } from './runs.js';

const QUERY_TIMEOUT_MS = 20_000;
const ASK_AGAIN_MS = 200;
const GRPC_FAILED_PRECONDITION = 9;
/** How often a query is sent to a workflow that a worker is busy with. */
const ROUNDS = 4;

async function askUntilDeadline<T, Args extends unknown[]>(
  client: Client,
  { workflowId, runId }: Execution,
  query: QueryDefinition<T, Args>,
  args: Args,
): Promise<{ kind: 'answered'; answer: T } | { kind: 'no-worker' | 'timed-out' }> {
  const handle = client.workflow.getHandle(workflowId, runId);
  for (const deadline = Date.now() + QUERY_TIMEOUT_MS; ; await sleep(ASK_AGAIN_MS)) {
    try {
      return { kind: 'answered', answer: await client.withDeadline(deadline, () => handle.query(query, ...args)) };
    } catch (error) {
      if (isGrpcDeadlineError(error)) return { kind: 'timed-out' };
      const cause = (error as Error).cause;
      if (!isGrpcServiceError(cause) || Number(cause.code) !== GRPC_FAILED_PRECONDITION) throw error;
      // A task fails when a message arrives just as its workflow continues as new, and its next attempt mends that.
      if (!/Task in failed state/.test(cause.message) || Date.now() >= deadline) return { kind: 'no-worker' };
    }
  }
}

/** A query that says so when no worker answers. Without a run ID it asks the latest run. */
export async function ask<T, Args extends unknown[]>(
  client: Client,
  execution: Execution,
  query: QueryDefinition<T, Args>,
  ...args: Args
): Promise<T> {
  for (let round = 1; round <= ROUNDS; round++) {
    const askedAt = Date.now();
    const reply = await askUntilDeadline(client, execution, query, args);
    if (reply.kind === 'answered') return reply.answer;
    // A query waits behind its workflow's tasks, so a busy worker can be late without being gone.
    if (reply.kind === 'no-worker' || !(await wasWorkedOnSince(client, execution, askedAt))) break;
  }
  const remedy = 'Run "wavelock worker"; it then goes on.';
  throw new WavelockError('NoWorker', `No worker answers for ${execution.workflowId}. ${remedy}`);
}

const forOpenOnly = ({ connection, options: { namespace } }: Client): Client =>
  new Client({ connection, namespace, workflow: { queryRejectCondition: 'NOT_OPEN' } });

/** Gives undefined if the workflow has closed or does not exist. */
export async function askIfOpen<T>(
  client: Client,
  workflowId: string,
  query: QueryDefinition<T>,
): Promise<T | undefined> {
  try {
    return await unlessGone(ask(forOpenOnly(client), { workflowId }, query));
  } catch (error) {
    if (error instanceof QueryRejectedError) return undefined;
    throw error;
  }
}

/** Gives undefined unless the workflow is open and answers in that time. */
export function askWithin<T>(
  ms: number,
  client: Client,
  workflowId: string,
  query: QueryDefinition<T>,
): Promise<T | undefined> {
  const handle = forOpenOnly(client).workflow.getHandle(workflowId);
  return client.withDeadline(Date.now() + ms, () => handle.query(query)).catch(() => undefined);
}
