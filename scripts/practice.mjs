// Two overlapping waves and two racing deploys, through the real engine, on folders that stand in for hosts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse, stringify } from 'yaml';
import { root } from './setup.mjs';

const DIR = join(root, '.practice');
export const CLI = join(root, 'dist/cli/main.js');
export const PRACTICE_CONFIG = join(DIR, 'wavelock.yaml');
const HOSTS = ['web1', 'web2', 'web3', 'web4', 'web5', 'web6'];

/** The practice must never reach a real cluster that the user's environment names. */
export function practiceEnv() {
  const own = Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  return { ...Object.fromEntries(own), TEMPORAL_CONFIG_FILE: join(DIR, 'no-profiles.toml') };
}

async function wavelock(...args) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd: DIR,
    env: practiceEnv(),
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (code === 0) return stdout.trimEnd();
  console.error(`"wavelock ${args.join(' ')}" exited ${code}:\n${stdout}${stderr}`);
  process.exit(code ?? 1);
}

/** Temporal's usual ports are left to the user's own config. */
async function freePort(from) {
  const server = createServer().listen(from, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return freePort(from + 1);
  }
  await new Promise((resolve) => server.close(resolve));
  return from;
}

const read = (file) => (existsSync(join(DIR, file)) ? readFileSync(join(DIR, file), 'utf8') : '');
const write = (file, content) =>
  writeFileSync(join(DIR, file), typeof content === 'string' ? content : stringify(content));
const timesIn = (file, line) =>
  read(file)
    .split('\n')
    .filter((it) => it === line).length;

/** Each round offers a new version, so that there is something to do again. */
async function prepareRound() {
  mkdirSync(join(DIR, 'waves'), { recursive: true });
  const last = parse(read('wavelock.yaml')) ?? {};
  const round = Object.keys(last.commandPatches ?? {}).filter((name) => name.startsWith('agent-')).length + 1;
  const patch = `agent-${round}.0`;
  const commandPatch = (name, reboot) => ({
    [name]: { check: `grep -qsx ${name} installs`, install: `sleep 1; echo ${name} >> installs`, reboot },
  });
  write(
    'hosts.ini',
    `[web]\n${HOSTS.map((host) => `${host} ansible_connection=local wavelock_folder=hosts/${host}\n`).join('')}`,
  );
  write('wavelock.yaml', {
    inventory: ['hosts.ini'],
    domains: ['practice.example'],
    embedded: last.embedded ?? { port: await freePort(17233), uiPort: await freePort(18233) },
    console: last.console ?? { listen: `127.0.0.1:${await freePort(18334)}` },
    waves: 'waves',
    commandPatches: {
      ...last.commandPatches,
      ...commandPatch(patch, true),
      ...commandPatch(`tools-${round}.0`, false),
      ...commandPatch(`monitor-${round}.0`, false),
    },
    deploys: {
      site: {
        version: `echo v${round}`,
        command: { live: 'touch deploys; tail -n 1 deploys', deploy: 'sleep 2; echo "$WAVELOCK_VERSION" >> deploys' },
      },
    },
  });
  return { round, patch };
}

async function overlapWaves({ round, patch }) {
  const waves = [
    { name: `east-${round}`, hosts: HOSTS.slice(0, 4) },
    { name: `west-${round}`, hosts: HOSTS.slice(2).map((host) => `${host}.practice.example`) },
  ];
  for (const wave of waves) {
    console.log(`Wave ${wave.name} wants ${patch}, with a reboot, on ${wave.hosts.join(', ')}`);
    write(`${wave.name}.yaml`, { ...wave, patches: [patch], reboot: 'if-needed' });
  }
  // The first is held until the second has planned, so that they overlap on a machine of any speed.
  write(`${waves[0].name}.yaml`, { ...parse(read(`${waves[0].name}.yaml`)), rings: [{ approveBefore: true }] });
  for (const { name } of waves) await wavelock('wave', 'start', `${name}.yaml`);
  await wavelock('wave', 'approve', waves[0].name);
  for (const summary of await Promise.all(waves.map(({ name }) => wavelock('wave', 'watch', name))))
    console.log(`\n${summary}`);
  const names = waves.map(({ name }) => name);
  console.log(`\n$ wavelock reconcile ${names.join(' ')}\n${await wavelock('reconcile', ...names)}`);
  console.log(
    `Installs, as the folders counted them: ${HOSTS.map((host) => `${host} ${timesIn(`hosts/${host}/installs`, patch)}`).join(', ')}`,
  );
}

async function raceDeploys({ round }) {
  console.log(`\nA cron job and a CI schedule now both ask to deploy v${round} of a practice site.`);
  const runs = await Promise.all(
    ['cron', 'ci'].map((source) => wavelock('deploy', 'run', 'site', '--source', source, '--json')),
  );
  for (const { source, outcome } of runs.map((run) => JSON.parse(run))) console.log(`  ${source}: ${outcome}`);
  console.log(`Deploys, as the site counted them: ${timesIn('deploys', `v${round}`)}`);
}

/** One wave is left at its gate, and one as a file, so that there is something to do in the console. */
async function leaveWork({ round }) {
  const rings = [{ size: 1 }, { approveBefore: true }];
  const wave = (name) => ({ name: `${name}-${round}`, hosts: 'web', patches: [`${name}-${round}.0`], rings });
  write('waves/tools.yaml', { ...wave('tools'), ticket: `CHG-${1000 + round}` });
  write('waves/monitor.yaml', wave('monitor'));
  await wavelock('hosts', 'scan');
  await wavelock('wave', 'start', 'waves/tools.yaml');
  console.log(`\nWave tools-${round} patches its canary, and then waits for you to approve the rest in the console.`);
}

async function start() {
  const up = async () => JSON.parse(await wavelock('up', '--detach', '--json'));
  const first = await up();
  if (first.console) return first;
  // What an earlier release left running has no console.
  await wavelock('down');
  return up();
}

export async function practise() {
  console.log(
    'These are practice hosts: folders in .practice/, reached by the local transport and patched by commands.',
  );
  console.log('Temporal, the workflows and the locks are the real ones. Nothing else on this machine is touched.\n');
  const round = await prepareRound();
  const { findTemporal } = await import('../dist/platform/temporal/embedded/binary.js');
  process.env.WAVELOCK_TEMPORAL_BIN = await findTemporal(console.error);
  const { url, consoleError } = await start();
  await overlapWaves(round);
  await raceDeploys(round);
  await leaveWork(round);

  const own = existsSync(join(process.env.INIT_CWD ?? root, 'wavelock.yaml')) ? `-c ${PRACTICE_CONFIG} ` : '';
  console.log(`
Temporal is still running.
  See it in its UI:  ${url}
  Try a command:     npm start -- ${own}wave report west-${round.round} --html report.html
  Stop it:           npm start -- ${own}down
  Go on to real hosts: "npm start -- init", then "npm start -- doctor"; docs/waves.md is the guide.

${consoleError ?? `Open the console: ${await wavelock('console', '--print-link')}`}`);
}
