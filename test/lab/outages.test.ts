// The worker, the server or a workflow dies in the middle of an install. Each test has a server of its own.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LONGEST_PAUSE_MS } from '../../src/patching/visit/patience.js';
import { Fleet } from '../support/fleet.js';
import { configFor, installing, Lab, witnessed } from '../support/lab.js';
import { freePort, Project } from '../support/project.js';

let fleet: Fleet;
const projects: Project[] = [];
beforeAll(async () => {
  fleet = await Fleet.up(3);
  await fleet.knob('slow-seconds', 6);
});
afterAll(async () => {
  for (const project of projects) await project.text('down').then(() => project.close());
  await fleet.down();
});

async function embedded(more = {}) {
  const project = new Project();
  projects.push(project);
  project.write('wavelock.yaml', {
    ...configFor(fleet),
    embedded: { port: await freePort(), uiPort: await freePort() },
    ...more,
  });
  return project;
}

describe.concurrent('during a slow install', () => {
  test('the worker is killed and stays away for several leases: one install, and no claim is stolen', async () => {
    const project = await embedded();
    const wave = { hosts: ['srv001', 'srv002'], patches: ['lab-slow'], parallel: 1, lease: '1s' };
    const first = await project.cli(
      'wave',
      'start',
      project.write('a.yaml', { name: 'a', ...wave, rings: [{ approveBefore: true }] }),
    );
    expect(first.stderr).toContain('Starting embedded Temporal');
    await project.cli('wave', 'start', project.write('b.yaml', { name: 'b', ...wave }));
    const { pid } = (await project.cli('up', '--detach')).json;
    await project.cli('wave', 'approve', 'a');
    await installing(fleet, 'srv001');
    process.kill(pid, 'SIGKILL');
    await sleep(4000);

    expect((await project.cli('wave', 'watch', 'b')).json).toMatchObject({
      totals: { 'installed-by-other': 2 },
      steals: [],
    });
    expect((await project.cli('wave', 'watch', 'a')).json).toMatchObject({
      status: 'succeeded',
      totals: { installed: 2 },
    });
    expect(await witnessed(fleet, ['srv001', 'srv002'])).toEqual({ installs: 2, reboots: 0 });
  });

  test('the server is killed under a watching CLI, for a user with sudo: one install', async () => {
    const project = await embedded({ inventory: ['hosts.ini'], ssh: { ...configFor(fleet).ssh, user: 'lab' } });
    project.write('hosts.ini', 'srv003\n');
    const run = project.cli(
      'wave',
      'run',
      project.write('c.yaml', { name: 'c', hosts: ['srv003'], patches: ['lab-slow'] }),
    );
    await installing(fleet, 'srv003');
    process.kill(JSON.parse(readFileSync(join(project.dir, '.wavelock/server.json'), 'utf8')).pid, 'SIGKILL');
    expect(await run).toMatchObject({ code: 0, json: { totals: { installed: 1 } } });
    expect(await witnessed(fleet, ['srv003'])).toEqual({ installs: 1, reboots: 0 });
  });

  test('a visit that is terminated while its host is off does not start its job again', async ({ onTestFinished }) => {
    const lab = await Lab.create(1, 'apt');
    onTestFinished(() => lab.close());
    await lab.fleet.knob('slow-seconds', 60);
    await lab.start({ name: 'd', hosts: ['srv001'], patches: ['lab-slow'] });
    await installing(lab.fleet, 'srv001');
    await lab.fleet.stop('srv001');
    for (const id of ['wave/d', 'host/srv001']) await lab.site.client.workflow.getHandle(id).terminate();
    await lab.fleet.knob('slow-seconds', 0);
    // A call that was on its way must not meet the host.
    await sleep(2000);
    await lab.fleet.start('srv001');
    await sleep(LONGEST_PAUSE_MS + 1000);
    const journal = await lab.fleet.ssh('srv001', 'cat /var/lib/wavelock/journal');
    expect(journal.match(/"event":"\w+"/g)).toEqual(['"event":"attempt"', '"event":"install"']);

    const next = await lab.finish({ name: 'e', hosts: ['srv001'], patches: ['lab-slow'], onClaimed: 'take-over' });
    expect(next).toMatchObject({ compliant: true, totals: { installed: 1 } });
  });
});
