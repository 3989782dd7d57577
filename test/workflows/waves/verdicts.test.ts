// A verdict rests on what the host says now: for followers, at gates, in retries and with saved plans.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { COMMAND_PATCHES, HOOKS, Practice } from '../../support/practice.js';
import { GATED, outcomes } from '../../support/waves.js';

let lab: Practice;
const outcomesOf = (report: any) => report.targets.map(({ outcome }: any) => outcome);
/** Like an update that is rolled back, it lasts until the next boot. */
const fleeting = { check: 'cmp -s boot-id fleeting.done', install: 'cp boot-id fleeting.done' };

beforeAll(async () => {
  lab = await Practice.create(
    { mixed: 1, undone: 1, busy: 1, gate: 2, patched: 2, retry: 1, plan: 2 },
    { commandPatches: { ...COMMAND_PATCHES, fleeting }, hooks: [{ hosts: 'retry', health: HOOKS.health }] },
  );
});
afterAll(() => lab.close());

describe.concurrent('a verdict', () => {
  test('a follower reboots for an inherited install, although its last result needed none', async () => {
    const wave = { hosts: 'mixed', patches: ['fix', 'fix2'] };
    await lab.start({ name: 'mixed-owner', ...wave, ...GATED });
    await lab.start({ name: 'mixed', ...wave, reboot: 'after-install' });
    lab.put('mixed1', 'fix2.done');
    await lab.signal('mixed-owner', 'approve');
    const report = await lab.end('mixed');
    expect(outcomesOf(report)).toEqual(['installed-by-other', 'already-installed']);
    expect([report.compliant, report.hosts[0].reboot, lab.reboots('mixed1')]).toEqual([true, 'done', 1]);
  });

  test("an inherited install that the follower's reboot undoes has failed", async () => {
    const wave = { hosts: 'undone', patches: ['fleeting', 'kernel'] };
    await lab.start({ name: 'undone-owner', ...wave, ...GATED });
    await lab.start({ name: 'undone', ...wave, reboot: 'if-needed' });
    await lab.signal('undone-owner', 'approve');
    const report = await lab.end('undone');
    expect(report).toMatchObject({ status: 'failed', totals: { failed: 1, 'installed-by-other': 1 } });
    expect(report.targets[0]).toMatchObject({ outcome: 'failed', detail: expect.stringContaining('missing again') });
    expect(lab.reboots('undone1')).toBe(1);
  });

  test("a follower with work of its own also learns that another wave's reboot undid what it inherited", async () => {
    const hosts = 'busy';
    await lab.start({ name: 'busy-first', hosts, patches: ['fleeting'], ...GATED });
    await lab.start({ name: 'busy-second', hosts, patches: ['kernel'], reboot: 'if-needed', ...GATED });
    for (const name of ['busy-first', 'busy-second']) await lab.waitsFor(name, 'gate');
    await lab.start({ name: 'busy', hosts, patches: ['fleeting', 'kernel', 'fix'], ...GATED });
    await lab.waitsFor('busy', 'gate');
    for (const name of ['busy-first', 'busy-second', 'busy']) {
      await lab.approveTogether(name);
      await lab.end(name);
    }
    expect(outcomesOf(await lab.end('busy'))).toEqual(['failed', 'installed-by-other', 'installed']);
  });

  test('a canary to which nothing applies opens no gate', async () => {
    const patches = ['KB5034441', { patch: 'fix', hosts: 'gate2' }];
    const report = await lab.finish({ name: 'gate', hosts: 'gate', patches, rings: [{ hosts: 'gate1' }] });
    expect(report).toMatchObject({ status: 'failed', reason: expect.stringContaining('no patch applies to gate1') });
    expect(lab.runs('gate2')).toBe(0);
  });

  test('a canary that was patched already opens it', async () => {
    lab.put('patched1', 'fix.done');
    const report = await lab.finish({ name: 'patched', hosts: 'patched', patches: ['fix'], rings: [{ size: 1 }] });
    expect(outcomes(report)).toEqual({ patched1: 'already-installed', patched2: 'installed' });
  });

  test('a retry puts back what was taken off since, and leaves the rest', async () => {
    lab.put('retry1', 'health.fails');
    const first = await lab.finish({ name: 'retry', hosts: 'retry', patches: ['fix', 'fix2'] });
    expect(first).toMatchObject({ status: 'failed', totals: { installed: 2 } });
    lab.remove('retry1', 'health.fails');
    lab.remove('retry1', 'fix.done');
    expect(await lab.ok('wave', 'retry', 'retry')).toMatchObject({ compliant: true, totals: { installed: 2 } });
    expect([lab.runs('retry1', 'fix'), lab.runs('retry1', 'fix2')]).toEqual([2, 1]);
  });

  async function planned(name: string, host: string) {
    const wave = { name, hosts: host, patches: ['fix', 'fix2'] };
    await lab.ok('wave', 'plan', lab.file(wave), '--out', `${name}.json`);
    return { wave, plan: JSON.parse(readFileSync(join(lab.site.dir, `${name}.json`), 'utf8')) };
  }

  test("a saved plan's digest is in the report", async () => {
    const { wave, plan } = await planned('intact', 'plan1');
    expect((await lab.run(wave, '--plan', 'intact.json')).json).toMatchObject({
      compliant: true,
      plan: { digest: plan.digest, edited: false },
    });
  });

  test('an edited plan runs, and neither it nor its retry is compliant', async () => {
    const { wave, plan } = await planned('edited', 'plan2');
    plan.groups[0].patches.pop();
    lab.site.write('edited.json', JSON.stringify(plan));
    const marked = { compliant: false, plan: { edited: true }, warnings: [expect.stringContaining('was edited')] };
    lab.put('plan2', 'fail');
    expect((await lab.run(wave, '--plan', 'edited.json')).json).toMatchObject({ status: 'failed', ...marked });
    lab.remove('plan2', 'fail');
    expect(await lab.ok('wave', 'retry', 'edited')).toMatchObject({ status: 'succeeded', ...marked });
    expect([lab.runs('plan2', 'fix'), lab.runs('plan2', 'fix2')]).toEqual([2, 0]);
  });
});
