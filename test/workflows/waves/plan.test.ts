// A plan and the run that follows it must agree.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { verdictOf } from '../../../src/patching/report/plan/concerns.js';
import { expectAgreement } from '../../support/agreement.js';
import { Practice } from '../../support/practice.js';
import { GATED, inSeconds, NEXT_WEEK } from '../../support/waves.js';

let lab: Practice;
const day = (days: number) => inSeconds(days * 86_400).slice(0, 10);
const reboots = (plan: any) => Object.fromEntries(plan.hosts.map((it: any) => [it.host, it.reboot]));

async function planAndRun(wave: any) {
  const { report: plan, saved } = await lab.api.plan(wave);
  await lab.api.start(wave, { plan: saved });
  expectAgreement(plan, await lab.end(wave.name));
  return plan;
}

beforeAll(async () => {
  lab = await Practice.create(
    { ring: 6, cold: 3, gate: 2, late: 1, taken: 2, off: 2 },
    {
      freezes: [{ from: day(-2), to: day(30), hosts: 'cold2', reason: 'stocktaking' }],
      limits: { pair: { hosts: ['ring5', 'ring6'], maxDown: 1, minUp: 1, last: 'ring5' } },
    },
  );
});
afterAll(() => lab.close());

describe.concurrent('a plan foretells', () => {
  test("each reboot, by its ring's policy and by what is owed, and its page has the run's digest", async () => {
    await lab.finish({ name: 'debts', hosts: ['ring4', 'ring5'], patches: ['kernel2'] });
    for (const host of ['ring2', 'ring4', 'ring5']) lab.put(host, 'fix.done');
    const wave = {
      ...{ name: 'rings', hosts: 'ring', reboot: 'if-needed' },
      patches: ['fix', { patch: 'kernel', hosts: 'ring3' }],
      rings: [
        { size: 2, reboot: 'after-install' },
        { size: 2, reboot: 'never' },
      ],
    };
    const plan = await lab.ok('wave', 'plan', lab.file(wave), '--out', 'plan.yaml', '--html', 'plan.html');
    expect(reboots(plan)).toEqual({
      ...{ ring1: 'expected', ring2: 'none', ring3: 'owed' },
      ...{ ring4: 'owed', ring5: 'expected', ring6: 'possible' },
    });
    expect(plan.limits).toMatchObject([{ name: 'pair', maxDown: 1, minUp: 1, last: ['ring5'] }]);

    const { json: report } = await lab.run(wave, '--plan', 'plan.yaml');
    expectAgreement(plan, report);
    expect([1, 2, 3, 4, 5, 6].map((number) => lab.reboots(`ring${number}`))).toEqual([1, 0, 0, 0, 1, 0]);
    expect(readFileSync(join(lab.site.dir, 'plan.html'), 'utf8')).toContain(report.plan.digest);

    // Temporal's UI lets the ID be used again, and that refused run is then the latest.
    const again = { workflowId: 'wave/rings', taskQueue: lab.api.taskQueue, args: [wave] };
    await expect(lab.site.client.workflow.execute('wave', again)).rejects.toMatchObject({
      cause: { type: 'Duplicate' },
    });
    const { report: late } = await lab.api.plan(wave as any);
    expect(late.warnings).toEqual([expect.stringContaining('has succeeded, so this one would be refused')]);
    expect(verdictOf(late)).toMatchObject({ text: 'Cannot start under this name', tone: 'bad' });
  });

  test("a freeze in the worker's config that outlasts notAfter, and the ring behind it", async () => {
    const wave = {
      name: 'cold',
      hosts: 'cold',
      patches: ['fix'],
      notAfter: NEXT_WEEK,
      rings: [{ size: 1 }, { size: 1 }],
    };
    const { report: plan } = await lab.api.plan(wave);
    expect(plan.hosts.map(({ notStarted }) => notStarted?.cause)).toEqual([undefined, 'freeze', 'stop']);
    await lab.start(wave);
    const { until, detail } = await lab.waitsFor('cold', 'freeze');
    expect(plan.hosts[1]!.notStarted!.detail).toContain(`${detail}. It next opens at ${until}`);
    await lab.signal('cold', 'abort');
    expectAgreement(plan, await lab.end('cold'));
  });

  test('a notAfter that has passed', async () => {
    const wave = { name: 'late', hosts: 'late', patches: ['kernel'], reboot: 'if-needed', notAfter: inSeconds(-60) };
    expect((await planAndRun(wave)).hosts).toMatchObject([{ reboot: 'none', notStarted: { cause: 'notAfter' } }]);
  });

  test('a gate that stays shut', async () => {
    const wave = { name: 'gate', hosts: 'gate', patches: [{ patch: 'fix', hosts: 'gate2' }], rings: [{ size: 1 }] };
    expect((await planAndRun(wave)).stop?.reason).toContain('no patch applies to gate1');
  });

  test('no reboot for a target that it skips', async () => {
    await lab.start({ name: 'taker', hosts: 'taken1', patches: ['fix'], ...GATED });
    const wave = { name: 'taken', hosts: 'taken', patches: ['fix'], reboot: 'after-install', onClaimed: 'skip' };
    expect(reboots(await planAndRun(wave))).toEqual({ taken1: 'none', taken2: 'expected' });
  });

  test('that a host which is off would spend the budget', async () => {
    lab.put('off2', 'off');
    const plan = await planAndRun({ name: 'off', hosts: 'off', patches: ['fix'], parallel: 1 });
    expect(plan).toMatchObject({ hosts: [{}, { unreachable: true }], risk: { ring: 1 }, stop: undefined });
  });
});
