import { expect, test } from 'vitest';
import { asEarlier } from '../../src/patching/rules/attempts.js';
import { eventsOfLedger } from '../../src/patching/rules/ledger-events.js';
import { historyCsv, historyText } from '../../src/patching/report/history.js';
import { CURL, day, planned, snapshot, visited } from '../records/ledgers.js';

const wave = snapshot('jan', 1);
const at = day(1, 2);
const reboot = (by: string) => ({ spans: [{ phase: 'rebooting', wave: by, from: day(1, 1), to: at }] });
const restart = (by: string) => ({ restarted: ['nginx'], restart: { wave: by, at } });
const kinds = (...records: any[]) => eventsOfLedger(wave, records).map(({ event }) => event);

test.each([
  ['an install and its reboot', {}, reboot('jan'), ['install', 'reboot']],
  ["another wave's install and reboot", { outcome: 'installed-by-other', by: 'dec' }, reboot('dec'), []],
  ["another wave's failure", { outcome: 'failed', by: 'dec', changed: [CURL] }, { visited: undefined }, []],
  ['what was found in place', { outcome: 'already-installed' }, {}, []],
  ['its own restart', { outcome: 'already-installed' }, restart('jan'), ['restart']],
  ["another wave's restart", {}, restart('dec'), ['install']],
  ['a set that is partly held', { outcome: 'deferred', changed: [CURL] }, {}, ['install']],
  ['an install that fails half-way', { outcome: 'failed', changed: [CURL] }, {}, ['install', 'failure']],
  ['a host that stays away', {}, { ...reboot('jan'), reboot: 'not-back' }, ['install', 'reboot', 'failure']],
  ['a failed health check', {}, { healthy: false }, ['install', 'failure']],
])('the events of %s', (_name, target, condition, expected) => {
  expect(kinds(planned('web1'), visited('web1', at, target, condition))).toEqual(expected);
});

test('an install names what changed, and not what was planned or held', () => {
  const plan = planned('web1', [CURL, { name: 'vim', from: '1', to: '2', held: 'hold' } as any]);
  const packagesOf = (target: object) => eventsOfLedger(wave, [plan, visited('web1', at, target)])[0]!.packages;
  expect(packagesOf({})).toEqual([CURL]);
  expect(packagesOf({ changed: [{ ...CURL, to: '3' }] })).toEqual([{ ...CURL, to: '3' }]);
});

test('a repeated message, and what a retry carries over, are no events', () => {
  expect(kinds(planned('web1'), visited('web1', at), visited('web1', day(1, 3)))).toEqual(['install']);
  expect(kinds({ ...visited('web1', at, { carried: true }, reboot('jan')), visited: undefined })).toEqual([]);
});

test('an install stays on record when a later reboot undoes it', () => {
  const recheck = { host: 'web1', at: day(1, 3), targets: [], rechecks: [{ patch: 'security', state: 'needed' }] };
  expect(kinds(planned('web1'), visited('web1', at), recheck)).toEqual(['install', 'failure']);
});

test('a visit that was left behind gets its packages from the plan', () => {
  const left = visited('web1', at, { outcome: 'failed' }, { leftBehind: true });
  expect(eventsOfLedger(wave, [planned('web1'), left], [visited('web1', day(1, 10))])).toMatchObject([
    { event: 'failure' },
    { event: 'install', at: day(1, 10), packages: [CURL] },
  ]);
});

test("a host's approvers are those of its own ring and the ones before", () => {
  const decisions = ['ana', 'ben', 'cy'].map((by, place) => ({ action: 'approve', at: day(1), by, ring: place + 1 }));
  const records = [planned('web1', [CURL], { ring: 1 }), visited('web1', at)];
  expect(eventsOfLedger({ ...wave, decisions }, records)[0]!.approvedBy).toEqual(['ana', 'ben']);
});

test('earlier attempts give up their pauses before their overrides', () => {
  const pauses = Array.from({ length: 199 }, () => ({ action: 'pause', at, by: 'x'.repeat(300), reason: 'alert' }));
  const override = { action: 'override', at, by: 'ana' };
  expect(asEarlier({ ...wave, decisions: [override, ...pauses] })).toMatchObject([{ decisions: [override] }]);
});

test('no name makes a formula of a cell, or a second event of a line', () => {
  const name = '=1+1;@SUM(A1)\n-2';
  const event: any = { at, event: 'install', ticket: name, requestedBy: name, approvedBy: [name], detail: name };
  Object.assign(event, { override: { by: name, reason: name }, packages: [{ name, from: '1', to: null }] });
  const history = { host: name, events: [event], unprovenNames: [name], warnings: [] };
  const csv = historyCsv(history);
  expect(csv).toContain("'=1+1;'@SUM(A1) -2");
  for (const cell of csv.split(/[,;\n]/)) expect(cell).not.toMatch(/^[\s"]*[=+\-@]/);
  const [, row, ...notes] = historyText(history).split('\n');
  expect(row).toMatch(/install .* -2$/);
  expect(notes.join()).not.toContain('-2');
});
