// Tells a host that hangs from one that is only slow. A probe may take half an hour on a slow link, but reading the
// host's own package database is quick on any.
import { setTimeout as sleep } from 'node:timers/promises';
import { HostUnreachable } from '../../hosts/errors.js';
import type { PatchRequest, Probe } from '../../hosts/rules/facts.js';
import type { HostClient } from '../../hosts/types.js';

const USUAL_PROBE_MS = 30_000;

export interface ProbeLimits {
  /** How long the host gets for its facts, once its probe has taken unusually long. */
  factsMs: number;
  /** Asked as often. Gives the reason if the probe is not worth waiting for any longer. */
  reasonToGiveUp?: () => string | undefined;
}

export function probeUnlessHung(
  open: (signal: AbortSignal) => HostClient,
  questions: readonly PatchRequest[],
  limits: ProbeLimits,
  signal: AbortSignal,
): Promise<Probe> {
  return unlessHung(open, (host) => host.probe(questions), limits, signal);
}

export async function unlessHung<T>(
  open: (signal: AbortSignal) => HostClient,
  ask: (host: HostClient) => Promise<T>,
  { factsMs, reasonToGiveUp }: ProbeLimits,
  outerSignal: AbortSignal,
): Promise<T> {
  const ending = new AbortController();
  const signal = AbortSignal.any([outerSignal, ending.signal]);
  const giveUp = (message: string): never => {
    throw new HostUnreachable(message, { lasting: true, mayHaveRun: false });
  };
  const watch = async (): Promise<never> => {
    for (;;) {
      await sleep(USUAL_PROBE_MS, undefined, { signal });
      try {
        await open(signal).facts(factsMs);
      } catch (error) {
        if (!(error instanceof HostUnreachable)) throw error;
        if (error.facts.timedOut) giveUp(error.message);
      }
      const reason = reasonToGiveUp?.();
      if (reason !== undefined) giveUp(reason);
    }
  };
  try {
    return await Promise.race([ask(open(signal)), watch()]);
  } finally {
    ending.abort();
  }
}
