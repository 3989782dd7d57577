// Scans through Temporal. Practice hosts have no package manager, so they stay unknown. The tests build on each other.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Wavelock } from '../../../src/index.js';
import { Practice } from '../../support/practice.js';
import { freePort, until } from '../../support/project.js';
import { openWebhook, type Webhook } from '../../support/webhook.js';

let lab: Practice;
let client: Wavelock;
let webhook: Webhook;
let base: any;

beforeAll(async () => {
  webhook = await openWebhook();
  base = { metrics: { listen: `127.0.0.1:${await freePort()}` }, ...webhook.config };
  lab = await Practice.create({ web: 2, gone: 1 }, base, webhook.env);
  lab.put('gone1', 'off');
  client = new Wavelock(lab.site.client, 'wavelock');
  base.database = { file: 'records.db' };
});
afterAll(() => Promise.all([lab?.close(), webhook?.close()]));

test('without a database a scan is refused, and status does not call the hosts fine', async () => {
  await expect(client.scanHosts()).rejects.toMatchObject({
    type: 'InvalidConfig',
    message: expect.stringContaining('"database"'),
  });
  expect((await lab.site.text('hosts', 'status')).stdout).toMatch(
    /^No wave has left.*\nWhat the hosts lack is unknown.*"database"/,
  );
});

test('a scan says which hosts it missed, and a wave keeps the records and the metrics current', async () => {
  lab.configure(base);
  await until(() => client.hostUpdates().catch(() => false));
  await expect(client.scanHosts('wbe')).rejects.toMatchObject({ type: 'InvalidInput' });
  await expect(client.hostUpdates('web1:!web1')).rejects.toThrow('selects no host');
  const { code, json } = await lab.site.cli('hosts', 'scan', 'all:!web2');
  expect([code, json]).toMatchObject([
    1,
    {
      missed: 1,
      hosts: [
        { host: 'gone1', state: 'unknown', scannedAt: null, missed: { detail: expect.stringContaining('gone1') } },
        { host: 'web1', state: 'unknown', scannedAt: expect.any(String), reboot: 'none', updates: [] },
      ],
    },
  ]);

  await lab.finish({ name: 'kernel', hosts: 'web1', patches: ['kernel'], reboot: 'never' });
  expect((await lab.ok('hosts', 'updates', 'web1', '--csv', 'updates.csv')).hosts).toMatchObject([{ reboot: 'owed' }]);
  expect(readFileSync(join(lab.site.dir, 'updates.csv'), 'utf8')).toMatch(/\nweb1,unknown,.*,practice,owed,/);
  expect(await client.hostsStatus()).toMatchObject({
    hosts: [{ host: 'web1', reboot: 'owed' }],
    unscanned: ['gone1', 'web2'],
  });
  const gauges = async () => {
    const text = await (await fetch(`http://${base.metrics.listen}/metrics`)).text();
    return Object.fromEntries(
      [...text.matchAll(/^wavelock_hosts_(\w+)\S* (\d+)$/gm)].map(([, name, value]) => [name, value]),
    );
  };
  await expect
    .poll(gauges, { timeout: 70_000, interval: 250 })
    .toEqual({ behind: '0', unknown: '3', owing_reboot: '1' });
});

test('a rescan waits for the visit, and passes over a host without a record', async () => {
  const scannedAt = async (host: string) => (await client.hostUpdates(host)).hosts[0]!.scannedAt;
  const rescan = (host: string) =>
    lab.site.client.workflow.start('rescan', { workflowId: `rescan/${host}`, taskQueue: 'wavelock', args: [{ host }] });
  const before = await scannedAt('web1');
  lab.put('web1', 'hold');
  await lab.start({ name: 'reboot', hosts: 'web1', patches: ['fix'], reboot: 'if-needed' });
  await lab.installing('web1');
  const waiting = await rescan('web1');
  await (await rescan('web2')).result();
  expect([await scannedAt('web1'), await scannedAt('web2')]).toEqual([before, null]);
  lab.remove('web1', 'hold');
  await Promise.all([lab.end('reboot'), waiting.result()]);
  expect((await scannedAt('web1'))! > before!).toBe(true);
  expect((await client.hostUpdates('web1')).hosts).toMatchObject([{ reboot: 'none' }]);
});

test('a scheduled scan syncs the feeds that the config names, and tells of what went wrong', async () => {
  lab.configure({ ...base, scan: { cron: '0 6 * * *' }, advisories: { osv: 'no-feed', kev: 'no-list.json' } });
  expect((await lab.ok('schedules', 'sync')).schedules).toMatchObject([{ id: 'scan/wavelock', action: 'created' }]);
  await lab.site.client.schedule.getHandle('scan/wavelock').trigger();
  await until(() => webhook.notices.length === 2);
  expect(webhook.notices.map(({ text }) => text).sort()).toEqual([
    expect.stringMatching(/could not sync the advisories.*no-feed/),
    expect.stringContaining('missed 1 host: gone1'),
  ]);
  expect((await client.hostUpdates('web2')).hosts).toMatchObject([{ scannedAt: expect.any(String) }]);
  lab.configure(base);
  expect((await lab.ok('schedules', 'sync')).schedules).toMatchObject([{ id: 'scan/wavelock', action: 'removed' }]);
});
