// `wavelock up` in the current folder, or `wavelock worker` if its config names a server. All above the hosts is the product.
import { loadConfig } from '../../dist/platform/config/load.js';
import { clusterOf, embeddedCluster } from '../../dist/platform/temporal/cluster.js';
import { becomeInstance } from '../../dist/platform/temporal/embedded/instance.js';
import { superviseServer } from '../../dist/platform/temporal/embedded/server.js';
import { startWorker } from '../../dist/worker.js';
import { simulatedPool } from './simulated-hosts.mjs';

const config = loadConfig();
const cluster = clusterOf(config);
const announce = cluster ? undefined : becomeInstance(config);
const server = cluster ? undefined : await superviseServer(config, console.error);
try {
  const worker = await startWorker(undefined, cluster ?? embeddedCluster(config.embedded), simulatedPool(config.dir));
  announce?.();
  process.send('ready');
  await worker.stopped;
} finally {
  await server?.stop();
  process.disconnect();
}
