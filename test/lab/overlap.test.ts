// Overlapping waves on real hosts. Each test has hosts of its own.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { events, addressesOf, installing, Lab, range, srv, witnessed } from '../support/lab.js';
import { until } from '../support/project.js';
import { hostIn, GATED, NEXT_WEEK, nonZero, outcomes } from '../support/waves.js';

let lab: Lab;
const KERNEL = { patches: ['lab-kernel=1.1'], reboot: 'if-needed' };
const asset = (host: string) => `AST-0${host.slice(3)}`;
/** By full name and by asset ID in turn. */
const otherNames = (hosts: string[]) => hosts.map((host, index) => (index % 2 ? asset(host) : `${host}.corp.example`));

beforeAll(async () => {
  lab = await Lab.create(47, 'apt', ({ fleet, site }) => {
    site.write(
      'assets.csv',
      `Name,Asset Tag\n${range(1, 24)
        .map((host) => `${host},${asset(host)}\n`)
        .join('')}`,
    );
    // A route that no inventory can see through leads to srv030 under another name.
    const config = join(fleet.dir, 'ssh_config');
    const address = addressesOf(fleet).srv030;
    site.write(
      'ssh_config',
      `Host twin\n  HostName ${address}\n  ProxyCommand ${process.execPath} ${site.dir}/relay.cjs ${address}\nHost *\nInclude ${config}\n`,
    );
    site.write(
      'relay.cjs',
      "process.stdin.pipe(require('net').connect(2277, process.argv[2]).on('close', () => process.exit())).pipe(process.stdout);",
    );
    site.write('twin.ini', `twin ansible_ssh_common_args='-F ${site.dir}/ssh_config'\n`);
    return { inventory: [join(fleet.dir, 'hosts.ini'), 'assets.csv', 'twin.ini'] };
  });
});
afterAll(() => lab.close());

describe.concurrent('on apt', () => {
  test('two waves that go together, with four shared hosts: 12 installs, 12 reboots, 4 of each avoided', async () => {
    const running = Promise.all([
      lab.run({ name: 'a', hosts: range(1, 8), ...KERNEL, ...GATED }),
      lab.run({ name: 'b', hosts: otherNames(range(5, 12)), ...KERNEL, ...GATED }),
    ]);
    await lab.approveTogether('a', 'b');
    const runs = await running;
    expect(runs.map(({ code, json }) => [code, json.status, json.compliant])).toEqual(
      Array(2).fill([0, 'succeeded', true]),
    );
    expect(runs[0].json.totals.installed + runs[1].json.totals.installed).toBe(12);
    expect(await witnessed(lab.fleet, range(1, 12))).toEqual({ installs: 12, reboots: 12 });
    expect(await lab.ok('reconcile', 'a', 'b')).toMatchObject({ duplicates: [], avoided: { installs: 4, reboots: 4 } });
  });

  test('the same at random offsets still gives 12 and 12', async () => {
    const [offsets] = fc.sample(fc.tuple(fc.nat(500), fc.integer({ min: 1500, max: 6000 })), { seed: 12, numRuns: 1 });
    const reports = await Promise.all([
      sleep(offsets[0]).then(() => lab.finish({ name: 'early', hosts: range(13, 20), ...KERNEL, parallel: 3 })),
      sleep(offsets[1]).then(() => lab.finish({ name: 'late', hosts: otherNames(range(17, 24)), ...KERNEL })),
    ]);
    expect(reports.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
    expect(await witnessed(lab.fleet, range(13, 24))).toEqual({ installs: 12, reboots: 12 });
  });

  test('a plan names the holder, and a name is refused while it runs and after it has succeeded', async () => {
    const wave = { name: 'once', hosts: range(25, 26), patches: ['lab-quick'], rings: [{ approveBefore: true }] };
    expect((await lab.ok('wave', 'start', lab.file(wave))).status).toBe('awaiting-approval');
    const { targets } = await lab.ok(
      'wave',
      'plan',
      lab.file({ name: 'next', hosts: range(26, 27), patches: ['lab-quick=1.1'] }),
    );
    const packages = [{ name: 'lab-quick', from: '1.0', to: '1.1' }];
    expect(targets).toMatchObject([
      { action: 'excluded', claimedBy: 'once' },
      { action: 'install', packages },
    ]);

    const byTemporal = (id: string) =>
      lab.site.temporal(
        'workflow',
        'execute',
        '--type',
        'wave',
        '-t',
        'wavelock',
        '-w',
        id,
        '--fail-existing',
        '-i',
        JSON.stringify(wave),
      );
    const expectRefusals = async () => {
      expect(await lab.run(wave)).toMatchObject({ code: 3, json: { error: { type: 'Duplicate' } } });
      for (const id of ['wave/once', 'another-id']) {
        const { code, stdout, stderr } = await byTemporal(id);
        expect([code, stdout + stderr]).toEqual([
          1,
          expect.stringMatching(/already running|running or has succeeded|not run twice/),
        ]);
      }
    };
    await expectRefusals();
    await lab.ok('wave', 'approve', 'once');
    await lab.end('once');
    await expectRefusals();
    // The refused runs hide neither the success nor its report.
    expect((await lab.run(wave)).code).toBe(3);
    expect(await lab.ok('wave', 'status', 'once')).toMatchObject({ status: 'succeeded', totals: { installed: 2 } });
    expect(await witnessed(lab.fleet, range(25, 27))).toEqual({ installs: 2, reboots: 0 });
  });

  test("a terminated wave's claims are stolen, but not the install that it has running", async () => {
    await lab.fleet.knob('slow-seconds.srv028', 12);
    const wave = { hosts: range(28, 29), patches: ['lab-slow'], parallel: 1, lease: '1s' };
    await lab.start({ name: 'doomed', ...wave });
    await installing(lab.fleet, 'srv028');
    await lab.terminate('doomed');
    const report = await lab.finish({ name: 'heir', ...wave });
    expect(report).toMatchObject({
      status: 'succeeded',
      steals: expect.arrayContaining([expect.objectContaining({ host: 'srv029', from: 'doomed' })]),
    });
    expect(outcomes(report)).toEqual({
      srv028: expect.stringMatching(/installed-by-other|already-installed/),
      srv029: 'installed',
    });
    expect(await witnessed(lab.fleet, range(28, 29))).toEqual({ installs: 2, reboots: 0 });
  });

  test('two entries that are secretly one machine get one install and one reboot, and reconcile names the split', async () => {
    const wave = { ...KERNEL, ...GATED };
    await lab.start({ name: 'left', hosts: ['srv030'], ...wave });
    await lab.start({ name: 'right', hosts: ['twin'], ...wave });
    // Both jobs must be there before either runs. A visit that first calls during the other's reboot finds the host off.
    const bothJobs = `until [ "$(ls jobs | wc -l)" = 2 ]; do sleep 0.1; done`;
    await lab.fleet.ssh(
      'srv030',
      `mkdir -p /var/lib/wavelock/jobs && cd /var/lib/wavelock && exec 9>lock && flock 9 &&
      setsid -f sh -c '${bothJobs}' >/dev/null 2>&1 </dev/null`,
    );
    await lab.approveTogether('left', 'right');
    for (const name of ['left', 'right']) {
      const report = await lab.end(name);
      expect(report.status, JSON.stringify(report)).toBe('succeeded');
    }
    expect(await witnessed(lab.fleet, ['srv030'])).toEqual({ installs: 1, reboots: 1 });
    const { code, json } = await lab.site.cli('reconcile', 'left', 'right');
    expect([code, json.duplicates]).toMatchObject([
      1,
      [{ cause: 'identity-split', installs: 1, detail: expect.stringContaining('srv030: [twin]') }],
    ]);
    expect(json.duplicates[0].waves.sort()).toEqual(['left', 'right']);
    const { report } = await lab.api.plan({ name: 'twins', hosts: ['srv030', 'twin'], patches: ['lab-quick'] });
    expect(report.warnings).toEqual([expect.stringContaining('srv030 and twin are one machine')]);
  });

  test('a package installed by hand between plan and install is not installed again', async () => {
    await lab.start({ name: 'hand', hosts: ['srv031'], patches: ['lab-quick'], rings: [{ approveBefore: true }] });
    await lab.fleet.ssh('srv031', 'apt-get install -y lab-quick');
    await lab.signal('hand', 'approve');
    expect(outcomes(await lab.end('hand'))).toEqual({ srv031: 'already-installed' });
    expect(await witnessed(lab.fleet, ['srv031'])).toEqual({ installs: 1, reboots: 0 });
  });

  test('a host that is off fails the wave, and the rerun touches only that host', async () => {
    await lab.fleet.stop('srv033');
    const wave = { name: 'rerun', hosts: range(32, 33), patches: ['lab-quick'] };
    const first = await lab.site.text('wave', 'run', lab.file(wave));
    expect(first.code).toBe(1);
    expect(first.stdout).toMatch(/1 installed, 1 unreachable[^]*Failures:\n {2}srv033: lab-quick unreachable/);
    await lab.fleet.start('srv033');
    expect(outcomes((await lab.run(wave)).json)).toEqual({ srv032: 'already-installed', srv033: 'installed' });
    expect(await witnessed(lab.fleet, range(32, 33))).toEqual({ installs: 2, reboots: 0 });
    expect((await lab.api.reconcile({ waves: ['rerun'] })).duplicates).toEqual([]);
  });

  test('two waves ask one host for a slow package and a kernel, under three of its names', async () => {
    const wave = { patches: ['lab-slow', 'lab-kernel'], reboot: 'if-needed' };
    await lab.fleet.knob('slow-seconds.srv034', 10);
    await lab.start({
      name: 'first',
      hosts: ['srv034', addressesOf(lab.fleet).srv034],
      ...wave,
      rings: [{ approveBefore: true }],
    });
    await lab.start({ name: 'second', hosts: ['SRV034.corp.example'], ...wave });
    expect(await lab.waitsFor('second', 'claim')).toMatchObject({ holder: 'first' });
    await lab.signal('first', 'approve');
    expect(nonZero(await lab.end('second'))).toEqual({ 'installed-by-other': 2 });
    expect(await witnessed(lab.fleet, ['srv034'])).toEqual({ installs: 2, reboots: 1 });
  });

  test('a host that wants a reboot already gets one, after the install, and none on a rerun', async () => {
    await lab.fleet.ssh('srv035', 'touch /run/reboot-required');
    expect(hostIn(await lab.finish({ name: 'wants', hosts: ['srv035'], ...KERNEL }), 'srv035').reboot).toBe('done');
    expect(await lab.finish({ name: 'wants-again', hosts: ['srv035'], ...KERNEL })).toMatchObject({
      compliant: true,
      hosts: [{ reboot: 'none' }],
    });
    expect(await witnessed(lab.fleet, ['srv035'])).toEqual({ installs: 1, reboots: 1 });
  });

  test('odd packages each get their own outcome, and the versions are those of the plan', async () => {
    const patches = ['lab-absent', 'lab-daemon', 'lab-multi=1.1', 'lab-conf', 'lab-dep', 'KB5034441'];
    const report = await lab.finish({ name: 'odd', hosts: ['srv036'], patches });
    expect(report.targets.map((it: any) => it.outcome)).toEqual([
      'not-applicable',
      ...Array(4).fill('installed'),
      'not-applicable',
    ]);
    expect(report.targets[2].packages).toEqual([{ name: 'lab-multi', from: '1.0', to: '1.1' }]);
    expect(report.targets[4].packages.map((it: any) => it.name).sort()).toEqual(['lab-dep', 'lab-quick']);
    expect(report.warnings).toEqual([
      expect.stringMatching(/^lab-absent applies to none/),
      expect.stringMatching(/^KB5034441/),
    ]);
    // The daemon must not have kept the host's lock.
    expect(nonZero(await lab.finish({ name: 'odd-next', hosts: ['srv036'], patches: ['lab-quick4'] }))).toEqual({
      installed: 1,
    });
    expect(await witnessed(lab.fleet, ['srv036'])).toEqual({ installs: 6, reboots: 0 });
  });

  test('a failed script is not run again, by a rerun or by another install, and nothing reboots', async () => {
    const wave = { name: 'broken', hosts: ['srv037'], patches: ['lab-broken', 'lab-kernel'], reboot: 'after-install' };
    const { targets } = await lab.finish(wave);
    expect(targets[0]).toMatchObject({ outcome: 'failed', logTail: expect.stringContaining('failing on purpose') });
    const seen = await witnessed(lab.fleet, ['srv037'], ['unfinished_installs']);
    expect((await lab.finish(wave)).status).toBe('failed');
    const other = await lab.finish({ name: 'broken-other', hosts: ['srv037'], patches: ['lab-quick'] });
    expect(other.targets).toMatchObject([{ outcome: 'failed', detail: expect.stringContaining('dpkg') }]);
    expect(await witnessed(lab.fleet, ['srv037'], ['unfinished_installs'])).toEqual({ ...seen, reboots: 0 });
  });

  test("Temporal's CLI runs a wave, and bad input fails with the reason and touches no host", async () => {
    const wave = { name: 'foreign', hosts: ['srv038'], patches: ['lab-quick'] };
    const execute = (input: object) =>
      lab.site.temporal(
        'workflow',
        'execute',
        '--type',
        'wave',
        '-t',
        'wavelock',
        '-o',
        'json',
        '-i',
        JSON.stringify(input),
      );
    const faults: [object, string][] = [
      [{ paralel: 2 }, 'paralel is not a known key'],
      [{ hosts: ['srv038', 'srv999'] }, 'srv999'],
      [{ hosts: ['srv038; reboot'] }, 'holds shell syntax'],
      [{ hosts: ['-oProxyCommand=reboot'] }, '-oProxyCommand'],
      [{ patches: ['lab-quick; reboot'] }, 'is not a package'],
      [{ patches: ['--purge'] }, 'is not a package'],
    ];
    for (const [fault, reason] of faults) {
      const { code, stdout } = await execute({ ...wave, ...fault });
      expect([code, JSON.parse(stdout).closeEvent.workflowExecutionFailedEventAttributes.failure.message]).toEqual([
        1,
        expect.stringContaining(reason),
      ]);
    }
    expect(await lab.fleet.ssh('srv038', 'ls /var/lib | grep -c wavelock || :')).toBe('0\n');
    expect(JSON.parse((await execute(wave)).stdout).result).toMatchObject({
      status: 'succeeded',
      targets: [{ outcome: 'installed' }],
    });
    expect(await witnessed(lab.fleet, ['srv038'])).toEqual({ installs: 1, reboots: 0 });
  });

  test('a security wave racing a wave for one of its packages installs that package once', async () => {
    const wave = { hosts: range(39, 40), ...GATED };
    const running = Promise.all([
      lab.finish({ name: 'set', ...wave, patches: ['security'] }),
      lab.finish({ name: 'member', ...wave, patches: ['lab-quick2'] }),
    ]);
    await lab.approveTogether('set', 'member');
    const reports = await running;
    expect(reports.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
    expect(await witnessed(lab.fleet, range(39, 40))).toEqual({ installs: 6, reboots: 0 });
  });

  test('a cut connection does not start a second install', async () => {
    await lab.fleet.knob('slow-seconds.srv041', 8);
    await lab.start({ name: 'cut', hosts: ['srv041'], patches: ['lab-slow'] });
    await installing(lab.fleet, 'srv041');
    await lab.fleet.cut('srv041');
    expect(outcomes(await lab.end('cut'))).toEqual({ srv041: 'installed' });
    expect(await witnessed(lab.fleet, ['srv041'])).toEqual({ installs: 1, reboots: 0 });
  });

  test('a changed host key fails that host with the remedy, and nothing is installed', async () => {
    const replace = 'for key in /etc/ssh/ssh_host_*_key; do rm $key $key.pub; done; ssh-keygen -A';
    await lab.fleet.ssh('srv042', replace);
    await lab.fleet.crash('srv042');
    await until(() =>
      lab.fleet.ssh('srv042', 'true').then(
        () => false,
        (error) => /Host key/.test(error.message),
      ),
    );
    const { targets } = await lab.finish({ name: 'key', hosts: ['srv042'], patches: ['lab-quick'] });
    expect(targets).toMatchObject([{ outcome: 'unreachable', detail: expect.stringMatching(/host key/i) }]);
    expect(await witnessed(lab.fleet, ['srv042'])).toEqual({ installs: 0, reboots: 0 });
  });

  test("an urgent wave is not held up by next week's claim, and the hand-over is on record", async () => {
    const wave = { hosts: range(43, 44), patches: ['lab-quick'] };
    await lab.start({ name: 'next-week', ...wave, startAt: NEXT_WEEK });
    expect(nonZero(await lab.finish({ name: 'urgent', ...wave, onClaimed: 'take-over' }))).toEqual({ installed: 2 });
    expect((await lab.ok('reconcile', 'urgent')).steals).toMatchObject(
      [43, 44].map((n) => ({ host: srv(n), from: 'next-week', to: 'urgent' })),
    );
    expect(await witnessed(lab.fleet, range(43, 44))).toEqual({ installs: 2, reboots: 0 });
  });

  test('an install cut by power loss is finished by a second run, and reported as such', async () => {
    await lab.fleet.knob('slow-seconds.srv045', 6);
    await lab.start({ name: 'power', hosts: ['srv045'], patches: ['lab-slow', 'lab-quick', 'lab-multi'] });
    await until(() => events(lab.fleet, ['srv045']).some(({ name }) => name === 'lab-slow'));
    await lab.fleet.crash('srv045');
    expect(nonZero(await lab.end('power'))).toEqual({ installed: 3 });
    expect((await lab.api.reconcile({ waves: ['power'] })).duplicates).toMatchObject([
      { patch: 'lab-slow=1.1', cause: 'interrupted', installs: 2 },
    ]);
  });

  test('clones with one machine ID are each patched', async () => {
    await lab.fleet.ssh(
      'srv046',
      `echo ${(await lab.fleet.ssh('srv047', 'cat /etc/machine-id')).trim()} > /etc/machine-id`,
    );
    const report = await lab.finish({ name: 'clones', hosts: range(46, 47), patches: ['lab-quick5'] });
    expect([nonZero(report), report.warnings, report.reconciled.duplicates]).toEqual([{ installed: 2 }, [], 0]);
    expect(await witnessed(lab.fleet, range(46, 47))).toEqual({ installs: 2, reboots: 0 });
  });
});
