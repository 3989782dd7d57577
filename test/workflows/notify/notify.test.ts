import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { Worker } from '@temporalio/worker';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { notifyActivities } from '../../../src/activities/notify.js';
import { loadConfig } from '../../../src/platform/config/load.js';
import { reloading } from '../../../src/platform/files/reloading.js';
import { post } from '../../../src/platform/webhook.js';
import { freePort, until } from '../../support/project.js';
import { Site } from '../../support/site.js';

const SECRET = 'T000-s3cret';
const received: { path: string; body: any; authorization?: string }[] = [];
const postsOf = (id: string, path: string) => received.filter((it) => it.body.id === id && it.path === path);

const endpoint = createServer(async (request, response) => {
  const path = request.url!.split('/')[1];
  const body: any = await json(request);
  received.push({ path, body, authorization: request.headers.authorization });
  const attempt = postsOf(body.id, path).length;
  const status = { ok: 200, gone: 404, moved: 302, busy: 429, flaky: attempt < 3 ? 503 : 200 }[path];
  response.writeHead(status!, { location: `/ok/${SECRET}`, ...(path === 'busy' && { 'retry-after': '7' }) });
  response.end(`Cannot POST ${request.url}`);
});

let site: Site;
let worker: Worker;
let running: Promise<void>;
let origin: string;

const options = (workflowId: string, ...args: unknown[]) => ({ workflowId, taskQueue: 'wavelock', args });
const announce = (id: string, ...notices: object[]) => site.client.workflow.execute('caller', options(id, notices));
const delivery = (id: string) => site.client.workflow.getHandle(`notify/${id}`);

beforeAll(async () => {
  await once(endpoint.listen(0, '127.0.0.1'), 'listening');
  origin = `127.0.0.1:${(endpoint.address() as any).port}`;
  for (const path of ['ok', 'gone', 'flaky', 'moved', 'busy']) {
    process.env[`HOOK_${path.toUpperCase()}`] = `http://${origin}/${path}/${SECRET}`;
  }
  process.env.HOOK_DEAD = `http://127.0.0.1:${await freePort()}/${SECRET}`;
  site = await Site.create();
  site.configure({
    console: { url: 'https://patch.corp.example' },
    notify: [
      { urlEnv: 'HOOK_OK', events: ['failed', 'approval', 'aborted', 'duplicate'] },
      { urlEnv: 'HOOK_OK', events: ['failed'] },
      { urlEnv: 'HOOK_FLAKY', events: ['approval'] },
      { urlEnv: 'HOOK_DEAD', events: ['approval'] },
      { urlEnv: 'HOOK_GONE', events: ['duplicate'] },
    ],
  });
  const config = reloading(
    () => loadConfig(`${site.dir}/wavelock.yaml`),
    ({ file }) => [file],
  );
  worker = await Worker.create({
    connection: site.server.nativeConnection,
    taskQueue: 'wavelock',
    workflowsPath: fileURLToPath(new URL('workflows.ts', import.meta.url)),
    activities: notifyActivities({ config }),
  });
  running = worker.run();
});
afterAll(async () => {
  worker.shutdown();
  await running;
  await site.close();
  endpoint.close();
});

test.concurrent('a notice is posted once, as text, however often it is announced or subscribed to', async () => {
  const notice = { id: 'one', event: 'failed', text: 'R&D: <!channel> *failed*', wave: 'december' };
  expect(await announce('twice', notice, notice)).toBe('went on');
  await delivery('one').result();
  await announce('later', notice);
  await delivery('one').result();
  expect(postsOf('one', 'ok').map(({ body }) => body)).toEqual([
    {
      ...notice,
      text: 'R&amp;D: &lt;!channel&gt; *failed*\nhttps://patch.corp.example/waves/december',
      url: 'https://patch.corp.example/waves/december',
      mrkdwn: false,
      unfurl_links: false,
      at: expect.stringMatching(/^\d{4}-.*Z$/),
    },
  ]);
});

test.concurrent('an event that nobody wants starts no workflow', async () => {
  await announce('quiet', { id: 'unwanted', event: 'started', text: 'Started' });
  await expect(delivery('unwanted').describe()).rejects.toThrow(/not found/);
});

test.concurrent('a dead endpoint holds up neither the caller nor the others, which are retried alone', async () => {
  expect(await announce('gate', { id: 'gate', event: 'approval', text: 'Waiting' })).toBe('went on');
  await until(() => postsOf('gate', 'flaky').length === 3);
  expect(postsOf('gate', 'ok')).toHaveLength(1);
  const { status, raw } = await delivery('gate').describe();
  expect(status.name).toBe('RUNNING');
  expect(JSON.stringify(raw.pendingActivities)).toContain('HOOK_DEAD did not answer (ECONNREFUSED)');
});

test.concurrent('a refusal ends the delivery, and the URL is in no history', async () => {
  await announce('refused', { id: 'refused', event: 'duplicate', text: 'Twice' });
  const failure = await delivery('refused')
    .result()
    .catch((error) => error.cause.message);
  expect(failure).toMatch(/HOOK_GONE answered HTTP 404/);
  expect(postsOf('refused', 'gone')).toHaveLength(1);
  for (const id of ['refused', 'notify/refused']) {
    const { stdout } = await site.temporal('workflow', 'show', '-w', id, '--detailed');
    expect(stdout).toContain('HOOK_GONE');
    expect(stdout).not.toContain(SECRET);
  }
});

test.concurrent('a cancelled workflow can still announce', async () => {
  const notice = { id: 'cancelled', event: 'aborted', text: 'x'.repeat(50_000) };
  await (await site.client.workflow.start('cancelledCaller', options('cancelled', notice))).cancel();
  expect((await until(() => postsOf('cancelled', 'ok')[0])).body.text.split('\n')[0]).toHaveLength(3001);
});

test.concurrent('whoever starts the workflow cannot choose a variable that the config does not name', async () => {
  const input = { notice: { id: 'byhand', event: 'failed', text: 'Hello' }, webhooks: ['HOOK_MOVED'] };
  const failureOf = (...args: unknown[]) =>
    site.client.workflow.execute('notify', options(`byhand${args.length}`, ...args)).catch((it) => it.cause.message);
  expect(await failureOf(input)).toMatch(/does not send this event to HOOK_MOVED/);
  expect(await failureOf()).toMatch(/not by hand/);
  expect(postsOf('byhand', 'moved')).toEqual([]);
});

test('each kind of answer is told apart', async () => {
  process.env.HOOK_LOGIN = `http://ops:p%40ss@${origin}/ok/${SECRET}`;
  process.env.HOOK_BAD = `hooks.example/${SECRET}`;
  const send = (urlEnv: string) => post({ notice: { id: urlEnv, event: 'failed', text: 'x' }, at: '', urlEnv });
  expect(await send('HOOK_LOGIN')).toEqual({ kind: 'delivered' });
  expect(postsOf('HOOK_LOGIN', 'ok')[0].authorization).toBe(`Basic ${btoa('ops:p@ss')}`);
  expect(await send('HOOK_MOVED')).toMatchObject({ kind: 'refused' });
  expect(await send('HOOK_BUSY')).toMatchObject({ kind: 'try-again', afterMs: 7000 });
  expect(await send('HOOK_UNSET')).toMatchObject({ why: expect.stringMatching(/^HOOK_UNSET is not set/) });
  expect(await send('HOOK_BAD')).toEqual({
    kind: 'try-again',
    why: "HOOK_BAD does not hold an http or https URL. Set it in the worker's environment.",
  });
});
