// What a host says when it is scanned. It is too large for a workflow's history, and goes to the database.
import type { Finding, HostFacts } from './facts.js';

export interface InstalledPackage {
  /** As in a plan: with `:ARCH` only for a second architecture. On Windows, a KB. */
  name: string;
  version: string;
  /** The source package and its own version, by which Debian and Ubuntu name what is vulnerable. Else as above. */
  source: string;
  sourceVersion: string;
  /** The CVEs and advisories that this version has fixed, by the host's own advisories. apt has none. */
  fixes?: string[];
  /** Those that only a later version fixes, whether or not the host is offered that. */
  lacks?: string[];
}

/** Packages, named without an architecture, whose version is not yet what the host runs. */
export interface NotInEffect {
  /** Their install has not run to the end. */
  unfinished: string[];
  reboot: string[];
  /** Stale services run their old code. Unset where that may be any package's. */
  restart?: string[];
  /** systemd itself runs their old code. */
  reexec?: string[];
}

/** From the least to the worst. */
export const SEVERITIES = ['negligible', 'low', 'medium', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Debian's, Microsoft's and the rpm vendors' words for the same. */
const SYNONYMS = new Map([
  ['important', 'high'],
  ['moderate', 'medium'],
  ['unimportant', 'negligible'],
]);

/** Undefined for words such as `not yet assigned`. */
export function severityNamed(word: string | undefined): Severity | undefined {
  // Debian marks a rating that it has taken from NVD with stars.
  const plain = word?.toLowerCase().replace(/\*+$/, '') ?? '';
  return SEVERITIES.find((it) => it === (SYNONYMS.get(plain) ?? plain));
}

export const worstOf = (severities: readonly (Severity | undefined)[]): Severity | undefined =>
  SEVERITIES.findLast((it) => severities.includes(it));

/** What the host's own advisories say of an update. apt has none. */
export interface Advice {
  advisories: string[];
  cves: string[];
  severity?: Severity;
}

/** What a host has, which is quick to read. */
export interface HostContents {
  facts: HostFacts;
  /** The host's own time in seconds, which its journal goes by. */
  clock: number;
  /** The running kernel, as `uname -r` gives it. Unset on Windows, and in a container, which boots none. */
  kernel?: string;
  /** A name comes once for each version. Unset without a package manager, and on Windows unless it was scanned. */
  packages?: InstalledPackage[];
  notInEffect?: NotInEffect;
}

/** What it has, and what it lacks. */
export interface HostScan extends HostContents {
  all: Finding;
  security: Finding;
  /** By `name=version` of an update. */
  advice: Map<string, Advice>;
  /** Its repositories offer the security updates with the rest, and do not say which they are. */
  lacksLabels?: boolean;
  /** The package manager's words, if it could not list its advisories. */
  noAdvice?: string;
}

/** An install was running, so the host was left alone. */
export interface InUse {
  inUseBy: string;
}
