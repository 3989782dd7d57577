// A worker that was frozen wakes up holding tasks that have timed out, and that another worker has done since. The
// server ignores their results, but only the worker can keep them from acting: a late `before` hook would leave a
// host drained, and a late claim would hold up other waves.
import type { Context } from '@temporalio/activity';

/** Half of the shortest time after which the server gives a task to another worker. */
const SUSPECT_MS = 5000;
const TICK_MS = 1000;

/** Throws if the server has given up on this attempt. Only a task that has been long on its way costs a call. */
export async function requireCurrent(context: Context): Promise<void> {
  const { info } = context;
  if (info.isLocal || Date.now() - info.currentAttemptScheduledTimestampMs < SUSPECT_MS) return;
  await context.client.activity.heartbeat(info.taskToken);
}

let [tickedAt, wokeAt] = [Date.now(), -Infinity];

function tick(): void {
  if (Date.now() - tickedAt > SUSPECT_MS) wokeAt = performance.now();
  tickedAt = Date.now();
}
setInterval(tick, TICK_MS).unref();

/**
 * The server knows nothing of a local activity, so this throws for a while after the process stood still. The retries
 * soon need a timer, for which the workflow task must be handed in, and a stale one ends there.
 */
export function requireAwake(): void {
  tick();
  if (performance.now() - wokeAt < SUSPECT_MS) throw new Error('The worker stood still, so this task may be stale.');
}
