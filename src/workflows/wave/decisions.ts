// The signals by which people and services steer a wave. What each one means is in rules/decisions.ts.
import { log, setHandler } from '@temporalio/workflow';
import {
  abort,
  type Action,
  ACTIONS,
  approve,
  readSteering,
  setPaused,
  skip,
  type Steering,
  type Verdict,
} from '../../patching/rules/decisions.js';
import { decisionDescriptions, decisionSignals } from '../../patching/rules/messages.js';
import { local } from '../proxies.js';
import type { WaveRun } from './run.js';

/** Gives a promise only where there is a signature to check, so that other handlers end at once. */
function settle(run: WaveRun, action: Action, steering: Steering, verdict: Verdict): Promise<void> | undefined {
  if (verdict.kind === 'ignored') log.warn(verdict.warning);
  if (steering.signature === undefined) return undefined;
  return run.signatures.prove(action, steering, verdict.kind === 'applied' ? run.state.decisions.at(-1) : undefined);
}

function decide(run: WaveRun, action: Action, steering: Steering): Promise<void> | undefined {
  const { state } = run;
  switch (action) {
    case 'approve':
      return settle(run, action, steering, approve(state, steering, Date.now()));
    case 'pause':
      return settle(run, action, steering, setPaused(state, true, steering, Date.now()));
    case 'resume':
      // Also when it is not paused: this is how a person makes an edited window or approval rule count at once.
      run.calendar.markOutdated();
      if (state.fourEyes) run.areGuardsOutdated = true;
      return settle(run, action, steering, setPaused(state, false, steering, Date.now()));
    case 'abort':
      return settle(run, action, steering, abort(state, steering, Date.now()));
    case 'skip':
      // The wave may have no hosts yet, and an alias takes an activity to look up.
      run.pendingSkips.push(steering);
      return undefined;
  }
}

export function handleDecisions(run: WaveRun): void {
  for (const action of ACTIONS) {
    setHandler(
      decisionSignals[action],
      (payload: unknown) => {
        const proving = run.state.step === 'done' ? undefined : decide(run, action, readSteering(action, payload));
        run.clock.ring();
        return proving;
      },
      { description: decisionDescriptions[action] },
    );
  }
}

export function abortOnCancellation(run: WaveRun): void {
  const verdict = abort(run.state, { reason: 'cancelled in Temporal' }, Date.now());
  if (verdict.kind === 'applied') run.clock.ring();
}

export async function applyPendingSkips(run: WaveRun): Promise<void> {
  while (run.pendingSkips.length > 0) {
    await applySkip(run, run.pendingSkips[0] as Steering);
    // Only now, so that no host starts during the look-up.
    run.pendingSkips.shift();
  }
}

async function applySkip(run: WaveRun, steering: Steering): Promise<void> {
  const { host: name = '' } = steering;
  const host = run.host(name) ?? run.host(await local.resolveHost(name));
  const proving = settle(run, 'skip', steering, skip(run.state, host, steering, Date.now()));
  if (proving) await proving;
}
