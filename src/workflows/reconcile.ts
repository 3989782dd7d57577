import type { ReconcileResult } from '../model/reconcile/result.js';
import { remote } from './proxies.js';
import { unwrapped } from './failures.js';
import { workflowInfo } from '@temporalio/workflow';

/** `reconcile/<wave>`, or any ID: compares what waves recorded with the hosts' own journals. Takes `{waves?, since?}`. */
export function reconcile(input: unknown): Promise<ReconcileResult> {
  return unwrapped(remote.reconcileWaves(input ?? {}, workflowInfo().firstExecutionRunId));
}
