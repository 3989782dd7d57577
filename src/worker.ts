// Builds the activities from the config, and runs the worker.
import { setFlagsFromString } from 'node:v8';
import { DefaultLogger, type LogLevel, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { createCollector } from './activities/collector.js';
import { createActivities } from './activities/index.js';
import { createHostClientPool } from './hosts/pool.js';
import type { HostClientPool } from './hosts/types.js';
import { keepGauges } from './patching/fleet/gauges.js';
import { LIMITS, WAVE_TASK_MS } from './patching/rules/wave.js';
import { reloadingSite } from './patching/site.js';
import { loadConfig } from './platform/config/load.js';
import type { Config } from './platform/config/schema.js';
import { reloading } from './platform/files/reloading.js';
import { messageOf, WavelockError } from './platform/rules/errors.js';
import { shortHash } from './platform/rules/ids.js';
import type { Cluster } from './platform/temporal/cluster.js';
import { openClient } from './platform/temporal/connection.js';
import { unlessGone } from './platform/temporal/runs.js';
import { workflowCode } from './platform/temporal/workflow-code.js';
import { Records } from './records/records.js';

const LOG_LEVELS: readonly LogLevel[] = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR'];

/** One JSON object a line on stderr, and Prometheus metrics if the config asks for them. */
function installRuntime({ metrics }: Config): Runtime {
  const level = LOG_LEVELS.find((it) => it === process.env.WAVELOCK_LOG_LEVEL?.toUpperCase()) ?? 'INFO';
  const logger = new DefaultLogger(level, ({ level, message, meta }) => {
    const { taskToken, ...fields } = meta ?? {};
    const entry = { time: new Date().toISOString(), level, message, ...fields };
    console.error(JSON.stringify(entry, (_key, value: unknown) => (value instanceof Error ? messageOf(value) : value)));
  });
  try {
    return Runtime.install({
      logger,
      telemetryOptions: {
        logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} },
        ...(metrics && { metrics: { prometheus: { bindAddress: metrics.listen } } }),
      },
    });
  } catch (error) {
    if (!metrics) throw error;
    const remedy = 'Set metrics.listen to a free port.';
    throw new WavelockError('InvalidConfig', `Metrics cannot use ${metrics.listen}: ${messageOf(error)}. ${remedy}`);
  }
}

function noNamespace({ namespace, options }: Cluster): never {
  const remedy = 'Create it, or correct temporal.namespace or TEMPORAL_NAMESPACE.';
  throw new WavelockError('InvalidConfig', `Temporal at ${options.address} has no namespace ${namespace}. ${remedy}`);
}

/** Returns once the worker polls. SIGTERM or SIGINT stops it; jobs on hosts run on, and the next worker rejoins them. */
export async function startWorker(
  configFile: string | undefined,
  cluster: Cluster,
  hostClients: HostClientPool = createHostClientPool(),
): Promise<{ stopped: Promise<void> }> {
  // On a machine with much memory, V8 lets a heap grow to four times what is in use before it collects. A fixed limit
  // would end a worker that really needs more.
  setFlagsFromString('--heap-growing-percent=30');
  const config = reloading(
    () => loadConfig(configFile),
    ({ file }) => [file],
  );
  const { taskQueue } = config.fresh();
  const { namespace } = cluster;
  const client = await openClient(cluster);
  const { namespaceInfo } =
    (await unlessGone(client.workflowService.describeNamespace({ namespace }))) ?? noNamespace(cluster);
  const installation = shortHash(namespaceInfo?.id ?? namespace);
  const records = new Records(() => config.current(), `${namespace}/${taskQueue}/${installation}`);
  const context = { client, cluster, config, installation, records };
  const collector = createCollector(context);
  const activities = await createActivities({ ...context, collector }, hostClients);
  // Only now: an unused runtime would keep the process alive after a failure to connect.
  const { logger, metricMeter } = installRuntime(config.fresh());
  const connection = await NativeConnection.connect(cluster.options);
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue,
    workflowBundle: workflowCode(),
    activities,
    // Activities mostly wait for hosts, and a wave's `parallel` is what bounds them.
    maxConcurrentActivityTaskExecutions: 2 * LIMITS.parallel,
    // A host's workflow task may ask its wave a question, and the answer needs a slot of its own.
    maxConcurrentWorkflowTaskExecutions: 2 * LIMITS.parallel,
    maxConcurrentLocalActivityExecutions: 2 * LIMITS.parallel,
    // A task that finds no poller waiting is written to the database and read back.
    maxConcurrentWorkflowTaskPolls: 32,
    nonStickyToStickyPollRatio: 0.5,
    maxCachedWorkflows: 4 * LIMITS.parallel,
    maxHeartbeatThrottleInterval: '4s',
    // A dead worker's workflows wait this long before another worker gets them.
    stickyQueueScheduleToStartTimeout: '3s',
    // The SDK would fail a task after 5 s of workflow code, on every attempt alike. Its types lack this option.
    ...{ isolateExecutionTimeout: WAVE_TASK_MS.large },
  });
  const stopping = new AbortController();
  if (config.current().metrics) void keepGauges(metricMeter, { records, site: reloadingSite(config) }, stopping.signal);
  const stopped = worker.run().finally(async () => {
    stopping.abort();
    await collector.stop();
    await hostClients.close();
    await records.close();
    await connection.close();
    await client.connection.close();
  });
  collector.start((level, message) => void logger.log(level, message));
  logger.info('Worker is polling', { taskQueue, namespace, address: cluster.options.address });
  return { stopped };
}
