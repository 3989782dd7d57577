// Embedded Temporal and a worker, with a fleet of simulated hosts and the feeds of their CVEs.
import assert from 'node:assert/strict';
import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { EXPLOITED, osvRecords } from './made-up-fleet.mjs';
import { freePorts, inRepo } from './project.mjs';

export async function startWorker(project) {
  const log = join(project.dir, 'worker.log');
  const stdio = ['ignore', 'ignore', openSync(log, 'a'), 'ipc'];
  // In a session of its own, as with `up --detach`, which matters to how Linux shares out the cores.
  const settings = { cwd: project.dir, env: project.env, stdio, detached: true };
  const worker = fork(inRepo('bench/support/simulated-worker.mjs'), settings);
  await Promise.race([once(worker, 'message'), once(worker, 'exit')]);
  assert.equal(worker.exitCode, null, readFileSync(log, 'utf8'));
  return worker;
}

/** Gives the worker's process. */
export async function startFleet(project, size, config = {}) {
  project.write('hosts.ini', `srv[00001:${String(size).padStart(5, '0')}]\n`);
  mkdirSync(join(project.dir, 'osv'));
  for (const record of osvRecords()) project.write(`osv/${record.id}.json`, JSON.stringify(record));
  project.write('kev.json', JSON.stringify({ vulnerabilities: [{ cveID: EXPLOITED }] }));
  await project.configure({ inventory: ['hosts.ini'], advisories: { osv: 'osv', kev: 'kev.json' }, ...config });
  const worker = await startWorker(project);
  await project.cli('advisories', 'sync');
  return worker;
}

/** Gives the console's process, and the link that signs in. */
export async function startConsole(project) {
  const args = [inRepo('dist/cli/main.js'), 'console', '--listen', `127.0.0.1:${(await freePorts()).port}`];
  const child = spawn(process.execPath, args, {
    cwd: project.dir,
    env: project.env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let link;
  for await (const line of createInterface(child.stderr)) if ((link = /The console is at (\S+)/.exec(line)?.[1])) break;
  assert.ok(link, 'The console ended.');
  child.stderr.resume();
  return { child, link };
}
