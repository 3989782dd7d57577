// What an approver reads and signs: a running wave's rules, and what it has frozen for each host.
import { createHash } from 'node:crypto';
import type { PackageChange } from '../../hosts/rules/patch.js';
import { cached } from '../../platform/rules/lists.js';
import { digestOf } from '../planning/plan-digest.js';
import type { PlanDigests } from '../rules/approvals.js';
import { type ExpectedReboot, rebootForecast } from '../rules/forecast.js';
import type { HostRecord, TargetRecord } from '../rules/ledger.js';
import type { Outcome } from '../rules/outcomes.js';
import { paceOf, type RebootPolicy, type WaveRules } from '../rules/wave.js';

export interface FrozenTarget {
  patch: string;
  /** `unknown` is resolved at the host's turn. An outcome means that nothing is installed for it. */
  action: 'install' | 'unknown' | Exclude<Outcome, 'pending'>;
  /** One that is marked as `held` goes in only if its host has stopped keeping it back. */
  packages?: PackageChange[];
}

/** Hosts that get the same. */
export interface FrozenGroup {
  hosts: string[];
  /** Counted from 1. */
  ring: number;
  os?: string;
  rebootPolicy: RebootPolicy;
  reboot: ExpectedReboot;
  patches: FrozenTarget[];
}

export interface FrozenPlan {
  wave: string;
  chain: string;
  /** Of `rules` and of the records that `groups` are made from. */
  digest: string;
  /** The wave as it was written. */
  input: unknown;
  rules: Omit<WaveRules, 'request'>;
  groups: FrozenGroup[];
}

/** Hosts with equal lists share one array, so each list is read once. */
function listHasher(): (list: PackageChange[] | undefined) => string | undefined {
  const hashes = new Map<PackageChange[], string>();
  return (list) => list && cached(hashes, list, () => createHash('sha256').update(JSON.stringify(list)).digest('hex'));
}

/** Who asked is no part of the plan. */
export function withoutRequest({ request: _request, ...rules }: WaveRules): FrozenPlan['rules'] {
  return rules;
}

/** Waves hold their digests, and clients compute them again, so what goes in here never changes. */
export function digestsOf(rules: WaveRules, records: readonly HostRecord[]): PlanDigests {
  const rulesDigest = digestOf(withoutRequest(rules));
  const hashOf = listHasher();
  const hash = createHash('sha256').update(rulesDigest);
  for (const { host, ring, os, reboot, carried, targets } of records) {
    const frozen = targets.map((it) => [it.patch, it.key, it.outcome, it.unresolved, hashOf(it.planned)]);
    hash.update(JSON.stringify([host, ring, os, reboot, carried, frozen]));
  }
  return { digest: `sha256:${hash.digest('hex')}`, rulesDigest };
}

function frozenTarget({ patch, outcome, unresolved, planned }: TargetRecord): FrozenTarget {
  if (outcome !== 'pending') return { patch, action: outcome };
  return { patch, action: unresolved ? 'unknown' : 'install', packages: planned };
}

export function frozenGroups(rules: WaveRules, records: readonly HostRecord[]): FrozenGroup[] {
  const hashOf = listHasher();
  const groups = new Map<string, FrozenGroup>();
  for (const record of records) {
    const { host, ring = 0, os } = record;
    const { reboot } = rebootForecast(rules, record, { host, claims: [] });
    const patches = record.targets.map(frozenTarget);
    const alike = JSON.stringify([ring, os, reboot, patches.map((it) => [it.patch, it.action, hashOf(it.packages)])]);
    const rebootPolicy = paceOf(rules, ring).reboot;
    cached(groups, alike, () => ({ hosts: [], ring: ring + 1, os, rebootPolicy, reboot, patches })).hosts.push(host);
  }
  return [...groups.values()].sort((a, b) => a.ring - b.ring);
}

function isTargetWithin({ planned }: TargetRecord, approved: TargetRecord | undefined): boolean {
  if (approved?.outcome !== 'pending') return false;
  // It was approved without a list: a command, or a target that was left to the host's turn.
  if (!approved.planned || approved.unresolved) return true;
  const holds = new Map(approved.planned.map(({ name, to, held }) => [`${name}=${to}`, held]));
  const isApproved = ({ name, to, held }: PackageChange): boolean =>
    holds.has(`${name}=${to}`) && (held !== undefined || holds.get(`${name}=${to}`) === undefined);
  return planned?.every(isApproved) === true;
}

/** Whether a retry would do only what the approved plan had to do, on the same hosts and in the same rings. */
export function isWithin(retry: readonly HostRecord[], approved: readonly HostRecord[]): boolean {
  const byHost = new Map(approved.map((record) => [record.host, record]));
  return retry.every(({ host, ring, carried, targets }) => {
    if (carried) return true;
    const before = byHost.get(host);
    if (!before || before.carried || before.ring !== ring) return false;
    const earlier = new Map(before.targets.map((target) => [target.patch, target]));
    return targets.every((it) => it.outcome !== 'pending' || isTargetWithin(it, earlier.get(it.patch)));
  });
}
