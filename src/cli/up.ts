import { DEFAULT_CONFIG_FILE } from '../platform/config/load.js';
import type { Config } from '../platform/config/schema.js';
import { linksOf, startFormLink, temporalLinks } from '../platform/links.js';
import { messageOf, WavelockError } from '../platform/rules/errors.js';
import { clusterOf, embeddedCluster } from '../platform/temporal/cluster.js';
import { startDetached, stopInstance } from '../platform/temporal/embedded/detach.js';
import {
  becomeInstance,
  type Instance,
  readyInstance,
  requireUnmoved,
} from '../platform/temporal/embedded/instance.js';
import { placeOf } from '../platform/temporal/embedded/origin.js';
import { requireDisk, type Takeover, vetStart } from '../platform/temporal/embedded/ownership.js';
import { whoseFor } from './connect.js';
import { describeConsole, stopConsole } from './console.js';
import type { Cli, Result } from './run.js';

function described(config: Config, instance: Instance): Result {
  const { port, uiPort, owner } = instance;
  const site = { ...config, embedded: instance };
  const url = linksOf(site).overview();
  const form = config.waves && startFormLink(site, config.taskQueue);
  const ui = `http://127.0.0.1:${uiPort}`;
  return {
    json: { address: `127.0.0.1:${port}`, ui, url, pid: owner.pid },
    text:
      `Embedded Temporal and a worker are up: 127.0.0.1:${port}, UI at ${ui}\n` +
      `Waves and deploys: ${temporalLinks(site).overview()}\n` +
      (form ? `Start a wave, with any ID, the type wave and the input {"file": "NAME.yaml"}: ${form}\n` : '') +
      'It has no authentication, so every user of this machine can start waves. "wavelock down" stops it.',
  };
}

function withConsole(config: Config, { console: served }: Instance, { json, text }: Result): Result {
  if (!served && !config.console) return { json, text };
  if (served?.url === undefined) {
    const why = served?.error ?? 'It came into the config later. Run "wavelock down", and start again.';
    return {
      json: { ...(json as object), consoleError: why },
      text: `${text}\nWarning: the console is not up. ${why}`,
    };
  }
  // Anywhere but on a terminal, this goes to a log.
  const shown = describeConsole(config, new URL(served.url), !process.stdout.isTTY || !process.stderr.isTTY);
  return { json: { ...(json as object), console: served.url }, text: `${text}\n${shown.text}` };
}

/** Any command may be what starts `up`, and a console that cannot run must not keep a person from stopping a wave. */
async function tryConsole(cli: Cli, config: Config): Promise<Instance['console']> {
  try {
    const { startConsole } = await import('../console/api/server.js');
    const running = await startConsole(cli.configFile, embeddedCluster(config.embedded));
    cli.defer(() => stopConsole(running));
    return { url: running.url.href };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

async function serve(cli: Cli, config: Config, takeover: Takeover): Promise<Result> {
  const note = vetStart(config, takeover);
  if (note) cli.say(note);
  const announce = becomeInstance(config);
  const { superviseServer } = await import('../platform/temporal/embedded/server.js');
  const { startWorker } = await import('../worker.js');
  const server = await superviseServer(config, cli.say, takeover);
  try {
    const worker = await startWorker(cli.configFile, embeddedCluster(config.embedded));
    const instance = announce(config.console && (await tryConsole(cli, config)));
    cli.say(withConsole(config, instance, described(config, instance)).text);
    await worker.stopped;
  } finally {
    await server.stop();
  }
  return { json: { stopped: true }, text: '' };
}

export async function up(cli: Cli, { detach, ...takeover }: Takeover & { detach?: boolean }): Promise<Result> {
  const config = await cli.config();
  const cluster = clusterOf(config);
  if (cluster) {
    const remedy = 'Run "wavelock worker" instead.';
    throw new WavelockError('InvalidConfig', `The cluster at ${cluster.options.address} is configured. ${remedy}`);
  }
  if (!detach) return serve(cli, config, takeover);
  const running = takeover.adopt || takeover.fresh ? undefined : readyInstance(config, whoseFor(cli));
  const instance = running ?? (await startDetached(config, cli.say, takeover));
  requireUnmoved(config);
  requireDisk(config);
  return withConsole(config, instance, described(config, instance));
}

export async function down(cli: Cli): Promise<Result> {
  const stopped = await stopInstance(placeOf(cli.configFile ?? DEFAULT_CONFIG_FILE), whoseFor(cli));
  const text = stopped ? 'Stopped. Waves go on from where they are at the next start.' : 'Nothing was running.';
  return { json: { stopped }, text };
}
