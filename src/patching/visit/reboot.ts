// Asks a host to reboot, at most once, and waits until it answers from a new boot. Nothing else proves a reboot.
import { setTimeout as sleep } from 'node:timers/promises';
import { HostUnreachable } from '../../hosts/errors.js';
import type { HostClient } from '../../hosts/types.js';
import type { Reloading } from '../../platform/files/reloading.js';
import { formatDuration } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { CALENDAR_CLOSED, type RebootEnd } from '../rules/visit.js';
import type { WavePolicy } from '../rules/wave.js';
import type { Site } from '../site.js';
import { FIRST_PAUSE_MS, LONGEST_PAUSE_MS, type StepAttempt } from './patience.js';

export interface RebootOrder {
  key: string;
  job: string;
  /** The boot that is to end. */
  bootId: string;
  /** Of the waves that allow it. */
  policies: readonly WavePolicy[];
}

export async function rebootHost(
  host: HostClient,
  site: Reloading<Site>,
  { key, job, bootId, policies }: RebootOrder,
  { signal, isRetry, requireOpenVisit }: StepAttempt,
): Promise<RebootEnd> {
  const waves = policies.map(({ wave, chain }) => ({ wave, chain }));
  const timeout = Math.max(...policies.map(({ rebootTimeout }) => rebootTimeout));
  let deadline = Date.now() + timeout;
  // A connection often breaks before the request is answered, and then only the host can say whether it arrived.
  let request: 'not-sent' | 'maybe-sent' | 'accepted' = isRetry ? 'maybe-sent' : 'not-sent';
  let lastSeen = '';
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.2, LONGEST_PAUSE_MS)) {
    try {
      if (request !== 'not-sent') {
        const facts = await host.facts();
        if (facts.bootId !== bootId) return { kind: 'done' };
        if (facts.rebooting) request = 'accepted';
        lastSeen = 'It still answers from its old boot.';
      }
      if (request !== 'accepted') {
        const isOpen = policies.some((policy) => site.current().isOpenFor(key, policy, Date.now()));
        if (!isOpen) return { kind: CALENDAR_CLOSED };
        request = 'maybe-sent';
        await host.requestReboot(job, bootId, waves);
        request = 'accepted';
        // The request may have waited for the host's lock, which is not the reboot's time.
        deadline = Date.now() + timeout;
      }
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof WavelockError) {
        return { kind: error.type === 'Busy' ? 'busy' : 'not-back', detail: error.message };
      }
      if (!(error instanceof HostUnreachable)) throw error;
      // It could not put the request on record, so it has not begun to reboot.
      if (error.facts.unwritable && request !== 'accepted') return { kind: 'busy', detail: error.message };
      lastSeen = error.message;
    }
    if (Date.now() > deadline) {
      const remedy = `Look at its console. If you repair it by hand, run "wavelock hosts clear ${key}".`;
      return {
        kind: 'not-back',
        detail: `Not back yet, ${formatDuration(timeout)} after its reboot. ${lastSeen} ${remedy}`,
      };
    }
    await sleep(pause, undefined, { signal });
    if (request !== 'accepted') await requireOpenVisit?.();
  }
}
