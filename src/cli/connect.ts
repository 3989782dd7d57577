import { existsSync } from 'node:fs';
import type { Client } from '@temporalio/client';
import { type Address, readAddress } from '../platform/config/address.js';
import { DEFAULT_CONFIG_FILE, stateDir } from '../platform/config/load.js';
import { diskFault } from '../platform/files/disk.js';
import { temporalLinks } from '../platform/links.js';
import { messageOf, WavelockError } from '../platform/rules/errors.js';
import { type Cluster, clusterOf, embeddedCluster } from '../platform/temporal/cluster.js';
import { openClient, requireWorker } from '../platform/temporal/connection.js';
import { startDetached } from '../platform/temporal/embedded/detach.js';
import { findInstance, type Instance, readyInstance, requireUnmoved } from '../platform/temporal/embedded/instance.js';
import { type Place, placeOf } from '../platform/temporal/embedded/origin.js';
import { lossOfDatabase, requireDisk } from '../platform/temporal/embedded/ownership.js';
import type { Cli } from './run.js';

type Needs = 'server' | 'worker';

const placeOfCommand = (cli: Cli): Place => placeOf(cli.configFile ?? DEFAULT_CONFIG_FILE);

export const hasNoConfig = (cli: Cli): boolean => cli.configFile === undefined && !existsSync(DEFAULT_CONFIG_FILE);

/** A command without a config names no site, so it takes the instance that runs in its folder. */
export const whoseFor = (cli: Cli): 'own' | 'any' => (hasNoConfig(cli) ? 'any' : 'own');

/** What a broken config still says for certain. Its running instance knows the rest. */
function addressOf(place: Place): Address {
  const address = readAddress(place.file);
  const instance = address.temporal ? undefined : findInstance(place);
  const isOwn = instance?.relation === 'own' || instance?.relation === 'moved';
  if (!isOwn || clusterOf({})) return address;
  return { temporal: undefined, taskQueue: address.taskQueue ?? instance.taskQueue };
}

/** The task queue that this command's config means, broken or not. Undefined without a config, or if it is in doubt. */
export async function siteQueue(cli: Cli): Promise<string | undefined> {
  if (hasNoConfig(cli)) return undefined;
  return (await cli.config().catch(() => addressOf(placeOfCommand(cli)))).taskQueue;
}

/** Starts embedded Temporal if it is not up. */
export async function ensureEmbedded(cli: Cli, whose: 'own' | 'any'): Promise<Instance> {
  const config = await cli.config();
  const ready = readyInstance(config, whose);
  if (ready) return ready;
  if (process.env.CI) {
    throw new WavelockError(
      'TemporalUnreachable',
      'No Temporal cluster is configured, and CI is set: a server started on this runner would have locks of its own. ' +
        'Set TEMPORAL_ADDRESS or "temporal" in the config, or run "wavelock up --detach" first.',
    );
  }
  const starting = 'Starting embedded Temporal and a worker ("wavelock down" stops them)...';
  const instance = await startDetached(config, cli.say, { starting });
  cli.say(`Its UI is at ${temporalLinks({ embedded: instance }).overview()}`);
  return instance;
}

/** A server that cannot write looks like a missing worker. Reading and steering may still work, so they are tried. */
function heedDisk(cli: Cli, needs: Needs): void {
  const place = placeOfCommand(cli);
  if (needs === 'worker') requireDisk(place);
  const fault = diskFault(stateDir(place)) ?? lossOfDatabase(place);
  if (fault) cli.say(`Warning: ${fault}`);
  cli.onSilence(() => requireDisk(place));
}

/** Throws `broken` rather than guess, since a default may be another site's. */
function clusterOfBroken(cli: Cli, needs: Needs, broken: unknown): Cluster {
  const place = placeOfCommand(cli);
  const refusal = (why: string): WavelockError => new WavelockError('InvalidConfig', `${messageOf(broken)}\n${why}`);
  const address = addressOf(place);
  const cluster = 'temporal' in address ? clusterOf(address) : undefined;
  if (!('temporal' in address) || (cluster && address.taskQueue === undefined)) {
    throw existsSync(place.file) ? refusal('That leaves in doubt which site is meant, so nothing was done.') : broken;
  }
  const warning = `Warning: ${messageOf(broken)}\nGoing on, since this command needs only the site's address.`;
  if (cluster) {
    cli.say(warning);
    return cluster;
  }
  const instance = readyInstance(place);
  if (!instance) throw refusal('Embedded Temporal is not up, and cannot start with this config.');
  cli.say(warning);
  heedDisk(cli, needs);
  return embeddedCluster(instance);
}

/** The server that this command means. See `connect` for the arguments. */
export async function clusterFor(cli: Cli, needs: Needs, despiteConfig: boolean): Promise<Cluster> {
  try {
    await cli.config();
  } catch (error) {
    if (!despiteConfig) throw error;
    return clusterOfBroken(cli, needs, error);
  }
  const config = await cli.config();
  const cluster = clusterOf(config);
  if (cluster) return cluster;
  const instance = await ensureEmbedded(cli, whoseFor(cli));
  if (!despiteConfig) requireUnmoved(config);
  heedDisk(cli, needs);
  return embeddedCluster(instance);
}

/**
 * A client that closes with the command. Ask for `worker` if the command would hang without one. Work that is under
 * way outlives a broken config, so a command that only reads or stops it goes on `despiteConfig`.
 */
export async function connect(cli: Cli, needs: Needs, despiteConfig = needs === 'server'): Promise<Client> {
  const cluster = await clusterFor(cli, needs, despiteConfig);
  const client = await openClient(cluster);
  cli.defer(() => client.connection.close());
  if (needs === 'worker') {
    const { temporal, taskQueue } = await cli.config().catch(() => addressOf(placeOfCommand(cli)));
    // The embedded instance has its worker built in.
    if (taskQueue !== undefined && clusterOf({ temporal })) await requireWorker(client, taskQueue);
  }
  return client;
}
