// Puts the console together. The order counts: whatever comes after the sign-in's check is out of a stranger's reach.
import { fileURLToPath } from 'node:url';
import { serveStatic } from '@hono/node-server/serve-static';
import type { Client } from '@temporalio/client';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { renderHtml } from '../../patching/report/html.js';
import { framePolicy } from '../../patching/report/page/frame.js';
import { renderPlanHtml } from '../../patching/report/plan/html.js';
import type { Config } from '../../platform/config/schema.js';
import { validate } from '../../platform/files/document.js';
import type { Reloading } from '../../platform/files/reloading.js';
import { temporalLinks } from '../../platform/links.js';
import { isoTime } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import type { Failure } from '../documents.js';
import { API, PAGES, type Right, type RouteName, ROUTES } from '../routes.js';
import { Backend, type Call, type Handlers } from './backend.js';
import { deployHandlers } from './deploys.js';
import { bodyGuards, guards, setPolicy } from './guards.js';
import { hostHandlers } from './hosts.js';
import { INPUTS } from './inputs.js';
import type { Log } from './log.js';
import { notice, wantsPage } from './notices.js';
import { Once } from './once.js';
import { approvesFor, rightsOf, whyForbidden } from './people.js';
import { planHandlers, Plans } from './plans.js';
import { problemOf, Refusal, statusOf } from './problems.js';
import { SIGN_IN_PATH, type SignedIn, SignIn } from './sign-in.js';
import { WaveReads } from './wave-reads.js';
import { waveHandlers } from './waves.js';

const PUBLIC = fileURLToPath(new URL('../public', import.meta.url));

export interface AppOptions {
  client: Client;
  config: Reloading<Config>;
  /** The console's address, as browsers know it. */
  url: URL;
  log: Log;
}

/** Whoever has just taken a group out must not believe that it is. The error may quote the file, so it is not passed on. */
function faultOf(config: Reloading<Config>): WavelockError | undefined {
  try {
    config.fresh();
    return undefined;
  } catch {
    const cause = "An edit has broken the console's config, so its last good groups and services still hold.";
    return new WavelockError('InvalidConfig', `${cause} Run "wavelock doctor".`);
  }
}

function sessionHandlers(backend: Backend, signIn: SignIn): Handlers<'session' | 'signOut' | 'status'> {
  const { client, config, taskQueue, pulse } = backend;
  return {
    session: ({ session: { person, expiresAt } }) => ({
      name: person.name,
      signIn: person.issuer === undefined ? 'link' : 'oidc',
      mayOperate: rightsOf(person, config.current()).operate,
      approvesFor: approvesFor(person, config.current()),
      expiresAt: isoTime(expiresAt),
      site: { namespace: client.options.namespace, taskQueue },
      temporalUi: temporalLinks(config.current()).overview(),
    }),
    signOut({ session }) {
      signIn.signOut(session);
      return { done: true };
    },
    async status() {
      const fault = (await pulse.fault()) ?? faultOf(config);
      return { problem: fault && problemOf(fault) };
    },
  };
}

async function inputOf(c: Context, name: RouteName): Promise<Call<RouteName>['input']> {
  const notJson = (): never => {
    throw new WavelockError('InvalidInput', 'The body is not valid JSON.');
  };
  const given: unknown = ROUTES[name].method === 'GET' ? c.req.query() : await c.req.json().catch(notJson);
  return validate(INPUTS[name], given, { label: 'The request', type: 'InvalidInput' });
}

function answerFailure(c: Context, error: unknown, url: URL): Response {
  const problem = problemOf(error);
  if (!wantsPage(c)) return c.json({ error: problem } satisfies Failure, statusOf(error));
  const title = problem.type === 'SignedOut' || problem.type === 'Forbidden' ? 'Not let in' : 'That did not work';
  // A session keeps the groups that it began with, so only a new one can mend a 403.
  const onward =
    problem.type === 'Forbidden'
      ? { href: url.origin + SIGN_IN_PATH, text: 'Sign in again' }
      : { href: url.href, text: 'Go to the console' };
  const link = statusOf(error) === 421 ? undefined : onward;
  return notice(c, statusOf(error), { title, text: problem.message, link });
}

export function createApp({ client, config, url, log }: AppOptions): Hono<SignedIn> {
  const backend = new Backend(client, config);
  const { pulse } = backend;
  const signIn = new SignIn(config, url, log);
  const reads = new WaveReads(backend);
  const plans = new Plans();
  const once = new Once();
  const handlers: Handlers = {
    ...sessionHandlers(backend, signIn),
    ...waveHandlers(backend, reads),
    ...planHandlers(backend, reads, plans),
    ...hostHandlers(backend),
    ...deployHandlers(backend),
  };

  const needs =
    (right: Right | null): MiddlewareHandler<SignedIn> =>
    (c, next) => {
      const why = right && whyForbidden(c.var.session.person, config.current(), right);
      if (why) throw new Refusal('Forbidden', why);
      return next();
    };

  async function answer(c: Context<SignedIn>, name: RouteName): Promise<unknown> {
    const call = { params: c.req.param(), input: await inputOf(c, name), session: c.var.session };
    const handle = async (): Promise<unknown> => await (handlers[name] as (call: unknown) => unknown)(call);
    if (name === 'status') return handle();
    if (!('requestId' in call.input)) return pulse.watch(handle());
    const { person } = call.session;
    const act = async (): Promise<unknown> => {
      const result = await handle();
      log('INFO', name, { by: person.name, ...call.params, ...call.input });
      return result;
    };
    const key = JSON.stringify([person.id, c.req.path, call.input.requestId]);
    return pulse.watch(once.run(key, call.input, act), 'The request may still take effect.');
  }

  const app = new Hono<SignedIn>();
  app.use(...guards(url));
  for (const path of ['/health', `${API}/health`]) app.get(path, (c) => c.json({ ok: true }));
  app.route('/', signIn.routes());

  app.use(signIn.required, ...bodyGuards(url));
  for (const name of Object.keys(ROUTES) as RouteName[]) {
    const { method, path, right } = ROUTES[name];
    app.on(method, API + path, needs(right), async (c) => c.json(await answer(c, name)));
  }

  app.use(needs('view'));
  app.get(`${API}${PAGES.report}`, async (c) => {
    const page = renderHtml(await pulse.watch(reads.report(c.req.param('name'))), undefined);
    setPolicy(c, framePolicy());
    return c.html(page);
  });
  app.get(`${API}${PAGES.plan}`, (c) => {
    const { report } = plans.ready(c.req.param('id'));
    if (!report) throw new WavelockError('NotFound', 'The plan of a rollback has no page of its own.');
    setPolicy(c, framePolicy());
    return c.html(renderPlanHtml(report, { keptUntil: plans.get(c.req.param('id')).shown.expiresAt }));
  });

  const noRoute = (c: Context): never => {
    throw new WavelockError('NotFound', `The console has no route for ${c.req.method} ${c.req.path.slice(0, 200)}.`);
  };
  app.all('/api/*', noRoute);
  // Every view has its own URL, and one page draws them all.
  app.get('*', serveStatic({ root: PUBLIC }), serveStatic({ root: PUBLIC, path: 'index.html' }));
  app.notFound(noRoute);
  app.onError((error, c) => {
    if (statusOf(error) === 500 && !(error instanceof WavelockError))
      log('ERROR', problemOf(error).message, { stack: error.stack });
    return answerFailure(c, error, url);
  });
  return app;
}
