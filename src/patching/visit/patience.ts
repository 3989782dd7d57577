// How long a visit goes on calling a host that does not answer.
import { setTimeout as sleep } from 'node:timers/promises';
import { HostUnreachable } from '../../hosts/errors.js';
import type { HostDown } from '../rules/visit.js';

/** For a host that has not answered in this step. A host that is off should not hold its place in the pool long. */
const FIRST_CONTACT_MS = 4000;
/** For a host that may be working for us, unless the wave allows a reboot even longer. */
export const REJOIN_MS = 60_000;
export const FIRST_PAUSE_MS = 400;
export const LONGEST_PAUSE_MS = 5000;

/** One try at a step of a visit. */
export interface StepAttempt {
  signal: AbortSignal;
  /** An earlier try was lost with its worker, and may have reached the host. */
  isRetry: boolean;
  /** Throws if the visit's workflow has ended. `signal` says so only after a heartbeat, which may be 20 s away. */
  requireOpenVisit?: () => Promise<void>;
}

/**
 * Calls again while the host does not answer. A job on it gets `rejoinMs` from the last contact. Any other call gets no
 * more time for having been long, or a host whose package database hangs would be asked for ever.
 */
export async function patiently<T>(
  call: () => Promise<T>,
  { signal, isRetry, requireOpenVisit }: StepAttempt,
  rejoinMs?: number,
): Promise<T | HostDown> {
  let mayHaveBegun = isRetry;
  let since = Date.now();
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    const calledAt = Date.now();
    try {
      return await call();
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof HostUnreachable)) throw error;
      const { lasting, mayHaveRun, unwritable } = error.facts;
      if (unwritable) return { kind: 'down', detail: error.message, unwritable };
      const followedJob = rejoinMs !== undefined && !lasting && Date.now() - calledAt > REJOIN_MS / 2;
      if (mayHaveRun && (!mayHaveBegun || followedJob)) {
        mayHaveBegun = true;
        since = Date.now();
      }
      const waitedMs = Date.now() - since;
      if (mayHaveBegun && waitedMs > (rejoinMs ?? REJOIN_MS)) {
        return {
          kind: 'down',
          detail: `${error.message} It was lost during the visit, so what was done there is unknown.`,
        };
      }
      if (!mayHaveBegun && (lasting || waitedMs > FIRST_CONTACT_MS)) return { kind: 'down', detail: error.message };
    }
    await sleep(pause, undefined, { signal });
    // The next call may start the job anew, and the claim of a terminated visit may be another wave's by then.
    await requireOpenVisit?.();
  }
}

/**
 * For a call that follows one which the host has answered in the same step. A host that is gone by then was lost, perhaps
 * to someone else's reboot, so `patiently` must not take it for one that is off.
 */
export async function followingUp<T>(call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    if (!(error instanceof HostUnreachable) || error.facts.lasting) throw error;
    throw new HostUnreachable(error.message, { ...error.facts, mayHaveRun: true });
  }
}

const MANAGER_STEP_MS = 300_000;
const MANAGER_STEPS = 12;

/** How long to wait for another package manager: an hour, but at most five minutes past the end of the host's window. */
export function managerWait(isOpenAt: (time: number) => boolean, now: number): number {
  let steps = 1;
  while (steps < MANAGER_STEPS && isOpenAt(now + steps * MANAGER_STEP_MS)) steps += 1;
  return steps * MANAGER_STEP_MS;
}
