// Two waves of N hosts each, sharing half of them, with real workflows and simulated hosts. The server has a real
// cluster's defaults, the records are in PostgreSQL, and one of two workers is killed on the way.
// Then one wave that waits for its window.
// npm run bench:scale -- [--hosts 1000,10000] [--waiting 10000], where 0 leaves that part out
// Needs root, to put the CLI ahead of the cluster. Exits 1 if a host is not patched once, or if a target is missed.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Postgres } from '../test/support/postgres.js';
import { cpuSeconds, median, peakMB, round, run, sum } from './support/processes.mjs';
import { cleaningUp, hardware, Project } from './support/project.mjs';
import { Server } from './support/server.mjs';
import { startWorker } from './support/simulated-fleet.mjs';
import { countWork, hostsBegun } from './support/simulated-hosts.mjs';

const PARALLEL = 20;
const STATUS_EVERY_MS = 10_000;
const WAITING_MS = 60_000;
/** Linux may share the cores by sessions first, and only then by a process's own priority. */
const RUN_AHEAD = 'echo -20 >/proc/self/autogroup; exec nice -n -20 "$@"';
const MOST = {
  longestHistory: 10_000,
  largestPayloadKB: 500,
  workerPeakMB: 1024,
  statusSlowestSeconds: 2,
};
const MOST_GROWTH = 1.5;

const sizesOf = (text) => text.split(',').map(Number).filter(Boolean);
const range = (from, to) => `srv[${String(from).padStart(5, '0')}:${String(to).padStart(5, '0')}]`;
const wave = (name, hosts, more) => ({
  name,
  hosts,
  patches: ['security'],
  reboot: 'if-needed',
  parallel: PARALLEL,
  ...more,
});

function summaryOf(calls) {
  const times = calls.map(({ seconds }) => seconds);
  return {
    calls: calls.length,
    median: round(median(times) ?? NaN, 2),
    slowest: round(Math.max(0, ...times), 2),
    tooSlow: times.filter((it) => it > MOST.statusSlowestSeconds).length,
    earlierState: calls.filter(({ isEarlier }) => isEarlier).length,
  };
}

function largestPayloadIn(value) {
  if (typeof value !== 'object' || value === null) return 0;
  return value.data instanceof Uint8Array
    ? value.data.length
    : Math.max(0, ...Object.values(value).map(largestPayloadIn));
}

class Trial {
  project = new Project();
  server = new Server();
  workers = [];
  /** What the worker that was killed had used. */
  lost = { cpuSeconds: 0, peakMB: 0 };

  constructor(size) {
    this.size = size;
    this.shared = Math.floor(size / 2);
    this.machines = 2 * size - this.shared;
  }

  async start() {
    const { project, size, shared, machines } = this;
    project.write('hosts.ini', `[a]\n${range(1, size)}\n[b]\n${range(size - shared + 1, machines)}\n`);
    const inTwoDays = (new Date().getUTCDay() + 2) % 7;
    const windows = { later: { cron: `0 12 * * ${inTwoDays}`, duration: '1h' } };
    await this.server.start(project.dir);
    this.client = this.server.client;
    this.postgres = await Postgres.create();
    project.env.RECORDS = await this.postgres.newDatabase();
    const temporal = { address: this.server.address };
    await project.configure({ temporal, database: { urlEnv: 'RECORDS' }, inventory: ['hosts.ini'], windows });
    while (this.workers.length < 2) this.workers.push(await startWorker(project));
  }

  /** Once a third of the hosts are patched. Another takes its place, as under a service manager. */
  async killWorker() {
    while (hostsBegun(this.project.dir) < this.machines / 3) await sleep(1000, undefined, { ref: false });
    const worker = this.workers.shift();
    this.lost = { cpuSeconds: cpuSeconds(worker.pid, true), peakMB: peakMB(worker.pid) };
    worker.kill('SIGKILL');
    console.error('A worker was killed.');
    this.workers.push(await startWorker(this.project));
  }

  async cost(work) {
    const read = () => [
      performance.now() / 1000,
      this.lost.cpuSeconds + sum(this.workers.map(({ pid }) => cpuSeconds(pid, true))),
      cpuSeconds(this.server.process.pid),
    ];
    const before = read();
    await work();
    const [seconds, worker, server] = read().map((value, index) => value - before[index]);
    return { seconds, worker, server };
  }

  /** An operator's CLI does not share its cores with the server and the workers, so it goes `ahead` of them here. */
  async status(name, { ahead }) {
    const { program, dir, env } = this.project;
    const command = ['-c', ahead ? RUN_AHEAD : 'exec "$@"', 'sh', process.execPath, program, 'wave', 'status', name];
    const { code, seconds, stdout, stderr } = await run('sh', command, { cwd: dir, env, detached: true });
    const isEarlier = stdout.includes('Its worker is busy or has stopped');
    const totals = /^Targets: (.*)/m.exec(stdout)?.[1] ?? stderr.trim();
    console.error(`${name}: ${totals} (${round(seconds)} s${ahead ? ', ahead' : ''}${isEarlier ? ', earlier' : ''})`);
    const hasEnded = /^Wave \w: succeeded/.test(stdout);
    return { ahead, hasEnded, isEarlier, seconds: code === 0 ? seconds : Infinity };
  }

  async runWaves() {
    const { project, client, machines } = this;
    const calls = [];
    let ended = false;
    let statusBytes = 0;
    const running = this.cost(() =>
      Promise.all([this.killWorker(), ...['a', 'b'].map((name) => project.wave('run', wave(name, name)))]),
    );
    const end = () => (ended = true);
    const ending = running.then(end, end);
    for (let turn = 0; ; turn++) {
      await Promise.race([ending, sleep(STATUS_EVERY_MS)]);
      if (ended) break;
      const name = 'ab'[turn % 2];
      for (const ahead of [true, false]) calls.push(await this.status(name, { ahead }));
      // This only samples the answer's size, and is refused while the task of the dead worker is open.
      const answer = await client.workflow
        .getHandle(`wave/${name}`)
        .query('status')
        .catch(() => '');
      statusBytes = Math.max(statusBytes, JSON.stringify(answer).length);
    }
    const { seconds, worker, server } = await running;
    const actions = sum(Object.values(await this.server.actions()));
    for (const name of 'ababab') calls.push(await this.status(name, { ahead: true }));
    assert.deepEqual(countWork(project.dir), { installedOnce: machines, wronglyRebooted: 0 });
    this.largestPayload = statusBytes;
    const perHost = (total) => round((1000 * total) / machines);
    return {
      seconds: round(seconds),
      msPerHost: perHost(seconds),
      workerCpuMsPerHost: perHost(worker),
      serverCpuMsPerHost: perHost(server),
      actionsPerHost: round(actions / machines),
      runningStatus: summaryOf(calls.filter((it) => it.ahead && !it.hasEnded)),
      endedStatus: summaryOf(calls.filter((it) => it.ahead && it.hasEnded)),
      statusSharingCores: summaryOf(calls.filter((it) => !it.ahead)),
      statusSlowestSeconds: summaryOf(calls.filter((it) => it.ahead)).slowest,
    };
  }

  async readBack() {
    const report = await this.project.cli('wave', 'report', 'b', '--json');
    const { targets, compliant } = JSON.parse(report.stdout);
    const full = targets.filter(({ outcome, packages }) => outcome.startsWith('installed') && packages.length === 100);
    const late = targets.filter(({ outcome }) => outcome === 'already-installed');
    assert.deepEqual([compliant, full.length + late.length], [true, this.size]);
    const reconcile = await this.project.cli('reconcile', 'a', 'b', '--json');
    const { duplicates, prevented, unread } = JSON.parse(reconcile.stdout);
    assert.deepEqual([duplicates, unread], [[], []]);
    return {
      reportSeconds: round(report.seconds),
      reconcileSeconds: round(reconcile.seconds),
      prevented: prevented.length,
    };
  }

  /** A history that is smaller than the largest payload so far cannot hold a larger one, and is not read. */
  async readHistories() {
    const runs = [];
    for await (const { workflowId, runId, type, historyLength, raw } of this.client.workflow.list({ pageSize: 1000 })) {
      runs.push({ workflowId, runId, type, historyLength, bytes: Number(raw.historySizeBytes) });
    }
    for (const { workflowId, runId, bytes } of runs.toSorted((a, b) => b.bytes - a.bytes)) {
      if (bytes > 0 && bytes < this.largestPayload) continue;
      const { events } = await this.client.workflow.getHandle(workflowId, runId).fetchHistory();
      this.largestPayload = Math.max(this.largestPayload, ...events.map(largestPayloadIn));
    }
    const files = [this.server.databaseFile, `${this.server.databaseFile}-wal`];
    return {
      longestHistory: runs.reduce((most, { historyLength }) => Math.max(most, historyLength), 0),
      largestPayloadKB: round(this.largestPayload / 1024),
      workflowsPerHost: round(runs.length / this.machines, 2),
      eventsPerHost: round(sum(runs.map(({ historyLength }) => historyLength)) / this.machines),
      databaseKBPerHost: round(sum(files.map((file) => statSync(file).size)) / 1024 / this.machines),
    };
  }

  /** The CPU of worker and server, in percent of one core, before and while a wave waits for its window. */
  async wait() {
    const percent = async () => {
      // The server indexes new workflows for a while after their start.
      while ((await this.cost(() => sleep(2000))).server > 0.2);
      const cost = await this.cost(() => sleep(WAITING_MS));
      return round((100 * (cost.worker + cost.server)) / cost.seconds, 2);
    };
    const handle = this.client.workflow.getHandle('wave/waiting');
    const idleCpuPercent = await percent();
    const start = await this.project.wave('start', wave('waiting', 'a', { window: 'later' }));
    while (!(await handle.query('status')).waiting.some(({ kind }) => kind === 'window')) await sleep(200);
    const before = (await handle.describe()).historyLength;
    const waitingCpuPercent = await percent();
    const waitingEvents = (await handle.describe()).historyLength - before;
    return { planAndClaimSeconds: round(start.seconds), idleCpuPercent, waitingCpuPercent, waitingEvents };
  }

  async close() {
    for (const worker of this.workers) if (worker.kill()) await once(worker, 'exit');
    await this.postgres?.close();
    await this.server.close();
    await this.project.close();
  }
}

/** Each on a server of its own, with an empty database. */
function inTrial(size, work) {
  const trial = new Trial(size);
  return cleaningUp(
    () => trial.start().then(() => work(trial)),
    () => trial.close(),
  );
}

export async function main(args) {
  const { values: options } = parseArgs({
    args,
    options: { hosts: { type: 'string', default: '1000,10000' }, waiting: { type: 'string', default: '10000' } },
  });
  console.log(`Simulated hosts, ${PARALLEL} at a time in each wave, on ${hardware()}`);
  const rows = [];
  for (const size of sizesOf(options.hosts)) {
    const row = await inTrial(size, async (trial) => {
      const timing = await trial.runWaves();
      console.error(JSON.stringify(timing));
      const figures = { ...timing, ...(await trial.readBack()), ...(await trial.readHistories()) };
      const memory = {
        workerPeakMB: round(Math.max(trial.lost.peakMB, ...trial.workers.map(({ pid }) => peakMB(pid))), 0),
        serverPeakMB: round(peakMB(trial.server.process.pid), 0),
      };
      return { machines: trial.machines, ...figures, ...memory };
    });
    console.log(`Two waves of ${size} hosts:`, row);
    rows.push(row);
  }
  for (const size of sizesOf(options.waiting))
    console.log(`A waiting wave of ${size} hosts:`, await inTrial(size, (trial) => trial.wait()));
  const missed = Object.keys(MOST).filter((key) => rows.some((row) => row[key] > MOST[key]));
  if (rows.some((row) => row.msPerHost > MOST_GROWTH * rows[0].msPerHost)) missed.push('the growth of msPerHost');
  for (const what of missed) console.log(`MISSED: ${what}`);
  return missed.length > 0 ? 1 : 0;
}
