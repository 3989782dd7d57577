// What Temporal's UI shows of a wave, in Markdown.
import { literal, markdownTable } from '../../platform/rules/markdown.js';
import { counted } from '../../platform/rules/text.js';
import { activeOf, describeActive } from './active.js';

import { awaitsPlanApproval, ONLY_RING_GATES } from './approvals.js';
import { rebootStateOf } from './reboot.js';
import { awaitsApproval } from './rings.js';
import { hasTarget, isUnreachable, needsLook, patchesIn, type Rollout, type WaveHost } from './rollout.js';
import { statusOf, totalsOf } from './snapshot.js';
import { totalsText } from './text.js';
import { describeWait, type Wait } from './waits.js';

/** The UI puts the whole text into a URL, and a proxy in front of it takes 8 kB as a rule. */
const MAX_URL_BYTES = 7000;
/** How many items of each list are shown. The first that fits the URL is taken. */
const LIST_LENGTHS = [10, 5, 2, 0];
const RINGS_SHOWN = 10;
const TEXT_LENGTH = 240;
const NAME_LENGTH = 80;

/** By host, what its visit gave as the reason for a failure. */
export type Faults = ReadonlyMap<string, string>;

const howToSend = (signal: string, data: string): string =>
  `choose **More Actions** at the top of this page, then **Send a Signal** and \`${signal}\`, with this data:\n\`${data}\``;

function needsOfPeople(state: Rollout): string[] {
  const ring = state.ring + 1;
  const approve = howToSend('approve', `{"ring": ${ring}, "by": "your name"}`);
  return [
    awaitsPlanApproval(state) ? ['### Its plan waits for approval', ONLY_RING_GATES] : [],
    awaitsApproval(state) ? [`### Ring ${ring} waits for approval`, `To open the gate, ${approve}`] : [],
    state.paused ? ['### Paused', `To go on, ${howToSend('resume', '{"by": "your name"}')}`] : [],
  ].flat();
}

function headline(state: Rollout): string[] {
  const { rules, stop, step } = state;
  const why = stop ? [`Reason: ${literal(stop.reason, 2 * TEXT_LENGTH)}`] : [];
  if (state.finishedAt !== undefined) {
    const status = statusOf(state, totalsOf(state));
    if (status === 'succeeded') return ['### Succeeded'];
    const retry = `To go on with its plan, start a \`wave\` with ${literal(`{"name": "${rules.name}", "retry": {}}`)}.`;
    return [status === 'aborted' ? '### Aborted' : '### Failed', ...why, ...(state.inputPage ? [retry] : [])];
  }
  if (stop) return ['### Stopping', ...why];
  if (step === 'done') return ['### Ending'];
  const needs = needsOfPeople(state);
  return needs.length > 0
    ? needs
    : [step === 'plan' ? '### Planning' : `### At ring ${state.ring + 1} of ${rules.rings.length}`];
}

function facts(state: Rollout): string {
  const { ticket, request, rollbackOf, patches } = state.rules;
  const proof = request?.requesterId === undefined ? ' (unproven)' : '';
  const named = patches.slice(0, 3).map((patch) => literal(patch, NAME_LENGTH));
  const more = patches.length > named.length ? ` and ${patches.length - named.length} more` : '';
  return [
    ticket && `Ticket: ${literal(ticket, TEXT_LENGTH)}`,
    request?.requestedBy && `Requested by: ${literal(request.requestedBy, NAME_LENGTH)}${proof}`,
    rollbackOf && `Rolls back: ${literal(rollbackOf)}`,
    named.length > 0 && `Patches: ${named.join(', ')}${more}`,
    state.hosts.length > 0 && `Targets: ${totalsText(totalsOf(state))}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function ringState(state: Rollout, ring: number): string {
  const { step, rules, approved, passed } = state;
  if (passed.includes(ring)) return 'passed';
  if (step === 'done') return ring > state.ring ? 'not reached' : 'ended';
  if (ring !== state.ring || step === 'plan') {
    if (!rules.rings[ring]?.approveBefore) return 'to come';
    return approved.includes(ring) ? 'approved' : 'has a gate';
  }
  if (awaitsApproval(state)) return '**at its gate**';
  if (awaitsPlanApproval(state) && state.openRequests.size === 0) return '**waiting**';
  return `**${{ gate: 'waiting', work: 'at work', soak: 'soaking', check: 'health check' }[step]}**`;
}

function ringTable(state: Rollout): string[] {
  if (state.hosts.length === 0) return [];
  const rings = state.rules.rings.map(() => ({ hosts: 0, done: 0, inHand: 0, failed: 0 }));
  for (const host of state.hosts) {
    const counts = rings[host.ring];
    if (!counts) continue;
    counts.hosts += 1;
    if (host.progress.stage === 'visiting') counts.inHand += 1;
    else if (needsLook(host)) counts.failed += 1;
    else if (host.progress.stage === 'done' && !hasTarget(host, 'not-started')) counts.done += 1;
  }
  const rows = rings.map((it, ring) => [ring + 1, it.hosts, it.done, it.inHand, it.failed, ringState(state, ring)]);
  const from = Math.max(0, Math.min(state.ring - 2, rows.length - RINGS_SHOWN));
  const shown = rows.slice(from, from + RINGS_SHOWN);
  const table = markdownTable([['Ring', 'Hosts', 'Done', 'In hand', 'Failed', 'State'], ...shown]);
  return shown.length < rows.length ? [table, `It has ${counted(rows.length, 'ring')} in all.`] : [table];
}

/** All that the wave's own state knows. A visit's words are in the ledger. */
function faultOf(state: Rollout, host: WaveHost): string {
  const bad = (['failed', 'unsupported'] as const).flatMap((outcome) => {
    const patches = patchesIn(state, host, [outcome]);
    return patches.length > 0 ? `${patches.join(', ')} ${outcome}` : [];
  });
  const { healthy, drained } = host.health;
  const isNotBack = rebootStateOf(host.reboot) === 'not-back';
  const signs = [isUnreachable(host) && 'unreachable', isNotBack && 'not back from its reboot'];
  return [...signs, healthy === false && 'unhealthy', drained && 'drained', ...bad].filter(Boolean).join('; ');
}

/** `line` is called only for those that are shown, since a wave has up to 10,000 hosts. */
function section<T>(title: string, items: readonly T[], shown: number, line: (item: T) => string): string[] {
  if (items.length === 0) return [];
  const lines = items.slice(0, shown).map((item) => `- ${line(item)}`);
  if (items.length > shown) lines.push(`- ${items.length - shown} more, which the wave's report has`);
  return [`#### ${title}`, lines.join('\n')];
}

export function waveDetails(state: Rollout, waits: readonly Wait[], faults: Faults): string {
  const top = [...headline(state), facts(state), ...ringTable(state)].filter(Boolean);
  // The headline has those two, with what to do about them on this page.
  const otherWaits = waits.filter(({ kind }) => kind !== 'gate' && kind !== 'pause');
  const active = activeOf(state).sort((a, b) => Number(b.stalled === true) - Number(a.stalled === true));
  const failed = state.hosts.filter(needsLook);
  const text = (words: string): string => literal(words, TEXT_LENGTH);
  const onHost = (host: string, words: string): string => `${literal(host, NAME_LENGTH)}: ${text(words)}`;
  for (const shown of LIST_LENGTHS) {
    const details = [
      ...top,
      ...section('Failures', failed, shown, (host) =>
        onHost(host.key, [faultOf(state, host), faults.get(host.key)].filter(Boolean).join('. ')),
      ),
      ...section('Waiting for', otherWaits, shown, (wait) => literal(describeWait(wait), 2 * TEXT_LENGTH)),
      ...section('Hosts in hand', active, shown, (it) => onHost(it.host, describeActive(it))),
      ...section('Warnings', state.warnings, shown, text),
    ].join('\n\n');
    if (encodeURIComponent(details).length <= MAX_URL_BYTES) return details;
  }
  return top.join('\n\n');
}
