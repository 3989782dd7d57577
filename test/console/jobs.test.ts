// Each job of the console through its routes, judged by what the practice hosts and the practice site have counted.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { PAGES, urlOf } from '../../src/console/routes.js';
import { TestConsole, type Visitor } from '../support/console.js';
import { Practice } from '../support/practice.js';
import { openRelay } from '../support/relay.js';

let lab: Practice;
let served: TestConsole;
let relay: Awaited<ReturnType<typeof openRelay>>;
let viewer: Visitor;
let operator: Visitor;

const site = { service: 'site' };
const deploys = () => readFileSync(join(lab.site.dir, 'deploys'), 'utf8').split('\n').filter(Boolean);

beforeAll(async () => {
  served = await TestConsole.prepare('oidc');
  const config = {
    waves: 'waves',
    database: { file: 'records.db' },
    aliases: { web1: ['AST-1'] },
    console: served.config,
    approvals: [{ hosts: 'prod', group: 'change-board' }],
    deploys: {
      site: {
        cron: '0 3 1 1 *',
        version: 'echo v1',
        command: { live: 'touch deploys; tail -n 1 deploys', deploy: 'echo "$WAVELOCK_VERSION" | tee -a deploys' },
      },
    },
  };
  lab = await Practice.create({ web: 3, app: 3, db: 2, prod: 1 }, config);
  // The console alone goes through the relay, so that Temporal can go down for it and come back.
  relay = await openRelay(lab.site.server.address, 0);
  const own = lab.site.write('console.yaml', { ...config, temporal: { address: relay.address } });
  await served.start(lab.site, {}, ['-c', own]);
  viewer = await served.signIn('viewer');
  operator = await served.signIn('operator');
});
afterAll(async () => {
  await lab?.close();
  served?.close();
  relay?.close();
});

async function planned(wave: any, by = operator) {
  lab.file(wave);
  const params = await by.call('planWave', {}, { file: `${wave.name}.yaml` });
  const plan = await by.sees('plan', params, ({ state }) => state !== 'planning');
  return { params, plan };
}

const ended = (name: string) => viewer.sees('wave', { name }, ({ finishedAt }) => finishedAt);

test('the plan that was shown is what runs, once, and its gate opens with the canary in view', async () => {
  const rings = [{ size: 1 }, { approveBefore: true }];
  const wave = { name: 'rings', ticket: '<i>CHG-1', hosts: 'web', patches: ['fix'], rings };
  const { params, plan } = await planned(wave);
  expect((await viewer.call('waveFiles')).files).toMatchObject([{ file: 'rings.yaml', name: 'rings' }]);
  expect(plan).toMatchObject({ state: 'ready', by: 'operator', summary: { hosts: 3, hostsToChange: 3 } });
  expect(await viewer.call('planHosts', params, { ring: 2, size: 1 })).toMatchObject({
    total: 2,
    pages: 2,
    rows: [{ host: 'web2' }],
  });
  const digest = plan.summary!.report!.digest;
  const forTheBoard = await (await viewer.fetch(urlOf(PAGES.plan, params))).text();
  expect(forTheBoard).toContain(digest);
  expect(forTheBoard).toContain('The console keeps this plan until');
  expect(forTheBoard).not.toContain('Not saved');

  lab.file({ ...wave, hosts: 'all', patches: ['fix2'] });
  const starts = ['a', 'a', 'b'].map((requestId) => operator.call('startPlan', params, { requestId }));
  expect(await Promise.all(starts)).toEqual(Array(3).fill({ wave: 'rings' }));

  const name = { name: 'rings' };
  const waiting = await viewer.sees('wave', name, ({ status }) => status === 'awaiting-approval');
  expect(waiting).toMatchObject({
    plan: { digest, edited: false },
    provenNames: ['operator'],
    ringList: [
      { hosts: 1, hostsDone: 1 },
      { hosts: 2, hostsDone: 0, gate: 'waiting' },
    ],
  });
  await viewer.sees('now', {}, ({ gate }) => gate.rows[0]?.wave === 'rings');
  expect(await viewer.call('review', name, { ring: 2 })).toMatchObject({
    before: [{ totals: { installed: 1 } }],
    next: { names: ['web2', 'web3'] },
    patches: ['fix'],
  });

  const approval = { requestId: 'c', attempt: waiting.attempt, ring: 2, reason: 'looks good' };
  await Promise.all([1, 2].map(() => operator.call('approveGate', name, approval)));
  expect((await operator.try('approveGate', name, { ...approval, reason: 'other' })).status).toBe(409);
  expect(await ended('rings')).toMatchObject({
    compliant: true,
    decisions: [{ action: 'approve', by: 'operator', proven: true, reason: 'looks good' }],
  });
  expect(['web1', 'web2', 'web3', 'app1'].map((host) => [lab.runs(host), lab.runs(host, 'fix2')].join())).toEqual([
    '1,0',
    '1,0',
    '1,0',
    '0,0',
  ]);
  expect(await viewer.call('waveHosts', name, { q: 'WEB3' })).toMatchObject({
    rows: [{ host: 'web3', bars: expect.arrayContaining([expect.objectContaining({ phase: 'installing' })]) }],
    counts: { all: 1, installed: 1, attention: 0 },
    timeline: { waves: ['rings'] },
  });
  const report = await (await viewer.fetch(urlOf(PAGES.report, name))).text();
  expect(report).toContain('&#60;i&#62;CHG-1');
});

test('a file outside the folder gives no plan, and a plan that is not kept starts nothing', async () => {
  const params = await operator.call('planWave', {}, { file: '../wavelock.yaml' });
  const plan = await operator.sees('plan', params, ({ state }) => state !== 'planning');
  expect(plan).toMatchObject({ state: 'failed', error: { type: 'NotFound' } });
  expect((await operator.try('startPlan', params)).status).toBe(400);
  expect((await operator.try('startPlan', { id: 'gone' })).status).toBe(404);
  expect((await viewer.try('wave', { name: 'none' })).status).toBe(404);
});

test('a failure shows in Now and under Hosts, its plan does not start again, and a retry mends it', async () => {
  lab.put('db2', 'fail');
  const { params } = await planned({ name: 'failing', hosts: 'db', patches: ['fix'], maxFailures: 2 });
  await operator.call('startPlan', params);
  const name = { name: 'failing' };
  expect(await ended('failing')).toMatchObject({ status: 'failed', compliant: false });
  await operator.call('startPlan', params);
  await viewer.sees('now', {}, ({ failed }) => failed.rows[0]?.wave === 'failing');
  expect((await viewer.call('waveDetails', name)).troubles).toMatchObject([
    { names: ['db2'], labels: [{ text: 'Failed' }] },
  ]);
  const hosts = await viewer.sees('hosts', {}, ({ counts }) => counts.failed === 1);
  expect(hosts).toMatchObject({ total: 9, counts: { attention: 1, unknown: 9, current: 0 } });
  expect(hosts.rows[0]!.host).toBe('db2');

  lab.remove('db2', 'fail');
  const retry = { requestId: 'a', attempt: (await ended('failing')).attempt, reason: 'disk mended' };
  await Promise.all([1, 2].map(() => operator.call('retryWave', name, retry)));
  expect(await viewer.sees('wave', name, ({ compliant }) => compliant)).toMatchObject({
    attempts: [{ status: 'failed' }, { retry: true }],
    decisions: [{ action: 'retry', by: 'operator', proven: true, reason: 'disk mended' }],
  });
  expect([lab.runs('db1'), lab.runs('db2')]).toEqual([1, 2]);
  await viewer.sees('hosts', {}, ({ counts }) => counts.failed === 0);
  await viewer.sees('waves', {}, ({ total }) => total === 2, { show: 'succeeded' });
  expect((await viewer.call('waves', {}, { q: 'chg-1' })).rows).toMatchObject([{ wave: 'rings' }]);
});

test('a host is found by any of its names, with its history, and hosts by a pattern', async () => {
  expect(await viewer.call('host', { host: 'AST-1' })).toMatchObject({ host: 'web1', why: { visit: null } });
  for (const host of ['nobody', 'web']) expect((await viewer.try('host', { host })).status).toBe(404);
  expect((await viewer.call('hostHistory', { host: 'web1' })).rows).toMatchObject([
    { event: 'install', wave: 'rings' },
  ]);
  expect(await viewer.call('hosts', {}, { pattern: 'db:prod', size: 2, page: 9 })).toMatchObject({ total: 3, page: 2 });
  expect((await viewer.try('hosts', {}, { pattern: 'nothing' })).status).toBe(400);
});

test('under four eyes, someone other than the requester approves the plan that they were shown', async () => {
  const lead = await served.signIn('lead');
  const approver = await served.signIn('approver');
  await lead.call('startPlan', (await planned({ name: 'guarded', hosts: 'prod', patches: ['fix'] }, lead)).params);
  const name = { name: 'guarded' };
  const { approval } = await approver.sees('wave', name, (it) => it.approval);
  expect(approval).toMatchObject({ groups: [{ group: 'change-board', needed: 1 }] });
  expect(approval!.whyNot).toBeUndefined();
  expect((await lead.call('wave', name)).approval!.whyNot).toMatch(/someone else/);

  const { frozen, next } = await approver.call('review', name);
  expect([frozen, next.names]).toMatchObject([
    { digest: approval!.digest, asWritten: expect.stringContaining('hosts: prod') },
    ['prod1'],
  ]);
  const shown = { chain: frozen!.chain, digest: frozen!.digest };
  expect((await lead.try('approvePlan', name, shown)).status).toBe(400);
  expect((await approver.try('approvePlan', name, { ...shown, digest: 'sha256:0' })).status).toBe(400);
  expect(lab.runs('prod1')).toBe(0);
  await approver.call('approvePlan', name, shown);
  expect(await ended('guarded')).toMatchObject({ compliant: true, provenNames: ['lead', 'approver'] });
  expect(lab.runs('prod1')).toBe(1);
});

test('a service is deployed once for a double click, and is paused, rolled back and resumed', async () => {
  const run = async (route: 'runDeploy' | 'rollBackDeploy', input: object) => {
    const [first, second] = await Promise.all([1, 2].map(() => operator.call(route, site, input)));
    expect(first).toEqual(second);
    return viewer.sees('deployLog', { ...site, ...first! }, (it) => it.run);
  };
  expect(await viewer.call('deploy', site)).toMatchObject({
    schedule: { note: expect.stringContaining('schedules sync') },
  });
  await lab.ok('schedules', 'sync');
  expect(await run('runDeploy', { requestId: 'a' })).toMatchObject({
    log: expect.stringContaining('v1'),
    run: { outcome: 'deployed', source: 'operator' },
  });
  await run('runDeploy', { requestId: 'b', version: 'v2' });
  await operator.call('pauseDeploys', site, { reason: 'incident' });
  expect((await viewer.call('deploys')).services).toMatchObject([
    {
      live: { version: 'v2' },
      paused: { by: 'operator', reason: 'incident' },
      schedule: { next: expect.stringContaining('-01-01T03') },
    },
  ]);
  await run('rollBackDeploy', { requestId: 'c', reason: 'broken' });
  await operator.call('resumeDeploys', site, { reason: 'over' });
  expect(deploys()).toEqual(['v1', 'v2', 'v1']);
  expect(await viewer.call('deployLive', site)).toMatchObject({ version: 'v1' });
  for (const days of [undefined, 30]) expect((await viewer.call('deployRuns', site, { days })).total).toBe(3);
  expect((await operator.try('runDeploy', site, { version: '; true' })).status).toBe(400);
  expect((await operator.try('runDeploy', { service: 'other' })).status).toBe(404);
});

test('a hundred pages cost the records one look-up', async () => {
  const lookUps = async () =>
    (await lab.site.client.workflow.count("WorkflowId STARTS_WITH 'look-up/host-history/'")).count;
  const before = await lookUps();
  const pages = Array.from({ length: 100 }, (_, page) =>
    viewer.call('hostHistory', { host: 'db2' }, { page: page + 1, size: 1 }),
  );
  expect(new Set((await Promise.all(pages)).map(({ total }) => total))).toEqual(new Set([2]));
  await expect.poll(lookUps, { timeout: 60_000 }).toBe(before + 1);
});

test('a wave is paused, resumed and has a host skipped, and shows who shares its hosts', async () => {
  const gated = { patches: ['fix'], rings: [{ approveBefore: true }] };
  await lab.start({ name: 'steered', hosts: 'app', ...gated });
  await lab.start({ name: 'beside', hosts: 'app3', ...gated });
  const name = { name: 'steered' };
  const details = await viewer.sees('waveDetails', name, ({ sharedWith }) => sharedWith.length > 0);
  expect(details.sharedWith).toEqual([{ wave: 'beside', open: true, hosts: 1, names: ['app3'] }]);
  await operator.call('pauseWave', name, { reason: 'one' });
  expect((await viewer.call('wave', name)).status).toBe('paused');
  await operator.call('skipHost', name, { reason: 'two', host: 'app2' });
  // A skip goes on record in the wave's next round, which a resume could overtake. No host starts in between.
  await viewer.sees('wave', name, ({ decisions }) => decisions.length === 2);
  await operator.call('resumeWave', name, { reason: 'three' });
  expect(
    (await viewer.call('wave', name)).decisions.map(({ action, by, reason }) => `${action} ${by} ${reason}`),
  ).toEqual(['pause operator one', 'skip operator two', 'resume operator three']);
});

test('an approval or a retry from a page that shows an earlier attempt does nothing to the later one', async () => {
  const name = { name: 'twice' };
  const startOn = async (hosts: string, earlier?: string) => {
    await lab.start({ ...name, hosts, patches: ['fix2'], rings: [{ approveBefore: true }] });
    await viewer.sees('wave', name, ({ status, attempt }) => status === 'awaiting-approval' && attempt !== earlier);
    return (await viewer.call('review', name, { ring: 1 })).attempt;
  };
  const abort = () => operator.call('abortWave', name, { reason: 'wrong hosts' }).then(() => ended('twice'));
  const attempt = await startOn('web1');
  await abort();
  await startOn('db', attempt);
  const refusal = { status: 409, json: { error: { message: expect.stringContaining('started again') } } };
  expect(await operator.try('approveGate', name, { ring: 1, attempt })).toMatchObject(refusal);
  await abort();
  expect(await operator.try('retryWave', name, { reason: 'x', attempt })).toMatchObject(refusal);
  expect(await lab.api.report('twice')).toMatchObject({ decisions: [{ action: 'abort' }], attempts: { length: 2 } });
  expect(lab.runs('db1', 'fix2')).toBe(0);
});

test('a ring that an abort kept from starting has no host done', async () => {
  const rings = [{ size: 1 }, { approveBefore: true }];
  await lab.start({ name: 'cut', hosts: 'web', patches: ['kernel2'], rings });
  await viewer.sees('wave', { name: 'cut' }, ({ status }) => status === 'awaiting-approval');
  await operator.call('abortWave', { name: 'cut' }, { reason: 'wrong day' });
  expect((await ended('cut')).ringList).toMatchObject([{ hostsDone: 1 }, { hosts: 2, hostsDone: 0 }]);
});

test('a worker that has died is named, nothing is started without it, and a wave can still be aborted', async () => {
  lab.site.worker.child.kill('SIGKILL');
  await viewer.sees('status', {}, ({ problem }) => problem?.type === 'NoWorker');
  const noWorker = (words: string) => ({
    status: 503,
    json: { error: { type: 'NoWorker', message: expect.stringContaining(words) } },
  });
  // Left to itself, the client would say this only after half a minute, and in other words.
  expect(await viewer.try('wave', { name: 'beside' })).toMatchObject(noWorker('No worker answers on the task queue'));
  expect(await operator.try('runDeploy', site, { version: 'v3' })).toMatchObject(noWorker('Nothing was done'));
  expect((await viewer.try('deploy', site)).status).toBe(200);
  await operator.try('abortWave', { name: 'steered' }, { reason: 'no worker' });

  await lab.site.startWorker();
  await viewer.sees('status', {}, ({ problem }) => !problem);
  expect(await ended('steered')).toMatchObject({ status: 'aborted', reason: expect.stringContaining('no worker') });
  expect([deploys().length, lab.runs('app1')]).toEqual([3, 0]);
});

test('Temporal being down is told apart from that, and the console finds it again', async () => {
  relay.close();
  await viewer.sees('status', {}, ({ problem }) => problem?.type === 'TemporalUnreachable');
  const down = { status: 503, json: { error: { type: 'TemporalUnreachable' } } };
  expect(await Promise.all([viewer.try('now'), viewer.try('hosts'), viewer.try('deploys')])).toMatchObject([
    down,
    down,
    down,
  ]);
  expect(await operator.try('abortWave', { name: 'beside' }, { reason: 'lost' })).toMatchObject(down);
  expect((await viewer.fetch('/health')).status).toBe(200);

  relay = await openRelay(lab.site.server.address, 0, Number(relay.address.split(':')[1]));
  await viewer.sees('wave', { name: 'beside' }, ({ status }) => status === 'awaiting-approval');
  expect((await served.stop()).stderr).toMatch(/"message":"abortWave","by":"operator","name":"steered"/);
});
