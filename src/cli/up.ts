import { clusterOf, embeddedCluster } from '../client/cluster.js';
import type { Config } from '../config/schema.js';
import { startDetached, stopInstance } from '../embedded/detach.js';
import { becomeInstance, type Instance, readyInstance } from '../embedded/instance.js';
import { WavelockError } from '../model/errors.js';
import type { Cli, Result } from './run.js';

function described({ port, uiPort, owner }: Instance): Result {
  const ui = `http://127.0.0.1:${uiPort}`;
  return {
    json: { address: `127.0.0.1:${port}`, ui, pid: owner.pid },
    text:
      `Embedded Temporal and a worker are up: 127.0.0.1:${port}, UI at ${ui}\n` +
      'It has no authentication, so every user of this machine can start waves. "wavelock down" stops it.',
  };
}

async function serve(cli: Cli, config: Config): Promise<Result> {
  const announce = becomeInstance(config);
  const { superviseServer } = await import('../embedded/server.js');
  const { startWorker } = await import('../worker.js');
  const server = await superviseServer(config, cli.say);
  try {
    const worker = await startWorker(cli.configFile, embeddedCluster(config.embedded));
    cli.say(described(announce()).text);
    await worker.stopped;
  } finally {
    await server.stop();
  }
  return { json: { stopped: true }, text: '' };
}

export async function up(cli: Cli, options: { detach?: boolean }): Promise<Result> {
  const config = await cli.config();
  const cluster = clusterOf(config);
  if (cluster) {
    const remedy = 'Run "wavelock worker" instead.';
    throw new WavelockError('InvalidConfig', `The cluster at ${cluster.options.address} is configured. ${remedy}`);
  }
  if (!options.detach) return serve(cli, config);
  return described(readyInstance(config) ?? (await startDetached(config, cli.say)));
}

export async function down(cli: Cli): Promise<Result> {
  const stopped = await stopInstance(cli.configFile);
  const text = stopped ? 'Stopped. Waves go on from where they are at the next start.' : 'Nothing was running.';
  return { json: { stopped }, text };
}
