// A queue closes when idle, so it leaves its state in the input of another workflow, whose fixed ID finds the latest.
import {
  type ChildWorkflowHandle,
  condition,
  getExternalWorkflowHandle,
  setHandler,
  sleep,
  startChild,
} from '@temporalio/workflow';
import { internal } from '../../platform/rules/descriptions.js';
import { type DeployState, deployStateId, mustOutlastRetention } from '../../deploys/rules/deploy.js';
import { supersededSignal } from '../../deploys/rules/messages.js';
import { wasReset } from './reset.js';

const RETRY_MS = 200;
const LONGEST_RETRY_MS = 30_000;

/** Holds a state. With a pause or a version that was rolled back in it, it stays open. */
export async function deployState(state?: DeployState): Promise<void> {
  let superseded = false;
  setHandler(supersededSignal, () => void (superseded = true), internal('A newer state needs this ID.'));
  await condition(() => superseded || !state || !mustOutlastRetention(state));
}

/** Children start in order and once each, which an activity on a frozen worker would not guarantee. */
export function stateSaver(service: string): (state: DeployState) => Promise<void> {
  const workflowId = deployStateId(service);
  // The last child, if it closes by itself. Its ID is free only then; one that stays open has to be told.
  let closing: ChildWorkflowHandle<typeof deployState> | undefined;
  return async (state) => {
    await closing?.result().catch(() => undefined);
    for (let wait = RETRY_MS; ; wait = Math.min(wait * 2, LONGEST_RETRY_MS)) {
      // What a queue knew at its reset point must not replace what it has saved since. This wait ends with the run.
      if (wasReset()) await condition(() => false);
      try {
        const child = await startChild(deployState, {
          workflowId,
          args: [state],
          parentClosePolicy: 'ABANDON',
          cancellationType: 'ABANDON',
          staticSummary: `The deploy history of ${service}${state.pause ? ', and its pause' : ''}`,
        });
        closing = mustOutlastRetention(state) ? undefined : child;
        return;
      } catch (error) {
        if (!(error instanceof Error && error.name === 'WorkflowExecutionAlreadyStartedError')) throw error;
      }
      // This fails if it has closed in the meantime, which is as good.
      await getExternalWorkflowHandle(workflowId)
        .signal(supersededSignal)
        .catch(() => undefined);
      await sleep(wait);
    }
  };
}
