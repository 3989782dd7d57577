// What the console does when things have changed behind a page: the wave, the inventory, the config or the database.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TestConsole, type Visitor } from '../support/console.js';
import { Practice } from '../support/practice.js';
import { freePort } from '../support/project.js';

let lab: Practice;
let served: TestConsole;
let user: Visitor;
let config: object;

beforeAll(async () => {
  served = await TestConsole.prepare('link');
  config = { waves: 'waves', console: served.config, database: { urlEnv: 'RECORDS' } };
  // Nothing listens there, so the database is down throughout.
  lab = await Practice.create({ web: 2, db: 1 }, config, { RECORDS: `postgres://a@127.0.0.1:${await freePort()}/a` });
  user = await (await served.start(lab.site)).signIn();
});
afterAll(() => lab?.close());

const ended = (name: string) => user.sees('wave', { name }, ({ finishedAt }) => finishedAt);

async function ready(asked: Promise<{ id: string }>) {
  const params = await asked;
  expect(await user.sees('plan', params, ({ state }) => state !== 'planning')).toMatchObject({ state: 'ready' });
  return params;
}

test('a plan from before someone started and aborted its wave does not start it again, and a later one does', async () => {
  lab.file({ name: 'twice', hosts: 'db', patches: ['fix'], rings: [{ approveBefore: true }] });
  const plan = () => ready(user.call('planWave', {}, { file: 'twice.yaml' }));
  const [first, second] = await Promise.all([plan(), plan()]);
  await user.call('startPlan', first);
  await user.call('abortWave', { name: 'twice' }, { reason: 'not tonight' });
  await ended('twice');
  expect(await user.try('startPlan', second)).toMatchObject({
    status: 409,
    json: { error: { message: expect.stringContaining('started since this plan was made') } },
  });
  await user.call('startPlan', await plan());
  expect((await lab.api.report('twice')).attempts).toHaveLength(2);
});

test('a rollback keeps to the hosts that were shown, when its pattern has come to mean more', async () => {
  await lab.start({ name: 'undone', hosts: 'web', patches: ['fix'] });
  await ended('undone');
  const inventory = readFileSync(join(lab.site.dir, 'hosts.ini'), 'utf8');
  lab.site.write('hosts.ini', `${inventory}[broken]\nweb1\n`);
  const plan = await ready(user.call('planRollback', { name: 'undone' }, { hosts: 'broken', reason: 'crashes' }));
  expect((await user.call('planHosts', plan)).rows).toMatchObject([{ host: 'web1' }]);
  lab.site.write('hosts.ini', `${inventory}[broken]\nweb1\nweb2\n`);
  const { wave } = await user.call('startPlan', plan);
  await ended(wave);
  expect((await user.call('waveHosts', { name: wave })).rows).toMatchObject([{ host: 'web1' }]);
});

test('without the database, no answer passes for a clean one', async () => {
  const [hosts, host, waves, exposed, history] = await Promise.all([
    user.call('hosts'),
    user.call('host', { host: 'web1' }),
    user.call('waves'),
    user.try('exposed', { id: 'CVE-2026-1000' }),
    user.try('hostHistory', { host: 'web1' }),
  ]);
  expect(hosts).toMatchObject({ noScans: expect.stringContaining('ECONNREFUSED'), counts: { current: 0 } });
  expect(host).toMatchObject({ state: 'unknown', detail: hosts.noScans });
  expect(waves.warnings).toEqual([expect.stringContaining('missing from this list')]);
  const failure = { status: 500, json: { error: { message: expect.stringContaining('ECONNREFUSED') } } };
  expect([exposed, history]).toMatchObject([failure, failure]);
});

test('an edit that breaks the config is told, without a word of the file, until it is mended', async () => {
  lab.configure({ ...config, consol: {} });
  const { problem } = await user.sees('status', {}, (it) => it.problem?.type === 'InvalidConfig');
  expect(problem!.message).not.toMatch(/consol\b/);
  lab.configure(config);
  await user.sees('status', {}, (it) => !it.problem);
});
