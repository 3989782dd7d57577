// The top of the page: what a reader needs who reads nothing else.
import prettyMs from 'pretty-ms';
import { isInPlace, type Outcome, OUTCOMES } from '../../rules/outcomes.js';
import type { ReconcileReport } from '../../rules/reconcile/result.js';
import type { WaveHeadline, WaveStatus } from '../../rules/snapshot.js';
import type { WaveReport } from '../documents.js';
import { verdictText } from '../exclusions.js';
import { nameIn, requesterIn, stoppedLines } from '../phrases.js';
import { few, figure, type Label, plural } from '../words.js';
import { type Content, type Markup, markup } from './markup.js';
import { DIGEST_SHOWN, factList, type Facts, outcomeLabels, tile, utc } from './words.js';

export const STATUS_LABELS: Readonly<Record<WaveStatus, Label>> = {
  running: { text: 'Still running', tone: 'info' },
  paused: { text: 'Paused', tone: 'warn' },
  'awaiting-approval': { text: 'Awaiting approval', tone: 'warn' },
  succeeded: { text: 'Succeeded', tone: 'good' },
  failed: { text: 'Failed', tone: 'bad' },
  aborted: { text: 'Aborted', tone: 'bad' },
};

function summary({ totals, targets, hosts, rollbackOf }: WaveReport): string {
  if (rollbackOf !== undefined) {
    const behind = new Set(targets.filter(({ outcome }) => !isInPlace(outcome)).map(({ host }) => host));
    return `Back on all their earlier versions: ${figure(hosts.length - behind.size)} of ${plural(hosts.length, 'host')}.`;
  }
  if (targets.length === 0) return `The wave has ${plural(hosts.length, 'host')} and no patch targets.`;
  const inPlace = totals.installed + totals['already-installed'] + totals['installed-by-other'];
  const applicable = targets.length - totals['not-applicable'];
  const on = plural(hosts.length, 'host');
  if (applicable === 0) return `None of the patches applies to the wave's ${on}.`;
  return `Patches in place: ${figure(inPlace)} of ${figure(applicable)} that apply, across ${on}.`;
}

export function waveFacts(report: WaveHeadline, patches: readonly string[]): Facts {
  const { ticket, plan, startedAt, finishedAt, ring, rings, rollbackOf, attempts = [] } = report;
  const tookMs = finishedAt && Date.parse(finishedAt) - Date.parse(startedAt);
  return {
    Ticket: ticket,
    'Requested by': nameIn(report, requesterIn(report)),
    'Saved plan': plan && `${plan.digest.slice(0, DIGEST_SHOWN)}${plan.edited ? ', edited' : ''}`,
    Started: utc(startedAt),
    Finished: finishedAt && utc(finishedAt),
    Duration: tookMs && prettyMs(tookMs, { unitCount: 2, secondsDecimalDigits: 0 }),
    Attempts: attempts.length > 1 && String(attempts.length),
    'Ring reached': rings > 1 && `${ring} of ${rings}`,
    Undoes: rollbackOf,
    Patches: rollbackOf === undefined && few(patches, 12),
  };
}

/** The outcomes that some target has. */
export function outcomeCounts(
  wave: Pick<WaveHeadline, 'totals' | 'rollbackOf'>,
): (Label & { outcome: Outcome; count: number })[] {
  const all = OUTCOMES.map((outcome) => ({ ...outcomeLabels(wave)[outcome], outcome, count: wave.totals[outcome] }));
  return all.filter(({ count }) => count > 0);
}

function totalsBar(report: WaveReport): Markup {
  const shown = outcomeCounts(report);
  return markup`<div class="bar">${shown.map(({ tone, count }) => markup`<i class="${tone}" style="flex:${count}"></i>`)}</div>
    <ul id="totals" class="totals">${shown.map(({ tone, text, count }) => markup`<li class="${tone}"><b>${figure(count)}</b> ${text}</li>`)}</ul>`;
}

function tiles({ hosts }: WaveReport, reconcile: ReconcileReport | undefined): Content {
  const rebooted = (state: string): number => hosts.filter(({ reboot }) => reboot === state).length;
  const found = reconcile?.duplicates.length;
  return [
    tile(rebooted('done'), 'Hosts rebooted'),
    tile(rebooted('owed'), 'Reboots owed', 'warn'),
    tile(reconcile?.avoided.installs, 'Duplicate installs avoided', 'good'),
    tile(reconcile?.avoided.reboots, 'Reboots avoided', 'good'),
    // With a journal unread, none found is not none.
    tile(found === 0 && reconcile?.unread.length ? undefined : found, 'Duplicates found', 'bad'),
  ];
}

export interface Verdict extends Label {
  notes: string[];
}

export function verdictOfWave(report: WaveReport): Verdict {
  const { status, compliant } = report;
  const { text, tone } = STATUS_LABELS[status];
  const behind = report.targets.filter(({ newerUpdates }) => newerUpdates).map(({ host }) => host);
  const newer = `Newer updates came out after the plan, for ${few(behind, 8)}. A new wave installs them.`;
  return {
    text: `${text} · ${verdictText(report)}`,
    tone: tone === 'good' && !compliant ? 'warn' : tone,
    notes: [summary(report), ...stoppedLines(report), ...(behind.length > 0 ? [newer] : [])],
  };
}

export function verdict(report: WaveReport, reconcile: ReconcileReport | undefined): Markup {
  const { wave, waiting, warnings, targets } = report;
  const { text, tone, notes } = verdictOfWave(report);
  const lines = [
    ...notes,
    ...waiting.map(({ detail }) => `Waiting: ${detail}`),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
  const patches = targets.map(({ patch }) => patch);
  const facts = factList(waveFacts(report, patches));
  return markup`<header><p class="kicker">${report.rollbackOf === undefined ? 'Patch wave' : 'Rollback'} report</p><h1>${wave}</h1>${facts}</header>
    <section id="verdict" class="${tone}">
      <h2>${text}</h2>
      ${lines.map((line) => markup`<p>${line}</p>`)}
    </section>
    ${totalsBar(report)}<ul id="tiles" class="tiles">${tiles(report, reconcile)}</ul>`;
}
