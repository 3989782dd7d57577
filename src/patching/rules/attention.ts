// Across waves: which hosts need a person.
import { cached } from '../../platform/rules/lists.js';
import type { HostCounts, HostStanding } from './fleet.js';
import type { HostRecord } from './ledger.js';
import type { LimitStatus } from './limit.js';
import { isBad, isMet, type Outcome } from './outcomes.js';
import type { OldKernel, RebootState } from './reboot.js';
import { endOfTarget, type Ledger, type Snapshot } from './snapshot.js';

/** The result of `hosts clear`. */
export interface Cleared {
  host: string;
  at: string;
  by?: string;
  reason?: string;
  limits: string[];
  reboot?: RebootState;
  oldKernel?: OldKernel;
  warning?: string;
}

export interface HostAttention {
  host: string;
  /** The wave that last saw it, and when. */
  wave?: string;
  at?: string;
  reboot: RebootState;
  /** A reboot brought it back on this kernel. Its `reboot` is then `owed`. */
  oldKernel?: OldKernel;
  healthy?: boolean;
  drained?: boolean;
  unreachable?: boolean;
  detail?: string;
  /** With the targets that a failed wave never started, and those whose end a terminated wave never heard. */
  failed: { patch: string; wave: string; outcome: Outcome; detail?: string }[];
  /** The limits in which it counts as down. */
  limits: string[];
  /** What its last scan has found, if that is a reason to look at it. */
  scan?: Pick<HostCounts, 'state' | 'scannedAt' | 'updates' | 'securityUpdates' | 'detail'>;
}

export interface FleetStatus {
  hosts: HostAttention[];
  /** The hosts that have never been scanned. */
  unscanned?: string[];
  /** Why the records could not be read. `hosts` then has only what the waves say. */
  noScans?: string;
}

const needsAttention = (it: HostAttention): boolean =>
  it.failed.length + it.limits.length > 0 ||
  it.healthy === false ||
  Boolean(it.drained || it.unreachable) ||
  it.reboot === 'owed' ||
  it.reboot === 'not-back';

/** Adds what one wave saw of the host. */
function afterWave(before: HostAttention, snapshot: Snapshot, record: HostRecord): HostAttention {
  const { wave } = snapshot;
  let { failed } = before;
  for (const target of record.targets) {
    const { patch } = target;
    const { outcome, detail } = endOfTarget(record.host, target, snapshot);
    const isUnheard = outcome === 'pending' && snapshot.finishedAt !== undefined;
    // An abort is a person's own choice, and a failure says more than that a later wave did not get there.
    const wasLeftOut = snapshot.status === 'failed' && !failed.some((old) => old.patch === patch);
    const hasFailed = outcome === 'not-started' ? wasLeftOut : isBad(outcome) || isUnheard;
    if (hasFailed || isMet(outcome)) failed = failed.filter((old) => old.patch !== patch);
    if (hasFailed) failed = [...failed, { patch, wave, outcome, detail }];
  }
  // Unless a wave found the host in order, it knows no better than the one before it.
  const known = record.unfinished === false ? undefined : before;
  const { at, healthy = known?.healthy, drained = known?.drained } = record;
  const rebootSeen = record.reboot === 'unknown' ? undefined : record.reboot;
  const unreachable = record.unreachable ?? (rebootSeen === undefined && before.unreachable);
  const detail = record.detail ?? (healthy === false || drained ? before.detail : undefined);
  const { reboot = 'none', oldKernel } = rebootSeen ? record : before;
  return { ...before, reboot, oldKernel, failed, wave, at, healthy, drained, unreachable, detail };
}

/** A person vouches for the host, but not for the patches that failed on it. */
function afterClearing({ host, failed }: HostAttention, { at, reboot = 'none', oldKernel }: Cleared): HostAttention {
  return { host, at, reboot, oldKernel, failed, limits: [] };
}

interface Sighting {
  host: string;
  at: string;
  apply(before: HostAttention): HostAttention;
}

/** Replays what each wave saw, and each clearing, in the order of time. */
export function hostsNeedingAttention(
  ledgers: readonly Ledger[],
  clearings: readonly Cleared[],
  limits: readonly LimitStatus[],
): HostAttention[] {
  const sightings: Sighting[] = [];
  for (const { snapshot, hosts: records } of ledgers) {
    for (const record of records) {
      sightings.push({ host: record.host, at: record.at, apply: (before) => afterWave(before, snapshot, record) });
    }
  }
  for (const cleared of clearings) {
    sightings.push({ host: cleared.host, at: cleared.at, apply: (before) => afterClearing(before, cleared) });
  }
  sightings.sort((a, b) => a.at.localeCompare(b.at));

  const hosts = new Map<string, HostAttention>();
  const stateOf = (host: string): HostAttention =>
    cached(hosts, host, (): HostAttention => ({ host, reboot: 'none', failed: [], limits: [] }));
  for (const sighting of sightings) hosts.set(sighting.host, sighting.apply(stateOf(sighting.host)));
  for (const { limit, holders } of limits) {
    for (const { host } of holders) stateOf(host).limits.push(limit);
  }
  return [...hosts.values()].filter(needsAttention).sort((a, b) => a.host.localeCompare(b.host));
}

/** Takes back the reboots that a wave left owed, and that somebody has done since. */
export function withoutPaidReboots(
  byWaves: readonly HostAttention[],
  standings: readonly HostStanding[],
): HostAttention[] {
  const scans = new Map(standings.map((it) => [it.host, it]));
  return byWaves.flatMap((seen) => {
    const { reboot, oldKernel, readAt = '' } = scans.get(seen.host) ?? {};
    const isPaid = seen.reboot === 'owed' && reboot === 'none' && readAt > (seen.at ?? readAt);
    return isPaid ? [{ ...seen, reboot, oldKernel }].filter(needsAttention) : seen;
  });
}

/** Adds the hosts that are behind, owe a reboot, or are no longer known. */
export function withScans(byWaves: readonly HostAttention[], standings: readonly HostCounts[]): FleetStatus {
  const hosts = new Map(withoutPaidReboots(byWaves, standings).map((it) => [it.host, it]));
  for (const { host, state, scannedAt, updates, securityUpdates, detail, reboot, oldKernel } of standings) {
    if (scannedAt === null || (state === 'current' && reboot !== 'owed')) continue;
    const known = hosts.get(host) ?? { host, reboot: 'none', failed: [], limits: [] };
    const debt = reboot === 'owed' && known.reboot === 'none' ? { reboot, oldKernel } : undefined;
    hosts.set(host, { ...known, ...debt, scan: { state, scannedAt, updates, securityUpdates, detail } });
  }
  return {
    hosts: [...hosts.values()].sort((a, b) => a.host.localeCompare(b.host)),
    unscanned: standings.filter(({ scannedAt }) => scannedAt === null).map(({ host }) => host),
  };
}
