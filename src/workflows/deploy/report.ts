import { isCancellation, log, metricMeter, patched } from '@temporalio/workflow';
import { type DeployRun, describeRun } from '../../deploys/rules/deploy.js';
import { messageOf } from '../../platform/rules/errors.js';
import { shortHash } from '../../platform/rules/ids.js';
import { announce } from '../notify.js';
import { lastingRunId } from '../run-id.js';

/** Logs and counts a request that has ended, and notifies if it failed. */
export async function report(run: DeployRun): Promise<void> {
  const { service, outcome, contended, source, requestId } = run;
  log[outcome === 'failed' ? 'error' : 'info']('A deploy request ended', { ...run });
  metricMeter.createCounter('wavelock_deploys_total').add(1, { service, outcome });
  if (contended) metricMeter.createCounter('wavelock_deploy_lock_contended_total').add(1, { service });
  if (outcome !== 'failed') return;
  const text = `The ${run.rollback ? 'rollback' : 'deploy'} of ${describeRun(run)}\nRequested by ${source}.`;
  await announce({ id: `deploy-${service}-${shortHash(requestId)}`, event: 'failed', service, text });
}

/** Notifies of what has no run on record, once for each `occasion`. */
export function reportTrouble(
  service: string,
  occasion: string,
  text: string,
  event: 'failed' | 'stalled' = 'failed',
): Promise<void> {
  log.error(text, { service });
  return announce({ id: `deploy-${service}-${shortHash(occasion)}`, event, service, text });
}

/** For a request that nobody waits for, and whose workflow is about to fail with `error`. */
export async function reportRefusal(service: string, subject: string, error: unknown): Promise<void> {
  if (isCancellation(error) || !patched('deploy-refusal-notifies')) return;
  await reportTrouble(service, `refused ${lastingRunId()}`, `${subject} was refused. ${messageOf(error)}`);
}
