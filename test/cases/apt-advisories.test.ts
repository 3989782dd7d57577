// CVEs and advisories as patches, with the real apt and dpkg, and judged by dpkg's log.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { exclusionsFrom } from '../../src/hosts/rules/exclusion.js';
import { probeWithFeeds, subjectReader, withFeeds } from '../../src/patching/advisories/resolve.js';
import type { ReadSubject } from '../../src/patching/advisories/subject.js';
import type { Database } from '../../src/records/migrations/index.js';
import { openDatabase } from '../../src/records/open.js';
import { AptFolder } from '../support/apt-folder.js';
import { affects, osv, recordsIn, syncInto, writeFeeds } from '../support/feeds.js';
import { item, newJob, request } from '../support/host-clients.js';

const has = (words: string) => expect.stringContaining(words);
const cve = (number: number) => `CVE-2026-000${number}`;
const record = (number: number, ...fixes: [string, string?][]) =>
  osv(
    `DEBIAN-${cve(number)}`,
    fixes.map(([source, fixed]) => affects('Debian:12', source, fixed)),
  );
const RECORDS = [
  record(1, ['multi', '1.1']),
  record(2, ['absent', '1.1']),
  record(3, ['quick', '1.0']),
  record(4, ['quick', '1.5']),
  record(5, ['cured', '1.1'], ['open']),
  record(6, ['volumes', '2.0-2']),
  record(7, ['volumes', '2.0-3']),
  record(8, ['linux', '6.1.90-1']),
  osv('DSA-2-1', [affects('Debian:12', 'quick', '1.1')]),
  osv('DSA-2-2', [affects('Debian:12', 'quick', '1.5')]),
  osv('DSA-1-1', [affects('Debian:12', 'multi', '1.1')], { upstream: [cve(1)] }),
];

const dir = mkdtempSync(join(tmpdir(), 'wavelock-advisories-'));
let db: Database;
let readSubject: ReadSubject;
beforeAll(async () => {
  db = await openDatabase({ file: join(dir, 'records.db') });
  await syncInto(db, writeFeeds(dir, RECORDS));
  readSubject = subjectReader(recordsIn(db));
});
afterAll(async () => {
  await db.destroy();
  rmSync(dir, { recursive: true });
});

const plan = async (host: AptFolder, patches: string[], more = {}) =>
  (
    await probeWithFeeds(
      host.open(),
      patches.map((patch) => request(patch, more)),
      readSubject,
    )
  ).findings;

/** With a client that has no feeds. */
const installFrozen = async (host: AptFolder, patch: string, { packages, key }: any) =>
  (await host.open().install(newJob(), [item(patch, { packages, key })])).results[0];

const at = (version: string, ...names: string[]) => names.map((name): [string, string] => [name, version]);

test('a fix from any source is frozen, and goes in without the feeds', async () => {
  const host = new AptFolder(at('1.0', 'multi', 'quick'), [...at('1.1', 'multi', 'quick', 'absent'), ['multi', '1.2']]);
  const findings = await plan(host, [cve(1), 'DSA-1-1', cve(2), cve(3), cve(4), cve(9), 'RHSA-2026:1', 'quick']);
  const needed = { state: 'needed', packages: [{ name: 'multi', from: '1.0', to: '1.2' }] };
  expect(findings).toMatchObject([
    { ...needed, key: expect.stringMatching(/^CVE-2026-0001@\w{12}$/) },
    needed,
    { state: 'not-applicable' },
    { state: 'present' },
    { state: 'deferred', detail: has('quick is fixed in 1.5, which the host is not offered') },
    { state: 'unsupported', detail: has('no record') },
    { state: 'not-applicable' },
    { state: 'needed' },
  ]);
  expect(findings[4]).not.toHaveProperty('packages');
  host.offer(['multi', '1.3']);
  expect(await installFrozen(host, cve(1), findings[0])).toMatchObject({
    outcome: 'installed',
    packages: needed.packages,
    newerUpdates: 1,
  });
  expect(await plan(host, [cve(1)])).toMatchObject([{ state: 'present' }]);
  // As in a saved plan that was edited.
  expect(await installFrozen(host, cve(4), { key: cve(4), packages: [] })).toMatchObject({ outcome: 'unsupported' });
  expect(host.upgrades()).toEqual(['multi 1.0 1.2']);
});

test('a package that has got the flaw since the plan is left alone, and keeps the list from passing', async () => {
  const host = new AptFolder(at('1.0', 'multi'), at('1.1', 'multi'));
  const [{ packages, key }] = (await plan(host, [cve(1)])) as any;
  const clientWith = (records: object) =>
    withFeeds({ open: () => host.open() } as any, { ...records, areKept: true } as any).open({} as any, {} as any);
  const client = clientWith(recordsIn(db));
  const frozen = [item(cve(1), { packages, key })];
  host.dpkg(['--install', host.offer(['multi-tools', '1.0', 'Source: multi'])]);
  const deferred = { detail: has('still missing from multi-tools') };
  expect((await client.probe(frozen)).findings).toMatchObject([{ state: 'needed' }]);
  expect((await client.install(newJob(), frozen)).results).toMatchObject([
    { outcome: 'deferred', packages, ...deferred },
  ]);
  expect((await client.probe(frozen)).findings).toMatchObject([{ state: 'deferred', ...deferred }]);
  expect(host.upgrades()).toEqual(['multi 1.0 1.1']);

  const duringOutage = clientWith({ use: () => Promise.reject(new Error('It is down.')) });
  expect((await duringOutage.install(newJob(), frozen)).results).toMatchObject([{ outcome: 'already-installed' }]);
  host.dpkg(['--install', host.offer(['multi-tools', '1.1', 'Source: multi'])]);
  expect((await client.install(newJob(), frozen)).results).toMatchObject([{ outcome: 'already-installed' }]);
  expect((await client.probe(frozen)).findings).toMatchObject([{ state: 'present' }]);
});

test('what is held, excluded or has no fix keeps the rest from passing for the whole', async () => {
  const host = new AptFolder(at('1.0', 'multi', 'cured', 'open'), at('1.1', 'multi', 'cured', 'open'));
  const exclude = exclusionsFrom(['multi'], 'own process', 'config');
  expect(await plan(host, [cve(1)], { exclude })).toMatchObject([{ state: 'deferred', excluded: [{ name: 'multi' }] }]);
  host.dpkg(['--set-selections'], 'multi hold\n');
  const [held, partial] = await plan(host, [cve(1), cve(5)]);
  expect(held).toMatchObject({ state: 'deferred', packages: [{ name: 'multi', to: '1.1', held: 'held' }] });
  expect(partial).toMatchObject({ state: 'needed', packages: [{ name: 'cured' }, { name: 'open', held: 'no-fix' }] });
  expect(await installFrozen(host, cve(5), partial)).toMatchObject({
    outcome: 'deferred',
    packages: [{ name: 'cured', to: '1.1' }],
    detail: has('no published fix for open'),
  });
  expect(host.upgrades()).toEqual(['cured 1.0 1.1']);
});

test('a version with only the first of two fixes goes in, and is not the whole', async () => {
  const host = new AptFolder(at('1.0', 'quick'), at('1.1', 'quick'));
  const [finding] = await plan(host, ['DSA-2']);
  expect(await installFrozen(host, 'DSA-2', finding)).toMatchObject({ outcome: 'deferred' });
  expect(host.upgrades()).toEqual(['quick 1.0 1.1']);
  expect(await installFrozen(host, 'DSA-2', finding)).toMatchObject({ outcome: 'deferred' });
});

test("an update counts by its source's version, and only once it is configured", async () => {
  const host = new AptFolder([['mapper', '2:7-1', 'Source: volumes (2.0-1)']], []);
  const update = host.offer(['mapper', '2:8-9', 'Source: volumes (2.0-2)']);
  expect(await plan(host, [cve(6), cve(7)])).toMatchObject([
    { state: 'needed', packages: [{ name: 'mapper', to: '2:8-9' }] },
    { state: 'deferred', detail: has('2.0-3') },
  ]);
  host.dpkg(['--unpack', update]);
  expect(await plan(host, [cve(6)])).toMatchObject([{ state: 'failed', detail: has('has not run to the end') }]);
});

test("a kernel's fix comes through the package that pulls it in, and is not done until it runs", async () => {
  const kernel = (abi: number, version: string): [string, string, ...string[]][] => {
    const source = `Source: linux-signed-amd64 (${version.replace('-', '+')})`;
    const image = `linux-image-6.1.0-${abi}-amd64`;
    return [
      [image, version, source],
      ['linux-image-amd64', version, source, `Depends: ${image}`],
    ];
  };
  const host = new AptFolder(kernel(18, '6.1.76-1'), kernel(21, '6.1.90-1'));
  const [finding] = await plan(host, [cve(8)]);
  const packages = [{ name: 'linux-image-6.1.0-21-amd64', from: null }, { name: 'linux-image-amd64' }];
  expect(finding).toMatchObject({ state: 'needed', expectsReboot: true, packages });
  expect(await installFrozen(host, cve(8), finding)).toMatchObject({ outcome: 'installed', packages });
  expect(await plan(host, [cve(8)])).toMatchObject([{ state: 'deferred', detail: has('still runs') }]);
  host.dpkg(['--unpack', join(host.dir, 'repo/linux-image-6.1.0-21-amd64_6.1.90-1.deb')]);
  expect(await plan(host, [cve(8)])).toMatchObject([{ state: 'failed', detail: has('has not run to the end') }]);
  host.dpkg(['--configure', '--pending']);
  host.kernel = '6.1.0-21-amd64';
  expect(await plan(host, [cve(8)])).toMatchObject([{ state: 'present' }]);
});

test('without the feeds it is unsupported, and an outage of the database is no verdict', async () => {
  const host = new AptFolder(at('1.1', 'multi'), []).open();
  const asked = [request(cve(1))];
  expect((await host.probe(asked)).findings).toMatchObject([{ state: 'unsupported', detail: has('advisories sync') }]);
  let isDown = true;
  const flaky = subjectReader({ use: (work) => (isDown ? Promise.reject(new Error('It is down.')) : work(db)) });
  const state = async () => (await probeWithFeeds(host, asked, flaky)).findings[0]!.state;
  expect(await state()).toBe('failed');
  isDown = false;
  await flaky(cve(1));
  isDown = true;
  expect(await state()).toBe('present');
});
