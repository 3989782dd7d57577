// Answers `hosts exposed` from the records alone.
import { parsePatch } from '../../hosts/rules/patch.js';
import type { Reloading } from '../../platform/files/reloading.js';
import { isoTime } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { compare } from '../../platform/rules/lists.js';
import { type Answerer, answering } from '../../records/answers.js';
import type { Database } from '../../records/migrations/index.js';
import { hostsAskedFor } from '../fleet/answers.js';
import { readScans } from '../fleet/store.js';
import { EXPOSURE_STATES, type ExposedHost, exposedQuestion, type ExposureReport } from '../rules/advisories.js';
import { whyOutdated } from '../rules/scan.js';
import type { Site } from '../site.js';
import { advises, exposureOf, type Step } from './exposure.js';
import { isKernelSource } from './kernels.js';
import { statusOf } from './status.js';
import { readFeeds } from './store.js';
import { Subject } from './subject.js';

function idFrom(given: unknown): string {
  const text = typeof given === 'string' ? given.trim() : '';
  const patch = parsePatch(text.replace(/^(DEBIAN|UBUNTU)-(?=CVE-)/i, ''));
  if (patch?.kind === 'cve' || (patch?.kind === 'advisory' && !/^CVE-/i.test(patch.name))) return patch.name;
  const remedy = 'Give an ID such as CVE-2026-1234, DSA-5724-1, USN-5614-1 or RHSA-2026:0042.';
  throw new WavelockError('InvalidInput', `${JSON.stringify(text.slice(0, 80))} is no CVE or advisory. ${remedy}`);
}

function waveFor(id: string, steps: readonly (ExposedHost & Step)[], now: number): ExposureReport['wave'] {
  const helped = steps.filter(({ byWave }) => byWave);
  if (helped.length === 0) return undefined;
  // A name that has succeeded is not run twice.
  const name = `${id.replaceAll(':', '-').slice(0, 80)}-${isoTime(now).replace(/[-:]/g, '').slice(0, 15)}`;
  const mayReboot = helped.some(({ byWave }) => byWave === 'reboot');
  return {
    name,
    hosts: helped.map(({ host }) => host).sort(),
    patches: [id],
    ...(mayReboot && { reboot: 'if-needed' }),
    restart: 'services',
  };
}

export async function exposedHosts(
  db: Database,
  given: unknown,
  keys: readonly string[],
  staleAfter: number,
): Promise<ExposureReport> {
  const id = idFrom(given);
  // No host at all would pass for no host exposed.
  if (keys.length === 0) throw new WavelockError('InvalidInput', 'That selects no host. See "wavelock hosts list".');
  const now = Date.now();
  const { feeds, subject } = await readFeeds(db, async (feeds) => ({ feeds, subject: await Subject.read(feeds, id) }));

  const sources = subject.sources();
  const concernsKernel = [...sources].some(isKernelSource);
  const isConcerned = (source = ''): boolean => sources.has(source) || (concernsKernel && isKernelSource(source));
  const scans = await readScans(db, keys, {
    packages: ({ source, fixes = [], lacks = [] }) => isConcerned(source) || fixes.includes(id) || lacks.includes(id),
    updates: (update) => isConcerned(update.source) || advises(update, id),
  });
  const steps = keys.map((host): ExposedHost & Step => {
    const scan = scans.get(host);
    const outdated = whyOutdated(scan, staleAfter, now);
    const step: Step =
      scan && !outdated
        ? exposureOf(subject, scan)
        : { state: 'unknown', detail: `${outdated} Run "wavelock hosts scan".` };
    return { host, ...step, scannedAt: scan?.scannedAt };
  });
  const urgency = ({ state }: Step): number => EXPOSURE_STATES.indexOf(state);
  steps.sort((a, b) => urgency(a) - urgency(b) || compare(a.host, b.host));
  return {
    id,
    exploited: subject.cves.some((cve) => feeds.exploited.has(cve)),
    cves: [...subject.cves],
    feeds: { osv: statusOf(feeds.osv), kev: statusOf(feeds.kev) },
    hosts: steps.map(({ byWave, ...host }) => host),
    wave: waveFor(id, steps, now),
  };
}

export function exposureAnswer(sites: Reloading<Site>): Answerer {
  return answering(exposedQuestion, async (db, { id, ...hosts }) => {
    const site = sites.fresh();
    const { wave, ...report } = await exposedHosts(db, id, hostsAskedFor(site, hosts), site.config.scan.staleAfter);
    // In a wave, a group wins over a host of the same name.
    const groups = new Set(site.inventory.machines.flatMap((machine) => machine.groups));
    const nameOf = (key: string): string => (groups.has(key) ? `=${key}` : key);
    return { ...report, wave: wave && { ...wave, hosts: wave.hosts.map(nameOf) } };
  });
}
