// A real power loss in the middle of dpkg's work, which also loses the writes that were not synced.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { upgradesIn, wavesOn } from '../support/machine-waves.js';
import { VirtualMachine } from '../support/machines.js';
import { until } from '../support/project.js';
import type { WaveDriver } from '../support/waves.js';

let machine: VirtualMachine;
let lab: WaveDriver;

const STALL_ONCE = '[ -e /root/stalled ] || { touch /root/stalled; sync /root; sleep 1d; }';

beforeAll(async () => {
  machine = await VirtualMachine.up();
  lab = await wavesOn(machine);
});
afterAll(async () => {
  await lab?.site.close();
  await machine?.close();
});

test('the install is finished after the boot, and only the package that was cut counts as repeated', async () => {
  await machine.sh(`echo '${STALL_ONCE}' >/root/while-installing-libssl3 && sync`);
  const patches = ['sed', 'libssl3'];
  await lab.start({ name: 'cut', hosts: ['machine'], patches, rebootTimeout: '20m' });
  await until(() => machine.sh('ls /root/stalled').catch(() => false), 900_000);
  await machine.cutPower();
  await machine.switchOn();

  const report = await lab.end('cut');
  expect(report).toMatchObject({ compliant: true, totals: { installed: 2 } });
  expect(await machine.sh('dpkg --audit')).toBe('');
  const installed = await machine.lines(`dpkg-query -Wf '\${Package} \${Version}\\n' ${patches.join(' ')}`);
  expect(
    upgradesIn(report)
      .map((line) => line.replace(/ \S+/, ''))
      .sort(),
  ).toEqual(installed);
  expect((await lab.site.cli('reconcile', 'cut')).json.duplicates).toMatchObject([
    { patch: expect.stringMatching(/^libssl3=/), cause: 'interrupted', installs: 2 },
  ]);
});
