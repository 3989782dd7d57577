// The plan of a wave or of a rollback, cut to what one view shows.
import { alike } from '../../patching/report/alike.js';
import type { PlanReport } from '../../patching/report/documents.js';
import { exclusionsIn, holdsIn, type LeftOut } from '../../patching/report/left-out.js';
import { concernsOf, goesIn, hostsOf, verdictOf } from '../../patching/report/plan/concerns.js';
import { restartsText, rollbackOf, scopeText } from '../../patching/report/plan/effects.js';
import type { RollbackPlan, RollbackTarget } from '../../patching/report/rollback.js';
import { few, type Label } from '../../patching/report/words.js';
import { groupBy } from '../../platform/rules/lists.js';
import type { Entry, PlanHostRow, PlanSummary } from '../documents.js';
import { someHosts } from './paging.js';
import { firstEntries, packagesOf } from './wave-views.js';

export interface PlanView {
  summary: PlanSummary;
  rows: PlanHostRow[];
}

function notesOn(plan: PlanReport): string[] {
  const named = (what: string, rows: readonly LeftOut[]): string[] => {
    const names = rows.map(({ name }) => name);
    return names.length > 0 ? [`${what}: ${few(names, 8)}.`] : [];
  };
  return [
    `${scopeText(plan)} ${rollbackOf(plan).summary}`,
    ...(plan.restart === 'services' ? [restartsText(plan)] : []),
    ...named('Left out by exclusions', exclusionsIn(plan.targets)),
    ...named('Kept back by the hosts themselves', holdsIn(plan.targets)),
  ];
}

export function viewOfPlan(plan: PlanReport): PlanView {
  const { hosts, targets, limits, warnings, ...report } = plan;
  const targetsOf = groupBy(targets, ({ host }) => host);
  const changes = targets.filter(goesIn);
  const concerns = concernsOf(plan).map(({ label, hosts, text }) => ({ ...someHosts(hosts), labels: [label], text }));
  const summary: PlanSummary = {
    wave: plan.wave,
    hosts: hosts.length,
    hostsToChange: hostsOf(changes).length,
    hostsToReboot: hosts.filter(({ reboot }) => reboot === 'expected').length,
    hostsThatMayReboot: hosts.filter(({ reboot }) => reboot === 'possible').length,
    notes: notesOn(plan),
    concerns: firstEntries(concerns),
    ...packagesOf(changes),
    warnings,
    report: { ...report, verdict: verdictOf(plan) },
  };
  return { summary, rows: hosts.map((it) => ({ ...it, targets: targetsOf.get(it.host) ?? [] })) };
}

function entriesOf(targets: readonly RollbackTarget[], label: Label): Entry[] {
  const rows = targets.flatMap(({ host, detail }) => (detail ? [{ host, text: detail }] : []));
  return alike(rows).map(({ hosts, text }) => ({ ...someHosts(hosts), labels: [label], text }));
}

export function viewOfRollback({ wave, targets, warnings }: RollbackPlan): PlanView {
  const unknown = targets.filter(({ action }) => action === 'unknown');
  const known = targets.filter(({ action }) => action !== 'unknown');
  const changes = [...targets.filter(({ action }) => action === 'roll-back'), ...unknown];
  const concerns = [
    ...entriesOf(unknown, { text: 'Tried at its turn', tone: 'bad' }),
    ...entriesOf(known, { text: 'Stays', tone: 'warn' }),
  ];
  const rows = [...groupBy(targets, ({ host }) => host)].map(([host, own]) => ({ host, targets: own }));
  const summary: PlanSummary = {
    wave,
    hosts: rows.length,
    hostsToChange: hostsOf(changes).length,
    hostsToReboot: hostsOf(changes.filter(({ expectsReboot }) => expectsReboot)).length,
    hostsThatMayReboot: 0,
    notes: ['Later waves leave the versions that go back out, as exclusions, until one names them.'],
    concerns: firstEntries(concerns),
    ...packagesOf(changes),
    warnings,
  };
  return { summary, rows };
}
