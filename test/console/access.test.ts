// Who gets in, against a real provider and a real Temporal server. No worker runs, since nothing here may need one.
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createApp } from '../../src/console/api/app.js';
import { API, type Right, type RouteName, ROUTES } from '../../src/console/routes.js';
import { loadConfig } from '../../src/platform/config/load.js';
import { AS_PAGE, TestConsole, type Visitor } from '../support/console.js';
import { CLIENT_SECRET } from '../support/provider.js';
import { Site } from '../support/site.js';

const OPEN_TO_ALL = ['/health', '/api/v1/health', '/auth/sign-in', '/auth/callback', '/auth/signed-out'];
const JSON_TYPE = { 'content-type': 'application/json' };

let site: Site;
let served: TestConsole;
/** Every route that the app has, with a value for each parameter. */
let routes: { method: string; path: string; url: string }[];
const people: Record<string, Visitor> = {};

const configure = (oidc = {}) =>
  site.configure({
    console: { ...served.config, oidc: { ...served.config.oidc, ...oidc } },
    approvals: [{ hosts: 'all', group: 'change-board' }],
    deploys: { site: { command: { live: 'true', deploy: 'touch deployed' } } },
  });

beforeAll(async () => {
  site = await Site.create();
  served = await TestConsole.prepare('oidc');
  configure();
  await served.start(site);
  for (const name of ['viewer', 'operator', 'approver']) people[name] = await served.signIn(name);

  process.env.OIDC_SECRET = CLIENT_SECRET;
  const read = () => loadConfig(join(site.dir, 'wavelock.yaml'));
  const app = createApp({
    client: site.client,
    config: { current: read, fresh: read },
    url: new URL(served.url),
    log() {},
  });
  const distinct = new Map(app.routes.map(({ method, path }) => [`${method} ${path}`, { method, path }]));
  routes = [...distinct.values()].flatMap(({ method, path }) =>
    (method === 'ALL' ? ['GET', 'POST', 'PUT', 'DELETE', 'OPTIONS'] : [method]).map((method) => {
      return { method, path, url: path.replace(/:\w+/g, 'site').replace('*', 'anything') };
    }),
  );
});
afterAll(async () => {
  await site?.close();
  served?.close();
});

const send = (visitor: Visitor, { method, url }: (typeof routes)[number], headers = {}) =>
  visitor.fetch(url, { method, headers: { ...JSON_TYPE, ...headers }, body: method === 'GET' ? undefined : '{}' });

/** `fetch` will not send a `Host` of our choice, or a body without a length. */
const raw = (path: string, headers: Record<string, string>, body?: string) =>
  new Promise<{ status?: number; text: string }>((resolve, reject) => {
    const method = body === undefined ? 'GET' : 'POST';
    const sent = request(served.url + path, { method, headers }, async (answer) =>
      resolve({ status: answer.statusCode, text: await text(answer) }),
    );
    if (body !== undefined) sent.write(body);
    sent.on('error', reject).end();
  });

describe('without the right', () => {
  test('every route but health and the sign-in answers 401 to a stranger', async () => {
    const closed = routes.filter(({ path }) => !OPEN_TO_ALL.includes(path));
    expect(closed.length).toBeGreaterThan(Object.keys(ROUTES).length);
    const files = ['/', '/index.html', '/assets/console.js', '/auth/link?key='].map((url) => ({
      method: 'GET',
      path: url,
      url,
    }));
    for (const route of [...closed, ...files]) {
      const answer = await send(served.stranger(), route);
      const label = `${route.method} ${route.url}`;
      expect([answer.status, await answer.json()], label).toMatchObject([401, { error: { type: 'SignedOut' } }]);
      expect((await send(served.stranger(), route, AS_PAGE)).status, label).toBe(401);
    }
    for (const path of ['/health', '/api/v1/health']) {
      expect(await (await served.stranger().fetch(path)).json()).toEqual({ ok: true });
    }
  });

  test('every route that changes something answers 403 to those of the wrong group', async () => {
    const rightOf = (path: string): Right => (path.endsWith('/approve-plan') ? 'approve' : 'operate');
    const holders = { operate: 'operator', approve: 'approver', view: '' };
    const changing = routes.filter(({ method, path }) => method !== 'GET' && !/\*|session\/end/.test(path));
    expect(changing.length).toBe(Object.values(ROUTES).filter(({ right }) => right && right !== 'view').length);
    for (const route of changing) {
      for (const [name, visitor] of Object.entries(people)) {
        // With the right, the empty body is what is wrong.
        const expected = name === holders[rightOf(route.path)] ? 400 : 403;
        expect((await send(visitor, route)).status, `${name} ${route.url}`).toBe(expected);
      }
    }
  });

  test('once the config no longer names their group, those who are signed in get 403, and can sign out or in again', async () => {
    served.provider!.claims.mover = { groups: ['staff'] };
    const leaver = await served.signIn('viewer');
    const mover = await served.signIn('mover');
    configure({ viewers: [] });
    await expect.poll(async () => (await people.viewer!.try('session')).status, { timeout: 60_000 }).toBe(403);
    for (const route of routes.filter(({ path }) => ![...OPEN_TO_ALL, API + ROUTES.signOut.path].includes(path))) {
      expect((await send(people.viewer!, route)).status, `${route.method} ${route.url}`).toBe(403);
    }
    await leaver.call('signOut');
    served.provider!.claims.mover = { groups: ['sre'] };
    const [, onward] = /<a href="([^"]+)"/.exec((await mover.open('/')).text)!;
    expect((await mover.open(onward!, 'mover')).status).toBe(200);
    configure();
    await people.viewer!.sees('session', {}, Boolean);
    expect((await leaver.try('session')).status).toBe(401);
  });

  test('a sign-in that is refused ends the session before it, and the log has the groups of both', async () => {
    served.provider!.claims.gone = { groups: ['sre'] };
    const visitor = await served.signIn('gone');
    served.provider!.claims.gone = { groups: ['/sre'] };
    expect((await visitor.open('/auth/sign-in', 'gone')).status).toBe(403);
    expect((await visitor.try('session')).status).toBe(401);
    const logged = () => served.process.output.stderr.match(/^.*"by":"gone".*\n/gm)?.map((line) => JSON.parse(line));
    await expect.poll(logged).toMatchObject([
      { level: 'INFO', message: 'signIn', groups: ['sre'] },
      { level: 'WARN', groups: ['/sre'], refused: expect.stringContaining('may not view') },
    ]);
  });
});

describe('signing in', () => {
  test('groups decide the rights', async () => {
    const sessions = await Promise.all(Object.values(people).map((visitor) => visitor.call('session')));
    expect(sessions).toMatchObject([
      { name: 'viewer', signIn: 'oidc', mayOperate: false, approvesFor: [] },
      { name: 'operator', mayOperate: true, approvesFor: [] },
      { name: 'approver', mayOperate: false, approvesFor: ['change-board'] },
    ]);
  });

  test('a browser is led to the provider, with PKCE, and back to its page', async () => {
    const visitor = served.stranger();
    const { url } = await visitor.open('/waves/a%20b?show=failed', 'viewer', /client_id/);
    expect(Object.fromEntries(new URL(url).searchParams)).toMatchObject({ code_challenge_method: 'S256' });
    expect((await visitor.open(url, 'viewer')).url).toBe(`${served.url}/waves/a%20b?show=failed`);
    expect((await visitor.try('session')).status).toBe(200);
  });

  test('two tabs can sign in at once', async () => {
    const visitor = served.stranger();
    const first = await visitor.open('/hosts', 'viewer', /client_id/);
    const second = await visitor.open('/deploys', 'viewer', /client_id/);
    expect((await visitor.open(first.url, 'viewer')).url).toBe(`${served.url}/hosts`);
    expect((await visitor.open(second.url, 'viewer')).url).toBe(`${served.url}/deploys`);
  });

  test.each(['https://other.invalid/', '//other.invalid', '/\\other.invalid', '/.//other.invalid', 'javascript:1'])(
    'it does not go on to %s',
    async (next) => {
      const visitor = served.stranger();
      const { url } = await visitor.open(
        `/auth/sign-in?next=${encodeURIComponent(next)}`,
        'viewer',
        /\/auth\/callback/,
      );
      expect((await visitor.fetch(url)).headers.get('location')).toBe('/');
    },
  );

  test('someone of no named group, or whom the provider refuses, is told so and gets no session', async () => {
    const outsider = served.stranger();
    expect(await outsider.open('/', 'outsider')).toMatchObject({
      status: 403,
      text: expect.stringContaining('outsider may not view'),
    });
    const unknown = served.stranger();
    const refusal = await unknown.open('/', '<b>nobody');
    expect(refusal).toMatchObject({ status: 401, text: expect.stringContaining('&#60;b&#62;nobody has no account') });
    for (const visitor of [outsider, unknown]) expect((await visitor.try('session')).status).toBe(401);
  });

  test("the provider's answer counts only once, and only in the browser that asked", async () => {
    const visitor = served.stranger();
    const { url } = await visitor.open('/', 'operator', /\/auth\/callback/);
    const { cookie } = visitor;
    const other = served.stranger();
    await other.open('/', 'viewer', /client_id/);
    expect((await other.fetch(url)).status).toBe(401);
    expect((await visitor.fetch(url)).status).toBe(303);
    expect((await other.fetch(url, { headers: { cookie } })).status).toBe(401);
    expect((await other.try('session')).status).toBe(401);
  });

  test('only a verified address goes before the user name', async () => {
    const email = 'ann@corp.example';
    served.provider!.claims.ann = { groups: 'staff', email, email_verified: true };
    served.provider!.claims.bob = { groups: ['staff'], email, email_verified: false };
    expect((await (await served.signIn('ann')).call('session')).name).toBe(email);
    expect((await (await served.signIn('bob')).call('session')).name).toBe('bob');
  });

  test('a name that only userinfo has is found, and the groups of the ID token outrank those there', async () => {
    served.provider!.claims.thin = { groups: ['sre'] };
    served.provider!.addToToken({ groups: ['staff'] });
    const visitor = await served.signIn('thin').finally(() => served.provider!.addToToken({}));
    expect(await visitor.call('session')).toMatchObject({ name: 'thin', mayOperate: false });
  });

  test("an ID token with another sign-in's nonce is refused, and the claim is named", async () => {
    served.provider!.addToToken({ nonce: 'of another sign-in' });
    const visitor = served.stranger();
    const answer = await visitor.open('/', 'operator').finally(() => served.provider!.addToToken({}));
    expect(answer).toMatchObject({ status: 401, text: expect.stringContaining('&#34;nonce&#34;') });
    expect((await visitor.try('session')).status).toBe(401);
  });

  test('a wrong secret of the client is named', async ({ onTestFinished }) => {
    const other = await TestConsole.prepare('oidc');
    onTestFinished(() => other.close());
    const file = site.write('wrong/wavelock.yaml', {
      temporal: { address: site.server.address },
      console: other.config,
    });
    await other.start(site, { OIDC_SECRET: 'a former secret' }, ['-c', file]);
    expect(await other.stranger().open('/', 'operator')).toMatchObject({
      status: 401,
      text: expect.stringContaining('the secret in clientSecretEnv'),
    });
    await other.stop();
  });

  test('a session ends with the sign-out, also for a copy of its cookie, and a changed cookie is none', async () => {
    const visitor = await served.signIn('viewer');
    const { cookie } = visitor;
    const statusWith = async (cookie: string) => (await served.stranger().try('session', {}, {}, { cookie })).status;
    expect(await statusWith(cookie)).toBe(200);
    expect(await statusWith(cookie.replace('-session=e', '-session=f'))).toBe(401);
    await visitor.call('signOut');
    expect(await statusWith(cookie)).toBe(401);
    // It must not lead straight back in, where the provider still knows the person.
    expect(await visitor.open('/auth/signed-out')).toMatchObject({ status: 200, url: `${served.url}/auth/signed-out` });
  });

  test('a client without a secret works too, with the groups in the ID token, and a provider that is down is named', async ({
    onTestFinished,
  }) => {
    const other = await TestConsole.prepare('oidc', { inToken: true, isPublic: true });
    onTestFinished(() => other.close());
    const file = site.write('other/wavelock.yaml', {
      temporal: { address: site.server.address },
      console: other.config,
    });
    await other.start(site, {}, ['-c', file]);
    expect(await (await other.signIn('operator')).call('session')).toMatchObject({
      name: 'operator',
      mayOperate: true,
    });
    other.close();
    expect((await other.stop()).code).toBe(0);

    await other.start(site, {}, ['-c', file]);
    expect(await other.stranger().open('/')).toMatchObject({
      status: 502,
      text: expect.stringContaining('ECONNREFUSED'),
    });
  });
});

describe('the guards', () => {
  const pause = (headers: object) =>
    people.operator!.try('pauseDeploys', { service: 'site' }, { reason: 'x' }, headers);
  const path = `${API}/deploys/site/pause`;

  test.each([
    [{ origin: 'https://other.invalid' }, 403],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ origin: 'null' }, 403],
    [{ 'sec-fetch-site': 'cross-site' }, 403],
    [{ 'sec-fetch-site': 'same-site' }, 403],
    [{ 'content-type': 'text/plain' }, 415],
    [{ 'content-type': 'text/plain; application/json' }, 415],
    [{ 'content-type': 'application/x-www-form-urlencoded' }, 415],
  ])('a request with %o gets %i', async (headers, status) => {
    expect((await pause(headers)).status).toBe(status);
  });

  test('no other site is given leave to read or send', async () => {
    const headers = { origin: 'https://other.invalid', 'access-control-request-method': 'POST' };
    for (const method of ['OPTIONS', 'GET']) {
      const answer = await people.operator!.fetch(`${API}/session`, { method, headers });
      expect([...answer.headers.keys()].filter((name) => name.startsWith('access-control'))).toEqual([]);
    }
  });

  test('a foreign Host is refused on every route, and a loopback name is not', async () => {
    const { cookie } = people.operator!;
    for (const { url } of routes) {
      for (const host of ['other.invalid', '127.0.0.1.other.invalid:8234']) {
        expect((await raw(url, { host, cookie })).status, url).toBe(421);
      }
    }
    expect((await raw(`${API}/session`, { host: 'localhost:9000', cookie })).status).toBe(200);
  });

  test('a body is bounded, with or without a length', async () => {
    const headers = { ...JSON_TYPE, cookie: people.operator!.cookie };
    const large = JSON.stringify({ requestId: 'a', reason: 'x'.repeat(20_000) });
    expect((await raw(path, { ...headers, 'content-length': String(large.length) }, large)).status).toBe(413);
    expect((await raw(path, headers, large)).status).toBe(413);
    expect(await raw(path, headers, '{"requestId": "a"}')).toMatchObject({
      status: 400,
      text: expect.stringContaining('reason is required'),
    });
    expect(await raw(path, headers, '{')).toMatchObject({
      status: 400,
      text: expect.stringContaining('not valid JSON'),
    });
  });

  test.each([
    ['pauseDeploys', { reason: ' ' }, 'reason must be one line'],
    ['pauseDeploys', { reason: 'a\nb' }, 'reason must be one line'],
    ['pauseDeploys', { reason: 'x', by: 'someone else' }, 'by is not a known key'],
    ['approveGate', {}, 'ring is required'],
    ['hosts', { size: 10_000 }, 'size'],
    ['hosts', { show: 'constructor' }, 'show must be one of'],
    ['waves', { page: 0 }, 'page'],
  ] as [RouteName, object, string][])('%s refuses %o', async (name, input, words) => {
    const answer = await people.operator!.try(name, { service: 'site', name: 'a' }, input);
    expect(answer).toMatchObject({ status: 400, json: { error: { message: expect.stringContaining(words) } } });
  });

  test('every answer has a strict policy and is not stored, and no script reads a cookie', async () => {
    const stranger = served.stranger();
    const answers = [
      await stranger.fetch('/', { headers: AS_PAGE }),
      await stranger.fetch(`${API}/now`),
      await stranger.fetch('/auth/sign-in'),
      await people.viewer!.fetch('/'),
      await people.viewer!.fetch(`${API}/session`),
      await people.viewer!.fetch(`${API}/nothing`),
    ];
    for (const { headers } of answers) {
      expect(headers.get('content-security-policy')).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
      expect(headers.get('content-security-policy')).not.toMatch(/unsafe|\*|http/);
      expect(Object.fromEntries(headers)).toMatchObject({
        'cache-control': 'no-store',
        'x-content-type-options': 'nosniff',
      });
    }
    expect(answers[2]!.headers.getSetCookie()).toEqual([expect.stringMatching(/; HttpOnly; SameSite=Lax$/)]);
  });

  test('an idle connection outlasts a busy spell', async () => {
    expect((await served.stranger().fetch('/health')).headers.get('keep-alive')).toBe('timeout=75');
  });

  test('no file outside the pages can be asked for', async () => {
    for (const path of ['/../routes.js', '/%2e%2e/routes.js', '/assets/..%2f..%2froutes.js']) {
      expect((await raw(path, { cookie: people.viewer!.cookie })).text).not.toContain('ROUTES');
    }
  });

  test('none of all that has started anything', async () => {
    const started = [];
    for await (const { type } of site.client.workflow.list()) started.push(type);
    expect(started).toEqual([]);
    await expect(site.client.workflow.getHandle('deploy/site').describe()).rejects.toThrow(/not found/);
  });
});

test('doctor asks the provider and the console, and names a secret that is missing', async () => {
  const checks = async (env: object) => {
    const { stdout } = await site.start(['doctor', '--no-hosts', '--json'], env).ended;
    return JSON.parse(stdout).checks.filter(({ name }: any) => name === 'console');
  };
  expect(await checks({ OIDC_SECRET: CLIENT_SECRET })).toEqual([
    { name: 'console', ok: true, detail: expect.stringContaining(`${served.url}/auth/callback`) },
    { name: 'console', ok: true, detail: `It answers at ${served.url}/` },
  ]);
  expect((await checks({ OIDC_SECRET: '' }))[0]).toMatchObject({
    ok: false,
    detail: expect.stringContaining('OIDC_SECRET'),
  });
});
