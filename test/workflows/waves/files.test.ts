// Waves that are started by their file, and what Temporal's UI is given to show of them.
import { defaultPayloadConverter } from '@temporalio/common';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Wavelock } from '../../../src/index.js';
import { Practice } from '../../support/practice.js';
import { until } from '../../support/project.js';
import { GATED } from '../../support/waves.js';

let lab: Practice;
const start = (workflowId: string, input: object) =>
  lab.site.client.workflow.start('wave', { workflowId, taskQueue: 'wavelock', args: [input] });
const failureOf = (handle: any) => handle.result().catch((error: any) => error.cause);
const metadataOf = (id: string): Promise<any> => lab.workflow(id).query('__temporal_workflow_metadata');

async function summariesOf(id: string) {
  const { events } = await lab.workflow(id).fetchHistory();
  return events!.flatMap(({ userMetadata: it }) =>
    it?.summary ? defaultPayloadConverter.fromPayload(it.summary) : [],
  );
}

/** Waits until the wave's open flags are exactly these. */
async function flags(wave: string, ...expected: string[]) {
  const { ids } = await until(async () => {
    const { pendingChildren } = (await lab.workflow(`wave/${wave}`).describe()).raw;
    const ids = pendingChildren!.filter((it) => it.runId).map((it) => it.workflowId!);
    return ids.map((id) => id.replace(/-\w+$/, '')).join() === expected.join() && { ids };
  });
  return ids;
}

beforeAll(async () => {
  const temporal = (address: string) => ({ address, ui: 'https://ui.example' });
  lab = await Practice.create({ named: 2, shown: 2, flag: 2, reset: 1, stall: 1 });
  lab.configure({ waves: 'waves', temporal: temporal(lab.site.server.address) });
});
afterAll(() => lab.close());

describe.concurrent('from a browser', () => {
  test('a file starts with its hostsFrom, once for each name, and its failure names the host', async () => {
    lab.site.write('waves/named.txt', 'named2\n');
    lab.file({ name: 'named', hostsFrom: 'named.txt', patches: ['fix'] });
    lab.put('named2', 'fail');
    const failure = await failureOf(await start('any', { file: 'named.yaml', ticket: 'CHG7', requestedBy: 'ana' }));
    expect(failure).toMatchObject({ type: 'WaveFailed', message: expect.stringMatching(/Look at named2\.$/) });
    const status = await lab.ok('wave', 'status', 'named');
    expect(status).toMatchObject({ ticket: 'CHG7', requestedBy: 'ana' });
    const { runId } = await lab.workflow('wave/named').describe();
    expect(status.url).toBe(`https://ui.example/namespaces/default/workflows/wave%2Fnamed/${runId}/user-metadata`);
    expect((await metadataOf('wave/named')).currentDetails).toMatch(/### Failed.*- `named2`: `fix failed\. \w/s);
    expect(await summariesOf('wave/named')).toContain('ring 1: named2');
    expect(await summariesOf('host/named2')).toContain('named2');

    lab.remove('named2', 'fail');
    expect(await (await start('wave/named', { file: 'named.yaml' })).result()).toMatchObject({ status: 'succeeded' });
    expect(await failureOf(await start('again', { file: 'named.yaml' }))).toMatchObject({ type: 'Duplicate' });
    expect(await (await start('renamed', { file: 'named.yaml', name: 'later' })).result()).toMatchObject({
      wave: 'later',
    });
    expect([lab.runs('named1'), lab.runs('named2')]).toEqual([0, 2]);
  });

  test('a file outside the folder is refused, with or without a name', async () => {
    lab.site.write('outside.yaml', { name: 'outside', hosts: 'named1', patches: ['fix2'] });
    lab.site.write('waves/README', '');
    for (const [id, more] of Object.entries({ bare: {}, 'wave/outside': { name: 'outside' } })) {
      expect(await failureOf(await start(id, { file: '../outside.yaml', ...more }))).toMatchObject({
        type: 'NotFound',
        message: expect.stringContaining('is no file of the waves folder'),
      });
    }
    expect(lab.runs('named1', 'fix2')).toBe(0);
  });

  test('the plan of a file runs as it was shown, although the file has changed', async () => {
    const wavelock = new Wavelock(lab.site.client);
    lab.file({ name: 'shown', hosts: 'shown1', patches: ['fix'] });
    expect((await wavelock.listWaveFiles()).files).toContainEqual(expect.objectContaining({ file: 'shown.yaml' }));
    const { wave, saved } = await wavelock.planWaveFile({ file: 'shown.yaml' });
    lab.file({ name: 'shown', hosts: 'shown', patches: ['fix2'] });
    await wavelock.startWave(wave, { plan: saved });
    expect(await lab.end('shown')).toMatchObject({ compliant: true, plan: { digest: saved.digest, edited: false } });
    expect([lab.runs('shown1'), lab.runs('shown1', 'fix2'), lab.runs('shown2', 'fix2')]).toEqual([1, 0, 0]);
  });

  test('a wave has a flag while it needs a person, which takes signals for it, and ends with it', async () => {
    const rings = [{ size: 1, approveBefore: true }, ...GATED.rings];
    await lab.start({ name: 'flag', hosts: 'flag', patches: ['fix'], rings });
    const [first] = await flags('flag', 'needs-approval/flag/ring-1');

    const { definition } = await metadataOf('wave/flag');
    const { signalDefinitions: signals, queryDefinitions, updateDefinitions } = definition;
    expect([...signals, ...queryDefinitions, ...updateDefinitions].filter((it) => !it.description)).toEqual([]);
    expect(signals.slice(0, 5).map((it: any) => it.name)).toEqual(['approve', 'pause', 'resume', 'abort', 'skip']);
    for (const { description } of [...signals.slice(5), ...updateDefinitions]) expect(description).toMatch(/^Internal/);

    await lab.signal('flag', 'pause');
    await lab.workflow(first).signal('approve', { by: 'ana' });
    const [paused] = await flags('flag', 'paused/flag/ring-1');
    expect(lab.runs('flag1')).toBe(0);
    await lab.workflow(paused).signal('resume');
    const [last] = await flags('flag', 'needs-approval/flag/ring-2');
    expect((await lab.api.snapshot('flag')).decisions).toContainEqual(expect.objectContaining({ by: 'ana', ring: 1 }));
    await lab.terminate('flag');
    await expect(lab.workflow(last).result()).rejects.toThrow();
    expect([lab.runs('flag1'), lab.runs('flag2')]).toEqual([1, 0]);
  });

  test('a wave with a flag can be reset, and cancelling a flag aborts its wave', async () => {
    await lab.start({ name: 'reset', hosts: 'reset', patches: ['fix'], ...GATED });
    const [flag] = await flags('reset', 'needs-approval/reset/ring-1');
    // The reset is to replay the flag's start, so a later task must have ended.
    await lab.signal('reset', 'resume');
    await lab.api.snapshot('reset');
    const reset = [
      'workflow',
      'reset',
      '--workflow-id',
      'wave/reset',
      '--type',
      'LastWorkflowTask',
      '--reason',
      'test',
    ];
    expect(await lab.site.temporal(...reset)).toMatchObject({ code: 0 });
    expect(await lab.api.snapshot('reset')).toMatchObject({ status: 'awaiting-approval' });
    await lab.workflow(flag).cancel();
    expect(await lab.end('reset')).toMatchObject({ status: 'aborted', reason: expect.stringContaining('cancelled') });
    expect(lab.runs('reset1')).toBe(0);
  });

  test("a name from a workflow's input stays text in an activity's summary", async () => {
    const options = { workflowId: 'markup', taskQueue: 'wavelock', args: [{ host: '[a](b) <i>' }] };
    const handle = await lab.site.client.workflow.start('rescan', options);
    expect(await until(async () => (await summariesOf('markup'))[0])).toBe('`[a](b) <i>`');
    await handle.terminate().catch(() => {});
  });

  test('a flag that no wave will lower closes itself', async () => {
    const input = { wave: 'gone', ring: 1, chain: crypto.randomUUID() };
    const options = { workflowId: 'paused/gone/ring-1', taskQueue: 'wavelock', args: [input] };
    await expect(lab.site.client.workflow.execute('needsPerson', options)).resolves.toBeUndefined();
  });

  test('a stalled host raises a flag, and is in the details', async () => {
    lab.put('stall1', 'hold');
    await lab.start({ name: 'stall', hosts: 'stall', patches: ['fix'], stallAfter: '1s' });
    await flags('stall', 'stalled/stall/ring-1');
    expect((await metadataOf('wave/stall')).currentDetails).toContain('- `stall1`: `stalled: ');
    lab.remove('stall1', 'hold');
    expect(await lab.end('stall')).toMatchObject({ status: 'succeeded' });
  });
});
