// How workflows call the activities of waves and hosts.
import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { PatchingActivities } from '../activities/index.js';

/**
 * For calls to Temporal itself. They run inside the workflow task, which saves two round trips to the server each.
 * They are retried for ever: a wave must wait out an outage, not fail with claims open.
 */
export const local = proxyLocalActivities<PatchingActivities>({
  startToCloseTimeout: '30s',
  localRetryThreshold: '1s',
  retry: { initialInterval: '500ms', maximumInterval: '30s' },
});

/** The heartbeat is how soon a dead worker's activity moves to another one. */
const LONG = { startToCloseTimeout: '2d', heartbeatTimeout: '12s' } as const;

/** For batches of such calls. */
export const batch = proxyActivities<PatchingActivities>({ ...LONG, retry: { maximumInterval: '30s' } });

/** For a batch that a wave can end without. */
export const optionalBatch = proxyActivities<PatchingActivities>({ ...LONG, retry: { maximumAttempts: 3 } });

const AFTER_LOST_WORKER = { maximumInterval: '10s', maximumAttempts: 30 } as const;

/** For work on hosts. These deal with a host that does not answer themselves, so a retry means a lost worker. */
export const remote = proxyActivities<PatchingActivities>({ ...LONG, retry: AFTER_LOST_WORKER });

/**
 * For the steps that take minutes, which the host carries out whether or not a worker follows them. They heartbeat every
 * 20 s. A hook is not among them: one that nobody wants any more must be stopped soon.
 */
export const remoteJob = proxyActivities<PatchingActivities>({
  ...LONG,
  heartbeatTimeout: '30s',
  retry: AFTER_LOST_WORKER,
});

const SMALL_WAVE_HOSTS = 200;

/**
 * For the calls that come with every few hosts. A local activity is the cheaper way, but the wave answers no query
 * until it ends, and a large wave that keeps the server busy would be in one nearly all the time.
 */
export function localIfSmall(hostsInWave: number): typeof local {
  return hostsInWave > SMALL_WAVE_HOSTS ? batch : local;
}
