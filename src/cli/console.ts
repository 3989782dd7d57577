// `wavelock console`.
import { once } from 'node:events';
import { entranceOf, settingsOf, urlOf } from '../console/api/address.js';
import type { RunningConsole } from '../console/api/server.js';
import type { Config } from '../platform/config/schema.js';
import { ensureSecret } from '../platform/console-secret.js';
import { clusterOf, embeddedCluster } from '../platform/temporal/cluster.js';
import { type Instance, readyInstance } from '../platform/temporal/embedded/instance.js';
import { ensureEmbedded } from './connect.js';
import type { Cli, Result } from './run.js';

const LINGER_MS = 1000;

interface Options {
  listen?: string;
  printLink?: boolean;
  hideLink?: boolean;
}

/** With `hidden`, it is fit for a log that others read. */
export function describeConsole(config: Config, url: URL, hidden = false): { link: string; text: string } {
  if (config.console?.oidc) return { link: url.href, text: `The console is at ${url.href}` };
  if (hidden) {
    return {
      link: url.href,
      text: `The console is at ${url.href}\n"wavelock console --print-link" prints the link that signs you in.`,
    };
  }
  const link = entranceOf(config, url);
  return { link, text: `The console is at ${link}\nWhoever has that link can start waves, so keep it to yourself.` };
}

export async function stopConsole(running: RunningConsole): Promise<void> {
  await running.stop();
  // What a page was waiting for goes on in Temporal, and its timers must not keep this process.
  setTimeout(() => process.exit(), LINGER_MS).unref();
}

const servedBy = (instance: Instance | undefined): URL | undefined =>
  instance?.console?.url === undefined ? undefined : new URL(instance.console.url);

export async function serveConsole(cli: Cli, { listen, printLink, hideLink }: Options): Promise<Result> {
  const config = await cli.config();
  const url = urlOf(settingsOf(config, listen));
  const cluster = clusterOf(config);
  ensureSecret(config);
  if (printLink) {
    const served = cluster || listen ? undefined : servedBy(readyInstance(config));
    const link = entranceOf(config, served ?? url);
    return { json: { link }, text: link };
  }

  const instance = cluster ? undefined : await ensureEmbedded(cli, 'own');
  const served = listen === undefined ? servedBy(instance) : undefined;
  if (served) {
    const { link, text } = describeConsole(config, served, hideLink);
    return { json: { link }, text: `${text}\nIt runs with embedded Temporal, until "wavelock down".` };
  }

  const { startConsole } = await import('../console/api/server.js');
  const running = await startConsole(cli.configFile, cluster ?? embeddedCluster(instance as Instance), listen);
  const signalled = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  cli.say(describeConsole(config, running.url, hideLink).text);
  await signalled;
  await stopConsole(running);
  return { json: { stopped: true }, text: '' };
}
