// What a host says when it is scanned. It is too large for a workflow's history, and goes to the database.
import type { Finding, HostFacts } from './facts.js';

export interface InstalledPackage {
  /** As in a plan: with `:ARCH` only for a second architecture. On Windows, a KB. */
  name: string;
  version: string;
  /** The source package and its own version, by which Debian and Ubuntu name what is vulnerable. Else as above. */
  source: string;
  sourceVersion: string;
}

/** From the least to the worst. */
export const SEVERITIES = ['negligible', 'low', 'medium', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** What the host's own advisories say of the updates of one package. apt has none. */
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
}

/** What it has, and what it lacks. */
export interface HostScan extends HostContents {
  all: Finding;
  security: Finding;
  /** By the name of a package. */
  advice: Map<string, Advice>;
}

/** An install was running, so the host was left alone. */
export interface InUse {
  inUseBy: string;
}
