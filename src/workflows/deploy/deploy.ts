// The workflows that a caller starts and waits for. Neither deploys anything: only the service's queue does.
import {
  ApplicationFailure,
  CancellationScope,
  condition,
  getExternalWorkflowHandle,
  isCancellation,
  setCurrentDetails,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { Arrival } from '../../deploys/rules/admission.js';
import { type DeployRun, describeRun } from '../../deploys/rules/deploy.js';
import { serviceIn } from '../../deploys/rules/inbox.js';
import { finishedSignal, withdrawSignal } from '../../deploys/rules/messages.js';
import type { AnyAnswer, Question } from '../../deploys/rules/questions.js';
import type { Inspection, InspectRequest } from '../../deploys/rules/verify.js';
import { internal } from '../../platform/rules/descriptions.js';
import { deployId } from '../../platform/rules/ids.js';
import { literal } from '../../platform/rules/markdown.js';
import { startingSchedule } from '../starting-schedule.js';
import { admitDeploy, describeService, inspectService, readDeployLog, submitDeploy } from './proxies.js';
import { reportRefusal } from './report.js';

/** A queue that is terminated tells nobody, so a request asks again, ever more rarely. Its ID keeps it one request. */
const FIRST_REMINDER_MS = 10_000;
const LAST_REMINDER_MS = 600_000;

/** Hands one request to its service's queue, and waits for the outcome. It fails, with the run as its details, if the outcome is `failed`. */
export async function deploy(input: unknown): Promise<DeployRun> {
  const { workflowId, runId, firstExecutionRunId, startTime } = workflowInfo();
  if (/^deploy(-state)?\/[^/]+$/.test(workflowId)) {
    const message = `The ID ${workflowId} belongs to the service's queue. Start "deploy" under any other ID.`;
    throw ApplicationFailure.nonRetryable(message, 'InvalidInput');
  }
  const schedule = startingSchedule();
  const run = await outcomeOf(input, {
    // A retry of this workflow is the same request.
    requestId: firstExecutionRunId,
    requestedAt: startTime.toISOString(),
    at: { workflowId, runId },
    schedule,
  }).catch(async (error: unknown) => {
    if (schedule) {
      const service = serviceIn(input) ?? schedule.id;
      await reportRefusal(service, `The deploy of ${service} that was scheduled for ${schedule.slot}`, error);
    }
    throw error;
  });
  setCurrentDetails(literal(describeRun(run)));
  if (run.outcome === 'failed') throw ApplicationFailure.nonRetryable(describeRun(run), 'Failed', run);
  return run;
}

async function outcomeOf(input: unknown, arrival: Arrival): Promise<DeployRun> {
  const answer: { run?: DeployRun } = {};
  setHandler(finishedSignal, (run) => void (answer.run = run), internal('The queue gives the outcome.'));

  const replyTo = arrival.at;
  const ticket = await admitDeploy(input, arrival);
  const queueId = deployId(ticket.service);
  setCurrentDetails(`Requested by ${literal(ticket.source)}. ${literal(queueId)} runs it, and shows what is ahead.`);
  try {
    for (let wait = FIRST_REMINDER_MS; !answer.run; wait = Math.min(wait * 2, LAST_REMINDER_MS)) {
      await submitDeploy({ ticket, replyTo });
      await condition(() => answer.run !== undefined, wait);
    }
  } catch (error) {
    if (isCancellation(error)) {
      const queue = getExternalWorkflowHandle(queueId);
      // A queue that has closed has nothing to withdraw.
      await CancellationScope.nonCancellable(() => queue.signal(withdrawSignal, ticket.requestId)).catch(
        () => undefined,
      );
    }
    throw error;
  }
  return answer.run;
}

/** Answers one question that takes a worker's config, credentials or logs. It changes nothing. */
export async function inspectDeploy(input?: InspectRequest | Question): Promise<Inspection | AnyAnswer> {
  if (typeof input?.service === 'string') {
    if ('sinceMs' in input && typeof input.sinceMs === 'number') return inspectService(input.service, input.sinceMs);
    if ('about' in input && input.about === 'log') return readDeployLog(input.service, input.job, input.from);
    if ('about' in input) return describeService(input.service, input.about);
  }
  const message = '"inspectDeploy" is started by commands such as "wavelock deploy verify".';
  throw ApplicationFailure.nonRetryable(message, 'InvalidInput');
}
