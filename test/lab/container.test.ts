// Waves on a real Debian system under systemd, judged by its own records. Each test builds on the one before it.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { upgradesIn, wavesOn } from '../support/machine-waves.js';
import { Container } from '../support/machines.js';
import { GATED, type WaveDriver } from '../support/waves.js';

let machine: Container;
let lab: WaveDriver;
const hosts = ['machine'];

beforeAll(async () => {
  machine = await Container.up();
  lab = await wavesOn(machine);
});
afterAll(async () => {
  await lab?.site.close();
  await machine?.close();
});

test('a read-only /usr is unsupported, and nothing is tried', async () => {
  await machine.sh('mount --bind -o ro /usr /usr');
  const report = await lab.finish({ name: 'read-only', hosts, patches: ['security'] });
  await machine.sh('umount --lazy /usr');
  expect(report).toMatchObject({
    compliant: false,
    targets: [{ outcome: 'unsupported', detail: expect.stringContaining('read-only') }],
  });
  expect(await machine.upgrades()).toEqual([]);
});

test("security and all at once agree with dpkg's log and with apt", async () => {
  await machine.sh('apt-get update');
  const pending = await machine.upgradable();
  const nameOf = (line: string) => line.split(/[/ ]/)[0];
  const fixes = pending.filter((line) => line.includes('-security')).map(nameOf);
  expect([fixes.includes('libssl3'), fixes.includes('sed')]).toEqual([true, false]);

  const names = ['security', 'all'];
  for (const name of names) await lab.start({ name, hosts, patches: [name], ...GATED });
  const planned = upgradesIn(await lab.waitsFor('security', 'gate').then(() => lab.api.report('security')));
  expect(planned.map(nameOf)).toEqual(expect.arrayContaining(fixes));
  expect(planned.map(nameOf)).not.toContain('sed');
  await lab.approveTogether(...names);
  const reports = [await lab.end('security'), await lab.end('all')];

  const logged = await machine.upgrades();
  expect(reports).toMatchObject(names.map(() => ({ status: 'succeeded' })));
  expect(reports.flatMap(upgradesIn).sort()).toEqual(logged.toSorted());
  expect(new Set(logged).size).toBe(logged.length);
  expect([...new Set(logged.map(nameOf))].sort()).toEqual(pending.map(nameOf).sort());
  expect(await machine.upgradable()).toEqual([]);
  // Whether the day's updates ask for a reboot is up to Debian.
  const isFlagged = (await machine.lines('ls /run')).includes('reboot-required');
  const last = await lab.finish({ name: 'both', hosts, patches: names });
  expect(last).toMatchObject({ compliant: !isFlagged, totals: { 'already-installed': 2 } });
}, 600_000);

test("a job runs as a unit of its own, with the login's proxy, and names the services that run old code", async () => {
  await machine.sh(`set -e; systemctl restart nginx
    echo 'deb [trusted=yes] http://mirror.invalid/lab later main' >>/etc/apt/sources.list
    echo 'DPkg::Pre-Invoke { "cat /proc/self/cgroup >/root/job-cgroup"; };' >/etc/apt/apt.conf.d/witness`);
  const report = await lab.finish({ name: 'library', hosts, patches: ['libssl3'] });
  expect(report).toMatchObject({
    targets: [{ outcome: 'installed', packages: [{ to: expect.stringMatching(/\+lab2$/) }] }],
    hosts: [{ staleServices: expect.arrayContaining([expect.stringMatching(/^nginx/)]) }],
  });
  expect(await machine.sh('cat /root/job-cgroup')).toMatch(/\/wavelock-[^/]+\.service/);
});

test('a reboot leaves no service on old code', async () => {
  const bootId = () => machine.sh('cat /proc/sys/kernel/random/boot_id');
  const before = await bootId();
  await machine.sh('touch /run/reboot-required');
  const report = await lab.finish({
    name: 'reboot',
    hosts,
    patches: ['all'],
    reboot: 'if-needed',
    rebootTimeout: '1m',
  });
  expect(report).toMatchObject({ compliant: true, hosts: [{ reboot: 'done' }] });
  expect(report.hosts[0].staleServices ?? []).toEqual([]);
  expect(await bootId()).not.toBe(before);
});
