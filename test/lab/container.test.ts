// Waves on a real Debian system under systemd, judged by its own records. Each test builds on the one before it.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readScan } from '../../src/patching/fleet/store.js';
import { openDatabase } from '../../src/records/open.js';
import { siteFor, upgradesIn, wavesOn } from '../support/machine-waves.js';
import { Container } from '../support/machines.js';
import { until } from '../support/project.js';
import { GATED, type WaveDriver } from '../support/waves.js';

let machine: Container;
let lab: WaveDriver;
const hosts = ['machine'];
const DATABASE = { file: 'records.db' };

const logged = (kind: string) => `echo "${kind} $WAVELOCK_PACKAGES" >>hooks.log`;
/** A command patch that replaces the program of the service lab-NAME. */
const replacing = (name: string, program = '/bin/sleep') => ({
  check: `test -e /root/replaced-${name}`,
  install: `cp --remove-destination ${program} /usr/local/bin/lab-${name} && touch /root/replaced-${name}`,
});
const SAFEGUARDS = {
  hooks: [{ before: logged('before'), after: logged('after') }],
  limits: { one: { hosts, maxDown: 1 } },
  neverRestart: ['lab-d?.service'],
  commandPatches: { 'new-slow': replacing('slow'), 'new-web': replacing('web', '/bin/false') },
};

/** The hooks that have run since this was last asked. */
function takeHooks() {
  const file = join(lab.site.dir, 'hooks.log');
  const lines = readFileSync(file, { encoding: 'utf8', flag: 'a+' }).split('\n').filter(Boolean);
  rmSync(file);
  return lines.map((line) => line.trim());
}

/** Starts the service lab-NAME, which runs a program of its own and notes each start. */
const addService = (name: string, unit = '', beforeStart = ':') =>
  machine.sh(`set -e; cp /bin/sleep /usr/local/bin/lab-${name}
    printf '%s\\n' [Unit] '${unit}' [Service] 'ExecStartPre=sh -c "echo ${name} >>/root/starts; ${beforeStart}"' \\
      'ExecStart=/usr/local/bin/lab-${name} 1d' >/etc/systemd/system/lab-${name}.service
    systemctl start lab-${name}; : >/root/starts`);
const mainProcess = (service: string) => machine.sh(`systemctl show -p MainPID --value ${service}`);

/** Installs a package without files, and offers a later version that claims this size. */
const offerEmptyPackage = (name: string, kilobytes: number) =>
  machine.sh(`set -e; mkdir -p /srv/repo /root/${name}/DEBIAN; cd /srv/repo
    for version in 1 2; do
      printf '%s\\n' 'Package: ${name}' "Version: $version" 'Architecture: all' 'Maintainer: Lab' 'Description: lab' \\
        "Installed-Size: $((version == 1 ? 1 : ${kilobytes}))" >/root/${name}/DEBIAN/control
      dpkg-deb --build /root/${name} ${name}.deb
      [ $version = 2 ] || dpkg -i ${name}.deb
    done
    { cat /root/${name}/DEBIAN/control; printf 'Filename: ${name}.deb\\nSize: %s\\n\\n' $(wc -c <${name}.deb); } >>Packages
    echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list.d/local.list`);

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

test('a scan agrees with apt and dpkg, and changes no package', async () => {
  lab.site.configure({ ...siteFor(machine), database: DATABASE });
  const { hosts: scanned } = await lab.ok('hosts', 'scan');
  // A point release may have overtaken a fix. The list then names no security suite, but the host still lacks that fix.
  const fixes = await machine.lines(
    'apt list --upgradable -o APT::Default-Release=bookworm-security | grep -e -security',
  );
  const byApt = (await machine.lines('apt list --upgradable 2>/dev/null | grep upgradable')).map((line) => {
    const [, name, suites, to, from] = /^([^/]+)\/(\S+) (\S+) .*from: (\S+)\]$/.exec(line)!;
    return `${name} ${from} ${to} ${suites!.includes('-security') || fixes.some((it) => it.startsWith(`${name}/`))}`;
  });
  expect(byApt.length).toBeGreaterThan(1);
  expect(scanned).toMatchObject([{ host: 'machine', state: 'behind', os: 'debian 12' }]);
  expect(scanned[0].updates.map((it: any) => `${it.name} ${it.from} ${it.to} ${it.security}`).sort()).toEqual(
    byApt.sort(),
  );

  const db = await openDatabase({ file: join(lab.site.dir, DATABASE.file) });
  const { packages } = (await readScan(db, 'machine'))!;
  await db.destroy();
  const format = '${Package} ${Version} ${source:Package} ${source:Version}\\n';
  expect(packages.map((it) => `${it.name} ${it.version} ${it.source} ${it.sourceVersion}`).sort()).toEqual(
    (await machine.lines(`dpkg-query -W -f='${format}'`)).sort(),
  );
  expect((await lab.site.text('hosts', 'status')).stdout).toContain(`lacks ${byApt.length} updates`);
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
  expect(reports, JSON.stringify(reports.map(({ targets, hosts }) => ({ targets, hosts })))).toMatchObject(
    names.map(() => ({ status: 'succeeded' })),
  );
  expect(reports.flatMap(upgradesIn).sort()).toEqual(logged.toSorted());
  expect(new Set(logged).size).toBe(logged.length);
  expect([...new Set(logged.map(nameOf))].sort()).toEqual(pending.map(nameOf).sort());
  expect(await machine.upgradable()).toEqual([]);
  const standings = async () => (await lab.ok('hosts', 'updates')).hosts;
  // If `security` went first, it may have installed a version on the way to the latest. The scan did not have that
  // version, so the host is unknown until it has been scanned again.
  const tookTwoSteps = new Set(logged.map(nameOf)).size < logged.length;
  if (tookTwoSteps) await until(async () => (await standings())[0].state !== 'unknown', 60_000);
  expect(await standings()).toMatchObject([{ state: 'current', updates: [] }]);
  expect((await lab.ok('hosts', 'history', 'machine')).events.map((it: any) => it.event)).not.toContain('outside');
  // A scan after a later visit would refresh the index under the tests that follow.
  lab.site.configure(siteFor(machine));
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

test('services are restarted once for two waves, inside the hooks, but none that must keep running', async () => {
  lab.site.configure({ ...siteFor(machine), ...SAFEGUARDS });
  await addService('store');
  await addService('db', 'Requires=lab-store.service');
  await addService('api');
  await addService('front', 'PartOf=lab-api.service');
  await machine.sh(`for name in store db api front; do cp --remove-destination /bin/sleep /usr/local/bin/lab-$name; done
    for file in /usr/bin/dbus-daemon /lib/systemd/systemd-logind; do cp -p $file /root/copy; mv /root/copy $file; done`);
  const spared = ['dbus', 'lab-db', 'lab-store', 'systemd-logind'];
  const processes = () => Promise.all([...spared, 'nginx', 'ssh'].map(mainProcess));
  const before = await processes();
  const login = machine.sh('touch /root/logged-in; until [ -e /root/log-out ]; do sleep 0.2; done; echo survived');
  await until(() => machine.sh('ls /root/logged-in 2>/dev/null; true'));

  const names = ['restart', 'restart-too'];
  for (const name of names) await lab.start({ name, hosts, patches: [], restart: 'services', ...GATED });
  await lab.approveTogether(...names);
  const reports = await Promise.all(names.map((name) => lab.end(name)));

  const stale = { staleServices: expect.arrayContaining(spared) };
  expect(reports).toMatchObject(names.map(() => ({ status: 'succeeded', hosts: [stale] })));
  const restarted = reports.flatMap((report) => report.hosts[0].restarted ?? []);
  expect(restarted).toEqual(expect.arrayContaining(['lab-api', 'lab-front', 'nginx', 'ssh']));
  expect(reports[0].hosts[0].staleServices.filter((name: string) => restarted.includes(name))).toEqual([]);
  expect((await processes()).map((it, place) => it === before[place])).toEqual([true, true, true, true, false, false]);
  expect((await machine.lines('cat /root/starts')).sort()).toEqual(['api', 'front']);
  expect(takeHooks()).toEqual(['before', 'after']);
  await machine.sh('touch /root/log-out');
  expect(await login).toBe('survived\n');

  // Released readers know four events, and refuse a journal that has any other.
  const journal = (await machine.lines('cat /var/lib/wavelock/journal')).map((line) => JSON.parse(line));
  expect(journal).toContainEqual(expect.objectContaining({ v: 1, event: 'attempt', service: 'nginx' }));
  expect(await lab.ok('reconcile', ...names)).toMatchObject({ duplicates: [], unread: [] });
  const again = await lab.finish({ name: 'again', hosts, patches: [], restart: 'services' });
  expect([again.status, again.hosts[0].restarted, takeHooks()]).toEqual(['succeeded', undefined, []]);
});

test("a wave that follows another's claim gets its restart, and only one although the worker dies in it", async () => {
  await machine.sh('touch /root/go');
  await addService('slow', '', 'until [ -e /root/go ]; do sleep 0.2; done');
  await machine.sh('rm /root/go');
  await lab.start({ name: 'owner', hosts, patches: ['new-slow'], ...GATED });
  await lab.waitsFor('owner', 'gate');
  await lab.start({ name: 'follower', hosts, patches: ['new-slow'], restart: 'services' });
  await lab.waitsFor('follower', 'claim');
  await lab.approveTogether('owner');
  const [owner] = (await lab.end('owner')).hosts;
  expect([owner.restarted, owner.staleServices]).toEqual([undefined, expect.arrayContaining(['lab-slow'])]);

  await until(() => machine.sh('cat /root/starts'));
  expect((await lab.ok('wave', 'status', 'follower')).active).toMatchObject([{ step: 'restarting' }]);
  lab.site.worker.child.kill('SIGKILL');
  await machine.sh('touch /root/go');
  await lab.site.startWorker();
  expect(await lab.end('follower')).toMatchObject({
    targets: [{ outcome: 'installed-by-other' }],
    hosts: [{ restarted: ['lab-slow'], drained: false }],
  });
  expect(await machine.lines('cat /root/starts')).toEqual(['slow']);
  expect(takeHooks()).toEqual(['before', 'after', 'before', 'after']);
});

test('a service that does not come back keeps the host drained, also in a retry, until it runs', async () => {
  await addService('web');
  const detail = expect.stringContaining('lab-web did not come back');
  const down = { status: 'failed', compliant: false, hosts: [{ healthy: false, drained: true, detail }] };
  expect(await lab.finish({ name: 'breaks', hosts, patches: ['new-web'], restart: 'services' })).toMatchObject(down);
  expect((await lab.site.cli('wave', 'retry', 'breaks')).json).toMatchObject(down);
  expect([takeHooks(), await machine.lines('cat /root/starts')]).toEqual([['before'], ['web']]);

  await machine.sh('cp /bin/sleep /usr/local/bin/lab-web; systemctl start lab-web');
  expect(await lab.ok('wave', 'retry', 'breaks')).toMatchObject({ status: 'succeeded', hosts: [{ drained: false }] });
  expect(takeHooks()).toEqual(['after']);
});

test('a host that lacks the room in /, /var or /boot fails before any hook, with the sizes', async () => {
  const isSmall = (folder: string) => `[ "$(stat -f -c '%T %b' ${folder})" = 'tmpfs 1024' ]`;
  await offerEmptyPackage('lab-huge', 2 ** 40);
  await offerEmptyPackage('linux-image-lab', 1);
  await machine.sh(`set -e; for folder in /boot /var/cache/apt/archives; do mount -t tmpfs -o size=4m small $folder; done
    ${isSmall('/boot')}; head -c 3145728 /dev/zero >/boot/initrd.img-1
    ${isSmall('/var/cache/apt/archives')}; head -c 3670016 /dev/zero >/var/cache/apt/archives/filler
    version=$(apt-cache madison libssl3 | awk '/lab1/ { print $3 }'); cd /root; apt-get -q download libssl3=$version
    dpkg -i libssl3_*.deb`);
  const upgrades = await machine.upgrades();

  const report = await lab.finish({ name: 'no-room', hosts, patches: ['lab-huge', 'linux-image-lab', 'libssl3'] });
  expect(report.targets.map(({ outcome, detail }: any) => `${outcome}: ${detail}`)).toEqual([
    expect.stringMatching(/^failed: machine lacks the room on \/: [\d.]+ .B is free, and 115343\d(\.\d)? GB is needed/),
    expect.stringContaining('failed: machine lacks the room on /boot: 1 MB is free, and 3.4 MB is needed'),
    expect.stringMatching(/^failed: .* on \/var\/cache\/apt\/archives: 0\.\d MB is free, and [23](\.\d)? MB is needed/),
  ]);
  expect([takeHooks(), report.hosts[0].drained, await machine.upgrades()]).toEqual([[], undefined, upgrades]);
  await machine.sh('umount /boot /var/cache/apt/archives; dpkg --purge lab-huge linux-image-lab');
});

test('a reboot leaves no service on old code, so none is restarted before it', async () => {
  const bootId = () => machine.sh('cat /proc/sys/kernel/random/boot_id');
  const before = await bootId();
  await machine.sh('touch /run/reboot-required');
  const report = await lab.finish({
    name: 'reboot',
    hosts,
    patches: ['all'],
    reboot: 'if-needed',
    restart: 'services',
    rebootTimeout: '1m',
  });
  expect(report).toMatchObject({ compliant: true, hosts: [{ reboot: 'done' }] });
  expect(report.hosts[0].staleServices ?? []).toEqual([]);
  expect(await machine.lines('cat /var/lib/wavelock/journal')).not.toContainEqual(
    expect.stringMatching(/"wave":"reboot".*"service"/),
  );
  expect(takeHooks()).toEqual(['before libssl3', 'after libssl3']);
  expect(await bootId()).not.toBe(before);
});
