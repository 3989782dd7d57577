// How the page names states, numbers and times.
import type { Outcome } from '../../rules/outcomes.js';
import type { RebootState } from '../../rules/reboot.js';
import type { HostReport, WaveReport } from '../documents.js';
import { few, figure, type Label } from '../words.js';
import { type Markup, markup } from './markup.js';

export const OUTCOME_LABELS: Readonly<Record<Outcome, Label>> = {
  pending: { text: 'Pending', tone: 'quiet' },
  installed: { text: 'Installed', tone: 'good' },
  'already-installed': { text: 'Already installed', tone: 'quiet' },
  'installed-by-other': { text: 'Installed by another wave', tone: 'info' },
  skipped: { text: 'Skipped', tone: 'warn' },
  'not-applicable': { text: 'Not applicable', tone: 'quiet' },
  deferred: { text: 'Deferred', tone: 'warn' },
  failed: { text: 'Failed', tone: 'bad' },
  unsupported: { text: 'Unsupported', tone: 'bad' },
  unreachable: { text: 'Unreachable', tone: 'bad' },
  'not-started': { text: 'Not started', tone: 'bad' },
};

const ROLLBACK_LABELS: typeof OUTCOME_LABELS = {
  ...OUTCOME_LABELS,
  installed: { text: 'Rolled back', tone: 'good' },
  'already-installed': { text: 'Back already', tone: 'quiet' },
  'installed-by-other': { text: 'Rolled back by another wave', tone: 'info' },
  deferred: { text: 'Not all back', tone: 'warn' },
};

export const outcomeLabels = ({ rollbackOf }: Pick<WaveReport, 'rollbackOf'>): typeof OUTCOME_LABELS =>
  rollbackOf === undefined ? OUTCOME_LABELS : ROLLBACK_LABELS;

export const EXCLUSIONS: Label = { text: 'Exclusions', tone: 'quiet' };

const REBOOT_LABELS: Readonly<Record<RebootState, Label | undefined>> = {
  none: undefined,
  done: { text: 'Rebooted', tone: 'quiet' },
  owed: { text: 'Reboot owed', tone: 'warn' },
  'not-back': { text: 'Not back from reboot', tone: 'bad' },
  unknown: { text: 'Reboot state unknown', tone: 'warn' },
};

export function stateLabels(host: Omit<HostReport, 'host' | 'ring'>): Label[] {
  const { reboot, oldKernel, staleServices, restarted, healthy, drained } = host;
  const labels: (Label | false | undefined)[] = [
    healthy === false && { text: 'Unhealthy', tone: 'bad' },
    drained && { text: 'Drained', tone: 'warn' },
    oldKernel ? { text: 'On its old kernel', tone: 'bad' } : REBOOT_LABELS[reboot],
    restarted && { text: 'Services restarted', tone: 'quiet' },
    staleServices && { text: 'Stale services', tone: 'warn' },
  ];
  return labels.filter((label) => typeof label === 'object');
}

/** Its prefix and twelve digits, which fit a phone's screen. */
export const DIGEST_SHOWN = 19;

export const needsAttention = ({ tone }: Label): boolean => tone === 'bad' || tone === 'warn';

export const chip = ({ text, tone }: Label): Markup => markup`<b class="chip ${tone}">${text}</b>`;

export const utc = (iso: string): string => iso.replace(/T([\d:]{8})(\.\d+)?Z$/, '\u00a0$1\u00a0UTC');

/** How many, and the first few. */
export const hostList = (hosts: readonly string[], most = 6): Markup =>
  markup`<b>${figure(hosts.length)}</b>${hosts.length > 0 && `: ${few(hosts, most)}`}`;

export type Facts = Readonly<Record<string, string | 0 | false | undefined>>;

/** Those without a text are left out. */
export function factList(facts: Facts): Markup {
  const entries = Object.entries(facts).filter(([, text]) => text);
  return markup`<dl>${entries.map(([term, text]) => markup`<div><dt>${term}</dt><dd>${text}</dd></div>`)}</dl>`;
}

/** It takes its tone only if the count is above zero. */
export const tile = (count: number | undefined, text: string, tone = ''): Markup =>
  markup`<li class="${count ? tone : ''}"><b>${count === undefined ? 'Unknown' : figure(count)}</b> ${text}</li>`;
