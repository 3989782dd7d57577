// What every release has stored must open in this one.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readPlanFile } from '../../src/patching/planning/plan-file.js';
import { freePort, Project, ROOT } from '../support/project.js';
import { readHistories, STORED, unpackInstallation } from './fixture.js';
import { situationsMissingFrom } from './situations.js';

Runtime.install({ logger: new DefaultLogger('ERROR', () => {}), shutdownSignals: [] });

const BUNDLE = readFileSync(join(ROOT, 'dist/workflow-bundle.js'), 'utf8');
/** These were recorded before the situations of `situations.ts` were staged, and have no paused wave. */
const EARLY_RECORDINGS = ['0.1.0-rc', '0.1.0'];

async function replayFaults(code: string, histories: any[]) {
  // On the SDK's own task queue for replays, every message would seem to be for another site.
  const options = { workflowBundle: { code }, taskQueue: 'wavelock' };
  const faults = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(options, histories)) {
    if (error) faults.push(`${workflowId}: ${error.message}`);
  }
  return faults;
}

test('every workflow type has a finished and a mid-flight history', async () => {
  const recorded = readdirSync(STORED)
    .flatMap(readHistories)
    .map(({ type, stage }) => `${type} ${stage}`);
  const types = Object.keys(await import('../../src/workflows/index.js'));
  expect(recorded).toEqual(expect.arrayContaining(types.flatMap((type) => [`${type} finished`, `${type} mid-flight`])));
});

describe.each(readdirSync(STORED))('version %s', (version) => {
  const early = EARLY_RECORDINGS.includes(version);

  if (!early) {
    test('its histories hold every message, failure and continue-as-new that a recording must', () => {
      const cameLater = version.startsWith('0.1.') ? ['a wave that stores itself because it is large'] : [];
      expect(situationsMissingFrom(readHistories(version))).toEqual(cameLater);
    });
  }

  test('its histories replay, and would not after a change to their commands', async () => {
    const histories = readHistories(version);
    expect(await replayFaults(BUNDLE, histories)).toEqual([]);
    const changed = BUNDLE.replaceAll('.installOnHost(', '.rebootHost(');
    expect(changed !== BUNDLE, 'The bundle has no call of installOnHost to change.').toBe(true);
    const install = histories.find((it) => it.type === 'host' && JSON.stringify(it).includes('"installOnHost"'));
    expect(await replayFaults(changed, [install])).toEqual([expect.stringContaining('installOnHost')]);
  });

  test('its database, journals, config and plan open, and its running waves finish', async ({ onTestFinished }) => {
    const project = new Project();
    onTestFinished(() => project.text('down').then(() => project.close()));
    unpackInstallation(version, project.dir);
    const config = parse(readFileSync(join(project.dir, 'wavelock.yaml'), 'utf8'));
    project.write('wavelock.yaml', {
      ...config,
      notify: [],
      embedded: { port: await freePort(), uiPort: await freePort() },
    });
    const json = async (...args: string[]) => (await project.cli(...args)).json;

    expect(await json('wave', 'report', 'follower')).toMatchObject({
      compliant: true,
      totals: { installed: 4, 'installed-by-other': 2 },
    });
    expect(await json('reconcile', 'owner', 'follower')).toMatchObject({
      duplicates: [],
      unread: [],
      avoided: { installs: 2 },
    });
    expect(await json('deploy', 'history', 'site')).toMatchObject({
      runs: [{ outcome: 'deployed' }],
      paused: { reason: 'rollback' },
    });
    // The records take in what that release has left in Temporal.
    const [{ events }, { runs }, retried] = await Promise.all([
      json('hosts', 'history', 'web1', '--since', '3650d'),
      json('deploy', 'history', 'site', '--since', '3650d'),
      json('wave', 'report', 'failed'),
    ]);
    const approved = {
      wave: 'owner',
      requestedBy: expect.stringContaining(version.startsWith('0.1.') ? ' from ' : 'user '),
      approvedBy: [expect.any(String)],
    };
    expect(events.filter((it: any) => it.detail === 'kernel')).toMatchObject([{ event: 'install', ...approved }]);
    expect(runs).toMatchObject([{ outcome: 'deployed' }]);
    expect(retried).toMatchObject({ attempts: [{ startedAt: retried.startedAt }, { retry: true, status: 'failed' }] });
    // A scan and a feed are in the records' database alone.
    if (!version.startsWith('0.1.')) {
      expect(await json('hosts', 'updates', 'web2')).toMatchObject({ hosts: [{ scannedAt: expect.any(String) }] });
      expect(await json('hosts', 'exposed', 'CVE-2026-0001', 'web2')).toMatchObject({ id: 'CVE-2026-0001' });
    }
    expect((await project.cli('wave', 'run', 'owner.yaml')).code).toBe(3);
    expect(readPlanFile(join(project.dir, 'plan.yaml')).summary.hostsToChange).toBe(3);

    await json('wave', 'approve', 'gated');
    expect(await json('hosts', 'clear', 'db1')).toMatchObject({ limits: ['db'] });
    expect(await json('wave', 'watch', 'gated')).toMatchObject({ compliant: true, totals: { installed: 3 } });
    expect(await json('wave', 'watch', 'behind')).toMatchObject({ totals: { 'installed-by-other': 1 } });
    expect(await json('wave', 'watch', 'limited')).toMatchObject({ totals: { installed: 2 } });
    expect(readFileSync(join(project.dir, 'hosts/web2/fix.runs'), 'utf8')).toBe('run\n');

    if (early) return;
    expect(await json('wave', 'status', 'paused')).toMatchObject({ status: 'paused', totals: { installed: 1 } });
    await json('wave', 'resume', 'paused');
    expect(await json('wave', 'watch', 'paused')).toMatchObject({ compliant: true, totals: { installed: 2 } });
  });
});
