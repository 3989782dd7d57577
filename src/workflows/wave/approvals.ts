// Four eyes: a wave leaves guarded hosts alone until its plan is approved, and claims them then.
import { condition, setHandler, workflowInfo } from '@temporalio/workflow';
import {
  addApproval,
  applyGuards,
  type FourEyes,
  type Grant,
  hasApproved,
  heldHosts,
  isHeld,
  missingText,
  planApprovalOf,
  whyNotApprover,
} from '../../patching/rules/approvals.js';
import { recordPlanApproval, warn } from '../../patching/rules/decisions.js';
import { approvePlanUpdate } from '../../patching/rules/messages.js';
import type { Prepared } from '../../patching/rules/plan.js';
import { advanceHost, hasTarget, type Rollout, type WaveHost } from '../../patching/rules/rollout.js';
import { shortHash } from '../../platform/rules/ids.js';
import { some } from '../../platform/rules/text.js';
import { batch, local } from '../proxies.js';
import { claimOrFollow, releaseClaims } from './claims.js';
import { announceWave } from './notices.js';
import type { WaveRun } from './run.js';

/** How soon a waiting wave notices that `approvals` was edited. */
const READ_AGAIN_MS = 900_000;

const isStartedByConsole = (): boolean => workflowInfo().memo?.signed === true;

/** Never so in a history of an earlier release, which therefore replays as it ran. */
export const needsDigest = ({ guarded, grants }: Prepared): boolean =>
  guarded === true || grants !== undefined || isStartedByConsole();

async function freeze(state: Rollout, earlier: Grant[]): Promise<FourEyes> {
  const { kept, ...digests } = await batch.freezePlan(state.rules, state.planPages, earlier);
  const grants = earlier.filter(({ group }) => kept.includes(group));
  for (const { group } of earlier.filter((grant) => !grants.includes(grant))) {
    warn(state, `This retry does not fit the plan that ${group} approved, so that approval does not hold for it.`);
  }
  return { ...digests, approvals: [], grants, asked: [] };
}

async function readGuards(run: WaveRun): Promise<void> {
  const { state } = run;
  // Before the await, so that a message which outdates this reading is not overruled.
  run.areGuardsOutdated = false;
  run.guardsReadAt = Date.now();
  // A local activity's input stays out of the history.
  applyGuards(state, await local.readGuards(state.hosts.map(({ key }) => key)));
}

/** Between the plan and the first claim. */
export async function guardPlan(run: WaveRun, { grants = [] }: Prepared): Promise<void> {
  const { state } = run;
  state.fourEyes = await freeze(state, grants);
  if (isStartedByConsole()) await run.signatures.awaitRequester(state.fourEyes.digest);
  await readGuards(run);
}

export function nextGuardReading({ state, guardsReadAt }: WaveRun): number {
  return !state.stop && heldHosts(state).size > 0 ? guardsReadAt + READ_AGAIN_MS : Infinity;
}

/** A rule that came after the wave's start finds it with claims, which would make approved waves wait for it. */
async function giveUpClaims(run: WaveRun): Promise<void> {
  const { state } = run;
  const hasClaims = (host: WaveHost): boolean => hasTarget(host, 'owned') || hasTarget(host, 'followed');
  const hosts = state.hosts.filter((it) => it.progress.stage === 'waiting' && isHeld(state, it) && hasClaims(it));
  if (hosts.length === 0) return;
  // First, so that an approval which comes during the release lets no host be visited without its claims.
  for (const host of hosts) advanceHost(host, { kind: 'claims-given-up' });
  await releaseClaims(run, hosts);
}

async function askForApproval(state: Rollout, fourEyes: FourEyes): Promise<void> {
  for (const [group, hosts] of heldHosts(state)) {
    if (fourEyes.asked.includes(group)) continue;
    // An approval may have come while another group was notified.
    const missing = planApprovalOf(state)?.groups.find((it) => it.group === group && !it.granted);
    if (!missing) continue;
    fourEyes.asked.push(group);
    const what = `needs ${missingText(missing)} to approve its plan ${fourEyes.digest} in the console, for ${some(hosts)}`;
    await announceWave(state, 'approval', what, hosts, `-plan-${shortHash(`${group} ${fourEyes.digest}`)}`);
  }
}

/** Brings the wave's claims into line with the config and the approvals. */
export async function followApprovals(run: WaveRun): Promise<void> {
  const { state } = run;
  if (state.stop) return;
  const fourEyes = (state.fourEyes ??= await freeze(state, []));
  if (run.areGuardsOutdated || Date.now() >= nextGuardReading(run)) await readGuards(run);
  await giveUpClaims(run);
  // As at a wave's start, so the host is asked, and no result is inherited that is as old as the wait.
  const approved = state.hosts.filter((host) => hasTarget(host, 'unclaimed') && !isHeld(state, host));
  if (approved.length > 0) await claimOrFollow(run, approved, 'first');
  await askForApproval(state, fourEyes);
}

async function approvePlan(run: WaveRun, signature: unknown): Promise<{ refusal?: string }> {
  const { state, signatures } = run;
  // A reset delivers it again, and then maybe before the plan.
  await condition(() => state.step !== 'plan');
  const { fourEyes, chain } = state;
  const refuse = (why: string): { refusal: string } => ({ refusal: signatures.refuse('an approval', why) });
  if (!fourEyes) return refuse('the wave needs none');
  const verification = await signatures.verify(signature, { kind: 'approve-plan', chain, about: fourEyes.digest });
  if (verification.kind === 'refused') return refuse(verification.why);
  if (state.stop || state.step === 'done') return refuse('the wave is ending');

  const { person, reason } = verification;
  const approval = planApprovalOf(state);
  const whyNot = whyNotApprover(approval, person);
  if (whyNot === undefined) {
    const groups = addApproval(state, fourEyes, person, Date.now());
    recordPlanApproval(state, { by: person.name, groups, reason }, Date.now());
    return {};
  }
  // A second click adds nothing, and is no fault.
  if (hasApproved(approval, person)) return {};
  const refusal = `An approval by ${person.name} was refused. ${whyNot}`;
  warn(state, refusal);
  return { refusal };
}

export function handleApprovals(run: WaveRun): void {
  run.signatures.listen();
  setHandler(approvePlanUpdate, (signature: unknown) => approvePlan(run, signature).finally(() => run.clock.ring()), {
    description: 'Internal: the console signs an approval of the plan. It cannot be given from here.',
  });
}
