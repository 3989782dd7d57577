// What is known of a large wave without its worker: the state that it handed to its current run.
import type { Client } from '@temporalio/client';
import { tsToMs } from '@temporalio/common';
import { isoTime } from '../../platform/rules/duration.js';
import { decodeFirst, eventOf } from '../../platform/temporal/runs.js';
import { isLarge } from '../rules/outline.js';
import type { StoredRollout } from '../rules/stored-rollout.js';
import type { WaveExecution } from './ledgers.js';

/** A wave that keeps its worker busy starts a new run more often than this. An older state would hide a dead worker. */
const MAX_AGE_MS = 120_000;

/** A cheap test of whether `earlierState` may have an answer. */
export const hasJustContinued = ({ runId, memo, startTime, status }: WaveExecution): boolean =>
  status.name === 'RUNNING' && (memo?.chain ?? runId) !== runId && Date.now() - startTime.getTime() <= MAX_AGE_MS;

export interface EarlierState {
  stored: StoredRollout;
  asOf: string;
}

/** Undefined for a small wave, for a first run, and for a run that began long ago. */
export async function earlierState(
  client: Client,
  { workflowId, runId }: WaveExecution,
  now = Date.now(),
): Promise<EarlierState | undefined> {
  const event = await eventOf(client, 'first', { workflowId, runId });
  const start = event?.workflowExecutionStartedEventAttributes;
  // A retry or a cron repeats the input of whoever started the wave.
  if (!start?.continuedExecutionRunId || start.attempt !== 1 || start.cronSchedule) return undefined;
  const storedAt = tsToMs(event?.eventTime);
  const stored = now - storedAt <= MAX_AGE_MS ? decodeFirst<StoredRollout>(start.input) : undefined;
  return stored && isLarge(stored) ? { stored, asOf: isoTime(storedAt) } : undefined;
}
