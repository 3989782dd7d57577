// Planning goes in two steps. Selecting says which hosts and patches a run is about, and what is frozen already;
// probing each host then turns its selected targets into its plan.
import type { Finding, HostFacts, PatchRequest } from '../../hosts/rules/facts.js';
import { parsePatch, parseRollback, type Patch } from '../../hosts/rules/patch.js';
import type { Grant } from './approvals.js';
import type { Decision } from './decisions.js';
import type { Forecast } from './forecast.js';
import { betweenVisits, NO_WORK, type TargetState } from './host-progress.js';
import { allChangesOf, type HostRecord, isAiling, type TargetRecord } from './ledger.js';
import { isInPlace, isMet } from './outcomes.js';
import { decodeReboot } from './reboot.js';
import { planRollbackTarget } from './rollback-targets.js';
import { needsVisitForServices } from './restarts.js';
import type { WaveHost } from './rollout.js';
import type { StoredHost } from './stored-rollout.js';
import { paceOf, type WaveRules } from './wave.js';

/** The result of the first step. Histories hold it, so its keys stay. */
export interface Prepared {
  rules: WaveRules;
  /** Pinned versions that no `hosts` scopes. */
  pins: string[];
  approved: number[];
  passed: number[];
  /** Who approved, in the runs before a retry. */
  decisions: Decision[];
  /** The approvals of the plan that a retry goes on with. They hold only if it turns out to be the same. */
  grants?: Grant[];
  /** The config has `approvals`. */
  guarded?: true;
  warnings: string[];
  inputPage: string;
  /** The selected targets, a batch of hosts to a page. */
  seedPages: string[];
  /** The namespace has our search attributes. */
  searchable: boolean;
}

/** The result of the second step, for one batch. */
export interface Probed {
  pages: string[];
  /** Their `page` counts within this batch. */
  hosts: StoredHost[];
  /** For each patch, the OS releases of the hosts that it applies to. */
  releases: string[][];
  /** For each host, a hash of its machine and boot IDs, or an empty text. */
  identities: string[];
}

export interface PlanResult {
  rules: WaveRules;
  planPages: string[];
  warnings: string[];
  /** A worker of an earlier release gives none. */
  forecast?: Forecast;
}

export const OUTCOME_OF_FINDING = {
  present: 'already-installed',
  'not-applicable': 'not-applicable',
  deferred: 'deferred',
  unsupported: 'unsupported',
  failed: 'failed',
} as const;

/** A target that was found done is judged by what was there then, not by what has come out since. */
export function questionFor(selected: TargetRecord, parse: (text: string) => Patch): PatchRequest {
  const patch = parse(selected.patch);
  const { planned, frozenAt } = selected;
  if (planned || !isInPlace(selected.outcome)) return { patch, packages: planned, frozenAt };
  if (patch.kind === 'set') return { patch, packages: [], frozenAt };
  // The key of a package names its version.
  const pin = patch.kind === 'package' && selected.key ? parsePatch(selected.key) : undefined;
  return { patch: pin?.kind === 'package' && pin.name === patch.name ? pin : patch };
}

/** For a target that needs no visit. Its list, if it has one, names what is held or what still waits for a reboot. */
function settledBy(finding: Finding, state: keyof typeof OUTCOME_OF_FINDING, target: TargetRecord): TargetRecord {
  const { patch, key, planned = finding.packages?.length ? finding.packages : undefined } = target;
  const { detail, newerUpdates } = finding;
  return { patch, key, planned, outcome: OUTCOME_OF_FINDING[state], detail, newerUpdates };
}

/** `finding` is undefined for a host that did not answer. */
export function planTarget(selected: TargetRecord, finding: Finding | undefined, down?: string): TargetRecord {
  const { patch, planned } = selected;
  if (parseRollback(patch)) return planRollbackTarget(selected, finding, down);
  // A saved plan had nothing to do for it, so nothing is installed now, whatever the host says.
  if (selected.outcome !== 'pending') {
    if (finding === undefined) return { patch, outcome: 'unreachable', detail: down };
    if (finding.state !== 'needed') return settledBy(finding, finding.state, selected);
    return { patch, outcome: 'skipped', detail: 'It is needed now, but the saved plan does not have it. Plan again.' };
  }
  const key = planned ? selected.key : finding?.key;
  const frozen = { ...selected, key: selected.key ?? patch };
  // What cannot be had now may be published by the host's turn, and only a failure then counts against the budget.
  if (finding === undefined || finding.state === 'failed') {
    return { ...frozen, unresolved: planned ? undefined : true, detail: down ?? finding?.detail };
  }
  if (finding.state !== 'needed') return settledBy(finding, finding.state, { ...selected, key });
  if (planned ?? selected.unresolved) return frozen;
  return { patch, key, outcome: 'pending', planned: finding.packages, expectsReboot: finding.expectsReboot };
}

/**
 * For a target that the run before a retry had met. That result stands only if the host bears it out now. Otherwise the
 * target is open again, with what `question` held it to.
 */
export function replanTarget(
  met: TargetRecord,
  question: PatchRequest,
  finding: Finding | undefined,
  down?: string,
): TargetRecord {
  const { patch, key, outcome, expectsReboot } = met;
  if (finding?.state === (isInPlace(outcome) ? 'present' : 'not-applicable')) {
    return { ...met, newerUpdates: finding.newerUpdates };
  }
  const isPinned = question.patch.kind === 'package' && question.patch.version !== undefined;
  const planned = question.packages ?? (isPinned ? finding?.packages : undefined);
  const unresolved = planned ? undefined : true;
  return planTarget({ patch, key, planned, expectsReboot, unresolved, outcome: 'pending' }, finding, down);
}

/** Where a host starts in the wave. `facts` is undefined for a host that did not answer. */
export function plannedHost(
  rules: WaveRules,
  plan: HostRecord,
  planPage: number,
  facts?: Partial<HostFacts>,
): WaveHost {
  const { host: key, ring = 0, healthy, drained, unreachable } = plan;
  const outcomes = new Map(plan.targets.map(({ patch, outcome }) => [patch, outcome]));
  const targets = rules.patches.map((patch): TargetState => {
    const outcome = outcomes.get(patch) ?? 'out-of-scope';
    return outcome === 'pending' ? 'unclaimed' : outcome;
  });
  const reboot = decodeReboot(plan);
  const host = { key, ring, planPage, reboot, health: { healthy, drained, unreachable }, requests: 0, followedBy: [] };
  if (plan.carried) {
    const progress = betweenVisits(targets, NO_WORK, plan.skipped === true);
    return { ...host, origin: 'carried', unresolved: false, progress };
  }
  const unfinished = facts?.unfinished === true;
  const mayOweReboot = facts === undefined || reboot.kind === 'owed' || reboot.kind === 'not-back';
  const revisit =
    unfinished || needsVisitForServices(rules, plan, facts) || (mayOweReboot && paceOf(rules, ring).reboot !== 'never');
  return {
    ...host,
    origin: unfinished ? 'unfinished' : 'fresh',
    unresolved: plan.targets.some((target) => target.unresolved),
    progress: betweenVisits(targets, { ...NO_WORK, revisit }, false),
  };
}

/** Whether `wave retry` has anything to do for a host. */
export function needsRetry(record: HostRecord): boolean {
  const unsettled = record.reboot === 'owed' || record.reboot === 'unknown' || record.unreachable === true;
  return unsettled || isAiling(record) || record.targets.some(({ outcome }) => !isMet(outcome));
}

/** Keeps what the last run achieved, for the probe to confirm, and what it had frozen for the rest. */
export function selectForRetry(record: HostRecord, redo: boolean): HostRecord {
  const targets = record.targets.map((target): TargetRecord => {
    const { patch, key, planned, expectsReboot, unresolved, outcome } = target;
    if (redo && !isMet(outcome)) {
      return {
        patch,
        key,
        planned,
        frozenAt: target.frozenAt,
        changedEarlier: allChangesOf(target),
        expectsReboot,
        unresolved: planned ? undefined : (unresolved ?? true),
        outcome: 'pending',
      };
    }
    return { ...target, outcome: outcome === 'pending' ? 'not-started' : outcome, carried: true };
  });
  const { host, at, ring, os, reboot, rebootIfBoot, oldKernel, spans, rebootSharedWith, restarted } = record;
  if (redo) return { host, at, ring, os, reboot, rebootIfBoot, oldKernel, spans, rebootSharedWith, restarted, targets };
  return { ...record, targets, carried: true, visited: undefined };
}
