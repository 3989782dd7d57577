// A run under any other ID starts `wave/<name>` and stands in for it, so that the name alone decides what is a duplicate.
import {
  ApplicationFailure,
  CancellationScope,
  type ChildWorkflowHandle,
  setCurrentDetails,
  setHandler,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { type Action, ACTIONS, readSteering, type Steering } from '../../patching/rules/decisions.js';
import {
  decisionDescriptions,
  decisionSignals,
  forwardedStatusQuery,
  type PatchingWorkflows,
} from '../../patching/rules/messages.js';
import { WAVE_TASK_MS } from '../../patching/rules/wave.js';
import type { Snapshot } from '../../patching/rules/snapshot.js';
import { namesFile } from '../../patching/rules/wave-files.js';
import { waveId } from '../../platform/rules/ids.js';
import { literal, workflowLink } from '../../platform/rules/markdown.js';
import { unwrapped } from '../failures.js';
import { tell } from '../tell.js';

async function startUnderItsName(wave: string, input: object): Promise<ChildWorkflowHandle<PatchingWorkflows['wave']>> {
  try {
    return await startChild<PatchingWorkflows['wave']>('wave', {
      workflowId: waveId(wave),
      args: [input],
      parentClosePolicy: 'ABANDON',
      workflowTaskTimeout: WAVE_TASK_MS.usual,
      workflowIdReusePolicy: 'retry' in input ? 'ALLOW_DUPLICATE' : 'ALLOW_DUPLICATE_FAILED_ONLY',
      staticSummary: `Wave ${literal(wave, 100)}`,
    });
  } catch (error) {
    if ((error as Error).name !== 'WorkflowExecutionAlreadyStartedError') throw error;
    const how = namesFile(input) ? ', with "name" beside "file"' : '';
    const message = `Wave ${wave} is running or has succeeded. Give this one a new name${how}.`;
    throw ApplicationFailure.nonRetryable(message, 'Duplicate');
  }
}

async function passOn(workflowId: string, action: Action, steering: Steering): Promise<void> {
  await CancellationScope.nonCancellable(() => tell(workflowId, decisionSignals[action], steering));
}

/** With `gate`, an approval that names no ring is for that one. */
export function passOnDecisions(workflowId: string, gate?: number): void {
  const meant = (action: Action, payload: Steering): Steering => {
    if (action !== 'approve' || gate === undefined) return payload;
    const steering = readSteering(action, payload);
    // JSON would turn a ring that is no number into none at all.
    return steering.ring === undefined ? { ...steering, ring: gate } : payload;
  };
  for (const action of ACTIONS) {
    setHandler(decisionSignals[action], (payload) => passOn(workflowId, action, meant(action, payload)), {
      description: decisionDescriptions[action],
    });
  }
}

export function passOnCancellation(wave: string, cancelRequested: Promise<never>): void {
  const reason = `${wave} was cancelled in Temporal`;
  cancelRequested.catch(() => passOn(waveId(wave), 'abort', { reason }));
}

export function forward(wave: string, input: object): Promise<Snapshot> {
  const workflowId = waveId(wave);
  const { cancelRequested } = CancellationScope.current();
  // A query handler cannot wait for another workflow, so this one says where to ask.
  setHandler(forwardedStatusQuery, () => ({ wave, workflowId }), {
    description: 'The ID of the wave that this run has started.',
  });
  return CancellationScope.nonCancellable(async () => {
    const child = await startUnderItsName(wave, input);
    // Signals that came earlier have been kept for these handlers.
    passOnDecisions(workflowId);
    const link = workflowLink('Its progress is here', workflowInfo().namespace, workflowId, child.firstExecutionRunId);
    setCurrentDetails(`This run has started ${literal(workflowId)}, and passes signals on to it.\n\n${link}.`);
    passOnCancellation(wave, cancelRequested);
    return unwrapped(child.result());
  });
}
