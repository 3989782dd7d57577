// Four eyes: each way that work reaches a guarded host, judged by the host's folder and by the server's workflows.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { signerFor } from '../../../src/patching/approvals/signatures.js';
import { steeringAct } from '../../../src/patching/rules/signed.js';
import { secretFile } from '../../../src/platform/console-secret.js';
import { claimId, hostId } from '../../../src/platform/rules/ids.js';
import { padHistory, untilContinued } from '../../stored/long-history.js';
import { Board, CONSOLE } from '../../support/approvals.js';
import { Practice } from '../../support/practice.js';
import { until } from '../../support/project.js';
import { GATED, outcomes } from '../../support/waves.js';
import { openWebhook, type Webhook } from '../../support/webhook.js';

const GUARDED = {
  ...{ cli: 1, own: 1, mixed: 1, both: 1, forged: 2, again: 2, grown: 1, monthly: 1, reboot: 1, shared: 1 },
  ...{ long: 1, reset: 1, skip: 2, secret: 1 },
};
const RULES = [
  { hosts: Object.keys(GUARDED), group: 'board' },
  { hosts: 'both', group: 'dba' },
  { hosts: 'AST-7', group: 'board' },
];
const has = (text: string) => expect.stringContaining(text);
const fix = (name: string, more = {}) => ({ name, hosts: name, patches: ['fix'], ...more });

let lab: Practice;
let board: Board;
let webhook: Webhook;

const configOf = (approvals = RULES) => ({
  ...webhook.config,
  console: CONSOLE,
  approvals,
  aliases: { alias1: ['AST-7', 'nickname'] },
  database: { file: 'records.db' },
  schedules: { monthly: { wave: 'waves/monthly.yaml', cron: '0 0 1 1 *' } },
});

beforeAll(async () => {
  webhook = await openWebhook();
  lab = await Practice.create({ ...GUARDED, alias: 1, canary: 1, free: 1, late: 2 }, configOf(), webhook.env);
  board = new Board(lab.site);
});
afterAll(() => Promise.all([lab?.close(), webhook?.close()]));

/** Neither a claim nor a visit has ever been started, and only a visit downloads. */
async function expectUntouched(host: string) {
  const started = await Promise.all([claimId(host, 'fix'), hostId(host)].map((id) => board.knows(id)));
  expect([...started, lab.runs(host), lab.reboots(host)]).toEqual([false, false, 0, 0]);
}

async function expectPatched(wave: string, host: string) {
  const report = await lab.end(wave);
  expect([report.compliant, lab.runs(host), await board.knows(claimId(host, 'fix'))]).toEqual([true, 1, true]);
  return report;
}

const startAs = (name: string, wave: any, more = {}) =>
  board.client.startWave(wave, { signer: board.signer(name), ...more });

describe.concurrent('a guarded host', () => {
  test('waits for two members if the wave came from the CLI, says so everywhere, and has them on record', async () => {
    const running = lab.site.start(['wave', 'run', lab.file(fix('cli'))]);
    await until(() => running.output.stderr.includes('The plan needs 2 members of board to approve it'));
    const { chain, digest } = await board.asked('cli');
    expect(await webhook.next('cli', 'approval')).toMatchObject({ text: has(digest), hosts: ['cli1'] });
    expect(await lab.ok('wave', 'status', 'cli')).toMatchObject({
      status: 'awaiting-approval',
      waiting: [{ kind: 'approval', holder: 'board', names: ['cli1'], since: expect.any(String) }],
    });
    expect(((await lab.workflow('wave/cli').query('__temporal_workflow_metadata')) as any).currentDetails).toContain(
      '2 members of board',
    );
    const review = (await lab.site.text('wave', 'review', 'cli')).stdout;
    expect(review).toMatch(new RegExp(`Digest: ${digest}[^]*Ring 1, 1 host.*: cli1[^]*fix: install`));

    expect(await lab.site.cli('wave', 'approve', 'cli')).toMatchObject({ code: 2, stdout: has('only ring gates') });
    await lab.signal('cli', 'approve', { by: 'bob' });
    await board.approve('cli', 'bob', 'bob');
    const renamed = board.signer('Robert', ['board'], 'id-bob');
    await board.send('cli', renamed.sign({ kind: 'approve-plan', chain, about: digest }));
    expect(await board.client.waveStatus('cli')).toMatchObject({
      planApproval: { groups: [{ needed: 2, approvedBy: ['bob'], granted: false }] },
      warnings: [has('opens only ring gates')],
    });
    await expectUntouched('cli1');

    await board.approve('cli', 'carol');
    expect((await running.ended).code).toBe(0);
    const report = await expectPatched('cli', 'cli1');
    expect(report).toMatchObject({ provenNames: ['bob', 'carol'], unprovenNames: [report.requestedBy] });
    expect(running.output.stdout).toMatch(/Approved for board by bob and carol[^]*Requested by: .* \(unproven\)/);
    await lab.ok('wave', 'report', 'cli', '--html', 'cli.html');
    expect(readFileSync(join(lab.site.dir, 'cli.html'), 'utf8')).toMatch(/Approved the plan for board[^]*carol/);
    expect(await board.client.hostHistory('cli1')).toMatchObject({
      events: [{ event: 'install', planApprovedBy: ['bob', 'carol'], provenNames: ['bob', 'carol'] }],
      unprovenNames: [report.requestedBy],
    });
    expect((await lab.site.text('hosts', 'history', 'cli1')).stdout).toMatch(/\(unproven\) +bob, carol /);
  });

  test('waits for one other member if the console started a saved plan', async () => {
    const { saved, report: plan } = await board.client.planWave(fix('own'));
    expect(plan.warnings).toEqual([has('until board has approved')]);
    await startAs('alice', fix('own'), { plan: saved });
    const { chain, digest, groups } = await board.asked('own');
    expect(groups).toMatchObject([{ group: 'board', needed: 1 }]);
    expect(await board.client.frozenPlan('own')).toMatchObject({ chain, digest, groups: [{ hosts: ['own1'] }] });

    const act = { kind: 'approve-plan', chain, about: digest } as const;
    await expect(board.approve('own', 'alice')).rejects.toThrow('alice asked for it');
    expect(await board.send('own', board.signer('Someone Else', ['board'], 'id-alice').sign(act))).toMatch(/asked for/);
    expect(await board.send('own', board.signer('eve', ['sre']).sign(act))).toMatch(/eve is not in board/);
    await expectUntouched('own1');

    await board.client.approvePlan('own', { chain, digest, signer: board.signer('bob'), reason: 'CHG1' });
    expect(await expectPatched('own', 'own1')).toMatchObject({
      requestedBy: 'alice',
      provenNames: ['alice', 'bob'],
      unprovenNames: [],
      decisions: [{ action: 'approve-plan', by: 'bob', proven: true, groups: ['board'], reason: 'CHG1' }],
    });
  });

  test('does not hold up the other hosts of its wave, and an open ring gate does not free it', async () => {
    const rings = [{ hosts: 'canary' }, { hosts: 'mixed', approveBefore: true }];
    await startAs('alice', fix('mixed', { hosts: ['canary', 'mixed'], rings }));
    await lab.waitsFor('mixed', 'gate');
    expect(lab.runs('canary1')).toBe(1);
    await lab.ok('wave', 'approve', 'mixed');
    await until(async () => (await lab.api.snapshot('mixed')).waiting.every(({ kind }) => kind === 'approval'));
    // As a visit does that has outlasted its wave.
    await lab.signal('mixed', 'recheck', ['mixed1']);
    expect((await lab.ok('hosts', 'why', 'mixed1')).waiting).toMatchObject([{ wave: 'mixed', kind: 'approval' }]);
    await expectUntouched('mixed1');
    await board.approve('mixed', 'bob');
    await expectPatched('mixed', 'mixed1');
  });

  test('under two rules waits for both groups', async () => {
    await startAs('alice', fix('both'));
    await board.approve('both', 'bob');
    const { chain, digest, groups } = await board.asked('both');
    expect(groups).toMatchObject([{ granted: true }, { group: 'dba', granted: false }]);
    await expect(board.approve('both', 'carol')).rejects.toThrow('carol is not in dba');
    await expectUntouched('both1');
    await board.client.approvePlan('both', { chain, digest, signer: board.signer('dave', ['dba']) });
    await expectPatched('both', 'both1');
  });

  test('is guarded under each of its names, and its wave can be aborted while it waits', async () => {
    await lab.start(fix('alias', { hosts: 'nickname' }));
    await board.approve('alias', 'bob');
    await lab.ok('wave', 'abort', 'alias');
    expect(await lab.end('alias')).toMatchObject({ status: 'aborted', totals: { 'not-started': 1 } });

    // Half an approval does not carry over, and the console's retry does not prove who brought the plan.
    await board.client.retryWave('alias', undefined, { signer: board.signer('alice') });
    expect((await board.asked('alias')).groups).toMatchObject([{ needed: 2, approvedBy: [] }]);
    await expectUntouched('alias1');
    await lab.signal('alias', 'abort');
  });

  test('is not freed by a signature for anything else, and each refusal is shown', async () => {
    await startAs('alice', fix('forged', { hosts: 'forged1' }));
    await startAs('alice', fix('twin', { hosts: 'forged2' }));
    const [{ chain, digest }, twin] = await Promise.all([board.asked('forged'), board.asked('twin')]);
    const bob = board.signer('bob');
    const act = { kind: 'approve-plan', chain, about: digest } as const;
    const cases: [unknown, string][] = [
      [bob.sign({ ...act, chain: twin.chain }), 'another wave'],
      [bob.sign({ ...act, about: twin.digest }), 'another plan'],
      [bob.sign({ ...act, kind: 'request' }), 'something else'],
      [signerFor({ ...board.config, taskQueue: 'other' }, 'default', bob.person).sign(act), 'the site default/other'],
      [`${bob.sign(act)}x`, 'different secrets'],
      [{ by: 'bob' }, "is not the console's."],
    ];
    for (const [signature, why] of cases) expect(await board.send('forged', signature)).toContain(why);
    expect((await lab.ok('wave', 'status', 'forged')).warnings).toEqual(cases.map(([, why]) => has(why)));
    await expectUntouched('forged1');
    await Promise.all(['forged', 'twin'].map((name) => lab.signal(name, 'abort')));
  });

  test('is redone by retries of the same plan without a new approval', async () => {
    for (const host of ['again1', 'again2']) lab.put(host, 'fail');
    await startAs('alice', fix('again', { maxFailures: 2 }));
    const { digest } = await board.asked('again');
    await board.approve('again', 'bob');
    expect((await lab.end('again')).totals.failed).toBe(2);
    for (const host of ['again1', 'again2']) {
      lab.remove(host, 'fail');
      await lab.api.retry('again', host);
      expect(await lab.end('again')).toMatchObject({
        planApproval: { groups: [{ granted: true, approvedBy: ['bob'], keptFrom: digest }] },
      });
      expect(lab.runs(host)).toBe(2);
    }
    expect((await board.client.hostHistory('again2')).events[0]).toMatchObject({ planApprovedBy: ['bob'] });
  });

  test('needs a new approval for a retry that would do more', async () => {
    lab.put('grown1', 'fix2.done');
    lab.put('grown1', 'fail');
    await startAs('alice', fix('grown', { patches: ['fix', 'fix2'] }));
    const first = await board.asked('grown');
    await board.approve('grown', 'bob');
    await lab.end('grown');
    lab.remove('grown1', 'fix2.done');
    lab.remove('grown1', 'fail');

    await board.client.retryWave('grown', undefined, { signer: board.signer('carol') });
    const old = board.signer('bob').sign({ kind: 'approve-plan', chain: first.chain, about: first.digest });
    expect(await board.send('grown', old)).toMatch(/another attempt/);
    for (const name of ['alice', 'carol']) await expect(board.approve('grown', name)).rejects.toThrow('asked for it');
    expect([lab.runs('grown1'), lab.runs('grown1', 'fix2')]).toEqual([1, 0]);
    await board.approve('grown', 'bob');
    const report = await lab.end('grown');
    expect([report.compliant, report.warnings[0]]).toEqual([true, has('does not fit the plan that board approved')]);
  });

  test('waits for two members if a schedule started the wave', async () => {
    lab.file(fix('monthly'));
    const slot = { workflowId: 'slot', taskQueue: 'wavelock', args: [{ schedule: 'monthly' }] };
    const { wave } = await lab.site.client.workflow.execute('recurringWave', slot);
    await board.approve(wave, 'bob');
    await expectUntouched('monthly1');
    await board.approve(wave, 'carol');
    expect(await expectPatched(wave, 'monthly1')).toMatchObject({ unprovenNames: ['schedule monthly'] });
  });

  test('is not rebooted by a wave without patches', async () => {
    await startAs('alice', fix('owing', { hosts: 'reboot', patches: ['kernel'] }));
    await board.approve('owing', 'bob');
    await lab.end('owing');
    const { runId } = await lab.workflow('host/reboot1').describe();
    await startAs('alice', fix('reboot', { patches: [], reboot: 'if-needed' }));
    await webhook.next('reboot', 'approval');
    expect([lab.reboots('reboot1'), (await lab.workflow('host/reboot1').describe()).runId]).toEqual([0, runId]);
    await board.approve('reboot', 'bob');
    expect([(await lab.end('reboot')).compliant, lab.reboots('reboot1')]).toEqual([true, 1]);
  });

  test("lets no waiting wave into an approved one's visit, or inherit from it", async () => {
    const wave = { hosts: 'shared', reboot: 'if-needed' };
    await startAs('alice', fix('waiting', { ...wave, patches: ['kernel', 'fix'], onClaimed: 'take-over' }));
    await startAs('alice', fix('shared', { ...wave, patches: ['kernel'] }));
    await board.approve('shared', 'bob');
    expect((await lab.end('shared')).compliant).toBe(true);
    expect([lab.reboots('shared1'), lab.runs('shared1')]).toEqual([1, 0]);
    expect((await lab.api.report('waiting')).totals.pending).toBe(2);

    await board.approve('waiting', 'bob');
    expect((await lab.end('waiting')).targets).toMatchObject([
      { outcome: 'already-installed' },
      { outcome: 'installed' },
    ]);
    expect(lab.runs('shared1', 'kernel')).toBe(1);
  });

  test('loses its approval if a reset gives the wave another plan', async ({ expect }) => {
    lab.put('reset1', 'fix2.done');
    await startAs('alice', fix('reset', { patches: ['fix', 'fix2'], ...GATED }));
    await board.approve('reset', 'bob');
    lab.remove('reset1', 'fix2.done');
    const words = ['workflow', 'reset', '-w', 'wave/reset', '--type', 'FirstWorkflowTask', '--reason', 'test'];
    expect((await lab.site.temporal(...words)).code).toBe(0);
    expect((await board.asked('reset')).groups).toMatchObject([{ needed: 2, approvedBy: [] }]);
    await expect
      .poll(async () => (await lab.api.snapshot('reset')).warnings, { timeout: 60_000 })
      .toEqual([has('requester was refused, since it was signed for another plan'), has('an approval was refused')]);
    await lab.ok('wave', 'approve', 'reset', '--ring', '1');
    expect(await board.knows('host/reset1')).toBe(false);
    await board.approve('reset', 'bob', 'carol');
    await expectPatched('reset', 'reset1');
  });

  test('can be skipped, and a signed decision is proven once', async () => {
    await lab.start(fix('skip'));
    const { chain } = await board.asked('skip');
    const signer = board.signer('alice');
    const pause = { by: 'alice', reason: 'lunch' };
    const signed = { ...pause, signature: signer.sign(steeringAct(chain, 'pause', pause)) };
    await lab.signal('skip', 'pause', signed);
    await until(async () => (await lab.api.snapshot('skip')).decisions[0]?.proven);
    await board.client.resumeWave('skip', { signer });
    await lab.signal('skip', 'pause', signed);
    await lab.signal('skip', 'resume', signed);
    await board.client.skipHost('skip', 'skip1', { signer });
    await until(async () => (await lab.api.snapshot('skip')).totals.skipped);
    await board.client.abortWave('skip', { signer, reason: 'x'.repeat(400) });

    const report = await lab.end('skip');
    expect(report.decisions.map(({ action, proven }: any) => `${action} ${proven ?? false}`)).toEqual([
      ...['pause true', 'resume true', 'pause false', 'resume false', 'skip true', 'abort true'],
    ]);
    expect(report.warnings.toSorted()).toEqual([has('used before'), has('another decision')]);
    expect([outcomes(report), report.unprovenNames]).toEqual([
      { skip1: 'skipped', skip2: 'not-started' },
      [report.requestedBy, 'alice'],
    ]);
    await expectUntouched('skip1');
  });

  test('is no concern of a wave that has no work there', async () => {
    await startAs('alice', fix('free', { hosts: ['free', 'secret'], patches: [{ patch: 'fix', hosts: 'free' }] }));
    const report = await expectPatched('free', 'free1');
    expect([report.planApproval, report.provenNames]).toEqual([undefined, ['alice']]);
  });
});

// It keeps the server busy, so it runs alone.
test('a wave that continues as new leaves its host alone, and keeps half an approval', async () => {
  await lab.start(fix('long'));
  await board.approve('long', 'bob');
  const wave = lab.workflow('wave/long');
  const { runId } = await wave.describe();
  await padHistory(wave);
  await wave.signal('resume');
  await untilContinued(wave, runId);
  expect((await board.asked('long')).groups).toMatchObject([{ approvedBy: ['bob'], granted: false }]);
  await expectUntouched('long1');
  await board.approve('long', 'carol');
  await expectPatched('long', 'long1');
  expect(webhook.of('long').filter(({ event }) => event === 'approval')).toHaveLength(1);
});

describe('the config and the secret', () => {
  async function configure(approvals: typeof RULES) {
    lab.configure(configOf(approvals));
    // A plan makes the worker read its config at once.
    await board.client.planWave(fix('reload', { hosts: 'free' }));
  }

  test('a new rule stops a running wave at the host, which gives up its claims until the rule is met or gone', async () => {
    await lab.start(fix('late', GATED));
    await lab.start(fix('follower', { hosts: 'late2' }));
    expect(await board.client.claims('late1')).toHaveLength(1);
    await configure([...RULES, { hosts: 'late', group: 'board' }]);
    await lab.ok('wave', 'approve', 'late');
    for (const wave of ['late', 'follower']) await board.asked(wave);
    for (const host of ['late1', 'late2']) await until(async () => (await board.client.claims(host)).length === 0);
    expect([lab.runs('late1'), lab.runs('late2')]).toEqual([0, 0]);

    await board.approve('follower', 'bob', 'carol');
    await expectPatched('follower', 'late2');
    expect(lab.runs('late1')).toBe(0);
    await configure(RULES);
    await lab.ok('wave', 'resume', 'late');
    expect(outcomes(await expectPatched('late', 'late1'))).toEqual({ late1: 'installed', late2: 'already-installed' });
  });

  test("a worker without the console's secret counts nothing and says why, but still pauses", async () => {
    await startAs('alice', fix('secret'));
    const { chain, digest } = await board.asked('secret');
    const signer = board.signer('bob');
    const approve = () => board.client.approvePlan('secret', { chain, digest, signer });
    const file = secretFile(lab.site);
    renameSync(file, `${file}.away`);
    await expect(approve()).rejects.toThrow(/the worker cannot check signatures. There is no .*console-secret/);
    writeFileSync(file, 'another'.repeat(8), { mode: 0o600 });
    await expect(approve()).rejects.toThrow('different secrets');
    await board.client.pauseWave('secret', { signer });
    await until(async () => (await lab.api.snapshot('secret')).warnings.length === 3);
    expect(await lab.api.snapshot('secret')).toMatchObject({ status: 'paused', unprovenNames: ['bob'] });
    await expectUntouched('secret1');

    renameSync(`${file}.away`, file);
    await approve();
    await board.client.resumeWave('secret');
    await expectPatched('secret', 'secret1');
  });

  test('a worker that has lost its memory replays these waves', async () => {
    const before = await board.client.frozenPlan('late');
    lab.site.worker.child.kill('SIGKILL');
    await lab.site.startWorker(webhook.env);
    for (const wave of ['cli', 'own', 'skip', 'reset', 'again', 'secret']) {
      const { planApproval } = await board.client.waveStatus(wave);
      expect((await board.client.frozenPlan(wave)).digest).toBe(planApproval?.digest);
    }
    expect(await board.client.frozenPlan('late')).toEqual(before);
  });
});
