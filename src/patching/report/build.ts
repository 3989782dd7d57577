// From a ledger to the report that people and programs read.
import { asReported } from '../rules/attempts.js';
import { allChangesOf, heldOf, type HostRecord, type TargetRecord, withoutHeld } from '../rules/ledger.js';
import { noTotals } from '../rules/outcomes.js';
import type { Rollout } from '../rules/rollout.js';
import {
  endOfTarget,
  hostSummaries,
  type Ledger,
  type Progress,
  type Snapshot,
  targetSummaries,
} from '../rules/snapshot.js';
import { type Undone, undoneText } from '../rules/undone.js';
import type { HostReport, TargetReport, WaveReport } from './documents.js';

function resultOf(host: string, target: TargetRecord, snapshot: Snapshot): Partial<TargetReport> {
  if (target.outcome !== 'pending') return { detail: target.detail, packages: allChangesOf(target) };
  if (snapshot.finishedAt === undefined) return { detail: target.detail, packages: withoutHeld(target.planned) };
  return endOfTarget(host, target, snapshot);
}

function targetReport(host: string, target: TargetRecord, snapshot: Snapshot): TargetReport {
  const { patch, outcome, key, by, logTail, excluded, newerUpdates } = target;
  return {
    host,
    patch,
    outcome,
    key: key === patch ? undefined : key,
    by,
    logTail,
    held: heldOf(target),
    excluded,
    newerUpdates: newerUpdates || undefined,
    ...resultOf(host, target, snapshot),
  };
}

function hostReport(record: HostRecord): HostReport {
  const { host, reboot = 'none', oldKernel, healthy, drained, rebootSharedWith, detail } = record;
  const unlessEmpty = <T>(list?: T[]): T[] | undefined => (list?.length ? list : undefined);
  return {
    host,
    reboot,
    oldKernel,
    healthy,
    drained,
    ring: (record.ring ?? 0) + 1,
    rebootSharedWith,
    detail,
    leftBehind: record.leftBehind,
    staleServices: unlessEmpty(record.staleServices),
    restarted: unlessEmpty(record.restarted),
    warnings: unlessEmpty(record.warnings),
    spans: unlessEmpty(record.spans),
  };
}

export function reportOf({ snapshot, hosts }: Ledger): WaveReport {
  const { ledger: _ledger, inHand: _inHand, planned: _planned, gates: _gates, ...headline } = asReported(snapshot);
  const targets = hosts.flatMap(({ host, targets }) => targets.map((it) => targetReport(host, it, snapshot)));
  const totals = noTotals();
  for (const { outcome } of targets) totals[outcome] += 1;
  return { ...headline, totals, targets, hosts: hosts.map(hostReport), steals: hosts.flatMap((it) => it.steals ?? []) };
}

export function withRollbacks(report: WaveReport, rolledBack: Undone[]): WaveReport {
  if (rolledBack.length === 0) return report;
  return { ...report, compliant: false, rolledBack, warnings: [...report.warnings, ...rolledBack.map(undoneText)] };
}

export function reportOfOutline(progress: Progress, state: Rollout): WaveReport {
  const { inHand: _inHand, planned: _planned, gates: _gates, ...headline } = asReported(progress);
  return {
    ...headline,
    targets: targetSummaries(state, state.hosts),
    hosts: hostSummaries(state.hosts),
    steals: [],
    outline: true,
  };
}
