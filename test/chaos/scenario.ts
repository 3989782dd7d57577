// From a seed to what is asked for and what goes wrong. The seed fixes the script; the machine's timing does the rest.
import { createHash } from 'node:crypto';
import {
  ABSENCES,
  BREAKDOWNS,
  type FaultKind,
  isEdit,
  isHold,
  isOnHost,
  MISHAPS,
  workflowTypeOf,
} from './fault-kinds.js';
import { type RollbackRace, rollbackRaceOf } from './rollback-race.js';

export const TASK_QUEUE = 'wavelock';
/** The other site's task queue, folder, deploy target and version. */
export const NEIGHBOUR = 'staging';
export const REFUSED_WAVE = { name: 'typo', hosts: ['no-such-host'], patches: ['count-a'] };
/** More than the ten updates that a workflow takes at once. */
const BURST_HOSTS = 12;

/** Waits for the next such event, so as to hit work in progress, and then `ms` longer. */
export interface Cue {
  on?: 'claim' | 'plans' | 'hook' | 'install' | 'installed' | 'downgrade' | 'reboot' | 'deploy';
  ms: number;
}

export interface Fault {
  kind: FaultKind;
  cue: Cue;
  /** How long the worker, server or host stays away, the edit lasts, or the disk is full. */
  ms?: number;
  /** A host fault hits the host of its cue, if that has one. */
  target?: string;
  /** Another worker takes over from a frozen one. */
  standIn?: boolean;
  /** How far along its history a reset puts a workflow, from 0 to 1. */
  point?: number;
}

export interface Wave {
  input: { name: string; hosts: string[]; patches: string[]; [key: string]: any };
  cue: Cue;
  /** Run by the second installation, which shares nothing with the first but the hosts. */
  second?: boolean;
  /** It is asked for once this wave has ended, or stands still. */
  after?: string;
  /** It rolls a wave back. `input` then only tells the checkers what it has from that wave. */
  rollback?: { of: string; hosts?: string[] };
}

/** More rules for the limit. It needs `hooks`, by which the witness knows who is down, and `maxDown`. */
export interface Cluster {
  minUp: number;
  /** A member that no wave selects. */
  spare: string;
  last?: string;
  /** A command on each member tells which is last, and not a pattern. */
  checksRole?: boolean;
}

export interface Scenario {
  name: string;
  machines: string[];
  hooks?: 'worker' | 'host';
  maxDown?: number;
  cluster?: Cluster;
  /** How long a slow install takes, and a deploy if that is over two seconds. */
  slowSeconds: number;
  /** That time begins only once every wave has its plan, so that a loaded machine gives the same overlap. */
  holdSlow?: boolean;
  /** Command patches that a machine has from the start. */
  present: { machine: string; patch: string }[];
  /** Packages that a machine's administrator has put on hold. */
  holds?: { machine: string; name: string }[];
  /** A machine with a later kernel in /boot, which it never starts. */
  stuckKernel?: string;
  waves: Wave[];
  deploys: { source: string; version: string; whenBusy: 'wait' | 'exit'; ms: number }[];
  faults: Fault[];
  rollbackRace?: RollbackRace;
  /** What the fault `other-site` asks of another task queue. */
  neighbour?: { wave: Wave['input']; deploy?: boolean };
  /** Once faults have stopped, this long without any progress is a stall. A hang must be named in a quarter of it. */
  patienceSeconds: number;
}

/** They count their runs, which apt cannot show: it skips an installed version by itself. */
export const COMMANDS = ['count-a', 'count-b', 'count-reboot', 'count-broken'];
/** What the witness sees of each patch that brings more than its own name. */
const CONTENTS: Record<string, string[]> = { security: ['lab-kernel', 'lab-quick2', 'lab-quick3'] };
export const contentsOf = (patch: string) => CONTENTS[patch] ?? [patch.split('=')[0]];
export const NEED_REBOOT = ['lab-kernel', 'count-reboot'];

/** Joined by case and domain, by the config's aliases, by a sheet's asset tag, and by where SSH would go. */
export function namesOf(machine: string) {
  const n = Number(machine.slice(3));
  return [machine, `${machine.toUpperCase()}.corp.example`, `rack-${n}`, `AST-${machine.slice(3)}`, `formerly-${n}`];
}
export const machineOf = (name: string) => `srv${/\d+(?=\D*$)/.exec(name)![0].padStart(3, '0')}`;
export const machinesUpTo = (count: number) => Array.from({ length: count }, (_, index) => machineOf(`${index + 1}`));

/** The other site's machines come after ours in the lab, and it calls them by our names. */
export function twinsOf({ machines, neighbour }: Scenario) {
  return (neighbour?.wave.hosts ?? []).map((name, index) => ({
    name,
    machine: machineOf(`${machines.length + index + 1}`),
  }));
}

/** One wave finishes on all hosts at once. The other takes one at a time, so only an invitation brings it in. */
export function burstWaves(hosts: string[]): Wave[] {
  const both = { hosts, lease: '4s', maxFailures: '100%' };
  const fast = { ...both, name: 'a', patches: ['count-reboot'], reboot: 'if-needed', parallel: hosts.length };
  const slow = { ...both, name: 'b', patches: ['count-b'], reboot: 'after-install', parallel: 1 };
  return [
    { input: fast, cue: { ms: 0 } },
    { input: slow, cue: { on: 'install', ms: 0 } },
  ];
}

export class Dice {
  private rolls = 0;

  constructor(private readonly seed: number | string) {}

  /** Both ends included. */
  int(min: number, max: number) {
    return (
      min + (createHash('sha256').update(`${this.seed}/${this.rolls++}`).digest().readUInt32BE() % (max - min + 1))
    );
  }

  chance(percent: number) {
    return this.int(1, 100) <= percent;
  }

  pick<const T>(items: readonly T[]) {
    return items[this.int(0, items.length - 1)];
  }

  some<T>(items: readonly T[], min: number, max: number) {
    const rest = [...items];
    return Array.from({ length: this.int(min, max) }, () => rest.splice(this.int(0, rest.length - 1), 1)[0]);
  }
}

function waveOf(dice: Dice, name: string, machines: string[], pool: string[]): Wave['input'] {
  const hosts = dice.some(machines, 2, machines.length).map((machine) => dice.pick(namesOf(machine)));
  // A list may hold one machine under two names.
  if (dice.chance(30)) hosts.push(dice.pick(namesOf(machineOf(hosts[0]))));
  const canary = { hosts: dice.pick(hosts), ...(dice.chance(40) && { soak: '1s' }) };
  return {
    name,
    hosts,
    patches: [pool[0], ...dice.some(pool.slice(1), 0, 2)].slice(dice.chance(25) ? -1 : 0),
    reboot: dice.pick(['never', 'if-needed', 'if-needed', 'after-install']),
    parallel: dice.pick([1, 1, 2, 4]),
    maxFailures: dice.pick([0, 1, '100%']),
    lease: `${dice.int(1, 4)}s`,
    onClaimed: dice.pick(['follow', 'follow', 'follow', 'take-over', 'take-over', 'skip']),
    onExpired: dice.chance(85) ? 'steal' : 'leave',
    rings: dice.chance(40) ? [canary, { approveBefore: dice.chance(25) }] : [],
  };
}

function faultOf(dice: Dice, kind: Fault['kind'], { machines, waves, hooks }: Omit<Scenario, 'faults'>): Fault {
  const onHosts = ['install', 'install', 'installed', 'reboot', hooks ? 'hook' : 'install'] as const;
  const onHost = isOnHost(kind);
  const on = dice.pick(onHost ? onHosts : [...onHosts, 'claim', kind === 'wave-terminated' ? 'claim' : 'deploy']);
  const cue = { on, ms: dice.pick([0, 0, dice.int(0, 300), dice.int(0, 1000)]) };
  if (onHost) return { kind, cue, target: dice.pick(machines), ms: dice.int(1000, 9000) };
  if (kind === 'wave-terminated') return { kind, cue, target: dice.pick(waves.slice(0, 2)).input.name };
  // Long enough for its work to time out and be done by another, so that it wakes up with stale tasks.
  if (kind === 'worker-frozen') return { kind, cue, ms: dice.int(13_000, 45_000), standIn: dice.chance(75) };
  return { kind, cue, ms: dice.int(0, 2000) };
}

function mishapOf(dice: Dice, kind: FaultKind, { machines, hooks }: Scenario): Fault {
  const midVisit = {
    on: dice.pick(['install', 'install', 'installed', hooks ? 'hook' : 'install']),
    ms: dice.pick([0, dice.int(0, 600)]),
  };
  const type = workflowTypeOf(kind);
  if (type) {
    // These are open only briefly, so they are looked for from the start.
    const cue = type === 'notify' || type === 'reconcile' ? { ms: 0 } : midVisit;
    const point = dice.pick([0, 1, dice.int(0, 100) / 100, dice.int(50, 100) / 100]);
    const atDeploy = { on: 'deploy', ms: dice.int(0, 1000) } as const;
    return { kind, cue: type.startsWith('deploy') ? atDeploy : cue, point, target: dice.pick(['a', 'b']) };
  }
  if (isEdit(kind) || kind === 'disk-full')
    return { kind, cue: midVisit, target: dice.pick(machines), ms: dice.int(2500, 5000) };
  return { kind, cue: dice.pick([{ ms: 0 }, { on: 'claim', ms: 0 }, midVisit]) };
}

/** Gives the scenario what these faults need in order to strike, and adds them. */
function withMishaps(dice: Dice, kinds: FaultKind[], before: Scenario): Scenario {
  const scenario = { ...before };
  const has = (pattern: RegExp) => kinds.some((kind) => pattern.test(kind));
  if (kinds.some(isEdit) || has(/^host-/)) scenario.hooks ??= 'worker';
  if (has(/^limit-/)) scenario.maxDown ??= 1;
  if (has(/^burst/)) {
    const machines = machinesUpTo(BURST_HOSTS);
    Object.assign(scenario, { machines, waves: burstWaves(machines), maxDown: undefined, present: [] });
  }
  // A wave then looks at its hosts every 3 s, and soon finds one that hangs or has lost its request.
  if (has(/-hung$|^(wave|host|limit)-(terminated|reset)/))
    scenario.waves = scenario.waves.map((wave) => ({ ...wave, input: { ...wave.input, stallAfter: '3s' } }));
  if (has(/^other-site/)) {
    const patches = dice.some(['count-a', 'count-b', 'count-reboot'], 1, 2);
    const hosts = scenario.machines.slice(0, 2);
    scenario.neighbour = {
      wave: { name: NEIGHBOUR, hosts, patches, reboot: 'never', maxFailures: '100%', stallAfter: '3s' },
    };
  }
  const breakdowns = before.faults
    // A burst needs both its waves.
    .filter(({ kind }) => !(kind === 'wave-terminated' && has(/^burst/)))
    // A small disk does not outlast being switched off.
    .map((fault): Fault =>
      fault.kind === 'host-off' && has(/^disk-full/) ? { ...fault, kind: 'host-crashed' } : fault,
    );
  // Holds are set before any work starts, so they come first, in the order in which a wave meets them.
  const inOrder = [...MISHAPS.filter(isHold), ...MISHAPS.filter((it) => !isHold(it))].filter((it) =>
    kinds.includes(it),
  );
  return { ...scenario, faults: [...inOrder.map((kind) => mishapOf(dice, kind, scenario)), ...breakdowns] };
}

export function rollbackOf({ input }: Wave, name: string, hosts?: string[]): Wave {
  return {
    input: { ...input, name, hosts: hosts ?? input.hosts, onClaimed: 'follow', onExpired: 'steal' },
    cue: { ms: 0 },
    after: input.name,
    rollback: { of: input.name, hosts },
  };
}

/**
 * The first wave is rolled back twice at once, while the others may still be at work. Then one wave asks for its patch
 * again, and another names a version of it. A further breakdown waits for a downgrade.
 */
function withRollbacks(dice: Dice, scenario: Scenario): Scenario {
  const [{ input, ...rest }, ...others] = scenario.waves;
  const patch = dice.pick(['security', 'lab-dep', 'lab-kernel', 'lab-slow']);
  const first = { ...rest, input: { ...input, patches: [...new Set([...input.patches, patch])] } };
  const later = (name: string, patches: string[]): Wave => ({
    input: { ...first.input, name, patches, rings: [], maxFailures: '100%' },
    cue: { ms: dice.pick([0, dice.int(0, 3000)]) },
    after: dice.pick(['undo', 'undo', 'undo-too', input.name]),
  });
  const waves = [
    first,
    ...others,
    rollbackOf(first, 'undo', dice.chance(40) ? [dice.pick(input.hosts)] : undefined),
    rollbackOf(first, 'undo-too'),
    later('later', [patch]),
    ...(dice.chance(70) ? [later('again', [`${contentsOf(patch)[0]}=1.1`])] : []),
  ];
  // A small disk does not outlast being switched off.
  const kind = dice.pick(BREAKDOWNS.filter((it) => it !== 'host-off'));
  const fault = { ...faultOf(dice, kind, scenario), cue: { on: 'downgrade', ms: 0 } as const };
  if (kind === 'wave-terminated') fault.target = 'undo';
  return { ...scenario, waves, faults: [...scenario.faults, fault] };
}

/** The hosts and one more become a cluster. That one is missing from the first install on, until a wave says so. */
function withCluster(dice: Dice, scenario: Scenario): Scenario {
  const { waves, faults, hooks = 'worker' } = scenario;
  const machines = machinesUpTo(scenario.machines.length + 1);
  const spare = machines.at(-1)!;
  const maxDown = scenario.maxDown ?? dice.int(1, 3);
  // All the others, or so many that `minUp` is at least as tight as a `maxDown` of 2.
  const minUp = machines.length - (maxDown === 1 ? 1 : dice.int(1, 2));
  // A wave whose canary goes last would be refused.
  const canaries = waves.flatMap(({ input }) => input.rings?.[0]?.hosts ?? []).map(machineOf);
  const candidates = waves[0].input.hosts.map(machineOf).filter((machine) => !canaries.includes(machine));
  const last = candidates.length > 0 ? dice.pick(candidates) : undefined;
  // A small disk does not outlast being switched off.
  const kind = faults.some((it) => it.kind === 'disk-full') ? 'member-sick' : dice.pick(ABSENCES);
  const absence: Fault = { kind, cue: { on: 'install', ms: 0 }, ms: dice.int(0, 4000) };
  const cluster = { minUp, spare, last, checksRole: dice.chance(60) };
  return { ...scenario, machines, hooks, maxDown, cluster, faults: [...faults, absence] };
}

/** Each kind has its turn by the seed's number. A burst is costly, so it comes only then. */
function mishapsOf(dice: Dice, seed: number) {
  const first = MISHAPS[seed % MISHAPS.length];
  const fits = (kind: FaultKind) => kind !== 'burst' && (first !== 'burst' || !/-hung$|^limit-|^other-site/.test(kind));
  return [first, ...dice.some(MISHAPS.filter(fits), 1, 2)];
}

export function scenarioOf(seed: number): Scenario {
  const dice = new Dice(seed);
  const machines = machinesUpTo(dice.int(3, 4));
  const others = ['count-b', 'lab-slow', 'lab-slow', 'lab-kernel', 'lab-dep', 'security'];
  const pool = [...new Set([dice.pick(['count-a', 'count-reboot']), ...dice.some(others, 3, 3)])].slice(0, 3);
  if (dice.chance(12)) pool[2] = 'count-broken';

  const waves = ['a', 'b', 'c'].slice(0, dice.int(2, 3)).map((name, index): Wave => {
    const cue: Cue = index > 0 && dice.chance(40) ? { on: 'install', ms: 0 } : { ms: dice.pick([0, index * 700]) };
    return { input: waveOf(dice, name, machines, pool), cue };
  });
  if (dice.chance(25)) waves.push({ input: waveOf(dice, 'other', machines, pool), cue: { ms: 0 }, second: true });

  const calm = {
    name: `seed ${seed}`,
    machines,
    hooks: dice.pick([undefined, undefined, 'worker', 'worker', 'host']),
    maxDown: dice.pick([undefined, undefined, 1, 2]),
    slowSeconds: 1.5,
    present: dice.chance(25) ? [{ machine: dice.pick(machines), patch: pool[0] }] : [],
    waves,
    deploys: ['nightly', 'person', 'service'].slice(0, dice.int(2, 3)).map((source) => ({
      source,
      version: dice.pick(['v1', 'v1', 'v2']),
      whenBusy: dice.pick(['wait', 'wait', 'wait', 'exit']),
      ms: dice.pick([2000, 2000, dice.int(0, 6000)]),
    })),
    // No other seed has these dice.
    rollbackRace: rollbackRaceOf(seed, new Dice(-1 - seed)),
    patienceSeconds: 120,
  };
  // Any eight seeds in a row have every kind of breakdown.
  const kinds = [BREAKDOWNS[seed % BREAKDOWNS.length], ...dice.some(BREAKDOWNS, 1, 3)];
  const broken = { ...calm, faults: kinds.map((kind) => faultOf(dice, kind, calm)) };
  const mishaps = mishapsOf(dice, seed);
  const scenario = withMishaps(dice, mishaps, broken);
  if (mishaps.includes('burst')) return scenario;
  const whole = seed % 5 === 2 ? withRollbacks(dice, scenario) : scenario;
  // With dice of its own, a cluster changes none of a seed's other draws.
  return [2, 3, 5].includes(seed % 10) ? withCluster(new Dice(`${seed}/cluster`), whole) : whole;
}
