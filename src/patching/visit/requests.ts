// Requests that start their receiver if it is not running: a wave's to a host, and a host's to a limit.
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { hostId, limitId } from '../../platform/rules/ids.js';
import { literal } from '../../platform/rules/markdown.js';
import { describeRun, wasCutShort } from '../../platform/temporal/runs.js';
import { SERVER_CALLS_AT_ONCE } from '../claims/batches.js';
import type { ClaimerNeeds } from '../claims/claimer.js';
import type { SlotRequest } from '../rules/limit.js';
import { acquireSignal, type PatchingWorkflows, visitSignal } from '../rules/messages.js';
import type { VisitRequest } from '../rules/visit.js';

export async function sendVisitRequests(
  { client, taskQueue, searchAttributesFor }: Omit<ClaimerNeeds, 'pages'>,
  requests: readonly VisitRequest[],
): Promise<void> {
  await pLimit(SERVER_CALLS_AT_ONCE).map(requests, (request) =>
    client.workflow.signalWithStart<PatchingWorkflows['host'], [VisitRequest]>('host', {
      workflowId: hostId(request.host),
      taskQueue,
      args: [{ host: request.host }],
      signal: visitSignal,
      signalArgs: [{ ...request, taskQueue }],
      staticSummary: `Visits to ${literal(request.host, 80)}, one at a time`,
      typedSearchAttributes: searchAttributesFor({ host: request.host }),
    }),
  );
}

export async function sendSlotRequest(
  client: Client,
  taskQueue: string,
  limit: string,
  request: SlotRequest,
): Promise<void> {
  const last = await describeRun(client, limitId(limit));
  // A limit that was terminated has holders that its next run must not forget.
  const after = wasCutShort(last) && last?.taskQueue === taskQueue ? last.runId : undefined;
  await client.workflow.signalWithStart<PatchingWorkflows['limit'], [SlotRequest]>('limit', {
    workflowId: limitId(limit),
    taskQueue,
    args: [{ limit, after }],
    signal: acquireSignal,
    signalArgs: [{ ...request, taskQueue }],
    staticSummary: `Slots of the limit ${limit}`,
  });
}
