// From a host's record to its next step for one CVE or advisory.
import { issuerOf, needsFeeds } from '../../hosts/protocol/drivers.js';
import { isKernelPackage, withoutArchitecture } from '../../hosts/rules/patch.js';
import type { InstalledPackage } from '../../hosts/rules/scan.js';
import { some } from '../../platform/rules/text.js';
import type { ExposedPackage, Exposure } from '../rules/advisories.js';
import type { StoredScan, Update } from '../rules/scan.js';
import { assess, type Assessed, halfwayIn, obstaclesText } from './assess.js';
import { pullsInKernel } from './kernels.js';
import { sourceUpdateOf } from './sources.js';
import type { Scope, Subject } from './subject.js';

/** With the most that a wave must do for it, if a wave would get the host any further. */
export type Step = Exposure & { byWave?: 'install' | 'reboot' | 'restart' };

const sentences = (...texts: (string | false | undefined)[]): string | undefined =>
  texts.filter(Boolean).join(' ') || undefined;

export const advises = ({ advisories, cves }: Update, id: string): boolean =>
  cves.includes(id) || advisories.includes(id);

function offered(packages: ExposedPackage[], updates: readonly Update[], ...more: (string | undefined)[]): Step {
  const barred = updates.filter(({ held, excluded }) => held ?? excluded);
  const reasons = barred.map(({ name, held, excluded }) => `${name} (${excluded ?? held})`);
  const undone = barred
    .filter(({ excluded }) => excluded?.startsWith('rolled back from wave '))
    .map(({ name, to }) => `${name}=${to}`);
  const work = updates.some(({ name }) => isKernelPackage(name)) ? 'reboot' : 'install';
  return {
    state: 'fix-available',
    packages,
    detail: sentences(
      barred.length > 0 && `Held or excluded: ${some(reasons, { shown: 3 })}. Lift that first.`,
      undone.length > 0 && `To lift a rollback, name the version in a wave: ${some(undone, { shown: 3 })}.`,
      ...more,
    ),
    byWave: barred.length < updates.length ? work : undefined,
  };
}

function needsReboot({ reboot, oldKernel }: StoredScan, packages: ExposedPackage[]): Step {
  const cure = oldKernel
    ? `It came back from a reboot on the kernel ${oldKernel.running}. Correct its boot loader, then reboot it.`
    : reboot !== 'owed' && 'Reboot it by hand: it does not ask for a reboot, so no wave gives it one.';
  return { state: 'needs-reboot', packages, detail: cure || undefined, byWave: cure ? undefined : 'reboot' };
}

function unfinished(packages: ExposedPackage[]): Step {
  return { state: 'unknown', packages, detail: 'Its install has not run to the end. Finish that, then scan again.' };
}

/** The fix is on the disk. Where a host does not say which packages its old code is from, it may be from these. */
function afterInstall(scan: StoredScan, packages: ExposedPackage[]): Step {
  const { reboot, staleServices, notInEffect } = scan;
  const isAmong = (names: readonly string[]): boolean =>
    packages.some(({ name }) => names.includes(withoutArchitecture(name)));
  if (isAmong(notInEffect?.unfinished ?? [])) return unfinished(packages);
  if (notInEffect ? isAmong(notInEffect.reboot) : reboot === 'owed') return needsReboot(scan, packages);
  if (packages.every(({ name }) => isKernelPackage(name))) return { state: 'fixed', packages };
  if (staleServices === undefined) {
    return { state: 'unknown', packages, detail: 'It has the fix, but cannot tell whether old code still runs.' };
  }
  const services = notInEffect?.restart && !isAmong(notInEffect.restart) ? [] : staleServices;
  const isInInit = isAmong(notInEffect?.reexec ?? []);
  if (services.length === 0 && !isInInit) return { state: 'fixed', packages };
  const spared = services.filter((name) => scan.sparedServices?.includes(name));
  const detail = sentences(
    services.length > 0 && `Services run replaced code: ${some(services)}. Restart them, or reboot.`,
    spared.length > 0 && `No wave restarts ${some(spared)}.`,
    isInInit && 'systemd itself runs replaced code. Run "systemctl daemon-reexec" there, or reboot.',
  );
  return { state: 'needs-restart', packages, detail, byWave: spared.length < services.length ? 'restart' : undefined };
}

/** It has the flaw, and its record has no update for that. */
function withoutUpdate({ awaitsScan, doubt }: StoredScan, packages: ExposedPackage[], why: string | undefined): Step {
  if (!awaitsScan) return { state: 'no-fix', packages, detail: sentences(why, doubt) };
  const detail =
    'It has the flaw. A wave has found it changed since its scan, so scan it to learn whether a fix is offered.';
  return { state: 'unknown', packages, detail };
}

const shown = ({ name, version, source, fixedIn }: Assessed): ExposedPackage => ({ name, version, source, fixedIn });

function updateThatHelps(scope: Scope, lack: Assessed, updates: readonly Update[]): Update | undefined {
  const family = (source: string): string => source.replace(/-\d+\.\d+$/, '');
  return updates.find((update) => {
    if (update.name !== lack.name && !(lack.isKernel && pullsInKernel(update.name))) return false;
    const change = sourceUpdateOf(update);
    // Its version does not tell its source's. The host is exposed either way, and a plan asks apt.
    if (!change) return lack.fixedIn !== undefined;
    return family(change.source) === family(lack.source) && scope.standing(change.source, change.to).flaws < lack.flaws;
  });
}

function byFeeds(scope: Scope, scan: StoredScan): Step {
  const assessment = assess(scope, scan.packages, scan.kernel);
  const { lacking, awaitingBoot, fixed, doubt } = assessment;
  if (lacking.length > 0) {
    const updates = lacking.map((it) => updateThatHelps(scope, it, scan.updates));
    const packages = lacking.map((it, place) => ({ ...shown(it), to: updates[place]?.to }));
    const obstacles = obstaclesText(lacking.filter((it, place) => it.isOpen || !updates[place]));
    const found = updates.filter((it) => it !== undefined);
    if (found.length > 0 && doubt === undefined) return offered(packages, found, obstacles);
    // As a patch, it would be unsupported there.
    if (found.length > 0)
      return { ...offered(packages, found, 'Name the packages in a wave.', doubt), byWave: undefined };
    return withoutUpdate(scan, packages, obstacles);
  }
  // A kernel that is halfway in may have no initial ramdisk, so a reboot would be bad advice.
  const halfway = halfwayIn(assessment, scan.notInEffect);
  if (halfway.length > 0) return unfinished(halfway.map(shown));
  if (awaitingBoot) return needsReboot(scan, [shown(awaitingBoot)]);
  const step: Step = fixed.length > 0 ? afterInstall(scan, fixed.map(shown)) : { state: 'not-affected' };
  return doubt === undefined || step.state.startsWith('needs-') ? step : { state: 'unknown', detail: doubt };
}

/** `uname -r` adds the architecture on Red Hat's systems. SUSE's has the flavour in place of the build's number. */
function isRunning({ version }: InstalledPackage, kernel: string): boolean {
  const plain = version.replace(/^\d+:/, '');
  return `${kernel}.`.startsWith(`${plain}.`) || plain.replace(/\.\d+$/, '') === kernel.replace(/-[a-z\d]+$/, '');
}

function byOwnAdvisories(id: string, scan: StoredScan): Step {
  const plain = ({ name, version }: InstalledPackage): ExposedPackage => ({ name, version });
  const updates = scan.updates.filter((it) => advises(it, id));
  if (updates.length > 0) {
    const packages = updates.map(({ name, from, to }) => ({ name, version: from ?? '', to }));
    if (scan.driver !== 'windows') return offered(packages, updates);
    return { ...offered(packages, updates, 'Name the KB in a wave.'), byWave: undefined };
  }
  const lacking = scan.packages.filter(({ lacks }) => lacks?.includes(id));
  if (lacking.length > 0) {
    const detail = `An advisory has a fix that ${scan.driver} does not offer. Check the host's repositories and priorities.`;
    return withoutUpdate(scan, lacking.map(plain), detail);
  }
  if (scan.doubt !== undefined) return { state: 'unknown', detail: scan.doubt };
  const fixed = scan.packages.filter(({ fixes }) => fixes?.includes(id));
  if (fixed.length === 0) {
    const detail = `No advisory of this host names ${id}. Those list only what has a fix, so ask its vendor.`;
    return { state: 'unknown', detail };
  }
  const { kernel } = scan;
  const kernels = fixed.filter(({ name }) => isKernelPackage(name));
  // Headers and tools have the kernel's advisories too, also on a host that boots another maker's.
  const concernsKernel = kernels.length > 0 || fixed.some(({ source }) => isKernelPackage(source));
  if (kernel === undefined || !concernsKernel || kernels.some((it) => isRunning(it, kernel))) {
    return afterInstall(scan, fixed.map(plain));
  }
  if (kernels.length > 0 && (scan.reboot === 'owed' || scan.oldKernel)) return needsReboot(scan, kernels.map(plain));
  return { state: 'unknown', detail: `It runs the kernel ${kernel}, which is not the one that has the fix.` };
}

/** `scan` needs only the packages and updates that concern the subject. */
export function exposureOf(subject: Subject, scan: StoredScan): Step {
  const { id } = subject;
  const issuer = id.startsWith('CVE-') ? undefined : issuerOf(id);
  if (scan.driver === 'none') return { state: 'unknown', detail: 'It has no package manager that can be asked.' };
  if (issuer !== undefined && issuer !== scan.driver) {
    return {
      state: 'not-affected',
      detail: `${id} is for another kind of system, which may share its CVEs. Ask for those.`,
    };
  }
  return needsFeeds(scan.driver) ? byFeeds(subject.on(scan.os), scan) : byOwnAdvisories(id, scan);
}
