// What the config refers to: hosts, files, programs and variables. Its schema cannot see these.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Need } from '../../deploys/deployers/deployer.js';
import { deployerFor } from '../../deploys/deployers/index.js';
import { createShell } from '../../deploys/job/shell.js';
import { deployConfigOf } from '../../deploys/request.js';
import { placeOf } from '../../hosts/inventory/entry.js';
import type { Inventory } from '../../hosts/inventory/types.js';
import { listFolderWaves } from '../../patching/planning/wave-folder.js';
import { waveSchema } from '../../patching/planning/wave-schema.js';
import { whyNeverMet } from '../../patching/rules/clusters.js';
import { hasLapsed } from '../../platform/config/exclude.js';
import type { Config } from '../../platform/config/schema.js';
import { keyFor, secretFile } from '../../platform/console-secret.js';
import { readDocument } from '../../platform/files/document.js';
import { secretNamesOf } from '../../platform/redact.js';
import { messageOf } from '../../platform/rules/errors.js';
import { counted, some } from '../../platform/rules/text.js';
import { webhookUrl } from '../../platform/webhook.js';
import { attempt, type Check, fault, passed, warning } from './check.js';
import { programTest } from './programs.js';

const orPassed = (name: string, findings: Check[], count: number, detail: string): Check[] =>
  findings.length > 0 || count === 0 ? findings : [passed(name, detail)];

export function checkInventory(config: Config, { machines, ambiguous }: Inventory): Check[] {
  if (machines.length === 0 && config.inventory.length === 0 && Object.keys(config.deploys).length > 0) return [];
  const remedy = existsSync(config.file)
    ? 'List your hosts in a file, and name that under "inventory".'
    : 'Run "wavelock init", which finds your inventory and writes a config that names it.';
  return [
    machines.length > 0
      ? passed('inventory', counted(machines.length, 'machine'))
      : fault('inventory', `It holds no machine. ${remedy}`),
    ...ambiguous.map(({ sources, why }) => warning('inventory', `${sources.map(placeOf).join(', ')}: ${why}`)),
  ];
}

function checkPattern(place: string, count: () => number): Check[] {
  try {
    if (count() > 0) return [];
    return [warning('patterns', `${place} selects no host, so it has no effect. Correct or remove it.`)];
  } catch (error) {
    return [fault('patterns', `${place}: ${messageOf(error)}`)];
  }
}

export function checkPatterns(config: Config, inventory: Inventory): Check[] {
  const rules = (['exclude', 'limits', 'windows', 'freezes', 'hooks', 'approvals'] as const).flatMap((section) =>
    Object.entries<{ hosts?: string[] }>(config[section] as Record<string, object>).flatMap(([key, { hosts }]) => {
      const place = Array.isArray(config[section]) ? `${section}[${key}]` : `${section}.${key}`;
      return hosts ? [{ place: `${place}.hosts`, hosts }] : [];
    }),
  );
  const findings = rules.flatMap(({ place, hosts }) => checkPattern(place, () => inventory.matching(hosts).size));
  return orPassed('patterns', findings, rules.length, 'Each "hosts" in the config selects a host');
}

/** A fault in a limit's `hosts` is for the check of patterns. */
export function checkLimits({ limits }: Config, inventory: Inventory): Check[] {
  return Object.entries(limits).flatMap(([name, limit]) => {
    let members: Set<string>;
    try {
      members = inventory.matching(limit.hosts);
    } catch {
      return [];
    }
    const { last } = limit;
    const why = whyNeverMet(name, limit, members.size);
    const countLast = (patterns: string[]): number =>
      [...inventory.matching(patterns)].filter((key) => members.has(key)).length;
    return [
      ...(why === undefined ? [] : [fault('limits', why)]),
      ...(Array.isArray(last) ? checkPattern(`limits.${name}.last`, () => countLast(last)) : []),
    ];
  });
}

/** So that whoever owns an entry can extend it before a monthly wave installs what it kept out. */
const LAPSE_NOTICE_MS = 14 * 86_400_000;

export function checkExclusions({ exclude }: Config, now: number): Check[] {
  const findings = exclude.flatMap((entry, place) => {
    const what = `exclude[${place}] (${some(entry.packages)}: ${entry.reason})`;
    if (hasLapsed(entry, now)) {
      return warning(
        'exclusions',
        `${what} lapsed at ${entry.until}, so waves install these again. Remove it, or move "until".`,
      );
    }
    if (!hasLapsed(entry, now + LAPSE_NOTICE_MS)) return [];
    return passed('exclusions', `${what} lapses at ${entry.until}`);
  });
  return orPassed('exclusions', findings, exclude.length, 'Each entry is in force');
}

export async function checkSchedules(config: Config, inventory: Inventory): Promise<Check[]> {
  const schedules = Object.values(config.schedules);
  const findings = await Promise.all(
    schedules.map(({ wave }) =>
      attempt('schedules', () => {
        const { hosts } = readDocument(wave, waveSchema, 'InvalidConfig').value;
        return hosts ? checkPattern(`${wave}: hosts`, () => inventory.select(hosts).length) : [];
      }),
    ),
  );
  return orPassed('schedules', findings.flat(), schedules.length, 'Their wave files are valid');
}

/** A worker elsewhere may have a folder that is not here. */
export function checkWaveFolder(config: Config, workerIsElsewhere: boolean): Check[] {
  try {
    const { files } = listFolderWaves(config);
    const findings = files.flatMap(({ error }) => (error === undefined ? [] : warning('waves', error)));
    return orPassed('waves', findings, files.length, `The folder has ${counted(files.length, 'valid wave file')}`);
  } catch (error) {
    return [(workerIsElsewhere ? warning : fault)('waves', messageOf(error))];
  }
}

function missingPrograms(
  name: string,
  place: string,
  dir: string,
  commands: Record<string, string | undefined>,
): Check[] {
  return Object.entries(commands).flatMap(([key, command]) => {
    const wanted = programTest(command);
    if (!wanted || spawnSync('sh', ['-c', wanted.test], { cwd: dir }).status === 0) return [];
    return [fault(name, `${place}.${key} needs ${wanted.program}, which cannot be run in ${dir}. ${wanted.remedy}`)];
  });
}

/** Hooks that run on a host are checked there. */
export function checkHooks({ hooks, dir }: Config): Check[] {
  const findings = hooks.flatMap(({ on, before, health, after }, i) =>
    on === 'worker' ? missingPrograms('hooks', `hooks[${i}]`, dir, { before, health, after }) : [],
  );
  return orPassed('hooks', findings, hooks.filter(({ on }) => on === 'worker').length, 'Their programs are there');
}

const NEED_TIMEOUT_MS = 60_000;

async function checkNeed(config: Config, service: string, need: Need, workerIsElsewhere: boolean): Promise<Check> {
  const { dir, prepare } = deployConfigOf(config, service);
  const shell = createShell({ dir, deadline: Date.now() + NEED_TIMEOUT_MS, secretNames: secretNamesOf(config) });
  try {
    return passed('deploys', `${service} has ${await need.check(shell)}`);
  } catch (error) {
    const detail = `${service}: ${messageOf(error)}`;
    if (!need.isAbsent()) return fault('deploys', detail);
    if (workerIsElsewhere) return warning('deploys', `${detail} Make sure that the workers have it.`);
    if (need.kind === 'program' && prepare)
      return warning('deploys', `${detail} That is fine if "prepare" installs it.`);
    return fault('deploys', detail);
  }
}

/** A lock is a service's, so two services with one destination can deploy to it at once. */
function checkDestinations({ deploys }: Config): Check[] {
  const firsts = new Map<string, string>();
  return Object.entries(deploys).flatMap(([service, deploy]) => {
    const destination = deployerFor(deploy).destination?.();
    if (destination === undefined) return [];
    const first = firsts.get(destination) ?? service;
    firsts.set(destination, first);
    if (first === service) return [];
    const cause = `deploys.${first} and deploys.${service} both deploy ${destination}, each under a lock of its own.`;
    return fault('deploys', `${cause} Remove one, or give it a destination of its own.`);
  });
}

export async function checkDeploys(config: Config, workerIsElsewhere: boolean): Promise<Check[]> {
  const checks = Object.entries(config.deploys).map(([service, deploy]) =>
    attempt('deploys', async () => {
      const { dir, prepare, version, smokeTest } = deploy;
      const deployer = deployerFor(deploy);
      const place = `deploys.${service}`;
      if (!existsSync(dir)) return [fault('deploys', `${place}.dir is ${dir}, which does not exist. Correct it.`)];
      const findings = [
        ...missingPrograms('deploys', place, dir, { prepare, version, smokeTest }),
        ...missingPrograms('deploys', `${place}.${deployer.name}`, dir, deployer.commands),
      ];
      return [
        ...orPassed('deploys', findings, 1, `${service} deploys ${deployer.describe()}`),
        ...(await Promise.all(deployer.needs.map((need) => checkNeed(config, service, need, workerIsElsewhere)))),
      ];
    }),
  );
  return [...(await Promise.all(checks)).flat(), ...checkDestinations(config)];
}

/** Nothing is sent. A worker elsewhere has an environment of its own, which cannot be seen from here. */
export function checkNotify({ notify }: Config, workerIsElsewhere: boolean): Check[] {
  return [...new Set(notify.map(({ urlEnv }) => urlEnv))].map((urlEnv) => {
    const webhook = webhookUrl(urlEnv);
    if (webhook.kind === 'found') return passed('notify', `${urlEnv} holds a URL`);
    return workerIsElsewhere && !process.env[urlEnv]
      ? warning('notify', `${urlEnv} is not set here. Make sure that the workers have it.`)
      : fault('notify', `${webhook.why} Put the webhook's URL in it, and restart the worker.`);
  });
}

/** Without the console's secret, a worker refuses every approval. */
export function checkApprovals(config: Config, workerIsElsewhere: boolean): Check[] {
  if (config.approvals.length === 0) return [];
  const variable = config.console?.secretEnv;
  if (!variable && workerIsElsewhere) {
    const cause = "The console's secret is a file in .wavelock/, which a worker on another machine lacks.";
    return [warning('approvals', `${cause} Set console.secretEnv, unless they all share that folder.`)];
  }
  try {
    keyFor(config, 'doctor');
    return [passed('approvals', "The console's secret can be read")];
  } catch (error) {
    const mayBeInOrder = variable ? workerIsElsewhere && !process.env[variable] : !existsSync(secretFile(config));
    return [(mayBeInOrder ? warning : fault)('approvals', messageOf(error))];
  }
}
