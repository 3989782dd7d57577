// Small ledgers, as waves leave them.
import { fold } from '../../src/patching/rules/ledger.js';
import { unplannedRollout } from '../../src/patching/rules/rollout.js';
import { snapshotOf } from '../../src/patching/rules/snapshot.js';

export const day = (number: number, hour = 0) => new Date(Date.UTC(2026, 0, number, hour)).toISOString();
export const CURL = { name: 'curl', from: '1', to: '2' };

export function snapshot(wave: string, onDay: number, more: object = {}): any {
  const blank = snapshotOf(unplannedRollout(wave, `${wave}-${onDay}`, Date.parse(day(onDay))), []);
  const times = { startedAt: day(onDay), finishedAt: day(onDay, 9), status: 'succeeded' };
  return { ...blank, ...times, planned: true, compliant: true, attempts: [times], ...more };
}

export const planned = (host: string, packages = [CURL], more: object = {}): any => ({
  ...{ host, at: day(1) },
  targets: [{ patch: 'security', outcome: 'pending', planned: packages }],
  ...more,
});

export const visited = (host: string, at: string, target: object = {}, more: object = {}): any => ({
  ...{ host, at, visited: true, reboot: 'none' },
  targets: [{ patch: 'security', outcome: 'installed', ...target }],
  ...more,
});

export function ledger(wave: string, onDay: number, target: object = {}, more: object = {}, packages = [CURL]) {
  const hosts = fold([planned('web1', packages), visited('web1', day(onDay, 1), target)]);
  return { snapshot: snapshot(wave, onDay, more), hosts };
}
