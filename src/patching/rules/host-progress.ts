// How far a wave has got with one host.
//
//   waiting ──booked──▶ visiting ──visited──▶ done ──health-check-due──▶ waiting
//      │                   │ visited, with work left: back to waiting, or to leaving if a skip was asked for
//      └──skip-asked──▶ leaving ──updated──▶ skipped
//
// A waiting host can also be done without a visit, by inheriting results.
import type { Finding } from '../../hosts/rules/facts.js';
import type { Outcome } from './outcomes.js';
import { outcomeAfterReboot } from './verify.js';

type OpenTarget = 'unclaimed' | 'owned' | 'followed';

/** Any state but an open one is final, unless the host contradicts it after a reboot. */
export type TargetState =
  | OpenTarget
  /** The wave scopes this patch to other hosts. */
  | 'out-of-scope'
  | Exclude<Outcome, 'pending'>;

/** One for each of the wave's patches, in their order. */
type Targets = readonly TargetState[];

export interface WorkLeft {
  /** It needs a visit even with nothing to install: for a reboot, a health check, or an unfinished visit. */
  revisit: boolean;
  /** The owners of its followed targets, as places in the wave's `holders`. */
  follows: readonly number[];
  /** Its claims must be looked at again before it is asked for a visit. */
  claimsChanged: boolean;
}

export type HostProgress =
  | { stage: 'waiting'; targets: Targets; work: WorkLeft }
  /** `host/<host>` was asked for a visit, and has not answered. */
  | { stage: 'visiting'; targets: Targets; work: WorkLeft; skipAsked: boolean }
  /** A person has skipped it, and its claims have yet to be released. */
  | { stage: 'leaving'; targets: Targets; work: WorkLeft }
  | { stage: 'skipped'; targets: Targets }
  /** Nothing is left to do, which does not say that all went well. */
  | { stage: 'done'; targets: Targets };

export interface Change {
  /** New states, by the target's place. The first final state of a target stands. */
  targets: readonly (readonly [place: number, state: TargetState])[];
  /** What the host said about final ones after a reboot. */
  rechecks?: readonly (readonly [place: number, found: Finding['state']])[];
  follows: readonly number[];
  /** Unset leaves it as it was. */
  revisit?: boolean;
}

export type ProgressEvent =
  | { kind: 'claims-changed' | 'claims-being-read' | 'claims-given-up' | 'booked' | 'skip-asked' | 'health-check-due' }
  /** `updated` comes from a look at the claims or from giving them up, and `visited` from the host. */
  | { kind: 'updated' | 'visited'; change: Change };

export const isOpenTarget = (target: TargetState | undefined): target is OpenTarget =>
  target === 'unclaimed' || target === 'owned' || target === 'followed';

export const NO_WORK: WorkLeft = { revisit: false, follows: [], claimsChanged: false };

export function workLeft(progress: HostProgress): WorkLeft {
  return progress.stage === 'done' || progress.stage === 'skipped' ? NO_WORK : progress.work;
}

/** A person has asked to take the host out of the wave, whether or not that has taken effect. */
export function isSkipAsked(progress: HostProgress): boolean {
  if (progress.stage === 'visiting') return progress.skipAsked;
  return progress.stage === 'leaving' || progress.stage === 'skipped';
}

/** The stage of a host with no visit under way. */
export function betweenVisits(targets: Targets, work: WorkLeft, skipAsked: boolean): HostProgress {
  const hasWork = work.revisit || targets.some(isOpenTarget);
  if (!hasWork) return { stage: skipAsked ? 'skipped' : 'done', targets };
  return { stage: skipAsked ? 'leaving' : 'waiting', targets, work };
}

function applyChange(progress: HostProgress, change: Change): { targets: Targets; work: WorkLeft } {
  const targets = [...progress.targets];
  for (const [place, state] of change.targets) {
    if (isOpenTarget(targets[place])) targets[place] = state;
  }
  for (const [place, found] of change.rechecks ?? []) {
    targets[place] = outcomeAfterReboot(targets[place] as TargetState, found);
  }
  const before = workLeft(progress);
  // A visit that was turned away names no owners, and the ones that we know of still stand.
  const keepsOwners = change.follows.length === 0 && targets.includes('followed');
  const follows = keepsOwners ? before.follows : change.follows;
  return { targets, work: { revisit: change.revisit ?? before.revisit, follows, claimsChanged: before.claimsChanged } };
}

function withClaimsChanged(progress: HostProgress, claimsChanged: boolean): HostProgress {
  return 'work' in progress ? { ...progress, work: { ...progress.work, claimsChanged } } : progress;
}

/** Messages can come late or twice, so an event that does not fit the stage changes nothing. */
export function nextProgress(progress: HostProgress, event: ProgressEvent): HostProgress {
  switch (event.kind) {
    case 'claims-changed':
      return progress.targets.some(isOpenTarget) ? withClaimsChanged(progress, true) : progress;
    case 'claims-being-read':
      return withClaimsChanged(progress, false);
    case 'claims-given-up': {
      if (progress.stage !== 'waiting') return progress;
      const targets = progress.targets.map((target) => (isOpenTarget(target) ? 'unclaimed' : target));
      return { ...progress, targets, work: { ...NO_WORK, revisit: progress.work.revisit } };
    }
    case 'booked':
      return progress.stage === 'waiting' ? { ...progress, stage: 'visiting', skipAsked: false } : progress;
    case 'skip-asked':
      if (progress.stage === 'visiting') return { ...progress, skipAsked: true };
      return progress.stage === 'waiting' ? { ...progress, stage: 'leaving' } : progress;
    case 'health-check-due':
      if (progress.stage !== 'done') return progress;
      return betweenVisits(progress.targets, { ...NO_WORK, revisit: true }, false);
    case 'updated': {
      const { targets, work } = applyChange(progress, event.change);
      if (progress.stage === 'visiting') return { ...progress, targets, work };
      return betweenVisits(targets, work, isSkipAsked(progress));
    }
    case 'visited': {
      if (progress.stage !== 'visiting') return progress;
      const { targets, work } = applyChange(progress, event.change);
      // The visit may have met owners to whom we have not subscribed, and who would never tell us that they are done.
      const claimsChanged = work.claimsChanged || targets.includes('followed');
      const after = betweenVisits(targets, { ...work, claimsChanged }, false);
      // A skip that came too late to keep any work from the host is forgotten.
      return progress.skipAsked ? nextProgress(after, { kind: 'skip-asked' }) : after;
    }
  }
}
