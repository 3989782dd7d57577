import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Wavelock } from '../../../src/index.js';
import { Practice } from '../../support/practice.js';
import { freePort, Project, ROOT, until } from '../../support/project.js';
import { Site } from '../../support/site.js';
import { nonZero, outcomes } from '../../support/waves.js';

let lab: Practice;
let listen: string;
beforeAll(async () => {
  listen = `127.0.0.1:${await freePort()}`;
  lab = await Practice.create({ web: 3, saved: 3, alert: 2, ctrl: 1, sheet: 2, edit: 1 }, { metrics: { listen } });
});
afterAll(() => lab.close());

const WAVE = { name: 'bad', hosts: ['web'], patches: ['fix'] };

describe.concurrent('bad input', () => {
  test.for([
    [{ paralel: 3 }, /wave\.yaml:6: paralel is not a known key/],
    [{ hosts: ['web1', 'wbe2'] }, /wbe2/],
  ] as const)('%j is refused by the CLI', async ([fault, message]) => {
    const file = lab.site.write(`bad-${Object.keys(fault)}/wave.yaml`, { ...WAVE, ...fault });
    expect(await lab.site.cli('wave', 'run', file)).toMatchObject({
      code: 2,
      json: { error: { message: expect.stringMatching(message) } },
    });
  });

  test.for([
    [{ hostsFrom: '/etc/passwd' }, /Only a wave file can have hostsFrom/],
    [{ plan: { pages: ['page/none/0'] } }, /is gone/],
    [{ name: 'a/b' }, /name must start with a letter/],
    [{ name: undefined }, /name is required/],
  ] as const)('case %# is refused inside the workflow', async ([fault, message]) => {
    const workflowId = crypto.randomUUID();
    const running = lab.site.client.workflow.execute('wave', {
      workflowId,
      taskQueue: 'wavelock',
      args: [{ ...WAVE, name: workflowId, ...fault }],
    });
    await expect(running).rejects.toMatchObject({ cause: { message: expect.stringMatching(message) } });
  });

  test('nothing was claimed or run for any of them, and an unknown wave is exit 2', async () => {
    expect((await lab.site.cli('wave', 'status', 'never')).code).toBe(2);
    expect((await lab.site.cli('reconcile', '--since', '7')).code).toBe(2);
    expect(['web1', 'web2', 'web3'].map((host) => lab.runs(host))).toEqual([0, 0, 0]);
  });
});

describe.concurrent('commands', () => {
  test('a saved plan is run as it is, and refused for a wave that has changed', async () => {
    const wave = {
      name: 'saved',
      hosts: ['saved3', 'saved2', 'saved1'],
      patches: ['kernel'],
      reboot: 'if-needed',
      parallel: 1,
    };
    lab.put('saved2', 'kernel.done');
    await lab.ok('wave', 'plan', lab.file(wave), '--out', 'plan.yaml');
    expect(parse(readFileSync(join(lab.site.dir, 'plan.yaml'), 'utf8'))).toMatchObject({
      format: 1,
      summary: { hosts: 3, hostsToChange: 2, rebootsExpected: 2 },
      groups: [{ hosts: ['saved3', 'saved1'], reboot: 'expected' }, { hosts: ['saved2'] }],
    });
    const changed = await lab.run({ ...wave, patches: ['kernel', 'fix'] }, '--plan', 'plan.yaml');
    expect(changed).toMatchObject({
      code: 2,
      json: { error: { message: expect.stringContaining('have changed since') } },
    });

    lab.remove('saved2', 'kernel.done');
    const { json } = await lab.run({ ...wave, ticket: 'CHG1' }, '--plan', 'plan.yaml');
    expect(Object.entries(outcomes(json))).toEqual([
      ['saved3', 'installed'],
      ['saved2', 'skipped'],
      ['saved1', 'installed'],
    ]);
    expect([json.compliant, lab.runs('saved2', 'kernel')]).toEqual([false, 0]);
  });

  test('a wave from a spreadsheet prints plain lines, and is then listed, exported, searchable and counted', async () => {
    lab.site.write('waves/picked.csv', '\ufeffComputer Name;Owner\r\nSHEET1;ops\r\nsheet2;ops\r\n');
    const run = await lab.site.text(
      'wave',
      'run',
      lab.file({ name: 'sheet', hostsFrom: 'picked.csv', patches: ['kernel'] }),
    );
    expect(run.stdout).toMatch(
      /^Wave sheet: succeeded.*not compliant\nTargets: 2 installed\n[^]*Reboots: 0 done, 0 avoided, 2 owed \(sheet1, sheet2\)/,
    );
    expect(run.stderr).not.toContain('\u001b');

    expect((await lab.ok('wave', 'list')).waves).toContainEqual(
      expect.objectContaining({ wave: 'sheet', status: 'succeeded' }),
    );
    await lab.ok('wave', 'report', 'sheet', '--html', 'sheet.html', '--csv', 'sheet.csv');
    for (const file of ['sheet.html', 'sheet.csv'])
      expect(readFileSync(join(lab.site.dir, file), 'utf8')).toContain('sheet2');
    const count = async (query: string) => (await lab.site.client.workflow.count(query)).count;
    await until(
      async () =>
        (await count("WavelockWave = 'sheet'")) === 3 &&
        (await count("WavelockHost = 'sheet1' AND WavelockPatch = 'kernel'")) === 1,
    );
    const metrics = await (await fetch(`http://${listen}/metrics`)).text();
    for (const name of ['installs', 'duplicates', 'installs_avoided', 'reboots_avoided'])
      expect(metrics).toContain(`wavelock_${name}_total{`);
  });

  test('Ctrl-C leaves the wave running', async () => {
    lab.put('ctrl1', 'hold');
    const run = lab.site.start(['wave', 'run', lab.file({ name: 'ctrl', hosts: ['ctrl'], patches: ['fix'] })]);
    await lab.installing('ctrl1');
    run.child.kill('SIGINT');
    expect(await run.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('Wave ctrl goes on') });
    lab.remove('ctrl1', 'hold');
    expect(nonZero(await lab.end('ctrl'))).toEqual({ installed: 1 });
  });

  test('the example service starts a wave with the typed client, and pauses it when an alert fires', async () => {
    lab.put('alert1', 'hold');
    const { address } = lab.site.server;
    const service = lab.site.spawn(
      process.execPath,
      [join(ROOT, 'examples/alert-service/service.mjs'), 'alert', 'alert', 'fix', '0'],
      { TEMPORAL_ADDRESS: address },
    );
    const [url] = await until(() => /http:\S+/.exec(service.output.stdout));
    await lab.installing('alert1');
    expect(
      (
        await fetch(url, {
          method: 'POST',
          body: JSON.stringify({ status: 'firing', commonLabels: { alertname: 'ErrorRate' } }),
        })
      ).ok,
    ).toBe(true);
    lab.remove('alert1', 'hold');
    const wavelock = await Wavelock.connect({ address });
    await until(async () => (await wavelock.waveStatus('alert')).totals.installed === 1);
    expect(await wavelock.waveStatus('alert')).toMatchObject({
      status: 'paused',
      decisions: [{ by: 'alerts', reason: 'ErrorRate' }],
    });
    await wavelock.resumeWave('alert');
    await wavelock.close();
    expect(await service.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('Wave alert: succeeded') });
  });
});

test('a broken edit refuses new waves and spares the running one; a good edit applies without a restart', async () => {
  lab.put('edit1', 'hold');
  await lab.start({ name: 'edit', hosts: ['edit'], patches: ['kernel'], reboot: 'if-needed' });
  await lab.installing('edit1', 'kernel');
  lab.configure({ limits: { db: { hosts: 'typo', maxDown: 1 } } });
  await expect(lab.start({ name: 'edit-2', hosts: ['edit'], patches: ['fix'] })).rejects.toThrow(
    /limits\.db\.hosts.*typo/,
  );
  lab.remove('edit1', 'hold');
  expect((await lab.end('edit')).compliant).toBe(true);

  lab.site.write('more.ini', 'new1 ansible_connection=local wavelock_folder=hosts/new1\n');
  lab.configure({ inventory: ['hosts.ini', 'more.ini'] });
  expect(outcomes(await lab.finish({ name: 'edit-2', hosts: ['new1'], patches: ['fix'] }))).toEqual({
    new1: 'installed',
  });
});

describe.concurrent('without Temporal or a worker', () => {
  test('a cluster that cannot be reached is exit 4, and so is CI without one; neither starts a server', async ({
    onTestFinished,
  }) => {
    const project = new Project();
    onTestFinished(() => project.close());
    project.write('cluster.yaml', { temporal: { address: `127.0.0.1:${await freePort()}` } });
    expect(await project.cli('-c', 'cluster.yaml', 'wave', 'list')).toMatchObject({
      code: 4,
      json: { error: { type: 'TemporalUnreachable' } },
    });
    expect(await project.start(['wave', 'list'], { CI: 'true' }).ended).toMatchObject({
      code: 4,
      stderr: expect.stringContaining('CI is set'),
    });
    expect((await project.cli('down')).json).toEqual({ stopped: false });
  });

  test('with no worker a wave is not left waiting', async ({ onTestFinished }) => {
    const site = await Site.create();
    onTestFinished(() => site.close());
    expect(await site.cli('wave', 'run', site.write('wave.yaml', WAVE))).toMatchObject({
      code: 4,
      json: { error: { type: 'NoWorker' } },
    });
    await expect(site.client.workflow.getHandle('wave/bad').describe()).rejects.toThrow(/not found/);
  });
});
