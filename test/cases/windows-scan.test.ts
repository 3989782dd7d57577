// A scan of a Windows host. PowerShell 7 runs the scripts against a stand-in.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDatabase } from '../../src/records/open.js';
import { scanning } from '../support/scans.js';
import { idOf, update, useWindowsHosts } from '../support/windows/host.js';

const { root, windowsHost } = useWindowsHosts();

test("a scan lists Windows Update's offers, spares its installs, and finds what others put in", async () => {
  const host = windowsHost('scan', [
    update(5000001, { security: true, severity: 'Important', cves: ['CVE-2027-0001'] }),
    update(5000002, { hidden: true }),
    update(5000003),
    update(5000004, { installed: true }),
  ]);
  const db = await openDatabase({ file: join(root, 'records.db') });
  const client = host.open();
  const { scan, shown, history } = scanning(db, () => client);
  await scan('host');
  expect(await shown('host')).toMatchObject({
    state: 'behind',
    os: 'windows 20348',
    reboot: 'none',
    updates: [
      { name: 'KB5000001', from: null, security: true, severity: 'high', cves: ['CVE-2027-0001'] },
      { name: 'KB5000002', security: false, held: 'hidden' },
      { name: 'KB5000003', security: false, severity: undefined, advisories: [] },
    ],
  });

  host.put('busy');
  expect(await scan('host')).toEqual([{ host: 'host', inUse: true }]);
  host.remove('busy');
  host.put(`done/${idOf(5000003)}`);
  await scan('host');
  expect((await shown('host')).updates).toHaveLength(2);
  expect(await history('host')).toMatchObject([{ event: 'outside', packages: [{ name: 'KB5000003', from: null }] }]);
  expect([host.lines('installs'), (await client.contents()) as object]).toMatchObject([
    [],
    { clock: expect.any(Number) },
  ]);
  await db.destroy();
}, 240_000);
