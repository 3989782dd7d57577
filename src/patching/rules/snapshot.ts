// What a wave says about itself: its `status`, its result, and the details of its failure.
import { isoTime } from '../../platform/rules/duration.js';
import { type ActiveHost, activeOf } from './active.js';
import { awaitsPlanApproval, type Grant, type PlanApproval, planApprovalOf } from './approvals.js';
import { attemptsOf, type WaveAttempt } from './attempts.js';
import type { Decision } from './decisions.js';
import { isOpenTarget, type TargetState } from './host-progress.js';
import type { HostRecord, TargetRecord } from './ledger.js';
import { isBad, isMet, noTotals, type Outcome, OUTCOMES, type Totals } from './outcomes.js';
import { encodeReboot, isRebootSettled, type OldKernel, type RebootState } from './reboot.js';
import type { Reconciled } from './reconcile/result.js';
import { awaitsApproval } from './rings.js';
import { isUnfit, type Rollout, type WaveHost } from './rollout.js';
import { type Wait, waitsOf } from './waits.js';
import { paceOf, type PlanSeal } from './wave.js';

const FIRST_PAGE = 100;

export type WaveStatus = 'running' | 'paused' | 'awaiting-approval' | 'succeeded' | 'failed' | 'aborted';

/** What is known of a wave without its list of targets. */
export interface WaveHeadline {
  wave: string;
  status: WaveStatus;
  compliant: boolean;
  totals: Totals;
  ticket?: string;
  plan?: PlanSeal;
  /** Set if a group under `approvals` must approve its plan, or has. */
  planApproval?: PlanApproval;
  /** The wave that it undoes. */
  rollbackOf?: string;
  /** Unset only while its input is being checked, as is `attempts`. */
  requestedBy?: string;
  /** Every start and retry under its name, oldest first. */
  attempts?: WaveAttempt[];
  /** The names in it that are only what their sender gave. Clients add it. */
  unprovenNames?: string[];
  /** Those that a sign-in has proven, if any. A name that was also given without proof is in both lists. */
  provenNames?: string[];
  /** The workflow gives that of its own attempt, and clients that of the first. */
  startedAt: string;
  finishedAt?: string;
  /** Why it stopped early. */
  reason?: string;
  /** The ring in hand, counted from 1, and how many there are. */
  ring: number;
  rings: number;
  waiting: Wait[];
  /** The hosts in hand, longest at their step first. */
  active: ActiveHost[];
  decisions: Decision[];
  warnings: string[];
  /** What the wave's own reconcile found at its end. */
  reconciled?: Reconciled;
}

export interface TargetSummary {
  host: string;
  /** As the wave asked for it, in normal form. */
  patch: string;
  outcome: Outcome;
}

export interface HostSummary {
  host: string;
  reboot: RebootState;
  /** A reboot brought it back on this kernel. Its `reboot` is then `owed`. */
  oldKernel?: OldKernel;
  healthy?: boolean;
  drained?: boolean;
  /** Counted from 1. */
  ring: number;
}

export interface Progress extends WaveHeadline {
  /** Hosts that were asked for and have not answered. */
  inHand: string[];
  /** The plan is frozen and claimed. */
  planned: boolean;
  /** The rings that need an approval, counted from 1. */
  gates: number[];
  /** The plan's digest, while the wave waits for the console to sign its requester. */
  toSign?: string;
}

export interface Snapshot extends Progress {
  /** The first hundred. The ledger has them all, with their details. */
  targets: TargetSummary[];
  hosts: HostSummary[];
  ledger: Pick<Rollout, 'chain' | 'inputPage' | 'approved' | 'passed' | 'briefPages'> & {
    pages: string[];
    recent: HostRecord[];
    mayReboot: boolean[];
    grants?: Grant[];
  };
}

/** One run of a wave, with one folded record for each host. */
export interface Ledger {
  snapshot: Snapshot;
  hosts: HostRecord[];
}

/** A target that was still open when its wave ended has no record of that. */
export function endOfTarget(
  host: string,
  { outcome, detail }: TargetRecord,
  { finishedAt, inHand, reason = 'the wave ended' }: Snapshot,
): Pick<TargetRecord, 'outcome' | 'detail'> {
  if (outcome !== 'pending' || finishedAt === undefined) return { outcome, detail };
  // Only a terminated wave ends with hosts in hand, and it never hears how they fared.
  if (inHand.includes(host)) {
    return { outcome, detail: `Its visit was under way when ${reason}. Run the wave again to find out.` };
  }
  return { outcome: 'not-started', detail: `Not started, since ${reason}.` };
}

function outcomeOf(target: Exclude<TargetState, 'out-of-scope'>, state: Rollout): Outcome {
  if (!isOpenTarget(target)) return target;
  return state.step === 'done' ? 'not-started' : 'pending';
}

export function totalsOf(state: Rollout): Totals {
  const totals = noTotals();
  for (const { progress } of state.hosts) {
    for (const target of progress.targets) {
      if (target !== 'out-of-scope') totals[outcomeOf(target, state)] += 1;
    }
  }
  return totals;
}

export function statusOf(state: Rollout, totals: Totals): WaveStatus {
  if (state.finishedAt === undefined) {
    // A wave that is stopping waits for its hosts, and no longer for a person.
    if (state.stop) return 'running';
    if (state.paused) return 'paused';
    return awaitsApproval(state) || awaitsPlanApproval(state) ? 'awaiting-approval' : 'running';
  }
  if (state.stop?.aborted) return 'aborted';
  if (state.stop?.broke) return 'failed';
  const hasBadHost = state.hosts.some((host) => isUnfit(host) || host.health.unreachable);
  const hasBadTarget = OUTCOMES.some((outcome) => isBad(outcome) && totals[outcome] > 0);
  return hasBadHost || hasBadTarget ? 'failed' : 'succeeded';
}

/** A wave can succeed and still have left something out: a skipped or deferred target, a host, or a reboot. */
function leftNothingOut(state: Rollout, totals: Totals): boolean {
  // Nobody can tell what an edit took out.
  if (state.rules.plan?.edited) return false;
  const isSettled = ({ progress, reboot }: WaveHost): boolean => progress.stage === 'done' && isRebootSettled(reboot);
  return OUTCOMES.every((outcome) => isMet(outcome) || totals[outcome] === 0) && state.hosts.every(isSettled);
}

export function progressOf(state: Rollout, calendar: readonly Wait[]): Progress {
  const totals = totalsOf(state);
  const status = statusOf(state, totals);
  const progress: Progress = {
    wave: state.rules.name,
    status,
    compliant: status === 'succeeded' && leftNothingOut(state, totals),
    totals,
    ticket: state.rules.ticket,
    plan: state.rules.plan,
    planApproval: planApprovalOf(state),
    rollbackOf: state.rules.rollbackOf,
    startedAt: isoTime(state.startedAt),
    finishedAt: state.finishedAt === undefined ? undefined : isoTime(state.finishedAt),
    reason: state.stop?.reason,
    ring: state.ring + 1,
    rings: state.rules.rings.length,
    waiting: waitsOf(state, calendar),
    active: activeOf(state),
    decisions: state.decisions,
    warnings: state.warnings,
    inHand: [...state.openRequests.keys()],
    planned: state.step !== 'plan',
    gates: state.rules.rings.flatMap(({ approveBefore }, ring) => (approveBefore ? [ring + 1] : [])),
    toSign: state.toSign,
  };
  return state.rules.request ? { ...progress, ...attemptsOf(progress, state.rules.request) } : progress;
}

/** For a run that had no last word. What it knew is marked as the end. */
export function cutShort<T extends WaveHeadline>(headline: T, reason: string, finishedAt: string | undefined): T {
  const end = { status: 'aborted', reason, finishedAt } as const;
  const attempts = headline.attempts?.map((it, place, all) => (place === all.length - 1 ? { ...it, ...end } : it));
  return { ...headline, ...end, attempts, compliant: false, waiting: [], active: [] };
}

export function headlineOf(snapshot: Snapshot): Progress {
  const { targets: _targets, hosts: _hosts, ledger: _ledger, ...progress } = snapshot;
  return progress;
}

export function targetSummaries(state: Rollout, hosts: readonly WaveHost[]): TargetSummary[] {
  return hosts.flatMap(({ key, progress }) =>
    progress.targets.flatMap((target, place) => {
      if (target === 'out-of-scope') return [];
      return { host: key, patch: state.rules.patches[place] as string, outcome: outcomeOf(target, state) };
    }),
  );
}

export function hostSummaries(hosts: readonly WaveHost[]): HostSummary[] {
  return hosts.map((host) => {
    const { reboot, oldKernel } = encodeReboot(host.reboot);
    const { healthy, drained } = host.health;
    return { host: host.key, reboot, oldKernel, healthy, drained, ring: host.ring + 1 };
  });
}

export function snapshotOf(state: Rollout, calendar: readonly Wait[]): Snapshot {
  const { chain, inputPage, approved, passed, recent, rules, briefPages } = state;
  const hosts = state.hosts.slice(0, FIRST_PAGE);
  const mayReboot = rules.rings.map((_, ring) => paceOf(rules, ring).reboot !== 'never');
  const pages = [...state.planPages, ...state.pages];
  return {
    ...progressOf(state, calendar),
    targets: targetSummaries(state, hosts).slice(0, FIRST_PAGE),
    hosts: hostSummaries(hosts),
    ledger: {
      chain,
      inputPage,
      approved,
      passed,
      pages,
      recent,
      briefPages,
      mayReboot,
      grants: state.fourEyes?.grants,
    },
  };
}
