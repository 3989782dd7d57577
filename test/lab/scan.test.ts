// Scans of real hosts, on each package manager.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { readScan } from '../../src/patching/fleet/store.js';
import { openDatabase } from '../../src/records/open.js';
import type { Manager } from '../support/fleet.js';
import { has, install, labHosts } from '../support/lab-hosts.js';
import { scanning } from '../support/scans.js';

const dir = mkdtempSync(join(tmpdir(), 'wavelock-scans-'));
afterAll(() => rmSync(dir, { recursive: true }));

const DNF = { hold: 'echo excludepkgs=lab-quick3 >>/etc/dnf/dnf.conf', upgrade: 'dnf -qy upgrade lab-quick4' };
const BY_HAND = {
  apt: { hold: 'apt-mark hold lab-quick3', upgrade: 'apt-get -qy install lab-quick4' },
  dnf: DNF,
  dnf5: DNF,
  zypper: { hold: 'zypper addlock lab-quick3', upgrade: 'zypper -n update lab-quick4' },
};
const MANAGERS: Manager[] = process.env.WAVELOCK_TEST_REAL ? ['dnf5'] : ['apt', 'dnf', 'zypper'];

describe.concurrent.each(MANAGERS)('%s', (manager) => {
  const lab = labHosts(1, manager);

  test('a scan lists what is pending, spares a running install, and tells our changes from those of others', async () => {
    const host = lab.take();
    const db = await openDatabase({ file: join(dir, `${manager}.db`) });
    const exclusions = () => [{ name: 'lab-conf', reason: 'own process', source: 'config' }];
    const { scan, shown, afterStep, history, rescans } = scanning(db, () => host.open({ exclusions }));
    const [from, to] = manager === 'apt' ? ['1.0', '1.1'] : ['1.0-1', '1.1-1'];
    const pending = async () => Object.fromEntries((await shown('host')).updates.map((it) => [it.name, it]));

    await host.sh(BY_HAND[manager].hold);
    expect(await scan('host')).toEqual([]);
    expect(await shown('host')).toMatchObject({
      state: 'behind',
      detail: undefined,
      kernel: (await host.sh('uname -r')).trim(),
    });
    const first = await pending();
    const advice = manager === 'apt' ? {} : { advisories: ['LABSA-1'], severity: 'high' };
    expect(first).toMatchObject({
      'lab-quick': { from, to, security: false, held: undefined },
      'lab-quick2': { from, to, security: true, ...advice },
      'lab-quick3': { from, to, security: true, held: manager === 'apt' ? 'held' : 'excluded' },
      'lab-conf': { from, to, excluded: 'own process' },
    });
    expect(Object.keys(first)).toHaveLength(13);
    expect((await host.seen()).installs).toEqual({});

    await host.hold();
    const installing = install(host, 'lab-slow', 'lab-quick2');
    await host.slowStarted();
    const index = () => host.sh('ls -lR --full-time /var/lib/apt/lists /var/cache/zypp/raw /var/cache/dnf 2>&1; true');
    const before = await index();
    expect(await scan('host')).toEqual([{ host: 'host', inUse: true }]);
    expect([await index(), (await shown('host')).detail]).toEqual([before, has("in use by a wave's job")]);
    await host.release();
    expect((await installing).results).toMatchObject([{ outcome: 'installed' }, { outcome: 'installed' }]);
    await afterStep('host');
    expect([Object.keys(await pending()).length, rescans]).toEqual([11, []]);

    // The records hear of neither.
    await install(host, 'lab-quick5');
    await host.sh(BY_HAND[manager].upgrade);
    await scan('host');
    expect(Object.keys(await pending())).toHaveLength(9);
    expect(await history('host')).toMatchObject([{ event: 'outside', packages: [{ name: 'lab-quick4', from, to }] }]);
    const fixed = (await readScan(db, 'host'))!.packages.find(({ name }) => name === 'lab-quick2');
    const fixes = manager === 'apt' ? undefined : ['LABSA-1'];
    expect(fixed).toEqual({ name: 'lab-quick2', version: to, source: 'lab-quick2', sourceVersion: to, fixes });
    expect((await host.seen()).faults).toEqual([]);
    await db.destroy();
  });
});
