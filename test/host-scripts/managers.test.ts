// The registry's contract, and how each manager's script reads what its programs print.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { PACKAGE_MANAGERS } from '../../src/hosts/linux/managers/registry.js';
import { lines, shell, text } from './support.js';

const SRC = fileURLToPath(new URL('../../src', import.meta.url));
const MANAGERS = 'hosts/linux/managers';
const NAMES = PACKAGE_MANAGERS.map(({ name }) => name);
const FUNCTIONS =
  'detect database contents advice holder causes refresh writable plan offers simulate install review repair'.split(
    ' ',
  );

const dir = mkdtempSync(join(tmpdir(), 'wavelock-managers-'));
afterAll(() => rmSync(dir, { recursive: true }));

test('each folder has one entry', () => {
  const folders = readdirSync(join(SRC, MANAGERS)).filter((name) => !name.endsWith('.ts') && name !== 'shared');
  expect(NAMES.toSorted()).toEqual(folders.toSorted());
});

test.each(NAMES)('%s has every function of the contract', (name) => {
  const functions = FUNCTIONS.map((it) => `${name}_${it}`);
  expect(lines(shell(`for it in ${functions.join(' ')}; do command -v $it || :; done`))).toEqual(functions);
});

test("no code outside the managers' folder names one", () => {
  const name = new RegExp(`\\b(${NAMES.join('|')})(\\b|_)`);
  const found = readdirSync(SRC, { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.(ts|sh|awk)$/.test(file) && !file.startsWith(MANAGERS))
    .flatMap((file) =>
      lines(readFileSync(join(SRC, file), 'utf8'))
        .filter((line) => name.test(line) && !/^\s*(#|\/\/|\/?\*[* ])/.test(line))
        .map((line) => `${file}: ${line}`),
    );
  expect(found).toEqual([]);
});

test.each([
  [['apt', 'dnf', 'zypper'], 'apt deb'],
  [['dnf', 'zypper'], 'zypper rpm'],
  [['dnf'], 'dnf rpm'],
  [[], 'none none'],
])('a host that has %j is driven by %s', (present: string[], expected) => {
  const detectors = NAMES.map((name) => `${name}_detect() { ${present.includes(name)}; }`);
  expect(shell(text([...detectors, 'driver=none family=none', 'choose_driver', 'say $driver $family']))).toBe(
    `${expected}\n`,
  );
});

test.each([
  ['apt', 'asked'],
  ['dnf', 'left alone'],
  ['zypper', 'left alone'],
])('while a host goes down, %s is %s', (name, expected) => {
  const script = `driver=${name}; ${name}_traits; rebooting() { true; }; ${name}_causes() { said=asked; }
    said='left alone'; system_causes; say "$said"`;
  expect(shell(script)).toBe(`${expected}\n`);
});

const DPKG_FAILED = 'E: Sub-process /usr/bin/dpkg returned an error code (1)';

test.each([
  ['apt', 'success', 0, ['Setting up a (2) ...'], []],
  ['apt', 'a lock', 100, ['E: Could not get lock /var/lib/dpkg/lock-frontend.'], ['locked']],
  ['apt', 'a refusal', 100, ["E: Version '7' for 'a' was not found"], ['refused']],
  ['apt', 'only the last transaction', 100, ['E: Could not get lock', '--- apt: a=2', 'E: No space'], ['refused']],
  [
    'apt',
    'a failed script, and a package that only waits for it',
    100,
    [
      'dpkg: error processing package a:amd64 (--configure):',
      ' installed a package post-installation script subprocess returned error exit status 1',
      'dpkg: error processing package b (--configure):',
      ' dependency problems - leaving unconfigured',
      DPKG_FAILED,
    ],
    ['culprit a'],
  ],
  [
    'apt',
    'a failed unpacking',
    100,
    ['dpkg: error processing archive /tmp/apt-dpkg-install-Xy/03-lib-a_2_all.deb (--unpack):', DPKG_FAILED],
    ['culprit lib-a'],
  ],
  ['dnf', 'success', 0, ['Running transaction'], []],
  ['dnf', 'a lock', 200, ['metadata already locked by 7'], ['locked']],
  ['dnf', 'a refusal', 1, ['Error: Unable to find a match: a-7'], ['refused']],
  ['dnf', 'a failed %pre', 1, ['error: %prein(lib-a-2-1.noarch) scriptlet failed, exit status 1'], ['culprit lib-a']],
  [
    'dnf',
    'a failed %post, although it exits 0',
    0,
    ['warning: %post(a-2-1.noarch) scriptlet failed, exit status 1'],
    ['culprit a', 'late a'],
  ],
  ['zypper', 'a code that only asks for a reboot', 102, [], []],
  ['zypper', 'a lock', 7, ['System management is locked by the application with pid 7'], ['locked']],
  ['zypper', 'a skipped repository', 106, ["Warning: Skipping 'x'"], ["warning repository Warning: Skipping 'x' "]],
])('%s reviews %s', (name, _, status, log, expected) => {
  writeFileSync(join(dir, 'log'), text([`--- ${name}: a=2`, ...log]));
  const review = shell(`dir='${dir}' state='${dir}'; rpm() { :; }; ${name}_review ${status}`);
  expect(lines(review).filter((line) => !line.startsWith('complaint'))).toEqual(expected);
});

test.each([
  ['dnf 5', ['Upgrades', 'a.noarch 2-1 os', 'b.i686 1:2-1 os'], ['a:noarch 2-1', 'b:i686 1:2-1']],
  [
    'a long name',
    ['', 'long.x86_64', '      2-1.el9  os', 'b.noarch  2-1  os'],
    ['long:x86_64 2-1.el9', 'b:noarch 2-1'],
  ],
  ['a long version', ['a.x86_64  2-1.el9', '      os', 'b.noarch  2-1  os'], ['a:x86_64 2-1.el9', 'b:noarch 2-1']],
  [
    'a replacement',
    ['Obsoleting Packages', 'new.noarch  2-1  os', '    old.noarch  1-1  @System'],
    ['new:noarch 2-1', 'new:noarch 2-1 old:noarch'],
  ],
  ['a notice', ['Security: kernel-5.14-1.x86_64 is an installed security update', 'a.src 2-1 os'], []],
])("dnf's list of updates is read, with %s", (_, listing, expected) => {
  const read = lines(shell(`output='${text(listing)}'; dnf_listed_updates known`));
  expect(read).toEqual(expected.map((it) => `known ${it}`));
});

test("apt's listing is taken only if it is all upgrades and new packages, and adds up", () => {
  const lists = [
    'Suggested packages:',
    '   doc (1)',
    'The following NEW packages will be installed:',
    '   new:i386 (2:1.0~rc1)',
    'The following packages will be upgraded:',
    '   old (1 => 1+b1)',
  ];
  const read = (...totals: string[]) =>
    lines(shell(`printf '%s\\n' '${[...lists, ...totals].join("' '")}' | apt_read_listing || echo refused`));
  const usual = '1 upgraded, 1 newly installed, 0 to remove and 7 not upgraded.';
  expect(read(usual)).toEqual(['brings new:i386 2:1.0~rc1', 'brings old 1+b1']);
  const others = [
    read(),
    read(usual.replace('1 upgraded', '2 upgraded')),
    read(usual.replace('0 to', '1 reinstalled, 0 to')),
    read(usual.replace('0 to', '1 downgraded, 0 to')),
    read(usual, '1 not fully installed or removed.'),
  ];
  for (const output of others) expect(output.at(-1)).toBe('refused');
});
