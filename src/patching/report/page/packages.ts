import type { Outcome } from '../../rules/outcomes.js';
import type { TargetReport, WaveReport } from '../documents.js';
import { few, figure, plural } from '../words.js';
import { type Content, grid, markup, section } from './markup.js';

const MAX_ROWS = 1000;
/** With any other outcome, a target's packages may be only what was planned. */
const CHANGED: readonly Outcome[] = ['installed', 'installed-by-other', 'deferred'];

type Changes = readonly Pick<TargetReport, 'host' | 'packages'>[];

interface Version {
  name: string;
  to: string;
  from: Set<string>;
  hosts: Set<string>;
}

/** Each new package version, with the hosts that get it. The most common comes first. */
export function versionsIn(targets: Changes): Version[] {
  const versions = new Map<string, Version>();
  for (const target of targets) {
    for (const { name, from, to } of target.packages ?? []) {
      const version = versions.get(`${name} ${to}`) ?? { name, to, from: new Set(), hosts: new Set() };
      versions.set(`${name} ${to}`, version);
      version.from.add(from ?? '(new)');
      version.hosts.add(target.host);
    }
  }
  return [...versions.values()].sort((a, b) => b.hosts.size - a.hosts.size || (a.name < b.name ? -1 : 1));
}

export function packageTable(title: string, targets: Changes): Content {
  const versions = versionsIn(targets);
  if (versions.length === 0) return undefined;
  const rows = versions
    .slice(0, MAX_ROWS)
    .map(({ name, from, to, hosts }) => [name, few(from, 3), to, figure(hosts.size)]);
  const rest = versions.length - MAX_ROWS;
  return section(
    'packages',
    title,
    grid(['Package', 'From', 'To', 'Hosts'], rows),
    rest > 0 && markup`<p class="note">And ${plural(rest, 'rarer version')}. Open a host for its whole list.</p>`,
  );
}

export const hasChanged = ({ outcome }: TargetReport): boolean => CHANGED.includes(outcome);

export function packages({ targets, rollbackOf }: WaveReport): Content {
  const changed = targets.filter(hasChanged);
  return packageTable(rollbackOf === undefined ? 'Packages installed' : 'Packages rolled back', changed);
}
