import { describe, expect, test } from 'vitest';
import { parsePatch, rollbackText } from '../../src/hosts/rules/patch.js';
import { rollbackSchema } from '../../src/patching/planning/rollback-schema.js';
import { waveSchema } from '../../src/patching/planning/wave-schema.js';
import { footprintOf } from '../../src/patching/rules/footprint.js';
import { undoneIn, wasCalledOff } from '../../src/patching/rules/undone.js';
import { duplicatesIn } from '../../src/patching/rules/reconcile/duplicates.js';
import { wayBackOf } from '../../src/patching/rules/rollback.js';
import { rollbackTargets } from '../../src/patching/rules/rollback-targets.js';

const step = (from: string | null, to: string, name = 'curl', more = {}) => ({ name, from, to, ...more });
const target = (outcome: string, more = {}): any => ({ patch: 'curl', outcome, planned: [step('1', '2')], ...more });
const run = (chain: string, targets: any[], more = {}): any => ({
  chain,
  record: { host: 'web1', os: 'debian 12', targets },
  unanswered: false,
  ...more,
});
const attempt = (chain: string, patch: string, packages: any[], more = {}): any => ({
  ...{ wave: chain, chain, job: `${chain} ${patch}`, host: 'web1', installation: 'one', at: '' },
  ...{ patch, packages, installs: 1, outcome: 'installed', ...more },
});
const UNDO = 'rollback/a@1';

describe("a wave's footprint on a host", () => {
  const cut = attempt('a', 'curl=2', [], { outcome: undefined });
  test.for<[string, any[], any[] | undefined, any[]]>([
    ['what it installed', [run('a', [target('installed')])], undefined, [step('1', '2')]],
    ['not what it found', [run('a', [target('already-installed')])], [], []],
    ['not what it never started', [run('a', [target('pending')])], undefined, []],
    [
      'what it inherited',
      [run('a', [target('installed-by-other', { by: 'b' })])],
      [attempt('b', 'curl', [step('1', '2')])],
      [step('1', '2')],
    ],
    [
      'the version that was really there',
      [run('a', [target('installed')])],
      [attempt('a', 'curl', [step('0', '2')])],
      [step('0', '2')],
    ],
    [
      'what only the journal knows',
      [run('a', [target('already-installed')])],
      [attempt('a', 'curl', [step('1', '2')])],
      [step('1', '2')],
    ],
    ['the plan of an install that was cut short', [run('a', [target('pending')])], [cut], [step('1', '2')]],
    [
      'the plan of a silent host that it had in hand',
      [run('a', [target('pending')], { unanswered: true })],
      undefined,
      [step('1', '2')],
    ],
    [
      'not what another wave installed after it failed',
      [run('a', [target('failed', { attempted: true })])],
      [attempt('b', 'all', [step('1', '2')])],
      [],
    ],
    [
      'two runs as one step',
      [
        run('a', [target('deferred', { changed: [step('1', '2')] })]),
        run('a2', [target('installed', { planned: [step('2', '3')] })]),
      ],
      undefined,
      [step('1', '3')],
    ],
    [
      'a later reinstall as a change since',
      [run('a', [target('installed')])],
      [
        attempt('a', 'curl', [step('1', '2')]),
        attempt('undo', UNDO, [step('2', '1')]),
        attempt('b', 'curl=2', [step('1', '2')]),
      ],
      [step('1', '2', 'curl', { held: 'changed' })],
    ],
  ])('has %s', ([, runs, attempts, changes]) => {
    expect(footprintOf(runs, attempts, []).changes).toEqual(changes);
  });

  test.for<[string, any, string[], RegExp]>([
    ['a command patch', run('a', [{ patch: 'fix', outcome: 'failed', attempted: true }]), ['fix'], /command patch/],
    ['one that has left the config', run('a', [{ patch: 'fix', outcome: 'installed' }]), [], /command patch/],
    ['Windows', { chain: 'a', record: { os: 'windows 20348', targets: [target('installed')] } }, [], /Windows/],
    [
      'an unplanned target of a silent host',
      run('a', [{ patch: 'all', outcome: 'pending' }], { unanswered: true }),
      [],
      /record/,
    ],
  ])('%s stays, and no host is asked to undo it', ([, only, commands, why]) => {
    expect(rollbackTargets('a', footprintOf([only], undefined, commands))).toMatchObject([
      { outcome: 'deferred', planned: [], detail: expect.stringMatching(why) },
    ]);
  });
});

describe('reconcile', () => {
  const up = (chain: string, patch = 'curl=2') => attempt(chain, patch, [step('1', '2')]);
  const down = (chain: string, name = 'curl') => attempt(chain, UNDO, [step('2', '1', name)]);
  test.for<[string, any[], number]>([
    ['an install after a rollback', [up('a'), down('u'), up('b')], 0],
    ['the same under another key', [up('a', 'all@1'), down('u'), up('b')], 0],
    ['a rollback after a reinstall', [up('a'), down('u'), up('b'), down('v')], 0],
    ['a second install after the rollback of something else', [up('a'), down('u', 'git'), up('b')], 1],
    ['two installs after one rollback', [up('a'), down('u'), up('b'), up('c')], 1],
    ['a second rollback after an upgrade by another tool', [up('a'), down('u'), down('v')], 0],
  ])('judges %s', ([, attempts, count]) => {
    expect(duplicatesIn(attempts, [], () => true)).toHaveLength(count);
  });
});

test.for<[string, any[], object]>([
  [
    'offered versions',
    [step('1', '2', 'curl', { fromOffered: true }), step(null, '2', 'libnew')],
    { verdict: 'whole', added: ['libnew'] },
  ],
  [
    'a version that is gone',
    [step('1', '2', 'curl', { fromOffered: true }), step('1', '2', 'git', { fromOffered: false })],
    { verdict: 'part', stays: [{ name: 'git', why: 'gone' }] },
  ],
  [
    'a new kernel',
    [step(null, '2', 'linux-image-6.1.0-2-amd64'), step('1', '2', 'linux-image-amd64', { fromOffered: true })],
    { verdict: 'none' },
  ],
  ['a host that did not say', [step('1', '2')], { verdict: 'unknown' }],
])('a plan tells the way back for %s', ([, planned, expected]) => {
  expect(wayBackOf(target('pending', { planned }), { os: 'debian 12' }, [])).toMatchObject(expected);
});

test('neither a wave file nor a rollback can name what to downgrade', () => {
  const rollback = { of: 'jan' };
  expect(parsePatch(rollbackText('jan'))).toBeUndefined();
  expect(waveSchema.safeParse({ name: 'a', hosts: 'web', patches: ['curl'], rollback }).success).toBe(false);
  expect(rollbackSchema.safeParse({ name: 'a', rollback }).success).toBe(true);
  for (const more of [{ patches: ['curl=1'] }, { plan: { pages: [] } }]) {
    expect(rollbackSchema.safeParse({ name: 'a', rollback, ...more }).success).toBe(false);
  }
});

test.for<[string, string, object[], number]>([
  ['its own, of an install that its ledger lacks', 'a', [], 1],
  ["another wave's, of what it inherited", 'b', [step('1', '2')], 1],
  ["another wave's, of a later version", 'b', [step('0', '1')], 0],
])('a rollback undoes a wave if it is %s', ([, rollbackOf, changed, count]) => {
  const ledger = (snapshot: object, changed: object[]): any => ({
    snapshot: { startedAt: '2027-01-01', ...snapshot },
    hosts: [{ host: 'web1', at: '2027-01-02', targets: [{ patch: 'curl', outcome: 'installed', changed }] }],
  });
  const rollback = ledger({ wave: 'undo', rollbackOf }, [step('2', '1')]);
  expect(undoneIn(ledger({ wave: 'a' }, changed), [rollback])).toHaveLength(count);
});

test.for<[string, object, object, boolean]>([
  ['aborted before its first visit', {}, {}, true],
  ['still waiting', { status: 'awaiting-approval' }, {}, false],
  ['aborted after a visit', {}, { visited: true }, false],
  ['terminated with a host in hand', { inHand: ['web1'] }, {}, false],
  ['aborted with a host left behind', {}, { leftBehind: true }, false],
  ['aborted with a result from another', {}, { targets: [{ outcome: 'installed-by-other' }] }, false],
])('whether a rollback that is %s was called off', ([, snapshot, record, expected]) => {
  const hosts = [{ host: 'web1', targets: [{ outcome: 'pending' }], ...record }];
  expect(wasCalledOff({ snapshot: { status: 'aborted', inHand: [], ...snapshot }, hosts } as any)).toBe(expected);
});
