// What a wave or one of its hosts is waiting for, in words for a person.
import { isoTime } from '../../platform/rules/duration.js';
import { cached } from '../../platform/rules/lists.js';
import { counted, some } from '../../platform/rules/text.js';
import { heldHosts, missingText, planApprovalOf } from './approvals.js';
import { clusterWait, isKeptBack } from './clusters.js';
import { workLeft } from './host-progress.js';
import { awaitsApproval } from './rings.js';
import type { OpenRequest, Rollout, WaveHost } from './rollout.js';
import { paceOf } from './wave.js';

export interface Wait {
  kind:
    | 'plan'
    | 'claim'
    | 'gate'
    | 'approval'
    | 'soak'
    | 'start'
    | 'window'
    | 'freeze'
    | 'limit'
    | 'minUp'
    | 'last'
    | 'pause'
    | 'turn';
  /** A sentence for a person. */
  detail: string;
  holder?: string;
  /** The limit's name, for that kind. */
  limit?: string;
  until?: string;
  /** How many hosts wait for this. */
  hosts?: number;
  /** The first few of them. */
  names?: string[];
  since?: string;
}

const NAMES_SHOWN = 5;
const UNTIL_EXPIRY =
  'A visit that still runs settles its own, and a new wave with "onClaimed: take-over" takes the rest at once';

export const waitingHosts = (keys: readonly string[]): Pick<Wait, 'hosts' | 'names'> => ({
  hosts: keys.length,
  names: keys.slice(0, NAMES_SHOWN),
});

function claimWaits(state: Rollout): Wait[] {
  const followed = state.holders.map((): string[] => []);
  for (const { key, progress } of state.hosts) {
    for (const index of workLeft(progress).follows) followed[index]?.push(key);
  }
  return state.holders
    .map(({ wave, expiresAt }, index): Wait => {
      const wait = { kind: 'claim', holder: wave, ...waitingHosts(followed[index] ?? []) } as const;
      if (expiresAt === undefined) return { ...wait, detail: `Wave ${wave} holds claims that this wave follows` };
      return {
        ...wait,
        until: isoTime(expiresAt),
        detail: `${wave === state.rules.name ? 'Its earlier run' : `Wave ${wave}`} has ended, and its claims have yet to expire. ${UNTIL_EXPIRY}`,
      };
    })
    .filter(({ hosts }) => hosts !== 0);
}

function visitWaits(state: Rollout): Wait[] {
  const lines = new Map<string, { wait: Wait; keys: string[] }>();
  const add = (host: string, wait: Wait): void => {
    const line = cached(lines, waitKey(wait), () => ({ wait, keys: [] as string[] }));
    line.keys.push(host);
  };
  // The latest refusal knows best who is missing.
  const keptBack = state.hosts.filter(isKeptBack).sort((a, b) => b.keptBack.at - a.keptBack.at);
  for (const host of keptBack) add(host.key, clusterWait(host.keptBack));
  for (const [host, { wait }] of state.openRequests) {
    if (wait) add(host, wait);
  }
  return [...lines.values()].map(({ wait, keys }) => ({ ...wait, ...waitingHosts(keys) }));
}

function approvalWaits(state: Rollout): Wait[] {
  const open = planApprovalOf(state)?.groups.filter(({ granted }) => !granted) ?? [];
  const held = open.length > 0 ? heldHosts(state) : undefined;
  const reading = `"wavelock wave review ${state.rules.name}" shows it`;
  return open.map((it) => ({
    kind: 'approval',
    holder: it.group,
    detail: `The plan needs ${missingText(it)} to approve it in the console. ${reading}`,
    ...waitingHosts(held?.get(it.group) ?? []),
  }));
}

function stepWait(state: Rollout): Wait | undefined {
  const ring = state.ring + 1;
  const { name } = state.rules;
  const { startAt } = paceOf(state.rules, state.ring);
  const since = isoTime(state.startedAt);
  if (state.step === 'plan') return { kind: 'plan', detail: 'Probing hosts and claiming targets', since };
  if (awaitsApproval(state)) return { kind: 'gate', detail: `Ring ${ring} needs "wavelock wave approve ${name}"` };
  if (state.step === 'soak')
    return { kind: 'soak', detail: `Ring ${ring} soaks`, until: isoTime(state.soakUntil ?? 0) };
  if (state.step !== 'gate' || startAt === undefined) return undefined;
  return { kind: 'start', detail: `Ring ${ring} waits for its startAt`, until: isoTime(startAt) };
}

function undatedWaits(state: Rollout, calendar: readonly Wait[]): Wait[] {
  if (state.step === 'done') {
    return state.finishedAt === undefined
      ? [{ kind: 'turn', detail: "Reading the hosts' journals, to reconcile" }]
      : [];
  }
  if (state.stop) {
    const started = state.stop.atOnce ? 'go on without it' : 'finish first';
    return [{ kind: 'turn', detail: `Stopping, since ${state.stop.reason}; started hosts ${started}` }];
  }
  const holder = state.decisions.findLast(({ action }) => action === 'pause')?.by;
  const pause: Wait = { kind: 'pause', holder, detail: `Paused until "wavelock wave resume ${state.rules.name}"` };
  const step = stepWait(state);
  const forPeople = [...(state.paused ? [pause] : []), ...approvalWaits(state)];
  return [...forPeople, ...(step ? [step] : calendar), ...visitWaits(state), ...claimWaits(state)];
}

const waitKey = ({ kind, limit, holder, detail }: Wait): string => `${kind} ${limit ?? holder ?? detail}`;

/** `calendar` is what windows and freezes hold back at the moment. */
export function waitsOf(state: Rollout, calendar: readonly Wait[]): Wait[] {
  return undatedWaits(state, calendar).map((wait) => ({ since: state.waitsSince?.[waitKey(wait)], ...wait }));
}

/** Like `waitsOf`, and notes the start of those that are new. */
export function noteWaits(state: Rollout, calendar: readonly Wait[], now: number): Wait[] {
  const waits = waitsOf(state, calendar).map((wait) => ({ ...wait, since: wait.since ?? isoTime(now) }));
  state.waitsSince = Object.fromEntries(waits.map((wait) => [waitKey(wait), wait.since]));
  return waits;
}

export function describeWait({ detail, since, until, hosts, names = [] }: Wait): string {
  const times = [since && `, since ${since}`, until && !detail.includes(until) && `, until ${until}`].filter(Boolean);
  const which = names.length > 0 ? `: ${names.join(', ')}${names.length < (hosts ?? 0) ? ' and more' : ''}` : '';
  const count = hosts === undefined ? '' : ` (${counted(hosts, 'host')}${which})`;
  return `${detail.replace(/\.$/, '')}${times.join('')}${count}`;
}

/** What keeps one host from being visited. `closed` is the window or freeze that holds it back. */
export function hostWaits(state: Rollout, host: WaveHost, closed: Wait | undefined): Wait[] {
  const open = state.openRequests.get(host.key);
  if (open && !isKeptBack(host)) return open.wait ? [open.wait] : [];
  const alone = { ...state, hosts: [host], openRequests: new Map<string, OpenRequest>() };
  const waits = waitsOf(alone, closed ? [closed] : []).map(({ hosts: _count, names: _names, ...wait }) => wait);
  if (host.ring > state.ring) {
    return [
      { kind: 'turn', detail: `It is in ring ${host.ring + 1}, and ring ${state.ring + 1} is in hand` },
      ...waits,
    ];
  }
  return waits.length > 0 ? waits : [{ kind: 'turn', detail: 'It waits for a place in the pool' }];
}

/** `stuck` are the holders that no visit is at work on, so that only a person can free their slots. */
export function limitWait(limit: string, holders: readonly string[], stuck: readonly string[] = []): Wait {
  const holder = some(holders, { shown: NAMES_SHOWN });
  const remedy = `${some(stuck, { shown: NAMES_SHOWN })} is back and healthy, or cleared with "wavelock hosts clear"`;
  const inLine = `In line for the limit ${limit}, behind ${holder}`;
  let detail = stuck.length === 0 ? inLine : `${inLine}. It is a slot short until ${remedy}`;
  if (stuck.length > 0 && stuck.length === holders.length)
    detail = `The limit ${limit} has no free slot until ${remedy}`;
  return { kind: 'limit', limit, holder, detail };
}

/** Hosts that one window or freeze keeps back, as ranges of their places in the plan. */
export interface Closure {
  wait: Wait;
  ranges: [from: number, to: number][];
}
