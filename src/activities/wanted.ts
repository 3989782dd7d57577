// Asks waves whether they still want the visits that they requested.
import type { Client } from '@temporalio/client';
import { chainOf, describeRun, isRunning } from '../client/runs.js';
import { waveId } from '../model/ids.js';
import type { VisitRequest } from '../model/visit.js';

const ANSWER_TIMEOUT_MS = 10_000;

interface Batch {
  requests: VisitRequest[];
  answer: Promise<boolean[]>;
  sent: boolean;
}

async function ask(client: Client, { terms }: VisitRequest, requests: readonly VisitRequest[]): Promise<boolean[]> {
  const run = await describeRun(client, waveId(terms.wave));
  if (!run || !isRunning(run) || chainOf(run) !== terms.chain) return [];
  const visits = requests.map(({ host, id }) => ({ host, id }));
  const handle = client.workflow.getHandle(run.workflowId);
  return client.withDeadline(Date.now() + ANSWER_TIMEOUT_MS, () =>
    handle.query<boolean[], [typeof visits]>('wants', visits),
  );
}

/**
 * A workflow answers one query at a time, and the server turns away those that would queue. So the hosts that ask
 * while a query is out share the next one. None gets an answer that is older than its question.
 */
export function wantedChecker(client: Client): (request: VisitRequest) => Promise<boolean> {
  const latest = new Map<string, Batch>();
  return async (request) => {
    const { chain } = request.terms;
    let batch = latest.get(chain);
    if (!batch || batch.sent) {
      const next: Batch = {
        requests: [],
        sent: false,
        answer: Promise.allSettled([batch?.answer])
          .then(() => {
            next.sent = true;
            return ask(client, request, next.requests);
          })
          .finally(() => latest.get(chain) === next && latest.delete(chain)),
      };
      latest.set(chain, (batch = next));
    }
    const place = batch.requests.push(request) - 1;
    return (await batch.answer)[place] === true;
  };
}
