// Records as Debian and Canonical publish them, among those of other systems.
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { risksOf } from '../../src/patching/advisories/join.js';
import { onBothDatabases } from '../support/databases.js';
import { exposedAmong, installed, updateOf } from '../support/exposure.js';
import { syncInto } from '../support/feeds.js';

const dir = resolve(import.meta.dirname, '../../../shared/cases/advisories');

const ssh = (update: number) => installed('openssh-server', `1:9.2p1-2+deb12u${update}`, 'openssh');
const wayland = (version: string) => installed('libwayland-client0', version, 'wayland');
const on = (os: string, it: object, to?: string) => ({ os, packages: [it], updates: to ? [updateOf(it, to)] : [] });

const CASES: [string, object, string, string?][] = [
  ['CVE-2024-6387', on('debian 12', ssh(2), ssh(3).version), 'fix-available'],
  ['DSA-5724-1', on('debian 12', ssh(3)), 'fixed'],
  ['DSA-5724-1', on('debian 13', ssh(3)), 'no-fix', '1:9.7p1-7'],
  ['CVE-2024-6387', on('debian 11', ssh(3)), 'unknown', 'out of support'],
  ['CVE-2024-21096', on('debian 12', installed('mariadb-server', '1:10.11.8-1', 'mariadb')), 'no-fix'],
  ['CVE-2014-3466', on('debian 6.0', installed('libgnutls26', '2.8.6-1', 'gnutls26')), 'no-fix'],
  ['USN-5614-1', on('ubuntu 22.04', wayland('1.20.0-1'), '1.20.0-1ubuntu0.1'), 'fix-available'],
  ['USN-5614-1', on('ubuntu 16.04', wayland('1.12.0-1~ubuntu16.04.3')), 'no-fix', 'needs Ubuntu Pro'],
  ['CVE-2021-3782', on('ubuntu 24.04', wayland('1.22.0-2.1')), 'not-affected'],
  ['CVE-2022-24823', on('ubuntu 24.04', installed('libnetty-java', '1:4.1.48-9', 'netty')), 'no-fix', 'Ubuntu Pro'],
  ['CVE-2020-1944', on('ubuntu 22.04', installed('trafficserver', '9.1.1+ds-2build1')), 'no-fix', 'No fix'],
  ['CVE-2020-36325', on('ubuntu 14.04', installed('libjansson4', '2.5-2', 'jansson')), 'unknown', 'withdrawn'],
];

onBothDatabases((it) => {
  test('the sample records give each host its state, and each CVE counts once', async () => {
    const report = await syncInto(it.db, { osv: [dir], kev: `${dir}/not-osv/kev.json` });
    expect(report).toMatchObject({
      ok: true,
      osv: { skipped: 6, garbled: [], data: { records: 9 } },
      kev: { data: { records: 3 } },
    });
    for (const [id, host, state, words] of CASES) {
      const expected = { state, ...(words && { detail: expect.stringContaining(words) }) };
      expect((await exposedAmong(it.db, id, { host })).hosts, id).toMatchObject([expected]);
    }
    expect(await risksOf(it.db, [{ os: 'debian 12', ...updateOf(ssh(2), ssh(4).version) }])).toEqual([
      { advisories: ['DSA-5724-1'], cves: ['CVE-2024-6387'], severity: 'high', exploited: false },
    ]);
    expect((await exposedAmong(it.db, 'CVE-2025-0108', { host: {} })).exploited).toBe(true);
    const tracker = await syncInto(it.db, {
      osv: [`${dir}/not-osv/debian-tracker.json`],
      kev: `${dir}/DSA-5724-1.json`,
    });
    expect([tracker.osv.error, tracker.kev.error]).toEqual([
      expect.stringContaining('has no record of Debian or Ubuntu'),
      expect.stringContaining('vulnerabilities is required'),
    ]);
  });
});
