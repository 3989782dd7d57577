// A CVE on a real Debian system, with records that are written for its pending updates.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Wavelock } from '../../src/index.js';
import { affects, osv, writeFeeds } from '../support/feeds.js';
import { siteFor, wavesOn } from '../support/machine-waves.js';
import { Container } from '../support/machines.js';
import type { WaveDriver } from '../support/waves.js';

let machine: Container;
let lab: WaveDriver;

beforeAll(async () => {
  machine = await Container.up();
  lab = await wavesOn(machine);
});
afterAll(async () => {
  await lab?.site.close();
  await machine?.close();
});

/** By apt's own words, the version of each source that the pending updates are built from. */
async function pendingSources() {
  const names = (await machine.upgradable()).map((line) => line.split('/')[0]);
  const shown = await machine.sh(`apt-cache show --no-all-versions ${names.join(' ')}`);
  const sourceOf = (text: string): [string, string] => {
    const field = (name: string) => new RegExp(`^${name}: (.*)`, 'm').exec(text)?.[1];
    const [source, version = field('Version')] = (field('Source') ?? field('Package')!).split(/[ ()]+/);
    return [source!, version!];
  };
  // A container runs no kernel of its own.
  return [...new Map(shown.trim().split('\n\n').map(sourceOf))].filter(([source]) => source !== 'linux');
}

test('a CVE goes from fix-available through needs-restart to fixed', async () => {
  await machine.sh(`set -e; printf '%s\\n' [Service] 'ExecStart=/bin/sh -c "sleep 1d | sed p"' >/etc/systemd/system/lab-sed.service
    systemctl start lab-sed; apt-get update`);
  const sources = await pendingSources();
  const cveOf = (source: string) => `CVE-2026-${1000 + sources.findIndex(([name]) => name === source)}`;
  const records = sources.map(([name, fixed]) => osv(`DEBIAN-${cveOf(name)}`, [affects('Debian:12', name, fixed)]));
  const advisories = writeFeeds(lab.site.dir, records);
  lab.site.configure({ ...siteFor(machine), database: { file: 'records.db' }, advisories });
  const client = new Wavelock(lab.site.client);
  const stateOf = async (source: string) => (await client.exposedHosts(cveOf(source))).hosts[0]!.state;
  expect(await client.syncAdvisories()).toMatchObject({ ok: true });
  await client.scanHosts();
  for (const [source] of sources) expect(await stateOf(source), source).toBe('fix-available');

  // sed's update is pending on any day, and is in no security suite.
  const { wave } = await client.exposedHosts(cveOf('sed'));
  expect(await lab.finish({ ...wave, name: 'install', restart: 'never' })).toMatchObject({ compliant: true });
  expect(await machine.upgrades()).toEqual([expect.stringMatching(/^sed \S+ \S+\+lab1$/)]);
  const installed = await client.exposedHosts(cveOf('sed'));
  expect(installed.hosts).toMatchObject([{ state: 'needs-restart', detail: expect.stringContaining('lab-sed') }]);

  expect(await lab.finish(installed.wave)).toMatchObject({ compliant: true, hosts: [{ restarted: ['lab-sed'] }] });
  expect([await stateOf('sed'), await stateOf('openssl')]).toEqual(['fixed', 'fix-available']);
}, 600_000);

test('a library is not fixed while systemd or logind runs its old code, and no wave is offered for those', async () => {
  const client = new Wavelock(lab.site.client);
  const cve = 'CVE-2026-2000';
  const [, fixed] = (await pendingSources()).find(([name]) => name === 'openssl')!;
  const advisories = writeFeeds(lab.site.dir, [osv(`DEBIAN-${cve}`, [affects('Debian:12', 'openssl', fixed)])]);
  lab.site.configure({ ...siteFor(machine), database: { file: 'records.db' }, advisories });
  await client.syncAdvisories();
  const after = async (command: string) => {
    await machine.sh(command);
    await client.scanHosts();
    const { hosts, wave } = await client.exposedHosts(cve);
    return { ...hosts[0]!, wave };
  };
  await lab.finish((await after('true')).wave);
  const byHand = (words: string) => ({
    state: 'needs-restart',
    detail: expect.stringContaining(words),
    wave: undefined,
  });
  expect(await after('true')).toMatchObject(byHand('No wave restarts systemd-logind'));
  const initIsStale = 'grep -q "libcrypto.*deleted" /proc/1/maps';
  expect(await after(`systemctl restart systemd-logind && ${initIsStale}`)).toMatchObject(byHand('daemon-reexec'));
  expect(await after('systemctl daemon-reexec')).toMatchObject({ state: 'fixed' });
}, 600_000);
