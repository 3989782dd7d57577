// Orders of events that only a fault or a rare overlap brings about.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { requireOpenRun } from '../../../src/activities/context.js';
import { findClaim } from '../../../src/patching/claims/store.js';
import { visitUnderWay } from '../../../src/patching/client/hosts.js';
import { describeRun } from '../../../src/platform/temporal/runs.js';
import { COMMAND_PATCHES, HOOKS, Practice } from '../../support/practice.js';
import { until } from '../../support/project.js';
import { NEXT_WEEK, outcomes } from '../../support/waves.js';

let lab: Practice;
beforeAll(async () => {
  const before = `${HOOKS.before}; while test -e hold; do sleep 0.1; done`;
  const hooks = [{ hosts: 'drained', ...HOOKS, before }];
  const slow = { ...COMMAND_PATCHES.fix, check: 'test -e slow.done' };
  slow.install = slow.install.replaceAll('fix', 'slow').replace('hold', 'slow.hold');
  lab = await Practice.create(
    { started: 1, lost: 1, together: 1, invited: 2, missed: 3, again: 3, stale: 3, full: 2, drained: 1, ended: 1 },
    { hooks, limits: { full: { hosts: 'full', maxDown: 1 } }, commandPatches: { ...COMMAND_PATCHES, slow } },
  );
});
afterAll(() => lab.close());

const handle = (id: string) => lab.site.client.workflow.getHandle(id);
const queued = (host: string, wave: string) =>
  until(async () => (await visitUnderWay(lab.api.site, host))?.queued.includes(wave));

describe.concurrent('visits', () => {
  test('a wave that joins before the reboot does not take over what has been installed', async () => {
    const wave = { hosts: ['started'], patches: ['kernel'], reboot: 'if-needed' };
    lab.put('started1', 'hold');
    await lab.start({ name: 'started-a', ...wave });
    await lab.installing('started1', 'kernel');
    await lab.start({ name: 'started-b', ...wave, onClaimed: 'take-over' });
    await queued('started1', 'started-b');
    lab.remove('started1', 'hold');
    expect(await lab.end('started-b')).toMatchObject({ steals: [], targets: [{ outcome: 'installed-by-other' }] });
  });

  test('a wave that has installed says why its host was lost while another wave joined for the reboot', async () => {
    lab.put('lost1', 'hold');
    await lab.start({ name: 'lost-a', hosts: ['lost'], patches: ['kernel'], reboot: 'if-needed' });
    await lab.installing('lost1', 'kernel');
    await lab.start({ name: 'lost-b', hosts: ['lost'], patches: ['fix'] });
    await queued('lost1', 'lost-b');
    lab.put('lost1', 'off');
    lab.remove('lost1', 'hold');
    expect(await lab.end('lost-a')).toMatchObject({
      status: 'failed',
      targets: [{ outcome: 'installed' }],
      hosts: [{ reboot: 'unknown', detail: expect.stringContaining('is switched off') }],
    });
    expect(outcomes(await lab.end('lost-b'))).toEqual({ lost1: 'unreachable' });
  });

  test('an owner and a wave that would take over, let in together, do not both attempt the target', async () => {
    lab.put('together1', 'hold');
    await lab.start({ name: 'together', hosts: ['together'], patches: ['fix2'] });
    await lab.installing('together1', 'fix2');
    for (const onClaimed of ['follow', 'take-over']) {
      await lab.start({ name: `together-${onClaimed}`, hosts: ['together'], patches: ['fix'], onClaimed });
      await queued('together1', `together-${onClaimed}`);
    }
    lab.remove('together1', 'hold');
    expect(outcomes(await lab.end('together-take-over'))).toEqual({ together1: 'installed-by-other' });
    expect(lab.lines('together1', 'state/journal').filter((it) => /"attempt".*"fix"/.test(it))).toHaveLength(1);
  });

  test('a wave whose answer to an invitation is lost asks for the visit itself', async () => {
    lab.put('invited1', 'hold');
    await lab.start({ name: 'invited', hosts: ['invited'], patches: ['fix'], parallel: 1 });
    await lab.installing('invited1');
    await handle('wave/invited').executeUpdate('invite', { args: ['invited2'] });
    lab.remove('invited1', 'hold');
    await lab.installing('invited2');
    expect((await lab.end('invited')).compliant).toBe(true);
  });

  test('a visit whose report the wave missed counts as its own, and reconcile reads that host', async () => {
    lab.put('missed1', 'hold');
    await lab.start({ name: 'missed', hosts: ['missed'], patches: ['fix'], parallel: 1 });
    await lab.installing('missed1');
    // A workflow task that is rolled back has sent such a request, and forgotten it.
    const booked: any = await handle('wave/missed').executeUpdate('invite', { args: ['missed2'] });
    const visit = await lab.site.client.workflow.signalWithStart('host', {
      workflowId: 'host/missed3',
      taskQueue: 'wavelock',
      args: [{ host: 'missed3' }],
      signal: 'visit',
      signalArgs: [{ ...booked, host: 'missed3', id: 'forgotten', sentAt: Date.now() + 60_000 }],
    });
    await visit.result();
    expect(await findClaim(lab.site.client, 'missed3', 'fix')).toMatchObject({ open: false });
    lab.remove('missed1', 'hold');
    const report = await lab.end('missed');
    expect(outcomes(report).missed3).toBe('installed');
    expect(report.reconciled).toMatchObject({ unread: 0, duplicates: 0 });
  });
});

describe.concurrent('a request that a host has answered, from a workflow task that was rolled back,', () => {
  /** The wave is at work on its first host. Its second has turned the request away, and is busy for another wave. */
  async function answered(name: string) {
    const host = `${name}2`;
    for (const file of ['hold', 'slow.hold']) lab.put(host, file);
    lab.put(`${name}1`, 'hold');
    await lab.start({ name: `${name}-before`, hosts: [host], patches: ['fix2'] });
    await lab.start({ name, hosts: [name], patches: ['fix'], parallel: 1 });
    await Promise.all([lab.installing(host, 'fix2'), lab.installing(`${name}1`)]);
    // A wave numbers its requests for each host, so this one has the ID that it will give the second host.
    const booked: any = await handle(`wave/${name}`).executeUpdate('invite', { args: [`${name}3`] });
    const send = () => handle(`host/${host}`).signal('visit', { ...booked, host, sentAt: Date.now() + 60_000 });
    await send();
    await lab.start({ name: `${name}-after`, hosts: [host], patches: ['slow'], reboot: 'after-install' });
    await queued(host, `${name}-after`);
    lab.remove(host, 'hold');
    await lab.installing(host, 'slow');
    return send;
  }

  test('is served when the wave makes it again', async () => {
    await answered('again');
    lab.remove('again1', 'hold');
    await queued('again2', 'again').finally(() => lab.remove('again2', 'slow.hold'));
    expect(outcomes(await lab.end('again')).again2).toBe('installed');
    expect(lab.runs('again2')).toBe(1);
  });

  test('is not served before a reboot if it comes again while the wave is paused', async () => {
    const send = await answered('stale');
    await handle('wave/stale').signal('pause');
    await send();
    lab.remove('stale2', 'slow.hold');
    await handle('host/stale2').result();
    expect(lab.runs('stale2')).toBe(0);
    lab.remove('stale1', 'hold');
    await handle('wave/stale').signal('resume');
    expect((await lab.end('stale')).compliant).toBe(true);
  });
});

test('an activity can tell that its workflow has been terminated, or deleted', async () => {
  const { client } = lab.site;
  const run = await client.workflow.start('unserved', { workflowId: 'unserved', taskQueue: 'nobody' });
  const workflowExecution = { workflowId: run.workflowId, runId: run.firstExecutionRunId };
  const check = () => requireOpenRun({ client, info: { workflowExecution } } as any);
  const isRefused = () =>
    check().then(
      () => false,
      ({ message }) => message.includes('has ended'),
    );
  await expect(check()).resolves.toBeUndefined();
  await run.terminate();
  await until(isRefused);
  await client.workflowService.deleteWorkflowExecution({ namespace: 'default', workflowExecution });
  await until(async () => (await describeRun(client, run.workflowId)) === undefined);
  await until(isRefused);
});

test('a wave that is queued at a host which waits for a slot names the limit', async () => {
  const waits = async (wave: string) => (await handle(`wave/${wave}`).query<any>('progress')).waiting;
  const limited = (wave: string) => until(async () => (await waits(wave)).length > 0);
  lab.put('full1', 'hold');
  await lab.start({ name: 'full-a', hosts: ['full1'], patches: ['fix'] });
  await lab.installing('full1');
  await lab.start({ name: 'full-b', hosts: ['full2'], patches: ['fix'] });
  await limited('full-b');
  await lab.start({ name: 'full-c', hosts: ['full2'], patches: ['fix2'] });
  await limited('full-c');
  expect(await waits('full-c')).toMatchObject([{ kind: 'limit', holder: 'full1' }]);
  lab.remove('full1', 'hold');
  expect((await lab.end('full-c')).compliant).toBe(true);
});

describe('a worker that was frozen, and finds tasks that others have done since,', () => {
  beforeAll(async () => {
    const { client, worker } = lab.site;
    const pending = async () => (await handle('host/drained1').describe()).raw.pendingActivities![0];
    lab.put('drained1', 'hold');
    await lab.start({ name: 'drained', hosts: ['drained'], patches: ['fix'] });
    for (const name of ['ended-a', 'ended-b'])
      await lab.start({ name, hosts: ['ended'], patches: ['fix'], startAt: NEXT_WEEK });
    await until(() => lab.lines('drained1', 'hooks').length > 0);
    const hook = { workflowId: 'host/drained1', activityId: (await pending()).activityId! };

    // Its open polls are given a second attempt at the hook, and a workflow task that looks at a claim.
    worker.child.kill('SIGSTOP');
    await client.activity.fail(hook, new Error('as after a heartbeat timeout'));
    await handle('wave/ended-b').signal('recheck', ['ended1']);
    await until(async () => (await pending()).attempt === 2 && (await pending()).lastStartedTime);
    await sleep(8000);
    for (const id of ['wave/ended-b', 'patch/ended1/fix']) await handle(id).terminate();
    await client.activity.complete(hook, null);
    lab.remove('drained1', 'hold');
    worker.child.kill('SIGCONT');
    await lab.end('drained');
  });

  test('does not drain a host again', () => {
    expect(lab.lines('drained1', 'hooks')).toEqual(['before', 'health', 'after']);
  });

  test('claims nothing for a wave that has ended', async () => {
    await sleep(6000);
    expect(await findClaim(lab.site.client, 'ended1', 'fix')).toMatchObject({ open: false });
  });
});
