// Which of the changes between two readings of a host were not ours. The host's journal says what we did, so that
// holds even if a wave could not write to the records.
import type { JournalEntry } from '../../hosts/rules/facts.js';
import type { InstalledPackage } from '../../hosts/rules/scan.js';
import { cached, unique } from '../../platform/rules/lists.js';
import { some } from '../../platform/rules/text.js';
import type { EventPackage, KeyedEvent } from './host-event.js';
import type { StoredScan } from './scan.js';

type Versions = Map<string, Set<string>>;
type Result = Extract<JournalEntry, { event: 'result' }>;

function versionsOf(packages: readonly InstalledPackage[]): Versions {
  const versions: Versions = new Map();
  for (const { name, version } of packages) cached(versions, name, () => new Set()).add(version);
  return versions;
}

function changesBetween(before: Versions, after: Versions): EventPackage[] {
  return unique([...before.keys(), ...after.keys()]).flatMap((name) => {
    const gone = [...(before.get(name) ?? [])].filter((version) => !after.get(name)?.has(version));
    const come = [...(after.get(name) ?? [])].filter((version) => !before.get(name)?.has(version));
    const length = Math.max(gone.length, come.length);
    return Array.from({ length }, (_, place) => ({ name, from: gone[place] ?? null, to: come[place] ?? null }));
  });
}

/** A first list has nothing to be compared with. */
export const havePackagesChanged = (earlier: StoredScan, now: readonly InstalledPackage[]): boolean =>
  earlier.packages.length > 0 && changesBetween(versionsOf(earlier.packages), versionsOf(now)).length > 0;

/** Plays our results onto the earlier list. What does not fit on the way, or at the end, was someone else's doing. */
function onLinux(earlier: StoredScan, now: readonly InstalledPackage[], ours: readonly Result[]): EventPackage[] {
  const expected = versionsOf(earlier.packages);
  const outside: EventPackage[] = [];
  const added = new Set<string>();
  for (const { name, from, to } of ours.flatMap(({ packages }) => packages)) {
    const versions = cached(expected, name, () => new Set());
    // The earlier reading was in the same second, and has it already.
    if (versions.has(to)) continue;
    if (from === null) added.add(name);
    else if (!versions.delete(from)) {
      outside.push({ name, from: [...versions].at(-1) ?? null, to: from });
      versions.clear();
    }
    versions.add(to);
  }
  // An rpm manager removes the oldest kernel for a new one, and a package for the one that takes its place.
  const replaced = earlier.updates.flatMap(({ name, replaces = [] }) => (added.has(name) ? replaces : []));
  const goesWithOurs = ({ name, to }: EventPackage): boolean =>
    to === null && (replaced.includes(name) || (added.has(name) && now.some((it) => it.name === name)));
  return [...outside, ...changesBetween(expected, versionsOf(now)).filter((change) => !goesWithOurs(change))];
}

/** Windows Update revises an update without installing it again, and stops listing one that is superseded. */
function onWindows(earlier: StoredScan, now: StoredScan, ours: readonly Result[]): EventPackage[] {
  const installed = new Set(ours.flatMap(({ packages }) => packages.map(({ name }) => name)));
  const before = versionsOf(earlier.packages);
  const after = versionsOf(now.packages);
  return changesBetween(before, after).filter(({ name }) =>
    after.has(name) ? !before.has(name) && !installed.has(name) : now.updates.some((it) => it.name === name),
  );
}

/** The waves whose installs may have changed more than the journal lists: by a command, or by failing half-way. */
function unlistedWork(entries: readonly JournalEntry[]): string[] {
  const results = entries.filter((entry) => entry.event === 'result');
  return entries.flatMap((entry) => {
    if (entry.event !== 'install') return [];
    const result = results.findLast(({ job, patch }) => job === entry.job && patch === entry.patch);
    return result && result.outcome !== 'failed' && result.packages.length > 0 ? [] : [entry.wave];
  });
}

export function outsideEvent(
  earlier: StoredScan,
  now: StoredScan,
  journal: readonly JournalEntry[],
  installation: string,
): KeyedEvent | undefined {
  const since = journal.filter(({ at }) => Date.parse(at) >= earlier.clock * 1000);
  const own = since.filter((entry) => entry.installation === installation);
  const ours = own.filter((entry) => entry.event === 'result');
  const packages = now.driver === 'windows' ? onWindows(earlier, now, ours) : onLinux(earlier, now.packages, ours);
  if (packages.length === 0) return undefined;
  const unsure = unique(unlistedWork(own));
  const foreign = unique(since.flatMap((it) => (it.event === 'install' && !own.includes(it) ? [it.wave] : [])));
  const sentences = [
    `Made after ${earlier.readAt}. The event's time is when it was found.`,
    unsure.length > 0 && `A command patch or a failed install of wave ${some(unsure)} may have made some of it.`,
    foreign.length > 0 && `Wave ${some(foreign)} of another wavelock installation ran in that time.`,
  ];
  const detail = sentences.filter(Boolean).join(' ');
  return { host: now.host, id: `outside/${now.readAt}`, at: now.readAt, event: 'outside', packages, detail };
}
