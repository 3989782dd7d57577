// The console's routes that need packages, on a folder with the real apt and dpkg.
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Wavelock } from '../../src/index.js';
import { AptFolder } from '../support/apt-folder.js';
import { TestConsole } from '../support/console.js';
import { affects, osv, writeFeeds } from '../support/feeds.js';
import { ROOT, until } from '../support/project.js';
import { Site } from '../support/site.js';

const CVE = 'CVE-2026-1000';

test('a CVE is looked up, fixed with the version that the plan showed, and rolled back', async () => {
  const host = new AptFolder([['libtls', '1', 'Source: tls']], [['libtls', '2', 'Source: tls']]);
  const site = await Site.create();
  onTestFinished(() => site.close());
  const served = await TestConsole.prepare('link');
  const advisories = writeFeeds(site.dir, [osv(`DEBIAN-${CVE}`, [affects('Debian:12', 'tls', '2')])], [CVE]);
  site.write('hosts.ini', 'web\n');
  site.write('waves/tls.yaml', { name: 'tls', hosts: 'web', patches: ['libtls'] });
  site.configure({
    inventory: 'hosts.ini',
    waves: 'waves',
    database: { file: 'records.db' },
    advisories,
    console: served.config,
  });
  const worker = site.spawn(process.execPath, [join(ROOT, 'test/support/apt-folder-worker.mjs'), host.dir]);
  await until(() => worker.output.stderr.includes('Worker is polling'));
  const user = await (await served.start(site)).signIn();
  const client = new Wavelock(site.client);

  expect((await user.call('hosts')).counts).toMatchObject({ unknown: 1, exploited: 0 });
  await Promise.all([client.syncAdvisories(), client.scanHosts()]);
  await user.sees('hosts', {}, ({ counts }) => counts.exploited === 1);
  expect((await user.call('hostUpdates', { host: 'web' }, { q: CVE })).rows).toMatchObject([
    { name: 'libtls', to: '2' },
  ]);
  expect(await user.call('exposed', { id: CVE })).toMatchObject({ exploited: true, counts: { 'fix-available': 1 } });
  expect((await user.try('exposed', { id: 'no such thing' })).status).toBe(400);

  const ready = async (params: { id: string }) => (await user.sees('plan', params, ({ summary }) => summary)).summary;
  const fix = await user.call('planWave', {}, { file: 'tls.yaml', ticket: 'CHG-7' });
  expect(await ready(fix)).toMatchObject({ packages: [{ name: 'libtls', from: ['1'], to: '2', hosts: 1 }] });
  host.offer(['libtls', '3', 'Source: tls']);
  await user.call('startPlan', fix);
  const name = { name: 'tls' };
  const wave = await user.sees('wave', name, ({ finishedAt }) => finishedAt);
  expect(wave).toMatchObject({
    compliant: true,
    ticket: 'CHG-7',
    unprovenNames: [expect.stringContaining('console link')],
  });
  expect(host.upgrades()).toEqual(['libtls 1 2']);
  await user.sees('exposed', { id: CVE }, ({ counts }) => counts.fixed === 1);

  const [undo, again] = await Promise.all([1, 2].map(() => user.call('planRollback', name, { reason: 'it crashes' })));
  expect(await ready(undo!)).toMatchObject({ wave: 'tls-rollback', packages: [{ from: ['2'], to: '1' }] });
  await ready(again!);
  expect(await user.call('startPlan', undo)).toEqual({ wave: 'tls-rollback' });
  expect(await user.sees('wave', { name: 'tls-rollback' }, ({ finishedAt }) => finishedAt)).toMatchObject({
    compliant: true,
    decisions: [{ action: 'rollback', reason: 'it crashes' }],
  });
  expect((await user.try('startPlan', again)).status).toBe(409);
  expect(host.upgrades()).toEqual(['libtls 1 2', 'libtls 2 1']);
  // What was kept of the time before the rollback must not go on saying that all is well.
  await user.sees('wave', name, ({ compliant }) => !compliant);
  await user.sees('waves', {}, ({ rows }) => rows.find((it) => it.wave === 'tls')?.compliant === false);
  await user.sees('exposed', { id: CVE }, ({ counts }) => counts.fixed === 0);
});
