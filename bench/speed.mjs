// wavelock, Ansible and plain ssh take turns on the same lab hosts. Needs root, and ansible-playbook on PATH.
// npm run bench -- [--hosts 50] [--rounds 5] [--tools wavelock,ansible,floor] [--work one,nothing,five,overlap]
// With --checkout DIR, the tool `checkout` is the wavelock that is built there.
// Exits 1 if the witness disagrees with a run, or if wavelock misses a target.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { childrenOf, cpuSeconds, machineCounters, median, memoryMB, must, nameOf } from './support/processes.mjs';
import { round, run, spread, sum, treeOf } from './support/processes.mjs';
import { cleaningUp, hardware, inRepo, Project } from './support/project.mjs';

const PARALLEL = 20;
const SAMPLE_MS = 2000;
const QUICK = ['', '2', '3', '4', '5'].map((n) => `lab-quick${n}=1.1`);
/** `target` is wavelock's share of Ansible's time. `after` is the work that leaves the hosts as this one needs them. */
const WORK = {
  one: { target: 0.7, packages: QUICK.slice(0, 1) },
  nothing: { target: 0.25, packages: QUICK.slice(0, 1), after: 'one' },
  five: { target: 0.8, packages: QUICK },
  overlap: { target: 0.5, packages: ['lab-kernel=1.1'], twoWaves: true },
};

const text = (value) => ({ type: 'string', default: value });
const { values: options } = parseArgs({
  options: {
    hosts: text('50'),
    rounds: text('5'),
    tools: text('wavelock,ansible,floor'),
    work: text(Object.keys(WORK).join()),
    checkout: { type: 'string' },
  },
});
const adopter = Number(process.env.BENCH_ADOPTER);
assert(adopter, 'Start this with "npm run bench".');
const hosts = Array.from({ length: Number(options.hosts) }, (_, index) => `srv${String(index + 1).padStart(3, '0')}`);
const project = new Project();
const lab = join(project.dir, 'lab');
const sshConfig = join(lab, 'ssh_config');
const fleet = (verb, ...args) => must(inRepo('test/lab/hosts/fleet'), [verb, lab, ...args]);
/** By tool, the builds of wavelock. Each has a server and a worker of its own. */
const builds = { wavelock: project, ...(options.checkout && { checkout: new Project(options.checkout) }) };
const workerPids = {};
let waveCount = 0;

/** Two waves share the middle 40% of the hosts and take those first. The second names its hosts by FQDN. */
function selections({ twoWaves }) {
  if (!twoWaves) return [hosts];
  const [from, to] = [0.3, 0.7].map((share) => Math.round(share * hosts.length));
  return [[...hosts.slice(from, to), ...hosts.slice(0, from)], hosts.slice(from).map((host) => `${host}.corp.example`)];
}

async function runWaves(build, work) {
  const wave = { patches: work.packages, parallel: PARALLEL, reboot: work.twoWaves ? 'if-needed' : 'never' };
  await Promise.all(selections(work).map((hosts) => build.wave('run', { name: `w${++waveCount}`, hosts, ...wave })));
  return 0;
}

/** Each does the work, and gives the number of hosts that it reported as failed or unreachable. */
const TOOLS = {
  wavelock: (work) => runWaves(project, work),
  checkout: (work) => runWaves(builds.checkout, work),
  async ansible(work) {
    const vars = /\[all:vars\][^]*/.exec(readFileSync(join(lab, 'hosts.ini'), 'utf8'))[0];
    const env = {
      ...process.env,
      ANSIBLE_CONFIG: inRepo('bench/ansible/ansible.cfg'),
      ANSIBLE_SSH_CONTROL_PATH_DIR: mkdtempSync(join(project.dir, 'cp')),
    };
    const playbook = inRepo(`bench/ansible/${work.twoWaves ? 'patch' : 'upgrade'}.yml`);
    const play = async (names, index) => {
      const inventory = project.write(`${index}.ini`, `[lab]\n${names.join('\n')}\n${vars}`);
      const args = ['-i', inventory, '-e', `packages=${work.packages.join()}`, playbook];
      const { stdout, stderr } = await run('ansible-playbook', args, { env });
      assert.match(stdout, /PLAY RECAP/, stderr);
      return stdout.match(/ (failed|unreachable)=1/g)?.length ?? 0;
    };
    return sum(await Promise.all(selections(work).map(play)));
  },
  async floor({ packages, after }) {
    const command = after
      ? `dpkg-query -W ${packages.map((pin) => pin.split('=')[0]).join(' ')}`
      : `DEBIAN_FRONTEND=noninteractive apt-get install -y ${packages.join(' ')}`;
    const names = project.write('names', `${hosts.join('\n')}\n`);
    await must('xargs', ['-a', names, '-P', `${PARALLEL}`, '-I%', 'ssh', '-n', '-F', sshConfig, '%', command]);
    return 0;
  },
};

/** Every run starts without shared connections. The masters are orphans of our own earlier runs. */
async function closeConnections() {
  const masters = () => childrenOf(adopter).filter((pid) => nameOf(pid) === 'ssh');
  if (masters().length > 0) await run('sh', ['-c', `kill ${masters().join(' ')}`]);
  while (masters().length > 0) await sleep(50);
}

async function measure(tool, work) {
  const supervisors = hosts.map((host) => parseInt(readFileSync(join(lab, 'hosts', host, 'supervisor.pid'), 'utf8')));
  const idle = Object.keys(builds).flatMap((name) => (name === tool ? [] : workerPids[name]));
  const controller = () => treeOf(adopter, [...supervisors, ...idle]);
  const counters = () => ({
    seconds: performance.now() / 1000,
    controller: sum(controller().map((pid) => cpuSeconds(pid))) - cpuSeconds(process.pid, true),
    worker: tool in builds ? cpuSeconds(workerPids[tool], true) : 0,
    server: tool in builds ? cpuSeconds(builds[tool].serverPid) : 0,
    hosts: sum(supervisors.flatMap((pid) => treeOf(pid)).map((pid) => cpuSeconds(pid))),
    ...machineCounters(),
  });
  let peak = 0;
  const sample = () => {
    const own = controller().filter((pid) => pid !== adopter && pid !== process.pid);
    peak = Math.max(peak, sum(own.map(memoryMB)));
  };
  const timers = [setTimeout(sample, SAMPLE_MS / 4), setInterval(sample, SAMPLE_MS)];
  const before = counters();
  const reportedBad = await TOOLS[tool](work).finally(() => timers.forEach(clearTimeout));
  const { cpu, forks, ...used } = Object.fromEntries(
    Object.entries(counters()).map(([key, value]) => [key, value - before[key]]),
  );
  return {
    ...used,
    other: cpu - used.controller - used.hosts,
    forksPerHost: forks / hosts.length,
    peakMB: peak,
    reportedBad,
  };
}

/** Ansible's two runs race each other, so what they leave is shown, and not required. */
async function judge(tool, { packages, twoWaves }) {
  const seen = JSON.parse((await fleet('witness')).stdout);
  const faults = Object.values(seen).filter(Array.isArray).flat();
  const counts = { installs: seen.total_installs, reboots: seen.total_reboots, faults: faults.length };
  const due = { installs: hosts.length * packages.length, reboots: twoWaves ? hosts.length : 0, faults: 0 };
  if (tool !== 'ansible' || !twoWaves) assert.deepEqual(counts, due, `The witness disagrees with ${tool}.`);
  return counts;
}

async function takeTurns() {
  const tools = [...options.tools.split(','), ...(options.checkout ? ['checkout'] : [])];
  const asked = options.work.split(',');
  if (tools.includes('ansible')) console.log((await must('ansible-playbook', ['--version'])).stdout.split('\n')[0]);
  await fleet('up', `${hosts.length}`);
  for (const [tool, build] of Object.entries(builds)) {
    await build.configure({
      inventory: [join(lab, 'hosts.ini')],
      domains: ['corp.example'],
      ssh: { config: sshConfig },
    });
    workerPids[tool] = JSON.parse((await build.cli('up', '--detach', '--json')).stdout).pid;
  }
  const firsts = Object.keys(WORK).filter((name) => !WORK[name].after);
  const runs = [];
  for (let turn = 1; turn <= Number(options.rounds); turn++) {
    for (const first of firsts) {
      const names = [first, ...asked.filter((name) => WORK[name].after === first)];
      if (!names.some((name) => asked.includes(name))) continue;
      for (const tool of tools.filter((it) => it !== 'floor' || !WORK[first].twoWaves)) {
        if (runs.length > 0) await fleet('reset');
        for (const work of names) {
          await closeConnections();
          runs.push({ work, tool, ...(await measure(tool, WORK[work])), ...(await judge(tool, WORK[work])) });
          console.error(JSON.stringify(runs.at(-1), (_, value) => (typeof value === 'number' ? round(value) : value)));
        }
      }
    }
  }
  return runs;
}

console.log(`${hosts.length} hosts, ${PARALLEL} at a time, on ${hardware()}`);
const runs = await cleaningUp(takeTurns, async () => {
  await closeConnections();
  await fleet('down');
  for (const build of Object.values(builds)) await build.close();
});

const rows = Object.keys(WORK).flatMap((work) =>
  Object.keys(TOOLS).flatMap((tool) => {
    const own = runs.filter((it) => it.work === work && it.tool === tool);
    const keys = Object.keys(own[0] ?? {}).filter((key) => typeof own[0][key] === 'number');
    const medians = Object.fromEntries(keys.map((key) => [key, round(median(own.map((it) => it[key])), 2)]));
    return own.length > 0 ? [{ work, tool, spread: spread(own.map((it) => it.seconds)), ...medians }] : [];
  }),
);
console.log('Medians. controller (with worker and server), hosts and other are CPU seconds; other should be small.');
console.table(rows);
for (const { work, seconds } of rows.filter(({ tool }) => tool === 'wavelock')) {
  for (const other of rows.filter((it) => it.work === work && it.tool !== 'wavelock')) {
    const ratio = seconds / other.seconds;
    const { target } = WORK[work];
    const verdict = other.tool === 'ansible' ? `; target ${target}, ${ratio <= target ? 'met' : 'MISSED'}` : '';
    console.log(`${work}: ${round(ratio, 2)} times ${other.tool}${verdict}`);
    if (other.tool === 'ansible' && ratio > target) process.exitCode = 1;
  }
}
