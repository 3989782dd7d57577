// Waves as text for a terminal, a pipe or a ticket.
import prettyMs from 'pretty-ms';
import { cached } from '../../platform/rules/lists.js';
import { table } from '../../platform/rules/table.js';
import { counted, some } from '../../platform/rules/text.js';
import { type ActiveHost, describeActive } from '../rules/active.js';
import { requesterOf } from '../rules/attempts.js';
import type { Decision } from '../rules/decisions.js';
import { isBad, isInPlace } from '../rules/outcomes.js';
import type { Progress, WaveHeadline } from '../rules/snapshot.js';
import { totalsText } from '../rules/text.js';
import { describeWait } from '../rules/waits.js';
import type { HostReport, TargetReport, WaveReport } from './documents.js';
import { excludedText, verdictText } from './exclusions.js';
import { exclusionsIn, leftOutLines } from './left-out.js';
import { section } from './lines.js';
import {
  approvalText,
  changeText,
  markedName,
  nameIn,
  newerUpdatesText,
  oldKernelText,
  proofTextOf,
  requesterIn,
  restartedText,
  staleServicesText,
  stoppedLines,
} from './phrases.js';
import { ageOf } from './words.js';

const GROUPS_SHOWN = 20;

/** Equal faults on many hosts are one paragraph. Each host's own name is taken out of its text to compare them. */
export function grouped(rows: readonly { host: string; text: string }[]): string[] {
  const groups = new Map<string, { text: string; hosts: string[] }>();
  for (const { host, text } of rows) {
    const key = text.replaceAll(host, '');
    cached(groups, key, () => ({ text, hosts: [] })).hosts.push(host);
  }
  const lines = [...groups.values()].map(
    ({ text, hosts }) => `  ${some(hosts)}: ${text.replace(/\n(?! {4})/g, '\n    ')}`,
  );
  const more = lines.length > GROUPS_SHOWN ? [`  and ${lines.length - GROUPS_SHOWN} more; --json has them all`] : [];
  return [...lines.slice(0, GROUPS_SHOWN), ...more];
}

/** A worker of an earlier release does not say. */
function activeLines(active: readonly ActiveHost[] = []): string[] {
  const more = active.length > GROUPS_SHOWN ? [`  and ${active.length - GROUPS_SHOWN} more; --json has them all`] : [];
  return [...active.slice(0, GROUPS_SHOWN).map((it) => `  ${it.host}: ${describeActive(it)}`), ...more];
}

export function progressText(progress: Progress): string[] {
  const { wave, status, ring, rings, inHand, planned, waiting, active = [] } = progress;
  const where = `${wave}: ${status}${rings > 1 ? `, ring ${ring} of ${rings}` : ''}${planned ? `; ${totalsText(progress.totals)}` : ''}`;
  const hand = inHand.length > 0 ? [`  In hand: ${some(inHand)}`] : [];
  // Only hosts that have taken long are looked at, and the limit's own line speaks for those that queue for it.
  const slow = active.filter(({ step, stalled }) => stalled || (step !== 'visiting' && step !== 'waiting'));
  return [where, ...hand, ...activeLines(slow), ...waiting.map((wait) => `  ${describeWait(wait)}`)];
}

function decisionText(report: WaveReport, decision: Decision): string {
  const { action, at, reason, ring, host } = decision;
  const by = nameIn(report, decision);
  return `  ${at} ${action}${ring ? ` ring ${ring}` : ''}${host ? ` ${host}` : ''}${by ? ` by ${by}` : ''}${reason ? `: ${reason}` : ''}`;
}

function attemptLines(report: WaveReport): string[] {
  const { attempts = [] } = report;
  if (attempts.length < 2) return [];
  return attempts.flatMap((attempt) => {
    const { startedAt, status, retry, reason, decisions = [] } = attempt;
    const by = nameIn(report, requesterOf(attempt));
    return [
      `  ${startedAt} ${retry ? 'retry' : 'start'}${by ? ` by ${by}` : ''}: ${status}${reason ? `, since ${reason}` : ''}`,
      ...decisions.map((decision) => `  ${decisionText(report, decision)}`),
    ];
  });
}

function planApprovalLines({ planApproval }: WaveReport): string[] {
  if (!planApproval) return [];
  return [`Frozen plan: ${planApproval.digest}`, ...planApproval.groups.map((it) => `  ${approvalText(it)}`)];
}

function installedLines({ targets }: WaveReport): string[] {
  const hosts = new Map<string, string[]>();
  for (const { patch, host, outcome, by, packages = [] } of targets) {
    const isPartial = outcome === 'deferred' && by === undefined && packages.length > 0;
    if (outcome === 'installed' || isPartial)
      cached(hosts, isPartial ? `part of ${patch}` : patch, () => []).push(host);
  }
  return [...hosts].map(([patch, names]) => `  ${patch} on ${counted(names.length, 'host')}: ${some(names)}`);
}

/** One paragraph for each distinct text. A host or target without a text is left out. */
function noting<T extends HostReport | TargetReport>(
  rows: readonly T[],
  textOf: (row: T) => string | undefined,
): string[] {
  return grouped(rows.map((row) => ({ host: row.host, text: textOf(row) ?? '' })).filter(({ text }) => text !== ''));
}

/** What is in place on disk is not always what runs, or all that there is. */
function caveats({ targets, hosts }: WaveReport): string[] {
  const oldKernels = noting(hosts, ({ oldKernel }) => oldKernel && oldKernelText(oldKernel));
  const stale = noting(hosts, ({ staleServices }) => staleServices && staleServicesText(staleServices));
  const restarts = noting(hosts, ({ restarted }) => restarted && restartedText(restarted));
  const notes = noting(targets, ({ patch, outcome, detail, newerUpdates }) => {
    const texts = [isInPlace(outcome) && detail, newerUpdates && newerUpdatesText(newerUpdates)].filter(Boolean);
    return texts.length > 0 ? `${patch}: ${texts.join(' ')}` : undefined;
  });
  return [
    ...section('On the old kernel', oldKernels),
    ...section('Restarts', restarts),
    ...section('Stale services', stale),
    ...section('Notes', notes),
  ];
}

function rebootLine({ hosts, reconciled }: WaveReport): string {
  const stateOf = ({ reboot, oldKernel }: HostReport): string => (oldKernel ? 'old-kernel' : reboot);
  const named = (state: string, label: string): string[] => {
    const names = hosts.filter((host) => stateOf(host) === state).map(({ host }) => host);
    return names.length > 0 || state === 'owed'
      ? [`${names.length} ${label}${names.length > 0 ? ` (${some(names)})` : ''}`]
      : [];
  };
  const done = hosts.filter(({ reboot }) => reboot === 'done').length;
  const avoided = reconciled ? [`${reconciled.avoided.reboots} avoided`] : [];
  return `Reboots: ${[`${done} done`, ...avoided, ...named('owed', 'owed'), ...named('old-kernel', 'on the old kernel'), ...named('not-back', 'not back'), ...named('unknown', 'unknown')].join(', ')}`;
}

/** A reboot that is open keeps a wave from being compliant, although nothing has failed. */
function rebootAdvice({ hosts, finishedAt }: WaveReport): string[] {
  const isAny = (state: HostReport['reboot']): boolean =>
    finishedAt !== undefined && hosts.some((it) => it.reboot === state && !it.oldKernel && !it.leftBehind);
  return [
    ...(isAny('owed') ? ['  To pay an owed reboot, run a wave with "reboot: if-needed". It needs no patches.'] : []),
    ...(isAny('unknown')
      ? ['  Unknown: the host did not answer, or has nothing that tells. Look there, or reboot it.']
      : []),
  ];
}

const EARLIER_OUTLINE =
  'Its worker is busy or has stopped, so later changes are missing here, as is any wait for a window or freeze. ' +
  'Ask again, or add --json, which waits for the worker.';

export function summaryText(report: WaveReport): string {
  const { wave, status, ticket, plan, reconciled, finishedAt, asOf, targets, hosts } = report;
  const age = asOf ? `, as of ${ageOf(asOf, new Date().toISOString())} ago` : '';
  const took = finishedAt ? ` after ${prettyMs(Date.parse(finishedAt) - Date.parse(report.startedAt))}` : '';
  const verdict = finishedAt ? `, ${verdictText(report)}` : `, ring ${report.ring} of ${report.rings}`;
  const noted = (
    fits: (outcome: WaveReport['targets'][number]['outcome']) => boolean,
  ): { host: string; text: string }[] =>
    targets
      .filter(({ outcome }) => fits(outcome))
      .map(({ host, patch, outcome, by, detail }) => ({
        host,
        text: `${patch} ${outcome}${by ? ` (wave ${by})` : ''}. ${detail ?? ''}`.trim(),
      }));
  const told = new Set(targets.flatMap(({ host, detail }) => (detail ? `${host} ${detail}` : [])));
  const ailing = hosts.flatMap(({ host, detail, drained }) =>
    detail && !told.has(`${host} ${detail}`) ? [{ host, text: `${drained ? 'Still drained. ' : ''}${detail}` }] : [],
  );
  const proof = proofTextOf(report);
  const history = [
    ...section('Attempts', attemptLines(report)),
    ...section(
      'Decisions',
      report.decisions.map((it) => decisionText(report, it)),
    ),
  ];
  const again = (status === 'failed' || status === 'aborted') && hosts.length > 0;
  const when = status === 'failed' ? 'When that is mended' : 'To go on';
  return [
    `Wave ${wave}${ticket ? ` (${ticket})` : ''}: ${status}${took}${verdict}${age}`,
    ...(asOf ? [EARLIER_OUTLINE] : []),
    ...stoppedLines(report),
    ...(plan ? [`Plan: ${plan.digest}${plan.edited ? ', edited' : ''}`] : []),
    ...planApprovalLines(report),
    `Targets: ${totalsText(report.totals)}`,
    ...section(
      'Waiting',
      report.waiting.map((wait) => `  ${describeWait(wait)}`),
    ),
    ...section('In hand', activeLines(report.active)),
    ...section(report.rollbackOf === undefined ? 'Installed' : 'Rolled back', installedLines(report)),
    ...(reconciled ? [`Prevented: ${counted(reconciled.avoided.installs, 'repeated install')}`] : []),
    rebootLine(report),
    ...rebootAdvice(report),
    ...section('Failures', grouped([...noted(isBad), ...ailing])),
    ...section('Left undone', grouped(noted((outcome) => outcome === 'skipped' || outcome === 'deferred'))),
    ...section('Exclusions', leftOutLines(exclusionsIn(targets))),
    ...caveats(report),
    ...section(
      'Taken from other waves',
      grouped(report.steals.map((it) => ({ host: it.host, text: `${it.patch} from ${it.from}: ${it.why}` }))),
    ),
    ...(report.outline ? [`This is an outline of a large wave. "wavelock wave report ${wave}" has the details.`] : []),
    ...(report.requestedBy ? [`Requested by: ${markedName(requesterIn(report))}`] : []),
    ...history,
    ...(history.length > 0 && proof ? [`  ${proof}`] : []),
    ...section('Warnings', [
      ...report.warnings.map((warning) => `  ${warning}`),
      ...grouped(hosts.flatMap(({ host, warnings = [] }) => warnings.map((text) => ({ host, text })))),
    ]),
    ...(reconciled?.duplicates || reconciled?.unread
      ? [
          `Reconcile found ${counted(reconciled.duplicates, 'duplicate')} and ${counted(reconciled.unread, 'unread host')}: see "wavelock reconcile ${wave}".`,
        ]
      : []),
    ...(again && !report.rolledBack ? [`${when}, "wavelock wave retry ${wave}" redoes only what is missing.`] : []),
  ].join('\n');
}

export function targetsText({ targets, hosts }: WaveReport): string {
  const reboots = new Map(hosts.map(({ host, reboot }) => [host, reboot]));
  const rows = targets.map(({ host, patch, outcome, by, packages = [], held = [], excluded }) => {
    const lists = [packages, held].map((list) => some(list.map(changeText), { shown: 3 }));
    if (excluded) lists.push(`excluded: ${some(excluded.map(excludedText), { shown: 3 })}`);
    return [host, patch, outcome, by ?? '', reboots.get(host) ?? '', lists.filter(Boolean).join('; ')];
  });
  return table([['HOST', 'PATCH', 'OUTCOME', 'BY', 'REBOOT', 'PACKAGES'], ...rows]);
}

/** A wave that was refused has none, and its reason says more. */
function listedTargets({ totals, reason }: WaveHeadline): string {
  return reason && Object.values(totals).every((count) => count === 0) ? reason : totalsText(totals);
}

const OUTPUT_LINES_SHOWN = 12;

/** The end of what the package manager or command printed, for each failure. Equal ones are shown once. */
export function outputText({ targets }: WaveReport): string {
  const tails = new Map(
    targets.flatMap(({ host, logTail }) => (logTail ? [[`${host} ${logTail}`, { host, logTail }]] : [])),
  );
  const rows = [...tails.values()].map(({ host, logTail }) => {
    const lines = logTail.trimEnd().split('\n').slice(-OUTPUT_LINES_SHOWN);
    return { host, text: ['the output ended', ...lines].join('\n    ') };
  });
  return section('Output of failed installs', grouped(rows)).join('\n');
}

export function listText(waves: readonly WaveHeadline[]): string {
  if (waves.length === 0) return 'No waves in that period.';
  return table([
    ['WAVE', 'STATUS', 'STARTED', 'TARGETS', 'REQUESTED BY'],
    ...waves.map((it) => [it.wave, it.status, it.startedAt, listedTargets(it), it.requestedBy ?? '']),
  ]);
}
