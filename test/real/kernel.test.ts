// A real kernel update, which GRUB at first does not boot. Each test builds on the one before it.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { wavesOn } from '../support/machine-waves.js';
import { VirtualMachine } from '../support/machines.js';
import type { WaveDriver } from '../support/waves.js';

let machine: VirtualMachine;
let lab: WaveDriver;
let oldKernel: string;
let newKernel: string;

const wave = { hosts: ['machine'], patches: ['linux-image-cloud-amd64'], reboot: 'if-needed', rebootTimeout: '20m' };
const running = async () => (await machine.sh('uname -r')).trim();
const boots = async () => (await machine.lines('journalctl --list-boots --quiet')).length;

beforeAll(async () => {
  machine = await VirtualMachine.up();
  lab = await wavesOn(machine);
  oldKernel = await running();
});
afterAll(async () => {
  await lab?.site.close();
  await machine?.close();
});

test('a host that falls back on its old kernel is not compliant', async () => {
  // With a new kernel, the menu has it and its recovery mode ahead of the old one.
  await machine.sh(`printf 'GRUB_DISABLE_SUBMENU=y\\nGRUB_DEFAULT=2\\n' >>/etc/default/grub`);
  const report = await lab.finish({ name: 'fall-back', ...wave });
  newKernel = (await machine.sh('readlink /vmlinuz')).trim().replace('boot/vmlinuz-', '');
  const stuck = { reboot: 'owed', oldKernel: { running: oldKernel, installed: newKernel } };
  expect(report).toMatchObject({ compliant: false, targets: [{ outcome: 'installed' }], hosts: [stuck] });
  expect([await running(), await boots()]).toEqual([oldKernel, 2]);
  expect((await lab.ok('hosts', 'status', 'machine')).hosts).toMatchObject([stuck]);
});

test('the next wave does not reboot it again', async () => {
  expect(await lab.finish({ name: 'again', ...wave })).toMatchObject({ compliant: false });
  expect(await boots()).toBe(2);
});

test('once GRUB is mended and the host is cleared, one reboot brings the new kernel', async () => {
  await machine.sh(`sed -i 's/GRUB_DEFAULT=2/GRUB_DEFAULT=0/' /etc/default/grub && update-grub`);
  await lab.ok('hosts', 'clear', 'machine');
  expect(await lab.finish({ name: 'mended', ...wave })).toMatchObject({ compliant: true, hosts: [{ reboot: 'done' }] });
  expect([await running(), await boots()]).toEqual([newKernel, 3]);
});
