// The ways in: a provider with `oidc`, and else a link with a secret.
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { deleteCookie, getCookie, getSignedCookie, setSignedCookie } from 'hono/cookie';
import { timingSafeEqual } from 'hono/utils/buffer';
import type { CookieOptions } from 'hono/utils/cookie';
import type { Config } from '../../platform/config/schema.js';
import { keyFor } from '../../platform/console-secret.js';
import type { Reloading } from '../../platform/files/reloading.js';
import { shortHash } from '../../platform/rules/ids.js';
import { CALLBACK_PATH, LINK_PATH, linkKeyOf } from './address.js';
import type { Log } from './log.js';
import { type Notice, notice, wantsPage } from './notices.js';
import { type Flow, Provider } from './oidc.js';
import { linkHolder, type Person, whyForbidden } from './people.js';
import { Refusal } from './problems.js';
import { type Session, SESSION_MS, Sessions } from './sessions.js';

export const SIGN_IN_PATH = '/auth/sign-in';
const SIGN_IN_MS = 600_000;
/** Each tab that is signing in has a cookie of its own. */
const MOST_FLOWS = 5;
const MAX_PAGE_LENGTH = 1000;
const HOW_TO_GET_THE_LINK = 'Open the link that "wavelock console --print-link" prints where the console runs.';

export interface SignedIn {
  Variables: { session: Session };
}

export class SignIn {
  private readonly sessions = new Sessions();
  private readonly provider: Provider | undefined;
  private readonly cookieKey: Buffer<ArrayBuffer>;
  private readonly linkKey: string;
  private readonly cookieOptions: CookieOptions;
  /** A browser sends a host's cookies to all its ports, and each of those may be another site's console. */
  private readonly cookiePrefix: string;

  constructor(
    private readonly config: Reloading<Config>,
    private readonly url: URL,
    private readonly log: Log,
  ) {
    const atStart = config.current();
    const oidc = atStart.console?.oidc;
    const secure = url.protocol === 'https:';
    this.provider = oidc && new Provider(oidc, new URL(CALLBACK_PATH, url));
    this.cookieKey = Buffer.from(keyFor(atStart, 'console cookies'));
    this.linkKey = linkKeyOf(atStart);
    // Not `Strict`, or a link in a notification would arrive without the session.
    this.cookieOptions = { httpOnly: true, sameSite: 'Lax', path: '/', secure };
    this.cookiePrefix = `${secure ? '__Host-' : ''}wavelock-${shortHash(url.origin).slice(-8)}-`;
  }

  /** They are open to everyone. */
  routes(): Hono {
    const app = new Hono();
    const { provider } = this;
    if (provider) {
      app.get(SIGN_IN_PATH, (c) => this.sendToProvider(c, provider));
      app.get(CALLBACK_PATH, (c) => this.receiveFromProvider(c, provider));
    } else {
      app.get(SIGN_IN_PATH, (c) => notice(c, 401, this.invitation('/')));
      app.get(LINK_PATH, (c) => this.receiveLink(c));
    }
    return app.get('/auth/signed-out', (c) =>
      notice(c, 200, { ...this.invitation('/'), title: 'Signed out', leads: false }),
    );
  }

  readonly required: MiddlewareHandler<SignedIn> = async (c, next) => {
    const session = await this.sessionOf(c);
    if (session) {
      c.set('session', session);
      return next();
    }
    if (!wantsPage(c)) throw new Refusal('SignedOut', 'You are not signed in. Open the console in a browser.');
    const { pathname, search } = new URL(c.req.url);
    const page = this.ownPage(pathname + search);
    if (!this.provider) await this.keep(c, 'page', page, SIGN_IN_MS);
    return notice(c, 401, this.invitation(page));
  };

  signOut({ id }: Session): void {
    this.sessions.end(id);
  }

  private invitation(page: string): Notice {
    if (!this.provider) return { title: 'Sign in', text: HOW_TO_GET_THE_LINK };
    // In full, since the provider sends the browser back to this host, which must be the one that has our cookie.
    const href = `${this.url.origin}${SIGN_IN_PATH}?next=${encodeURIComponent(page)}`;
    const text = 'This console lets you in through your organisation, where you may be signed in still.';
    return { title: 'Sign in', text, link: { href, text: 'Sign in' }, leads: true };
  }

  private async receiveLink(c: Context): Promise<Response> {
    if (!(await timingSafeEqual(c.req.query('key') ?? '', this.linkKey))) {
      throw new Refusal('SignedOut', `This link is not the console's, or no longer. ${HOW_TO_GET_THE_LINK}`);
    }
    return this.admit(c, linkHolder(), await this.take<string>(c, 'page'));
  }

  private async sendToProvider(c: Context, provider: Provider): Promise<Response> {
    const { flow, url } = await provider.begin();
    const earlier = Object.keys(getCookie(c)).filter((name) => name.startsWith(`${this.cookiePrefix}flow-`));
    for (const name of earlier.slice(0, 1 - MOST_FLOWS)) deleteCookie(c, name, this.cookieOptions);
    await this.keep(
      c,
      `flow-${shortHash(flow.state)}`,
      { ...flow, page: this.ownPage(c.req.query('next')) },
      SIGN_IN_MS,
    );
    return c.redirect(url.href);
  }

  private async receiveFromProvider(c: Context, provider: Provider): Promise<Response> {
    const flow = await this.take<Flow & { page: string }>(c, `flow-${shortHash(c.req.query('state') ?? '')}`);
    if (!flow) throw new Refusal('SignedOut', 'This sign-in took too long, or was not begun in this browser.');
    return this.admit(c, await provider.finish(new URL(c.req.url).search, flow), flow.page);
  }

  private async admit(c: Context, person: Person, page = '/'): Promise<Response> {
    // Also if this one is refused: the former has groups that the provider may just have taken back.
    const former = await this.sessionOf(c);
    if (former) this.signOut(former);
    const why = whyForbidden(person, this.config.current(), 'view');
    this.log(why ? 'WARN' : 'INFO', 'signIn', { by: person.name, id: person.id, groups: person.groups, refused: why });
    if (why) throw new Refusal('Forbidden', why);
    await this.keep(c, 'session', this.sessions.begin(person).id, SESSION_MS);
    return c.redirect(page, 303);
  }

  /** Anyone can write a link that asks to go on to another site. */
  private ownPage(asked = '/'): string {
    const target = URL.parse(asked, this.url.href);
    const page = target?.origin === this.url.origin ? target.pathname + target.search : '/';
    return page.length <= MAX_PAGE_LENGTH && /^\/(?!\/|auth\/)/.test(page) ? page : '/';
  }

  private async sessionOf(c: Context): Promise<Session | undefined> {
    return this.sessions.find((await this.read<string>(c, 'session')) ?? '');
  }

  /** The signature covers only the value, so that holds the name and the end too. */
  private keep(c: Context, name: string, value: unknown, ms: number): Promise<void> {
    const content = Buffer.from(JSON.stringify({ name, value, until: Date.now() + ms })).toString('base64url');
    const options = { ...this.cookieOptions, maxAge: ms / 1000 };
    return setSignedCookie(c, this.cookiePrefix + name, content, this.cookieKey, options);
  }

  private async read<T>(c: Context, name: string): Promise<T | undefined> {
    const content = await getSignedCookie(c, this.cookieKey, this.cookiePrefix + name);
    if (!content) return undefined;
    const kept = JSON.parse(Buffer.from(content, 'base64url').toString()) as { name: string; value: T; until: number };
    return kept.name === name && Date.now() < kept.until ? kept.value : undefined;
  }

  private take<T>(c: Context, name: string): Promise<T | undefined> {
    deleteCookie(c, this.cookiePrefix + name, this.cookieOptions);
    return this.read(c, name);
  }
}
