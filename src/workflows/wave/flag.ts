// Temporal's list shows little but IDs and "Running". So a wave that needs a person raises a flag: a child whose ID says
// what for, such as `needs-approval/<wave>/…`. The wave itself never depends on it.
import {
  CancellationScope,
  condition,
  setCurrentDetails,
  setHandler,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { awaitsPlanApproval } from '../../patching/rules/approvals.js';
import { flagLoweredSignal } from '../../patching/rules/messages.js';
import { awaitsApproval } from '../../patching/rules/rings.js';
import type { Rollout } from '../../patching/rules/rollout.js';
import { internal } from '../../platform/rules/descriptions.js';
import { makeId, shortHash, waveId } from '../../platform/rules/ids.js';
import { literal, workflowLink } from '../../platform/rules/markdown.js';
import { requireInput } from '../input-guards.js';
import { isRunning } from '../page.js';
import { raisesFlags } from '../released.js';
import { lastingRunId } from '../run-id.js';
import { tell } from '../tell.js';
import { passOnCancellation, passOnDecisions } from './forward.js';

interface Need {
  kind: 'needs-plan-approval' | 'needs-approval' | 'paused' | 'stalled';
  ring: number;
}

/** The UI opens a workflow on its input, so that is written for people. */
interface FlagInput {
  wave: string;
  ring: number;
  ticket?: string;
  whatToDo: string;
  chain: string;
}

/** It is the flag's summary too, which the wave's first tab shows in its timeline. */
function whatToDo({ kind, ring }: Need): string {
  const send = 'More Actions > Send a Signal >';
  if (kind === 'needs-plan-approval') return "Its plan waits for approval, which only wavelock's console can give";
  if (kind === 'needs-approval') return `Ring ${ring} waits for approval: ${send} approve`;
  return kind === 'paused' ? `Paused: ${send} resume` : 'Stalled: the tab User Metadata says more';
}

/** People land on it from the list, so it takes their signals as its wave would. */
export async function needsPerson(input: FlagInput): Promise<void> {
  requireInput('needsPerson', input, { wave: '', ring: 0, chain: '' });
  const { namespace, parent } = workflowInfo();
  const link = workflowLink('Its rings, hosts and failures', namespace, waveId(input.wave), parent?.runId);
  setCurrentDetails(
    `Wave ${literal(input.wave)} needs a person. A signal that is sent here reaches it, and a cancellation aborts it.\n\n${link}`,
  );
  let isLowered = false;
  // An approval that is sent here is meant for this gate, even if the wave has reached its next one meanwhile.
  passOnDecisions(waveId(input.wave), input.ring);
  passOnCancellation(input.wave, CancellationScope.current().cancelRequested);
  setHandler(flagLoweredSignal, () => void (isLowered = true), internal('Its wave no longer needs a person.'));
  await CancellationScope.nonCancellable(async () => {
    // A wave that was reset to before it raised this flag knows nothing of it.
    while (!isLowered && (await isRunning({ wave: input.wave, chain: input.chain }))) {
      await condition(() => isLowered, '1d');
    }
  });
}

function needOf(state: Rollout, isAtStandstill: boolean): Need | undefined {
  const ring = state.ring + 1;
  if (!state.stop && awaitsPlanApproval(state)) return { kind: 'needs-plan-approval', ring };
  if (!state.stop && awaitsApproval(state)) return { kind: 'needs-approval', ring };
  if (!state.stop && state.paused) return { kind: 'paused', ring };
  const hasStalledHost = [...state.openRequests.values()].some(({ seen }) => seen?.stalled);
  return hasStalledHost || isAtStandstill ? { kind: 'stalled', ring } : undefined;
}

export class Flag {
  private raised?: { need: Need; workflowId: string; started: Promise<unknown> };
  private count = 0;

  constructor(private readonly state: Rollout) {}

  /** It awaits nothing, so it keeps no host waiting. The server ends a flag that outlives its run. */
  update(isAtStandstill: boolean): void {
    const need = needOf(this.state, isAtStandstill);
    const { raised } = this;
    if (need?.kind === raised?.need.kind && need?.ring === raised?.need.ring) return;
    this.lower();
    if (need && raisesFlags()) this.raised = this.raise(need);
  }

  lower(): void {
    const { raised } = this;
    this.raised = undefined;
    if (raised) void raised.started.then(() => tell(raised.workflowId, flagLoweredSignal, null));
  }

  private raise(need: Need): Flag['raised'] {
    const { name: wave, ticket } = this.state.rules;
    const { chain } = this.state;
    // The one before it may still be open, and hold its ID. One that a reset raises again is the one that is open.
    const unique = shortHash(`${lastingRunId()} ${this.count++}`).slice(-6);
    const workflowId = makeId(need.kind, wave, `ring-${need.ring}-${unique}`);
    const started = startChild(needsPerson, {
      workflowId,
      args: [{ wave, ring: need.ring, ticket, whatToDo: whatToDo(need), chain }],
      parentClosePolicy: 'TERMINATE',
      staticSummary: whatToDo(need),
    }).catch(() => undefined);
    return { need, workflowId, started };
  }
}
