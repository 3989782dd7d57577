// What every request passes before anyone asks who sent it.
import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { secureHeaders } from 'hono/secure-headers';
import { isLoopback } from '../../platform/config/console.js';
import { Refusal } from './problems.js';

/** The largest body is a reason and a pattern of hosts. */
const MAX_BODY_KB = 16;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "require-trusted-types-for 'script'",
].join('; ');

/** `sources` says what the page may load. */
export function setPolicy(c: Context, sources: string): void {
  c.header('Content-Security-Policy', `${sources}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`);
}

const defaultHeaders: MiddlewareHandler = async (c, next) => {
  setPolicy(c, POLICY);
  c.header('Cache-Control', 'no-store');
  await next();
};

/**
 * Anyone can point a name of their own at our address, and a browser then takes us for their site. Nobody can do that
 * with a loopback name, on any port, so those pass too: a tunnel, a health check and some proxies send them.
 */
const ownHostOnly =
  (url: URL): MiddlewareHandler =>
  (c, next) => {
    const asked = URL.parse(`${url.protocol}//${c.req.header('host')}`);
    if (asked && (asked.host === url.host || isLoopback(asked.hostname))) return next();
    throw new Refusal('Forbidden', 'The console does not answer under this name. Its address is console.url.', 421);
  };

/**
 * hono's `csrf` lets every JSON request pass, and leaves it to the browser to ask first. We take only JSON, and do not
 * rest on that alone, since a proxy may answer that question for us.
 */
const ownPagesOnly =
  (url: URL): MiddlewareHandler =>
  (c, next) => {
    if (c.req.method === 'GET' || c.req.method === 'HEAD') return next();
    const { origin, host, 'sec-fetch-site': site = 'same-origin', 'content-type': type = '' } = c.req.header();
    const isOwn = origin === undefined || origin === url.origin || origin === `${url.protocol}//${host}`;
    if (!isOwn || site !== 'same-origin') throw new Refusal('Forbidden', 'This request came from another site.');
    if (/^application\/json\s*(;|$)/i.test(type)) return next();
    throw new Refusal('InvalidInput', 'The body must be JSON, with the content type application/json.', 415);
  };

/** `url` is the console's address, as browsers know it. */
export function guards(url: URL): MiddlewareHandler[] {
  return [
    secureHeaders({
      xFrameOptions: 'DENY',
      referrerPolicy: 'same-origin',
      strictTransportSecurity: url.protocol === 'https:' && 'max-age=15552000',
    }),
    defaultHeaders,
    ownHostOnly(url),
  ];
}

/** `bodyLimit` copies a request that has no length, which Node does only for one of its own class. */
const asNodesRequest: MiddlewareHandler = (c, next) => {
  const { url, method, headers, body } = c.req.raw;
  if (body) c.req.raw = new Request(url, { method, headers, body, duplex: 'half' } as RequestInit);
  return next();
};

/** These come after the sign-in, so that a stranger's body is never read. */
export function bodyGuards(url: URL): MiddlewareHandler[] {
  const onError = (): never => {
    throw new Refusal('InvalidInput', `The request is larger than the limit of ${MAX_BODY_KB} KB.`, 413);
  };
  return [ownPagesOnly(url), asNodesRequest, bodyLimit({ maxSize: MAX_BODY_KB * 1024, onError })];
}
