// Counts what Temporal Cloud would bill, on a real server with practice hosts. The trials mostly wait, so they run at once.
// npm run bench:actions -- [--hosts 20] [--seconds 300] [--checkout DIR]
// Exits 1 if a target is missed.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { round, sum } from './support/processes.mjs';
import { cleaningUp, Project } from './support/project.mjs';
import { Server } from './support/server.mjs';

const DAY_SECONDS = 86_400;
const CALENDAR_READINGS_A_DAY = 96;
const MOST = { host: 30, watch: 3000 };

const { values: options } = parseArgs({
  options: {
    hosts: { type: 'string', default: '20' },
    seconds: { type: 'string', default: '300' },
    checkout: { type: 'string' },
  },
});
const size = Number(options.hosts);
const seconds = Number(options.seconds);
const hosts = Array.from({ length: size }, (_, index) => `srv${index + 1}`);
const SAFEGUARDS = {
  hooks: [{ before: 'true', health: 'true', after: 'true' }],
  limits: { all: { hosts, maxDown: size } },
};

class Trial {
  project = new Project(options.checkout);
  server = new Server();
  started = [];

  async start(config, reboot = false) {
    const { project, server } = this;
    await server.start(project.dir);
    for (const host of hosts) mkdirSync(join(project.dir, host));
    project.write(
      'hosts.ini',
      hosts.map((host) => `${host} ansible_connection=local wavelock_folder=${host}\n`).join(''),
    );
    await project.configure({
      temporal: { address: server.address },
      inventory: ['hosts.ini'],
      commandPatches: { slow: { check: 'test -e done', install: `sleep ${seconds}; touch done`, reboot } },
      // The release that had no records refuses this key.
      ...(!options.checkout && { database: { file: 'records.db' } }),
      ...config,
    });
    await this.run(/Worker is polling/, 'worker');
    if (!options.checkout) await project.cli('hosts', 'scan');
  }

  /** Returns once the command has said that, and leaves it running. */
  async run(words, ...args) {
    const { program, dir, env } = this.project;
    const child = spawn(process.execPath, [program, ...args], { cwd: dir, env, stdio: ['ignore', 'ignore', 'pipe'] });
    this.started.push(child);
    let said = '';
    child.stderr.on('data', (text) => (said += text));
    while (!words.test(said)) {
      assert.equal(child.exitCode, null, said);
      await sleep(100);
    }
  }

  /** The Actions of `work` by their type, each multiplied by `factor`. */
  async count(factor, work) {
    const before = await this.server.actions();
    await work();
    const all = Object.entries(await this.server.actions()).map(([type, count]) => [
      type,
      round(factor * (count - (before[type] ?? 0))),
    ]);
    return Object.fromEntries(all.filter(([, count]) => count > 0));
  }

  /** Nobody watches it, since a watcher's cost does not grow with the hosts. */
  countWave() {
    return this.count(1 / size, async () => {
      await this.project.wave('start', { name: 'w', hosts, patches: ['slow'], reboot: 'if-needed', parallel: size });
      const { compliant, totals } = await this.server.client.workflow.getHandle('wave/w').result();
      assert.deepEqual([compliant, totals.installed], [true, size]);
    });
  }

  async close() {
    for (const child of this.started) if (child.kill()) await once(child, 'exit');
    await this.server.close();
    await this.project.close();
  }
}

const TRIALS = {
  async host(trial) {
    await trial.start({});
    return trial.countWave();
  },
  async 'host with hooks, a limit and a reboot'(trial) {
    await trial.start(SAFEGUARDS, true);
    return trial.countWave();
  },
  async watch(trial) {
    const inTwoDays = (new Date().getUTCDay() + 2) % 7;
    await trial.start({ windows: { later: { cron: `0 12 * * ${inTwoDays}`, duration: '1h' } } });
    await trial.project.wave('start', { name: 'w', hosts, patches: ['slow'], window: 'later' });
    await trial.run(/later/, 'wave', 'watch', 'w');
    const counted = await trial.count(DAY_SECONDS / seconds, () => sleep(1000 * seconds));
    // They fall outside so short a trial. Each takes a timer and a local activity, and makes the watcher ask again.
    return { ...counted, 'calendar readings, worked out': 3 * CALENDAR_READINGS_A_DAY };
  },
};

console.log(
  `Actions for each of ${size} hosts that take ${seconds} s, and for a day of "wave watch" on a waiting wave`,
);
const trials = Object.keys(TRIALS).map(() => new Trial());
const results = await cleaningUp(
  () => Promise.all(Object.values(TRIALS).map((work, place) => work(trials[place]))),
  () => Promise.all(trials.map((trial) => trial.close())),
);
for (const [place, name] of Object.keys(TRIALS).entries()) {
  const total = round(sum(Object.values(results[place])));
  const isMissed = total > MOST[name];
  const verdict = name in MOST ? `; target ${MOST[name]}, ${isMissed ? 'MISSED' : 'met'}` : '';
  console.log(`${name}: ${total}${verdict}`, results[place]);
  if (isMissed) process.exitCode = 1;
}
