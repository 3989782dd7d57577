// `wave/<name>`: plan, claim, roll out ring by ring, reconcile.
import { defineSearchAttributeKey } from '@temporalio/common';
import {
  ApplicationFailure,
  CancellationScope,
  condition,
  TemporalFailure,
  upsertMemo,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import { isHeld } from '../../patching/rules/approvals.js';
import type { Reconciled } from '../../patching/rules/reconcile/result.js';
import { nextDeadline, reasonToStop } from '../../patching/rules/budgets.js';
import { adoptPlan } from '../../patching/rules/plan-review.js';
import { advanceRing, awaitsApproval } from '../../patching/rules/rings.js';
import { hasOpenTargets, type Rollout, unplannedRollout } from '../../patching/rules/rollout.js';
import type { Snapshot } from '../../patching/rules/snapshot.js';
import { decodeRollout, type StoredRollout } from '../../patching/rules/stored-rollout.js';
import { noteWaits } from '../../patching/rules/waits.js';
import { namesFile } from '../../patching/rules/wave-files.js';
import { waveId } from '../../platform/rules/ids.js';
import { SEARCH_ATTRIBUTES } from '../../platform/rules/search.js';
import { unwrapped } from '../failures.js';
import { isContinued } from '../history.js';
import { local } from '../proxies.js';
import { reasonToKeepGateOrAsReleased, reportsBreakdown, startsFiles } from '../released.js';
import { followApprovals, guardPlan, handleApprovals, needsDigest, nextGuardReading } from './approvals.js';
import {
  checkOwnerLeases,
  claimOrFollow,
  dropSkippedHosts,
  isFollowing,
  readChangedClaims,
  tellFollowers,
} from './claims.js';
import { isDueToContinue, needsStoredState, tryToContinueAsNew } from './continuing.js';
import { abortOnCancellation, applyPendingSkips, handleDecisions } from './decisions.js';
import { breakDown, conclude, reportRefusal, windUp } from './ending.js';
import { Flag } from './flag.js';
import { forward } from './forward.js';
import { handleMessages } from './handlers.js';
import { writeLedger } from './ledger.js';
import { announceWave } from './notices.js';
import { prepare, probeUnlessStopped } from './planning.js';
import { WaveRun } from './run.js';
import { requestVisits, withdrawRequests } from './visits.js';
import { HostWatch } from './watch.js';

/** The input is a wave as its file has it, the name of such a file, a retry, or the stored state of the run before. */
export function wave(input: unknown): Promise<Snapshot> {
  const lacksName = !isContinued() && namesFile(input) && typeof input.name !== 'string';
  return lacksName && startsFiles() ? nameAndRun(input) : runUnderItsName(input);
}

/** Only the name is read here, since it decides the ID. Planning reads the file again, so its hosts fill no history. */
async function nameAndRun(input: object): Promise<Snapshot> {
  const { requestedBy: _requester, ...request } = input as { requestedBy?: unknown };
  let name: string;
  try {
    name = await unwrapped(local.nameOfWaveFile(request));
  } catch (error) {
    if (!(error instanceof ApplicationFailure)) throw error;
    const { workflowId, firstExecutionRunId, startTime } = workflowInfo();
    const meant = /^wave\/(.*)/.exec(workflowId)?.[1] ?? '';
    return reportRefusal(new WaveRun(unplannedRollout(meant, firstExecutionRunId, startTime.getTime())), error);
  }
  return runUnderItsName({ ...input, name });
}

function runUnderItsName(input: unknown): Promise<Snapshot> {
  const { workflowId, firstExecutionRunId, startTime } = workflowInfo();
  let state: Rollout;
  if (isContinued()) {
    state = decodeRollout(input as StoredRollout);
  } else {
    const { name } = (input ?? {}) as { name?: unknown };
    // Temporal's UI and CLI start a wave under any ID. Only `wave/<name>` keeps two runs of one name apart.
    if (typeof name === 'string' && workflowId !== waveId(name)) return forward(name, input as object);
    // An input without a name is refused when it is checked, with a proper message.
    state = unplannedRollout(typeof name === 'string' ? name : '', firstExecutionRunId, startTime.getTime());
  }

  const run = new WaveRun(state);
  handleMessages(run);
  handleDecisions(run);
  handleApprovals(run);
  // Signals that came early are handled in the order above, which must stay. Temporal's UI lists them in the order of
  // their last `listen`, and people should find theirs on top.
  handleMessages(run);
  run.show();
  // A cancelled wave still has hosts to wait for and claims to release, so it ends as an abort does.
  CancellationScope.current().cancelRequested.catch(() => abortOnCancellation(run));
  return CancellationScope.nonCancellable(async () => {
    let reconciled: Reconciled | undefined;
    try {
      if (!isContinued()) await planAndClaim(run, input);
      await rollOut(run);
      reconciled = await windUp(run);
    } catch (error) {
      // Any other error fails only the workflow task, or is how the wave continues as new.
      if (!(error instanceof TemporalFailure) || !reportsBreakdown()) throw error;
      await (state.hosts.length === 0 ? reportRefusal(run, error) : breakDown(run, error));
    }
    if (!run.signatures.isIdle) await condition(() => run.signatures.isIdle);
    return conclude(run, reconciled);
  });
}

async function planAndClaim(run: WaveRun, input: unknown): Promise<void> {
  const { state } = run;
  const unreadable = workflowInfo().memo?.unreadable;
  // Its schedule could not read the wave file, and starts it only so that it is on record.
  if (typeof unreadable === 'string') throw ApplicationFailure.nonRetryable(unreadable, 'InvalidInput');
  const prepared = await prepare(input, 'run');
  const { rules } = prepared;
  // Probing can take minutes, and the status already shows the wave's settings meanwhile.
  state.rules = rules;
  run.show();
  run.selection = prepared.seedPages;
  const plan = await probeUnlessStopped(prepared, () => state.stop !== undefined);
  run.selection = undefined;
  if (plan) adoptPlan(state, prepared, plan);
  // This marks the run as one of the wave's, as against one that was refused.
  const { rollbackOf } = state.rules;
  upsertMemo({ chain: state.chain, startedAt: state.startedAt, ...(rollbackOf !== undefined && { rollbackOf }) });
  if (prepared.searchable) {
    upsertSearchAttributes([{ key: defineSearchAttributeKey(SEARCH_ATTRIBUTES.wave, 'KEYWORD'), value: rules.name }]);
  }
  if (!plan) return;
  if (needsDigest(prepared)) await guardPlan(run, prepared);
  const free = state.hosts.filter((host) => hasOpenTargets(host) && !isHeld(state, host));
  await claimOrFollow(run, free, 'first');
  // Until now a host's invitation was answered "undecided", as the wave did not yet know which targets are its own.
  state.step = 'gate';
  await announceWave(state, 'started', `has started on ${state.hosts.length} hosts`);
  if (needsStoredState(state)) await tryToContinueAsNew(run);
}

/** Every await in here lets messages change the state, so each pass works out afresh what is due. */
async function rollOut(run: WaveRun): Promise<void> {
  const { state, calendar } = run;
  const watch = new HostWatch(run);
  const flag = new Flag(state);
  let checkLeasesAt = 0;
  let announcedGate: number | undefined;
  let isFirstRound = true;
  for (;;) {
    // 1. Catch up with what people, hosts and other waves have said.
    await watch.catchUp();
    await applyPendingSkips(run);
    await dropSkippedHosts(run);
    if (state.fourEyes || run.areGuardsOutdated) await followApprovals(run);
    if (isFollowing(state) && Date.now() >= checkLeasesAt) checkLeasesAt = (await checkOwnerLeases(state)).checkAgainAt;
    await readChangedClaims(run);
    await tellFollowers(run);
    await writeLedger(state, 'full-pages');

    // 2. Stop, or take the ring's next step. A wave that stops first waits for the hosts that it has asked.
    const now = Date.now();
    const reason = reasonToStop(state, now);
    if (reason !== undefined) state.stop ??= { aborted: false, reason };
    const advance = advanceRing(state, now, reasonToKeepGateOrAsReleased);
    if (state.step === 'done' || (state.stop && state.openRequests.size === 0)) return flag.lower();
    if (advance.kind === 'moved') {
      // Each ring can have a window of its own.
      if (state.step === 'work') calendar.markOutdated();
      continue;
    }
    if (awaitsApproval(state) && announcedGate !== state.ring) {
      announcedGate = state.ring;
      await announceWave(state, 'approval', `waits for approval of ring ${state.ring + 1}`);
    }

    // 3. Keep the pool full of hosts that may start.
    await calendar.readIfDue();
    await withdrawRequests(run);
    // Each run makes one round of requests before it may continue as new. Its first look at the claims can fill its
    // history, and every run would then end before it did any work.
    if (!isFirstRound && isDueToContinue(state)) await tryToContinueAsNew(run);
    const { lookAgainAt } = await requestVisits(run);
    isFirstRound = false;

    // 4. Sleep until a message comes, or something falls due.
    const waits = noteWaits(state, calendar.waits(), Date.now());
    const nextLook = Math.min(watch.lookIfDue(), await watch.announceStandstill(waits));
    run.show(waits);
    flag.update(watch.isAtStandstill);
    const leasesDue = isFollowing(state) ? checkLeasesAt : Infinity;
    // `now` is from step 2 on purpose: a deadline that has passed since then starts the next pass at once.
    await run.clock.sleepUntil(
      Math.min(
        advance.until,
        lookAgainAt,
        nextLook,
        calendar.nextReading,
        nextGuardReading(run),
        leasesDue,
        nextDeadline(state, now),
      ),
    );
  }
}
