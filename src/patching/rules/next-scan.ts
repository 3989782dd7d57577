// A host's next record, from the one before and what the host has said since.
import { isLeftOut } from '../../hosts/rules/exclusion.js';
import type { Finding } from '../../hosts/rules/facts.js';
import type { PackageChange } from '../../hosts/rules/patch.js';
import type { HostContents, HostScan, InstalledPackage } from '../../hosts/rules/scan.js';
import { groupBy, unique } from '../../platform/rules/lists.js';
import { some } from '../../platform/rules/text.js';
import { isMet } from './outcomes.js';
import { nextReboot, rebootStateOf } from './reboot.js';
import type { PendingUpdate, ScanSummary, StoredScan, Update } from './scan.js';
import type { InstallEnd, RebootEnd, RestartEnd } from './visit.js';

const pinOf = ({ name, version }: Pick<InstalledPackage, 'name' | 'version'>): string => `${name}=${version}`;
const targetOf = ({ name, to }: Pick<Update, 'name' | 'to'>): string => `${name}=${to}`;

type Reading = Omit<ScanSummary, 'host' | 'scannedAt'> & Pick<StoredScan, 'packages'>;

/** Without a list of packages the earlier one stays, and so does the time from which the journal explains changes. */
function readingOf(
  { facts, clock, kernel, packages, notInEffect }: HostContents,
  at: string,
  earlier?: StoredScan,
): Reading {
  const { os, driver, oldKernel, staleServices, restartable = [] } = facts;
  const spared = staleServices?.filter((name) => !restartable.some((group) => group.includes(name)));
  const reboot = rebootStateOf(nextReboot({ kind: 'none' }, { kind: 'read', facts })) as Reading['reboot'];
  const listing = packages || !earlier ? { clock, packages: packages ?? [] } : earlier;
  return {
    readAt: at,
    clock: listing.clock,
    packages: listing.packages,
    os,
    driver,
    kernel,
    reboot,
    oldKernel,
    staleServices,
    sparedServices: spared?.length ? spared : undefined,
    notInEffect,
  };
}

/** What the exclusions leave out comes with its reason, and is on no other list. */
function changesIn({ packages = [], excluded = [] }: Finding): (PackageChange & { excluded?: string })[] {
  const leftOut = excluded.map(({ name, version, reason }) => ({ name, from: null, to: version, excluded: reason }));
  return [...packages.filter((change) => !isLeftOut(change)), ...leftOut];
}

function updatesIn({ all, security, advice, packages = [], facts }: HostScan): Update[] {
  type Change = ReturnType<typeof changesIn>[number];
  const isFree = ({ held, excluded }: Change): boolean => held === undefined && excluded === undefined;
  // A security source can have an earlier version than the latest, which then has that fix too.
  const covers = (change: Change, fix: Change): boolean =>
    change.name === fix.name && (change.to === fix.to || isFree(change) === isFree(fix));
  const offered = changesIn(all);
  const fixes = changesIn(security);
  const changes = [...offered, ...fixes.filter((fix) => !offered.some((change) => covers(change, fix)))];
  const installed = groupBy(packages, ({ name }) => name);
  const isWindows = facts.driver === 'windows';

  return changes.flatMap((change): Update[] => {
    const { name, to, held, excluded, replaces } = change;
    const versions = isWindows ? undefined : installed.get(name);
    // A new dependency is nothing that the host lacks.
    if (!versions && !isWindows && !replaces && excluded === undefined) return [];
    // rpm's kernels stay side by side, so a plan gives theirs no `from`.
    const has = versions?.find(({ version }) => version === change.from) ?? versions?.toSorted(byNumbers).at(-1);
    const { advisories = [], cves = [], severity } = advice.get(targetOf(change)) ?? {};
    const from = change.from ?? has?.version ?? null;
    const isFix = fixes.some((fix) => covers(change, fix));
    const source = { source: has?.source, sourceVersion: has?.sourceVersion };
    return [{ name, from, to, security: isFix, held, excluded, replaces, advisories, cves, severity, ...source }];
  });
}

const byNumbers = (a: InstalledPackage, b: InstalledPackage): number =>
  a.version.localeCompare(b.version, 'en', { numeric: true });

const hasList = ({ packages }: Finding): boolean => packages !== undefined;

/** Words that are meant for a wave, as they fit a scan. */
const forScan = (detail: string | undefined): string =>
  (detail ?? 'Its package manager gave no list of updates.').replace(/\b([Rr])un the wave again/g, (_, r) =>
    r === 'R' ? 'Scan again' : 'scan again',
  );

function caveatsOf({ all, security, lacksLabels, noAdvice, facts }: HostScan): Pick<ScanSummary, 'doubt' | 'note'> {
  const failed = [all, ...(lacksLabels ? [] : [security])].find((finding) => !hasList(finding));
  const notes = [
    lacksLabels && hasList(all) && 'Its repositories do not say which updates are for security.',
    noAdvice && !failed && `Its advisories could not be read: ${noAdvice}`,
    facts.broken.length > 0 && `It has broken packages: ${some(facts.broken)}.`,
  ];
  return { doubt: failed && forScan(failed.detail), note: notes.filter(Boolean).join(' ') || undefined };
}

/** The versions that are new, by name. */
function arrivalsIn(
  now: readonly InstalledPackage[],
  before: readonly InstalledPackage[],
): Map<string, InstalledPackage> {
  const earlierPins = new Set(before.map(pinOf));
  return new Map(now.filter((it) => !earlierPins.has(pinOf(it))).map((it) => [it.name, it]));
}

/** Those of the record's updates that these packages still lack. */
function stillPending({ updates, packages: before }: StoredScan, now: readonly InstalledPackage[]): PendingUpdate[] {
  const pins = new Set(now.map(pinOf));
  const arrivals = arrivalsIn(now, before);
  const targets = new Set(updates.filter(({ held, excluded }) => !held && !excluded).map(targetOf));
  return updates.flatMap((update) => {
    const arrived = arrivals.get(update.name);
    if (!arrived) return update.from === null || pins.has(`${update.name}=${update.from}`) ? [update] : [];
    // A version that is kept back is later than the one that the manager takes. Of any other, only the host knows.
    if (arrived.version === update.to || !targets.has(pinOf(arrived))) return [];
    return [{ ...update, from: arrived.version, sourceVersion: arrived.sourceVersion }];
  });
}

export function afterScan(host: string, earlier: StoredScan | undefined, scan: HostScan, at: string): StoredScan {
  const reading = readingOf(scan, at, earlier);
  const waiting = groupBy(earlier?.updates ?? [], ({ name }) => name);
  const isInstalled = new Set(reading.packages.map(pinOf));
  // A later version does not make the wait a new one. An update that has gone in does.
  const firstSeenOf = ({ name, from, to }: Update): string =>
    (waiting.get(name) ?? [])
      .filter((old) => old.to === to || (from !== null && old.from === from && !isInstalled.has(targetOf(old))))
      .map(({ firstSeen }) => firstSeen)
      .sort()[0] ?? at;
  // A repository that is down for a day must not make the updates look new, or gone.
  const updates =
    hasList(scan.all) || !earlier
      ? updatesIn(scan).map((update) => ({ ...update, firstSeen: firstSeenOf(update) }))
      : stillPending(earlier, reading.packages);
  const outdated = !scan.packages && scan.facts.driver !== 'none' ? forScan(scan.all.detail) : undefined;
  return { host, scannedAt: at, ...reading, ...caveatsOf(scan), outdated, updates };
}

/** `unmet`: the wave knows of updates that it did not install. */
export type StepEnd = 'done' | 'unmet' | 'lost';

export function stepEndOf(end: InstallEnd | RebootEnd | RestartEnd): StepEnd {
  if (end.kind === 'down' || end.kind === 'not-back') return 'lost';
  const results = 'results' in end ? end.results.flat() : [];
  return results.some(({ outcome, newerUpdates, excluded }) => !isMet(outcome) || (newerUpdates ?? excluded))
    ? 'unmet'
    : 'done';
}

const RESCAN = 'It is scanned again once the visit is over.';

export interface AfterWork {
  record: StoredScan;
  needsScan: boolean;
}

/** The host could not be read after a wave's step. */
export function afterUnreadWork(earlier: StoredScan): AfterWork {
  if (earlier.driver === 'none') return { record: earlier, needsScan: false };
  return { record: { ...earlier, outdated: `A wave has worked on it since it was read. ${RESCAN}` }, needsScan: true };
}

/**
 * A wave that installs what the record has as pending needs no new scan. After anything else, only the package manager
 * can say what is left. `isUnexplained` is for what the lists do not show: a wave that has left something undone, or a
 * change that it did not make.
 */
export function afterWork(earlier: StoredScan, contents: HostContents, at: string, isUnexplained: boolean): AfterWork {
  const reading = readingOf(contents, at, earlier);
  if (!contents.packages) return afterUnreadWork({ ...earlier, ...reading });
  const before = groupBy(earlier.packages, ({ name }) => name);
  const offered = new Map(earlier.updates.map((update) => [targetOf(update), update]));
  const arrivals = arrivalsIn(contents.packages, earlier.packages);
  // It lasts until the scan, or the next step that goes as foreseen would leave the host current.
  let awaitsScan = earlier.awaitsScan ?? (isUnexplained || undefined);
  const packages = contents.packages.map((installed): InstalledPackage => {
    const versions = before.get(installed.name);
    const same = versions?.find(({ version }) => version === installed.version);
    const update = offered.get(pinOf(installed));
    // An rpm kernel stays beside the next, which takes over what it lacked.
    if (same) return arrivals.has(same.name) ? { ...same, lacks: undefined } : same;
    if (versions !== undefined && !update) awaitsScan = true;
    const had = versions?.flatMap(({ fixes = [] }) => fixes) ?? [];
    const lacked = versions?.flatMap(({ lacks = [] }) => lacks) ?? [];
    const brought = update ? [...update.advisories, ...update.cves] : [];
    // A version that the scan did not foresee may be an earlier one, so it has no fix until the next scan.
    const fixes = update ? unique([...had, ...brought]).sort() : [];
    const lacks = unique(update ? lacked.filter((name) => !brought.includes(name)) : [...had, ...lacked]).sort();
    return { ...installed, ...(fixes.length > 0 && { fixes }), ...(lacks.length > 0 && { lacks }) };
  });
  const updates = stillPending(earlier, packages);
  const needsScan = awaitsScan === true;
  const mayLackMore = needsScan && updates.length === 0;
  const doubt =
    earlier.doubt ?? (mayLackMore ? `A wave has met changes that its scan did not have. ${RESCAN}` : undefined);
  return {
    record: { ...earlier, ...reading, packages, updates, doubt, awaitsScan },
    needsScan: needsScan || earlier.outdated !== undefined,
  };
}
