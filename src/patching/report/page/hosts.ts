// What became of each host, beside its timeline.
import { groupBy } from '../../../platform/rules/lists.js';
import type { HostReport, TargetReport, WaveReport } from '../documents.js';
import { newerUpdatesText, restartedText, stateDetail } from '../phrases.js';
import { few, type Label, plural } from '../words.js';
import type { HostDetails } from './details.js';
import { ATTENTION, byName, hostTable } from './host-table.js';
import { type Content, type Markup, markup, section } from './markup.js';
import { type Timeline, timelineOf, workOf } from './timeline.js';
import { chip, EXCLUSIONS, needsAttention, outcomeLabels, stateLabels } from './words.js';

export interface HostEntry {
  host: HostReport;
  targets: readonly (TargetReport & { label: Label })[];
}

/** In the order of the rollout. */
export function entriesOf(report: WaveReport): HostEntry[] {
  const labels = outcomeLabels(report);
  const targets = report.targets.map((target) => ({ ...target, label: labels[target.outcome] }));
  const targetsOf = groupBy(targets, ({ host }) => host);
  return report.hosts
    .map((host) => ({
      host,
      targets: targetsOf.get(host.host) ?? [],
      start: workOf(host)[0]?.from ?? Number.MAX_VALUE,
    }))
    .sort((a, b) => a.host.ring - b.host.ring || a.start - b.start || byName.compare(a.host.host, b.host.host));
}

export const marksOf = ({ host, targets }: HostEntry): Label[] => [
  ...(targets.some(({ excluded }) => excluded?.length) ? [EXCLUSIONS] : []),
  ...stateLabels(host),
];

const labelsOf = (entry: HostEntry): Label[] => [...entry.targets.map(({ label }) => label), ...marksOf(entry)];

export const isTroubled = (entry: HostEntry): boolean =>
  labelsOf(entry).some(needsAttention) || Boolean(entry.host.warnings?.length);

/** The choices of the filter under which a host shows. */
function choicesOf(entry: HostEntry): string[] {
  return [...(isTroubled(entry) ? [ATTENTION] : []), ...new Set(labelsOf(entry).map(({ text }) => text))];
}

function results(entry: HostEntry): Content {
  const groups = [...groupBy(entry.targets, ({ outcome }) => outcome).values()].map((group) => {
    const patches = group.map(({ patch }) => patch);
    return markup`<span>${chip(group[0].label)} ${few(patches, 3)}</span> `;
  });
  return [groups, marksOf(entry).map((label) => markup`${chip(label)} `)];
}

function head(timeline: Timeline | undefined): Markup {
  return markup`<thead><tr><th class="host">Host</th><th class="ring">Ring</th><th>Result</th>
    ${timeline && markup`<th class="time" aria-label="Timeline">${timeline.scale}</th>`}</tr></thead>
    ${
      timeline &&
      markup`<tbody><tr><td colspan="2">Whole wave</td><td>Up to ${plural(timeline.peak, 'host')} at work at once</td>
        <td class="track load">${timeline.load}</td></tr></tbody>`
    }`;
}

export function detailsOf({ host, targets }: HostEntry): HostDetails {
  const shared = host.rebootSharedWith && `Its reboot was shared with ${host.rebootSharedWith}.`;
  const restarted = host.restarted && restartedText(host.restarted);
  return {
    notes: [stateDetail(host), restarted, shared, ...(host.warnings ?? [])],
    spans: host.spans,
    results: targets.map(({ detail, newerUpdates, ...target }) => ({
      ...target,
      detail: [detail, newerUpdates && newerUpdatesText(newerUpdates)].filter(Boolean).join(' '),
    })),
  };
}

export function hosts(report: WaveReport): Markup {
  const timeline = timelineOf(report);
  const rows = entriesOf(report).map((entry) => ({
    host: entry.host.host,
    cells: markup`<td>${entry.host.ring}</td><td>${results(entry)}</td>
      ${timeline && markup`<td class="track">${timeline.track(entry.host)}</td>`}`,
    choices: choicesOf(entry),
    details: detailsOf(entry),
  }));
  return section(
    'hosts',
    timeline ? 'Hosts and timeline (UTC)' : 'Hosts',
    hostTable(rows, { head: head(timeline), legend: timeline?.legend, style: timeline?.shading }),
  );
}
