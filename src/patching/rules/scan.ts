// What is on record of each host: what it has and lacks, and how far that can be trusted.
import type { Advice, InstalledPackage, NotInEffect } from '../../hosts/rules/scan.js';
import { formatDuration } from '../../platform/rules/duration.js';
import type { OldKernel } from './reboot.js';

/** An update that the host's package manager offers. Hosts that lack the same one store it once. */
export interface Update extends Advice {
  name: string;
  /** Null for an update of Windows, and for a package that takes the place of another. */
  from: string | null;
  to: string;
  security: boolean;
  /** Why the host itself keeps it back, in one word. */
  held?: string;
  /** The reason of the exclusion that leaves it out. */
  excluded?: string;
  replaces?: string[];
  /** Those of the installed package. */
  source?: string;
  sourceVersion?: string;
}

export interface PendingUpdate extends Update {
  /** Since when the package has had an update waiting, whichever version that was. */
  firstSeen: string;
}

/** A host's record without its lists. */
export interface ScanSummary {
  host: string;
  /** When its package manager was last asked for updates. */
  scannedAt: string;
  /** When its packages, kernel, reboot and services were last read, by a scan or by a wave. */
  readAt: string;
  /** The host's own time then, in seconds. */
  clock: number;
  /** `ID` and `VERSION_ID` of os-release, such as `debian 12` or `ubuntu 24.04`. */
  os: string;
  driver: string;
  /** The running kernel, as `uname -r` gives it. Unset on Windows, and in a container. */
  kernel?: string;
  reboot: 'none' | 'owed' | 'unknown';
  oldKernel?: OldKernel;
  /** Unset where the host cannot tell. */
  staleServices?: string[];
  /** Those of them that no wave restarts. */
  sparedServices?: string[];
  notInEffect?: NotInEffect;
  /** A wave has met what its scan did not foresee, such as a rollback or newer updates. It may lack more than is listed. */
  awaitsScan?: true;
  /** Why its updates may not be all that it lacks. Its packages are right all the same. */
  doubt?: string;
  /** Why not even its packages can be trusted until its next scan. */
  outdated?: string;
  /** Something else to know when reading its updates. */
  note?: string;
}

export interface StoredScan extends ScanSummary {
  packages: InstalledPackage[];
  updates: PendingUpdate[];
}

/** Each time of first sight, with the numbers of its updates. */
export type UpdatesBySight = [firstSeen: string, ids: number[]][];

/** A scan that did not read its host, and so left the record as it was. */
export interface MissedScan {
  at: string;
  detail: string;
}

export type ScanState = 'current' | 'behind' | 'unknown';

/** Why nothing may be concluded from this record, if that is so. */
export function whyOutdated(
  scan: Pick<ScanSummary, 'scannedAt' | 'outdated'> | undefined,
  staleAfterMs: number,
  now: number,
): string | undefined {
  if (!scan) return 'It has never been scanned.';
  if (now - Date.parse(scan.scannedAt) <= staleAfterMs) return scan.outdated;
  return `It has not been scanned within ${formatDuration(staleAfterMs)}.`;
}
