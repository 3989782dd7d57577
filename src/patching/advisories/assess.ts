// Holds a Debian or Ubuntu host's packages against a CVE or an advisory. `hosts exposed` and plans share this one rule.
import { withoutArchitecture } from '../../hosts/rules/patch.js';
import type { InstalledPackage, NotInEffect } from '../../hosts/rules/scan.js';
import { flavourOf, isPartOfKernel, kernelSourceOf, releaseOfImage } from './kernels.js';
import type { Scope, Standing } from './subject.js';
import { compareDeb } from './versions.js';

/** For a kernel, `source` and `sourceVersion` are the feed's, and not those of the signed package. */
export interface Assessed extends InstalledPackage, Standing {
  isKernel: boolean;
}

export interface Assessment {
  /** They have the flaw. For a kernel, that is the one that the host would boot. */
  lacking: Assessed[];
  /** The kernel that runs, if it has the flaw and a later one without is installed. */
  awaitingBoot?: Assessed;
  /** That later one. */
  nextKernel?: Assessed;
  /** They had the flaw, and have the fix. */
  fixed: Assessed[];
  /** Why the host cannot be called clear, even if nothing is lacking. */
  doubt?: string;
}

/** Backports and third parties' builds sort above the release's own fix, whether they have it or not. */
const FOREIGN_BUILD =
  /~bpo|fips|ppa\d|pgdg|[~+.-](buster|bullseye|bookworm|trixie|forky|duke|xenial|bionic|focal|jammy|noble|resolute)/i;

function assessed(scope: Scope, installed: InstalledPackage): Assessed {
  const isKernel = isPartOfKernel(installed);
  const source = isKernel ? kernelSourceOf(installed.source) : installed.source;
  // Debian's signed sources write 6.1.76+1 for 6.1.76-1.
  const sourceVersion = isKernel ? installed.version : installed.sourceVersion;
  return { ...installed, source, sourceVersion, isKernel, ...scope.standing(source, sourceVersion) };
}

const isForeign = (scope: Scope, { source, sourceVersion }: Assessed): boolean =>
  FOREIGN_BUILD.test(sourceVersion) || scope.isLeftOver(source, sourceVersion) || scope.isOfLaterRelease(sourceVersion);

const foreignBuild = ({ name, version }: InstalledPackage): string =>
  `${name} ${version} does not look like this release's own build, so the feed does not speak of it. ` +
  'Replace it, or ask its maker.';

const notFromPro = ({ name, version, fixedIn }: Assessed): string =>
  `${name} ${version} is later than Ubuntu Pro's fix, ${fixedIn}, but is not Pro's build. Look for the fix in its changelog.`;

function assessKernel(scope: Scope, packages: readonly InstalledPackage[], kernel: string | undefined): Assessment {
  const nothing = { lacking: [], fixed: [] };
  if (kernel === undefined)
    return { ...nothing, doubt: 'It is a container. Ask about the machine whose kernel it runs.' };
  const images = packages
    .filter(({ name }) => flavourOf(releaseOfImage(name) ?? '-?') === flavourOf(kernel))
    .map((it) => assessed(scope, it))
    .sort((a, b) => compareDeb(a.version, b.version));
  const isJudged = (it: Assessed): boolean => scope.knowsKernel(it.source) && !isForeign(scope, it);
  const running = images.find(({ name }) => releaseOfImage(name) === kernel);
  if (!running || !isJudged(running)) {
    return {
      ...nothing,
      doubt: `It runs the kernel ${kernel}, which is of no installed package that the feed follows.`,
    };
  }
  const latest = images.at(-1) as Assessed;
  if (isJudged(latest) && latest.flaws > 0) return { ...nothing, lacking: [latest] };
  if (running.flaws === 0) return { ...nothing, fixed: running.isConcerned ? [running] : [] };
  return isJudged(latest)
    ? { ...nothing, awaitingBoot: running, nextKernel: latest }
    : { ...nothing, lacking: [running] };
}

/** `kernel` is the one that runs, and is unset in a container. */
export function assess(scope: Scope, packages: readonly InstalledPackage[], kernel: string | undefined): Assessment {
  const named = packages.filter((it) => scope.sources.has(it.source) && !isPartOfKernel(it));
  const programs = named.map((it) => assessed(scope, it));
  const ofKernel = scope.concernsKernel ? assessKernel(scope, packages, kernel) : undefined;
  const fixed = [...programs.filter((it) => it.flaws === 0 && it.isConcerned), ...(ofKernel?.fixed ?? [])];
  const lacking = [...programs.filter(({ flaws }) => flaws > 0), ...(ofKernel?.lacking ?? [])];
  const awaitingBoot = ofKernel?.awaitingBoot;
  const foreign = programs.find((it) => it.flaws === 0 && isForeign(scope, it));
  const free = programs.find(({ bypassesPro }) => bypassesPro);
  const gap = fixed.length + lacking.length === 0 && !awaitingBoot ? scope.gap : undefined;
  return {
    lacking,
    awaitingBoot,
    nextKernel: ofKernel?.nextKernel,
    fixed,
    doubt: scope.doubt ?? ofKernel?.doubt ?? (foreign && foreignBuild(foreign)) ?? (free && notFromPro(free)) ?? gap,
  };
}

/** Those that have the fix, and whose install has not run to the end. */
export function halfwayIn({ fixed, nextKernel }: Assessment, notInEffect: NotInEffect | undefined): Assessed[] {
  const cures = nextKernel ? [...fixed, nextKernel] : fixed;
  return cures.filter(({ name }) => notInEffect?.unfinished.includes(withoutArchitecture(name)));
}

/** Why a package that has the flaw stays as it is, as the `held` of a plan. */
export function obstacleOf({ isOpen, needsPro }: Standing): 'no-fix' | 'needs-pro' | 'fix-not-offered' {
  return isOpen ? 'no-fix' : needsPro ? 'needs-pro' : 'fix-not-offered';
}

/** One sentence for each source, with its remedy. */
export function obstaclesText(lacking: readonly Assessed[]): string {
  const sentences = lacking.map((it) => {
    const { source, fixedIn } = it;
    return {
      'no-fix': `No fix for ${source} has been published.`,
      'needs-pro': `The fix for ${source}, ${fixedIn}, needs Ubuntu Pro. Attach the host, or upgrade its release.`,
      'fix-not-offered': `${source} is fixed in ${fixedIn}, which the host is not offered. Check its sources, pins and mirror.`,
    }[obstacleOf(it)];
  });
  return [...new Set(sentences)].slice(0, 3).join(' ');
}
