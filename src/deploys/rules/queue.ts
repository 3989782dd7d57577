// The rules of a service's run lock. Each function changes the state, and returns the runs that it ended.
import type { AttemptEnd, AttemptPlan } from './attempt.js';
import {
  type DeployResult,
  type DeployRun,
  type DeployState,
  describeHolder,
  describePause,
  type JobRef,
  type PauseRequest,
  type Queued,
  type Ticket,
} from './deploy.js';
import { conclude, sequelOf } from './rollback.js';

/** With details of at most 1,500 characters, the state stays well inside Temporal's 2 MB for a payload. */
export const MAX_RUNS = 200;
const MAX_DETAIL_LENGTH = 1500;
const MAX_WAITING = 100;
const MAX_HANDLED = 20;
/** Only an attempt that vanished with its machine is followed by another. One that failed is not. */
const MAX_ATTEMPTS = 3;

export function record(
  state: DeployState,
  ticket: Queued,
  result: DeployResult,
  now: string,
  attempts?: JobRef[],
): DeployRun[] {
  const { requestId, service, source, contended, slot, requestedAt, rollback, reason } = ticket;
  const { outcome, version = ticket.version ?? null, detail, ...rest } = result;
  const run: DeployRun = {
    ...{ service, version, outcome, source, contended, requestedAt, finishedAt: now, requestId, slot },
    detail: detail?.slice(0, MAX_DETAIL_LENGTH),
    ...rest,
    ...{ rollback, reason, attempts },
  };
  state.runs = [run, ...state.runs].slice(0, MAX_RUNS);
  return [run];
}

function pausedResult({ pause }: DeployState, service: string): DeployResult | undefined {
  const remedy = `"wavelock deploy resume ${service}" allows them again.`;
  return pause && { outcome: 'paused', detail: `Deploys were ${describePause(pause)}. ${remedy}` };
}

/** A request that is known already changes nothing, so a caller can send it again. */
export function arrive(state: DeployState, ticket: Ticket, now: string): DeployRun[] {
  const ahead = [...(state.running ? [state.running.ticket] : []), ...state.waiting];
  if ([...ahead, ...state.runs].some((it) => it.requestId === ticket.requestId)) return [];
  const [holder] = ahead;
  const queued = { ...ticket, contended: holder !== undefined };
  const paused = pausedResult(state, ticket.service);
  if (paused && !ticket.rollback) return record(state, queued, paused, now);
  const full = state.waiting.length >= MAX_WAITING;
  if (holder && (ticket.whenBusy === 'exit' || full)) {
    const limit = full ? ` ${MAX_WAITING} requests wait already, which is the limit.` : '';
    const detail = `${describeHolder(holder)}${limit}`;
    return record(state, queued, { outcome: 'busy', detail }, now);
  }
  state.waiting.push(queued);
  return [];
}

function dropWaiting(state: DeployState, tickets: Queued[], result: DeployResult, now: string): DeployRun[] {
  state.waiting = state.waiting.filter((it) => !tickets.includes(it));
  return tickets.flatMap((ticket) => record(state, ticket, result, now));
}

/** A request that holds the lock runs on, since half a deploy is worse than a whole one. */
export function withdraw(state: DeployState, requestId: string, now: string): DeployRun[] {
  const tickets = state.waiting.filter((it) => it.requestId === requestId);
  return dropWaiting(state, tickets, { outcome: 'failed', detail: 'It was cancelled before its turn.' }, now);
}

/** A pause turns away the requests that wait, but for rollbacks. One that has the lock runs on. */
export function setPaused(state: DeployState, paused: boolean, request: PauseRequest, now: string): DeployRun[] {
  const { by = 'a signal', reason, requestId } = request;
  if (requestId !== undefined) {
    if (state.handled.includes(requestId)) return [];
    state.handled = [requestId, ...state.handled].slice(0, MAX_HANDLED);
  }
  state.pause = paused ? { by, reason, at: now } : undefined;
  const result = pausedResult(state, state.waiting[0]?.service ?? '');
  const deploys = state.waiting.filter(({ rollback }) => !rollback);
  return result ? dropWaiting(state, deploys, result, now) : [];
}

/**
 * What a terminated queue left behind may be days old, so none of it starts any more. An attempt that may be
 * running keeps the lock until it is known to have ended.
 */
export function takeOver(state: DeployState, now: string): DeployRun[] {
  if (state.running) state.running.attemptsLeft = 0;
  if (state.running?.ticket.rollback) state.running.orphaned = true;
  const detail = 'The queue was stopped before its turn. Request it again.';
  return dropWaiting(state, state.waiting, { outcome: 'failed', detail }, now);
}

/** Gives a free lock to the request that has waited longest. */
export function passLock(state: DeployState): void {
  const ticket = state.running ? undefined : state.waiting.shift();
  if (ticket) state.running = { ticket, attemptsLeft: MAX_ATTEMPTS };
}

function release(state: DeployState, result: DeployResult, now: string): DeployRun[] {
  const { running } = state;
  state.running = undefined;
  return running ? record(state, running.ticket, conclude(state, running, result, now), now, running.attempts) : [];
}

/** The attempt is over and left no result. The next one starts by asking what is live. */
function loseAttempt(state: DeployState, now: string): DeployRun[] {
  const { running } = state;
  if (running?.undo) running.undo.inDoubt = true;
  if (running && running.attemptsLeft > 0 && (!state.pause || running.ticket.rollback || running.undo)) {
    running.attempt = undefined;
    return [];
  }
  const detail =
    'It may have deployed. Its job died, or timed out before it could start. A new request checks what is live.';
  return release(state, { outcome: 'failed', detail }, now);
}

export function endAttempt(state: DeployState, end: AttemptEnd, now: string): DeployRun[] {
  const { running } = state;
  if (end.kind === 'lost' || !running) return loseAttempt(state, now);
  const sequel = sequelOf(state, running, end.result);
  if (sequel.kind === 'end') return release(state, sequel.result, now);
  // The request keeps the lock. Going back has attempts and time of its own, since a smoke test may have used all up.
  state.running = { ...running, undo: sequel.undo, attempt: undefined, attemptsLeft: MAX_ATTEMPTS };
  return [];
}

/** The request that has the lock, if it needs an attempt. */
export function unplanned({ running }: DeployState): Queued | undefined {
  return running?.attempt ? undefined : running?.ticket;
}

export function applyPlan(state: DeployState, plan: AttemptPlan, now: string): DeployRun[] {
  const { running } = state;
  if (!running) return [];
  if (plan.kind === 'refused') {
    // Unless an attempt to go back was lost, what was last seen is still live.
    const liveAfter = running.undo?.inDoubt ? undefined : running.undo?.after.liveAfter;
    return release(state, liveAfter === undefined ? plan.result : { ...plan.result, liveAfter }, now);
  }
  const { attempt } = plan;
  const attempts = [...(running.attempts ?? []), { id: attempt.id, machine: attempt.machine }];
  state.running = { ...running, attempt, attempts, attemptsLeft: running.attemptsLeft - 1 };
  return [];
}
