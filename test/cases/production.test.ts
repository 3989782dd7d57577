// No Docker engine is needed: the files are read by their own tools, and their commands run against the dev server.
import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { RETENTION_DAYS, SEARCH_ATTRIBUTES } from '../../src/platform/rules/search.js';
import { openDatabase } from '../../src/records/open.js';
import { Visitor } from '../support/console.js';
import { Postgres } from '../support/postgres.js';
import { freePort, ROOT } from '../support/project.js';
import { Site, TEMPORAL } from '../support/site.js';

let site: Site;
let compose: any;
const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');

beforeAll(async () => {
  site = await Site.create();
  for (const file of ['docker-compose.yml', 'production'])
    cpSync(join(ROOT, file), join(site.dir, file), { recursive: true });
  site.write('site/worker.env', 'SLACK_WEBHOOK=from-the-file\n');
  const env = { POSTGRES_PASSWORD: 'chosen', WAVELOCK_SITE: '' };
  const { code, stdout, stderr } = await site.spawn('docker-compose', ['config', '--format', 'json'], env).ended;
  expect([code, stderr]).toEqual([0, '']);
  compose = JSON.parse(stdout);
});
afterAll(() => site.close());

test('images are pinned, ports are on loopback, and what stays up is checked and restarted', () => {
  const services: any[] = Object.values(compose.services);
  const images = [...services.flatMap(({ image }) => image ?? []), /NODE_IMAGE=(.*)/.exec(read('Dockerfile'))![1]];
  for (const image of images) expect(image).toMatch(/:\d+\.\d+/);
  expect(services.flatMap(({ ports = [] }) => ports.map((it: any) => `${it.host_ip}:${it.published}`))).toEqual([
    '127.0.0.1:8234',
    '127.0.0.1:7233',
    '127.0.0.1:8233',
  ]);
  for (const name of ['postgres', 'temporal', 'ui', 'console']) {
    expect(compose.services[name]).toMatchObject({
      restart: 'unless-stopped',
      healthcheck: { test: expect.any(Array) },
    });
  }
  expect(read('Dockerfile')).toMatch(/^USER node$[^]*^HEALTHCHECK /m);
});

test('each service waits for the one before it, and they agree on the database', () => {
  const { postgres, schema, temporal, namespace, worker } = compose.services;
  expect(schema.depends_on.postgres.condition).toBe('service_healthy');
  expect(temporal.depends_on.schema.condition).toBe('service_completed_successfully');
  expect(namespace.depends_on.temporal.condition).toBe('service_healthy');
  expect(worker.depends_on.namespace.condition).toBe('service_completed_successfully');
  expect(postgres.volumes).toMatchObject([{ type: 'volume', source: 'database' }]);
  const passwords = [
    postgres.environment.POSTGRES_PASSWORD,
    schema.environment.SQL_PASSWORD,
    temporal.environment.POSTGRES_PWD,
  ];
  expect(passwords).toEqual(['chosen', 'chosen', 'chosen']);
  expect(schema.image.split(':')[1]).toBe(temporal.image.split(':')[1]);
  expect(worker.environment).toEqual({
    TEMPORAL_ADDRESS: 'temporal:7233',
    WAVELOCK_TEMPORAL_UI: 'http://127.0.0.1:8233',
    WAVELOCK_DATABASE_URL: 'postgres://wavelock:wavelock@postgres/wavelock',
    SLACK_WEBHOOK: 'from-the-file',
  });
  for (const file of [temporal.volumes[0].source, join(ROOT, schema.command[0])]) expect(existsSync(file)).toBe(true);
});

test('the number of shards stays 4 unless it is set', async () => {
  expect(compose.services.temporal.environment.NUM_HISTORY_SHARDS).toBe('4');
  const env = { NUM_HISTORY_SHARDS: '512', WAVELOCK_SITE: '' };
  const { stdout } = await site.spawn('docker-compose', ['config', '--format', 'json'], env).ended;
  expect(JSON.parse(stdout).services.temporal.environment.NUM_HISTORY_SHARDS).toBe('512');
});

test('the image is built from exactly the files that .dockerignore lets through', () => {
  const copied = [...read('Dockerfile').matchAll(/^COPY (?!--from)(.*) \S+$/gm)].flatMap((it) => it[1].split(' '));
  expect(new Set(copied)).toEqual(new Set(read('.dockerignore').match(/(?<=^!).*/gm)));
  for (const file of copied) expect(existsSync(join(ROOT, file))).toBe(true);
});

test('the namespace job can run twice, and the health check follows the worker', async () => {
  symlinkSync(TEMPORAL, site.write('bin/.keep', '').replace('.keep', 'temporal'));
  const env = {
    TEMPORAL_ADDRESS: site.server.address,
    TEMPORAL_NAMESPACE: 'patching',
    PATH: `${site.dir}/bin:${process.env.PATH}`,
  };
  const job = () => site.spawn('sh', [join(site.dir, compose.services.namespace.command[0])], env).ended;
  expect([(await job()).code, (await job()).code]).toEqual([0, 0]);
  const { workflowService, operatorService } = site.server.connection;
  const { config } = await workflowService.describeNamespace({ namespace: 'patching' });
  expect(Number(config!.workflowExecutionRetentionTtl!.seconds)).toBe(RETENTION_DAYS * 86_400);
  const { customAttributes } = await operatorService.listSearchAttributes({ namespace: 'patching' });
  expect(Object.keys(customAttributes).sort()).toEqual(Object.values(SEARCH_ATTRIBUTES).sort());

  const health = async () => (await site.spawn('node', [join(ROOT, 'production/healthcheck.mjs')], env).ended).code;
  expect(await health()).toBe(1);
  const worker = await site.startWorker(env);
  await expect.poll(health, { timeout: 120_000 }).toBe(0);
  worker.child.kill('SIGTERM');
  expect((await worker.ended).code).toBe(0);
});

test("the records job can run twice, and makes the database of the worker's URL", async ({ onTestFinished }) => {
  const { records, worker } = compose.services;
  expect(worker.depends_on.records.condition).toBe('service_completed_successfully');
  expect([records.image, records.environment.PGPASSWORD]).toEqual([compose.services.postgres.image, 'chosen']);
  const postgres = await Postgres.create();
  onTestFinished(() => postgres.close());
  const server = { PGHOST: '127.0.0.1', PGPORT: String(postgres.port), PGUSER: 'admin', PGPASSWORD: 's3cret' };
  const job = () => site.spawn('sh', [join(site.dir, records.command[0])], { ...records.environment, ...server }).ended;
  expect([await job(), await job()]).toMatchObject([
    { code: 0, stderr: '' },
    { code: 0, stderr: '' },
  ]);
  const url = worker.environment.WAVELOCK_DATABASE_URL.replace('@postgres/', `@127.0.0.1:${postgres.port}/`);
  const db = await openDatabase({ url });
  expect(await db.selectFrom('host_events').selectAll().execute()).toEqual([]);
  await db.destroy();
});

test("the console's command passes its health check, shares the worker's secret, and logs no link", async () => {
  const { console: service, worker } = compose.services;
  const stateOf = ({ volumes }: any) => volumes.find(({ target }: any) => target.endsWith('.wavelock'));
  expect(stateOf(service)).toEqual(stateOf(worker));
  const address = `127.0.0.1:${await freePort()}`;
  const here = (words: string[]) => words.map((word) => word.replace(/[\d.]+:8234/, address));
  const running = site.start(here(service.command), { ...service.environment, TEMPORAL_ADDRESS: site.server.address });
  const [, program, ...args] = here(service.healthcheck.test);
  await expect.poll(async () => (await site.spawn(program!, args).ended).code, { timeout: 120_000 }).toBe(0);

  const { link } = (await site.cli('console', '--print-link', '--listen', address)).json;
  const visitor = new Visitor(link);
  await visitor.open(link);
  expect(await visitor.call('session')).toMatchObject({
    mayOperate: true,
    temporalUi: expect.stringContaining('http://127.0.0.1:8233/namespaces/default/'),
  });
  running.child.kill('SIGTERM');
  const { code, stdout, stderr } = await running.ended;
  expect([code, stdout + stderr]).toEqual([0, expect.not.stringContaining(new URL(link).searchParams.get('key')!)]);
});

test.each(['worker', 'console'])('systemd accepts the unit of the %s', async (name) => {
  const unit = join(ROOT, `production/wavelock-${name}.service`);
  expect(await site.spawn('systemd-analyze', ['verify', unit]).ended).toEqual({ code: 0, stdout: '', stderr: '' });
});
