// Turns the signals of a deploy queue into messages. Handlers only append, so the queue's loop alone changes its state.
import { log, setHandler, uuid4, workflowInfo } from '@temporalio/workflow';
import { isForOtherSite, isSmall, isSubmissionFor, type Message, pauseRequestIn } from '../../deploys/rules/inbox.js';
import {
  pauseSignal,
  requestSignal,
  resumeSignal,
  submitSignal,
  withdrawSignal,
} from '../../deploys/rules/messages.js';
import { internal } from '../../platform/rules/descriptions.js';
import { isoTime } from '../../platform/rules/duration.js';

/** Signals that came before this call are handled in the order of the handlers below, so that order must stay. */
export function openInbox(service: string, inbox: Message[]): void {
  const { workflowId, runId, taskQueue } = workflowInfo();
  const isOurs = (payload: unknown): boolean => {
    if (!isForOtherSite(taskQueue, payload)) return true;
    log.warn("A signal that was meant for another task queue's site was dropped", { service });
    return false;
  };
  const who = JSON.stringify({ by: 'your name', reason: 'why', taskQueue });
  // Its number finds a signal in this run's history, which says who sent it.
  let requests = 0;
  setHandler(
    requestSignal,
    (input) => {
      const at = { workflowId, runId, signal: requests++ };
      const arrival = { requestId: uuid4(), requestedAt: isoTime(Date.now()), at, service };
      inbox.push({ kind: 'request', input: isSmall(input) ? input : 'too long', arrival });
    },
    { description: 'Ask for a deploy: {"service": NAME, "version"?: TEXT}' },
  );
  setHandler(
    submitSignal,
    (submission) => {
      if (isSubmissionFor(service, submission) && isOurs(submission)) inbox.push({ ...submission, kind: 'submit' });
    },
    internal('A "deploy" workflow hands in its request.'),
  );
  setHandler(
    withdrawSignal,
    (requestId) => {
      if (isSmall(requestId)) inbox.push({ kind: 'withdraw', requestId });
    },
    internal('A "deploy" workflow was cancelled.'),
  );
  setHandler(
    pauseSignal,
    (payload) => {
      if (isOurs(payload)) inbox.push({ kind: 'pause', request: pauseRequestIn(payload) });
    },
    { description: `Start no more deploys: ${who}` },
  );
  setHandler(
    resumeSignal,
    (payload) => {
      if (isOurs(payload)) inbox.push({ kind: 'resume', request: pauseRequestIn(payload) });
    },
    { description: `Allow deploys again: ${who}` },
  );
}
