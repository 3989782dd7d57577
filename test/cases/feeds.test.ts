// What a sync takes, and that whatever it refuses leaves the last good data.
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { risksOf } from '../../src/patching/advisories/join.js';
import { publishOsv } from '../../src/patching/advisories/publish.js';
import { currentFeeds, readFeeds } from '../../src/patching/advisories/store.js';
import { configSchema } from '../../src/platform/config/schema.js';
import type { Database } from '../../src/records/migrations/index.js';
import { onBothDatabases } from '../support/databases.js';
import { affects, archive, osv, syncInto, writeFeeds } from '../support/feeds.js';

let dir: string;
beforeEach(() => void (dir = mkdtempSync(join(tmpdir(), 'wavelock-feeds-test-'))));
afterEach(() => rmSync(dir, { recursive: true }));

const CVE = 'CVE-2026-1000';
const fixedIn = (version: string, more = {}) => osv(`DEBIAN-${CVE}`, [affects('Debian:12', 'curl', version)], more);
const others = (count: number) =>
  Array.from({ length: count }, (_, n) => osv(`DEBIAN-CVE-2025-${1000 + n}`, [affects('Debian:12', `p${n}`, '1')]));
const storedFixes = async (db: Database) =>
  (await (await currentFeeds(db)).fixesOf('debian 12', 'curl')).map(({ fixed }) => fixed);

async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

onBothDatabases((it) => {
  test('reads a folder and each kind of archive, by path and by URL, and keeps one copy', async () => {
    let version = 1;
    const address = await serve((request, response) => {
      const isKnown = request.headers.authorization === `Basic ${btoa('me:s3cret')}`;
      response
        .writeHead(isKnown ? 200 : 401)
        .end(readFileSync(new URL(request.url!, 'http://x').searchParams.get('file')!));
    });
    const url = (file: string) => `http://me:s3cret@${address}/feed?file=${file}`;
    for (const format of ['zip', 'tar', 'gztar', 'xztar'] as const) {
      for (const place of [String, url]) {
        const feeds = writeFeeds(dir, [fixedIn(String(++version)), ...others(2)]);
        const report = await syncInto(it.db, { osv: [place(archive(feeds.osv[0]!, format))], kev: place(feeds.kev) });
        expect(report, format).toMatchObject({ ok: true, osv: { data: { records: 3 }, releases: ['debian 12'] } });
        expect(JSON.stringify(report)).not.toMatch(/s3cret|file=/);
        expect(await storedFixes(it.db)).toEqual([String(version)]);
      }
    }
    expect(await it.db.selectFrom('advisory_records').select('id').execute()).toHaveLength(3);
  });

  test('of a record that comes twice the later counts, and a withdrawn one fixes nothing', async () => {
    const later = writeFeeds(join(dir, 'a'), [fixedIn('3', { modified: '2026-06-02T00:00:00Z' })]);
    archive(writeFeeds(join(dir, 'a/osv/z'), [fixedIn('2')]).osv[0]!, 'zip');
    writeFileSync(join(dir, 'a/osv/._DSA-1-1.json'), 'what macOS adds');
    expect(await syncInto(it.db, later)).toMatchObject({ ok: true, osv: { skipped: 1, data: { records: 1 } } });
    expect(await storedFixes(it.db)).toEqual(['3']);
    await syncInto(it.db, writeFeeds(join(dir, 'b'), [fixedIn('3', { withdrawn: '2026-06-03T00:00:00Z' })]));
    expect(await storedFixes(it.db)).toEqual([]);
  });

  test('whatever is cut, corrupt or empty is named, and the last good data stays', async () => {
    const good = writeFeeds(join(dir, 'good'), [fixedIn('2')], [CVE]);
    await syncInto(it.db, good);
    const folder = writeFeeds(join(dir, 'next'), [fixedIn('7.7.7'), ...others(20)]).osv[0]!;
    const packed = (format: Parameters<typeof archive>[1]) => readFileSync(archive(folder, format));
    const zip = packed('zip');
    const tar = packed('tar');
    const gz = packed('gztar');
    const xz = packed('xztar');
    let count = 0;
    const file = (bytes: Buffer | string, name = 'feed') => {
      const path = join(dir, `${++count}-${name}`);
      writeFileSync(path, bytes);
      return path;
    };
    const withFile = (text: string) => {
      const copy = join(dir, String(++count));
      cpSync(folder, copy, { recursive: true });
      writeFileSync(join(copy, 'DSA-9-1.json'), text);
      return copy;
    };
    const flipped = (bytes: Buffer, place: number) =>
      Buffer.from(bytes.map((byte, at) => (at === place ? byte ^ 1 : byte)));
    const address = await serve((request, response) => {
      if (request.url === '/page') return response.end('<html>Log in</html>');
      if (request.url === '/unsized') return response.write(zip.subarray(0, -30), () => response.end());
      if (request.url !== '/cut') return response.writeHead(503).end();
      response.writeHead(200, { 'content-length': zip.length }).write(zip.subarray(0, 500), () => response.destroy());
    });
    mkdirSync(join(dir, 'empty'));
    mkdirSync(join(dir, 'loop'));
    symlinkSync('.', join(dir, 'loop/again'));
    const DAMAGED = 'is cut short or damaged';
    for (const [source, words] of [
      [`http://${address}/cut`, 'was cut short'],
      [`http://${address}/unsized`, DAMAGED],
      [`http://${address}/busy`, 'answered HTTP 503'],
      [`http://${address}/page`, 'is not JSON'],
      [file(flipped(zip, zip.lastIndexOf('PK\x01\x02') + 16)), 'checksum'],
      [file(gz.subarray(0, -4)), DAMAGED],
      [file(flipped(gz, gz.length - 6)), DAMAGED],
      [file(xz.subarray(0, -4)), DAMAGED],
      [file(tar.subarray(0, tar.indexOf('./DEBIAN-CVE-2025-1009'))), DAMAGED],
      [file(tar.subarray(0, tar.indexOf('"affected"'))), DAMAGED],
      [file('', 'all.zip'), 'is not a zip or tar archive'],
      [withFile('{"id": "DSA-9-1", "aff'), 'DSA-9-1.json is not JSON'],
      [withFile('{"id": "DSA-9-1", "modified": "2026-01-01T00:00:00Z", "affected": 7}'), 'DSA-9-1.json: affected'],
      [join(dir, 'empty'), 'has no record'],
      [join(dir, 'loop'), 'a link that loops'],
      [join(dir, 'nowhere'), 'does not exist'],
    ]) {
      const report = await syncInto(it.db, { osv: [folder, source!], kev: source! });
      const kept = { data: { records: 1 } };
      expect(report, source).toMatchObject({ ok: false, osv: { ...kept, error: expect.stringContaining(words!) } });
      expect(report.kev, source).toMatchObject({ ...kept, error: expect.any(String) });
      expect(await storedFixes(it.db)).toEqual(['2']);
    }
  });

  test('a record with a name that no database takes is named, and keeps no other out', async () => {
    const odd = osv('DEBIAN-CVE-2026-0001', [affects('Debian:12', 'curl\0', '9')]);
    const report = await syncInto(it.db, writeFeeds(dir, [fixedIn('2'), odd]));
    expect(report).toMatchObject({ ok: true, osv: { garbled: [odd.id] } });
    expect(await storedFixes(it.db)).toEqual(['2']);
  });

  test('a feed that has lost most of its records is taken only when that is meant', async () => {
    await syncInto(it.db, writeFeeds(join(dir, 'whole'), others(100)));
    const part = writeFeeds(join(dir, 'part'), others(49), [CVE, 'CVE-2026-2000']);
    expect(await syncInto(it.db, part)).toMatchObject({
      osv: { error: expect.stringContaining('--allow-shrink'), data: { records: 100 } },
      kev: { data: { records: 2 } },
    });
    expect(await syncInto(it.db, part, { allowShrink: true })).toMatchObject({
      ok: true,
      osv: { data: { records: 49 } },
    });
  });

  test('neither a reader nor a sync that another sync overtakes is left with half a feed', async () => {
    await syncInto(it.db, writeFeeds(dir, [fixedIn('2')]));
    async function* overtaken() {
      yield { id: 'DSA-1-1', modified: 1, cves: [], affected: [] };
      await syncInto(it.db, writeFeeds(dir, [fixedIn('3')]));
    }
    await expect(publishOsv(it.db, overtaken(), { syncedAt: 1, sources: [], records: 1 })).rejects.toThrow(
      'Another sync',
    );
    let reads = 0;
    const fixes = await readFeeds(it.db, async (feeds) => {
      if (reads++ === 0) await syncInto(it.db, writeFeeds(dir, [fixedIn('4')]));
      return feeds.fixesOf('debian 12', 'curl');
    });
    expect(fixes).toMatchObject([{ fixed: '4' }]);
  });

  test('an update is joined with the CVEs that lie between its versions', async () => {
    const critical = { severity: [{ type: 'CVSS_V3', score: 'CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H' }] };
    const unimportant = { ecosystem_specific: { urgency: 'unimportant' } };
    const records = [
      osv('DEBIAN-CVE-2026-0001', [affects('Debian:12', 'lvm2', '2.03-1')], critical),
      osv('DEBIAN-CVE-2026-0002', [affects('Debian:12', 'lvm2', '2.03-2', unimportant)], critical),
      osv('DEBIAN-CVE-2026-0003', [affects('Debian:12', 'lvm2', '2.03-3'), affects('Debian:13', 'lvm2', '2.03-2')]),
      osv('DSA-1-2', [affects('Debian:12', 'lvm2', '2.03-2')], { upstream: ['CVE-2026-0001', 'CVE-2026-0002'] }),
      osv('UBUNTU-CVE-2026-0004', [affects('Ubuntu:22.04:LTS', 'linux', '5.15.0-100.110')], critical),
      osv('UBUNTU-CVE-2026-0005', [affects('Ubuntu:22.04:LTS', 'linux', '5.15.0-91.101')]),
    ];
    await syncInto(it.db, writeFeeds(dir, records, ['CVE-2026-0004']));
    const dmsetup = { name: 'dmsetup', from: '2:1.02-1', to: '2:1.02-2', source: 'lvm2', sourceVersion: '2.03-1' };
    const from = '5.15.0.91.88';
    const to = '5.15.0.100.97';
    const kernel = { name: 'linux-image-generic', from, to, source: 'linux-meta', sourceVersion: from };
    const own = { advisories: ['RLSA-2026:1'], cves: ['CVE-2026-0004'], severity: 'high' as const };
    const updates = [
      { os: 'debian 12', ...dmsetup },
      { os: 'ubuntu 22.04', ...kernel },
      { os: 'rocky 9', ...dmsetup, ...own },
    ];
    expect(await risksOf(it.db, updates)).toEqual([
      { advisories: ['DSA-1-2'], cves: ['CVE-2026-0002'], severity: 'negligible', exploited: false },
      { advisories: [], cves: ['CVE-2026-0004'], severity: 'critical', exploited: true },
      { ...own, exploited: true },
    ]);
  });
});

test('a config has advisories, which a scheduled scan would fetch, only if it names the key', () => {
  expect(configSchema.parse({ scan: { cron: '0 6 * * *' } }).advisories).toBeUndefined();
  expect(configSchema.parse({ advisories: null }).advisories).toEqual({});
});

test.each([{ osv: [] }, { osv: 'ftp://mirror/all.zip' }, { kev: 'https://' }, { kevv: 'kev.json' }])(
  'the config refuses advisories: %j',
  (advisories) => expect(configSchema.safeParse({ advisories }).success).toBe(false),
);
