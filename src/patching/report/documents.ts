// The documents that commands print with --json. Keys may be added, never changed or removed.
import type { Excluded } from '../../hosts/rules/exclusion.js';
import type { PackageChange } from '../../hosts/rules/patch.js';
import type { Steal } from '../rules/claim.js';
import type { HostTiming, LimitForecast, RebootForecast, Stop } from '../rules/forecast.js';
import type { Span } from '../rules/ledger.js';
import type { Outcome } from '../rules/outcomes.js';
import type { WayBack } from '../rules/rollback.js';
import type { HostSummary, TargetSummary, WaveHeadline } from '../rules/snapshot.js';
import type { Undone } from '../rules/undone.js';
import type { HookKind } from '../rules/visit.js';
import type { Override, RebootPolicy } from '../rules/wave.js';

export interface TargetReport extends TargetSummary {
  /** The claim's key, where the plan resolved `patch` to something more exact. */
  key?: string;
  /** The other wave that holds the target or did the work. */
  by?: string;
  detail?: string;
  packages?: PackageChange[];
  /** The updates that the host keeps back, each with its reason as `held`. */
  held?: PackageChange[];
  /** The updates that exclusions leave out, each with its reason. */
  excluded?: Excluded[];
  /** How many updates of the patch have come out since the plan. */
  newerUpdates?: number;
  logTail?: string;
}

export interface HostReport extends HostSummary {
  /** The wave's work needed the reboot, and this other wave's request brought it about. */
  rebootSharedWith?: string;
  detail?: string;
  /** The wave ended while its visit went on. */
  leftBehind?: true;
  /** Services that still run a program or library that has been replaced. */
  staleServices?: string[];
  /** Services that were restarted for that reason, and came back. */
  restarted?: string[];
  warnings?: string[];
  spans?: Span[];
}

export interface WaveReport extends WaveHeadline {
  targets: TargetReport[];
  hosts: HostReport[];
  steals: Steal[];
  /** Rollbacks have taken away some of its results since. It is then not compliant. */
  rolledBack?: Undone[];
  /** The status of a large running wave. It has every target and host, without details, packages and steals. */
  outline?: true;
  /** Only from `Waves.brief`: no worker answered at once, so this is the outline that the wave stored at that time. */
  asOf?: string;
}

export interface PlanTarget {
  host: string;
  patch: string;
  action: 'install' | 'excluded' | 'steal' | 'present' | 'not-applicable' | 'unsupported' | 'unknown';
  /** What a run would report, if nothing changed before the host's turn and every install went well. */
  expected: Outcome;
  claimedBy?: string;
  packages?: PackageChange[];
  /** As in `TargetReport`. */
  held?: PackageChange[];
  excluded?: Excluded[];
  /** Set if something would be installed. */
  rollback?: WayBack;
  detail?: string;
}

export interface PlanHost extends RebootForecast, HostTiming {
  host: string;
  /** Counted from 1. */
  ring: number;
  os?: string;
  unreachable?: true;
  /** Why it is unreachable. */
  detail?: string;
  hooks?: HookKind[];
  /** The limits in which it goes last. */
  lastIn?: string[];
  /** Its services are restarted, if any run replaced files and it does not reboot. */
  restart?: true;
  /** As they are before the wave. */
  staleServices?: string[];
  warnings?: string[];
}

/** With the wave's settings where it has none of its own, and with shares as numbers of hosts. */
export interface PlanRing {
  /** Counted from 1. */
  ring: number;
  hosts: number;
  approveBefore: boolean;
  soak?: string;
  parallel: number;
  maxFailures: number;
  maxUnreachable?: number;
  /** It shares its other budgets with the rest of the wave. */
  ownBudgets: ('maxFailures' | 'maxUnreachable')[];
  reboot: RebootPolicy;
  window?: string;
  startAt?: string;
  notAfter?: string;
  /** Unset if the wave ends before it. */
  earliest?: string;
}

export interface PlanLimit extends LimitForecast {
  /** Its members among the wave's hosts, and those of them that go last. */
  hosts: string[];
  last?: string[];
}

export interface PlanReport {
  wave: string;
  ticket?: string;
  /** That of the saved plan which was made with this report. */
  digest: string;
  plannedAt: string;
  patches: string[];
  restart: 'never' | 'services';
  startAt?: string;
  notAfter?: string;
  override?: Override;
  /** As in `Forecast`. */
  stop?: Stop;
  risk?: Stop;
  /** A wave of this name is running or has succeeded. One of the warnings says which. */
  nameTaken?: true;
  rings: PlanRing[];
  limits: PlanLimit[];
  hosts: PlanHost[];
  targets: PlanTarget[];
  warnings: string[];
}

/** What is known of a plan without its long lists. */
export type PlanHeadline = Omit<PlanReport, 'hosts' | 'targets' | 'limits' | 'warnings'>;

export interface ClaimReport {
  host: string;
  patch: string;
  wave: string;
  claimedAt: string;
  lease: string;
  expiresAt: string | null;
}
