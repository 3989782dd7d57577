// The scan of an rpm host, from what its programs print to its record. Shell functions stand in for those programs.
import { expect, test } from 'vitest';
import { adviceIn, contentsIn, lacksLabels } from '../../src/hosts/protocol/scan.js';
import { Answer } from '../../src/hosts/protocol/answer.js';
import { afterScan } from '../../src/patching/rules/next-scan.js';
import { request } from '../support/host-clients.js';
import { BOOT, judge, lines, rpm, shell, text } from './support.js';

const printing = (rows: string[]) => `cat <<'E'\n${text(rows)}E\n`;

test("rpm's packages come with their sources, and without its keys", () => {
  const rows = [
    'openssl-libs:x86_64 1:3.0.7-27.el9 openssl-3.0.7-27.el9.src.rpm',
    'gpg-pubkey:(none) 350d275d-6279464b (none)',
    'agent:noarch 1-1 (none)',
  ];
  expect(lines(shell(`rpm() { ${printing(rows)} }; rpm_contents`))).toEqual([
    'has openssl-libs:x86_64 1:3.0.7-27.el9 openssl 1:3.0.7-27.el9',
    'has agent:noarch 1-1 agent 1-1',
  ]);
});

test.each([
  ['dnf 4', ['i ID-1 Important/Sec. a-2-1.noarch', '  ID-2 bugfix         a-3-1.noarch'], 'Important'],
  [
    'dnf 5',
    ['Name Type Severity Package Issued', 'ID-1 security Moderate a-2-1.noarch 2026-01-01 00:00:00'],
    'Moderate',
  ],
  ['dnf 5, with no rating', ['ID-1 security  a-2-1.noarch 2026-01-01 00:00:00'], '-'],
])('the security advisories of %s are read', (_, rows, severity) => {
  const script = `list() { ${printing(rows)} }
    manager() { case $* in *--with-cve*) list | sed s/ID-/CVE-2026-/ ;; *updateinfo*) list ;; esac; }
    dnf_program=manager; dnf_advice`;
  expect(lines(shell(script))).toEqual(['ID-1', 'CVE-2026-1'].map((id) => `advises a:noarch 2-1 ${id} ${severity}`));
});

test("zypper's security patches are read, for the packages that the host has", () => {
  const patch = (name: string, status: string, category: string, cve = '') =>
    `<update kind="patch" name="${name}" edition="1" status="${status}" category="${category}" severity="important">` +
    `<issue-list>${cve && `<issue type="cve" id="${cve}"/>`}<issue type="bugzilla" id="7"/></issue-list></update>`;
  const patches = [
    patch('P-1', 'applied', 'security', 'CVE-2026-1'),
    patch('P-2', 'needed', 'security'),
    patch('P-3', 'needed', 'recommended'),
    patch('P-4', 'not-needed', 'security'),
  ];
  const info = (name: string, version: string) => [
    `Information for patch ${name}:`,
    `Name        : ${name}`,
    'Conflicts   : [4]',
    ...['srcpackage:a', 'a.x86_64', 'a.s390x', 'b.x86_64'].map((it) => `    ${it} < ${version}`),
  ];
  const manager = `database='${rpm('a', '2-1')}'; zypper() { case $* in
    *list-patches*) ${printing(patches)} ;;
    *'patch P-1 P-2') ${printing([...info('P-1', '2-1'), ...info('P-2', '3-1')])} ;;
    *'patch P-2') ${printing(info('P-2', '3-1'))} ;;
  esac; }`;
  expect(lines(shell(`${manager}; zypper_advice`))).toEqual([
    'advises a:x86_64 2-1 P-1 important',
    'advises a:x86_64 2-1 CVE-2026-1 important',
    'advises a:x86_64 3-1 P-2 important',
  ]);
  expect(lines(shell(`${manager}; zypper_fixes P-2`))).toEqual(['a:x86_64 3-1', 'a:s390x 3-1', 'b:x86_64 3-1']);
  expect(shell(`${manager}; zypper_fixes P-9 || say failed`)).toBe(
    'Error: zypper names no package for a patch\nfailed\n',
  );
});

/** `security` is what the dry run of that set says. */
function recordOf(security: string[]) {
  const installed = [
    ['a', '1-1'],
    ['kernel-core', '5.9-1'],
    ['kernel-core', '5.10-1'],
    ['old', '1-1'],
  ] as const;
  const records = [
    ...installed.flatMap(([name, version]) => [rpm(name, version), `has ${name}:x86_64 ${version} ${name} ${version}`]),
    'beside kernel-core',
    ...['item 1 set all - 0 0 0 all - 0', 'item 2 set security - 0 0 0 security - 0'],
    ...['dry-run 1', 'take a:x86_64 2-1', 'keep a:x86_64 3-1 excluded', 'take kernel-core:x86_64 5.11-1'],
    ...['take dependency:x86_64 1-1', 'take new:x86_64 1-1 old:x86_64'],
    ...['dry-run 2', ...security],
    ...[
      'advises a:x86_64 0:1-1 SA-1 Low',
      'advises a:x86_64 2-1 CVE-2026-2 Moderate',
      'advises a:x86_64 3-1 SA-3 Critical',
    ],
  ];
  const { answer } = judge('dnf', records, 'before a job');
  const stdout = ['installed', 'fixes'].flatMap((name) => answer.all(name).map((it) => `${name} ${it}`));
  const contents = contentsIn(new Answer('web1', text([`boot ${BOOT}`, 'clock 1', ...stdout])), answer.facts());
  const findings = { all: answer.finding(1, request('all')), security: answer.finding(2, request('security')) };
  const scan = { ...contents, ...findings, advice: adviceIn(answer), lacksLabels: lacksLabels(answer) };
  return afterScan('web1', undefined, scan, '2027-01-01T00:00:00.000Z');
}

test('each update has the fixes up to its own version, and a new dependency is none', () => {
  const { updates, packages, doubt } = recordOf(['take a:x86_64 2-1', 'keep a:x86_64 3-1 excluded']);
  expect(doubt).toBeUndefined();
  expect(packages[0]).toMatchObject({ name: 'a', fixes: ['SA-1'] });
  expect(updates).toMatchObject([
    { name: 'a', from: '1-1', to: '2-1', security: true, cves: ['CVE-2026-2'], advisories: [], severity: 'medium' },
    { name: 'a', to: '3-1', held: 'excluded', security: true, advisories: ['SA-3'], severity: 'critical' },
    { name: 'kernel-core', from: '5.10-1', to: '5.11-1', security: false },
    { name: 'new', from: null, replaces: ['old'] },
  ]);
});

test.each([
  ['no-data no-data', { doubt: undefined, note: expect.stringContaining('which updates are for security') }],
  ['no-data no-security-source', { doubt: expect.stringContaining('security suite') }],
  ['unanswered it crashed', { doubt: expect.stringContaining('it crashed') }],
])('where security gives "%s", the record says how far it holds', (record, expected) => {
  expect(recordOf([record])).toMatchObject({ ...expected, updates: { length: 4 } });
});
