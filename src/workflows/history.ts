import { makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';

/** Far below the server's limits, because a worker that has lost a workflow replays all of it before it can answer. */
const MAX_EVENTS = 2000;
const MAX_BYTES = 4_000_000;

/** `weight` is how many times dearer than usual this workflow's events are to replay. */
export function isHistoryLong(weight = 1): boolean {
  const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength * weight > MAX_EVENTS || historySize > MAX_BYTES;
}

/** State passed as input is trusted only from the workflow's own run before. A retry or a cron repeats the caller's. */
export function isContinued(): boolean {
  const { continuedFromExecutionRunId, attempt, cronSchedule } = workflowInfo();
  return continuedFromExecutionRunId !== undefined && attempt === 1 && !cronSchedule;
}

/** The next run gets neither the memo nor the search attributes unless they are named. */
export function continueWith(state: object, workflowTaskTimeout?: number): Promise<never> {
  const { memo, typedSearchAttributes } = workflowInfo();
  const own = typedSearchAttributes.getAll().filter(({ key }) => key.name.startsWith('Wavelock'));
  return makeContinueAsNewFunc({ memo, typedSearchAttributes: own, workflowTaskTimeout })(state);
}
