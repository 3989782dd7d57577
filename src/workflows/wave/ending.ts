// How a wave ends: it gives up what it holds, has itself reconciled, and says how it went.
import {
  ApplicationFailure,
  condition,
  executeChild,
  log,
  metricMeter,
  setCurrentDetails,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import { cutShortUpdate } from '../../patching/rules/active.js';
import { type PatchingWorkflows, waveStatusQuery } from '../../patching/rules/messages.js';
import type { Reconciled } from '../../patching/rules/reconcile/result.js';
import { hasOpenTargets, hasTarget, needsLook, type Rollout } from '../../patching/rules/rollout.js';
import { type Snapshot, snapshotOf } from '../../patching/rules/snapshot.js';
import { totalsText } from '../../patching/rules/text.js';
import { messageOf } from '../../platform/rules/errors.js';
import { reconcileId } from '../../platform/rules/ids.js';
import { literal } from '../../platform/rules/markdown.js';
import type { NotifyEvent } from '../../platform/rules/notice.js';
import { some } from '../../platform/rules/text.js';
import { batch } from '../proxies.js';
import { readChangedClaims, releaseClaims, tellFollowers } from './claims.js';
import { STATUS } from './handlers.js';
import { closePages, needsBrief, writeBrief, writeLedger } from './ledger.js';
import { announceWave } from './notices.js';
import type { WaveRun } from './run.js';
import { withdrawRequests } from './visits.js';
import { leaveBehind } from './watch.js';

/** Hosts that have not begun answer a withdrawal in this time. */
const LAST_ANSWERS_MS = 10_000;

/** The wave's own verdict never depends on it: a reconcile that fails is a warning. */
async function reconcileSelf(state: Rollout): Promise<Reconciled | undefined> {
  // A wave that asked for no visit and met no other wave's claim has nothing to compare.
  const metOthers = state.holders.length > 0 || state.hosts.some((host) => hasTarget(host, 'skipped'));
  if (!metOthers && state.hosts.every(({ requests }) => requests === 0)) return undefined;
  try {
    const { name } = state.rules;
    const { counts, avoided, own } = await executeChild<PatchingWorkflows['reconcile']>('reconcile', {
      workflowId: reconcileId(name),
      args: [{ waves: [name], chain: state.chain }],
    });
    metricMeter.createCounter('wavelock_duplicates_total').add(own.duplicates);
    metricMeter.createCounter('wavelock_installs_avoided_total').add(own.installs);
    metricMeter.createCounter('wavelock_reboots_avoided_total').add(own.reboots);
    if (counts.duplicates > 0) {
      await announceWave(state, 'duplicate', `met ${counts.duplicates} duplicates; see "wavelock reconcile ${name}"`);
    }
    return { ...counts, avoided };
  } catch (error) {
    state.warnings.push(`It could not be reconciled: ${messageOf(error)}`);
    return undefined;
  }
}

/** All that comes before the verdict. */
export async function windUp(run: WaveRun): Promise<Reconciled | undefined> {
  const { state } = run;
  // A result that is there to inherit is better than `not-started`.
  await readChangedClaims(run);
  await releaseClaims(run, state.hosts.filter(hasOpenTargets));
  for (const host of state.hosts) run.noteForFollowers(host);
  await tellFollowers(run);
  for (const host of state.hosts) {
    if (host.cutShort) run.apply(host, 'updated', cutShortUpdate(host, Date.now()));
  }
  state.step = 'done';
  run.show();
  await writeLedger(state, 'full-pages');
  const reconciled = await reconcileSelf(state);
  // The check comes first, since a further await would change the order of a small wave's replay.
  if (needsBrief(state)) await writeBrief(state);
  await closePages(pagesOf(state));
  return reconciled;
}

const pagesOf = ({ inputPage, planPages, pages, briefPages = [] }: Rollout): string[] =>
  [inputPage ?? [], planPages, pages, briefPages].flat();

export async function conclude(run: WaveRun, reconciled?: Reconciled): Promise<Snapshot> {
  const { state } = run;
  state.finishedAt = Date.now();
  const snapshot = { ...snapshotOf(state, []), reconciled };
  setHandler(waveStatusQuery, () => snapshot, STATUS);
  const { status, totals, reason } = snapshot;
  const verdict = `${status === 'aborted' ? 'was aborted' : status}: ${totalsText(totals)}`;
  const summary = reason && status !== 'aborted' ? `${verdict}; ${reason}` : verdict;
  log.info('Wave ended', { wave: snapshot.wave, status, totals });
  run.show();
  const hosts = state.hosts.filter(needsLook).map(({ key }) => key);
  const named = hosts.length > 0 ? `${summary}. Look at ${some(hosts)}` : summary;
  await announceWave(state, status as NotifyEvent, named, hosts.length > 0 ? hosts : undefined);
  if (status === 'succeeded') return snapshot;
  // Temporal then shows it as failed and lets the name run again. Clients find the snapshot in the details.
  throw ApplicationFailure.nonRetryable(
    `Wave ${snapshot.wave} ${named}.`,
    status === 'aborted' ? 'WaveAborted' : 'WaveFailed',
    snapshot,
  );
}

/** A step of the wave's own has failed for good. It must not take its claims with it, or go unnoticed. */
export async function breakDown(run: WaveRun, error: unknown): Promise<void> {
  const { state } = run;
  state.stop = { aborted: false, broke: true, reason: `one of its steps failed (${messageOf(error)})` };
  await withdrawRequests(run);
  await condition(() => state.openRequests.size === 0, LAST_ANSWERS_MS);
  const inHand = [...state.openRequests.keys()];
  for (const open of [...state.openRequests.values()]) leaveBehind(run, open);
  await batch.releaseEveryClaim({ wave: state.rules.name, chain: state.chain }, inHand);
  for (const host of state.hosts) run.noteForFollowers(host);
  await tellFollowers(run);
  state.step = 'done';
  await closePages(pagesOf(state));
}

/**
 * The wave was refused before it had a plan. Whoever waits for it gets the error. One that a schedule, a service or
 * Temporal's UI has started would fail unseen, so it is announced and listed.
 */
export async function reportRefusal(run: WaveRun, error: unknown): Promise<never> {
  const { state } = run;
  const type = (error instanceof ApplicationFailure && error.type) || 'Failed';
  setCurrentDetails(`### Refused\n\n${literal(messageOf(error), 1000)}`);
  // A second trigger for the same wave is absorbed, and no fault.
  if (workflowInfo().memo?.attended === true || type === 'Duplicate') throw error;
  const message = messageOf(error);
  state.stop = { aborted: false, broke: true, reason: `it was refused: ${message}` };
  state.step = 'done';
  state.finishedAt = Date.now();
  upsertMemo({ refused: true });
  await announceWave(state, 'failed', `was refused: ${message.replace(/\.$/, '')}`);
  throw ApplicationFailure.nonRetryable(message, type, snapshotOf(state, []));
}
