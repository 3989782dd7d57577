// Copies each `hosts clear` to the records.
import { isoTime } from '../../platform/rules/duration.js';
import { decodeFirst, eventOf, IS_OPEN, isRunning, describeRun, onQueue } from '../../platform/temporal/runs.js';
import type { Source } from '../../records/collector.js';
import type { SiteClient } from '../client/ledgers.js';
import type { Cleared } from '../rules/attention.js';
import { eventOfClearing } from '../rules/ledger-events.js';
import { addHostEvents } from './event-store.js';

export function clearingSource({ client, taskQueue }: SiteClient): Source {
  return async (db, { since }) => {
    const query = onQueue(`WorkflowType = 'clear' AND (${IS_OPEN} OR CloseTime >= '${isoTime(since)}')`, taskQueue);
    for await (const listed of client.workflow.list({ query })) {
      const { workflowId, runId } = listed;
      // The list lags.
      const run = isRunning(listed) ? await describeRun(client, workflowId, runId) : listed;
      if (run?.status.name !== 'COMPLETED') continue;
      const end = await eventOf(client, 'last', { workflowId, runId });
      const cleared = decodeFirst<Cleared>(end?.workflowExecutionCompletedEventAttributes?.result);
      if (cleared) await addHostEvents(db, [eventOfClearing(runId, cleared)]);
    }
    return [];
  };
}
