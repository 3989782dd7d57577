// How workflows call the activities of waves and hosts.
import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import type { FleetActivities } from '../activities/index.js';

/**
 * For calls to Temporal itself. They run inside the workflow task, which saves two round trips to the server each.
 * They are retried for ever: a wave must wait out an outage, not fail with claims open.
 */
export const quick = proxyLocalActivities<FleetActivities>({
  startToCloseTimeout: '30s',
  localRetryThreshold: '1s',
  retry: { initialInterval: '500ms', maximumInterval: '30s' },
});

/** The heartbeat is how soon a dead worker's activity moves to another one. */
const LONG = { startToCloseTimeout: '2d', heartbeatTimeout: '12s' } as const;

/** For batches of such calls. */
export const bulk = proxyActivities<FleetActivities>({ ...LONG, retry: { maximumInterval: '30s' } });

/** For work on hosts. These deal with a host that does not answer themselves, so a retry means a lost worker. */
export const remote = proxyActivities<FleetActivities>({
  ...LONG,
  retry: { maximumInterval: '10s', maximumAttempts: 30 },
});
