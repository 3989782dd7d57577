import {
  ActivityFailure,
  ApplicationFailure,
  type ChildWorkflowOptions,
  isCancellation,
  log,
  proxyActivities,
  setCurrentDetails,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import type { ScheduleActivities } from '../activities/schedules.js';
import { messageOf } from '../platform/rules/errors.js';
import { WAVE_TASK_MS } from '../patching/rules/wave.js';
import { waveId } from '../platform/rules/ids.js';
import { literal } from '../platform/rules/markdown.js';
import type { WaveSlot } from '../platform/rules/slots.js';
import { announce } from './notify.js';
import { lastingRunId } from './run-id.js';
import { startingSchedule } from './starting-schedule.js';
import type { wave as waveWorkflow } from './wave/wave.js';

const { waveForSlot } = proxyActivities<ScheduleActivities>({
  startToCloseTimeout: '30s',
  retry: { initialInterval: '1s', maximumInterval: '10s' },
});

export interface SlotResult {
  wave: string;
  workflowId: string;
  /** False if this slot has had its wave. */
  started: boolean;
}

function nameOfUnreadableWave(error: unknown): string | undefined {
  const failure = error instanceof ActivityFailure ? error.cause : undefined;
  const name = failure instanceof ApplicationFailure ? failure.details?.[0] : undefined;
  return typeof name === 'string' ? name : undefined;
}

/** The wave then announces its own refusal, and shows in `wave list`. Gives false if the slot has had its wave. */
function startToBeRefused(name: string, unreadable: string): Promise<boolean> {
  const starting = startChild<typeof waveWorkflow>('wave', {
    ...childOptions(name),
    args: [{ name }],
    memo: { unreadable },
  });
  return starting.then(
    () => true,
    () => false,
  );
}

function childOptions(name: string): ChildWorkflowOptions {
  return {
    workflowId: waveId(name),
    // A backfill fires a slot again. A wave that failed counts as run.
    workflowIdReusePolicy: 'REJECT_DUPLICATE',
    parentClosePolicy: 'ABANDON',
    cancellationType: 'ABANDON',
    workflowTaskTimeout: WAVE_TASK_MS.usual,
    staticSummary: `Wave ${literal(name)}`,
  };
}

/** One slot of a recurring wave. It starts the wave and ends, so a wave that runs long does not cost the next slot. */
export async function recurringWave(input?: Partial<WaveSlot>): Promise<SlotResult> {
  if (typeof input?.schedule !== 'string') {
    throw ApplicationFailure.nonRetryable('"recurringWave" takes {"schedule": NAME}.', 'InvalidInput');
  }
  const { startTime } = workflowInfo();
  const slot = startingSchedule()?.slot ?? startTime.toISOString();
  let wave;
  try {
    wave = await waveForSlot(input.schedule, Date.parse(slot));
  } catch (error) {
    // Nobody watches a schedule.
    const text = `The recurring wave ${input.schedule} did not start at ${slot}: ${messageOf(error)}`;
    const name = nameOfUnreadableWave(error);
    const isOnRecord = name !== undefined && (await startToBeRefused(name, messageOf(error)));
    if (!isOnRecord && !isCancellation(error)) await announce({ id: `slot-${lastingRunId()}`, event: 'failed', text });
    throw error;
  }

  const result = { wave: wave.name, workflowId: waveId(wave.name) };
  try {
    await startChild<typeof waveWorkflow>('wave', { ...childOptions(wave.name), args: [wave] });
  } catch (error) {
    if (!(error instanceof Error && error.name === 'WorkflowExecutionAlreadyStartedError')) throw error;
    log.info('This slot has had its wave', result);
    setCurrentDetails(`This slot has had its wave, \`${result.workflowId}\`.`);
    return { ...result, started: false };
  }
  setCurrentDetails(`Started \`${result.workflowId}\`.`);
  return { ...result, started: true };
}
