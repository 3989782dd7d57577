// Which config gets the embedded server and its database.
import {
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { isAlive, refOf } from '../../src/platform/processes/process-ref.js';
import { freePort, Project } from '../support/project.js';

const PROD = 'prod/wavelock.yaml';
const deploys = { site: { command: { live: 'true', deploy: 'true' } } };

let project: Project;
let configs: Set<string>;
const at = (path: string) => join(project.dir, path);
const cli = (config: string, ...args: string[]) => {
  configs.add(config);
  return project.cli('-c', config, ...args);
};
const configure = async (file: string) =>
  project.write(file, { deploys, embedded: { port: await freePort(), uiPort: await freePort() } });
const pauseOf = async (config: string) => (await cli(config, 'deploy', 'history', 'site')).json.paused;
const copy = (to: string) => cpSync(at('prod'), at(to), { recursive: true });

async function expectRefusal(config: string, args: string[], words: string) {
  const { code, json } = await cli(config, ...args);
  expect([code, json.error?.message], args.join(' ')).toEqual([2, expect.stringContaining(words)]);
}

/** Starts prod, with a pause by which its database can be told from any other. */
async function startProd() {
  const { json } = await cli(PROD, 'up', '--detach');
  expect((await cli(PROD, 'deploy', 'pause', 'site', '--reason', 'prod')).code).toBe(0);
  return refOf(json.pid);
}

beforeEach(async () => {
  project = new Project();
  configs = new Set();
  await configure(PROD);
});
afterEach(async () => {
  for (const config of configs) await project.text('-c', config, 'down');
  await project.close();
});

const recordsSetAside = (config: string) =>
  readdirSync(resolve(project.dir, config, '../.wavelock')).some((name) => /^records\.db.*\.backup$/.test(name));

test('a second config in the folder gets neither the instance nor, later, its database', async () => {
  const prod = await startProd();
  const staging = await configure('prod/staging.yaml');
  for (const command of ['deploy resume site', 'wave list', 'worker', 'up --detach', 'up --fresh --adopt', 'down']) {
    await expectRefusal(staging, command.split(' '), `belongs to the site of ${at(PROD)}`);
  }
  expect(isAlive(prod)).toBe(true);

  symlinkSync('prod', at('current'));
  symlinkSync('wavelock.yaml', at('prod/alias.yaml'));
  expect(await pauseOf('current/alias.yaml')).toMatchObject({ reason: 'prod' });

  await cli(PROD, 'down');
  await expectRefusal(staging, ['wave', 'list'], '--adopt');
  await expectRefusal(staging, ['up', '--detach', '--fresh'], '--adopt');
  expect((await cli(staging, 'up', '--detach', '--adopt')).code).toBe(0);
  expect(await pauseOf(staging)).toMatchObject({ reason: 'prod' });
  await expectRefusal(PROD, ['down'], staging);

  // A command without a config names no site, but a worker without one would act on nothing that the site has.
  rmSync(at(PROD));
  const bare = (...args: string[]) =>
    project.spawn('sh', ['-c', 'cd prod && exec "$@"', 'sh', process.execPath, project.program, ...args]).ended;
  expect([(await bare('wave', 'list')).code, (await bare('worker')).code]).toEqual([0, 2]);
});

test('a copy of a running site is refused until it starts afresh, and never stops the original', async () => {
  const prod = await startProd();
  copy('staging');
  copy('later');
  const staging = await configure('staging/wavelock.yaml');
  for (const command of ['deploy resume site', 'worker', 'down']) {
    await expectRefusal(staging, command.split(' '), `a copy from the site of ${at(PROD)}`);
  }
  const server = JSON.parse(readFileSync(at('prod/.wavelock/server.json'), 'utf8'));
  expect((await cli(staging, 'up', '--detach', '--fresh')).code).toBe(0);
  expect(await pauseOf(staging)).toBe(null);
  expect(recordsSetAside(staging)).toBe(true);
  expect((await cli(staging, 'down')).json).toEqual({ stopped: true });
  expect([isAlive(prod), isAlive(server)]).toEqual([true, true]);

  await cli(PROD, 'down');
  await expectRefusal('later/wavelock.yaml', ['wave', 'list'], 'a copy from');
});

test('a folder that is moved, even while it runs, or restored from a backup goes on', async () => {
  await startProd();
  renameSync(at('prod'), at('moved'));
  const moved = 'moved/wavelock.yaml';
  expect(await pauseOf(moved)).toMatchObject({ reason: 'prod' });
  await expectRefusal(moved, ['deploy', 'run', 'site', 'v1'], 'was moved');
  expect((await cli(moved, 'down')).json).toEqual({ stopped: true });
  expect((await cli(moved, 'deploy', 'run', 'site', 'v1')).json.outcome).toBe('paused');

  await cli(moved, 'down');
  cpSync(at('moved'), at('restored'), { recursive: true });
  const { json, stderr } = await cli('restored/wavelock.yaml', 'deploy', 'history', 'site');
  expect([json.paused.reason, stderr]).toEqual(['prod', expect.stringContaining('a copy of the database')]);
});

test('an instance that recorded no config is told by its process', async () => {
  const prod = await startProd();
  const state = at('prod/.wavelock');
  rmSync(join(state, 'site.json'));
  for (const name of ['up.1.json', 'server.json']) {
    const { origin, taskQueue, ...released } = JSON.parse(readFileSync(join(state, name), 'utf8'));
    writeFileSync(join(state, name), JSON.stringify(released));
  }
  copy('staging');
  await expectRefusal('staging/wavelock.yaml', ['down'], 'a copy from');
  await expectRefusal(await configure('prod/staging.yaml'), ['down'], 'belongs to');
  expect(await pauseOf(PROD)).toMatchObject({ reason: 'prod' });
  await cli(PROD, 'down');
  expect(isAlive(prod)).toBe(false);
  rmSync(join(state, 'site.json'));
  await expectRefusal('prod/staging.yaml', ['wave', 'list'], 'belongs to');
  renameSync(at(PROD), at('prod/prod.yaml'));
  await expectRefusal('prod/staging.yaml', ['wave', 'list'], 'may be that of prod.yaml');
});

test('a database that is lost, emptied or cut short is not replaced unasked', async () => {
  await startProd();
  await cli(PROD, 'down');
  const database = at('prod/.wavelock/temporal.db');
  const files = () => readdirSync(at('prod/.wavelock')).filter((name) => name.startsWith(basename(database)));
  const expectLoss = async (words: string) => {
    const { code, json } = await cli(PROD, 'deploy', 'run', 'site', 'v1');
    expect([code, json.error?.message]).toEqual([4, expect.stringContaining(`${database} ${words}`)]);
  };
  rmSync(`${database}-wal`, { force: true });
  truncateSync(database, 2000);
  await expectLoss('is cut short');
  truncateSync(database, 0);
  await expectLoss('is empty');
  for (const name of files()) rmSync(at(`prod/.wavelock/${name}`));
  await expectLoss('is missing');

  writeFileSync(database, 'what is left');
  expect((await cli(PROD, 'up', '--detach', '--fresh')).code).toBe(0);
  expect(await pauseOf(PROD)).toBe(null);
  expect(files()).toContainEqual(expect.stringMatching(/\.backup$/));
  expect(recordsSetAside(PROD)).toBe(false);
  expect((await cli(PROD, 'up', '--detach', '--fresh')).code).toBe(3);
});

test('a broken config or inventory stops neither reading nor stopping, and starts nothing', async () => {
  const config = readFileSync(at(PROD), 'utf8');
  project.write('prod/hosts.ini', 'h1 ansible_connection=local wavelock_folder=h1\n');
  project.write(PROD, `${config}inventory: hosts.ini\ncommandPatches: { p: { check: 'false', install: 'true' } }\n`);
  const wave = project.write('a.yaml', { name: 'a', hosts: 'h1', patches: ['p'], rings: [{ approveBefore: true }] });
  expect((await cli(PROD, 'wave', 'start', wave)).code).toBe(0);

  rmSync(at('prod/hosts.ini'));
  expect(await cli(PROD, 'wave', 'skip', 'a', 'h2')).toMatchObject({ stderr: expect.stringContaining('hosts.ini') });
  for (const [text, commands] of [
    [`${config}freezes: today\n`, ['wave status a', 'wave pause a', 'deploy pause site']],
    ['temporal: [\ntaskQueue: "', ['wave resume a', 'wave list', 'deploy history site', 'wave abort a']],
  ] as const) {
    project.write(PROD, text);
    for (const command of commands) {
      const { code, stderr } = await cli(PROD, ...command.split(' '));
      expect([code, stderr], command).toEqual([0, expect.stringContaining(`Warning: ${at(PROD)}`)]);
    }
  }
  expect((await cli(PROD, 'wave', 'watch', 'a')).json.status).toBe('aborted');
  await expectRefusal(PROD, ['wave', 'start', wave], 'Correct the YAML');
  await cli(PROD, 'down');
  await expectRefusal(PROD, ['wave', 'status', 'a'], 'in doubt which site');
});
