// `host/<host>`: guard 2. It lives while it has work, and does one visit at a time for all the waves that are due.
import { ActivityFailure, allHandlersFinished, CancellationScope, condition, setHandler } from '@temporalio/workflow';
import { hostStatusQuery } from '../../patching/rules/messages.js';
import { needsInstall } from '../../patching/rules/participants.js';
import { messageOf } from '../../platform/rules/errors.js';
import { continueWith, isContinued, isHistoryLong } from '../history.js';
import { requireInput } from '../input-guards.js';
import { remote } from '../proxies.js';
import { givesBackUnusedSlots } from '../released.js';
import { type GuardedEnd, visitGuarded } from './guarded.js';
import { installAndReboot } from './patch.js';
import { HostQueue, type HostQueueState } from './queue.js';
import { Slots } from './slots.js';
import { inspect, markFinished, runHooks } from './steps.js';
import { Visit } from './visit.js';

export function host(input: { host: string }): Promise<void> {
  requireInput('host', input, { host: '' });
  const queue = new HostQueue(
    isContinued() ? (input as HostQueueState) : { host: input.host, queue: [], seen: [], withdrawn: [] },
  );
  const slots = new Slots(input.host);
  let visit: Visit | undefined;
  setHandler(
    hostStatusQuery,
    () => ({
      ...queue.status,
      begun: visit?.cannotBeCalledOff,
      drained: visit?.condition.drained,
      slots: slots.status,
    }),
    { description: 'The step of the visit under way, and the waves that wait.' },
  );
  // Cancelling must not leave a host half-way through a visit; a wave is stopped by aborting the wave.
  return CancellationScope.nonCancellable(async () => {
    // Only the requests that started this workflow have not waited behind a visit.
    let waited = isContinued();
    for (;;) {
      await condition(allHandlersFinished);
      const [next] = queue.waiting;
      if (!next) return;
      if (isHistoryLong()) await continueWith(queue.state);
      visit = new Visit(queue, next.kind);
      if ((await visit.admit({ waited })) === 'some-joined') await carryOut(visit, slots);
      waited = true;
    }
  });
}

async function carryOut(visit: Visit, slots: Slots): Promise<void> {
  const { hooks, limits } = visit.safeguards;
  // Only a guarded visit takes slots, and one that is cut short keeps them if it has begun.
  let end: GuardedEnd = 'out-of-service';
  try {
    if (visit.kind === 'check') await checkAfterSoak(visit);
    else if (hooks.length === 0 && limits.length === 0) await visitUnguarded(visit);
    else end = await visitGuarded(visit, slots);
  } catch (error) {
    if (!(error instanceof ActivityFailure)) throw error;
    visit.fail('failed', `The visit was cut short: ${messageOf(error)}`);
    visit.noteReboot({ kind: 'no-answer' });
    visit.condition.healthy = false;
    if (!visit.hasBegun && slots.status.length > 0 && givesBackUnusedSlots()) end = 'untouched';
  }
  // The waves hear first, so that a failure counts against their budgets before the next host gets the slot.
  await visit.report();
  if (end === 'back-in-service') await slots.free(visit);
  else if (end === 'untouched') await slots.giveBack();
  else slots.keep();
}

async function visitUnguarded(visit: Visit): Promise<void> {
  // There is nothing to drain, so no inspection is spent on finding out whether the install is still needed.
  if (visit.participants.some(needsInstall)) {
    await installAndReboot(visit, undefined);
    if (visit.condition.drained) visit.noteNoWayBack();
    return;
  }
  const reading = await inspect(visit);
  if (reading.kind === 'lost') return;
  const contact = await installAndReboot(visit, reading.facts);
  // The hooks or limits that left the mark are gone from the config.
  if (visit.condition.drained) visit.noteNoWayBack();
  else if (contact.kind === 'reachable' && reading.facts.unfinished) await markFinished(visit);
}

async function checkAfterSoak(visit: Visit): Promise<void> {
  if ((await inspect(visit)).kind === 'lost') {
    visit.condition.healthy = false;
    return;
  }
  // As when it went off between its `after` hook and the removal of the mark.
  if (visit.condition.drained) {
    visit.condition.detail = 'After the soak it still bears the mark of a drained host. A retry puts it back.';
  }
  const health = await runHooks(visit, 'health');
  visit.condition.healthy = health.kind === 'passed';
  if (health.kind === 'passed') return;
  visit.condition.detail = `After the soak: ${health.detail}. Repair it and run the wave again.`;
  // With the mark, a rerun does not pass it over. The hook's verdict stands whether or not the host takes the mark.
  await remote.markUnfinished(visit.host, true, visit.start);
}
