// A wave whose replay outlasts its task is replayed again from its start, and could be for ever.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { expect, onTestFinished, test } from 'vitest';
import { Practice } from '../../support/practice.js';
import { until } from '../../support/project.js';
import { GATED } from '../../support/waves.js';

async function waveAtItsGate() {
  const lab = await Practice.create({ web: 2 });
  onTestFinished(() => lab.close());
  await lab.start({ name: 'w', hosts: ['web'], patches: ['fix'], ...GATED });
  const handle = lab.workflow('wave/w');
  const { runId } = await handle.describe();
  /** As from an alert that flaps. The sender waits for no task. */
  const flood = (count: number) =>
    pLimit(100).map(Array(count).keys(), (number) => handle.signal(number % 2 ? 'resume' : 'pause', `alert ${number}`));
  const hasContinued = async () => (await handle.describe()).runId !== runId;
  return { lab, flood, hasContinued };
}

async function expectItGoesOn(lab: Practice) {
  await lab.signal('w', 'resume');
  await lab.waitsFor('w', 'gate');
  expect((await lab.ok('claims', 'list', 'web1')).claims).toMatchObject([{ wave: 'w', expiresAt: null }]);
  await lab.ok('wave', 'approve', 'w');
  expect(await lab.end('w')).toMatchObject({
    compliant: true,
    totals: { installed: 2 },
    reconciled: { duplicates: 0 },
  });
  expect([lab.runs('web1'), lab.runs('web2')]).toEqual([1, 1]);
}

test('a wave outlives a flood of signals', async () => {
  const { lab, flood, hasContinued } = await waveAtItsGate();
  await flood(3000);
  await until(hasContinued);
  await expectItGoesOn(lab);
});

test('a worker with a tenth of its time gets through the signals that came while none ran', async () => {
  const { lab, flood, hasContinued } = await waveAtItsGate();
  const { child } = lab.site.worker;
  child.kill('SIGSTOP');
  await flood(3000);
  await until(async () => {
    child.kill('SIGCONT');
    await sleep(100);
    child.kill('SIGSTOP');
    await sleep(800);
    return hasContinued();
  }, 120_000);
  child.kill('SIGCONT');
  await expectItGoesOn(lab);
}, 180_000);
