import { describe, expect, test } from 'vitest';
import { approve, readSteering, setPaused } from '../../src/patching/rules/decisions.js';
import { reasonToKeepGate } from '../../src/patching/rules/gate.js';
import { advanceRing } from '../../src/patching/rules/rings.js';
import { hasWork } from '../../src/patching/rules/rollout.js';
import { progressOf } from '../../src/patching/rules/snapshot.js';
import { isoTime } from '../../src/platform/rules/duration.js';
import { host, NOW, oldKernel, rollout } from '../support/rollouts.js';

const uncured = { reboot: 'owed', oldKernel };
const later = host('owned', { ring: 1 });

describe('the gate after a ring', () => {
  test.each([
    ['installed', [host('installed')], true],
    ['patched already', [host('already-installed')], true],
    ['patched by another wave', [host('installed-by-other')], true],
    ['one good host among bad ones', [host('failed'), host('installed')], true],
    ['only skipped, for a claim', [host('skipped')], false],
    ['only skipped, by a person', [host('installed', { skip: true })], false],
    ['failed', [host('failed')], false],
    ['unsupported', [host('unsupported')], false],
    ['unreachable', [host('unreachable')], false],
    ['half patched', [host(['installed', 'failed'])], false],
    ['unhealthy', [host('installed', { health: { healthy: false } })], false],
    ['still drained', [host('installed', { health: { drained: true } })], false],
    ['lost after its install', [host('installed', { health: { unreachable: true } })], false],
    ['not back', [host('installed', { reboot: 'not-back' })], false],
    ['a failure left out of the retry', [host('failed', { origin: 'carried' }), host('installed')], false],
    [
      'a host never started, left out of the retry',
      [host('not-started', { origin: 'carried' }), host('installed')],
      false,
    ],
    ['a skip left out of the retry', [host('not-started', { origin: 'carried', skip: true }), host('installed')], true],
  ])('%s', (_, canaries, opens) => {
    const state = rollout([...canaries, later], { rings: [{}, {}] });
    advanceRing(state, NOW);
    expect([state.ring, state.passed, state.stop === undefined]).toEqual(opens ? [1, [0], true] : [0, [], false]);
  });

  test.each([
    // The wave's patches and reboot policy, its canary, and what keeps the gate shut.
    [['fix'], 'if-needed', host('installed', { reboot: 'done' }), undefined],
    [['fix'], 'if-needed', host('installed', { reboot: 'unknown' }), undefined],
    [['fix'], 'never', host('installed', { reboot: 'owed' }), undefined],
    [['fix'], 'if-needed', host('installed', { reboot: 'owed' }), 'h1 has not had its reboot'],
    [['fix'], 'after-install', host('installed-by-other', { reboot: { rebootIfBoot: 'b' } }), 'has not had its reboot'],
    [['fix'], 'if-needed', host('installed', { reboot: uncured }), 'h1 came back on its old kernel'],
    [[], 'if-needed', host([], { reboot: 'done' }), undefined],
    [[], 'if-needed', host([], { reboot: 'owed' }), 'has not had its reboot'],
    [['curl'], 'never', host('not-applicable'), 'no patch applies to h1'],
    [['curl', 'psql'], 'never', host(['not-applicable', 'out-of-scope']), 'no patch applies to h1'],
    [['curl', 'psql'], 'never', host(['not-applicable', 'already-installed']), undefined],
    [['security'], 'never', host('deferred'), undefined],
    [['curl', 'psql'], 'never', host(['installed', 'deferred']), undefined],
    [['curl'], 'never', host('deferred'), 'h1 holds back what it was to test'],
    [['CVE-2026-1234'], 'never', host('deferred'), 'h1 holds back what it was to test'],
    [['CVE-2026-1234'], 'never', host('deferred', { partlyPatched: true }), undefined],
  ])('of %j with reboot: %s, case %#', (patches, reboot, canary, why) => {
    const state = rollout([canary, later], { patches, reboot, rings: [{}, {}] });
    advanceRing(state, NOW);
    expect([state.ring, state.stop?.reason]).toEqual(why ? [0, expect.stringContaining(why)] : [1, undefined]);
  });

  test('does not stop a wave that applies to nobody', () => {
    const state = rollout([host('not-applicable'), host('not-applicable', { ring: 1 })], { rings: [{}, {}] });
    advanceRing(state, NOW);
    expect([state.step, state.stop]).toEqual(['done', undefined]);
  });

  test('stays open in a retry once it has been passed', () => {
    expect(reasonToKeepGate(rollout([host('failed'), later], { rings: [{}, {}] }, { passed: [0] }))).toBeUndefined();
  });
});

describe("a ring's steps", () => {
  const gate = { step: 'gate' };
  const forEver = { kind: 'waits', until: Infinity };
  const moved = { kind: 'moved' };

  test.each([
    ['an open gate', 'owned', {}, gate, moved, 'work'],
    ['a gate that needs approval', 'owned', { approveBefore: true }, gate, forEver, 'gate'],
    ['an approved gate', 'owned', { approveBefore: true }, { ...gate, approved: [0] }, moved, 'work'],
    ['a gate with no work behind it', 'already-installed', { approveBefore: true }, gate, moved, 'done'],
    ['a later start', 'owned', { startAt: NOW + 1 }, gate, { kind: 'waits', until: NOW + 1 }, 'gate'],
    ['work that is left', 'followed', {}, {}, forEver, 'work'],
    ['the last work', 'installed', {}, {}, moved, 'done'],
    ['work before a soak', 'installed', { soak: 5 }, {}, moved, 'soak'],
    ['a failure before a soak', 'failed', { soak: 5 }, {}, moved, 'done'],
    ['a soak that a retry has passed', 'installed', { soak: 5 }, { passed: [0] }, moved, 'done'],
    [
      'a soak',
      'installed',
      { soak: 5 },
      { step: 'soak', soakUntil: NOW + 5 },
      { kind: 'waits', until: NOW + 5 },
      'soak',
    ],
    ['the end of a soak', 'installed', { soak: 5 }, { step: 'soak', soakUntil: NOW }, moved, 'check'],
    ['the check after a soak', 'installed', { soak: 5 }, { step: 'check' }, moved, 'done'],
    ['a stop', 'owned', {}, { ...gate, stop: {} }, forEver, 'gate'],
  ])('%s', (_, target, ring, more, advance, step) => {
    const state = rollout([host(target)], { rings: [ring] }, more);
    expect([advanceRing(state, NOW), state.step]).toEqual([advance, step]);
  });

  test('a soak ends with a check of the hosts that were left in order', () => {
    const hosts = [
      host('installed'),
      host('failed'),
      host('unreachable'),
      host('not-started'),
      host('skipped', { skip: true }),
    ];
    const state = rollout(hosts, {}, { step: 'soak', soakUntil: NOW });
    advanceRing(state, NOW);
    expect(state.hosts.filter(hasWork).map(({ key }) => key)).toEqual(['h1']);
  });
});

describe('an approval', () => {
  const rings = [{ approveBefore: true }, { approveBefore: true }, {}];
  const approvedAt = (at: number) => ({ ring: 1, approved: [0], decisions: [{ action: 'approve', at: isoTime(at) }] });

  test.each([
    ['opens the gate that waits', {}, {}, 'applied', [0]],
    ['may be a bare text', 'looks good', {}, 'applied', [0]],
    ['may name a later gate', { ring: '2' }, { step: 'work' }, 'applied', [1]],
    ['is ignored while no gate waits', {}, { step: 'work' }, 'ignored', []],
    ['is ignored before the plan', { ring: 1 }, { step: 'plan' }, 'ignored', []],
    ['is ignored for a ring without a gate', { ring: 3 }, {}, 'ignored', []],
    ['is ignored for a ring that is no number', { ring: 'all' }, {}, 'ignored', []],
    ['counts once', { ring: 1 }, approvedAt(NOW), 'unchanged', [0]],
    ['that is sent twice does not open the next gate', {}, approvedAt(NOW - 4999), 'ignored', [0]],
    ['opens the next gate later', {}, approvedAt(NOW - 5000), 'applied', [0, 1]],
  ])('%s', (_, payload, more, kind, approved) => {
    const state = rollout([host('owned')], { rings }, { step: 'gate', ...more });
    expect(approve(state, readSteering('approve', payload), NOW).kind).toBe(kind);
    expect([state.approved, state.warnings.length]).toEqual([approved, kind === 'ignored' ? 1 : 0]);
  });

  test('stays on record when a flapping alert fills it', () => {
    const state = rollout([host('owned')], { rings }, { step: 'gate' });
    approve(state, { by: 'the board' }, NOW);
    for (let count = 0; count < 500; count++) setPaused(state, count % 2 === 0, {}, NOW);
    expect([state.decisions.length, state.decisions[0].by]).toEqual([200, 'the board']);
  });
});

test.each([
  ['all installed', host('installed', { reboot: 'done' }), 'succeeded', true],
  ['nothing applicable', host('not-applicable'), 'succeeded', true],
  ['a skipped target', host('skipped'), 'succeeded', false],
  ['a deferred target', host('deferred'), 'succeeded', false],
  ['a skipped host', host('installed', { skip: true }), 'succeeded', false],
  ['an owed reboot', host('installed', { reboot: 'owed' }), 'succeeded', false],
  ['a host on its old kernel', host('installed', { reboot: uncured }), 'succeeded', false],
  ['an unknown reboot', host('installed', { reboot: 'unknown' }), 'succeeded', false],
  ['a visit that never came', host('installed', { work: { revisit: true } }), 'succeeded', false],
  ['a target that never started', host('owned'), 'failed', false],
  ['an unsupported target', host('unsupported'), 'failed', false],
  ['a host that is not back', host('installed', { reboot: 'not-back' }), 'failed', false],
  ['a host that stays drained', host('installed', { health: { drained: true } }), 'failed', false],
])('the verdict on a wave with %s', (_, only, status, compliant) => {
  expect(progressOf(rollout([only], {}, { step: 'done', finishedAt: NOW }), [])).toMatchObject({ status, compliant });
});
