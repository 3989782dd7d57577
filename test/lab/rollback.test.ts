// `wave rollback` on real hosts, judged by the witness.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Wavelock } from '../../src/index.js';
import { waveQuestion } from '../../src/patching/rules/audit.js';
import { lookUp } from '../../src/records/client.js';
import { events, installing, Lab, range, srv } from '../support/lab.js';
import { until } from '../support/project.js';
import { GATED, outcomes } from '../support/waves.js';

let lab: Lab;
let client: Wavelock;
beforeAll(async () => {
  lab = await Lab.create(10, 'apt', ({ fleet }) => {
    const note = (what: string) =>
      `echo "$(date +%s.%N) $WAVELOCK_HOST ${what} - - 0" >>${join(fleet.dir, 'witness.log')}`;
    return {
      database: { file: 'records.db' },
      hooks: [{ hosts: range(1, 2), before: note('before'), after: note('after') }],
      limits: { pair: { hosts: range(7, 8), maxDown: 1, last: { check: 'test -e /opt/primary' } } },
      commandPatches: { fix: { check: 'test -e /opt/fix', install: 'touch /opt/fix' } },
    };
  });
  client = new Wavelock(lab.site.client, 'wavelock');
});
afterAll(() => lab.close());

const has = (text: string) => expect.stringContaining(text);
const rollBack = (...args: string[]) => lab.site.cli('wave', 'rollback', ...args);
/** The versions of a package whose install script has run on a host, in order. */
const scriptsRun = (host: string, name: string) =>
  [
    ...readFileSync(join(lab.fleet.dir, 'witness.log'), 'utf8').matchAll(
      new RegExp(`${host} start ${name} (\\S+)`, 'g'),
    ),
  ].map(([, version]) => version);

describe.concurrent('a rollback', () => {
  test('is a wave with hooks and a reboot, goes back once however often it is asked for, and is no duplicate', async () => {
    const hosts = range(1, 2);
    const wave = { hosts, patches: ['security'], reboot: 'if-needed' };
    await lab.finish({ ...wave, name: 'jan' });

    const dryRun = await rollBack('jan', '--dry-run');
    expect(dryRun.json.targets).toMatchObject(
      hosts.map((host) => ({ host, action: 'roll-back', expectsReboot: true })),
    );
    expect(scriptsRun(srv(1), 'lab-kernel')).toEqual(['1.1']);

    const first = await rollBack('jan', '--hosts', srv(1), '--reason', 'it crashes');
    expect(first).toMatchObject({
      code: 0,
      stderr: has('lab-kernel 1.1 -> 1.0'),
      json: { wave: 'jan-rollback', rollbackOf: 'jan', compliant: true, decisions: [{ reason: 'it crashes' }] },
    });
    expect(scriptsRun(srv(2), 'lab-kernel')).toEqual(['1.1']);

    const names = await Promise.all([client.rollBackWave('jan'), client.rollBackWave('jan')]);
    expect(names.toSorted()).toEqual(['jan-rollback-2', 'jan-rollback-3']);
    for (const name of names) {
      const report = await client.waitForWave(name);
      expect(report.compliant, JSON.stringify(report)).toBe(true);
    }
    for (const host of hosts) {
      expect(scriptsRun(host, 'lab-kernel')).toEqual(['1.1', '1.0']);
      const steps = events(lab.fleet, [host]).filter(({ event }) => ['before', 'reboot', 'after'].includes(event));
      expect(steps.map(({ event }) => event).join(' ')).toBe('before reboot after before reboot after');
    }

    const later = await lab.finish({ ...wave, name: 'feb' });
    expect(later.targets[0].excluded).toContainEqual({ name: 'lab-quick2', version: '1.1', reason: has('jan') });
    await lab.finish({ name: 'again', hosts: srv(1), patches: ['lab-quick2=1.1'] });
    // That install was not jan's.
    const last = await rollBack('jan');
    expect(last).toMatchObject({ code: 1, json: { compliant: false } });
    expect(last.json.targets[0].held).toMatchObject([{ name: 'lab-quick2', held: 'changed' }]);
    expect(scriptsRun(srv(1), 'lab-quick2')).toEqual(['1.1', '1.0', '1.1']);
    expect(scriptsRun(srv(2), 'lab-quick2')).toEqual(['1.1', '1.0']);
    expect(await lab.api.reconcile({ waves: ['jan', 'jan-rollback', ...names, 'again'] })).toMatchObject({
      duplicates: [],
      repeatedReboots: [],
    });
    expect((await rollBack('jan-rollback')).json.error.message).toMatch(/is itself a rollback/);
  });

  test('leaves a command patch and a held package, is not done then, and a retry goes on', async () => {
    const host = srv(3);
    await lab.finish({ name: 'mixed', hosts: host, patches: ['fix', 'lab-quick', 'lab-quick4'] });
    await lab.fleet.ssh(host, 'apt-mark hold lab-quick4');
    const { code, stderr, json } = await rollBack('mixed');
    expect(stderr).toMatch(/Stays:\n.*lab-quick4 is held.*\n.*fix stays/);
    expect({ code, ...json }).toMatchObject({ code: 1, compliant: false, totals: { deferred: 2 } });

    await lab.fleet.ssh(host, 'apt-mark unhold lab-quick4; rm /opt/fix');
    const retried = (await lab.site.cli('wave', 'retry', 'mixed-rollback')).json;
    expect(retried).toMatchObject({
      compliant: false,
      targets: [
        { outcome: 'installed', packages: [{ name: 'lab-quick' }, { name: 'lab-quick4' }] },
        { patch: 'rollback/mixed/fix', outcome: 'deferred' },
      ],
    });
    for (const name of ['lab-quick', 'lab-quick4']) expect(scriptsRun(host, name)).toEqual(['1.1', '1.0']);
    expect(await lab.fleet.ssh(host, 'ls /opt')).not.toContain('fix');
  });

  test('waits for a terminated wave to leave the host, and undoes what that wave never heard of', async () => {
    const host = srv(4);
    await lab.fleet.knob(`slow-seconds.${host}`, 600);
    await lab.start({ name: 'cut', hosts: host, patches: ['lab-slow'] });
    await installing(lab.fleet, host);
    expect(await rollBack('cut')).toMatchObject({ code: 3, json: { error: { message: has('is still running') } } });
    await lab.terminate('cut');
    await expect(client.rollBackWave('cut')).rejects.toThrow(`still at work on ${host}`);

    await until(() => lab.fleet.ssh(host, `kill $(pgrep -fx 'sleep 600') && echo ended`).catch(() => ''));
    await lab.site.client.workflow.getHandle(`host/${host}`).result();
    // As from Temporal's own CLI.
    const args = [{ name: 'undo-cut', rollback: { of: 'cut' } }];
    await lab.site.client.workflow.execute('wave', { workflowId: 'by-hand', taskQueue: 'wavelock', args });
    expect(scriptsRun(host, 'lab-slow')).toEqual(['1.1', '1.0']);
  });

  test('undoes what its wave inherited, and not what that wave found in place', async () => {
    await lab.finish({ name: 'early', hosts: srv(6), patches: ['lab-quick'] });
    await lab.start({ name: 'owner', hosts: srv(5), patches: ['lab-quick'], ...GATED });
    await lab.start({ name: 'follower', hosts: range(5, 6), patches: ['lab-quick'] });
    await lab.approveTogether('owner');
    expect(outcomes(await lab.end('follower'))).toEqual({ srv005: 'installed-by-other', srv006: 'already-installed' });

    await lab.end('owner');
    expect((await client.planRollback('owner')).warnings).toEqual([has('Wave follower left some of this')]);

    const report = await client.waitForWave(await client.rollBackWave('follower'));
    const rolledBack = [{ by: 'follower-rollback', hosts: ['srv005'] }];
    expect(await lab.api.report('owner')).toMatchObject({ compliant: false, rolledBack });
    expect(await lab.api.report('early')).toMatchObject({ compliant: true });
    expect((await lab.ok('wave', 'list')).waves).toContainEqual(
      expect.objectContaining({ wave: 'owner', compliant: false }),
    );
    expect(await lookUp(client, waveQuestion, { wave: 'owner' })).toMatchObject({ rolledBack });
    expect((await client.hostHistory(srv(5))).events).toMatchObject([
      { event: 'rollback', wave: 'follower-rollback', packages: [{ name: 'lab-quick', from: '1.1', to: '1.0' }] },
      { event: 'install', wave: 'owner', packages: [{ name: 'lab-quick', from: '1.0', to: '1.1' }] },
    ]);
    await expect(lab.api.retry('owner')).rejects.toThrow('rolled back by follower-rollback');
    expect(outcomes(report)).toEqual({ srv005: 'installed' });
    expect(report.warnings).toEqual([has('Wave owner installed some of this')]);
    expect(range(5, 6).map((host) => scriptsRun(host, 'lab-quick'))).toEqual([['1.1', '1.0'], ['1.1']]);
    await expect(client.planRollback('follower', { hosts: srv(6) })).rejects.toThrow('changed nothing on these hosts');
  });

  test('leaves no retry a result that it has undone', async () => {
    const [undone, off] = range(9, 10);
    await lab.fleet.stop(off);
    for (const name of ['brought', 'found'])
      await lab.finish({ name, hosts: [undone, off], patches: ['lab-quick'], maxUnreachable: 1 });
    expect((await rollBack('brought', '--hosts', undone)).code).toBe(0);
    await lab.fleet.start(off);
    expect((await lab.site.cli('wave', 'retry', 'brought')).json.error.message).toMatch(
      /rolled back by brought-rollback/,
    );
    const { json: report } = await lab.site.cli('wave', 'retry', 'found');
    expect([report.compliant, outcomes(report)]).toEqual([false, { [undone]: 'deferred', [off]: 'installed' }]);
    expect(scriptsRun(undone, 'lab-quick')).toEqual(['1.1', '1.0']);
  });

  test('takes the primary last, although the role has moved into the first ring', async () => {
    await lab.finish({ name: 'ringed', hosts: range(7, 8), patches: ['lab-quick=1.1'], rings: [{ hosts: srv(7) }] });
    await lab.fleet.ssh(srv(7), 'touch /opt/primary');
    expect((await client.waitForWave(await client.rollBackWave('ringed'))).compliant).toBe(true);
    const installs = events(lab.fleet, range(7, 8)).filter(({ event }) => event === 'start');
    expect(installs.map(({ host }) => host)).toEqual([7, 8, 8, 7].map(srv));
  });
});
