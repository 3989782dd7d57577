// The console's routes over simulated hosts that are scanned, with one wave on all of them that waits after its canaries.
//   npm run bench:console -- [--hosts 10000]
// Exits 1 if an answer is wrong, or if a target is missed.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { requestOf } from '../dist/console/routes.js';
import { EXPLOITED } from './support/made-up-fleet.mjs';
import { cpuSeconds, median, peakMB, round } from './support/processes.mjs';
import { cleaningUp, hardware, Project } from './support/project.mjs';
import { startConsole, startFleet } from './support/simulated-fleet.mjs';

const CANARIES = 20;
const RUNS = 5;
const POLL_MS = 2000;
const WATCHING_MS = 20_000;
const PAGES = 50;
const MOST_MS = 300;
/** Of the CPU time that Temporal and the worker spend, from one open page to many. */
const MOST_GROWTH = 2;

const { values: options } = parseArgs({ options: { hosts: { type: 'string', default: '10000' } } });
const size = Number(options.hosts);
const name = { name: 'all' };
const WAVE_PAGE = [
  ['status', {}, {}],
  ['wave', name, {}],
  ['waveHosts', name, { q: '77' }],
  ['waveDetails', name, {}],
  ['review', name, { ring: 2 }],
];
const VIEWS = [
  ...WAVE_PAGE,
  ['now', {}, {}],
  ['hosts', {}, { q: '77', show: 'behind' }],
  ['host', { host: 'srv00077' }, {}],
  ['exposed', { id: EXPLOITED }, {}],
];

const project = new Project();
let served;
let cookie;

async function call(route, params, input) {
  const [path, init] = requestOf(route, params, input);
  const began = performance.now();
  const response = await fetch(new URL(path, served.link), {
    ...init,
    headers: { ...init.headers, cookie },
  });
  const text = await response.text();
  assert.equal(response.status, 200, `${route}: ${text}`);
  return { ms: performance.now() - began, kB: text.length / 1000, json: JSON.parse(text) };
}

async function until(route, params, fits) {
  for (; ; await sleep(POLL_MS)) {
    const { json } = await call(route, params, {});
    if (fits(json)) return json;
  }
}

async function restartConsole() {
  await stopConsole();
  served = await startConsole(project);
  const { headers } = await fetch(served.link, { redirect: 'manual' });
  cookie = headers.getSetCookie().at(-1).split(';')[0];
}

async function stopConsole() {
  if (served?.child.kill()) await once(served.child, 'exit');
}

async function prepare() {
  mkdirSync(join(project.dir, 'waves'));
  const rings = [{ size: CANARIES }, { approveBefore: true }];
  project.write('waves/all.yaml', { ...name, hosts: 'all', patches: ['security'], reboot: 'if-needed', rings });
  const worker = await startFleet(project, size, { waves: 'waves' });
  await project.cli('hosts', 'scan');
  return worker;
}

async function startWave() {
  const began = performance.now();
  const plan = (await call('planWave', {}, { requestId: randomUUID(), file: 'all.yaml' })).json;
  const { summary, error } = await until('plan', plan, ({ state }) => state !== 'planning');
  assert.equal(summary?.hosts, size, error?.message);
  const planSeconds = round((performance.now() - began) / 1000);
  const { ms } = await call('startPlan', plan, { requestId: randomUUID() });
  const { ringList, status, reason } = await until('wave', name, ({ status }) => status !== 'running');
  assert.equal(status, 'awaiting-approval', reason);
  assert.deepEqual(
    ringList.map(({ hostsDone }) => hostsDone),
    [CANARIES, 0],
  );
  console.log(
    JSON.stringify({
      hosts: size,
      planSeconds,
      startSeconds: round(ms / 1000),
      consolePeakMB: Math.round(peakMB(served.child.pid)),
    }),
  );
}

/** The CPU seconds of Temporal and the worker, while that many copies of the wave's page are open. */
async function costOf(pages, worker) {
  const spent = () => cpuSeconds(worker.pid) + cpuSeconds(project.serverPid);
  const before = spent();
  const end = Date.now() + WATCHING_MS;
  const watch = async (view) => {
    for (await sleep(Math.random() * POLL_MS); Date.now() < end; await sleep(POLL_MS)) await call(...view);
  };
  await Promise.all(Array.from({ length: pages }, () => WAVE_PAGE.map(watch)).flat());
  return round(spent() - before, 2);
}

async function measure() {
  const worker = await prepare();
  await restartConsole();
  await startWave();
  // So that each first answer is read from Temporal.
  await restartConsole();
  const missed = [];
  for (const view of VIEWS) {
    const first = await call(...view);
    const later = [];
    while (later.length < RUNS) later.push((await call(...view)).ms);
    const laterMs = Math.round(median(later));
    console.log(JSON.stringify({ route: view[0], firstMs: Math.round(first.ms), laterMs, kB: round(first.kB) }));
    if (laterMs > MOST_MS) missed.push(`${view[0]} is over ${MOST_MS} ms`);
  }
  assert.equal((await call('hosts', {}, {})).json.total, size);
  const onePage = await costOf(1, worker);
  const manyPages = await costOf(PAGES, worker);
  console.log(JSON.stringify({ onePage, manyPages, consolePeakMB: Math.round(peakMB(served.child.pid)) }));
  return manyPages > MOST_GROWTH * onePage ? [...missed, `${PAGES} pages cost over ${MOST_GROWTH} times one`] : missed;
}

console.log(hardware());
const missed = await cleaningUp(measure, () => stopConsole().then(() => project.close()));
console.log(missed.length > 0 ? `Missed: ${missed.join('; ')}.` : 'Every target is met.');
process.exitCode = missed.length > 0 ? 1 : 0;
