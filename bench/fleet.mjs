// Scans simulated hosts into SQLite on embedded Temporal, and times the commands that read them, from start to exit.
//   npm run bench:fleet -- [--hosts 1000,10000]
// Exits 1 if an answer is wrong, or if a target is missed.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { EXPLOITED, hostNumbered } from './support/made-up-fleet.mjs';
import { cpuSeconds, median, peakMB, round, sum } from './support/processes.mjs';
import { cleaningUp, hardware, Project } from './support/project.mjs';
import { startFleet } from './support/simulated-fleet.mjs';

const RUNS = 3;
const MOST_SECONDS = 3;
/** Of the cost for each host, from the smallest fleet to the largest. */
const MOST_GROWTH = 1.5;
const COMMANDS = {
  updates: ['hosts', 'updates'],
  updatesJson: ['hosts', 'updates', '--json'],
  exposed: ['hosts', 'exposed', EXPLOITED],
  exposedJson: ['hosts', 'exposed', EXPLOITED, '--json'],
};

const { values: options } = parseArgs({ options: { hosts: { type: 'string', default: '1000,10000' } } });

/** Against what the hosts were made to have. Gives the number of pending updates. */
function check(size, answers) {
  const made = Array.from({ length: size }, (_, place) => hostNumbered(place + 1).updates);
  const exposed = made.filter((updates) => updates.some(({ name }) => name === 'libexample0-common')).length;
  const { hosts } = JSON.parse(answers.updatesJson);
  assert.equal(hosts.length, size);
  for (const { host, updates } of hosts) assert.equal(updates.length, made[Number(host.slice(3)) - 1].length);
  assert.equal(hosts.findLastIndex(({ updates }) => updates[0]?.exploited) + 1, exposed);
  const states = JSON.parse(answers.exposedJson).hosts.map(({ state }) => state);
  const count = (state) => states.filter((it) => it === state).length;
  assert.deepEqual([count('fix-available'), count('fixed')], [exposed, size - exposed]);
  return sum(made.map(({ length }) => length));
}

async function measure(project, size) {
  const worker = await startFleet(project, size);
  const row = { hosts: size, scanSeconds: round((await project.cli('hosts', 'scan')).seconds) };
  const answers = {};
  const cpuBefore = cpuSeconds(worker.pid, true);
  for (const [name, args] of Object.entries(COMMANDS)) {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const { code, stdout, stderr, seconds } = await project.attempt(...args);
      assert.equal(code, name.startsWith('exposed') ? 1 : 0, stderr);
      answers[name] = stdout;
      times.push(seconds);
    }
    row[`${name}Seconds`] = round(median(times), 2);
  }
  row.workerCpuPerAnswer = round((cpuSeconds(worker.pid, true) - cpuBefore) / RUNS / Object.keys(COMMANDS).length, 2);
  row.csvSeconds = round((await project.cli('hosts', 'updates', '--csv', 'updates.csv')).seconds, 2);
  const bytesOf = (file) => statSync(join(project.dir, '.wavelock', file), { throwIfNoEntry: false })?.size ?? 0;
  const databaseMB = round((bytesOf('records.db') + bytesOf('records.db-wal')) / 1e6);
  const jsonMB = round(answers.updatesJson.length / 1e6);
  return { ...row, pending: check(size, answers), jsonMB, databaseMB, workerPeakMB: Math.round(peakMB(worker.pid)) };
}

function missedTargets(rows) {
  const first = rows[0];
  const last = rows.at(-1);
  const times = Object.keys(COMMANDS).map((name) => `${name}Seconds`);
  const growth = (key) => last[key] / last.hosts / (first[key] / first.hosts);
  return [
    ...times.filter((key) => last[key] > MOST_SECONDS).map((key) => `${key} is over ${MOST_SECONDS}`),
    ...[...times, 'scanSeconds', 'databaseMB', 'workerPeakMB']
      .filter((key) => growth(key) > MOST_GROWTH)
      .map((key) => `${key} grows ${round(growth(key))} times as fast as the fleet`),
  ];
}

console.log(hardware());
const rows = [];
for (const size of options.hosts.split(',').map(Number)) {
  const project = new Project();
  rows.push(
    await cleaningUp(
      () => measure(project, size),
      () => project.close(),
    ),
  );
  console.log(JSON.stringify(rows.at(-1)));
}
const missed = missedTargets(rows);
console.log(missed.length > 0 ? `Missed: ${missed.join('; ')}.` : 'Every target is met.');
process.exitCode = missed.length > 0 ? 1 : 0;
