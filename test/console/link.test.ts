// The console without a provider: its secret link, and `up`.
import { once } from 'node:events';
import { chmodSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { TestConsole, Visitor } from '../support/console.js';
import { freePort, Project } from '../support/project.js';

test('the link signs in, also while Temporal is down, and a new secret ends it', async () => {
  const project = new Project();
  onTestFinished(() => project.close());
  const served = await TestConsole.prepare('link');
  const config = { temporal: { address: `127.0.0.1:${await freePort()}` }, console: served.config };
  project.write('wavelock.yaml', config);
  const { link } = await served.start(project);
  const secretFile = join(project.dir, '.wavelock/console-secret');
  expect(statSync(secretFile).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(project.dir, '.wavelock/.gitignore'), 'utf8')).toBe('*\n');
  expect(link).not.toContain(readFileSync(secretFile, 'utf8').trim());
  expect((await project.text('console', '--print-link')).stdout).toBe(`${link}\n`);
  expect(await project.text('console')).toMatchObject({ code: 2, stderr: expect.stringContaining('EADDRINUSE') });

  const visitor = served.stranger();
  expect(await visitor.open('/hosts?q=db')).toMatchObject({
    status: 401,
    text: expect.stringContaining('--print-link'),
  });
  for (const wrong of [`${link}x`, link.slice(0, -1), '/auth/link', '/auth/callback']) {
    expect((await visitor.fetch(wrong)).status, wrong).toBe(401);
  }
  expect((await visitor.try('session')).status).toBe(401);
  expect((await visitor.open(link)).url).toBe(`${served.url}/hosts?q=db`);
  expect(await visitor.call('session')).toMatchObject({ signIn: 'link', mayOperate: true, approvesFor: [] });
  expect((await visitor.try('approvePlan', { name: 'a' }, { chain: 'a', digest: 'a' })).status).toBe(403);
  expect((await visitor.call('status')).problem?.type).toBe('TemporalUnreachable');

  // Whoever adds a provider must not have to think of a restart to shut the link out.
  const oidc = { issuer: `http://127.0.0.1:${await freePort()}`, clientId: 'a', operators: ['sre'] };
  project.write('wavelock.yaml', { ...config, console: { ...served.config, oidc } });
  await expect.poll(async () => (await visitor.try('session')).status, { timeout: 60_000 }).toBe(403);
  expect((await served.stranger().fetch(link)).status).toBe(403);
  project.write('wavelock.yaml', config);
  expect((await served.stop()).code).toBe(0);

  chmodSync(secretFile, 0o644);
  expect(await project.text('console')).toMatchObject({ code: 2, stderr: expect.stringContaining('Other users') });
  rmSync(secretFile);
  await served.start(project);
  expect([(await visitor.try('session')).status, (await visitor.fetch(link)).status]).toEqual([401, 401]);
});

test('behind TLS, its cookie is for that host alone and never sent in the clear', async () => {
  const project = new Project();
  onTestFinished(() => project.close());
  const served = await TestConsole.prepare('link');
  const temporal = { address: `127.0.0.1:${await freePort()}` };
  project.write('wavelock.yaml', { temporal, console: { ...served.config, url: 'https://patch.invalid' } });
  const { origin, pathname, search } = new URL((await served.start(project)).link);
  expect(origin).toBe('https://patch.invalid');
  // As a proxy would, which passes the request on to the console's own port.
  const visitor = served.stranger();
  const { headers } = await visitor.fetch(pathname + search);
  expect(headers.getSetCookie().at(-1)).toMatch(/^__Host-.*; Secure/);
  expect(headers.get('strict-transport-security')).toMatch(/^max-age/);
  expect((await visitor.try('signOut', {}, {}, { origin: 'http://patch.invalid' })).status).toBe(403);
  expect((await visitor.try('signOut', {}, {}, { origin })).status).toBe(200);
});

test('up serves it and keeps the link out of its log, and goes on without it if its port is taken', async () => {
  const project = new Project();
  onTestFinished(() => project.text('down').then(() => project.close()));
  const port = await freePort();
  const embedded = { port: await freePort(), uiPort: await freePort() };
  project.write('wavelock.yaml', { embedded, console: { listen: `127.0.0.1:${port}` } });

  const squatter = createServer().listen(port, '127.0.0.1');
  await once(squatter, 'listening');
  const without = await project.text('up', '--detach').finally(() => squatter.close());
  expect(without).toMatchObject({ code: 0, stdout: expect.stringMatching(/the console is not up.*EADDRINUSE/) });
  await project.text('down');

  const up = await project.cli('up', '--detach');
  expect(up.json.console).toBe(`http://127.0.0.1:${port}/`);
  const { link } = (await project.cli('console')).json;
  const visitor = new Visitor(link);
  await visitor.open(link);
  await visitor.sees('status', {}, ({ problem }) => !problem);
  expect((await visitor.call('now')).open.total).toBe(0);
  await project.text('down');
  await expect(visitor.fetch('/health')).rejects.toThrow('fetch failed');
  expect(readFileSync(join(project.dir, '.wavelock/worker.log'), 'utf8') + up.stdout + up.stderr).not.toContain('key=');
});
