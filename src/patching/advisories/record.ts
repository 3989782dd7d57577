// What is kept of a record of Debian's or Ubuntu's feed.
import type { Severity } from '../../hosts/rules/scan.js';
import type { Span } from './versions.js';

/** One source package in one release. */
export interface Affected {
  /** As a host names it: `debian 12`, `ubuntu 22.04`. */
  os: string;
  source: string;
  spans: Span[];
  /** Only Ubuntu Pro has the fix. */
  pro?: true;
  severity?: Severity;
  /** Where an advisory says which of its CVEs are for this release. */
  cves?: string[];
}

export interface FeedRecord {
  id: string;
  /** In milliseconds. */
  modified: number;
  withdrawn?: true;
  /** A name or a version in it is none, so it may concern more than `affected` says. */
  garbled?: true;
  cves: string[];
  affected: Affected[];
}

const OWN_RECORD = /^(?:DEBIAN|UBUNTU)-(CVE-\d{4}-\d{4,})$/;

/** The CVE of a record that is one CVE's own. An advisory has none. */
export const ownCveOf = (id: string): string | undefined => OWN_RECORD.exec(id)?.[1];

/** Livepatch notices are not among these, since their versions are not those of packages. */
export const isAdvisoryId = (id: string): boolean => /^(DSA|DLA|USN)-\d+(-\d+)?$/.test(id);

export const systemOfRecord = (id: string): 'debian' | 'ubuntu' => (id.startsWith('U') ? 'ubuntu' : 'debian');

/** What a record is found by. An advisory's number without its revision means every revision. */
export function namesOf({ id, cves }: FeedRecord): string[] {
  return [...new Set(isAdvisoryId(id) ? [id, id.split('-', 2).join('-'), ...cves] : cves)];
}
