import { workflowInfo } from '@temporalio/workflow';
import { keepsIdsOverReset } from './released.js';

/**
 * The run's ID, for use in the ID of a child workflow. A reset gives a run another `runId`, and a history that names a
 * child after the old one would no longer replay.
 */
export function lastingRunId(): string {
  const { originalExecutionRunId, runId } = workflowInfo();
  // Asked also where the two are equal, since a reset to after this point needs the marker.
  return keepsIdsOverReset() ? originalExecutionRunId : runId;
}
