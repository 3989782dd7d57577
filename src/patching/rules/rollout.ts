// The state of a running wave. It holds only what deciding needs; details are in the ledger.
import type { Author } from '../../hosts/rules/facts.js';
import type { ActiveHost } from './active.js';
import type { FourEyes } from './approvals.js';
import type { Holder } from './claim.js';
import type { KeptBackState } from './clusters.js';
import type { Decision } from './decisions.js';
import {
  type Change,
  type HostProgress,
  isOpenTarget,
  nextProgress,
  type ProgressEvent,
  type TargetState,
  workLeft,
} from './host-progress.js';
import { changesOf, type Condition, type HostRecord, isAiling, isBrokenInstall } from './ledger.js';
import { isInPlace } from './outcomes.js';
import { nextReboot, type Reboot, rebootStateOf } from './reboot.js';
import { owesRestarts } from './restarts.js';
import type { HostTargets, HostUpdate, VisitRequest } from './visit.js';
import type { Wait } from './waits.js';
import { paceOf, type WavePolicy, type WaveRules } from './wave.js';

export interface WaveHost {
  readonly key: string;
  /** Counted from 0. */
  readonly ring: number;
  /** Which of `planPages` has its plan. */
  readonly planPage: number;
  /**
   * How the plan found it. `unfinished`: an earlier visit stopped half-way, so it may hold limit slots, and goes first.
   * `carried`: a retry leaves it as the run before it did.
   */
  readonly origin: 'fresh' | 'unfinished' | 'carried';
  /** It could not say what it needs, so that is asked at its turn. */
  readonly unresolved: boolean;
  progress: HostProgress;
  reboot: Reboot;
  /** What visits found. Each is unset until one has looked. */
  health: Pick<Condition, 'healthy' | 'drained' | 'unreachable'>;
  /** An install for one of its targets ran and failed, so it may be half-patched. */
  brokenInstall?: true;
  /** A target that ended as deferred has brought some of its packages. */
  partlyPatched?: true;
  /** Its workflow was terminated during a visit, and no later visit has read the host. */
  cutShort?: 'drained' | 'in-service';
  /** A limit's `minUp` or `last` turned its latest request away. */
  keptBack?: KeptBackState;
  /** The groups under `approvals` that guard it. */
  guards?: string[];
  /** How many requests for a visit were made. */
  requests: number;
  /** The waves that wait to hear of it, as places in `followers`. */
  followedBy: number[];
}

/** A request to `host/<host>` that has had no answer. */
export interface OpenRequest {
  request: VisitRequest;
  sentAt?: number;
  withdrawn?: boolean;
  wait?: Wait;
  /** What the last look at the host's workflow found. */
  seen?: ActiveHost;
  drained?: true;
}

export interface Rollout {
  rules: WaveRules;
  chain: string;
  startedAt: number;
  hosts: WaveHost[];
  /** The ring in hand, and how far it has got. */
  ring: number;
  step: 'plan' | 'gate' | 'work' | 'soak' | 'check' | 'done';
  soakUntil?: number;
  /** Rings, counted from 0. A retry brings along those of the runs before it. */
  approved: number[];
  passed: number[];
  paused: boolean;
  fourEyes?: FourEyes;
  /** The plan's digest, while the wave waits for the console to sign its requester. */
  toSign?: string;
  /** Those of the signed decisions so far. */
  usedNonces?: string[];
  /** `atOnce`: it does not wait for the hosts in hand. `broke`: it was refused, or a step of its own failed for good. */
  stop?: { aborted: boolean; reason: string; atOnce?: true; broke?: true };
  /** When each of its present waits began, by `waitKey`. */
  waitsSince?: Record<string, string>;
  finishedAt?: number;
  /** By host, for those that are `visiting`. These fill the wave's pool. */
  openRequests: Map<string, OpenRequest>;
  /** The waves that it follows, and those that follow it. */
  holders: Holder[];
  followers: Author[];
  decisions: Decision[];
  warnings: string[];
  /** The ledger: the page with the input, the plan, later pages, and what is on no page yet. */
  inputPage?: string;
  planPages: string[];
  pages: string[];
  recent: HostRecord[];
  /** Written when a large wave ends; see brief.ts. */
  briefPages?: string[];
}

/** Queries and signals can come before the input is checked, so until then a wave has a name, one ring and no hosts. */
export function unplannedRollout(name: string, chain: string, startedAt: number): Rollout {
  return {
    rules: { name, patches: [], rings: [{}] } as unknown as WaveRules,
    chain,
    startedAt,
    hosts: [],
    ring: 0,
    step: 'plan',
    approved: [],
    passed: [],
    paused: false,
    openRequests: new Map(),
    holders: [],
    followers: [],
    decisions: [],
    warnings: [],
    planPages: [],
    pages: [],
    recent: [],
  };
}

export const ringHosts = (state: Rollout): WaveHost[] => state.hosts.filter(({ ring }) => ring === state.ring);

export const hasTarget = ({ progress }: WaveHost, state: TargetState): boolean => progress.targets.includes(state);
export const hasOpenTargets = ({ progress }: WaveHost): boolean => progress.targets.some(isOpenTarget);
export const hasWork = ({ progress }: WaveHost): boolean => progress.stage !== 'done' && progress.stage !== 'skipped';
export const isUnfit = ({ reboot, health }: WaveHost): boolean =>
  isAiling({ reboot: rebootStateOf(reboot), healthy: health.healthy, drained: health.drained });
export const hasFailed = (host: WaveHost): boolean => hasTarget(host, 'failed') || isUnfit(host);
export const isUnreachable = (host: WaveHost): boolean =>
  host.health.unreachable === true || hasTarget(host, 'unreachable');
export const needsLook = (host: WaveHost): boolean =>
  hasFailed(host) || isUnreachable(host) || hasTarget(host, 'unsupported');

export function patchesIn(state: Rollout, host: WaveHost, wanted: readonly TargetState[]): string[] {
  return state.rules.patches.filter((_, place) => wanted.includes(host.progress.targets[place] as TargetState));
}

export function hostTargetsOf(state: Rollout, host: WaveHost, wanted: readonly TargetState[]): HostTargets {
  return { host: host.key, page: state.planPages[host.planPage] as string, patches: patchesIn(state, host, wanted) };
}

export function policyOf({ rules, chain, startedAt, fourEyes }: Rollout, ring: number): WavePolicy {
  const { name: wave, rebootTimeout, lease, onClaimed, onExpired, onSuperseded, override, commands } = rules;
  const { reboot, window, notAfter } = paceOf(rules, ring);
  const conduct = { rebootTimeout, lease, onClaimed, onExpired, onSuperseded, override, commands };
  const restart = rules.restart === 'services' ? rules.restart : undefined;
  const approvedFor = fourEyes?.grants.map(({ group }) => group);
  return { wave, chain, startedAt, reboot, restart, window, notAfter, exclude: rules.exclude, ...conduct, approvedFor };
}

/** The place of a wave in `holders` or `followers`, where it is added or brought up to date. */
export function placeOfWave<T extends Author>(list: T[], wave: T): number {
  const place = list.findIndex(({ chain }) => chain === wave.chain);
  if (place < 0) return list.push(wave) - 1;
  list[place] = wave;
  return place;
}

export function advanceHost(host: WaveHost, event: ProgressEvent): void {
  host.progress = nextProgress(host.progress, event);
}

function changeFrom(state: Rollout, { record, own, follows }: HostUpdate): Change {
  const targets: [number, TargetState][] = [];
  const set = (patch: string, to: TargetState): void => {
    targets.push([state.rules.patches.indexOf(patch), to]);
  };
  for (const { patch, outcome } of record.targets) {
    if (outcome !== 'pending') set(patch, outcome);
  }
  for (const patch of own) set(patch, 'owned');
  for (const { patch } of follows) set(patch, 'followed');
  const owners = new Set(follows.map(({ holder }) => placeOfWave(state.holders, holder)));
  const rechecks = record.rechecks?.map((it) => [state.rules.patches.indexOf(it.patch), it.state] as const);
  return { targets, rechecks, follows: [...owners] };
}

function noteCondition(host: WaveHost, { record, inherited, rebootIfBoot }: HostUpdate): void {
  host.reboot = nextReboot(host.reboot, { kind: 'reported', record });
  if (rebootIfBoot !== undefined)
    host.reboot = nextReboot(host.reboot, { kind: 'after-install', bootId: rebootIfBoot });
  host.health = {
    healthy: record.healthy ?? host.health.healthy,
    drained: record.drained ?? host.health.drained,
    unreachable: record.unreachable ?? host.health.unreachable,
  };
  if (inherited?.brokenInstall || record.targets.some(isBrokenInstall)) host.brokenInstall = true;
  if (record.targets.some((it) => it.outcome === 'deferred' && changesOf(it)?.length)) host.partlyPatched = true;
}

/**
 * A follower goes to the host for a reboot or restarts of its own, or to ask about targets that were judged before another
 * wave's reboot. Like an owner, it does not reboot a host that is unfit or half-patched.
 */
function needsVisitAfterInheriting(state: Rollout, host: WaveHost, record: HostRecord, unverified: boolean): boolean {
  if (host.brokenInstall || isUnfit(host)) return false;
  if (owesRestarts(state.rules, record)) return true;
  return host.reboot.kind === 'owed' ? paceOf(state.rules, host.ring).reboot !== 'never' : unverified;
}

/** Takes in what a visit (`visited`) or anything else (`updated`) found out about a host, and puts it on record. */
export function applyUpdate(state: Rollout, host: WaveHost, kind: 'updated' | 'visited', update: HostUpdate): void {
  const { record, inherited } = update;
  if (kind === 'visited') state.openRequests.delete(host.key);
  if (record.visited && !record.unreachable && record.reboot !== 'unknown') host.cutShort = undefined;
  const awaitedReboot = host.reboot.kind === 'owed' || workLeft(host.progress).revisit;
  const wasUnverified = (awaitedReboot || inherited?.rebooted === true) && host.progress.targets.some(isInPlace);
  noteCondition(host, update);
  const revisit = inherited
    ? needsVisitAfterInheriting(state, host, record, wasUnverified || inherited.unverified)
    : update.revisit;
  advanceHost(host, { kind, change: { ...changeFrom(state, update), revisit } });

  const { host: _key, at: _at, targets, ...rest } = record;
  const saysSomething = targets.length > 0 || Object.keys(rest).length > 0;
  if (saysSomething) state.recent.push(record);
}
