// What a wave says to a host that is about to reboot for another wave.
import { isHeld } from './approvals.js';
import { isSkipAsked } from './host-progress.js';
import { awaitsApproval } from './rings.js';
import { hasTarget, type Rollout, type WaveHost } from './rollout.js';
import { paceOf } from './wave.js';

/** Whether the wave is only on its way to work that could start on the host now. A reboot is worth holding for that. */
export function isAboutToWork(state: Rollout, host: WaveHost | undefined, now: number): boolean {
  if (state.stop || state.paused) return false;
  const { startAt = 0 } = paceOf(state.rules, state.ring);
  if (now < startAt || awaitsApproval({ ...state, step: 'gate' })) return false;
  // Until the plan is there, any host may be one of its own.
  if (state.step === 'plan' && state.hosts.length === 0) return true;
  if (host?.ring !== state.ring || isSkipAsked(host.progress) || isHeld(state, host)) return false;
  const mayOwn = hasTarget(host, 'unclaimed') || hasTarget(host, 'owned');
  return mayOwn && (state.step === 'plan' || state.step === 'gate');
}
