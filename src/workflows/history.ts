import { workflowInfo } from '@temporalio/workflow';

/** Far below the server's limits, because a worker that has lost a workflow replays all of it before it can answer. */
const MAX_EVENTS = 2000;
const MAX_BYTES = 4_000_000;

export function isHistoryLong(): boolean {
  const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > MAX_EVENTS || historySize > MAX_BYTES;
}

/** State passed as input is trusted only from the workflow's own run before. */
export const isContinued = (): boolean => workflowInfo().continuedFromExecutionRunId !== undefined;
