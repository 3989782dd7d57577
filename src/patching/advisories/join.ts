// Says what pending updates would fix.
import { type Advice, worstOf } from '../../hosts/rules/scan.js';
import { cached, unique } from '../../platform/rules/lists.js';
import type { Database } from '../../records/migrations/index.js';
import { ownCveOf } from './record.js';
import { type BinaryUpdate, type SourceUpdate, sourceUpdateOf } from './sources.js';
import { type Feeds, type Fix, readFeeds } from './store.js';
import { compareDeb, hasBegun } from './versions.js';

export interface Risk extends Advice {
  /** One of its CVEs is on CISA's list. */
  exploited: boolean;
}

/** With what the host's own advisories say of it, if it has any. */
export type UpdateOn = BinaryUpdate & Partial<Advice> & { os: string };

function adviceFrom(fixes: readonly Fix[], { from, to }: SourceUpdate): Advice {
  // A kernel has thousands of fixes in a few dozen versions.
  const versions = new Map<string, boolean>();
  const isBrought = (fixed: string): boolean => compareDeb(from, fixed) < 0 && compareDeb(to, fixed) >= 0;
  const brought = fixes.filter(
    ({ introduced, fixed }) => cached(versions, fixed, () => isBrought(fixed)) && hasBegun([introduced], from),
  );
  const advisories = brought.filter(({ cves }) => cves);
  const own = brought.filter(({ cves }) => !cves);
  // A CVE's own record is right where an advisory differs, as one for a regression does.
  const recorded = new Set(fixes.map(({ id }) => ownCveOf(id)));
  const unrecorded = advisories.flatMap(({ cves = [] }) => cves).filter((cve) => !recorded.has(cve));
  const rated = [...own, ...advisories.filter(({ cves = [] }) => cves.some((cve) => !recorded.has(cve)))];
  return {
    advisories: unique(advisories.map(({ id }) => id)).sort(),
    cves: unique([...own.map(({ id }) => ownCveOf(id) ?? id), ...unrecorded]).sort(),
    severity: worstOf(rated.map(({ severity }) => severity)),
  };
}

async function risksBy(feeds: Feeds, updates: readonly UpdateOn[]): Promise<Risk[]> {
  const fixes = new Map<string, Promise<Fix[]>>();
  const advice = new Map<string, Advice>();
  const risks: Risk[] = [];
  for (const update of updates) {
    const { os } = update;
    const change = feeds.osv && /^(debian|ubuntu) /.test(os) ? sourceUpdateOf(update) : undefined;
    let known: Partial<Advice> = update;
    if (change) {
      const all = await cached(fixes, `${os} ${change.source}`, () => feeds.fixesOf(os, change.source));
      known = cached(advice, `${os} ${change.source} ${change.from} ${change.to}`, () => adviceFrom(all, change));
    }
    const { advisories = [], cves = [], severity } = known;
    const exploited = cves.some((cve) => feeds.exploited.has(cve));
    risks.push({ advisories, cves, ...(severity && { severity }), exploited });
  }
  return risks;
}

/** One for each update, in order. Give each distinct update of a release once, and not once for each host. */
export const risksOf = (db: Database, updates: readonly UpdateOn[]): Promise<Risk[]> =>
  readFeeds(db, (feeds) => risksBy(feeds, updates));
