// Runs the console on its port.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { loadConfig } from '../../platform/config/load.js';
import { ensureSecret } from '../../platform/console-secret.js';
import { reloading } from '../../platform/files/reloading.js';
import { WavelockError } from '../../platform/rules/errors.js';
import type { Cluster } from '../../platform/temporal/cluster.js';
import { lazyClient } from '../../platform/temporal/connection.js';
import { settingsOf, urlOf } from './address.js';
import { createApp } from './app.js';
import { log } from './log.js';

/** For a request to arrive. Its answer may take longer. */
const ARRIVAL_MS = 20_000;
/** A large plan keeps this process busy for seconds. After Node's own 5, it would drop requests that came meanwhile. */
const IDLE_MS = 75_000;
const MOST_CONNECTIONS = 1000;

export interface RunningConsole {
  url: URL;
  stop(): Promise<void>;
}

/** Returns once it listens, also if Temporal is down. `listen` outranks the config's. */
export async function startConsole(
  configFile: string | undefined,
  cluster: Cluster,
  listen?: string,
): Promise<RunningConsole> {
  const config = reloading(
    () => loadConfig(configFile),
    ({ file }) => [file],
  );
  const settings = settingsOf(config.fresh(), listen);
  const url = urlOf(settings);
  ensureSecret(config.fresh());
  const client = lazyClient(cluster);
  const app = createApp({ client, config, url, log });
  // The worker may share this process, and its requests must get Node's own classes.
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const limits = { requestTimeout: ARRIVAL_MS, headersTimeout: ARRIVAL_MS, connectionsCheckingInterval: 5000 };
  const server = createServer(limits, (request, response) => void listener(request, response));
  server.keepAliveTimeout = IDLE_MS;
  server.maxConnections = MOST_CONNECTIONS;
  const { hostname, port } = new URL(`http://${settings.listen}`);
  try {
    await once(server.listen(Number(port || 80), hostname.replace(/[[\]]/g, '')), 'listening');
  } catch (error) {
    await client.connection.close();
    const cause = `The console cannot use ${settings.listen} (${(error as NodeJS.ErrnoException).code}).`;
    throw new WavelockError('InvalidConfig', `${cause} Stop what holds that port, or set console.listen to another.`);
  }
  return {
    url,
    async stop() {
      server.close();
      server.closeAllConnections();
      await client.connection.close();
    },
  };
}
