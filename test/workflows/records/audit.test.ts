// The tests build on each other: waves run against PostgreSQL, SQLite takes them in, and then Temporal forgets them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Wavelock } from '../../../src/index.js';
import { findClaim, startClaim } from '../../../src/patching/claims/store.js';
import { Postgres } from '../../support/postgres.js';
import { Practice } from '../../support/practice.js';
import { until } from '../../support/project.js';
import { GATED } from '../../support/waves.js';

const DATABASES = { PostgreSQL: { urlEnv: 'RECORDS_URL' }, SQLite: { file: 'records.db' } };
const FORMULA = '=HYPERLINK("http://127.0.0.1/","x")';

let lab: Practice;
let postgres: Postgres;
let url: string;
let client: Wavelock;
/** As they were while Temporal had them. */
const before: any = {};

async function use(database: object | undefined) {
  const command = { live: 'cat live 2>/dev/null || true', deploy: 'echo "$WAVELOCK_VERSION" > live' };
  const schedules = { nightly: { wave: 'nightly.yaml', cron: '0 3 * * *' } };
  lab.site.write('nightly.yaml', { name: 'nightly', hosts: 'late', patches: ['fix2'] });
  lab.configure({ database, schedules, allowOverride: true, deploys: { site: { command } } });
  // A plan makes the worker read its config at once.
  await client.planWave({ name: 'reload', hosts: 'nobody', patches: ['fix'] }).catch(() => {});
}

const eventsOf = async (host: string) => (await client.hostHistory(host)).events;
const briefly = async (host: string) => (await eventsOf(host)).map(({ event, wave }) => `${event} ${wave ?? '-'}`);

beforeAll(async () => {
  postgres = await Postgres.create();
  url = await postgres.newDatabase();
  lab = await Practice.create({ web: 2, db: 2, late: 1, early: 1 }, {}, { RECORDS_URL: url });
  client = new Wavelock(lab.site.client, 'wavelock');
});
afterAll(() => Promise.all([lab?.close(), postgres?.close()]));

test('a cluster without a database runs waves, and a command that needs records names the key', async () => {
  const { code, json } = await lab.site.cli('hosts', 'history', 'web1');
  expect([code, json.error.message]).toEqual([2, expect.stringContaining('"database"')]);
  await client.startWave(
    { name: 'early', hosts: 'early', patches: ['fix'] },
    { requestedBy: 'gus\nWave x: succeeded' },
  );
  expect(await client.waitForWave('early')).toMatchObject({ compliant: true, requestedBy: 'gus Wave x: succeeded' });
  expect(await client.listWaves()).toEqual({ waves: [expect.objectContaining({ wave: 'early' })] });
  await expect(client.waveReport('nothing')).rejects.toMatchObject({ type: 'NotFound' });
});

test('with the database stopped in mid-wave, the wave finishes, and afterwards every event is there once', async () => {
  await use(DATABASES.PostgreSQL);
  lab.put('web2', 'hold');
  const wave = { name: 'monthly', ticket: FORMULA, hosts: 'web', patches: ['kernel'], parallel: 1, ...GATED };
  const override = { freezes: true, reason: 'urgent' };
  await client.startWave({ ...wave, reboot: 'if-needed', override }, { requestedBy: '@alice' });
  await lab.waitsFor('monthly', 'gate');
  await client.approveWave('monthly', { by: 'bob' });
  await lab.installing('web2', 'kernel');
  expect(await briefly('web1')).toEqual(['reboot monthly', 'install monthly']);

  await postgres.stop();
  lab.remove('web2', 'hold');
  expect(await client.waitForWave('monthly')).toMatchObject({
    compliant: true,
    requestedBy: '@alice',
    unprovenNames: ['@alice', 'bob'],
    decisions: [{ action: 'override', by: '@alice' }, { action: 'approve' }],
  });
  await expect(client.hostHistory('web2')).rejects.toThrow(
    /^The records in postgres:\/\/127.0.0.1:\d+\/records1 cannot/,
  );
  expect(await client.listWaves()).toMatchObject({
    waves: [{ wave: 'monthly' }, { wave: 'early' }],
    warnings: [/missing/].map((it) => expect.stringMatching(it)),
  });
  expect(lab.site.worker.output.stderr).toMatch(/"ERROR","message":"The records in/);
  expect(lab.site.worker.output.stderr).not.toContain('s3cret');

  await postgres.start();
  for (const host of ['web1', 'web2']) {
    const who = { wave: 'monthly', ticket: FORMULA, requestedBy: '@alice', approvedBy: ['bob'] };
    expect(await eventsOf(host)).toMatchObject([
      { event: 'reboot', ...who },
      { event: 'install', ...who, detail: 'kernel', override: { by: '@alice', reason: 'urgent' } },
    ]);
    expect([lab.runs(host, 'kernel'), lab.reboots(host)]).toEqual([1, 1]);
  }
});

test('a retry keeps the real start and every attempt, and repeats no event', async () => {
  lab.put('db2', 'fail');
  // As a service would that uses only Temporal's own client.
  const input = { name: 'dbs', hosts: 'db', patches: ['fix'], maxFailures: 1, requestedBy: 'carol' };
  await lab.site.client.workflow
    .execute('wave', { workflowId: 'any', taskQueue: 'wavelock', args: [input] })
    .catch(() => {});
  const first = await client.waveReport('dbs');
  expect((await client.hostsStatus()).hosts).toMatchObject([{ host: 'db2', failed: [{ patch: 'fix' }] }]);
  lab.remove('db2', 'fail');
  await client.retryWave('dbs', undefined, { requestedBy: 'dave' });

  expect(await client.waitForWave('dbs')).toMatchObject({
    compliant: true,
    requestedBy: 'carol',
    startedAt: first.startedAt,
    attempts: [
      { startedAt: first.startedAt, finishedAt: first.finishedAt, status: 'failed', requestedBy: 'carol' },
      { status: 'succeeded', requestedBy: 'dave', retry: true },
    ],
  });
  expect(await eventsOf('db1')).toMatchObject([{ event: 'install', requestedBy: 'carol' }]);
  expect(await eventsOf('db2')).toMatchObject([
    { event: 'install', requestedBy: 'dave' },
    { event: 'failure', requestedBy: 'carol' },
  ]);
});

test('a visit that outlasts its terminated wave is on record, and so are a clearing and a deploy', async () => {
  lab.put('late1', 'hold');
  const args = [{ name: 'cut', hosts: 'late', patches: ['fix'] }];
  await lab.site.client.workflow.start('wave', { workflowId: 'wave/cut', taskQueue: 'wavelock', args });
  await lab.installing('late1');
  await lab.terminate('cut');
  expect(await eventsOf('late1')).toEqual([]);
  await postgres.stop();
  lab.remove('late1', 'hold');
  await lab.workflow('host/late1').result();
  // Another wave claims the target before any worker has looked.
  const holder = { wave: 'next', chain: 'next', startedAt: 0, lease: 0 };
  const claim = { host: 'late1', patch: 'fix', holder, claimedAt: new Date().toISOString() };
  expect(await findClaim(lab.site.client, 'late1', 'fix')).toMatchObject({ open: false });
  await startClaim(lab.site.client, claim, { taskQueue: 'wavelock', typedSearchAttributes: [] });
  await postgres.start();
  await lab.api.execute('clear', 'late1', { host: 'late1', by: 'erin', reason: 'mended' });
  expect(await eventsOf('late1')).toMatchObject([
    { event: 'clear', requestedBy: 'erin', detail: 'mended' },
    { event: 'install', wave: 'cut', requestedBy: expect.stringMatching(/^workflow wave\/cut from \d+@/) },
  ]);
  expect(await client.deploy({ service: 'site', version: 'v1', source: 'frank' })).toMatchObject({
    outcome: 'deployed',
  });
  await expect(client.hostHistory('nobody')).rejects.toMatchObject({ type: 'InvalidInput' });
});

test('a wave of a schedule is the request of that schedule', async () => {
  const slot = { workflowId: 'slot', taskQueue: 'wavelock', args: [{ schedule: 'nightly' }] };
  const { wave } = await lab.site.client.workflow.execute('recurringWave', slot);
  expect(await client.waitForWave(wave)).toMatchObject({ requestedBy: 'schedule nightly' });
  expect((await eventsOf('late1'))[0]).toMatchObject({ event: 'install', wave, requestedBy: 'schedule nightly' });
});

async function everything() {
  const all = (items: string[], read: (name: string) => Promise<unknown>) => Promise.all(items.map(read));
  const answers = {
    histories: await all(['web1', 'db2', 'late1'], async (host) => ({
      ...(await client.hostHistory(host)),
      recordedSince: undefined,
    })),
    reports: await all(['monthly', 'dbs', 'cut'], (name) => client.waveReport(name)),
    list: await client.listWaves(),
    deploys: await client.deployRuns('site'),
  };
  return JSON.parse(JSON.stringify(answers));
}

test('an empty database takes in what Temporal holds', async () => {
  Object.assign(before, await everything());
  expect(before.list.waves.map((it: any) => it.wave)).toEqual([
    expect.stringMatching(/^nightly/),
    'cut',
    'dbs',
    'monthly',
    'early',
  ]);
  expect(before.deploys).toMatchObject([{ version: 'v1', source: 'frank' }]);
  await use(DATABASES.SQLite);
  expect(await everything()).toEqual(before);
});

describe('once Temporal has forgotten', () => {
  beforeAll(async () => {
    const { workflow, workflowService } = lab.site.client;
    const query = "WorkflowType IN ('wave', 'page', 'clear', 'deployState')";
    for await (const { workflowId, runId } of workflow.list({ query })) {
      await workflowService.deleteWorkflowExecution({ namespace: 'default', workflowExecution: { workflowId, runId } });
    }
    await until(async () => (await workflow.count(query)).count === 0, 100_000);
    await expect(lab.api.report('monthly')).rejects.toMatchObject({ type: 'NotFound' });
  });

  test.each(Object.entries(DATABASES))('%s gives the same answers', async (_kind, database) => {
    await use(database);
    expect(await everything()).toEqual(before);
    expect(await client.waveStatus('dbs')).toMatchObject({ compliant: true, requestedBy: 'carol' });
  });

  test('the CLI writes a history whose cells stay text, and a page with every attempt', async () => {
    const [history, report] = await Promise.all([
      lab.site.text('hosts', 'history', 'WEB1', '--csv', 'web1.csv'),
      lab.site.text('wave', 'report', 'dbs', '--html', 'dbs.html'),
    ]);
    expect([history.code, report.code]).toEqual([0, 0]);
    const rows = parse(readFileSync(join(lab.site.dir, 'web1.csv')), { bom: true, columns: true });
    expect(rows).toMatchObject(
      ['reboot', 'install'].map((event) => ({ host: 'web1', event, ticket: `'${FORMULA}`, requested_by: "'@alice" })),
    );
    expect(report.stdout).toMatch(
      /Requested by: carol \(unproven\)[^]*start by carol: failed[^]*retry by dave: succeeded/,
    );
    expect(readFileSync(join(lab.site.dir, 'dbs.html'), 'utf8')).toMatch(/Attempts[^]*dave[^]*only what their senders/);
  });

  test('a dump of PostgreSQL restores them', async () => {
    const dump = join(lab.site.dir, 'records.dump');
    postgres.tool('pg_dump', ['--format=custom', '--file', dump, url]);
    postgres.tool('psql', [url, '--command', 'delete from host_events; delete from wave_runs']);
    await use(DATABASES.PostgreSQL);
    expect(await client.listWaves()).toEqual({ waves: [] });
    postgres.tool('pg_restore', ['--clean', '--dbname', url, dump]);
    expect(await everything()).toEqual(before);
  });
});
