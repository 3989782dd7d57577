import { Client, Connection } from '@temporalio/client';
import { optionalTsToMs } from '@temporalio/common';
import { messageOf, WavelockError } from '../rules/errors.js';
import type { Cluster } from './cluster.js';
import { RETRIES } from './retries.js';

const CONNECT_TIMEOUT_MS = 5000;
/** A worker renews its poll every minute, and the server remembers a dead one for five. */
const POLLER_FRESH_MS = 90_000;
const WORKFLOW_TASKS = 1;

export async function openClient({ options, namespace }: Cluster): Promise<Client> {
  try {
    return new Client({
      connection: await Connection.connect({ ...options, connectTimeout: CONNECT_TIMEOUT_MS, interceptors: RETRIES }),
      namespace,
    });
  } catch (error) {
    throw new WavelockError(
      'TemporalUnreachable',
      `Temporal at ${options.address} cannot be reached (${messageOf(error)}). Check its address and credentials.`,
    );
  }
}

/** For a service, which starts while Temporal is down, and must soon notice that it is back. */
export function lazyClient({ options, namespace }: Cluster): Client {
  const channelArgs = { 'grpc.max_reconnect_backoff_ms': 2000 };
  return new Client({ connection: Connection.lazy({ ...options, channelArgs, interceptors: RETRIES }), namespace });
}

/** An identity reads `pid@machine`, and `at` is when it last polled. */
export async function pollersOf(client: Client, taskQueue: string): Promise<{ identity: string; at: number }[]> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: taskQueue },
    taskQueueType: WORKFLOW_TASKS,
  });
  return pollers
    .map((it) => ({ identity: it.identity ?? '', at: optionalTsToMs(it.lastAccessTime) ?? 0 }))
    .filter(({ at }) => Date.now() - at < POLLER_FRESH_MS);
}

export async function pollingWorkers(client: Client, taskQueue: string): Promise<string[]> {
  return (await pollersOf(client, taskQueue)).map(({ identity }) => identity);
}

export async function requireWorker(client: Client, taskQueue: string): Promise<void> {
  if ((await pollingWorkers(client, taskQueue)).length > 0) return;
  throw new WavelockError(
    'NoWorker',
    `No worker polls the task queue "${taskQueue}", so nothing was started. Run "wavelock worker".`,
  );
}

/** A task queue that still has workers is another site's, and not a former name of this one. */
export async function requireAbandoned(client: Client, taskQueue: string): Promise<void> {
  const workers = await pollingWorkers(client, taskQueue);
  if (workers.length === 0) return;
  throw new WavelockError(
    'Busy',
    `The task queue "${taskQueue}" is still polled by ${workers.join(', ')}, so nothing was taken from it. ` +
      `If it was renamed, stop its workers, and try again ${POLLER_FRESH_MS / 1000} seconds later.`,
  );
}
