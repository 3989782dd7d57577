// A wave's ledger is a list of records, each saying what is new about one host. Folded in order, they give its report.
import { type Excluded, isLeftOut } from '../../hosts/rules/exclusion.js';
import type { PackageChange } from '../../hosts/rules/patch.js';
import type { Steal } from './claim.js';
import { isInPlace, isInstalled, type Outcome } from './outcomes.js';
import { type RebootRecord, rebootRecordAfter } from './reboot.js';
import { type Recheck, verifiedResult } from './verify.js';

/** A stretch of one host's time. Before the first, the host waits for its turn. */
export interface Span {
  phase: 'waiting' | 'installing' | 'rebooting';
  /** The wave whose work it was. */
  wave: string;
  from: string;
  to: string;
}

/** What the plan fixed for a target. Later records leave it as it is. */
export interface Planned {
  key?: string;
  /** With the updates that the host keeps back or exclusions leave out, which are marked as `held`. */
  planned?: PackageChange[];
  /** As in `PatchRequest`. A retry and a saved plan keep that of the plan which they come from. */
  frozenAt?: number;
  expectsReboot?: boolean;
  /** The host could not say what it needs, so that is asked at its turn. */
  unresolved?: true;
}

export interface TargetRecord extends Planned {
  patch: string;
  outcome: Outcome;
  by?: string;
  detail?: string;
  logTail?: string;
  /** What really changed. Left out where that is exactly what was planned. */
  changed?: PackageChange[];
  /** What the runs before a retry changed, although they left the target unmet. */
  changedEarlier?: PackageChange[];
  /** What was planned went in, although the outcome no longer says so. */
  changedAsPlanned?: true;
  /** What exclusions leave out, as the host said last. */
  excluded?: Excluded[];
  /** How many updates of the patch have come out since its list was frozen. */
  newerUpdates?: number;
  needsReboot?: boolean;
  /** The guard that kept this wave from installing it. */
  guard?: 'claim' | 'check';
  /** A package manager or install command ran for this wave. */
  attempted?: boolean;
  /** From an earlier run of the wave, which a retry leaves alone. */
  carried?: true;
}

/** How a visit left a host. */
export interface Condition extends RebootRecord {
  /** As read last. Unset if the host did not say. */
  staleServices?: string[];
  /** Whether `restart: services` would restart any of those. */
  restartDue?: boolean;
  restarted?: string[];
  /** When that was, and for which wave. Only the visit's own record has it, and those that inherit from it. */
  restart?: { wave: string; at: string };
  healthy?: boolean;
  drained?: boolean;
  unreachable?: boolean;
  detail?: string;
}

export interface HostRecord extends Condition {
  host: string;
  at: string;
  targets: TargetRecord[];
  /** What the host said after a reboot against targets that had their outcome before this visit. */
  rechecks?: Recheck[];
  /** Counted from 0. */
  ring?: number;
  os?: string;
  /** At plan time, the host bore the mark of a visit that had not finished. */
  unfinished?: boolean;
  /** At plan time, it had half-installed packages, with which no host is rebooted. */
  broken?: true;
  /** The limits in which it went last at plan time. Its turn decides. */
  lastIn?: string[];
  /** A person took the host out of the wave. */
  skipped?: true;
  /** The wave ended while its visit went on. */
  leftBehind?: true;
  /** A retry leaves it as the run before it did. */
  carried?: true;
  /** This run had the host visited. */
  visited?: true;
  rebootSharedWith?: string;
  warnings?: string[];
  spans?: Span[];
  steals?: Steal[];
}

/** The host was asked under this wave's own exclusions, so a record without any says that none holds anything back. */
const isOwnAnswer = ({ outcome, by }: TargetRecord): boolean =>
  by === undefined && (isInPlace(outcome) || outcome === 'deferred');

function merge(old: HostRecord, later: HostRecord): HostRecord {
  const targets = new Map(old.targets.map((target) => [target.patch, target]));
  for (const target of later.targets) {
    const before = targets.get(target.patch);
    // A target has one outcome; a late repeat of a message must not change it.
    if (before && before.outcome !== 'pending') continue;
    targets.set(target.patch, {
      ...target,
      key: target.key ?? before?.key,
      planned: target.planned ?? before?.planned,
      excluded: target.excluded ?? (isOwnAnswer(target) ? undefined : before?.excluded),
      frozenAt: before?.frozenAt,
      changedEarlier: before?.changedEarlier,
      expectsReboot: before?.expectsReboot,
      unresolved: target.planned ? undefined : before?.unresolved,
    });
  }
  const steals = [...(old.steals ?? []), ...(later.steals ?? [])];
  return {
    ...old,
    at: later.reboot === undefined && later.healthy === undefined ? old.at : later.at,
    targets: [...targets.values()].map((target) => verifiedResult(target, later.rechecks ?? [])),
    ...rebootRecordAfter(old, { kind: 'reported', record: later }),
    staleServices: later.staleServices ?? old.staleServices,
    restarted: later.restarted ? [...new Set([...(old.restarted ?? []), ...later.restarted])] : old.restarted,
    healthy: later.healthy ?? old.healthy,
    drained: later.drained ?? old.drained,
    unreachable: later.unreachable ?? old.unreachable,
    detail: later.reboot === undefined ? (later.detail ?? old.detail) : later.detail,
    skipped: later.skipped ?? old.skipped,
    leftBehind: later.leftBehind ?? old.leftBehind,
    visited: later.visited ?? old.visited,
    rebootSharedWith: later.rebootSharedWith ?? old.rebootSharedWith,
    warnings: [...new Set([...(old.warnings ?? []), ...(later.warnings ?? [])])],
    spans: [...(old.spans ?? []), ...(later.spans ?? [])],
    steals: [...new Map(steals.map((steal) => [`${steal.patch} ${steal.at}`, steal])).values()],
  };
}

/** One record for each host, in the order of the plan. */
export function fold(records: Iterable<HostRecord>): HostRecord[] {
  const hosts = new Map<string, HostRecord>();
  for (const record of records) {
    const old = hosts.get(record.host);
    hosts.set(record.host, old ? merge(old, record) : record);
  }
  return [...hosts.values()];
}

/** The host is not fit for service, whatever became of its targets. */
export const isAiling = ({ reboot, healthy, drained }: Condition): boolean =>
  reboot === 'not-back' || healthy === false || drained === true;

/** A package manager or command ran for it and failed, so the host may be half-patched. */
export const isBrokenInstall = ({ outcome, attempted }: TargetRecord): boolean =>
  outcome === 'failed' && attempted === true;

/** What an install of the list is expected to change. A list without held updates stays the same array. */
export function withoutHeld(list: PackageChange[] | undefined): PackageChange[] | undefined {
  return list?.some(({ held }) => held) ? list.filter(({ held }) => !held) : list;
}

export function changesOf(target: TargetRecord): PackageChange[] | undefined {
  const wentIn = isInstalled(target.outcome) || target.changedAsPlanned;
  return target.changed ?? (wentIn ? withoutHeld(target.planned) : undefined);
}

/** Over all runs of the wave. */
export function allChangesOf(target: TargetRecord): PackageChange[] | undefined {
  const own = changesOf(target);
  const earlier = target.changedEarlier?.filter(({ name, to }) => !own?.some((it) => it.name === name && it.to === to));
  return earlier ? [...earlier, ...(own ?? [])] : own;
}

/** The planned updates that the host keeps back. One whose hold ended in time has gone in, and is not among them. */
export function heldOf(target: TargetRecord): PackageChange[] | undefined {
  const { outcome, planned = [], excluded = [] } = target;
  if (outcome !== 'pending' && outcome !== 'deferred') return undefined;
  const changed = allChangesOf(target) ?? [];
  const held = planned
    .filter(({ name, to, held }) => held && !changed.some((it) => it.name === name && it.to === to))
    .filter((it) => !isLeftOut(it) && !excluded.some(({ name, version }) => it.name === name && it.to === version));
  return held.length > 0 ? held : undefined;
}
