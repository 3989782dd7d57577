// What the feeds say about one CVE or advisory, release by release.
import { cached, groupBy, unique } from '../../platform/rules/lists.js';
import { isKernelSource } from './kernels.js';
import { type Affected, type FeedRecord, ownCveOf, systemOfRecord } from './record.js';
import { systemOf, trackedReleases } from './status.js';
import type { Feeds, OsvSummary } from './store.js';
import { compareDeb, hasBegun, isWithin } from './versions.js';

/** How one version of one source package stands. */
export interface Standing {
  /** How many of the ranges it is within. */
  flaws: number;
  /** Whether it is, or once was, within one. */
  isConcerned: boolean;
  /** The latest fix of those that it lacks, or else of those that it has. */
  fixedIn?: string;
  /** A range that it is within has no fix. */
  isOpen: boolean;
  needsPro: boolean;
  /** It sorts above a fix that only Pro's builds have, and is none of those. */
  bypassesPro: boolean;
}

/** 1.2-1ubuntu0.1 from the free archive sorts above Pro's 1.2-1ubuntu0.1~esm1, and need not have its fix. */
const isProBuild = (version = ''): boolean => /esm\d/.test(version);

function standingIn(entries: readonly Affected[], version: string): Standing {
  const begun = entries.flatMap(({ spans, pro }) =>
    spans.filter((it) => hasBegun(it, version)).map((span) => ({ span, pro })),
  );
  const within = begun.filter(({ span }) => isWithin(span, version));
  const fixes = (within.length > 0 ? within : begun).flatMap(({ span: [, fixed] }) => fixed ?? []);
  return {
    flaws: within.length,
    isConcerned: begun.length > 0,
    fixedIn: fixes.sort(compareDeb).at(-1),
    isOpen: within.some(({ span: [, fixed] }) => fixed === undefined),
    needsPro: within.some(({ span: [, fixed], pro }) => pro && fixed !== undefined),
    bypassesPro: within.length === 0 && !isProBuild(version) && begun.some(({ span: [, fixed] }) => isProBuild(fixed)),
  };
}

const releaseOf = (os: string): string => os.split(' ')[1] ?? '';

/** Debian writes 1.2-3+deb13u1, and Ubuntu 1.2-3ubuntu0.24.04.1 or 1.2-3~24.04. */
const RELEASE_MARK = { debian: /[+~]deb(\d+)u\d/, ubuntu: /(?:ubuntu[\d.]*\.|[+~])(\d\d\.(?:04|10))(?!\d)/ };

const releaseNamedIn = (version: string, os: string): string | undefined =>
  RELEASE_MARK[systemOf(os) === 'debian' ? 'debian' : 'ubuntu'].exec(version)?.[1];

interface Evidence {
  entries: Affected[];
  /** Sources that it concerns in any release of this system. */
  sources: string[];
  /** Its entries for earlier releases, whose packages an upgraded host may still have. */
  earlier?: Affected[];
  /** Why no host of this release may be called clear. One may still be seen to be exposed. */
  doubt?: string;
  /** Why a host that has none of the entries' packages may not. */
  gap?: string;
}

/** The subject on one release. */
export class Scope {
  readonly doubt?: string;
  readonly gap?: string;
  readonly sources: ReadonlySet<string>;
  readonly concernsKernel: boolean;
  private readonly bySource: ReadonlyMap<string, Affected[]>;
  private readonly earlier: ReadonlyMap<string, Affected[]>;
  private readonly standings = new Map<string, Standing>();

  constructor(
    private readonly os: string,
    evidence: readonly Evidence[],
    private readonly kernels: readonly string[],
  ) {
    this.doubt = evidence.find(({ doubt }) => doubt)?.doubt;
    this.gap = evidence.find(({ gap }) => gap)?.gap;
    this.sources = new Set(evidence.flatMap(({ sources }) => sources));
    this.concernsKernel = [...this.sources].some(isKernelSource);
    this.bySource = groupBy(
      evidence.flatMap(({ entries }) => entries),
      ({ source }) => source,
    );
    this.earlier = groupBy(
      evidence.flatMap(({ earlier = [] }) => earlier),
      ({ source }) => source,
    );
  }

  /** Whether this version is an earlier release's, and has the flaw there. This release's silence is not about it. */
  isLeftOver(source: string, version: string): boolean {
    if (this.bySource.has(source)) return false;
    return (this.earlier.get(source) ?? []).some(({ os, spans }) => {
      // Debian's records list every later release that still has the package. Only its kernels often differ.
      const isDropped = systemOf(os) === 'debian' && !isKernelSource(source);
      const isEarlier = isDropped || releaseNamedIn(version, os) === releaseOf(os);
      return spans.some((span) => isWithin(span, version) && (span[1] !== undefined || isEarlier));
    });
  }

  /** Such a version sorts above this release's fixes, and gets its own at other times. */
  isOfLaterRelease(version: string): boolean {
    const release = releaseNamedIn(version, this.os);
    return release !== undefined && compareDeb(release, releaseOf(this.os)) > 0;
  }

  standing(source: string, version: string): Standing {
    return cached(this.standings, `${source} ${version}`, () => standingIn(this.bySource.get(source) ?? [], version));
  }

  /** The feed's silence clears only a kernel that it has heard of. */
  knowsKernel(source: string): boolean {
    return this.bySource.has(source) || this.kernels.includes(source);
  }
}

const sourcesIn = (entries: readonly Affected[]): string[] => unique(entries.map(({ source }) => source));
const nothing = (doubt: string): Evidence => ({ entries: [], sources: [], doubt });
const titleOf = (system: string): string => (system === 'debian' ? 'Debian' : 'Ubuntu');

function garbledAmong(records: readonly FeedRecord[]): string | undefined {
  const id = records.find(({ garbled }) => garbled)?.id;
  return id && `The record ${id} has a release, package or version that cannot be read. Check it in the feed.`;
}

const NO_FEED = 'No CVE feed has been read. Run "wavelock advisories sync".';

export class Subject {
  private readonly scopes = new Map<string, Scope>();
  private readonly tracked: readonly string[];

  private constructor(
    readonly id: string,
    /** Itself, or those that the advisory fixes. */
    readonly cves: readonly string[],
    /** Its revisions, if it is an advisory. */
    private readonly advisories: readonly FeedRecord[],
    /** All that name one of its CVEs. */
    private readonly records: readonly FeedRecord[],
    private readonly osv: OsvSummary | undefined,
  ) {
    this.tracked = trackedReleases(osv);
  }

  static async read(feeds: Feeds, id: string): Promise<Subject> {
    const isCve = id.startsWith('CVE-');
    const advisories = isCve ? [] : await feeds.recordsNamed([id]);
    const cves = isCve ? [id] : unique(advisories.flatMap((it) => (it.withdrawn ? [] : it.cves))).sort();
    return new Subject(id, cves, advisories, await feeds.recordsNamed(cves), feeds.osv);
  }

  /** Every source that any of its scopes may name. */
  sources(): Set<string> {
    return new Set([...this.advisories, ...this.records].flatMap(({ affected }) => sourcesIn(affected)));
  }

  on(os: string): Scope {
    return cached(this.scopes, os, () => new Scope(os, this.evidenceOn(os), this.osv?.releases[os]?.kernels ?? []));
  }

  private evidenceOn(os: string): Evidence[] {
    if (!this.osv) return [nothing(NO_FEED)];
    if (!/^(debian|ubuntu) \d/.test(os)) {
      return [nothing(`The feeds cover only the releases of Debian and Ubuntu, and this host runs ${os}.`)];
    }
    const entries = this.advisories.flatMap(({ affected }) => affected.filter((it) => it.os === os));
    if (entries.length > 0) return [{ entries, sources: sourcesIn(entries), doubt: garbledAmong(this.advisories) }];
    // An advisory is for some releases. Others may have the same flaws, under another advisory or none.
    if (this.cves.length > 0) return this.cves.map((cve) => this.evidenceOfCve(cve, os));
    if (this.advisories.length === 0) return [nothing(this.unheardOf(this.id, 'The feeds have'))];
    const isWithdrawn = this.advisories.every(({ withdrawn }) => withdrawn);
    return [nothing(`${this.id} ${isWithdrawn ? 'has been withdrawn' : `names neither ${os} nor a CVE`}.`)];
  }

  private evidenceOfCve(cve: string, os: string): Evidence {
    const system = systemOf(os);
    const records = this.records.filter(({ id, cves }) => systemOfRecord(id) === system && cves.includes(cve));
    const own = records.find(({ id }) => ownCveOf(id) === cve);
    const everywhere = own?.affected ?? [];
    const listed = everywhere.filter((it) => it.os === os);
    // Its own record is right where an advisory differs, since that one is kept up to date.
    const advised = records
      .flatMap((record) => (record === own ? [] : record.affected))
      .filter((it) => it.os === os && (it.cves?.includes(cve) ?? true))
      .filter((it) => !listed.some(({ source }) => source === it.source));
    const entries = [...listed, ...advised];
    const doubt = garbledAmong(own ? [own] : records);
    const earlier = everywhere.filter((it) => compareDeb(releaseOf(it.os), releaseOf(os)) < 0);
    const known = { entries, sources: sourcesIn([...everywhere, ...advised]), earlier, doubt };
    if (listed.length === 0 && !this.tracked.includes(os)) {
      const causes = `it is out of support, or the feed lacks ${titleOf(system)}`;
      return {
        ...known,
        doubt: `The feed does not follow the CVEs of ${os}: ${causes}. Upgrade it, or check the feed.`,
      };
    }
    if (everywhere.length > 0) return known;
    const lack = own?.withdrawn
      ? `${titleOf(system)} has withdrawn its record of ${cve}, so nothing shows whom it affects.`
      : this.unheardOf(cve, `${titleOf(system)}'s feed has`);
    return advised.length > 0 ? { ...known, gap: lack } : { ...known, doubt: doubt ?? lack };
  }

  private unheardOf(id: string, start: string): string {
    return `${start} no record that says whom ${id} affects. Check the ID, or run "wavelock advisories sync".`;
  }
}

export type ReadSubject = (id: string) => Promise<Subject>;
