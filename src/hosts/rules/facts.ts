// What a host says about itself. Everything here is plain JSON and enters workflow histories.
import type { Excluded, Exclusion } from './exclusion.js';
import type { PackageChange, Patch } from './patch.js';
import type { HostContents, InstalledPackage } from './scan.js';
import type { RestartGroup } from './services.js';

export interface HostFacts {
  /** Changes with every boot, and only then. */
  bootId: string;
  /** A keyed hash of the machine ID, which clones share; null if the host has none. */
  machine: string | null;
  /** Such as `debian 12`. Versions are comparable only within one release. */
  os: string;
  /** The package manager's name, `windows`, or `none` where only command patches work. */
  driver: string;
  /** `needed` is never given for a cause that our last reboot already failed to cure; that is a warning. */
  reboot: 'needed' | 'not-needed' | 'unknown';
  /** We asked for a reboot in this boot, and it has not happened. */
  rebooting: boolean;
  /** A visit drained the host or took its limit slots, and has not finished. */
  unfinished: boolean;
  /** The mark of that visit also says that hooks drained the host. */
  drained?: true;
  /**
   * An install job of any wavelock, something that outlived such a job, or a hook runs or is queued on the host.
   * A job that reports its own end does not count itself.
   */
  working?: true;
  /** Packages left half-installed, while no package manager is running. */
  broken: string[];
  /** We rebooted the host for the kernel `installed`, and it came back on `running`. Another reboot would do the same. */
  oldKernel?: { running: string; installed: string };
  /** Services that still run a program or library that has been replaced. Unset where the host cannot tell. */
  staleServices?: string[];
  /** Those of them that may be restarted, in order. Unset where the host can restart none. */
  restartable?: RestartGroup[];
  /** Services that we restarted, and that have not been seen running since. */
  downServices?: string[];
  /** Disks that are full or read-only, each with its remedy. They are among the warnings too. */
  diskFaults?: string[];
  warnings: string[];
}

/** What a host can say even while its package database or an install hangs. */
export interface HostActivity {
  /** As in `HostFacts`. */
  working: boolean;
  unfinished: boolean;
  /** The foreign package manager that a job, probe or reboot request waits for: `unattended-upgrades (process 812)`. */
  waitsFor?: string;
}

export interface PatchRequest {
  patch: Patch;
  /** The frozen list. With it nothing is resolved again: the patch is present once all of these are. */
  packages?: PackageChange[];
  /** When a set's list was frozen, in seconds since the epoch. It tells a fix that was taken off since from a new one. */
  frozenAt?: number;
  /** As in `InstallItem`. Without it, a probe fails a version that the repository has dropped. */
  onSuperseded?: 'fail' | 'newer';
  /** Has a probe set `fromOffered` in its list, which costs the host one more question to its package manager. */
  asksWayBack?: boolean;
  /** Has a probe of an apt host give `contents` and `offers`. */
  asksContents?: boolean;
  /** For a CVE or an advisory without a list, on apt: the packages whose updates it stands for. */
  upgrades?: string[];
  /** Those of the wave that asks. A host's client adds the config's. */
  exclude?: Exclusion[];
}

export interface Finding {
  /** `failed` means that it is needed and cannot be had, such as a version in no repository. */
  state: 'needed' | 'present' | 'not-applicable' | 'deferred' | 'unsupported' | 'failed';
  /** The claim's key: `name=version`, `security@<hash of its list>`, or the patch's own name. */
  key: string;
  /** What an install would change, and what is `held`. Absent for command patches. */
  packages?: PackageChange[];
  /** What exclusions leave out. Where there is a list, these are on it too, as held. */
  excluded?: Excluded[];
  /** For a frozen list: how many updates of the patch have come out since. They fail nothing. */
  newerUpdates?: number;
  /** Whether installing it is known to need a reboot. */
  expectsReboot?: boolean;
  detail?: string;
}

export interface Probe {
  facts: HostFacts;
  /** One for each request, in order. */
  findings: Finding[];
  /** When it refreshed the package index, if it did: in seconds, by the host's own clock. */
  refreshedAt?: number;
  /** These two are too large for a history, and come only for `asksContents`. */
  contents?: HostContents;
  /** The versions that the findings list, with their sources, and named without an architecture. */
  offers?: InstalledPackage[];
}

/** Whom an attempt or a reboot is for, as the journal records it. */
export interface Author {
  wave: string;
  /** The first run ID of the wave's chain of runs, which tells a rerun from the run before it. */
  chain: string;
}

export interface InstallItem extends PatchRequest, Author {
  key: string;
  /** `newer` accepts a later version when the repository has dropped a frozen one. */
  onSuperseded: 'fail' | 'newer';
  /** Record on the host that a reboot is owed if this installs, whether or not the host asks for one. */
  rebootAfter: boolean;
  /** That of the probe that has just asked about it. If every item has a recent one, the index is not refreshed again. */
  refreshedAt?: number;
}

export interface InstallResult {
  outcome: 'installed' | 'already-installed' | 'not-applicable' | 'deferred' | 'unsupported' | 'failed';
  /** What really changed, dependencies included. */
  packages?: PackageChange[];
  /** As in `Finding`. */
  excluded?: Excluded[];
  newerUpdates?: number;
  /** Cause and remedy. */
  detail?: string;
  /** The end of the job's log, for a failure. */
  logTail?: string;
  /** Whether a package manager or install command ran for it, even in vain. */
  attempted: boolean;
  /** Whether this item, whoever installed it, is among the causes of a reboot that the host needs now. */
  needsReboot: boolean;
}

export interface InstallReport {
  /** As read after the job, under the same lock. */
  facts: HostFacts;
  /** One for each item, in order. */
  results: InstallResult[];
}

export interface RestartReport {
  facts: HostFacts;
  /** Those that came back. */
  restarted: string[];
}

interface JournalStamp {
  /** By the host's clock. */
  at: string;
  job: string;
  /** The key under which wavelock knew the host. Two keys in one journal are an identity split. */
  host: string;
  /** Tells wavelock installations apart. */
  installation: string;
  bootId: string;
}

/**
 * `attempt` precedes the check and `install` the package manager; `result` follows both.
 * An `install` without a `result` is still running, or was cut short.
 * An `attempt` with a `service` precedes a restart of that, and nothing follows it.
 * After a power loss, `cut` names the packages that were found half done, if the host can tell.
 */
export type JournalEntry = JournalStamp &
  (
    | ({ event: 'attempt'; patch: string; service?: string } & Author)
    | ({ event: 'install'; patch: string; cut?: string[] } & Author)
    | ({ event: 'result'; patch: string; outcome: InstallResult['outcome']; packages: PackageChange[] } & Author)
    | { event: 'reboot'; waves: Author[] }
  );

export interface Journal {
  bootId: string;
  machine: string | null;
  /** Oldest first. */
  entries: JournalEntry[];
}
