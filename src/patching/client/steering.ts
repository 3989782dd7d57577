// Decisions about a running wave. A signal cannot be refused, so what a wave would ignore is refused here.
import { provenance } from '../../platform/provenance.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { ask } from '../../platform/temporal/queries.js';
import { isRunning } from '../../platform/temporal/runs.js';
import { ONLY_RING_GATES } from '../rules/approvals.js';
import { requireAttempt } from '../rules/attempts.js';
import { type Action, isRepeatedApproval, readSteering, type Steering } from '../rules/decisions.js';
import { decisionSignals, progressQuery, whyQuery } from '../rules/messages.js';
import { type Signer, steeringAct } from '../rules/signed.js';
import type { Progress } from '../rules/snapshot.js';
import { latestRun, type SiteClient } from './ledgers.js';

function gateFor({ wave, status, ring, gates, decisions, planned, waiting }: Progress, asked?: number): number {
  const approval = decisions.findLast((it) => it.action === 'approve' && (asked === undefined || it.ring === asked));
  const waits = waiting.some(({ kind }) => kind === 'gate') && !isRepeatedApproval(decisions, Date.now());
  if (asked === undefined ? waits : planned && gates.includes(asked) && !approval) return asked ?? ring;
  if (asked === undefined && waiting.some(({ kind }) => kind === 'approval')) {
    throw new WavelockError('InvalidInput', `Wave ${wave} waits for an approval of its plan. ${ONLY_RING_GATES}`);
  }
  if (approval) {
    const which = `Ring ${approval.ring} of ${wave} was approved at ${approval.at}${approval.by ? ` by ${approval.by}` : ''}`;
    const hint = asked === undefined ? ' To approve another ring, name it with --ring.' : '';
    throw new WavelockError('Duplicate', `${which}.${hint}`);
  }
  const choices = planned
    ? `Its rings with a gate: ${gates.join(', ') || 'none'}; name one with --ring`
    : 'Wait for its plan';
  throw new WavelockError('InvalidInput', `Wave ${wave} is ${status}, and has no such gate waiting. ${choices}.`);
}

/** An approval and a skip are checked by the wave's worker first, and must not seem to stand if none has answered. */
function nothingWasSent(error: unknown): never {
  if (!(error instanceof WavelockError) || error.type !== 'NoWorker') throw error;
  throw new WavelockError('NoWorker', 'No worker answers, so nothing was done. Run "wavelock worker", and try again.');
}

/**
 * Pause, resume and abort need no worker: they are on record at once, and a worker reads them before it goes on.
 * Without `by`, the CI run or the user and machine go on record. A skip names its host by the key.
 * An approval with `attempt` is refused unless that is the start of the wave's latest attempt.
 */
export async function steer(
  site: SiteClient,
  action: Action,
  name: string,
  { signer, attempt, ...steering }: Steering & { signer?: Signer; attempt?: string },
): Promise<Steering> {
  const { client } = site;
  const run = await latestRun(site, name);
  const { workflowId } = run;
  if (!isRunning(run))
    throw new WavelockError('InvalidInput', `Wave ${name} has ended. See "wavelock wave status ${name}".`);
  const message = { ...steering, by: signer?.person.name ?? steering.by ?? provenance() };
  if (action === 'approve') {
    const progress = await ask(client, { workflowId }, progressQuery).catch(nothingWasSent);
    requireAttempt(progress, attempt);
    message.ring = gateFor(progress, steering.ring);
  }
  if (
    action === 'skip' &&
    (await ask(client, { workflowId }, whyQuery, steering.host as string).catch(nothingWasSent)) === null
  ) {
    if ((await ask(client, { workflowId }, progressQuery)).planned) {
      throw new WavelockError(
        'InvalidInput',
        `Wave ${name} has nothing left to do on ${steering.host}, so there is nothing to skip.`,
      );
    }
  }
  // A run that has yet to note its chain is the first of it.
  const chain = (run.memo?.chain as string | undefined) ?? run.runId;
  // Over the message as the wave will read it.
  const signature = signer?.sign(steeringAct(chain, action, readSteering(action, message)));
  await client.workflow.getHandle(workflowId).signal(decisionSignals[action], { ...message, signature });
  return message;
}
