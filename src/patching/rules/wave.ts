// A wave's rules once its input is checked. Durations are milliseconds, and times count from the epoch.
import type { Exclusion } from '../../hosts/rules/exclusion.js';
import type { Author } from '../../hosts/rules/facts.js';
import type { WaveRequest } from './attempts.js';

/** Beyond these a wave's state would outgrow a Temporal payload. */
export const LIMITS = {
  hosts: 10_000,
  patches: 500,
  targets: 100_000,
  rings: 50,
  parallel: 500,
  inputKB: 400,
} as const;

/**
 * The time for one workflow task of a wave. A replay that outlasts it begins again from the start, and would never end.
 * It is also how long a wave stands still if its worker dies during a task, which is why it is not longer.
 */
export const WAVE_TASK_MS = { usual: 20_000, large: 60_000 };

export type Amount = number | { percent: number };
export type RebootPolicy = 'never' | 'if-needed' | 'after-install';

/** What a ring may set for itself. */
export interface Pace {
  parallel: Amount;
  maxFailures: Amount;
  maxUnreachable?: Amount;
  reboot: RebootPolicy;
  window?: string;
  startAt?: number;
  notAfter?: number;
}

export interface Ring extends Partial<Pace> {
  soak?: number;
  approveBefore?: boolean;
}

export interface Override {
  windows: boolean;
  freezes: boolean;
  reason: string;
}

interface Conduct {
  /** Unset means `never`. */
  restart?: 'never' | 'services';
  rebootTimeout: number;
  lease: number;
  onClaimed: 'follow' | 'skip' | 'take-over';
  onExpired: 'steal' | 'leave';
  onSuperseded: 'fail' | 'newer';
  override?: Override;
  /** Its own, if it has any. The config's are read whenever a host is asked. */
  exclude?: Exclusion[];
  /** Which of its patches are command patches. One that has left the config would otherwise pass for a package. */
  commands: string[];
}

/** The saved plan that a wave runs. A plan of 0.1 has no digest, and gives none of this. */
export interface PlanSeal {
  /** Of the plan as it was run. */
  digest: string;
  /** That is not the digest which the plan was saved with. */
  edited: boolean;
}

export interface WaveRules extends Pace, Conduct {
  name: string;
  ticket?: string;
  plan?: PlanSeal;
  /** Unset in a plan alone, and in waves that an earlier release began. */
  request?: WaveRequest;
  /** The wave that it undoes. */
  rollbackOf?: string;
  /** It is only planned, for people to read, so its hosts are also asked whether it could be rolled back. */
  forReview?: true;
  /** Its requests' IDs name their plan. Unset in histories whose IDs did not. */
  idsByPlan?: true;
  /** Unset in waves that began before it was a key. */
  stallAfter?: number;
  /** In normal form, each once. */
  patches: string[];
  /** With the last ring, which the rest form. */
  rings: Ring[];
}

/** Who a wave is and what it permits in one ring. It goes with every claim and every visit, as `terms`. */
export interface WavePolicy extends Author, Conduct, Pick<Pace, 'reboot' | 'window' | 'notAfter'> {
  startedAt: number;
  /** The groups that have approved its plan. */
  approvedFor?: string[];
}

/** A budget rounds down, so that "5%" is never more than that. */
export function budgetOf(amount: Amount, hosts: number): number {
  return typeof amount === 'number' ? amount : Math.floor((amount.percent * hosts) / 100);
}

/** The size of a ring or a pool, which is at least one host. */
export const hostCountOf = (amount: Amount, hosts: number): number => Math.max(1, budgetOf(amount, hosts));

/** A ring's times can only narrow the wave's, which are those of the change ticket. */
export function paceOf(rules: WaveRules, ring: number): Pace {
  const own = rules.rings[ring] ?? {};
  const times = (key: 'startAt' | 'notAfter'): number[] => [rules[key], own[key]].filter((time) => time !== undefined);
  return {
    parallel: own.parallel ?? rules.parallel,
    maxFailures: own.maxFailures ?? rules.maxFailures,
    maxUnreachable: own.maxUnreachable ?? rules.maxUnreachable,
    reboot: own.reboot ?? rules.reboot,
    window: own.window ?? rules.window,
    startAt: times('startAt').length > 0 ? Math.max(...times('startAt')) : undefined,
    notAfter: times('notAfter').length > 0 ? Math.min(...times('notAfter')) : undefined,
  };
}
