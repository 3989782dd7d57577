// Reading a wave's frozen plan, and approving it.
import { type Client, isGrpcDeadlineError, WorkflowUpdateRPCTimeoutOrCancelledError } from '@temporalio/client';
import { WavelockError } from '../../platform/rules/errors.js';
import { ask } from '../../platform/temporal/queries.js';
import { isRunning, unlessGone } from '../../platform/temporal/runs.js';
import { digestsOf, frozenGroups, type FrozenPlan, withoutRequest } from '../approvals/frozen-plan.js';
import { hasApproved, type PlanApproval, whyNotApprover } from '../rules/approvals.js';
import { approvePlanUpdate, frozenPlanQuery } from '../rules/messages.js';
import type { Signer } from '../rules/signed.js';
import { latestRun, readProgress, type SiteClient } from './ledgers.js';
import type { Pages } from './pages.js';

const ANSWER_TIMEOUT_MS = 90_000;

export interface ApprovalOptions {
  /** Both as they were shown to the person. */
  chain: string;
  digest: string;
  signer: Signer;
  reason?: string;
}

/** The digest is computed here, from the very records that are shown. */
export async function readFrozenPlan(site: SiteClient, pages: Pages, name: string): Promise<FrozenPlan> {
  const run = await latestRun(site, name);
  const execution = isRunning(run) ? { workflowId: run.workflowId } : run;
  const { chain, rules, inputPage, planPages } = await ask(site.client, execution, frozenPlanQuery);
  if (inputPage === undefined) {
    const why = isRunning(run) ? 'is still probing its hosts. Wait for its plan' : 'ended before it had a plan';
    throw new WavelockError('NotFound', `Wave ${name} ${why}.`);
  }
  const [input, records] = await Promise.all([pages.read(inputPage), pages.records(planPages)]);
  const { digest } = digestsOf(rules, records);
  return { wave: name, chain, digest, input, rules: withoutRequest(rules), groups: frozenGroups(rules, records) };
}

async function send(client: Client, workflowId: string, signature: string): Promise<{ refusal?: string }> {
  const sending = (): Promise<{ refusal?: string }> =>
    client.workflow.getHandle(workflowId).executeUpdate(approvePlanUpdate, { args: [signature] });
  try {
    const answer = await unlessGone(client.withDeadline(Date.now() + ANSWER_TIMEOUT_MS, sending));
    return answer ?? { refusal: 'The wave has ended.' };
  } catch (error) {
    if (!isGrpcDeadlineError(error) && !(error instanceof WorkflowUpdateRPCTimeoutOrCancelledError)) throw error;
    throw new WavelockError('NoWorker', `No worker has answered for ${workflowId}. Look whether the approval counts.`);
  }
}

/** Resolves once the worker has counted it. Approving a second time changes nothing. */
export async function approvePlan(site: SiteClient, name: string, options: ApprovalOptions): Promise<void> {
  const { chain, digest, signer, reason } = options;
  const refuse = (why: string): never => {
    throw new WavelockError('InvalidInput', `Wave ${name} was not approved. ${why}`);
  };
  const run = await latestRun(site, name);
  const approval: PlanApproval | undefined = (await readProgress(site.client, run)).planApproval;
  if (approval && (approval.chain !== chain || approval.digest !== digest)) {
    refuse('It has another plan than the one that was shown. Read it again.');
  }
  const whyNot = whyNotApprover(approval, signer.person);
  if (whyNot !== undefined && hasApproved(approval, signer.person)) return;
  if (!isRunning(run)) refuse('It has ended.');
  if (whyNot !== undefined) refuse(whyNot);
  const signature = signer.sign({ kind: 'approve-plan', chain, about: digest }, reason);
  const { refusal } = await send(site.client, run.workflowId, signature);
  if (refusal !== undefined) refuse(refusal);
}
