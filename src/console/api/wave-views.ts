// A wave's report, cut to what one view shows. The words and the order are those of the HTML report.
import { stringify } from 'yaml';
import { isLeftOut } from '../../hosts/rules/exclusion.js';
import type { FrozenGroup, FrozenPlan } from '../../patching/approvals/frozen-plan.js';
import type { TargetReport, WaveReport } from '../../patching/report/documents.js';
import { troubleGroupsOf } from '../../patching/report/page/attention.js';
import { type Axis, axisOf, type Interval } from '../../patching/report/page/axis.js';
import { entriesOf, type HostEntry, isTroubled } from '../../patching/report/page/hosts.js';
import { hasChanged, versionsIn } from '../../patching/report/page/packages.js';
import { intervalOf, ticksOf, wavesAtWork, workOf } from '../../patching/report/page/timeline.js';
import { verdictOfWave } from '../../patching/report/page/verdict.js';
import { figure } from '../../patching/report/words.js';
import type { ActiveHost } from '../../patching/rules/active.js';
import { whyNotApprover } from '../../patching/rules/approvals.js';
import { startOfLatestAttempt } from '../../patching/rules/attempts.js';
import { noTotals, OUTCOMES } from '../../patching/rules/outcomes.js';
import type { Person } from '../../patching/rules/signed.js';
import type { WaveHeadline } from '../../patching/rules/snapshot.js';
import { append, groupBy, unique } from '../../platform/rules/lists.js';
import type * as Doc from '../documents.js';
import type { Input } from '../routes.js';
import { filteredPage, type Filters, filtersBy, search, someHosts } from './paging.js';

const MOST_ENTRIES = 40;
const MOST_PACKAGES = 500;
const MOST_STALLS = 5;
const MOST_EARLIER_VERSIONS = 4;

export interface WaveMembers {
  wave: string;
  hosts: string[];
}

export const isOpen = ({ finishedAt }: Pick<WaveHeadline, 'finishedAt'>): boolean => finishedAt === undefined;

export const WAVE_FILTERS: Filters<Doc.WaveRow, Doc.WaveFilter> = {
  open: isOpen,
  // A plan can be approved while an earlier ring is still at work.
  gate: ({ status, waiting }) => status === 'awaiting-approval' || waiting.some(({ kind }) => kind === 'approval'),
  stalled: ({ stalled }) => stalled.length > 0,
  ...filtersBy(['paused', 'failed', 'succeeded', 'aborted'], ({ status }: Doc.WaveRow, value) => status === value),
};

export function rowOf({ active = [], decisions, attempts, warnings, reconciled, ...rest }: WaveHeadline): Doc.WaveRow {
  return { ...rest, inHand: active.length, stalled: active.filter((it) => it.stalled).slice(0, MOST_STALLS) };
}

function gateOf(
  { decisions, waiting, ring: currentRing }: WaveHeadline,
  ring: number,
  gates: readonly number[],
): Doc.Ring['gate'] {
  if (decisions.some((it) => it.action === 'approve' && it.ring === ring)) return 'approved';
  if (!gates.includes(ring)) return undefined;
  return ring === currentRing && waiting.some(({ kind }) => kind === 'gate') ? 'waiting' : 'ahead';
}

/** `gates` are the rings that need an approval. */
export function ringsOf(report: WaveReport, gates: readonly number[]): Doc.Ring[] {
  const targetsOf = groupBy(report.targets, ({ host }) => host);
  const rings = [...groupBy(report.hosts, ({ ring }) => ring)].map(([ring, hosts]): Doc.Ring => {
    const targets = hosts.map(({ host }): TargetReport[] => targetsOf.get(host) ?? []);
    const totals = noTotals();
    for (const { outcome } of targets.flat()) totals[outcome] += 1;
    const isToDo = ({ outcome }: TargetReport): boolean => outcome === 'pending' || outcome === 'not-started';
    const hostsDone = targets.filter((own) => !own.some(isToDo)).length;
    return { ring, hosts: hosts.length, hostsDone, totals, gate: gateOf(report, ring, gates) };
  });
  return rings.sort((a, b) => a.ring - b.ring);
}

export function waveOf(report: WaveReport, gates: readonly number[]): Doc.Wave {
  const { targets, hosts, steals, outline, ...headline } = report;
  const patches = unique(targets.map(({ patch }) => patch));
  return {
    ...headline,
    attempt: startOfLatestAttempt(report),
    hosts: hosts.length,
    patches,
    verdict: verdictOfWave(report),
    ringList: ringsOf(report, gates),
  };
}

type Row = HostEntry & { active?: ActiveHost; troubled: boolean };

export const WAVE_HOST_FILTERS: Filters<Row, Doc.WaveHostFilter> = {
  attention: ({ troubled, active }) => troubled || active?.stalled === true,
  'in-hand': ({ active }) => active !== undefined,
  ...filtersBy(OUTCOMES, ({ targets }: Row, value) => targets.some(({ outcome }) => outcome === value)),
};

function placeOn(axis: Axis | undefined, { from, to }: Interval): { left: number; width: number } {
  const left = axis?.place(from) ?? 0;
  return { left, width: (axis?.place(to) ?? 0) - left };
}

/** Sorts the hosts once, for all the pages and searches that the result then answers. */
export function hostListOf(report: WaveReport): (query: Input<'waveHosts'>) => Doc.WaveHostList {
  const active = new Map(report.active.map((it) => [it.host, it]));
  const all = entriesOf(report).map((it): Row => ({
    ...it,
    active: active.get(it.host.host),
    troubled: isTroubled(it),
  }));
  const axis = axisOf(report.hosts.flatMap(workOf));
  const timeline = axis && {
    from: axis.from,
    to: axis.to,
    ticks: ticksOf(axis),
    cuts: axis.cuts.map((cut) => ({ ...cut, ...placeOn(axis, cut) })),
    waves: wavesAtWork(report),
  };
  const shown = ({ host: { spans = [], ...host }, targets, active }: Row): Doc.WaveHostRow => ({
    ...host,
    active,
    targets: targets.map(({ label, ...target }) => target),
    bars: spans.map((span) => ({ ...span, ...placeOn(axis, intervalOf(span)) })),
  });
  return (query) => {
    const inRing = query.ring === undefined ? all : all.filter(({ host }) => host.ring === query.ring);
    const page = filteredPage(
      search(inRing, query.q, ({ host }) => [host.host]),
      WAVE_HOST_FILTERS,
      query,
    );
    return { ...page, rows: page.rows.map(shown), timeline };
  };
}

/** A list that is cut says so, since a person decides by it. */
export function firstEntries(entries: readonly Doc.Entry[]): Doc.Entry[] {
  const rest = entries.length - MOST_ENTRIES;
  if (rest <= 0) return [...entries];
  const labels: Doc.Entry['labels'] = [{ text: `And ${figure(rest)} more`, tone: 'warn' }];
  return [...entries.slice(0, MOST_ENTRIES), { ...someHosts([]), labels, text: 'Each host has its own, under Hosts.' }];
}

function troublesOf(report: WaveReport): Doc.Entry[] {
  const entries = troubleGroupsOf(report).map((group) => {
    const [{ labels, detail, logTail }] = group;
    return { ...someHosts(group), labels, text: detail, logTail };
  });
  return firstEntries(entries);
}

export function packagesOf(targets: Parameters<typeof versionsIn>[0]): Pick<Doc.Review, 'packages' | 'morePackages'> {
  const versions = versionsIn(targets);
  const packages = versions.slice(0, MOST_PACKAGES).map(({ name, from, to, hosts }) => {
    return { name, from: [...from].slice(0, MOST_EARLIER_VERSIONS), to, hosts: hosts.size };
  });
  return { packages, morePackages: versions.length - packages.length };
}

/** `others` are the other waves that are open. */
export function sharedWith(report: WaveReport, others: readonly WaveMembers[]): Doc.WaveDetails['sharedWith'] {
  const own = new Set(report.hosts.map(({ host }) => host));
  const shared = new Map<string, string[]>();
  const note = (wave: string | undefined, host: string): void => {
    if (wave !== undefined && wave !== report.wave && own.has(host)) append(shared, wave, host);
  };
  for (const { wave, hosts } of others) for (const host of hosts) note(wave, host);
  for (const { by, host } of report.targets) note(by, host);
  for (const { host, rebootSharedWith, spans = [] } of report.hosts) {
    for (const wave of [rebootSharedWith, ...spans.map((span) => span.wave)]) note(wave, host);
  }
  return [...shared].map(([wave, hosts]) => ({
    wave,
    open: others.some((it) => it.wave === wave),
    ...someHosts(hosts),
  }));
}

export function detailsOf(report: WaveReport): Omit<Doc.WaveDetails, 'sharedWith'> {
  return { troubles: troublesOf(report), ...packagesOf(report.targets.filter(hasChanged)) };
}

function partOf(report: WaveReport, hasRing: (ring: number) => boolean): WaveReport {
  const hosts = report.hosts.filter(({ ring }) => hasRing(ring));
  const keys = new Set(hosts.map(({ host }) => host));
  return { ...report, hosts, targets: report.targets.filter(({ host }) => keys.has(host)) };
}

function aheadOf(
  hosts: Parameters<typeof someHosts>[0],
  pending: readonly Pick<TargetReport, 'host' | 'patch' | 'packages'>[],
): Pick<Doc.Review, 'next' | 'patches' | 'packages' | 'morePackages' | 'unlisted'> {
  return {
    next: someHosts(hosts),
    patches: unique(pending.map(({ patch }) => patch)),
    ...packagesOf(pending),
    unlisted: someHosts(pending.filter(({ packages = [] }) => packages.length === 0)),
  };
}

const hostsOfGroups = (groups: readonly FrozenGroup[]): string[] => groups.flatMap(({ hosts }) => hosts);

const rebootsOf = (groups: readonly FrozenGroup[]): Pick<Doc.Review, 'mayReboot' | 'expectedToReboot'> => ({
  mayReboot: someHosts(hostsOfGroups(groups.filter(({ rebootPolicy }) => rebootPolicy !== 'never'))),
  expectedToReboot: someHosts(hostsOfGroups(groups.filter(({ reboot }) => reboot === 'expected'))),
});

export function reviewOfGate(report: WaveReport, { groups }: FrozenPlan, gate: number): Doc.Review {
  const before = partOf(report, (ring) => ring < gate);
  const next = partOf(report, (ring) => ring === gate);
  const pending = next.targets.filter(({ outcome }) => outcome === 'pending');
  return {
    attempt: startOfLatestAttempt(report),
    before: ringsOf(before, []),
    troubles: troublesOf(before),
    ...aheadOf(next.hosts, pending),
    ...rebootsOf(groups.filter(({ ring }) => ring === gate)),
  };
}

/** A package that its host keeps back is listed, since it goes in once the host stops that. */
export function reviewOfPlan({ chain, digest, input, groups }: FrozenPlan): Doc.Review {
  const pending = groups.flatMap(({ hosts, patches }) =>
    patches
      .filter(({ action }) => action === 'install' || action === 'unknown')
      .map(({ patch, packages }) => ({ patch, packages: packages?.filter((it) => !isLeftOut(it)) }))
      .flatMap((target) => hosts.map((host) => ({ host, ...target }))),
  );
  return {
    before: [],
    troubles: [],
    ...aheadOf(hostsOfGroups(groups), pending),
    ...rebootsOf(groups),
    frozen: { chain, digest, asWritten: stringify(input, { lineWidth: 0 }) },
  };
}

export function approvalOf(report: WaveHeadline, person: Person): Doc.Approval | undefined {
  const { planApproval } = report;
  if (!planApproval || !isOpen(report) || planApproval.groups.every(({ granted }) => granted)) return undefined;
  const { chain, digest, groups } = planApproval;
  return { chain, digest, groups, whyNot: whyNotApprover(planApproval, person) };
}
