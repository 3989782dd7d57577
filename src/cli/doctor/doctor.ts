import { existsSync } from 'node:fs';
import { inventoryOf } from '../../hosts/inventory/index.js';
import type { Inventory } from '../../hosts/inventory/types.js';
import type { Config } from '../../platform/config/schema.js';
import { table } from '../../platform/rules/table.js';
import { counted } from '../../platform/rules/text.js';
import { clusterOf } from '../../platform/temporal/cluster.js';
import { openClient } from '../../platform/temporal/connection.js';
import { lossOfDatabase } from '../../platform/temporal/embedded/ownership.js';
import { clusterFor } from '../connect.js';
import type { Cli, Result } from '../run.js';
import { attempt, type Check, fault, passed, warning } from './check.js';
import {
  checkApprovals,
  checkDeploys,
  checkExclusions,
  checkHooks,
  checkInventory,
  checkLimits,
  checkNotify,
  checkPatterns,
  checkSchedules,
  checkWaveFolder,
} from './config.js';
import { checkDisks } from './disks.js';
import { checkTemporal } from './temporal.js';

/** In a longer list, sound hosts would hide the others. */
const MAX_SOUND_HOSTS_SHOWN = 20;

function render(checks: readonly Check[]): string {
  const sound = new Set(checks.filter((check) => check.host && check.ok && !check.warning));
  const shown =
    sound.size > MAX_SOUND_HOSTS_SHOWN
      ? [...checks.filter((check) => !sound.has(check)), passed('access', `${sound.size} hosts answered`)]
      : checks;
  const rows = shown.map(({ name, host, ok, warning, detail }) => [
    ok ? (warning ? 'warning' : 'ok') : 'FAULT',
    host ? `${host} ${name}` : name,
    detail.replaceAll('\n', ' '),
  ]);
  const faults = checks.filter(({ ok }) => !ok).length;
  const warnings = checks.filter((check) => check.warning).length;
  return `${table(rows)}\n\n${counted(faults, 'fault')}, ${counted(warnings, 'warning')}.`;
}

function checkService(cli: Cli, config: Config): Promise<Check[]> {
  return attempt('temporal', async () => {
    const cluster = clusterOf(config);
    const notify = checkNotify(config, cluster !== undefined);
    const disks = checkDisks(config, cluster ? 'cluster' : 'embedded');
    const temporal = await attempt('temporal', async () => {
      const server = await clusterFor(cli, 'worker', false);
      // A server goes on with a database that was deleted under it, until it is stopped.
      const loss = cluster ? undefined : lossOfDatabase(config);
      if (loss) return [fault('temporal', loss)];
      const client = await openClient(server);
      cli.defer(() => client.connection.close());
      return checkTemporal(client, server.options.address, config);
    });
    return [...notify, ...disks, ...temporal];
  });
}

export async function doctor(cli: Cli, pattern: string | undefined, options: { hosts: boolean }): Promise<Result> {
  const config = await cli.config();
  const checks = [
    existsSync(config.file)
      ? passed('config', config.file)
      : warning('config', `There is no ${config.file}. "wavelock init" writes one.`),
  ];
  let inventory: Inventory | undefined;
  checks.push(
    ...(await attempt('inventory', async () => {
      inventory = inventoryOf(config);
      return [
        ...checkInventory(config, inventory),
        ...checkPatterns(config, inventory),
        ...checkLimits(config, inventory),
        ...(await checkSchedules(config, inventory)),
      ];
    })),
  );
  const machines = (pattern === undefined ? inventory?.machines : inventory?.select([pattern])) ?? [];
  const workerIsElsewhere = clusterOf(config) !== undefined;
  checks.push(...checkExclusions(config, Date.now()), ...checkApprovals(config, workerIsElsewhere));
  checks.push(...checkWaveFolder(config, workerIsElsewhere));
  const deploys = await attempt('deploys', () => checkDeploys(config, workerIsElsewhere));
  checks.push(...checkHooks(config), ...deploys, ...(await checkService(cli, config)));
  if (config.console) checks.push(...(await (await import('./console.js')).checkConsole(config)));
  if (options.hosts && inventory && machines.length > 0) {
    cli.say(`Checking ${counted(machines.length, 'host')} from this machine...`);
    const { checkHosts } = await import('./hosts.js');
    checks.push(...(await checkHosts(config, inventory, machines)));
  }
  const ok = checks.every((check) => check.ok);
  return { json: { ok, checks }, text: render(checks), exitCode: ok ? 0 : 1 };
}
