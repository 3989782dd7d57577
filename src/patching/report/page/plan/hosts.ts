// What the plan has for each host.
import { groupBy } from '../../../../platform/rules/lists.js';
import { NO_WAY_BACK } from '../../../rules/rollback.js';
import type { PlanHost, PlanReport, PlanTarget } from '../../documents.js';
import { withClockTimes } from '../../phrases.js';
import { goesIn, lacksTime, PLAN_LABELS } from '../../plan/concerns.js';
import { earliestText, REBOOT_FORECASTS, rebootText, type Reversibility, reversibilityOf } from '../../plan/effects.js';
import { few, type Label, plural } from '../../words.js';
import type { HostDetails } from '../details.js';
import { ATTENTION, type HostRow, hostTable } from '../host-table.js';
import { type Markup, markup, section } from '../markup.js';
import { chip, EXCLUSIONS, needsAttention, OUTCOME_LABELS } from '../words.js';

const INSTALL: Label = { text: 'Install', tone: 'good' };
const HOLDS: Label = { text: 'Holds', tone: 'warn' };
const RESTARTS: Label = { text: 'Service restarts', tone: 'quiet' };
const LAST: Label = { text: 'Goes last', tone: 'info' };
const ROLLBACKS: Readonly<Record<Reversibility, string>> = {
  whole: 'full',
  part: 'partial',
  none: 'none',
  unknown: 'unknown',
};

const whyNotStarted = (host: PlanHost): Label => (lacksTime(host) ? PLAN_LABELS.noTime : PLAN_LABELS.notReached);

function labelOf(target: PlanTarget, host: PlanHost): Label {
  const { expected, action } = target;
  if (expected === 'not-started') return whyNotStarted(host);
  if (goesIn(target)) return action === 'excluded' ? PLAN_LABELS.followed : INSTALL;
  return expected === 'failed' ? PLAN_LABELS.failed : OUTCOME_LABELS[expected];
}

export function detailsOf(host: PlanHost, targets: readonly PlanTarget[]): HostDetails {
  const { os, detail, notStarted, waitsFor, hooks, lastIn, staleServices, warnings = [] } = host;
  const results = targets.map((target) => {
    const stays = [...groupBy(target.rollback?.stays ?? [], ({ why }) => NO_WAY_BACK[why])].map(([why, group]) => {
      const names = group.map(({ name }) => name);
      return `No rollback of ${few(names, 8)}: ${why}.`;
    });
    const own = target.detail === detail ? undefined : target.detail;
    return { ...target, label: labelOf(target, host), by: target.claimedBy, detail: [own, ...stays].join(' ').trim() };
  });
  const notes = [
    os && `It runs ${os}.`,
    detail,
    notStarted && withClockTimes(notStarted.detail),
    waitsFor && `It waits while it is ${waitsFor}.`,
    host.reboot !== 'none' && `${REBOOT_FORECASTS[host.reboot].text}. ${rebootText(host)}`,
    hooks && `Its hooks: ${hooks.join(', ')}.`,
    lastIn && `It goes last in the limit ${lastIn.join(', ')}.`,
    staleServices && `Services that run replaced files already: ${few(staleServices, 20)}.`,
    ...warnings,
  ];
  return { notes, results };
}

/** What the labels of its targets do not say. */
export function marksOf(host: PlanHost, targets: readonly PlanTarget[]): { marks: Label[]; outage: Label[] } {
  const isSaid = (label: Label): boolean => targets.some((it) => labelOf(it, host).text === label.text);
  const marks = [
    host.unreachable && PLAN_LABELS.unreachable,
    host.notStarted && whyNotStarted(host),
    targets.some(({ excluded }) => excluded?.length) && EXCLUSIONS,
    targets.some(({ held }) => held) && HOLDS,
    host.lastIn && LAST,
    host.warnings && PLAN_LABELS.warning,
  ].filter((label): label is Label => typeof label === 'object' && !isSaid(label));
  const outage = [host.reboot !== 'none' && REBOOT_FORECASTS[host.reboot], host.restart && RESTARTS].filter(
    (label) => typeof label === 'object',
  );
  return { marks, outage };
}

function rowOf(plan: PlanReport, host: PlanHost, targets: readonly PlanTarget[]): HostRow {
  const work = [...groupBy(targets, (target) => labelOf(target, host).text).values()].map((group) => {
    const packages = new Set(group.filter(goesIn).flatMap(({ packages = [] }) => packages.map(({ name }) => name)));
    const patches = group.map(({ patch }) => patch);
    const text = `${few(patches, 3)}${packages.size > 0 ? ` (${plural(packages.size, 'package')})` : ''}`;
    return { label: labelOf(group[0], host), text };
  });
  const { marks, outage } = marksOf(host, targets);
  const reversibility = reversibilityOf(targets);
  const rollback = reversibility && ROLLBACKS[reversibility];
  const labels = [...work.map(({ label }) => label), ...marks, ...outage];
  const spaced = (label: Label): Markup => markup`${chip(label)} `;
  return {
    host: host.host,
    cells: markup`<td>${host.ring}</td>
      <td>${work.map(({ label, text }) => markup`<span>${chip(label)} ${text}</span> `)}${marks.map(spaced)}</td>
      <td>${outage.map(spaced)}</td><td>${rollback}</td><td>${earliestText(host, plan).replace(' UTC', '')}</td>`,
    choices: [
      ...(labels.some(needsAttention) ? [ATTENTION] : []),
      ...labels.map(({ text }) => text),
      ...(rollback ? [`Rollback: ${rollback}`] : []),
      ...(plan.rings.length > 1 ? [`Ring ${host.ring}`] : []),
    ],
    details: detailsOf(host, targets),
  };
}

/** In the order of the rollout. */
export function planHosts(plan: PlanReport): Markup {
  const targetsOf = groupBy(plan.targets, ({ host }) => host);
  const rows = plan.hosts
    .toSorted((a, b) => a.ring - b.ring || Number(!!a.lastIn) - Number(!!b.lastIn))
    .map((host) => rowOf(plan, host, targetsOf.get(host.host) ?? []));
  const head = markup`<thead><tr><th class="host">Host</th><th class="ring">Ring</th><th>Plan</th>
    <th class="outage">Reboot and services</th><th class="back">Rollback</th>
    <th class="earliest">Earliest (UTC)</th></tr></thead>`;
  return section('hosts', 'Hosts', hostTable(rows, { head }));
}
