// Each host's next step. Above all, what must not pass for `fixed` or `not-affected`.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { waveSchema } from '../../src/patching/planning/wave-schema.js';
import { exposedText } from '../../src/patching/report/advisories.js';
import { afterWork } from '../../src/patching/rules/next-scan.js';
import type { Database } from '../../src/records/migrations/index.js';
import { openDatabase } from '../../src/records/open.js';
import { exposedAmong, installed, updateOf } from '../support/exposure.js';
import { affects, osv, syncInto, writeFeeds } from '../support/feeds.js';

const [LIB, OPEN, KERNEL, PRO, GONE, ADVISED, LATE] = [1, 2, 3, 4, 5, 6, 7].map((n) => `CVE-2026-000${n}`) as any;
const FREE = 'CVE-2026-0201';
const JAMMY = 'Ubuntu:22.04:LTS';
const since = (introduced: string, fixed: string) => ({
  ranges: [{ type: 'ECOSYSTEM', events: [{ fixed }, { introduced }] }],
});
const RECORDS = [
  osv(`DEBIAN-${LIB}`, [affects('Debian:12', 'lvm2', '2.03-2'), affects('Debian:13', 'lvm2', '2.04-1')]),
  osv(`DEBIAN-${OPEN}`, [affects('Debian:12', 'lvm2'), affects('Debian:12', 'curl', '2')]),
  osv(`DEBIAN-${LATE}`, [affects('Debian:13', 'lvm2', '', since('2.04-1', '2.04-3'))]),
  osv(`DEBIAN-${KERNEL}`, [affects('Debian:12', 'linux', '6.1.90-1')]),
  osv(`DEBIAN-${GONE}`, [affects('Debian:12', 'lvm2', '1')], { withdrawn: '2026-06-01T00:00:00Z' }),
  osv('DEBIAN-CVE-2020-0001', [affects('Debian:10', 'zlib', '1')], { modified: '2024-01-01T00:00:00Z' }),
  osv('DEBIAN-CVE-2026-0101', [affects('Debian:12', 'LVM2 ', '9')]),
  osv('DEBIAN-CVE-2026-0102', [affects('debian:12', 'lvm2', '9'), affects('Debian:13', 'lvm2', '9')]),
  osv('DEBIAN-CVE-2026-0103', [affects('Debian:12', 'lvm2', '2.03-2'), affects('Debian:12', 'php8.2')]),
  osv('DEBIAN-CVE-2026-0104', [affects('Debian:12', 'linux')]),
  osv('DEBIAN-CVE-2026-0105', [affects('Debian:13', 'linux', '6.12.9-1')]),
  osv('DSA-1-1', [affects('Debian:12', 'lvm2', '2.03-2')], { upstream: [LIB, `DEBIAN-${LIB}`] }),
  osv('DSA-1-2', [affects('Debian:12', 'lvm2', '2.03-3')], { upstream: [LIB] }),
  osv('DSA-2-1', [affects('Debian:12', 'curl', '2')], { aliases: [ADVISED] }),
  osv('DLA-3-1', [affects('Debian:11', 'lvm2', '2.02-9')], { related: [LIB] }),
  osv(`UBUNTU-${KERNEL}`, [
    affects(JAMMY, 'linux', '5.15.0-100.110'),
    affects(JAMMY, 'linux-hwe-6.5'),
    affects('Ubuntu:Pro:FIPS-updates:22.04:LTS', 'linux-fips'),
  ]),
  osv(`UBUNTU-${PRO}`, [affects(JAMMY, 'netty'), affects('Ubuntu:Pro:22.04:LTS', 'netty', '4-1ubuntu0.1~esm1')]),
  osv(`UBUNTU-${FREE}`, [affects(JAMMY, 'netty', '4-1ubuntu0.1')]),
  osv('UBUNTU-CVE-2020-0002', [affects(JAMMY, 'linux-aws', '1'), affects(JAMMY, 'linux-hwe-6.8', '1')]),
];

const dir = mkdtempSync(join(tmpdir(), 'wavelock-exposed-'));
let db: Database;
beforeAll(async () => {
  db = await openDatabase({ file: join(dir, 'records.db') });
  const unsynced = await exposedAmong(db, LIB, { web: {} });
  expect(unsynced.hosts).toMatchObject([{ state: 'unknown', detail: expect.stringContaining('advisories sync') }]);
  await syncInto(db, writeFeeds(dir, RECORDS, [LIB]));
});
afterAll(async () => {
  await db.destroy();
  rmSync(dir, { recursive: true });
});

/** Its own version is above every fix of its source. */
const dmsetup = (revision: string) => installed('dmsetup', `2:1.02-${revision}`, 'lvm2', `2.03-${revision}`);
const OLD = { packages: [dmsetup('1')] };
const NEW = { packages: [dmsetup('2')] };
const BEHIND = { ...OLD, updates: [updateOf(dmsetup('1'), '2:1.02-2')] };
const STALE = { ...NEW, staleServices: ['dm-event'] };
const pending = (more: object) => ({ notInEffect: { reboot: [], restart: [], unfinished: [], ...more } });
const curl = installed('curl', '1');
const netty = installed('libnetty-java', '4-1', 'netty');
const jammy = (...packages: object[]) => ({ os: 'ubuntu 22.04', packages });

const signed = (name: string, version: string) =>
  installed(`linux-image-${name}`, version, 'linux-signed-amd64', version.replace('-', '+'));
const image18 = signed('6.1.0-18-amd64', '6.1.76-1');
const image21 = signed('6.1.0-21-amd64', '6.1.90-1');
const running = (abi: number, ...packages: object[]) => ({ kernel: `6.1.0-${abi}-amd64`, packages });
const meta = signed('amd64', '6.1.76-1');
const ubuntu = (release: string, version: string, source: string, metaVersion: string, to?: string) => {
  const puller = installed('linux-image-generic', metaVersion, `linux-meta${source}`);
  const packages = [installed(`linux-image-${release}`, version, `linux-signed${source}`), puller];
  return { os: 'ubuntu 22.04', kernel: release, packages, updates: to ? [updateOf(puller, to)] : [] };
};

const rocky = (more: object) => ({ os: 'rocky 9.4', driver: 'dnf', ...more });
const rpm = (name: string, version: string, more: object) => installed(name, version, name, version, more);
const fixedRpm = rpm('openssl', '1:3-2', { fixes: [LIB, 'RLSA-2026:1'] });
const rpmKernel = { packages: [rpm('kernel-core', '5.14.0-427.el9', { fixes: [KERNEL] })] };

test.each<[string, string, object | undefined, string, string?]>([
  ['a source below its fix, with an update', LIB, BEHIND, 'fix-available'],
  ['the update is held', LIB, { ...OLD, updates: [{ ...BEHIND.updates[0], held: 'held' }] }, 'fix-available', 'Held'],
  [
    'the update was rolled back',
    LIB,
    { ...OLD, updates: [{ ...BEHIND.updates[0], excluded: 'rolled back from wave a' }] },
    'fix-available',
    'in a wave: dmsetup=2:1.02-2',
  ],
  ['the fix is not offered', LIB, OLD, 'no-fix', 'is not offered'],
  ['the update falls short', LIB, { ...OLD, updates: [updateOf(dmsetup('1'), '2:1.02-1+b1')] }, 'no-fix'],
  ['at its fix, although an advisory was revised', LIB, NEW, 'fixed'],
  [
    'one package of the source was left behind',
    LIB,
    { packages: [dmsetup('2'), installed('lvm2', '2.03-1')] },
    'no-fix',
  ],
  ['without the package', LIB, { packages: [curl] }, 'not-affected'],
  ['a service runs its old code', LIB, { ...STALE, ...pending({ restart: ['dmsetup'] }) }, 'needs-restart', 'dm-event'],
  ['a service runs old code of who knows what', LIB, STALE, 'needs-restart'],
  ["a service runs another package's old code", LIB, { ...STALE, ...pending({ restart: ['libc6'] }) }, 'fixed'],
  ['systemd runs its old code', LIB, { ...NEW, ...pending({ reexec: ['dmsetup'] }) }, 'needs-restart', 'daemon-reexec'],
  ["systemd runs another package's", LIB, { ...NEW, ...pending({ reexec: ['libc6'] }) }, 'fixed'],
  ['rolled back since its scan', LIB, { ...OLD, awaitsScan: true }, 'unknown', 'has the flaw'],
  ['it cannot tell what runs', LIB, { ...NEW, staleServices: undefined }, 'unknown'],
  [
    'the package asked for a reboot',
    LIB,
    { ...NEW, reboot: 'owed', ...pending({ reboot: ['dmsetup'] }) },
    'needs-reboot',
  ],
  ['another package did', LIB, { ...NEW, reboot: 'owed', ...pending({ reboot: ['dbus'] }) }, 'fixed'],
  ['the package is half installed', LIB, { ...NEW, ...pending({ unfinished: ['dmsetup'] }) }, 'unknown'],
  ['a backport', LIB, { packages: [installed('lvm2', '2.04-0~bpo12+1')] }, 'unknown', "release's own build"],
  ['a backport of what only a later release has', LATE, { packages: [installed('lvm2', '2.04-2~bpo12+1')] }, 'unknown'],
  ['a release that the record leaves out', LATE, OLD, 'not-affected'],
  ['before the flaw came in', LATE, { os: 'debian 13', ...NEW }, 'not-affected'],
  ['after it came in', LATE, { os: 'debian 13', packages: [installed('lvm2', '2.04-2')] }, 'no-fix'],
  ['no fix is known', OPEN, BEHIND, 'no-fix', 'No fix for lvm2'],
  [
    'one source has a fix',
    OPEN,
    { packages: [curl, dmsetup('1')], updates: [updateOf(curl, '2')] },
    'fix-available',
    'No fix',
  ],
  ['one source is fixed', OPEN, { packages: [installed('curl', '2'), dmsetup('1')] }, 'no-fix'],
  ['a withdrawn record', GONE, NEW, 'unknown', 'withdrawn'],
  ["an earlier release's package, below its fix", 'CVE-2026-0103', { os: 'debian 13', ...OLD }, 'unknown'],
  ['the same, above it', 'CVE-2026-0103', { os: 'debian 13', ...NEW }, 'not-affected'],
  [
    'the same, without a fix',
    'CVE-2026-0103',
    { os: 'debian 13', packages: [installed('php8.2', '8-1~deb12u1')] },
    'unknown',
  ],
  [
    'the same, with no release in its version',
    'CVE-2026-0103',
    { os: 'debian 13', packages: [installed('php8.2', '8-1')] },
    'unknown',
  ],
  [
    "a flaw of an earlier release's kernel alone",
    'CVE-2026-0104',
    { os: 'debian 13', kernel: '6.12.9-amd64', packages: [signed('6.12.9-amd64', '6.12.9-1')] },
    'not-affected',
  ],
  ["a later release's package", LIB, { packages: [installed('lvm2', '2.04-0+deb13u1')] }, 'unknown', 'own build'],
  ["the release's own update", LIB, { packages: [installed('lvm2', '2.03-2+deb12u1')] }, 'fixed'],
  ['a misspelt package', 'CVE-2026-0101', NEW, 'unknown', 'cannot be read'],
  ['a misspelt release', 'CVE-2026-0102', NEW, 'unknown', 'cannot be read'],
  ['a CVE that the feed lacks', 'CVE-2026-9999', NEW, 'unknown', 'no record'],
  ["a CVE that only another system's feed has", PRO, NEW, 'unknown', "Debian's feed"],
  ['a CVE that only an advisory names', ADVISED, { packages: [installed('curl', '2')] }, 'fixed'],
  ['the same, without its package', ADVISED, NEW, 'unknown'],
  ['a release without CVE entries', LIB, { os: 'debian 11', ...NEW }, 'unknown', 'out of support'],
  ['the same, below a DLA', LIB, { os: 'debian 11', packages: [installed('lvm2', '2.02-1')] }, 'no-fix'],
  ['a release that lingers in old records', LIB, { os: 'debian 10', ...OLD }, 'unknown', 'out of support'],
  ['a derivative', LIB, { os: 'raspbian 12', ...NEW }, 'unknown'],
  ['never scanned', LIB, undefined, 'unknown', 'never been scanned'],
  ['not scanned lately', LIB, { ...NEW, scannedAt: '2020-01-01T00:00:00.000Z' }, 'unknown', 'within 1d'],

  ['an advisory', 'dsa-1-1', NEW, 'fixed'],
  ['an advisory in every revision', 'DSA-1', NEW, 'no-fix', '2.03-3'],
  ['an advisory for another release, by its CVEs', 'DSA-1-1', { os: 'debian 13', ...NEW }, 'no-fix', '2.04-1'],
  ['an advisory that the feed lacks', 'DSA-9-1', NEW, 'unknown'],
  ['an advisory for another package manager', 'RLSA-2026:1', NEW, 'not-affected', 'another kind'],

  ['a fix only in Pro', PRO, { os: 'ubuntu 22.04', packages: [netty] }, 'no-fix', 'needs Ubuntu Pro'],
  [
    'the same with Pro',
    PRO,
    { os: 'ubuntu 22.04', packages: [netty], updates: [updateOf(netty, '4-1ubuntu0.1~esm1')] },
    'fix-available',
  ],
  ["Pro's build", PRO, jammy(installed('netty', '4-1ubuntu0.1+esm2')), 'fixed'],
  ["a free update that sorts above Pro's fix", PRO, jammy(installed('netty', '4-1ubuntu0.1')), 'unknown', 'Ubuntu Pro'],
  ["a later Ubuntu's package", FREE, jammy(installed('netty', '5-1ubuntu0.24.04.1')), 'unknown', 'own build'],
  ["this Ubuntu's package", FREE, jammy(installed('netty', '24.10.1-1ubuntu0.22.04.1')), 'fixed'],
  ['a FIPS build', PRO, { os: 'ubuntu 22.04', packages: [installed('netty', '4-1ubuntu2.fips.1')] }, 'unknown'],

  ['an old kernel', KERNEL, { ...running(18, image18, meta), updates: [updateOf(meta, '6.1.90-1')] }, 'fix-available'],
  ['a fixed kernel that does not run', KERNEL, { ...running(18, image18, image21), reboot: 'owed' }, 'needs-reboot'],
  [
    'a fixed kernel that is half installed',
    KERNEL,
    { ...running(18, image18, image21), reboot: 'owed', ...pending({ unfinished: [image21.name] }) },
    'unknown',
    'has not run to the end',
  ],
  ['a fixed kernel that runs, beside an old one', KERNEL, running(21, image18, image21), 'fixed'],
  [
    'a fixed kernel of another flavour',
    KERNEL,
    running(18, image18, signed('6.1.0-21-rt-amd64', '6.1.90-1')),
    'no-fix',
  ],
  [
    'a kernel that was replaced under its name',
    KERNEL,
    { ...running(21, image21), ...pending({ reboot: [image21.name] }) },
    'needs-reboot',
  ],
  ['a kernel of no package', KERNEL, running(18, image21), 'unknown', '6.1.0-18'],
  ['a container', KERNEL, { packages: [installed('linux-libc-dev', '6.1.90-1', 'linux')] }, 'unknown', 'container'],
  [
    "Ubuntu's kernel, whose meta package sorts higher",
    KERNEL,
    ubuntu('5.15.0-91-generic', '5.15.0-91.101', '', '5.15.0.91.88', '5.15.0.97.92'),
    'no-fix',
  ],
  [
    'the same with the fix',
    KERNEL,
    ubuntu('5.15.0-91-generic', '5.15.0-91.101', '', '5.15.0.91.88', '5.15.0.100.97'),
    'fix-available',
  ],
  [
    'a series that only the next one cures',
    KERNEL,
    ubuntu('6.5.0-9-generic', '6.5.0-9.9', '-hwe-6.5', '6.5.0.9.9', '6.8.0-40.40'),
    'fix-available',
  ],
  [
    'a kernel that the record leaves out',
    KERNEL,
    ubuntu('5.15.0-1-aws', '5.15.0-1.1', '-aws', '5.15.0.1.1'),
    'not-affected',
  ],
  [
    'a kernel that the feed does not follow',
    KERNEL,
    ubuntu('5.15.0-1-fips', '5.15.0-1.1', '-fips', '5.15.0.1.1'),
    'unknown',
  ],

  [
    'rpm: an update names it',
    LIB,
    rocky({ packages: [fixedRpm], updates: [updateOf(curl, '2', { cves: [LIB] })] }),
    'fix-available',
  ],
  ['rpm: it is installed', 'RLSA-2026:1', rocky({ packages: [fixedRpm] }), 'fixed'],
  ['rpm: a part is not offered', LIB, rocky({ packages: [fixedRpm, rpm('curl', '1', { lacks: [LIB] })] }), 'no-fix'],
  ['rpm: its index is in doubt', LIB, rocky({ packages: [fixedRpm], doubt: 'No index.' }), 'unknown', 'No index.'],
  ['rpm: no advisory names it', OPEN, rocky({ packages: [fixedRpm] }), 'unknown'],
  ['rpm: the kernel runs', KERNEL, rocky({ ...rpmKernel, kernel: '5.14.0-427.el9.x86_64' }), 'fixed'],
  ['rpm: it waits', KERNEL, rocky({ ...rpmKernel, kernel: '5.14.0-42.el9.x86_64', reboot: 'owed' }), 'needs-reboot'],
  ['rpm: another runs', KERNEL, rocky({ ...rpmKernel, kernel: '5.15.0-1.el9uek.x86_64' }), 'unknown'],
  [
    "rpm: only the kernel's headers have the fix",
    KERNEL,
    rocky({
      packages: [installed('kernel-headers', '5.14.0-427.el9', 'kernel', '5.14.0-427.el9', { fixes: [KERNEL] })],
      kernel: '6.1.0-1.el9.elrepo.x86_64',
    }),
    'unknown',
    'elrepo',
  ],
])('%s', async (_, id, scan, state, words) => {
  const [host] = (await exposedAmong(db, id, { web: scan })).hosts;
  expect(host).toMatchObject({ state, ...(words && { detail: expect.stringContaining(words) }) });
});

test('rpm: the kernel that stays beside the one that a wave installs lacks nothing', async () => {
  const kernelOf = (build: number, more = {}) => rpm('kernel-core', `5.14.0-${build}.el9`, more);
  const old = kernelOf(1, { lacks: [KERNEL] });
  const earlier = { packages: [old], updates: [updateOf(old, kernelOf(2).version, { cves: [KERNEL] })] };
  const stateAfter = async (build: number, reboot: string) => {
    const facts = rocky({ bootId: `${build}`, reboot, staleServices: [] });
    const contents = { facts, kernel: `5.14.0-${build}.el9.x86_64`, packages: [kernelOf(1), kernelOf(2)] };
    const { record } = afterWork(earlier as any, contents as any, new Date().toISOString(), false);
    return (await exposedAmong(db, KERNEL, { web: record })).hosts[0]!.state;
  };
  expect([await stateAfter(1, 'needed'), await stateAfter(2, 'not-needed')]).toEqual(['needs-reboot', 'fixed']);
});

test('the answer leads with the exposed, and ends with a wave for those that one can help', async () => {
  const hosts = { a: NEW, b: OLD, c: BEHIND, d: BEHIND, e: STALE, f: undefined };
  const report = await exposedAmong(db, 'DSA-1-1', hosts);
  expect(report).toMatchObject({ id: 'DSA-1-1', exploited: true, cves: [LIB] });
  expect(report.hosts.map(({ host }) => host).join('')).toBe('cdbefa');
  expect(report.hosts[0]!.packages).toEqual([
    { name: 'dmsetup', version: '2:1.02-1', source: 'lvm2', fixedIn: '2.03-2', to: '2:1.02-2' },
  ]);
  const text = exposedText(report, Date.now());
  expect(text).toMatch(/^fix-available +c, d +\d+s ago +dmsetup 2:1.02-1 -> 2:1.02-2$/m);
  expect(text).toContain('over a week ago');
  expect(waveSchema.parse(parse(text.split('\n\n').at(-1)!))).toMatchObject({
    hosts: ['c', 'd', 'e'],
    patches: ['DSA-1-1'],
    reboot: 'never',
    restart: 'services',
  });
});

test.each(['curl', 'security', 'CVE-2026', '', 'CVE-2026-1234; reboot'])('%j is refused as an ID', (id) =>
  expect(exposedAmong(db, id, {})).rejects.toThrow('is no CVE or advisory'),
);

test('the wave leaves out hosts whose old code no wave restarts', async () => {
  const sparedServices = ['systemd-logind'];
  const { hosts, wave } = await exposedAmong(db, LIB, {
    init: { ...NEW, ...pending({ reexec: ['dmsetup'] }) },
    mixed: { ...NEW, staleServices: ['nginx', 'systemd-logind'], sparedServices },
    spared: { ...NEW, staleServices: sparedServices, sparedServices },
  });
  expect(hosts[2]).toMatchObject({
    state: 'needs-restart',
    detail: expect.stringContaining('No wave restarts systemd-'),
  });
  expect(wave?.hosts).toEqual(['mixed']);
});
