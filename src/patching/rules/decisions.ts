// What people and services decide about a running wave. A signal may carry anything, and can only be ignored.
import { isoTime } from '../../platform/rules/duration.js';
import { heldHosts, ONLY_RING_GATES } from './approvals.js';
import { isSkipAsked } from './host-progress.js';
import type { TargetRecord } from './ledger.js';
import { awaitsApproval } from './rings.js';
import { advanceHost, hasWork, patchesIn, type Rollout, type WaveHost } from './rollout.js';
import type { Person } from './signed.js';
import type { HostUpdate } from './visit.js';

export const ACTIONS = ['approve', 'pause', 'resume', 'abort', 'skip'] as const;
export type Action = (typeof ACTIONS)[number];

/** Something that a person or service did to a running wave. */
export interface Decision {
  action: Action | 'override' | 'rollback' | 'retry' | 'approve-plan';
  at: string;
  by?: string;
  /** A sign-in has proven `by`. */
  proven?: true;
  /** For `approve-plan`: the groups that it counted for. */
  groups?: string[];
  reason?: string;
  ring?: number;
  host?: string;
}

/** The payload of a decision's signal. */
export interface Steering {
  /** Goes on record. */
  by?: string;
  reason?: string;
  /** For `approve`, counted from 1. Without it, the gate that waits now. */
  ring?: number;
  /** For `skip`: a name of the host. */
  host?: string;
  /** For `abort`: leave the hosts in hand behind, instead of waiting for them. */
  now?: boolean;
  /** The console's, which proves `by`. */
  signature?: string;
}

export type Verdict = { kind: 'applied' | 'unchanged' } | { kind: 'ignored'; warning: string };

const MAX_TEXT_LENGTH = 300;
/** An alert that flaps must not fill the wave's state. */
const MAX_DECISIONS = 200;
const MAX_WARNINGS = 200;
const MAX_NONCES = 2000;
const REPEAT_WITHIN_MS = 5000;
const FOR_AUDIT: readonly Decision['action'][] = ['approve', 'approve-plan', 'override'];

/** Reads a payload that may have been typed by hand. A bare text is the host of a skip, or else the reason. */
export function readSteering(action: Action, payload: unknown): Steering {
  if (typeof payload === 'string') return readSteering(action, { [action === 'skip' ? 'host' : 'reason']: payload });
  if (typeof payload !== 'object' || payload === null) return {};
  const { by, reason, ring, host, now, signature } = payload as Record<keyof Steering, unknown>;
  const text = (value: unknown): string | undefined =>
    typeof value === 'string' ? value.slice(0, MAX_TEXT_LENGTH) : undefined;
  // Only an approval's ring is read. One that is no number becomes NaN, which fits no gate.
  const namesRing = action === 'approve' && ring !== undefined && ring !== null;
  const steering: Steering = {
    by: text(by),
    reason: text(reason),
    host: text(host),
    ring: namesRing ? Number(ring) : undefined,
    signature: typeof signature === 'string' ? signature : undefined,
  };
  return action === 'abort' && now === true ? { ...steering, now } : steering;
}

function record(state: Rollout, decision: Omit<Decision, 'at'>, now: number): Verdict {
  const { action, ...rest } = decision;
  state.decisions.push({ action, at: isoTime(now), ...rest });
  // Approvals and overrides are what an audit asks for, so only the others make room.
  const oldest = state.decisions.findIndex((it) => !FOR_AUDIT.includes(it.action));
  if (state.decisions.length > MAX_DECISIONS && oldest >= 0) state.decisions.splice(oldest, 1);
  return { kind: 'applied' };
}

export function warn(state: Rollout, warning: string): void {
  if (!state.warnings.includes(warning) && state.warnings.length < MAX_WARNINGS) state.warnings.push(warning);
}

function ignore(state: Rollout, warning: string): Verdict {
  warn(state, warning);
  return { kind: 'ignored', warning };
}

/** A ring can be over before the second copy of an approval arrives, and that copy must not open the next gate. */
export function isRepeatedApproval(decisions: readonly Decision[], now: number): boolean {
  return decisions.some(({ action, at }) => action === 'approve' && now - Date.parse(at) < REPEAT_WITHIN_MS);
}

export function approve(state: Rollout, { by, reason, ring: named }: Steering, now: number): Verdict {
  const ring = named === undefined ? state.ring : named - 1;
  if (state.approved.includes(ring)) return { kind: 'unchanged' };
  // An approval covers the frozen plan, so there is none before it. A named gate may be opened ahead of its turn.
  const isTimely =
    named === undefined ? awaitsApproval(state) && !isRepeatedApproval(state.decisions, now) : state.step !== 'plan';
  if (!isTimely || !state.rules.rings[ring]?.approveBefore) {
    const hint = heldHosts(state).size > 0 ? ` ${ONLY_RING_GATES}` : '';
    return ignore(state, `An approval${by ? ` by ${by}` : ''} fitted no waiting gate, and was ignored.${hint}`);
  }
  state.approved.push(ring);
  return record(state, { action: 'approve', by, reason, ring: ring + 1 }, now);
}

export function recordPlanApproval(
  state: Rollout,
  { by, groups, reason }: Pick<Decision, 'by' | 'groups' | 'reason'>,
  now: number,
): void {
  record(state, { action: 'approve-plan', by, proven: true, groups, reason }, now);
}

/** An override, a retry and a rollback are on record as decisions of the requester. */
export function proveRequester(state: Rollout, { id, name }: Person): void {
  const request = { earlier: [], ...state.rules.request, requestedBy: name, requesterId: id };
  state.rules = { ...state.rules, request };
  for (const decision of state.decisions) {
    const isOwn = decision.action === 'override' || decision.action === (request.retry ? 'retry' : 'rollback');
    if (isOwn && decision.by === name) decision.proven = true;
  }
}

/** Whoever reads a history could send a signed decision again. False also once no more can be remembered. */
export function useOnce(state: Rollout, nonce: string): boolean {
  const used = (state.usedNonces ??= []);
  if (used.includes(nonce) || used.length >= MAX_NONCES) return false;
  used.push(nonce);
  return true;
}

export function setPaused(state: Rollout, paused: boolean, { by, reason }: Steering, now: number): Verdict {
  if (state.paused === paused) return { kind: 'unchanged' };
  state.paused = paused;
  return record(state, { action: paused ? 'pause' : 'resume', by, reason }, now);
}

export function abort(state: Rollout, { by, reason, now: atOnce }: Steering, now: number): Verdict {
  const addsNothing = state.stop?.aborted && (state.stop.atOnce || !atOnce);
  if (addsNothing || state.step === 'done') return { kind: 'unchanged' };
  state.stop = { aborted: true, reason: `it was aborted${by ? ` by ${by}` : ''}${reason ? ` (${reason})` : ''}` };
  if (atOnce) state.stop.atOnce = true;
  return record(state, { action: 'abort', by, reason }, now);
}

/** `host` is the wave's host that the steering names, if there is one. */
export function skip(state: Rollout, host: WaveHost | undefined, steering: Steering, now: number): Verdict {
  const { by, reason, host: name = '' } = steering;
  if (!host) return ignore(state, `${JSON.stringify(name)} is no host of this wave, so it was not skipped.`);
  if (isSkipAsked(host.progress) || !hasWork(host)) return { kind: 'unchanged' };
  advanceHost(host, { kind: 'skip-asked' });
  return record(state, { action: 'skip', by, reason, host: host.key }, now);
}

/** What goes on record for a skipped host, once its claims are released. */
export function skippedUpdate(state: Rollout, host: WaveHost, now: number): HostUpdate {
  const { by, reason } = state.decisions.findLast((it) => it.host === host.key) ?? {};
  const detail = `Skipped${by ? ` by ${by}` : ''}${reason ? `: ${reason}` : '.'}`;
  const patches = patchesIn(state, host, state.fourEyes ? ['unclaimed', 'owned', 'followed'] : ['owned', 'followed']);
  const targets = patches.map((patch): TargetRecord => ({ patch, outcome: 'skipped', detail }));
  return { record: { host: host.key, at: isoTime(now), targets, skipped: true }, own: [], follows: [], revisit: false };
}
