// wavelock, plain ssh and Ansible take turns at the `security` upgrade of a real Debian system, each on a fresh copy.
// Needs root, what test/lab/machine/README.md lists, and ansible-playbook on PATH.
// npm run bench:machine -- [--rounds 5] [--tools wavelock,guarded,ssh,bare,ansible] [--checkout DIR] [--profile]
// Exits 1 if dpkg's log disagrees with the plan, or if a target is missed.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Container } from '../test/support/machines.js';
import { median, must, round, spread } from './support/processes.mjs';
import { cleaningUp, hardware, inRepo, Project } from './support/project.mjs';

/** What is timed, what it is compared with, and the most that their ratio may be. */
const TARGETS = [
  ['wavelock: plan, new index', 'ssh: plan, new index', 1.25],
  ['wavelock: plan', 'ssh: plan', 1.25],
  ['wavelock: wave', 'ssh: wave', 1.15],
  ['wavelock: wave', 'ansible: wave', 1],
  ['guarded: out of service', 'bare: install', 1.15],
];
const APT_GET = 'sudo DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l apt-get -qy --no-install-recommends';
const WAVE = { hosts: ['machine'], patches: ['security'], reboot: 'never' };
const SAFEGUARDS = {
  hooks: [{ before: 'date +%s.%N >before', health: 'true', after: 'date +%s.%N >after' }],
  limits: { one: { hosts: ['machine'], maxDown: 1 } },
};
/** Each call of these is noted with its start, its end and its last words. Every login of ours begins with sudo. */
const NOTE_CALLS = `for program in sudo apt-get apt-cache; do
  printf '%s\\n' '#!/bin/bash' "from=\\$EPOCHREALTIME; /usr/bin/$program \\"\\$@\\"; code=\\$?" \\
    "echo \\$from \\$EPOCHREALTIME $program \\"\\$*\\" >>/calls; exit \\$code" >/usr/local/bin/$program
  chmod 755 /usr/local/bin/$program
done; install -m 666 /dev/null /calls`;
/** The jobs of the first release do not get the login's proxy. */
const PROXY_FOR_APT = `. /etc/environment; echo "Acquire::http::Proxy \\"$http_proxy\\";" >/etc/apt/apt.conf.d/proxy`;

class Turn {
  constructor(machine, project, showsProfile) {
    Object.assign(this, { machine, project, showsProfile, results: {} });
  }

  ssh(command) {
    return must('ssh', ['-n', '-F', this.machine.sshConfig, 'ops@machine', command]);
  }

  async time(name, work) {
    await this.machine.sh(': >/calls; sync');
    const began = Date.now() / 1000;
    const result = await work();
    const seconds = Date.now() / 1000 - began;
    const calls = (await this.machine.lines('sort -n /calls')).map((line) => line.split(' '));
    const logins = calls.filter(([, , program]) => program === 'sudo').length;
    this.results[name] = { seconds, logins, aptRuns: calls.length - logins };
    for (const [from, to, ...words] of this.showsProfile ? calls : []) {
      const call = words.join(' ').replace(/ (-o \S+|--no-\S+)/g, '');
      console.error(`  at ${(from - began).toFixed(2)} s, for ${(to - from).toFixed(2)} s: ${call.slice(0, 80)}`);
    }
    console.error(`${name}: ${JSON.stringify(this.results[name])}`);
    return result;
  }

  async configure(config) {
    const { project, machine } = this;
    project.write('hosts.ini', 'machine ansible_user=ops\n');
    await project.configure({ inventory: ['hosts.ini'], ssh: { config: machine.sshConfig }, ...config });
    await project.cli('up', '--detach');
    // A worker in service has compiled its code long ago.
    project.write('warm.yaml', { name: 'warm', hosts: ['machine'], patches: ['base-files=1'] });
    await project.cli('wave', 'plan', 'warm.yaml');
  }

  /** So that the wave has a record to keep current. The release that had no records lacks the command. */
  async scan() {
    if (/\bscan\b/.test((await this.project.cli('hosts', '--help')).stdout)) await this.project.cli('hosts', 'scan');
  }
}

/** The first index is fetched whole. After it, a refresh finds nothing new. `pins` are what wavelock plans. */
const TOOLS = {
  async wavelock(turn) {
    await turn.configure({});
    const file = turn.project.write('w.yaml', { name: 'w', ...WAVE });
    for (const name of ['plan, new index', 'plan']) await turn.time(name, () => turn.project.cli('wave', 'plan', file));
    await turn.scan();
    await turn.time('wave', () => turn.project.cli('wave', 'run', file));
  },
  async guarded(turn) {
    await turn.configure(SAFEGUARDS);
    await turn.ssh(`${APT_GET} update`);
    await turn.scan();
    await turn.time('wave', () => turn.project.wave('run', { name: 'w', ...WAVE }));
    const [before, after] = ['before', 'after'].map((hook) => readFileSync(join(turn.project.dir, hook), 'utf8'));
    turn.results['out of service'] = { seconds: after - before };
  },
  async ssh(turn, pins) {
    for (const name of ['plan, new index', 'plan'])
      await turn.time(name, () => turn.ssh(`${APT_GET} update && ${APT_GET} -s upgrade`));
    await turn.time('wave', () => turn.ssh(`${APT_GET} update && ${APT_GET} install ${pins.join(' ')}`));
  },
  async bare(turn, pins) {
    await turn.ssh(`${APT_GET} update && ${APT_GET} --download-only install ${pins.join(' ')}`);
    await turn.time('install', () => turn.ssh(`${APT_GET} install ${pins.join(' ')}`));
  },
  async ansible(turn, pins) {
    await turn.ssh(`${APT_GET} update`);
    const settings = `ansible_user=ops ansible_become=true ansible_ssh_common_args='-F ${turn.machine.sshConfig}'`;
    const inventory = turn.project.write(
      'hosts.ini',
      `machine ansible_python_interpreter=/usr/bin/python3 ${settings}`,
    );
    const args = ['-i', inventory, '-e', `packages=${pins.join()}`, inRepo('bench/ansible/security.yml')];
    const own = { ANSIBLE_CONFIG: inRepo('bench/ansible/ansible.cfg'), ANSIBLE_SSH_CONTROL_PATH_DIR: turn.project.dir };
    await turn.time('wave', () => must('ansible-playbook', args, { env: { ...process.env, ...own } }));
  },
};

async function onFreshMachine({ checkout, profile }, work) {
  const turn = new Turn(await Container.up(), new Project(checkout), profile);
  return cleaningUp(
    async () => {
      await turn.machine.sh(`${NOTE_CALLS}; ${PROXY_FOR_APT}`);
      return work(turn);
    },
    () => turn.project.close().finally(() => turn.machine.close()),
  );
}

async function plannedPackages(turn) {
  await turn.configure({});
  const { stdout } = await turn.project.cli(
    'wave',
    'plan',
    '--json',
    turn.project.write('w.yaml', { name: 'w', ...WAVE }),
  );
  return JSON.parse(stdout).targets[0].packages;
}

export async function main(args) {
  const { values: options } = parseArgs({
    args,
    options: {
      rounds: { type: 'string', default: '5' },
      tools: { type: 'string', default: Object.keys(TOOLS).join() },
      checkout: { type: 'string' },
      profile: { type: 'boolean' },
    },
  });
  // Ansible needs Python on the host, so this has an image of its own.
  Object.assign(process.env, { MACHINE_CACHE: '/var/cache/wavelock-bench', MACHINE_PACKAGES: 'python3,python3-apt' });
  const packages = await onFreshMachine({}, plannedPackages);
  const pins = packages.map(({ name, to }) => `${name}=${to}`);
  const upgrades = packages.filter(({ from }) => from !== null).map(({ name, from, to }) => `${name} ${from} ${to}`);
  console.log(`${pins.length} packages, on ${hardware()}`);

  const turns = options.tools.split(',').map((tool) => ({ label: tool, tool }));
  const ours = turns.filter(({ tool }) => options.checkout && ['wavelock', 'guarded'].includes(tool));
  turns.push(...ours.map(({ tool }) => ({ label: `${tool} of the checkout`, tool, checkout: options.checkout })));
  const runs = {};
  for (let count = 0; count < Number(options.rounds); count++) {
    for (const { label, tool, checkout } of turns) {
      console.error(`-- ${label}`);
      await onFreshMachine({ checkout, profile: options.profile }, async (turn) => {
        await TOOLS[tool](turn, pins);
        const logged = await turn.machine.upgrades();
        // Another release may mean other packages by `security`.
        if (checkout) console.error(`It upgraded ${logged.length} packages.`);
        else assert.deepEqual(logged.sort(), upgrades.sort(), `dpkg's log disagrees with the plan after ${label}.`);
        for (const [name, result] of Object.entries(turn.results)) (runs[`${label}: ${name}`] ??= []).push(result);
      });
    }
  }

  const all = (name, key) => runs[name].map((run) => run[key]);
  console.table(
    Object.keys(runs).map((name) => ({
      name,
      seconds: spread(all(name, 'seconds'), 2),
      logins: median(all(name, 'logins')),
      aptRuns: median(all(name, 'aptRuns')),
    })),
  );
  let exitCode = 0;
  for (const [name, other, target] of TARGETS.filter(([name, other]) => runs[name] && runs[other])) {
    const ratio = median(all(name, 'seconds')) / median(all(other, 'seconds'));
    console.log(
      `${name} takes ${round(ratio, 2)} times ${other}; target ${target}, ${ratio > target ? 'MISSED' : 'met'}`,
    );
    if (ratio > target) exitCode = 1;
  }
  return exitCode;
}
