// A wave's dealings with claims: taking them, following others', and giving them up.
import { isKeptFromVisits } from '../../patching/rules/approvals.js';
import type { Holder } from '../../patching/rules/claim.js';
import { skippedUpdate } from '../../patching/rules/decisions.js';
import { workLeft } from '../../patching/rules/host-progress.js';
import { recheckSignal } from '../../patching/rules/messages.js';
import {
  advanceHost,
  hasOpenTargets,
  hostTargetsOf,
  patchesIn,
  policyOf,
  type Rollout,
  type WaveHost,
} from '../../patching/rules/rollout.js';
import type { HostTargets } from '../../patching/rules/visit.js';
import { waveId } from '../../platform/rules/ids.js';
import { batch, local, localIfSmall } from '../proxies.js';
import { ringSummary } from '../summaries.js';
import { tell } from '../tell.js';
import { mapLimited } from './concurrency.js';
import { writeLedger } from './ledger.js';
import type { WaveRun } from './run.js';

const TARGETS_PER_BATCH = 200;
/** Up to this many are looked at inside the workflow task, which is the cheaper way for a few. */
const FEW_TARGETS = 20;
const RELEASES_AT_ONCE = 2;
const SOONEST_LEASE_CHECK_MS = 1000;
const LATEST_LEASE_CHECK_MS = 300_000;

interface ClaimBatch {
  ring: number;
  hosts: HostTargets[];
  targetCount: number;
}

/** The hosts' open targets. A batch stays within one ring, since the policy is a ring's. */
function batchesOf(state: Rollout, hosts: readonly WaveHost[]): ClaimBatch[] {
  const batches: ClaimBatch[] = [];
  for (const host of hosts.toSorted((a, b) => a.ring - b.ring)) {
    const open = hostTargetsOf(state, host, ['unclaimed', 'owned', 'followed']);
    if (open.patches.length === 0) continue;
    let last = batches.at(-1);
    if (last?.ring !== host.ring || last.targetCount >= TARGETS_PER_BATCH) {
      last = { ring: host.ring, hosts: [], targetCount: 0 };
      batches.push(last);
    }
    last.hosts.push(open);
    last.targetCount += open.patches.length;
  }
  return batches;
}

/** Claims what is free, follows what is not, and inherits what owners have finished. */
export async function claimOrFollow(run: WaveRun, hosts: readonly WaveHost[], look: 'first' | 'again'): Promise<void> {
  const { state } = run;
  const first = look === 'first';
  for (const host of hosts) {
    // Before the look, so that a message which comes during it leads to another.
    advanceHost(host, { kind: 'claims-being-read' });
    run.claimsBeingRead.add(host.key);
  }
  const batches = batchesOf(state, hosts);
  for (let next = batches.shift(); next; next = batches.shift()) {
    const { ring, hosts: targets, targetCount } = next;
    // It was aborted while it planned, and would only have to release them again.
    if (first && state.stop) break;
    const activities = targetCount <= FEW_TARGETS ? localIfSmall(state.hosts.length) : batch;
    const updates = await activities.claimTargets.executeWithOptions(ringSummary(ring, targets), [
      policyOf(state, ring),
      targets,
      first,
    ]);
    // An answer is bounded in bytes, and may leave out the last hosts.
    if (updates.length < targets.length) batches.unshift({ ...next, hosts: targets.slice(updates.length) });
    for (const update of updates) {
      const host = run.host(update.record.host) as WaveHost;
      const lostClaim = patchesIn(state, host, ['owned']).some((patch) => !update.own.includes(patch));
      run.apply(host, 'updated', update);
      if (lostClaim) run.noteForFollowers(host);
    }
    await writeLedger(state, 'full-pages');
  }
  run.claimsBeingRead.clear();
}

/** A host with a visit under way is left for later: the visit's answer may settle its claims. */
export async function readChangedClaims(run: WaveRun): Promise<void> {
  const changed = run.state.hosts.filter(
    (host) =>
      host.progress.stage !== 'visiting' && workLeft(host.progress).claimsChanged && !isKeptFromVisits(run.state, host),
  );
  if (changed.length > 0) await claimOrFollow(run, changed, 'again');
}

export function isFollowing(state: Rollout): boolean {
  return state.hosts.some(({ progress }) => workLeft(progress).follows.length > 0);
}

/** Every half lease, and at the moment that a dead owner's claims expire. */
function nextLeaseCheck({ lease, expiresAt = 0 }: Holder): number {
  const interval = Math.min(Math.max(lease / 2, SOONEST_LEASE_CHECK_MS), LATEST_LEASE_CHECK_MS);
  return Math.min(Date.now() + interval, expiresAt > Date.now() ? expiresAt : Infinity);
}

/** A terminated owner tells no one, so a follower asks after its owners. */
export async function checkOwnerLeases(state: Rollout): Promise<{ checkAgainAt: number }> {
  const places = [...new Set(state.hosts.flatMap(({ progress }) => workLeft(progress).follows))];
  const owners = await local.readLeases(places.map((place) => state.holders[place] as Holder));
  for (const [index, owner] of owners.entries()) {
    const place = places[index] as number;
    state.holders[place] = owner;
    if (owner.expiresAt === undefined) continue;
    for (const host of state.hosts) {
      if (workLeft(host.progress).follows.includes(place)) advanceHost(host, { kind: 'claims-changed' });
    }
  }
  return { checkAgainAt: Math.min(...owners.map(nextLeaseCheck)) };
}

export async function releaseClaims(run: WaveRun, hosts: readonly WaveHost[]): Promise<void> {
  await mapLimited(batchesOf(run.state, hosts), RELEASES_AT_ONCE, ({ ring, hosts: targets }) =>
    batch.releaseClaims.executeWithOptions(ringSummary(ring, targets), [policyOf(run.state, ring), targets]),
  );
  for (const host of hosts) run.noteForFollowers(host);
}

/** Takes skipped hosts out of the wave. One whose visit has started is `leaving` only once that has ended. */
export async function dropSkippedHosts(run: WaveRun): Promise<void> {
  const { state } = run;
  const leaving = state.hosts.filter(({ progress }) => progress.stage === 'leaving');
  await releaseClaims(run, leaving.filter(hasOpenTargets));
  for (const host of leaving) run.apply(host, 'updated', skippedUpdate(state, host, Date.now()));
}

export async function tellFollowers({ state, untoldFollowers }: WaveRun): Promise<void> {
  const untold = [...untoldFollowers];
  untoldFollowers.clear();
  await Promise.all(
    untold.map(([place, hosts]) => tell(waveId(state.followers[place]?.wave ?? ''), recheckSignal, [...hosts])),
  );
}
