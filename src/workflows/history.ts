import { makeContinueAsNewFunc, workflowInfo } from '@temporalio/workflow';

/** Far below the server's limits, because a worker that has lost a workflow replays all of it before it can answer. */
const MAX_EVENTS = 2000;
const MAX_BYTES = 4_000_000;

export function isHistoryLong(): boolean {
  const { historyLength, historySize, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > MAX_EVENTS || historySize > MAX_BYTES;
}

/** State passed as input is trusted only from the workflow's own run before. */
export const isContinued = (): boolean => workflowInfo().continuedFromExecutionRunId !== undefined;

/** The next run gets neither the memo nor the search attributes unless they are named. */
export function continueWith(state: object): Promise<never> {
  const { memo, typedSearchAttributes } = workflowInfo();
  const own = typedSearchAttributes.getAll().filter(({ key }) => key.name.startsWith('Wavelock'));
  return makeContinueAsNewFunc({ memo, typedSearchAttributes: own })(state);
}
