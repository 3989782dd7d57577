// The plain course of each workflow type. stored.test.ts reads the reports of `owner` and `follower`.
import { expect } from 'vitest';
import { affects, osv, writeFeeds } from '../../support/feeds.js';
import type { Installation } from '../installation.js';

async function ownerAndFollower(site: Installation) {
  const rings = [{ size: 1, soak: '1s', approveBefore: true }];
  await site.startWave('owner', { hosts: ['web1', 'web2'], patches: ['kernel'], rings });
  await site.startWave('follower', { hosts: ['web*'], patches: ['kernel', 'kernel2'] });
  await site.cli('wave', 'approve', 'owner');
  await site.waveEnds('owner', { compliant: true });
  await site.waveEnds('follower', { compliant: true });
}

async function hooksAndLimit(site: Installation) {
  await site.startWave('guarded', { hosts: ['db*'], patches: ['kernel'] });
  await site.waveEnds('guarded', { compliant: true });
}

async function retryAndClear(site: Installation) {
  site.put('hosts/off1/off');
  const file = site.writeWave('failed', { hosts: ['off1'], patches: ['fix'] });
  expect((await site.project.cli('wave', 'run', file)).code).toBe(1);
  expect((await site.project.cli('wave', 'retry', 'failed')).code).toBe(1);
  await site.cli('hosts', 'clear', 'web1');
  expect((await site.cli('hosts', 'history', 'web1')).events[0].event).toBe('clear');
}

async function wavesStartedThroughTemporal(site: Installation) {
  await site.runWorkflow('wave', { name: 'forwarded', hosts: ['web1'], patches: ['fix2'] });
  site.writeWave('nightly', { hosts: ['web1'], patches: ['fix2'] });
  await site.runWorkflow('recurringWave', { schedule: 'nightly' });
}

async function waveStartedByItsFile(site: Installation) {
  site.project.write('waves/filed.yaml', { name: 'filed', hosts: ['filed1'], patches: ['fix'] });
  site.configure({ waves: 'waves' });
  expect(await site.runWorkflow('waveFiles', {})).toMatchObject({ files: [{ file: 'filed.yaml' }] });
  expect(await site.runWorkflow('waveFiles', { file: 'filed.yaml' })).toMatchObject({ name: 'filed' });
  expect(await site.runWorkflow('wave', { file: 'filed.yaml' })).toMatchObject({ status: 'succeeded' });
  await expect(site.runWorkflow('wave', { file: 'missing.yaml' })).rejects.toMatchObject({
    cause: { type: 'NotFound' },
  });
  site.configure();
}

/** Practice hosts have only command patches, which cannot go back. So this rollback visits no host. */
async function rollback(site: Installation) {
  await site.startWave('undone', { hosts: ['undone1'], patches: ['fix'] });
  await site.waveEnds('undone', { compliant: true });
  await (await site.startWorkflow('wave', { name: 'undoing', rollback: { of: 'undone' } })).result().catch(() => {});
  await site.waveEnds('undoing', { rollbackOf: 'undone', compliant: false });
}

async function claimAndPageOfAWaveThatIsGone(site: Installation) {
  const gone = { wave: 'gone', chain: crypto.randomUUID(), startedAt: 0, lease: 1 };
  await site.runWorkflow('claim', { host: 'web1', patch: 'old', holder: gone });
  await site.runWorkflow('page', { owner: gone, content: null });
}

async function scans(site: Installation) {
  await site.cli('hosts', 'scan', 'web2');
  await site.runWorkflow('rescan', { host: 'web2' });
}

async function advisories(site: Installation) {
  const record = osv('DEBIAN-CVE-2026-0001', [affects('Debian:12', 'curl', '2')]);
  site.configure({ advisories: writeFeeds(site.project.dir, [record]) });
  await site.cli('advisories', 'sync');
  site.configure();
}

export const SCENARIOS = [
  ownerAndFollower,
  hooksAndLimit,
  retryAndClear,
  scans,
  advisories,
  wavesStartedThroughTemporal,
  waveStartedByItsFile,
  rollback,
  claimAndPageOfAWaveThatIsGone,
];
