// Whether a host needs a reboot, by reboot.awk.
import { expect, test } from 'vitest';
import { deb, judge, rpm, shell } from './support.js';

const RUNNING = ['running 6.1.0-9-amd64', 'kernel 6.1.0-9-amd64'];
const LATER_KERNEL = [...RUNNING, 'kernel 6.1.0-10-amd64'];
const GLIBC = [rpm('glibc', '2-1'), 'flag', 'cause glibc'];
const RED_HAT = '5.14.0-362.8.1.el9_3.x86_64';
const LATER_RED_HAT = '5.14.0-427.13.1.el9_4.x86_64';
const UEK = '5.15.0-205.149.5.1.el9uek.x86_64';
const LATER_UEK = '5.15.0-206.153.7.el9uek.x86_64';

/** A host that runs the first of the kernels in its /boot. */
const booted = (...kernels: string[]) => [`running ${kernels[0]}`, ...kernels.map((release) => `kernel ${release}`)];

test.each([
  ['apt', 'no flag', [], 'not-needed'],
  ['dnf', 'no word from the manager', [], 'unknown'],
  ['zypper', 'no word from the manager', [], 'unknown'],
  ['dnf', "the manager's no", ['evidence'], 'not-needed'],
  ['apt', 'a flag without a name', ['flag'], 'needed'],
  ['dnf', 'a flag with a name', GLIBC, 'needed'],
  ['apt', 'a kernel went in, and /boot shows nothing', ['owed kernel linux-image-amd64'], 'unknown'],
  ['apt', 'a kernel went in, and the latest runs', ['owed kernel linux-image-amd64', ...RUNNING], 'not-needed'],
  ['apt', 'a later kernel', LATER_KERNEL, 'needed'],
  ['dnf', "a later kernel, against the manager's no", [...LATER_KERNEL, 'evidence'], 'needed'],
  ['apt', 'an earlier kernel', [...RUNNING, 'kernel 6.1.0-8-amd64'], 'not-needed'],
  ['apt', 'a later kernel of another flavour', [...RUNNING, 'kernel 6.1.0-10-cloud-amd64'], 'not-needed'],
  ['dnf', 'a later debug kernel', ['running 5.14-1.el9', 'kernel 5.14-1.el9', 'kernel 5.14-2.el9+debug'], 'not-needed'],
  ['dnf', "Oracle's later kernel beside Red Hat's", booted(RED_HAT, UEK), 'not-needed'],
  ['dnf', "a later kernel of Red Hat's beside Oracle's", booted(RED_HAT, UEK, LATER_RED_HAT), 'needed'],
  ['dnf', "a later kernel of Oracle's beside Red Hat's", booted(UEK, RED_HAT, LATER_UEK), 'needed'],
  ['dnf', "a later kernel of Red Hat's, while Oracle's runs", booted(UEK, RED_HAT, LATER_RED_HAT), 'not-needed'],
  ['dnf', "a later debug kernel of Oracle's", booted(UEK, `${LATER_UEK}.debug`), 'not-needed'],
  ['dnf', 'a reboot that a wave promised', ['evidence', 'owed key fix'], 'needed'],
  ['dnf', 'a reboot that was asked for', ['evidence', 'rebooting'], 'needed'],
  ['dnf', 'a later update of what we rebooted for', [...GLIBC, 'rebooted-for glibc=1-1'], 'needed'],
])('%s, %s', (driver, _, records, reboot) => {
  expect(judge(driver, records, 'before a job').answer.facts()).toMatchObject({ reboot, warnings: [] });
});

test.each([
  ['a flag without a name', ['flag'], 'unnamed'],
  ['a package', GLIBC, 'glibc=2-1'],
  ['a kernel', LATER_KERNEL, 'kernel-6.1.0-10-amd64'],
])('%s that outlasts our reboot is a warning, and causes no second one', (_, records, token) => {
  expect(judge('dnf', records, 'before a job').forShell).toContain(`tokens ${token}`);
  const { answer, forShell } = judge('dnf', [...records, `rebooted-for ${token}`], 'before a job');
  expect(answer.facts()).toMatchObject({ reboot: 'not-needed', warnings: [expect.stringContaining(`(${token})`)] });
  expect(forShell).not.toContain('cured');
});

test('a new cause counts beside one that a reboot did not cure', () => {
  const records = [deb('a', '1'), deb('b', '1'), 'flag', 'cause a', 'cause b', 'rebooted-for a=1'];
  expect(judge('apt', records, 'before a job').answer.facts()).toMatchObject({
    reboot: 'needed',
    warnings: [expect.stringContaining('(a=1)')],
  });
});

test.each([
  ['are forgotten once they are gone', ['evidence'], true],
  ['are kept while the need is unknown', [], false],
  ['are kept while the host goes down', ['evidence', 'rebooting'], false],
])('the causes of our last reboot %s', (_, records, cured) => {
  expect(judge('dnf', [...records, 'rebooted-for glibc=2-1'], 'before a job').forShell.includes('cured')).toBe(cured);
});

const K8 = '6.1.0-8-amd64';
const K9 = '6.1.0-9-amd64';
const K10 = '6.1.0-10-amd64';
const K11 = '6.1.0-11-amd64';

/** What a host says after we rebooted it, going by the causes that it gave before. */
function afterReboot(before: string[], after: string[]) {
  const tokens = judge('apt', before, 'before a job').forShell.find((line) => line.startsWith('tokens'))!;
  const records = [...after, tokens.replace('tokens', 'rebooted-for')];
  const { answer, forShell } = judge('apt', records, 'before a job');
  return { ...answer.facts(), forgotten: forShell.includes('cured'), records };
}

test.each([
  ['the kernel that it had', booted(K9, K10), booted(K9, K10), K9, K10],
  ['a still earlier one', booted(K9, K8, K10), booted(K8, K9, K10), K8, K10],
  ['a later one that is not the latest', booted(K9, K10, K11), booted(K10, K9, K11), K10, K11],
  ['an earlier one, after a reboot for something else', [...booted(K9, K8), 'flag'], booted(K8, K9), K8, K9],
  ['an earlier one of another flavour', booted(UEK, LATER_UEK), booted(RED_HAT, LATER_UEK), RED_HAT, LATER_UEK],
])('a host that came back on %s says so, and gets no second reboot', (_, before, after, running, installed) => {
  const expected = { reboot: 'not-needed', oldKernel: { running, installed }, forgotten: false };
  const facts = afterReboot(before, after);
  expect(facts).toMatchObject(expected);
  expect(afterReboot([...facts.records, 'flag'], after)).toMatchObject(expected);
});

test.each([
  ['it came back on the latest', booted(K9, K10), booted(K10, K9), 'not-needed'],
  [
    'it came back on the same in another flavour',
    booted('6.1.0-9-rt', '6.1.0-10-rt'),
    booted(K10, '6.1.0-10-rt'),
    'not-needed',
  ],
  ['only a flag lingers', [...booted(K9), 'flag'], [...booted(K9), 'flag'], 'not-needed'],
  ['the kernel that it missed was removed', booted(K9, K10), booted(K9), 'not-needed'],
  ['a kernel has come since, which may well boot', booted(K9, K10), booted(K9, K10, K11), 'needed'],
])('a host has no old kernel if %s', (_, before, after, reboot) => {
  const facts = afterReboot(before, after);
  expect([facts.reboot, facts.oldKernel]).toEqual([reboot, undefined]);
});

test('clearing a host forgets the kernel that it missed, and no other cause', () => {
  const script = `state=$(mktemp -d); say 'boot unnamed kernel-${K10} kernel-core=5-1 kernel-64k=5-1' >"$state/rebooted-for"
    clear_marks; cat "$state/rebooted-for"; rm -r "$state"`;
  expect(shell(script)).toBe(`boot unnamed retry-kernel-${K10} kernel-core=5-1 kernel-64k=5-1\n`);
});

test.each([
  ['its own flavour', booted(K9, K10), K10],
  ['another flavour', booted(RED_HAT, LATER_UEK), LATER_UEK],
])('a cleared host that fell back on %s owes one more reboot', (_, kernels, missed) => {
  const cleared = [...kernels, `rebooted-for retry-kernel-${missed}`];
  const { answer, forShell } = judge('apt', cleared, 'before a job');
  expect([answer.facts().reboot, forShell.includes('cured')]).toEqual(['needed', missed === K10]);
  expect(afterReboot(cleared, kernels)).toMatchObject({ reboot: 'not-needed', oldKernel: { installed: missed } });
});
