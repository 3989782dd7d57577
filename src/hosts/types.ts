import type { Exclusion } from './rules/exclusion.js';
import type {
  Author,
  HostActivity,
  HostFacts,
  InstallItem,
  InstallReport,
  Journal,
  PatchRequest,
  Probe,
  RestartReport,
} from './rules/facts.js';
import type { Machine } from './rules/machine.js';
import type { HostContents, HostScan, InUse } from './rules/scan.js';
import type { RestartGroup } from './rules/services.js';

export interface CommandPatch {
  check: string;
  install: string;
  reboot: boolean;
  /** Milliseconds. */
  timeout: number;
}

export interface HostClientOptions {
  ssh: { config?: string; user?: string; maxConnecting: number };
  commandPatches: Readonly<Record<string, CommandPatch>>;
  /** apt sources that carry security updates, although nothing in their names says so. */
  securitySources?: readonly string[];
  /** The config's exclusions for this host. Asked anew for each probe and install, and added to all their items. */
  exclusions?: () => Exclusion[];
  /** The config's key of that name. */
  neverRestart?: readonly string[];
  /** Names this wavelock installation in journals. */
  installation: string;
  /** The worker's variables that hold secrets, although their names do not say so. Output is cleared of their values. */
  secretNames?: readonly string[];
  /**
   * How long to wait for someone else's package manager (an hour; a probe 5 minutes at most), and for a reboot that is
   * on record (5 minutes).
   */
  waits?: { managerMs?: number; rebootMs?: number };
  /** Aborting stops our waiting and our ssh client. It never stops a job on the host. */
  signal?: AbortSignal;
}

export interface CommandResult {
  /** Null if it was killed at its timeout. */
  exitCode: number | null;
  /** The end of stdout and stderr together, less any secret. */
  output: string;
}

/**
 * Everything wavelock does to one host. Each method rejects with `HostUnreachable` (errors.ts) if the host
 * gives no valid answer, and each can be called again with the same arguments without doing anything twice.
 */
export interface HostClient {
  /** Installs nothing and takes no lock. Refreshes the package index only if the answer depends on it. */
  probe(requests: readonly PatchRequest[]): Promise<Probe>;
  /** Refreshes the package index, and changes nothing else. It leaves a host alone on which an install runs. */
  scan(): Promise<HostScan | InUse>;
  /** The part of a scan that needs no package index. */
  contents(): Promise<HostContents | InUse>;
  /**
   * Starts the detached job `job`, or rejoins it, and waits for its end. Under the host's lock the job journals,
   * checks, installs all that is missing in one transaction, and reads back.
   */
  install(job: string, items: readonly InstallItem[]): Promise<InstallReport>;
  /**
   * A job like `install`, which only checks the room and fills the package manager's cache. An item that does not fit,
   * or cannot be fetched, is found `failed`.
   */
  download(job: string, items: readonly InstallItem[]): Promise<Probe>;
  /** A job like `install`, which restarts those of the services that are still stale, each at most once. */
  restartServices(job: string, groups: readonly RestartGroup[], waves: readonly Author[]): Promise<RestartReport>;
  /**
   * Under the host's lock, asks for a reboot unless the boot `bootId` is over or a request for it is on record.
   * `requested` proves nothing: only a new boot ID does. Rejects with a `WavelockError`: `Busy` if a package manager
   * kept running (nothing was asked for), `Failed` if the host refused the reboot.
   */
  requestReboot(job: string, bootId: string, waves: readonly Author[]): Promise<'requested' | 'already'>;
  /** `timeoutMs` counts from the login, and is 2 minutes unless given. */
  facts(timeoutMs?: number): Promise<HostFacts>;
  /** Reads no package database and waits for no lock. Gives up after 20 s. */
  activity(): Promise<HostActivity>;
  /** Sets or clears `HostFacts.unfinished`, durably. `drained` stays on record until the mark is cleared. */
  setUnfinished(unfinished: boolean, drained?: boolean): Promise<void>;
  /** Removes the reboot marker and the mark of an unfinished visit. */
  clear(): Promise<void>;
  /** Runs a hook as root, once all earlier hooks on the host have ended. `timeoutMs` counts from then. */
  run(command: string, env: Readonly<Record<string, string>>, timeoutMs: number): Promise<CommandResult>;
  /** Whether a command that only reads exits 0 in time. It waits for no hook, and its output is kept nowhere. */
  passes(command: string, timeoutMs: number): Promise<boolean>;
  journal(): Promise<Journal>;
}

/** Holds what a worker's host clients share, such as SSH connections. */
export interface HostClientPool {
  open(machine: Machine, options: HostClientOptions): HostClient;
  /** Ends the shared connections. Jobs on hosts run on. */
  close(): Promise<void>;
}
