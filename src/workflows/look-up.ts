import { ApplicationFailure, proxyActivities } from '@temporalio/workflow';
import type { RecordActivities } from '../activities/records.js';
import type { AnswerPage, LookUp } from '../records/rules/questions.js';
import { unwrapped } from './failures.js';

/** Someone is waiting, so an outage is reported and not waited out. */
const records = proxyActivities<RecordActivities>({
  startToCloseTimeout: '10m',
  heartbeatTimeout: '1m',
  retry: { initialInterval: '300ms', maximumAttempts: 2 },
});

/** `look-up/<question>/<random>`: one page of an answer from the records. */
export async function lookUp(request: unknown): Promise<Partial<AnswerPage>> {
  if (typeof request !== 'object' || request === null) {
    throw ApplicationFailure.nonRetryable('"lookUp" is started by wavelock\'s clients, not by hand.', 'InvalidInput');
  }
  return unwrapped(records.lookUp(request as LookUp));
}
