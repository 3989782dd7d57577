// What is known of a large wave without its worker: the state that it handed to its current run.
import type { Client } from '@temporalio/client';
import { tsToMs } from '@temporalio/common';
import prettyMs from 'pretty-ms';
import { decodeFirst, eventOf } from '../../platform/temporal/runs.js';
import { isLarge, type Outline } from '../rules/outline.js';
import { progressOf } from '../rules/snapshot.js';
import { decodeRollout, type StoredRollout } from '../rules/stored-rollout.js';
import type { WaveExecution } from './ledgers.js';

/** A wave that keeps its worker busy starts a new run more often than this. An older state would hide a dead worker. */
const MAX_AGE_MS = 120_000;

/** Its warnings say how old it is. Undefined for a small wave, for a first run, and for a run that began long ago. */
export async function earlierOutline(
  client: Client,
  { workflowId, runId }: WaveExecution,
  now = Date.now(),
): Promise<Outline | undefined> {
  const event = await eventOf(client, 'first', { workflowId, runId });
  const start = event?.workflowExecutionStartedEventAttributes;
  // A retry or a cron repeats the input of whoever started the wave.
  if (!start?.continuedExecutionRunId || start.attempt !== 1 || start.cronSchedule) return undefined;
  const age = Math.max(0, now - tsToMs(event?.eventTime));
  const stored = age <= MAX_AGE_MS ? decodeFirst<StoredRollout>(start.input) : undefined;
  if (!stored) return undefined;
  const state = decodeRollout(stored);
  if (!isLarge(state)) return undefined;
  const warning =
    `Its worker is slow to answer, so this is how the wave stood ${prettyMs(age, { secondsDecimalDigits: 0 })} ago. ` +
    'Ask again, or add --json, which waits for the worker.';
  const progress = progressOf(state, []);
  return { progress: { ...progress, warnings: [warning, ...progress.warnings] }, state: stored };
}
