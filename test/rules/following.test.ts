// A follower's reboot, from the claims that it reads to its verdict.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { updateFromClaims } from '../../src/patching/rules/following.js';
import { workLeft } from '../../src/patching/rules/host-progress.js';
import { fold } from '../../src/patching/rules/ledger.js';
import { book } from '../../src/patching/rules/pacing.js';
import { allowingReboot, visitResultFor } from '../../src/patching/rules/participants.js';
import { encodeReboot } from '../../src/patching/rules/reboot.js';
import { applyUpdate, policyOf } from '../../src/patching/rules/rollout.js';
import { facts, holder, host, NOW, oldKernel, policy, rollout } from '../support/rollouts.js';

const REBOOTING = [{ phase: 'rebooting', wave: 'other', from: '1', to: '2' }];
const RESULTS: Record<string, object> = {
  installed: { outcome: 'installed', attempted: true },
  present: { outcome: 'already-installed' },
  held: { outcome: 'deferred' },
  'all but held': { outcome: 'deferred', attempted: true, changed: [{ name: 'curl', from: '1', to: '2' }] },
  'not offered': { outcome: 'failed', attempted: false },
  broken: { outcome: 'failed', attempted: true },
};
const HOSTS: Record<string, object> = {
  none: { condition: { reboot: 'none' } },
  owed: { condition: { reboot: 'owed' } },
  done: { condition: { reboot: 'done' }, spans: REBOOTING },
  'old kernel': { condition: { reboot: 'owed', oldKernel }, spans: REBOOTING },
  'done, then lost': { condition: { reboot: 'done' }, spans: REBOOTING, lost: true },
  'not back': { condition: { reboot: 'not-back' }, spans: REBOOTING },
  unhealthy: { condition: { reboot: 'owed', healthy: false } },
};

/** `visits` are the owner's, in order, each as "result: how it left the host". */
const settlementsOf = (visits: string[]): [string, any][] =>
  visits.map((text, place) => {
    const [result, left] = text.split(': ');
    const common = { kind: 'settled', by: holder(), spans: [], bootId: 'boot-1', closedAt: NOW + place };
    return [`p${place}`, { ...common, result: RESULTS[result], ...HOSTS[left] }];
  });

/** Each look is a list of settled claims. */
function follow(reboot: string, looks: [string, any][][]) {
  const patches = looks.flat().map(([patch]) => patch);
  const state = rollout([host(patches.map(() => 'followed'))], { patches, reboot });
  const [followed] = state.hosts;
  for (const look of looks) {
    const update = updateFromClaims({ host: 'h1', at: 'now' }, new Map(look), policyOf(state, 0), 'again');
    applyUpdate(state, followed, 'updated', JSON.parse(JSON.stringify(update)));
  }
  const stored = encodeReboot(followed.reboot);
  expect(fold([{ host: 'h1', at: '', targets: [] }, ...state.recent])).toMatchObject([stored]);
  return { state, verdict: [stored.reboot, workLeft(followed.progress).revisit, stored.rebootIfBoot] };
}

test.each([
  // Our policy and the owner's visits; then our reboot, whether we visit, and the boot that we must end.
  ['never', ['installed: owed'], 'owed', false, undefined],
  ['if-needed', ['installed: owed'], 'owed', true, undefined],
  ['if-needed', ['present: owed'], 'owed', true, undefined],
  ['if-needed', ['installed: none'], 'none', false, undefined],
  ['if-needed', ['installed: done'], 'done', false, undefined],
  ['if-needed', ['installed: old kernel'], 'owed', false, undefined],
  ['if-needed', ['installed: unhealthy'], 'owed', false, undefined],
  ['if-needed', ['all but held: owed'], 'owed', true, undefined],
  ['if-needed', ['installed: owed', 'not offered: owed'], 'owed', true, undefined],
  ['if-needed', ['broken: owed', 'installed: owed'], 'owed', false, undefined],
  ['if-needed', ['installed: done', 'present: none'], 'done', false, undefined],
  // This visit only asks whether the first target has outlasted the reboot.
  ['if-needed', ['installed: owed', 'installed: done'], 'done', true, undefined],
  ['if-needed', ['installed: none', 'installed: done'], 'done', true, undefined],
  ['if-needed', ['installed: done, then lost'], 'done', true, undefined],
  ['after-install', ['installed: none'], 'owed', true, 'boot-1'],
  ['after-install', ['installed: owed'], 'owed', true, 'boot-1'],
  ['after-install', ['installed: done'], 'done', false, undefined],
  ['after-install', ['installed: old kernel'], 'owed', false, undefined],
  ['after-install', ['installed: not back'], 'not-back', false, undefined],
  ['after-install', ['present: none', 'held: none'], 'none', false, undefined],
  ['after-install', ['all but held: none'], 'owed', true, 'boot-1'],
  ['after-install', ['installed: none', 'present: none'], 'owed', true, 'boot-1'],
  ['after-install', ['installed: none', 'held: none'], 'owed', true, 'boot-1'],
  ['after-install', ['installed: none', 'broken: none'], 'owed', false, 'boot-1'],
  ['after-install', ['installed: done', 'installed: none'], 'owed', true, 'boot-1'],
  ['after-install', ['installed: none', 'installed: done'], 'done', true, undefined],
])('with reboot: %s, after %j, the reboot is %s', (own, visits, ...verdict) => {
  const settled = settlementsOf(visits);
  for (const looks of [[settled], [settled.toReversed()], settled.map((it) => [it])]) {
    expect(follow(own, looks).verdict).toEqual(verdict);
  }
});

test('after-install owes a reboot exactly when something went in after the last one, however the claims are read', () => {
  const visit = fc.tuple(fc.constantFrom(...Object.keys(RESULTS)), fc.constantFrom('none', 'done'));
  const owesRightly = (visits: string[][], cut: number) => {
    const settled = settlementsOf(visits.map((it) => it.join(': ')));
    const looks = [settled.slice(0, cut).reverse(), settled.slice(cut)].filter(({ length }) => length > 0);
    const sinceReboot = visits.slice(visits.findLastIndex(([, left]) => left === 'done') + 1);
    const owes = sinceReboot.some(([result]) => result === 'installed' || result === 'all but held');
    const [reboot, revisit] = follow('after-install', looks).verdict;
    expect(reboot === 'owed').toBe(owes);
    if (owes) expect(revisit).toBe(!visits.some(([result]) => result === 'broken'));
  };
  fc.assert(fc.property(fc.array(visit, { minLength: 1, maxLength: 5 }), fc.nat(5), owesRightly), { seed: 1 });
});

test("a result that is inherited at the host's turn, beside an own target, brings its reboot into that visit", () => {
  const terms = policy({ reboot: 'after-install' });
  const statuses = new Map([...settlementsOf(['installed: none']), ['fix', { kind: 'own', run: {} }]]);
  const update = updateFromClaims({ host: 'h1', at: 'now' }, statuses, terms, 'at-turn');
  expect(allowingReboot([{ request: { terms }, update } as any], facts())).toHaveLength(1);
});

describe("the follower's own visit", () => {
  test.each([
    ['has rebooted the host', { kind: 'done' }, 'boot-1', 'done', undefined],
    ['finds it in a later boot', { kind: 'none' }, 'boot-2', 'none', undefined],
    ['leaves it in the same boot', { kind: 'none' }, 'boot-1', 'owed', 'boot-1'],
    ['gets no answer', { kind: 'unknown' }, undefined, 'owed', 'boot-1'],
    ['loses it in the reboot', { kind: 'not-back' }, 'boot-1', 'not-back', undefined],
  ])('%s', (_, reboot: any, lastBootId, state, rebootIfBoot) => {
    const { state: wave } = follow('after-install', [settlementsOf(['installed: none'])]);
    const [followed] = wave.hosts;
    const request = book(wave, { host: followed }, NOW);
    const update = { record: { host: 'h1', at: '', targets: [] }, own: [], follows: [] };
    const summary = { condition: {}, spans: [], warnings: [], reboot, lastBootId };
    const { news } = visitResultFor({ request, update, claims: {}, unresolved: false }, summary, NOW);
    applyUpdate(wave, followed, 'visited', news);
    expect([followed.progress.stage, encodeReboot(followed.reboot)]).toEqual(['done', { reboot: state, rebootIfBoot }]);
    expect(fold(wave.recent)).toMatchObject([{ reboot: state, rebootIfBoot }]);
  });
});
