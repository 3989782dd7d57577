// From a wave's input to its frozen plan.
import { ApplicationFailure, CancellationScope, condition, workflowInfo } from '@temporalio/workflow';
import { type Plan, reviewPlan } from '../../patching/rules/plan-review.js';
import type { Prepared } from '../../patching/rules/plan.js';
import { unwrapped } from '../failures.js';
import { batch, remote } from '../proxies.js';
import { stopsProbing } from '../released.js';
import { mapLimited } from './concurrency.js';
import { closePages } from './ledger.js';

/** While one batch waits for hosts that are off, the others keep the worker's probes busy. */
const BATCHES_AT_ONCE = 3;

/** Checks the input and selects the targets. A plan alone may be made for a wave that has succeeded already. */
export function prepare(input: unknown, purpose: 'run' | 'plan-only'): Promise<Prepared> {
  const { firstExecutionRunId, memo } = workflowInfo();
  return unwrapped(batch.prepareWave(input ?? null, firstExecutionRunId, purpose === 'run', memo?.knownMachines));
}

/** Probes every host. Refuses a plan that no one can have meant. */
export async function probe(prepared: Prepared): Promise<Plan> {
  const { rules, seedPages, inputPage } = prepared;
  const owner = { wave: rules.name, chain: workflowInfo().firstExecutionRunId };
  const batches = await unwrapped(
    mapLimited(seedPages, BATCHES_AT_ONCE, (page) => {
      const summary = `batch ${seedPages.indexOf(page) + 1} of ${seedPages.length}`;
      return remote.probeHosts.executeWithOptions({ summary }, [owner, rules, page]);
    }),
  );
  const review = reviewPlan(prepared, batches);
  if (review.kind === 'accepted') return review.plan;
  await closePages([inputPage, ...batches.flatMap(({ pages }) => pages)]);
  throw ApplicationFailure.nonRetryable(review.why, 'InvalidInput');
}

/** A plan that is nearly done is worth finishing, since it names what the abort left undone. */
const LAST_PROBES_MS = 10_000;

/** Gives undefined if the wave was stopped, and its probes took longer. */
export async function probeUnlessStopped(prepared: Prepared, isStopped: () => boolean): Promise<Plan | undefined> {
  const scope = new CancellationScope();
  let hasEnded = false;
  const probing = scope.run(() => probe(prepared));
  const noteEnd = (): void => void (hasEnded = true);
  probing.then(noteEnd, noteEnd);
  await condition(() => hasEnded || isStopped());
  if (hasEnded || !stopsProbing() || (await condition(() => hasEnded, LAST_PROBES_MS))) return probing;
  scope.cancel();
  await closePages([prepared.inputPage, ...prepared.seedPages]);
  return undefined;
}
