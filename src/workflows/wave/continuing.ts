// A wave hands its state to a new run before its history grows too long to replay.
import { allHandlersFinished, condition, setCurrentDetails, workflowInfo } from '@temporalio/workflow';
import { isLarge } from '../../patching/rules/outline.js';
import type { Rollout } from '../../patching/rules/rollout.js';
import { encodeRollout } from '../../patching/rules/stored-rollout.js';
import { WAVE_TASK_MS } from '../../patching/rules/wave.js';
import { workflowLink } from '../../platform/rules/markdown.js';
import { continueWith, isContinued, isHistoryLong } from '../history.js';
import { continuesOnceLarge } from '../released.js';
import { tellFollowers } from './claims.js';
import { writeLedger } from './ledger.js';
import type { WaveRun } from './run.js';

/** Each workflow task walks the hosts, so a larger wave starts afresh sooner. */
const HOSTS_PER_WEIGHT = 4000;
const LARGE_WAVE_HOSTS = 1000;
const LAST_ANSWERS_MS = 3000;

/** The input of a continued run is the state that `wave status` shows if the worker is slow or dead. A first has none. */
export function needsStoredState(state: Rollout): boolean {
  return isLarge(state) && !isContinued() && !state.stop && continuesOnceLarge();
}

export function isDueToContinue(state: Rollout): boolean {
  return isHistoryLong(1 + Math.floor(state.hosts.length / HOSTS_PER_WEIGHT)) || needsStoredState(state);
}

/**
 * A message that arrives during the last task fails it, and the wave then answers nothing until it has been replayed.
 * So hosts that are about to report get a moment to do so, and the last task does little.
 * Returns without continuing if a message has left something that the stored state would not hold.
 */
export async function tryToContinueAsNew(run: WaveRun): Promise<void> {
  const { state } = run;
  await writeLedger(state, 'everything');
  await condition(() => state.openRequests.size === 0, LAST_ANSWERS_MS);
  await writeLedger(state, 'full-pages');
  while (run.untoldFollowers.size > 0) await tellFollowers(run);
  await condition(allHandlersFinished);
  if (run.pendingSkips.length > 0 || run.untoldFollowers.size > 0) return;
  const { namespace, workflowId } = workflowInfo();
  // Links that were sent out lead to this run.
  setCurrentDetails(`The wave has gone on in ${workflowLink('a later run', namespace, workflowId)}.`);
  await continueWith(encodeRollout(state), WAVE_TASK_MS[state.hosts.length >= LARGE_WAVE_HOSTS ? 'large' : 'usual']);
}
