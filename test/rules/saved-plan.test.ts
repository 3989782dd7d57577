import { afterAll, describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { planText, readPlanFile, savedPlanOf, sealOf, targetsOfPlan } from '../../src/patching/planning/plan-file.js';
import { reportOf } from '../../src/patching/report/build.js';
import { planTarget } from '../../src/patching/rules/plan.js';
import { frozenVersions, installRecord, requestFor, withFrozenVersions } from '../../src/patching/rules/targets.js';
import { Project } from '../support/project.js';
import { rules } from '../support/rollouts.js';

const project = new Project();
afterAll(() => project.close());

const curl = { name: 'curl', from: '1', to: '2' };
const renamed = { name: 'libnew', from: null, to: '2', replaces: ['libold'] };
const psql = { name: 'psql', from: '15.1', to: '15.2', held: 'hold' };
const planned = [curl, renamed, psql];
const target: any = { patch: 'security', key: 'security@1a2b', outcome: 'pending', planned };
const records = [{ host: 'db1', at: '', os: 'debian 12', targets: [target] }];

const input: any = { name: 'ours', hosts: ['db'], patches: ['security'] };
const saved = savedPlanOf(input, rules({ patches: ['security'] }), records, ['Two lines\nof warning.']);
const text = planText(saved, 'plan.yaml');
const read = (content: string) => readPlanFile(project.write('plan.yaml', content));

describe("a saved plan's digest", () => {
  const reversed = (_key: unknown, value: any) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;

  test.each([
    ['as it was saved', text],
    ['with CRLF and a BOM', `\ufeff${text.replaceAll('\n', '\r\n')}`],
    ['with a comment', `# Approved.\n${text}`],
    ['as JSON', planText(saved, 'plan.json')],
    ['with its keys in another order', JSON.stringify(parse(text), reversed)],
    ['in another style', stringify(parse(text), { collectionStyle: 'flow', defaultStringType: 'QUOTE_DOUBLE' })],
  ])('fits the plan %s', (_, content) => {
    expect(sealOf(read(content), input)).toEqual({ digest: saved.digest, edited: false });
  });

  test.each([
    ['another package', 'name: curl', 'name: wget'],
    ['another version', 'to: "15.2"', 'to: "15.3"'],
    ['another host', '- db1', '- db2'],
    ['another action', 'action: install', 'action: present'],
    ['another reason for a hold', 'held: hold', 'held: phased'],
    ['the digest taken out', /\ndigest: .*/, ''],
  ])('shows %s', (_, from, to) => {
    expect(sealOf(read(text.replace(from, to)), input)?.edited).toBe(true);
  });

  test('is not expected of a plan that 0.1 saved', () => {
    const released = read(text.replace(/\ndigest: .*/, '').replace(saved.selection, '"75c363b60f1a6357"'));
    expect([sealOf(released, input), targetsOfPlan(released, input).length]).toEqual([undefined, 1]);
  });
});

describe('a held package', () => {
  const reported = (more: object) => {
    const ledger: any = { snapshot: { decisions: [] }, hosts: [{ host: 'db1', targets: [{ ...target, ...more }] }] };
    const [{ packages, held }] = reportOf(ledger).targets;
    return { packages, held };
  };
  const result = (outcome: string, packages: object[]) =>
    installRecord(target, undefined, { outcome, packages } as any);

  test('reaches the host from a saved plan as it was frozen', () => {
    const [{ targets }] = targetsOfPlan(read(text), input);
    expect(requestFor('security', [], targets[0].planned).packages).toEqual(planned);
  });

  test('is in the plan also when the host has nothing else', () => {
    const finding: any = { state: 'deferred', key: 'security', packages: [psql] };
    const deferred = planTarget({ patch: 'security', outcome: 'pending' }, finding);
    expect(reported(deferred)).toEqual({ packages: undefined, held: [psql] });
  });

  test('is listed apart, and as changed only if the host says that it went in', () => {
    const released = { name: 'psql', from: '15.1', to: '15.2' };
    expect(reported({})).toEqual({ packages: [curl, renamed], held: [psql] });
    expect(reported(result('deferred', [curl, renamed]))).toEqual({ packages: [curl, renamed], held: [psql] });
    expect(reported(result('installed', [curl, renamed]))).toEqual({ packages: [curl, renamed] });
    expect(reported(result('installed', [curl, renamed, released]))).toEqual({ packages: [curl, renamed, released] });
  });

  test('holds no other host to its version, and a successor is not dropped as a dependency', () => {
    const own = [
      { name: 'psql', from: '15.1', to: '15.3' },
      { ...renamed, name: 'libnewer' },
    ];
    const offered = [{ ...curl, to: '3' }, { name: 'libcurl3', from: null, to: '3' }, ...own];
    const finding: any = { patch: 'security', state: 'needed', packages: offered };
    expect(withFrozenVersions(finding, frozenVersions(records, 'debian 12')).packages).toEqual([curl, ...own]);
  });

  const later = { ...curl, to: '3' };
  const held = { ...later, held: 'priority' };
  const untested = { ...later, held: 'untested' };
  test.each([
    ['is held there too', [curl], [curl, held], [curl, held]],
    ['was held on another host', [curl, held], [later], [curl, untested]],
    ["was hidden by another host's pin", [{ ...curl, passedOver: '3' }], [later], [curl, untested]],
  ])('a host that could not be planned does not count a version as newer that %s', (_, plan, packages, expected) => {
    const frozen = frozenVersions([{ ...records[0], targets: [{ ...target, planned: plan }] }], 'debian 12');
    expect(withFrozenVersions({ patch: 'security', packages } as any, frozen).packages).toEqual(expected);
  });

  test('stays listed beside an earlier version that went in', () => {
    expect(reported({ outcome: 'deferred', planned: [curl, held], changed: [curl] }).held).toEqual([held]);
  });

  test('is not among the packages of a saved plan, which programs read as what will be installed', () => {
    expect(saved.groups[0].patches).toMatchObject([{ packages: [curl, renamed], held: [psql] }]);
  });
});

test.each([{ replaces: ['-y'] }, { replaces: ['a b'] }, { replaces: 'libold' }, { held: 'two\nlines' }])(
  'a package with %j is refused in a file and on a page',
  (odd) => {
    const edited = parse(text);
    Object.assign(edited.groups[0].patches[0].packages[0], odd);
    expect(() => read(stringify(edited))).toThrow(/packages\[0\]\.(replaces|held)/);
    expect(() => requestFor('security', [], [{ ...curl, ...odd } as any])).toThrow('which is no patch');
  },
);
