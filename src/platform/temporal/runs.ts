// Reading workflow runs from the server, which needs no worker.
import {
  type Client,
  isGrpcServiceError,
  type WorkflowExecutionDescription,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { defaultPayloadConverter, type Payload, tsToMs } from '@temporalio/common';

const CLOSE_EVENT = 2;
const GRPC_NOT_FOUND = 5;
const RECENT_EVENTS = 50;
/** The timeout of a task that a worker had taken. */
const START_TO_CLOSE = 1;

/** Without a run ID it means the latest run. */
export interface Execution {
  workflowId: string;
  runId?: string;
}

/** Gives undefined if the run does not exist, or has closed and so takes no message. */
export async function unlessGone<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    if (isGrpcServiceError(error) && Number(error.code) === GRPC_NOT_FOUND) return undefined;
    throw error;
  }
}

export function describeRun(
  client: Client,
  id: string,
  runId?: string,
): Promise<WorkflowExecutionDescription | undefined> {
  return unlessGone(client.workflow.getHandle(id, runId).describe());
}

/** For a visibility query. It finds paused workflows too, without a word that older servers do not know. */
export const IS_OPEN =
  "ExecutionStatus NOT IN ('Completed', 'Failed', 'Canceled', 'Terminated', 'ContinuedAsNew', 'TimedOut')";

/** Narrows a visibility query to one site. Without a task queue it is left as it is. */
export const onQueue = (query: string, taskQueue: string | undefined): string =>
  taskQueue === undefined ? query : `${query} AND TaskQueue = ${quoted(taskQueue)}`;

export async function openIds(client: Client, taskQueue: string | undefined, type: string): Promise<string[]> {
  const ids = new Set<string>();
  const query = onQueue(`WorkflowType = '${type}' AND ${IS_OPEN}`, taskQueue);
  for await (const { workflowId } of client.workflow.list({ query })) ids.add(workflowId);
  return [...ids];
}

type WithStatus = { status: { name: string } } | undefined;

/** Paused in Temporal: it takes signals, but runs no task and answers no query. */
export const isPaused = (run: WithStatus): boolean => run?.status.name === 'PAUSED';

/** A paused run counts, since it keeps its ID and all that it holds. */
export const isRunning = (run: WithStatus): boolean => run?.status.name === 'RUNNING' || isPaused(run);

/** It closed without a last step of its own. */
export const wasCutShort = (run: WithStatus): boolean =>
  run?.status.name === 'TERMINATED' || run?.status.name === 'TIMED_OUT';

export const chainOf = (run: WorkflowExecutionDescription): string =>
  run.raw.workflowExecutionInfo?.firstRunId || run.runId;

export function decodeFirst<T>(payloads: { payloads?: Payload[] | null } | null | undefined): T | undefined {
  const [first] = payloads?.payloads ?? [];
  return first ? defaultPayloadConverter.fromPayload<T>(first) : undefined;
}

type History = Awaited<ReturnType<Client['workflowService']['getWorkflowExecutionHistory']>>['history'];
type HistoryEvent = NonNullable<NonNullable<History>['events']>[number];

export async function eventOf(
  client: Client,
  which: 'first' | 'last',
  execution: Execution,
): Promise<HistoryEvent | undefined> {
  const filter = which === 'first' ? { maximumPageSize: 1 } : { historyEventFilterType: CLOSE_EVENT };
  const request = { namespace: client.options.namespace, execution, ...filter };
  return (await unlessGone(client.workflowService.getWorkflowExecutionHistory(request)))?.history?.events?.[0];
}

/**
 * Whether a worker has a task of the run, or one has ended since then, going by its latest events. The task of a worker
 * that has died ends by its timeout, and only then can another worker answer.
 */
export async function wasWorkedOnSince(
  client: Client,
  { workflowId, runId }: Execution,
  since: number,
): Promise<boolean> {
  const { history } = await client.workflowService.getWorkflowExecutionHistoryReverse({
    namespace: client.options.namespace,
    execution: { workflowId, runId },
    maximumPageSize: RECENT_EVENTS,
  });
  const events = history?.events ?? [];
  if (events[0]?.workflowTaskStartedEventAttributes) return true;
  const endedTasks = events.filter(
    (it) =>
      it.workflowTaskCompletedEventAttributes ??
      Number(it.workflowTaskTimedOutEventAttributes?.timeoutType) === START_TO_CLOSE,
  );
  return endedTasks.some(({ eventTime }) => tsToMs(eventTime) >= since);
}

/** A text inside a visibility query. IDs hold no quotes or backslashes, since ids.ts escapes them. */
export const quoted = (id: string): string => `'${id.replace(/['\\]/g, '')}'`;
