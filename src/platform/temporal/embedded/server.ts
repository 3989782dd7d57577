// Runs the Temporal server on a SQLite file, and starts it again if it dies.
import { spawn } from 'node:child_process';
import { closeSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { stateDir } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { endProcess, isAlive, type ProcessRef, refOf } from '../../processes/process-ref.js';
import { messageOf, WavelockError } from '../../rules/errors.js';
import { RETENTION_DAYS, SEARCH_ATTRIBUTES } from '../../rules/search.js';
import { findTemporal } from './binary.js';
import { backUpForNewVersion, databaseFile, recordsFile, recordVersion, serverVersion, setAside } from './database.js';
import { endServer, forgetServer, openLog } from './detach.js';
import { serverFile } from './instance.js';
import { originOf } from './origin.js';
import { lossOfDatabase, recordOwner, requireDatabase, requireDisk, type Takeover } from './ownership.js';

const START_TIMEOUT_MS = 90_000;
const STOP_GRACE_MS = 10_000;
const WATCH_EVERY_MS = 1000;

const DYNAMIC_CONFIG = {
  // The default of 1 turns away a second query to a busy wave, and its client then backs off for seconds.
  'history.MaxBufferedQueryCount': 100,
  // The rest save the server work for each host: activities go straight to the worker, one server needs no partitions,
  // and our search attributes exist before it starts.
  'system.enableActivityEagerExecution': true,
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'system.forceSearchAttributesCacheRefreshOnRead': false,
};

/** WAL halves the time of a wave; FULL keeps every acknowledged write through a power loss. */
const SERVER_SETTINGS = [
  ...['journal_mode=WAL', 'synchronous=FULL'].flatMap((pragma) => ['--sqlite-pragma', pragma]),
  ...Object.entries(DYNAMIC_CONFIG).flatMap(([key, value]) => ['--dynamic-config-value', `${key}=${value}`]),
  ...Object.values(SEARCH_ATTRIBUTES).flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
];

async function requireFree(port: number, key: string): Promise<void> {
  const probe = createServer();
  try {
    await new Promise<void>((resolve, reject) => probe.once('error', reject).listen(port, '127.0.0.1', resolve));
  } catch (error) {
    throw new WavelockError(
      'TemporalUnreachable',
      `Embedded Temporal cannot use port ${port}: something else holds it (${(error as NodeJS.ErrnoException).code}). ` +
        `Stop that, set embedded.${key} in the config, or name a Temporal server there under "temporal".`,
    );
  }
  await new Promise((resolve) => probe.close(resolve));
}

async function requirePorts({ embedded }: Config): Promise<void> {
  await requireFree(embedded.port, 'port');
  await requireFree(embedded.uiPort, 'uiPort');
}

async function raiseRetention(port: number): Promise<void> {
  const connection = await Connection.connect({ address: `127.0.0.1:${port}`, connectTimeout: 1000 });
  try {
    const { config } = await connection.workflowService.describeNamespace({ namespace: 'default' });
    if (Number(config?.workflowExecutionRetentionTtl?.seconds) >= RETENTION_DAYS * 86_400) return;
    const workflowExecutionRetentionTtl = msToTs(RETENTION_DAYS * 86_400_000);
    await connection.workflowService.updateNamespace({
      namespace: 'default',
      config: { workflowExecutionRetentionTtl },
    });
  } finally {
    await connection.close();
  }
}

async function startServer(config: Config, program: string, say: (line: string) => void): Promise<ProcessRef> {
  const { port, uiPort } = config.embedded;
  const log = join(stateDir(config), 'server.log');
  const version = serverVersion(program);
  backUpForNewVersion(config, version, say);
  const args = ['server', 'start-dev', '--ip', '127.0.0.1', '--port', `${port}`, '--ui-port', `${uiPort}`];
  args.push('--db-filename', databaseFile(config), '--log-level', 'error', ...SERVER_SETTINGS);
  const output = openLog(log);
  // Collecting garbage less often trades memory for CPU time.
  const env = { GOGC: '300', ...process.env };
  // In a group of its own, so that Ctrl-C stops the worker first.
  const child = spawn(program, args, { env, detached: true, stdio: ['ignore', output, output] });
  child.unref();
  closeSync(output);
  const server = refOf(child.pid ?? 0);
  writeFileSync(serverFile(config), JSON.stringify({ ...server, origin: originOf(config) }));
  for (const deadline = Date.now() + START_TIMEOUT_MS; isAlive(server) && Date.now() < deadline; await sleep(100)) {
    try {
      await raiseRetention(port);
    } catch {
      // It is not listening yet.
      continue;
    }
    recordVersion(config, version);
    return server;
  }
  await endProcess(server, STOP_GRACE_MS);
  requireDisk(config);
  throw new WavelockError('TemporalUnreachable', `The embedded Temporal server did not start. See ${log}.`);
}

export async function superviseServer(
  config: Config,
  say: (line: string) => void,
  { fresh }: Takeover = {},
): Promise<{ stop(): Promise<void> }> {
  const program = await findTemporal(say);
  // An instance that was killed leaves its server behind, perhaps on other ports.
  await endServer(config, STOP_GRACE_MS);
  await requirePorts(config);
  if (fresh) {
    // After a loss the records are all that is left of this site's past. Otherwise a new site begins here.
    if (!lossOfDatabase(config)) setAside(recordsFile(config), say);
    setAside(databaseFile(config), say);
  }
  let server = await startServer(config, program, say);
  recordOwner(config);
  const stopping = new AbortController();
  const watching = (async () => {
    while (await sleep(WATCH_EVERY_MS, true, { signal: stopping.signal }).catch(() => false)) {
      if (isAlive(server)) continue;
      say('The Temporal server has ended; starting it again.');
      try {
        requireDisk(config);
        requireDatabase(config);
        await requirePorts(config);
        server = await startServer(config, program, say);
      } catch (error) {
        // The next round tries again.
        say(messageOf(error));
      }
    }
  })();
  return {
    async stop() {
      stopping.abort();
      await watching;
      await endProcess(server, STOP_GRACE_MS);
      forgetServer(config);
    },
  };
}
