// What went wrong or is left to do. Hosts with the same trouble share an entry.
import { groupBy } from '../../../platform/rules/lists.js';
import type { WaveReport } from '../documents.js';
import { stateDetail } from '../phrases.js';
import { few, type Label, plural } from '../words.js';
import { type Content, markup, section } from './markup.js';
import { chip, needsAttention, OUTCOME_LABELS, outcomeLabels, stateLabels } from './words.js';

/** Nobody reads more, and each host's own entry further down has the rest. */
const MAX_ENTRIES = 40;

export interface Trouble {
  host: string;
  labels: Label[];
  patch?: string;
  detail?: string;
  logTail?: string;
}

function troublesOf(report: WaveReport): Trouble[] {
  const { targets, hosts } = report;
  const ofTargets = targets.map((target) => ({ ...target, labels: [outcomeLabels(report)[target.outcome]] }));
  const ofHosts = hosts.flatMap((it): Trouble[] => [
    { host: it.host, labels: stateLabels(it).filter(needsAttention), detail: stateDetail(it) },
    ...(it.warnings ?? []).map((detail): Trouble => ({
      host: it.host,
      labels: [{ text: 'Warning', tone: 'warn' }],
      detail,
    })),
  ]);
  return [...ofTargets, ...ofHosts].filter(({ labels }) => labels.some(needsAttention));
}

const causeOf = ({ host, labels, detail = '', logTail = '' }: Trouble): string =>
  [labels.map(({ text }) => text).join(), detail.replaceAll(host, ''), logTail.replaceAll(host, '')].join('\0');

/** A host that was not started is the consequence of another's fault, so it comes after. */
const rankOf = ({ labels }: Trouble): number =>
  labels.includes(OUTCOME_LABELS['not-started']) ? 1 : labels.some(({ tone }) => tone === 'bad') ? 0 : 2;

function entry(group: [Trouble, ...Trouble[]]): Content {
  const [{ host, labels, detail, logTail }] = group;
  const hosts = new Set(group.map((it) => it.host));
  const patches = group.flatMap(({ patch }) => patch ?? []);
  const alike = group.every((it) => it.detail === detail && it.logTail === logTail);
  return markup`<article>
    <h3>${labels.map(chip)} ${few(hosts, 8)} <small>${few(patches, 6)}</small></h3>
    ${!alike && markup`<p class="note">The same on each host. From ${host}:</p>`}
    ${!!detail && markup`<p>${detail}</p>`}${!!logTail && markup`<pre>${logTail}</pre>`}
  </article>`;
}

/** The worst first. */
export const troubleGroupsOf = (report: WaveReport): [Trouble, ...Trouble[]][] =>
  [...groupBy(troublesOf(report), causeOf).values()].sort(([a], [b]) => rankOf(a) - rankOf(b));

export function attention(report: WaveReport): Content {
  const groups = troubleGroupsOf(report);
  if (groups.length === 0) return undefined;
  const rest = groups.length - MAX_ENTRIES;
  return section(
    'attention',
    'Needs attention',
    groups.slice(0, MAX_ENTRIES).map(entry),
    rest > 0 &&
      markup`<p class="note">And ${plural(rest, 'more entry', 'more entries')}. Under Hosts, choose “Needs attention”
        and open a host for its cause and log.</p>`,
  );
}
