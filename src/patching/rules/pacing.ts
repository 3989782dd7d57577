// Which hosts a wave asks for a visit next, and which requests it takes back.
import { isKeptFromVisits } from './approvals.js';
import { reasonToStop } from './budgets.js';
import { type Holder, isLiveAndYounger, type Takeover } from './claim.js';
import { isKeptBack, mayBeAsked, noteAskedAgain, withOneAskerPerLimit } from './clusters.js';
import { isSkipAsked, workLeft } from './host-progress.js';
import { isInPlace } from './outcomes.js';
import { bootToEnd } from './reboot.js';
import {
  advanceHost,
  hasTarget,
  hasWork,
  hostTargetsOf,
  policyOf,
  ringHosts,
  type Rollout,
  type WaveHost,
} from './rollout.js';
import type { VisitRequest } from './visit.js';
import { hostCountOf, LIMITS, paceOf } from './wave.js';

/** Keeps one activity short, and its input small also when each request names hundreds of patches. */
const REQUESTS_PER_BATCH = 50;
const BYTES_PER_BATCH = 100_000;
/** A page's ID ends in a hash of its content. */
const PLAN_ID_LENGTH = 8;

/** Whether the wave is letting hosts start at all. */
function isRolling(state: Rollout): boolean {
  return (state.step === 'work' || state.step === 'check') && !state.paused && !state.stop;
}

/** Asked on behalf of a host. A failure that has just come in stops it, even before the wave has acted on that. */
export function mayStart(state: Rollout, host: WaveHost, now: number): boolean {
  if (isKeptFromVisits(state, host)) return false;
  return isRolling(state) && !isSkipAsked(host.progress) && reasonToStop(state, now) === undefined;
}

/** A reboot alone waits for followed targets, whose owner may bring the same reboot. */
function hasOwnWork(host: WaveHost): boolean {
  return hasTarget(host, 'owned') || (workLeft(host.progress).revisit && !hasTarget(host, 'followed'));
}

/** The hosts of the ring that a visit would do something for, and whose claims those visits may take. */
function candidatesOf(state: Rollout, ring: readonly WaveHost[], now: number): Turn[] {
  const unfinished = ring.filter(
    (host) => hasWork(host) && !isKeptFromVisits(state, host) && mayBeAsked(state, host, now),
  );
  if (state.rules.onClaimed === 'take-over') {
    return unfinished
      .filter((host) => hasOwnWork(host) || hasTarget(host, 'followed'))
      .map((host) => ({ host, take: 'any' }));
  }
  const own = unfinished.filter(hasOwnWork);
  const ownTurns = own.map((host): Turn => ({ host }));
  if (own.some((host) => !isKeptBack(host))) return ownTurns;

  // Only following is left, and hosts that may be kept back for the very ones that it follows.
  // The oldest wave must never wait for a younger one, or waves could wait in a circle.
  const us = policyOf(state, state.ring);
  const followsYounger = (host: WaveHost): boolean =>
    workLeft(host.progress).follows.some((place) => isLiveAndYounger(state.holders[place] as Holder, us));
  const toTake = unfinished.filter((host) => followsYounger(host) && !own.includes(host));
  return [...ownTurns, ...toTake.map((host): Turn => ({ host, take: 'younger' }))];
}

export interface Turn {
  host: WaveHost;
  take?: Takeover;
}

/** The hosts that fill the free places in the pool. `isClosed` says whom a window or freeze keeps back. */
export function nextTurns(state: Rollout, isClosed: (host: WaveHost) => boolean, now: number): Turn[] {
  if (!isRolling(state)) return [];
  const ring = ringHosts(state);
  const poolSize = Math.min(LIMITS.parallel, hostCountOf(paceOf(state.rules, state.ring).parallel, ring.length));
  const free = poolSize - state.openRequests.size;
  if (free <= 0) return [];

  const ready = candidatesOf(state, ring, now).filter(
    ({ host }) => host.progress.stage === 'waiting' && !host.progress.work.claimsChanged && !isClosed(host),
  );
  // A host with an unfinished visit may hold the very limit slots that the others would wait for.
  const inOrder = [
    ...ready.filter(({ host }) => host.origin === 'unfinished'),
    ...ready.filter(({ host }) => host.origin !== 'unfinished'),
  ];
  return withOneAskerPerLimit(inOrder).slice(0, free);
}

/** Books a visit. It has its place in the pool from here on, although the request has yet to be sent. */
export function book(state: Rollout, { host, take }: Turn, now: number): VisitRequest {
  host.requests += 1;
  const targets = hostTargetsOf(state, host, ['owned', 'followed']);
  // A wave that is reset may plan again, and must not take a visit under its earlier plan for one under this.
  const plan = state.rules.idsByPlan ? `/${targets.page.slice(-PLAN_ID_LENGTH)}` : '';
  const request: VisitRequest = {
    id: `${state.chain}/${host.requests}${plan}`,
    ...targets,
    sentAt: now,
    terms: policyOf(state, host.ring),
    kind: state.step === 'check' ? 'check' : 'work',
    take,
    rebootIfBoot: bootToEnd(host.reboot),
    recheck: (workLeft(host.progress).revisit && host.progress.targets.some(isInPlace)) || undefined,
    planPages: host.unresolved ? state.planPages : undefined,
    keptBackBy: host.keptBack?.rule,
  };
  noteAskedAgain(state, host, now);
  advanceHost(host, { kind: 'booked' });
  state.openRequests.set(host.key, { request });
  return request;
}

/** Whether every open request is to be taken back, and not only those of skipped hosts. */
export function withdrawsAll(state: Rollout, now: number): boolean {
  const { notAfter = Infinity } = paceOf(state.rules, state.ring);
  return !isRolling(state) || (state.step === 'work' && now >= notAfter);
}

export function requestBatches(requests: readonly VisitRequest[]): VisitRequest[][] {
  const batches: VisitRequest[][] = [];
  let batch: VisitRequest[] = [];
  let bytes = 0;
  for (const request of requests) {
    batch.push(request);
    // Requests of 0.1 had no `recheck`, and their histories must replay with the same batches.
    bytes += JSON.stringify({ ...request, recheck: undefined }).length;
    if (bytes > BYTES_PER_BATCH || batch.length === REQUESTS_PER_BATCH) {
      batches.push(batch);
      batch = [];
      bytes = 0;
    }
  }
  return batch.length > 0 ? [...batches, batch] : batches;
}
