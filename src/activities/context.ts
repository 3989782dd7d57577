// What activities are built from, and the habits they share.
import { setMaxListeners } from 'node:events';
import { ApplicationFailure, Context } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import type { Config } from '../platform/config/schema.js';
import type { Reloading } from '../platform/files/reloading.js';
import { WavelockError } from '../platform/rules/errors.js';
import { STALE_AFTER_MS } from '../platform/temporal/awake.js';
import type { Cluster } from '../platform/temporal/cluster.js';
import { describeRun, isRunning } from '../platform/temporal/runs.js';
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

/** The worker sends every second one of these. */
const HEARTBEAT_EVERY_MS = 2000;
/** How long before its timeout a sparing activity's heartbeat is sent. */
const HEARTBEAT_MARGIN_MS = 10_000;
const DESCRIBE_WITHIN_MS = 2000;

/** Throws if the server has given up on this attempt. Only a task that has been long on its way costs a call. */
async function requireCurrent(context: Context): Promise<void> {
  const { info } = context;
  if (info.isLocal || Date.now() - info.currentAttemptScheduledTimestampMs < STALE_AFTER_MS) return;
  await context.client.activity.heartbeat(info.taskToken);
}

/**
 * Throws if the activity's workflow has been terminated, reset or deleted. Unlike a heartbeat, this question is not
 * billed. A server that does not answer is no reason to abandon a host.
 */
export async function requireOpenRun({ client, info }: Context): Promise<void> {
  if (!info.workflowExecution) return;
  const { workflowId, runId } = info.workflowExecution;
  const mayBeOpen = await client
    .withDeadline(Date.now() + DESCRIBE_WITHIN_MS, () => describeRun(client, workflowId, runId))
    .then(isRunning, () => true);
  if (mayBeOpen) return;
  throw new WavelockError('Failed', `The run of ${workflowId} has ended, so its host is not called again.`);
}

async function beating<T>(work: (signal: AbortSignal) => Promise<T>, beat: (context: Context) => void): Promise<T> {
  const context = Context.current();
  // Each host of a batch listens for the cancellation, which Node would report as a leak.
  setMaxListeners(0, context.cancellationSignal);
  const timer = setInterval(() => beat(context), HEARTBEAT_EVERY_MS);
  try {
    await requireCurrent(context);
    return await work(context.cancellationSignal);
  } finally {
    clearInterval(timer);
  }
}

/**
 * Heartbeats while `work` runs. Its signal aborts when the activity is cancelled or the worker stops. What `details`
 * gives goes with each heartbeat, and anyone who describes the workflow can read it.
 */
export function heartbeating<T>(work: (signal: AbortSignal) => Promise<T>, details?: () => unknown): Promise<T> {
  return beating(work, (context) => context.heartbeat(details?.()));
}

/**
 * The same for work that takes minutes on every host, since Temporal Cloud bills each heartbeat. It sends one only if
 * the details have changed or the timeout is near, and so hears later of a cancellation.
 */
export function heartbeatingSparingly<T>(
  work: (signal: AbortSignal) => Promise<T>,
  details: () => unknown,
): Promise<T> {
  let sent = JSON.stringify(details());
  let sentAt = Date.now();
  return beating(work, (context) => {
    const quietMs = (context.info.heartbeatTimeoutMs ?? 0) - HEARTBEAT_MARGIN_MS;
    const current = details();
    // Timers are not exact, and one that is early must not put the heartbeat off by a whole round.
    const isDue = Date.now() - sentAt > quietMs - HEARTBEAT_EVERY_MS / 2;
    if (!isDue && JSON.stringify(current) === sent) return;
    context.heartbeat(current);
    sent = JSON.stringify(current);
    sentAt = Date.now();
  });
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
