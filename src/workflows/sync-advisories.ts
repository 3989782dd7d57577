import { proxyActivities } from '@temporalio/workflow';
import type { AdvisoryActivities } from '../activities/advisories.js';
import type { SyncReport } from '../patching/rules/advisories.js';
import { unwrapped } from './failures.js';

/** A feed's fault is in the result, so a retry means a lost worker or database. */
const advisories = proxyActivities<AdvisoryActivities>({
  startToCloseTimeout: '6h',
  heartbeatTimeout: '1m',
  retry: { maximumAttempts: 3 },
});

/** `advisories/<task queue>`: fetches the feeds that the worker's config names. Takes `{allowShrink?}`. */
export function syncAdvisories(input?: { allowShrink?: unknown } | null): Promise<SyncReport> {
  return unwrapped(advisories.syncAdvisories({ allowShrink: input?.allowShrink === true }));
}
