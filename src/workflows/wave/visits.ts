// A wave's requests to its hosts.
import { reasonToStop } from '../../patching/rules/budgets.js';
import { nextTimeToAsk } from '../../patching/rules/clusters.js';
import { isSkipAsked } from '../../patching/rules/host-progress.js';
import { withdrawVisitSignal } from '../../patching/rules/messages.js';
import { book, nextTurns, requestBatches, withdrawsAll } from '../../patching/rules/pacing.js';
import type { OpenRequest, WaveHost } from '../../patching/rules/rollout.js';
import { hostId } from '../../platform/rules/ids.js';
import { localIfSmall } from '../proxies.js';
import { ringSummary } from '../summaries.js';
import { tell } from '../tell.js';
import type { WaveRun } from './run.js';

/** A host's workflow that someone terminated has lost its queue, so an unanswered request is sent again. */
const RESEND_MS = 300_000;

const sendAgainAt = ({ sentAt = 0 }: OpenRequest): number => sentAt + RESEND_MS;

/** Fills the pool, and sends the requests that are new or have long had no answer. */
export async function requestVisits(run: WaveRun): Promise<{ lookAgainAt: number }> {
  const { state } = run;
  const roundBegan = Date.now();
  const isTooSoon = roundBegan < run.noRequestsBefore;
  if (!isTooSoon && run.pendingSkips.length === 0 && reasonToStop(state, Date.now()) === undefined) {
    const turns = nextTurns(state, (host) => run.calendar.waitOf(host) !== undefined, Date.now());
    for (const turn of turns) book(state, turn, Date.now());
  }

  const openRequests = [...state.openRequests.values()];
  const due = openRequests.filter((open) => Date.now() >= sendAgainAt(open));
  for (const open of due) open.sentAt = Date.now();
  // The withdrawal may have found no workflow to take it, so the host must ask the wave before it starts.
  const sending = due.map(({ request, withdrawn }) => (withdrawn ? { ...request, repeat: true as const } : request));
  for (const requests of requestBatches(sending)) {
    await localIfSmall(state.hosts.length).requestVisits.executeWithOptions(ringSummary(state.ring, requests), [
      requests,
    ]);
  }
  const nextRound = isTooSoon ? run.noRequestsBefore : nextTimeToAsk(state, roundBegan);
  return { lookAgainAt: Math.min(nextRound, ...openRequests.map(sendAgainAt)) };
}

/** Takes back requests that may no longer start. A host that has started goes on to the end of its visit. */
export async function withdrawRequests(run: WaveRun): Promise<void> {
  const all = withdrawsAll(run.state, Date.now());
  const isUnwanted = ({ request }: OpenRequest): boolean =>
    all || isSkipAsked((run.host(request.host) as WaveHost).progress);
  const due = [...run.state.openRequests.values()].filter((open) => !open.withdrawn && isUnwanted(open));
  for (const open of due) open.withdrawn = true;
  await Promise.all(due.map(({ request }) => tell(hostId(request.host), withdrawVisitSignal, request.id)));
}
