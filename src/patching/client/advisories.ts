import type { Client } from '@temporalio/client';
import { makeId } from '../../platform/rules/ids.js';
import { resultOf } from '../../platform/temporal/results.js';
import type { SyncOptions, SyncReport } from '../rules/advisories.js';

/** Joins the sync that is running, if there is one. */
export async function syncAdvisories(
  { client, taskQueue }: { client: Client; taskQueue: string },
  options: SyncOptions = {},
): Promise<SyncReport> {
  const handle = await client.workflow.start('syncAdvisories', {
    workflowId: makeId('advisories', taskQueue),
    workflowIdConflictPolicy: 'USE_EXISTING',
    taskQueue,
    args: [options],
  });
  return resultOf(client, taskQueue, handle);
}
