import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WorkflowFailedError, type WorkflowHandle } from '@temporalio/client';
import { ApplicationFailure } from '@temporalio/common';
import { isErrorType, messageOf, WavelockError } from '../model/errors.js';
import { describeRun, isRunning } from './runs.js';

/** A worker that is there takes a new workflow within moments. */
const PICK_UP_MS = 20_000;

/** The error to throw for a workflow's failure. Undefined for a wave that ran and ended badly, which its report tells. */
export function expected(error: unknown): Error | undefined {
  if (!(error instanceof WorkflowFailedError)) return error as Error;
  const { cause } = error;
  if (!(cause instanceof ApplicationFailure) || cause.type === 'WaveFailed' || cause.type === 'WaveAborted')
    return undefined;
  return new WavelockError(isErrorType(cause.type) ? cause.type : 'Failed', cause.message);
}

/** Waits for a workflow that answers a question. If no worker takes it, it is ended, so that it cannot act later. */
export async function resultOf<T>(client: Client, handle: WorkflowHandle): Promise<T> {
  const leaving = new AbortController();
  const watchdog = async (): Promise<never> => {
    await sleep(PICK_UP_MS, undefined, { signal: leaving.signal });
    const run = await describeRun(client, handle.workflowId);
    if (!isRunning(run) || Number(run?.historyLength) > 2) return new Promise(() => undefined);
    await handle.terminate('No worker took it');
    throw new WavelockError('NoWorker', 'No worker took the request, so nothing was done. Run "wavelock worker".');
  };
  try {
    return await Promise.race([
      watchdog(),
      client.withAbortSignal(leaving.signal, () => handle.result() as Promise<T>),
    ]);
  } catch (error) {
    throw expected(error) ?? new WavelockError('Failed', messageOf(error));
  } finally {
    leaving.abort();
  }
}
