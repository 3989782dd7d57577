import type { Client, Connection } from '@temporalio/client';
import { requireOwnService } from '../../deploys/client/owner.js';
import { stallOf } from '../../deploys/client/stall.js';
import type { Config } from '../../platform/config/schema.js';
import { formatDuration } from '../../platform/rules/duration.js';
import { messageOf } from '../../platform/rules/errors.js';
import { RETENTION_DAYS, SEARCH_ATTRIBUTES } from '../../platform/rules/search.js';
import { pollingWorkers } from '../../platform/temporal/connection.js';
import { attempt, type Check, fault, passed, warning } from './check.js';
import { checkRecords } from './records.js';

const GRPC_NOT_FOUND = 5;
const KEYWORD = 2;
const RETENTION = `--retention ${RETENTION_DAYS * 24}h`;

function checkRetention(namespace: string, ms: number): Check {
  if (ms >= RETENTION_DAYS * 86_400_000) return passed('retention', formatDuration(ms));
  return fault(
    'retention',
    `Temporal forgets a wave, its report and its name after ${formatDuration(ms)}. Raise that to ${RETENTION_DAYS} ` +
      `days: temporal operator namespace update --namespace ${namespace} ${RETENTION}`,
  );
}

async function checkSearchAttributes(client: Client): Promise<Check> {
  const { namespace } = client.options;
  const name = 'search attributes';
  const wanted = Object.values(SEARCH_ATTRIBUTES);
  let types: Record<string, number>;
  try {
    const { operatorService } = client.connection as Connection;
    types = (await operatorService.listSearchAttributes({ namespace })).customAttributes;
  } catch (error) {
    // Temporal Cloud keeps this service to itself.
    return warning(name, `They cannot be listed (${messageOf(error)}). See that ${wanted.join(', ')} are Keywords.`);
  }
  const missing = wanted.filter((attribute) => types[attribute] !== KEYWORD);
  if (missing.length === 0) return passed(name, wanted.join(', '));
  const flags = missing.map((attribute) => `--name ${attribute} --type Keyword`).join(' ');
  return warning(
    name,
    'Workflows cannot be found by wave, host and patch. Run this, and restart the workers: ' +
      `temporal operator search-attribute create --namespace ${namespace} ${flags}`,
  );
}

async function checkWorker(client: Client, taskQueue: string): Promise<Check> {
  const workers = await pollingWorkers(client, taskQueue);
  return workers.length > 0
    ? passed('worker', `The task queue "${taskQueue}" was lately polled by ${workers.join(', ')}`)
    : fault('worker', `No worker polls the task queue "${taskQueue}". Run "wavelock worker".`);
}

async function checkService(client: Client, taskQueue: string, service: string): Promise<Check[]> {
  await requireOwnService(client, { taskQueue, service });
  const stall = await stallOf(client, service);
  return stall ? [fault('deploys', stall)] : [];
}

export async function checkTemporal(client: Client, address: string, { taskQueue, deploys }: Config): Promise<Check[]> {
  const { namespace } = client.options;
  let retentionMs: number;
  try {
    const { config } = await client.workflowService.describeNamespace({ namespace });
    retentionMs = Number(config?.workflowExecutionRetentionTtl?.seconds ?? 0) * 1000;
  } catch (error) {
    const remedy =
      (error as { code?: number }).code === GRPC_NOT_FOUND
        ? `Correct its name, or run: temporal operator namespace create --namespace ${namespace} ${RETENTION}`
        : 'Check that the credentials may use it.';
    return [
      fault('temporal', `The namespace ${namespace} at ${address} cannot be read (${messageOf(error)}). ${remedy}`),
    ];
  }
  const worker = await attempt('worker', async () => [await checkWorker(client, taskQueue)]);
  return [
    passed('temporal', `${address}, namespace ${namespace}`),
    checkRetention(namespace, retentionMs),
    await checkSearchAttributes(client),
    ...worker,
    ...(worker.every(({ ok }) => ok) ? await checkRecords(client, taskQueue) : []),
    ...(
      await Promise.all(
        Object.keys(deploys).map((service) => attempt('deploys', () => checkService(client, taskQueue, service))),
      )
    ).flat(),
  ];
}
