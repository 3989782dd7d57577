// deploy/<service>: the run lock. It has no timer, and is free only when the attempt that holds it is known to be over.
import { ApplicationFailure, CancellationScope, condition, continueAsNew, workflowInfo } from '@temporalio/workflow';
import type { Message } from '../../deploys/rules/inbox.js';
import { deployId } from '../../platform/rules/ids.js';
import { lastingRunId } from '../run-id.js';
import { openInbox } from './inbox.js';
import { loadDeployState } from './proxies.js';
import { reportRefusal, reportTrouble } from './report.js';
import { type Carried, startOver, wasReset } from './reset.js';
import { RunLock } from './run-lock.js';

/** A queue with nothing to do closes after this time. The next request starts it again. */
const IDLE_MS = 3000;
/** Messages handled between two saves. */
const BATCH = 50;
/** Messages that fit in the input of the next run. */
const MAX_CARRIED = 300;
const MAX_HISTORY_EVENTS = 1000;

/** Callers pass no input. A run that continues another gets the messages that were not handled yet. */
export async function deployQueue(carried?: Carried): Promise<void> {
  const { workflowId, continuedFromExecutionRunId } = workflowInfo();
  const service = /^deploy\/([A-Za-z0-9][\w.+-]{0,99})$/.exec(workflowId)?.[1];
  if (!service) {
    const message = `"deployQueue" is the lock only under the ID deploy/<service>, so ${workflowId} does nothing.`;
    throw ApplicationFailure.nonRetryable(message, 'InvalidInput');
  }
  // Anyone can start this workflow with an input, so only that of its own run before counts.
  const continued = continuedFromExecutionRunId && Array.isArray(carried?.inbox) ? carried : undefined;
  const inbox = continued?.inbox ?? [];
  openInbox(service, inbox);
  await Promise.race([serve(service, inbox, continued), CancellationScope.nonCancellable(() => condition(wasReset))]);
  if (wasReset()) await startOver(inbox);
}

async function serve(service: string, inbox: Message[], continued: Carried | undefined): Promise<void> {
  const state = await loadDeployState(service).catch(async (error: unknown) => {
    await reportRefusal(service, `What was sent to ${deployId(service)}`, error);
    throw error;
  });
  const lock = new RunLock(service, state);
  if (!continued || continued.afterReset) lock.takeOver();
  if (continued?.afterReset) {
    const effect = 'It goes on from its saved state. Requests that it had not started are dropped; send them again.';
    await reportTrouble(service, `reset ${lastingRunId()}`, `${deployId(service)} was reset. ${effect}`);
  }

  while (!wasReset()) {
    await lock.receive(inbox.splice(0, BATCH));
    await lock.advance();
    await lock.commit();
    if (wasReset()) return;

    const { historyLength, continueAsNewSuggested } = workflowInfo();
    if ((continueAsNewSuggested || historyLength > MAX_HISTORY_EVENTS) && inbox.length <= MAX_CARRIED) {
      // A running job is not disturbed: the next run rejoins it.
      await continueAsNew<typeof deployQueue>({ inbox: [...lock.callers.asMessages(), ...inbox] });
    }
    const hasWork = (): boolean => inbox.length > 0 || lock.attemptEnded;
    await (lock.isFree ? condition(hasWork, IDLE_MS) : condition(hasWork));
    if (!hasWork()) return;
  }
}
