// Logs in to each host as a wave would, and only reads.
import pLimit from 'p-limit';
import type { Inventory } from '../../hosts/inventory/types.js';
import { createHostClientPool } from '../../hosts/pool.js';
import { anyPackageManager, remediesFor } from '../../hosts/protocol/drivers.js';
import type { HostFacts } from '../../hosts/rules/facts.js';
import type { Machine } from '../../hosts/rules/machine.js';
import type { HostClient } from '../../hosts/types.js';
import type { Config } from '../../platform/config/schema.js';
import { groupBy } from '../../platform/rules/lists.js';
import { attempt, type Check, fault, passed, warning } from './check.js';
import { programTest } from './programs.js';

const AT_ONCE = 32;
const PROGRAM_TEST_TIMEOUT_MS = 30_000;

interface Seen {
  host: string;
  facts: HostFacts;
}

function judge({ key, connection }: Machine, facts: HostFacts): Check[] {
  const { os, driver, broken, rebooting, unfinished, reboot, diskFaults = [], warnings } = facts;
  const { halfInstalled } = remediesFor(driver);
  const clear = `"wavelock hosts clear ${key}"`;
  return [
    passed('access', `${os}, ${driver}${reboot === 'needed' ? ', asks for a reboot' : ''}`),
    driver === 'none' &&
      connection.kind !== 'practice' &&
      warning('driver', `It has no ${anyPackageManager()}. Patch it with "commandPatches".`),
    broken.length > 0 &&
      fault('packages', `Half-installed: ${broken.join(', ')}. Every install will fail until you ${halfInstalled}.`),
    rebooting && fault('reboot', `A reboot was asked for and has not happened. Reboot it, or run ${clear}.`),
    unfinished &&
      warning(
        'visit',
        `A visit has not finished, so it may be drained. The next wave finishes it. Or put it back by hand, and run ${clear}.`,
      ),
    ...warnings.map((text) => (diskFaults.includes(text) ? fault('disk', text) : warning('state', text))),
  ].filter((check) => check !== false);
}

async function checkHostHooks(client: HostClient, commands: readonly (string | undefined)[]): Promise<Check[]> {
  const checks: Check[] = [];
  for (const wanted of [...new Set(commands)].flatMap((command) => programTest(command) ?? [])) {
    if (await client.passes(wanted.test, PROGRAM_TEST_TIMEOUT_MS)) continue;
    checks.push(fault('hooks', `A hook needs ${wanted.program}, which it lacks. ${wanted.remedy}`));
  }
  return checks;
}

function hostHooks({ hooks }: Config, inventory: Inventory): (machine: Machine) => (string | undefined)[] {
  const bound = hooks.flatMap(({ on, hosts, before, health, after }) => {
    if (on !== 'host') return [];
    try {
      return [{ keys: inventory.matching(hosts), commands: [before, health, after] }];
    } catch {
      // The check of patterns reports it.
      return [];
    }
  });
  return ({ key }) => bound.flatMap(({ keys, commands }) => (keys.has(key) ? commands : []));
}

function sharing(seen: readonly Seen[], keyOf: (facts: HostFacts) => string): Seen[][] {
  const groups = groupBy(seen, ({ facts }) => keyOf(facts));
  return [...groups.values()].filter((group) => group.length > 1);
}

function checkIdentity(seen: readonly Seen[]): Check[] {
  const known = seen.filter(({ facts }) => facts.machine !== null);
  const namesOf = (group: Seen[]): string[] => group.map(({ host }) => host);
  const splits = sharing(known, ({ machine, bootId }) => `${machine} ${bootId}`).map((group) => {
    const [first, ...others] = namesOf(group);
    const alias = `aliases: { ${JSON.stringify(first)}: ${JSON.stringify(others)} }`;
    return fault(
      'identity',
      `${namesOf(group).join(', ')} are one machine under several keys. Add to the config: ${alias} ` +
        '(Containers on one kernel can look the same: give each of those its own machine ID instead.)',
    );
  });
  const clones = sharing(known, ({ machine }) => `${machine}`)
    .filter((group) => new Set(group.map(({ facts }) => facts.bootId)).size > 1)
    .map((group) =>
      warning(
        'clones',
        `${namesOf(group).join(', ')} share a machine ID. Each is patched by itself all the same. To part them, ` +
          'remove /etc/machine-id and run systemd-machine-id-setup; on Windows, use sysprep.',
      ),
    );
  return [...splits, ...clones];
}

export async function checkHosts(config: Config, inventory: Inventory, machines: readonly Machine[]): Promise<Check[]> {
  const pool = createHostClientPool();
  const hooksOf = hostHooks(config, inventory);
  const seen = new Map<Machine, Seen>();
  const checkHost = async (machine: Machine): Promise<Check[]> => {
    const checks = await attempt('access', async () => {
      const client = pool.open(machine, { ssh: config.ssh, commandPatches: {}, installation: 'doctor' });
      const facts = await client.facts();
      seen.set(machine, { host: machine.key, facts });
      return [
        ...judge(machine, facts),
        ...(facts.driver === 'windows' ? [] : await checkHostHooks(client, hooksOf(machine))),
      ];
    });
    return checks.map((check) => ({ ...check, host: machine.key }));
  };
  try {
    const limit = pLimit(AT_ONCE);
    const checks = await Promise.all(machines.map((machine) => limit(checkHost, machine)));
    return [...checks.flat(), ...checkIdentity(machines.flatMap((machine) => seen.get(machine) ?? []))];
  } finally {
    await pool.close();
  }
}
