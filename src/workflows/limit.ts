// `limit/<name>`: hands out the slots of one `maxDown`. It lives while a host has a slot or waits for one.
import { CancellationScope, condition, setCurrentDetails, setHandler, sleep, workflowInfo } from '@temporalio/workflow';
import {
  dropRequest,
  emptyLimit,
  grantSlots,
  holderToRelease,
  type LimitInput,
  type LimitState,
  queueForSlot,
  releaseSlot,
  type SlotHolder,
  type SlotRelease,
  type SlotRequest,
} from '../patching/rules/limit.js';
import { acquireSignal, limitStatusQuery, releaseSignal, slotSignal } from '../patching/rules/messages.js';
import { hostId } from '../platform/rules/ids.js';
import { literal } from '../platform/rules/markdown.js';
import { continueWith, isContinued, isHistoryLong } from './history.js';
import { listen, requireInput } from './input-guards.js';
import { batch } from './proxies.js';
import { asksHostBeforeFreeing } from './released.js';
import { tell } from './tell.js';

/** Nobody is left who knows this request. After a reset its host may be down under it, which only the host can say. */
async function dropUnlessDown(state: LimitState, release: SlotRelease): Promise<void> {
  if (!holderToRelease(state, release) || !asksHostBeforeFreeing()) return releaseSlot(state, release);
  if (!(await batch.isMarkedDown(release.host).catch(() => true))) dropRequest(state, release);
}

async function answer(state: LimitState, request: SlotRequest, granted: boolean): Promise<void> {
  const { host, runId, ticket } = request;
  const holders = state.holders.map((holder) => holder.host);
  const message = { limit: state.limit, ticket, granted, holders };
  const delivery = await tell({ workflowId: hostId(host), runId }, slotSignal, message);
  if (delivery === 'gone') await dropUnlessDown(state, request);
}

async function refuseOtherSite({ limit }: LimitState, { host, runId, ticket }: SlotRequest): Promise<void> {
  const message = { limit, ticket, granted: false, holders: [], otherSite: workflowInfo().taskQueue };
  await tell({ workflowId: hostId(host), runId }, slotSignal, message);
}

/** Decides everything before the first await, so that signals which arrive meanwhile see the result. */
function answerAll(state: LimitState): Promise<unknown> {
  const { granted, mustWait } = grantSlots(state, Date.now());
  return Promise.all([
    ...granted.map((request) => answer(state, request, true)),
    ...mustWait.map((request) => answer(state, request, false)),
  ]);
}

function describe({ holders, waiting, maxDown }: LimitState): string {
  const down = holders.map(({ host, since }) => `${literal(host)} since ${since}`).join(', ');
  return `Down: ${down}. At most ${maxDown}; ${waiting.length} waiting.`;
}

/** Even an activity that someone fails by hand must not end the limit, or its holders would be forgotten. */
async function recoverHolders(limit: string, runId: string): Promise<SlotHolder[]> {
  for (;;) {
    const holders = await batch.recoverHolders(limit, runId).catch(() => undefined);
    if (holders) return holders;
    await sleep('10s');
  }
}

export function limit(input: LimitInput): Promise<void> {
  requireInput('limit', input, { limit: '' });
  const state = isContinued() ? (input as LimitState) : emptyLimit(input.limit);
  let after = !isContinued() && typeof input.after === 'string' ? input.after : undefined;
  setHandler(limitStatusQuery, () => ({ limit: state.limit, holders: state.holders, waiting: state.waiting, after }), {
    description: 'The hosts that are down, and those that wait for a slot.',
  });

  // Cancelling would forget which hosts are down.
  return CancellationScope.nonCancellable(async () => {
    // Signals wait for their handlers meanwhile, so a release still finds its holder.
    if (after !== undefined) state.holders = await recoverHolders(state.limit, after);
    after = undefined;
    await handOutSlots(state);
  });
}

async function handOutSlots(state: LimitState): Promise<void> {
  const { taskQueue } = workflowInfo();
  const requestCount = (): number => state.holders.length + state.waiting.length;
  /** What signals have left for the loop to do, since it takes an await. */
  const chores: (() => Promise<void>)[] = [];
  let signals = 0;

  listen(acquireSignal, 'A host asks for a slot.', { host: '', runId: '', ticket: '', maxDown: 0 }, (request) => {
    if ((request.taskQueue ?? taskQueue) === taskQueue) queueForSlot(state, request);
    else chores.push(() => refuseOtherSite(state, request));
    signals += 1;
  });
  listen(
    releaseSignal,
    'A host gives up its slot. To free one, run "wavelock hosts clear".',
    { host: '' },
    (release) => {
      if (release.unsure) chores.push(() => dropUnlessDown(state, release));
      else releaseSlot(state, release);
      signals += 1;
    },
  );

  for (;;) {
    const signalsBefore = signals;
    for (const chore of chores.splice(0)) await chore();
    const requestsBefore = requestCount();
    await answerAll(state);
    // While the answers were on their way, a signal came or a host turned out to be gone.
    if (signals !== signalsBefore || requestCount() !== requestsBefore) continue;
    if (requestsBefore === 0) return;
    if (isHistoryLong()) await continueWith(state);
    setCurrentDetails(describe(state));
    await condition(() => signals !== signalsBefore);
  }
}
