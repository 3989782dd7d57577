// What activities are built from, and the habits they share.
import { setMaxListeners } from 'node:events';
import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { Config } from '../platform/config/schema.js';
import type { Reloading } from '../platform/files/reloading.js';
import { WavelockError } from '../platform/rules/errors.js';
import { STALE_AFTER_MS } from '../platform/temporal/awake.js';
import type { Cluster } from '../platform/temporal/cluster.js';
import type { Collector } from '../records/collector.js';
import type { Records } from '../records/records.js';

export interface WorkerContext {
  client: Client;
  /** For a child process, which cannot share the client. */
  cluster: Cluster;
  config: Reloading<Config>;
  /** Names this installation, that is this Temporal namespace, in what it leaves on other machines. */
  installation: string;
  records: Records;
  collector: Collector;
}

const HEARTBEAT_EVERY_MS = 2000;

/** Throws if the server has given up on this attempt. Only a task that has been long on its way costs a call. */
async function requireCurrent(context: Context): Promise<void> {
  const { info } = context;
  if (info.isLocal || Date.now() - info.currentAttemptScheduledTimestampMs < STALE_AFTER_MS) return;
  await context.client.activity.heartbeat(info.taskToken);
}

/**
 * Heartbeats while `work` runs. Its signal aborts when the activity is cancelled or the worker stops. What `details`
 * gives goes with each heartbeat, and anyone who describes the workflow can read it.
 */
export async function heartbeating<T>(work: (signal: AbortSignal) => Promise<T>, details?: () => unknown): Promise<T> {
  const context = Context.current();
  // Each host of a batch listens for the cancellation, which Node would report as a leak.
  setMaxListeners(0, context.cancellationSignal);
  const timer = setInterval(() => context.heartbeat(details?.()), HEARTBEAT_EVERY_MS);
  try {
    await requireCurrent(context);
    return await work(context.cancellationSignal);
  } finally {
    clearInterval(timer);
  }
}

type Activities = Record<string, (...args: never[]) => Promise<unknown>>;

/** Retrying cannot cure a `WavelockError`, so it becomes a non-retryable failure of the same type. */
export function failingFast<T extends Activities>(activities: T): T {
  const wrapped = Object.entries(activities).map(([name, activity]) => [
    name,
    async (...args: never[]) => {
      try {
        return await activity(...args);
      } catch (error) {
        throw error instanceof WavelockError ? ApplicationFailure.nonRetryable(error.message, error.type) : error;
      }
    },
  ]);
  return Object.fromEntries(wrapped) as T;
}
