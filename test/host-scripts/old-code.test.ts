// Which packages' versions are not yet what the host runs.
import { expect, test } from 'vitest';
import { judge, rpm, shell } from './support.js';

test.each([
  [['/usr/sbin/nginx', '/usr/sbin/nginx'], 'awaits-restart nginx'],
  [['/usr/lib/libz.so.1.2.13', '/usr/sbin/nginx;65f1a2b3'], 'awaits-restart libz1 nginx'],
  [['/usr/local/bin/own'], 'awaits-restart'],
  [['/usr/sbin/nginx', '/usr/lib/libgone.so.2'], ''],
])('for the replaced files %j it says "%s"', (paths, expected) => {
  const maps = paths.map((path) => `7f00-7f10 r-xp 00026000 fe:00 1234     ${path} (deleted)`).join('\n');
  const owners = 'owns libz1 /lib/libz.so.1\nowns nginx /usr/sbin/nginx';
  expect(shell(`{ say '${owners}'; say '${maps}' | replaced_files; } | name_old_code`).trim()).toBe(expected);
});

test("systemd's own old code is named as far as it is known", () => {
  const found = ['owns libz1 /lib/libz.so.1', 'replaced /lib/libz.so.1', 'replaced /lib/libgone.so.2'].join('\n');
  expect(shell(`say '${found}' | name_old_code awaits-reexec`).trim()).toBe('awaits-reexec libz1');
});

test.each([
  ['nothing asks for one', [], ['kernel-core', 'microcode_ctl']],
  ['a package asks for one', ['flag', 'cause dbus'], ['dbus', 'kernel-core', 'microcode_ctl']],
  ['the host does not say why', ['flag'], ['curl', 'kernel-core', 'microcode_ctl']],
])('what awaits a reboot when %s', (_, causes, expected) => {
  const sinceBoot = ['curl', 'kernel-core', 'microcode_ctl'].map((name) => rpm(name, '1-1'));
  const records = ['rpm dbus x86_64 1-1 10', 'rpm linux-firmware noarch 1-1 10', ...sinceBoot, 'booted-at 50'];
  const { answer } = judge('dnf', [...records, 'has curl:x86_64 1-1 curl 1-1', ...causes], 'before a job');
  expect(answer.words('awaits-reboot')).toEqual(expected);
});

test('an advisory that only a later version fixes is lacking, although no update has it', () => {
  const advice = ['advises curl:x86_64 1-1 CVE-2026-0001 -', 'advises curl:x86_64 2-1 CVE-2026-0002 -'];
  const { answer } = judge('dnf', [rpm('curl', '1-1'), 'has curl:x86_64 1-1 curl 1-1', ...advice], 'before a job');
  expect([answer.all('fixes'), answer.all('lacks')]).toEqual([['curl 1-1 CVE-2026-0001'], ['curl 1-1 CVE-2026-0002']]);
});
