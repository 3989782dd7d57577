// A scan by the real apt and dpkg, on a host that is a folder.
import { execFileSync } from 'node:child_process';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readScan } from '../../src/patching/fleet/store.js';
import { openDatabase } from '../../src/records/open.js';
import { AptFolder } from '../support/apt-folder.js';
import { commandPatch, item, newJob } from '../support/host-clients.js';
import { until } from '../support/project.js';
import { scanning } from '../support/scans.js';

test('a scan agrees with apt, spares a running job, and tells our changes from those of others', async () => {
  const names = ['held', 'excluded', 'ours', 'unheard', 'theirs'];
  const host = new AptFolder(
    [['libtls', '1:1+b1', 'Source: tls (1)'], ['current', '1'], ...names.map((name): [string, string] => [name, '1'])],
    [['libtls', '1:2', 'Depends: helper'], ['helper', '1'], ...names.map((name): [string, string] => [name, '2'])],
  );
  const { dir } = host;
  host.dpkg(['--set-selections'], 'held hold\n');
  const db = await openDatabase({ file: join(dir, 'records.db') });
  onTestFinished(() => db.destroy());
  const slow = commandPatch(
    `test -e ${dir}/go-on`,
    `touch ${dir}/began; while test -e ${dir}/began -a ! -e ${dir}/go-on; do sleep 0.1; done`,
  );
  const options = {
    securitySources: [] as string[],
    commandPatches: { 'cmd-slow': slow },
    exclusions: () => [{ name: 'excluded', reason: 'own process', source: 'config' }],
  };
  const { scan, shown, afterStep, history, rescans } = scanning(db, () => host.open(options));
  async function expectAgreement(count: number) {
    const env = { ...process.env, LC_ALL: 'C', APT_CONFIG: join(dir, 'apt.conf') };
    const listed = execFileSync('apt', ['list', '--upgradable'], { env, stdio: 'pipe', encoding: 'utf8' });
    const byApt = [...listed.matchAll(/^([^/\n]+)\/\S* (\S+) .*from: (\S+)\]$/gm)].map(
      ([, name, to, from]) => `${name} ${from} ${to}`,
    );
    expect((await shown('host')).updates.map(({ name, from, to }) => `${name} ${from} ${to}`).sort()).toEqual(
      byApt.sort(),
    );
    expect(byApt).toHaveLength(count);
  }

  await scan('host');
  expect(await shown('host')).toMatchObject({ state: 'unknown', detail: expect.stringContaining('security suite') });
  options.securitySources = [`file:${dir}/repo`];
  await scan('host');
  await expectAgreement(6);
  const first = await shown('host');
  expect(first).toMatchObject({ state: 'behind', detail: undefined, kernel: host.kernel });
  expect(first.updates.slice(0, 2)).toMatchObject([
    { name: 'excluded', excluded: 'own process', security: true },
    { name: 'held', held: 'held', security: true },
  ]);
  const { packages } = (await readScan(db, 'host'))!;
  expect(packages).toContainEqual({ name: 'libtls', version: '1:1+b1', source: 'tls', sourceVersion: '1' });
  expect(host.upgrades()).toEqual([]);

  const installing = host.open(options).install(
    newJob(),
    ['ours', 'libtls', 'cmd-slow'].map((name) => item(name)),
  );
  await until(() => existsSync(join(dir, 'began')));
  const refreshedAt = () => statSync(join(dir, 'var/lib/apt/lists/partial')).ctimeMs;
  const before = refreshedAt();
  expect([await scan('host'), refreshedAt()]).toEqual([[{ host: 'host', inUse: true }], before]);
  writeFileSync(join(dir, 'go-on'), '');
  await installing;
  await afterStep('host');
  await expectAgreement(4);
  expect([rescans, await history('host')]).toEqual([[], []]);

  // The records hear of neither.
  await host.open(options).install(newJob(), [item('unheard')]);
  host.dpkg(['--install', join(dir, 'repo/theirs_2.deb')]);
  await scan('host');
  await expectAgreement(2);
  expect(refreshedAt()).toBeGreaterThan(before);
  expect(await history('host')).toMatchObject([
    { event: 'outside', packages: [{ name: 'theirs', from: '1', to: '2' }] },
  ]);
});
