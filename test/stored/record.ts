// Records what this version stores, for later versions to open: `npm run record-fixtures`.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Client, Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { expect, test } from 'vitest';
import { COMMAND_PATCHES, HOOKS } from '../support/practice.js';
import { freePort, Project, ROOT, until } from '../support/project.js';

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const FOLDER = join(ROOT, 'test/fixtures/stored', version);
/** Enough for a wave to work as a large one does. */
const MANY = Array.from({ length: 201 }, (_, index) => `many${index + 1}`);
const HOSTS = ['web1', 'web2', 'web3', 'db1', 'db2', 'off1', ...MANY];

/** Every run as it stands, and every closed run as it stood before its last workflow task. */
async function historiesOf(client: Client) {
  const histories = [];
  for await (const { workflowId, runId, type, status } of client.workflow.list()) {
    const { events } = (await client.workflow.getHandle(workflowId, runId).fetchHistory()) as any;
    if (type.startsWith('temporal-') || !events.some((it: any) => it.workflowTaskCompletedEventAttributes)) continue;
    const add = (stage: string, part: any[]) =>
      histories.push({ workflowId, type, stage, history: JSON.parse(historyToJSON({ events: part })) });
    add(status.name === 'RUNNING' ? 'mid-flight' : 'finished', events);
    const tasks = events.filter((it: any) => it.workflowTaskScheduledEventAttributes);
    if (status.name !== 'RUNNING' && tasks.length > 1) add('mid-flight', events.slice(0, events.indexOf(tasks.at(-1))));
  }
  return histories;
}

test(`record version ${version}`, async ({ onTestFinished }) => {
  expect(existsSync(FOLDER), 'A release keeps its fixtures. Raise the version first.').toBe(false);
  const project = new Project();
  const port = await freePort();
  const webhook = createServer((_, response) => response.end()).listen(port, '127.0.0.1');
  onTestFinished(() => project.text('down').then(() => (webhook.close(), project.close())));
  project.env.WEBHOOK = `http://127.0.0.1:${port}`;
  project.write(
    'hosts.ini',
    HOSTS.map((host) => `${host} ansible_connection=local wavelock_folder=hosts/${host}\n`).join(''),
  );
  project.write('wavelock.yaml', {
    inventory: ['hosts.ini'],
    embedded: { port: await freePort(), uiPort: await freePort() },
    commandPatches: COMMAND_PATCHES,
    limits: { db: { hosts: 'db*', maxDown: 1 } },
    hooks: [{ hosts: 'db*', ...HOOKS }],
    notify: [{ urlEnv: 'WEBHOOK', events: ['failed'] }],
    schedules: { nightly: { wave: 'nightly.yaml', cron: '0 2 * * *' } },
    deploys: {
      site: { version: 'echo v1', command: { live: 'touch live; cat live', deploy: 'echo $WAVELOCK_VERSION > live' } },
    },
  });
  const connection = await Connection.connect({ address: (await project.cli('up', '--detach')).json.address });
  const client = new Client({ connection });
  // The fixture must outlive the usual retention.
  const config = { workflowExecutionRetentionTtl: msToTs(100 * 365 * 86_400_000) };
  await connection.workflowService.updateNamespace({ namespace: 'default', config });
  // The server caches a namespace for some seconds.
  await new Promise((resolve) => setTimeout(resolve, 12_000));
  const file = (name: string, wave: object) => project.write(`${name}.yaml`, { name, reboot: 'if-needed', ...wave });
  const cli = async (code: number, ...args: string[]) =>
    expect((await project.cli(...args)).code, args.join(' ')).toBe(code);
  const start = (type: string, input: unknown) =>
    client.workflow.start(type, { workflowId: crypto.randomUUID(), taskQueue: 'wavelock', args: [input] });
  const lengthen = async (name: string) => {
    const wave = client.workflow.getHandle(`wave/${name}`);
    for (const { runId } = await wave.describe(); (await wave.describe()).runId === runId;) {
      // The server fails a workflow task during which over 100 events arrive. The query waits for the task.
      await Promise.all(Array.from({ length: 50 }, () => wave.signal('resume')));
      await wave.query('__stack_trace');
    }
  };

  const gate = { rings: [{ size: 1, soak: '1s', approveBefore: true }] };
  await cli(0, 'wave', 'start', file('owner', { hosts: ['web1', 'web2'], patches: ['kernel'], ...gate }));
  await cli(0, 'wave', 'start', file('follower', { hosts: ['web*'], patches: ['kernel', 'kernel2'] }));
  await cli(0, 'wave', 'approve', 'owner');
  for (const name of ['owner', 'follower']) await cli(0, 'wave', 'watch', name);
  await cli(0, 'wave', 'run', file('guarded', { hosts: ['db*'], patches: ['kernel'] }));
  project.write('hosts/off1/off', '');
  await cli(1, 'wave', 'run', file('failed', { hosts: ['off1'], patches: ['fix'] }));
  await cli(1, 'wave', 'retry', 'failed');
  await cli(0, 'hosts', 'clear', 'web1');
  await (await start('wave', { name: 'forwarded', hosts: ['web1'], patches: ['fix2'] })).result();
  file('nightly', { hosts: ['web1'], patches: ['fix2'] });
  await (await start('recurringWave', { schedule: 'nightly' })).result();
  await cli(0, 'deploy', 'run', 'site');
  await (await start('inspectDeploy', { service: 'site', sinceMs: 0 })).result();
  await cli(0, 'deploy', 'pause', 'site', '--reason', 'rollback');
  const gone = { wave: 'gone', chain: crypto.randomUUID(), startedAt: 0, lease: 1 };
  await (await start('claim', { host: 'web1', patch: 'old', holder: gone })).result();
  await (await start('page', { owner: gone, content: null })).result();

  // A large wave that continues as new with a host in hand.
  for (const host of MANY) project.write(`hosts/${host}/${host === 'many1' ? 'hold' : 'fix.done'}`, '');
  await cli(0, 'wave', 'start', file('large', { hosts: ['many*'], patches: ['fix'] }));
  await until(() => existsSync(join(project.dir, 'hosts/many1/fix.runs')));
  await lengthen('large');
  rmSync(join(project.dir, 'hosts/many1/hold'));
  await cli(0, 'wave', 'watch', 'large');

  // What stays open: a gate with a follower behind it, and a host that waits for an unhealthy one's slot.
  await cli(0, 'wave', 'plan', file('gated', { hosts: ['web*'], patches: ['fix'], ...gate }), '--out', 'plan.yaml');
  await cli(0, 'wave', 'start', 'gated.yaml', '--plan', 'plan.yaml');
  await cli(0, 'wave', 'start', file('behind', { hosts: ['web2'], patches: ['fix'] }));
  await lengthen('gated');
  project.write('hosts/db1/health.fails', '');
  await cli(0, 'wave', 'start', file('limited', { hosts: ['db*'], patches: ['fix'], parallel: 1, maxFailures: 1 }));
  await until(async () =>
    (await project.cli('wave', 'status', 'limited')).json.waiting.some((it: any) => it.kind === 'limit'),
  );

  // A claim and a page that have woken, and found their wave alive.
  const gated = client.workflow.getHandle('wave/gated');
  const live = { wave: 'gated', chain: (await gated.describe()).memo!.chain, startedAt: 0, lease: 1 };
  for (const woken of [await start('claim', { holder: live }), await start('page', { owner: live })]) {
    await until(async () => (await woken.fetchHistory()).events!.some((it) => it.timerStartedEventAttributes));
  }

  const histories = await historiesOf(client);
  await connection.close();
  await cli(0, 'down');
  mkdirSync(FOLDER, { recursive: true });
  writeFileSync(join(FOLDER, 'histories.json.gz'), gzipSync(JSON.stringify(histories), { level: 9 }));
  const left = ['*.log', 'up.*.json', 'server.json', 'temporal.db-shm'].map((pattern) => `--exclude=${pattern}`);
  execFileSync('tar', ['-czf', join(FOLDER, 'installation.tar.gz'), ...left, '-C', project.dir, '.']);
});
