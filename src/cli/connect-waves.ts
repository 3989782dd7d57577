// How the commands for waves and hosts reach their site.
import type { SiteClient } from '../patching/client/ledgers.js';
import { Waves } from '../patching/client/waves.js';
import type { KnownMachines } from '../patching/rules/other-site.js';
import { WavelockError } from '../platform/rules/errors.js';
import { clusterOf } from '../platform/temporal/cluster.js';
import { connect, siteQueue } from './connect.js';
import type { Cli } from './run.js';

export async function connectSite(cli: Cli): Promise<SiteClient> {
  return { client: await connect(cli, 'server'), taskQueue: await siteQueue(cli) };
}

/** The embedded server has this very config's worker, so only a cluster's needs the comparison. */
export async function knownMachines(cli: Cli): Promise<KnownMachines | undefined> {
  const config = await cli.config();
  if (config.inventory.length === 0 || !clusterOf(config)) return undefined;
  const { inventoryOf } = await import('../hosts/inventory/index.js');
  const { sampleOf } = await import('../patching/planning/same-fleet.js');
  try {
    return sampleOf(inventoryOf(config), config.file);
  } catch (error) {
    // A laptop may share the workers' config without having their files.
    if (error instanceof WavelockError) return undefined;
    throw error;
  }
}

export async function connectWaves(cli: Cli, needs: 'server' | 'worker'): Promise<Waves> {
  const client = await connect(cli, needs);
  return new Waves(client, await siteQueue(cli), needs === 'worker' ? await knownMachines(cli) : undefined);
}
