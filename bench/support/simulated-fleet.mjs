// Embedded Temporal and a worker, with a fleet of simulated hosts and the feeds of their CVEs.
import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EXPLOITED, osvRecords } from './made-up-fleet.mjs';
import { inRepo } from './project.mjs';

/** Gives the worker's process. */
export async function startFleet(project, size, config = {}) {
  project.write('hosts.ini', `srv[00001:${String(size).padStart(5, '0')}]\n`);
  mkdirSync(join(project.dir, 'osv'));
  for (const record of osvRecords()) project.write(`osv/${record.id}.json`, JSON.stringify(record));
  project.write('kev.json', JSON.stringify({ vulnerabilities: [{ cveID: EXPLOITED }] }));
  await project.configure({ inventory: ['hosts.ini'], advisories: { osv: 'osv', kev: 'kev.json' }, ...config });
  const log = join(project.dir, 'worker.log');
  const stdio = ['ignore', 'ignore', openSync(log, 'w'), 'ipc'];
  const settings = { cwd: project.dir, env: project.env, stdio, detached: true };
  const worker = fork(inRepo('bench/support/simulated-worker.mjs'), settings);
  await Promise.race([once(worker, 'message'), once(worker, 'exit')]);
  assert.equal(worker.exitCode, null, readFileSync(log, 'utf8'));
  await project.cli('advisories', 'sync');
  return worker;
}
