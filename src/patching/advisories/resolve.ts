// Makes a CVE or an advisory a patch on apt, whose repositories cannot say which packages fix it. The feeds name the
// packages, and apt chooses their versions. From then on the plan's list alone says what is installed.
import { listHash } from '../../hosts/protocol/answer.js';
import type { Finding, PatchRequest, Probe } from '../../hosts/rules/facts.js';
import { type PackageChange, withoutArchitecture } from '../../hosts/rules/patch.js';
import type { HostContents, InstalledPackage } from '../../hosts/rules/scan.js';
import type { HostClient, HostClientPool } from '../../hosts/types.js';
import { messageOf } from '../../platform/rules/errors.js';
import { unique } from '../../platform/rules/lists.js';
import type { Records } from '../../records/records.js';
import { assess, type Assessed, type Assessment, halfwayIn, obstacleOf, obstaclesText } from './assess.js';
import { followsKernel } from './kernels.js';
import { readFeeds } from './store.js';
import { type ReadSubject, type Scope, Subject } from './subject.js';
import { installAndLookBeyondLists, probeBeyondLists } from './unlisted.js';

const SUBJECTS_KEPT = 50;

/** Each host of a wave asks the same. What was last read also stands in during an outage of the database. */
export function subjectReader(records: Pick<Records, 'use'>): ReadSubject {
  const kept = new Map<string, { sync: string; subject: Subject }>();
  return async (id) => {
    const last = kept.get(id);
    try {
      const latest = await records.use((db) =>
        readFeeds(db, async (feeds) =>
          last?.sync === feeds.sync ? last : { sync: feeds.sync, subject: await Subject.read(feeds, id) },
        ),
      );
      if (!kept.has(id) && kept.size >= SUBJECTS_KEPT) kept.clear();
      kept.set(id, latest);
      return latest.subject;
    } catch (error) {
      if (last) return last.subject;
      throw error;
    }
  };
}

const isUnresolved = ({ patch, packages }: PatchRequest): boolean =>
  (patch.kind === 'cve' || patch.kind === 'advisory') && packages === undefined;

const namesOf = (packages: readonly Assessed[]): string => packages.map(({ name }) => name).join(', ');

/** Undefined if packages lack the fix, so that apt must be asked. */
function settled(key: string, assessment: Assessment, { facts, notInEffect }: HostContents): Finding | undefined {
  const { lacking, awaitingBoot, fixed, doubt } = assessment;
  // Whatever is installed, the host could not be called done.
  if (doubt !== undefined) return { state: 'unsupported', key, detail: doubt };
  const halfway = halfwayIn(assessment, notInEffect);
  if (halfway.length > 0) {
    const detail = `The install of ${namesOf(halfway)} has not run to the end. Finish it, then run the wave again.`;
    return { state: 'failed', key, detail };
  }
  if (lacking.length > 0) return undefined;
  if (awaitingBoot && facts.reboot !== 'needed' && !facts.oldKernel) {
    return { state: 'deferred', key, detail: `The host still runs ${awaitingBoot.name}. Boot its latest kernel.` };
  }
  if (awaitingBoot || fixed.length > 0) return { state: 'present', key, packages: [] };
  return { state: 'not-applicable', key, detail: `By the feed, ${key} affects no package of this host.` };
}

/** A kernel's source that has no fix may still be left for one that has. */
function namesToUpgrade(lacking: readonly Assessed[], packages: readonly InstalledPackage[]): string[] {
  const own = lacking.filter(({ fixedIn, isKernel }) => isKernel || fixedIn !== undefined);
  const forKernel = lacking.some(({ isKernel }) => isKernel) ? packages.filter(followsKernel) : [];
  return unique([...own, ...forKernel].map(({ name }) => name));
}

/** What the host would have with the whole list, also with what is held now and may be released later. */
function packagesAfter(
  packages: readonly InstalledPackage[],
  changes: readonly PackageChange[],
  probe: Probe,
): InstalledPackage[] {
  const after = new Map(packages.map((it) => [it.name, it]));
  const heldLast = changes.toSorted((a, b) => Number(a.held !== undefined) - Number(b.held !== undefined));
  for (const { name, to } of heldLast) {
    const offered = probe.offers?.find((it) => it.name === withoutArchitecture(name) && it.version === to);
    if (offered) after.set(name, { ...offered, name });
  }
  return [...after.values()];
}

const flawsIn = ({ lacking }: Assessment): number => lacking.reduce((sum, { flaws }) => sum + flaws, 0);

/** What apt's list would not cure goes on it as held, so that no run of this plan can be compliant. */
function checked(id: string, finding: Finding, before: Assessment, after: Assessment): Finding {
  if (!finding.packages) return finding;
  if (after.doubt !== undefined) return { state: 'unsupported', key: id, detail: after.doubt };
  const detail = [finding.detail, obstaclesText(after.lacking)].filter(Boolean).join(' ') || undefined;
  if (flawsIn(after) >= flawsIn(before)) return { state: 'deferred', key: id, detail, excluded: finding.excluded };
  const left = after.lacking.map((it) => {
    // A kernel that only this list would bring is not on the host, and nothing holds what is not there.
    const { name, version } = before.lacking.find((was) => (it.isKernel ? was.isKernel : was.name === it.name)) ?? it;
    return { name, from: version, to: version, held: obstacleOf(it) };
  });
  const packages = [...finding.packages, ...left];
  const state = finding.state === 'present' && left.length > 0 ? 'deferred' : finding.state;
  // Two waves may have read different feeds, so a result passes between them only for the same list.
  return { ...finding, state, key: `${id}@${listHash(packages)}`, packages, detail };
}

interface OpenQuestion {
  place: number;
  request: PatchRequest;
  scope: Scope;
}

export async function probeWithFeeds(
  host: Pick<HostClient, 'probe'>,
  requests: readonly PatchRequest[],
  readSubject: ReadSubject,
): Promise<Probe> {
  const first = await host.probe(requests.map((it) => (isUnresolved(it) ? { ...it, asksContents: true } : it)));
  const { contents } = first;
  const { packages, kernel } = contents ?? {};
  if (!contents || !packages) return first;
  const findings = [...first.findings];
  const open: OpenQuestion[] = [];
  for (const [place, request] of requests.entries()) {
    if (!isUnresolved(request) || findings[place]?.state !== 'unsupported') continue;
    const key = request.patch.name;
    const subject = await readSubject(key).catch(messageOf);
    if (typeof subject === 'string') {
      findings[place] = { state: 'failed', key, detail: `${key} cannot be looked up. ${subject}` };
      continue;
    }
    const scope = subject.on(first.facts.os);
    const before = assess(scope, packages, kernel);
    const finding = settled(key, before, contents);
    findings[place] = finding ?? { state: 'deferred', key, detail: obstaclesText(before.lacking) };
    const upgrades = finding ? [] : namesToUpgrade(before.lacking, packages);
    if (upgrades.length > 0) open.push({ place, request: { ...request, upgrades, asksContents: true }, scope });
  }
  if (open.length === 0) return { facts: first.facts, findings, refreshedAt: first.refreshedAt };
  const second = await host.probe(open.map(({ request }) => request));
  // Another wave may have installed since the first look.
  const latest = second.contents ?? contents;
  for (const [index, { place, request, scope }] of open.entries()) {
    const finding = second.findings[index] as Finding;
    const id = request.patch.name;
    const before = assess(scope, latest.packages ?? packages, kernel);
    const after = assess(scope, packagesAfter(latest.packages ?? packages, finding.packages ?? [], second), kernel);
    findings[place] = settled(id, before, latest) ?? checked(id, finding, before, after);
  }
  return { facts: second.facts, findings, refreshedAt: second.refreshedAt };
}

/** The same pool, whose clients use the feeds. */
export function withFeeds(pool: HostClientPool, records: Records): HostClientPool {
  const readSubject = subjectReader(records);
  return {
    close: () => pool.close(),
    open(machine, options) {
      const client = pool.open(machine, options);
      if (!records.areKept) return client;
      const checking: Pick<HostClient, 'probe'> = {
        probe: (requests) => probeBeyondLists(client, requests, readSubject),
      };
      const probe: HostClient['probe'] = (requests) =>
        requests.some(isUnresolved) ? probeWithFeeds(checking, requests, readSubject) : checking.probe(requests);
      const install: HostClient['install'] = (job, items) => installAndLookBeyondLists(client, job, items, readSubject);
      return Object.assign(Object.create(client) as HostClient, { probe, install });
    },
  };
}
