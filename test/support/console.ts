// The built console as a process of a test's site, and visitors that use it as a browser would.
import { randomUUID } from 'node:crypto';
import { type Answer, type Input, type Params, requestOf, type RouteName, ROUTES } from '../../src/console/routes.js';
import { freePort, type Project, until } from './project.js';
import { CLIENT_SECRET, type ProviderOptions, startProvider } from './provider.js';

export const AS_PAGE = { accept: 'text/html' };

type Given<Name extends RouteName> = Partial<Input<Name>>;

/** It keeps cookies. All of a test's servers are on one host, and so get all of them, as in a browser. */
export class Visitor {
  readonly cookies = new Map<string, string>();

  constructor(
    readonly url: string,
    private readonly send: (url: string, init: RequestInit) => Response | Promise<Response> = fetch,
  ) {}

  get cookie() {
    return [...this.cookies].map((pair) => pair.join('=')).join('; ');
  }

  /** Follows no redirect. */
  async fetch(path: string, init: RequestInit = {}) {
    const headers = { cookie: this.cookie, ...init.headers };
    const response = await this.send(new URL(path, this.url).href, { ...init, headers, redirect: 'manual' });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line)!;
      if (value) this.cookies.set(name!, value);
      else this.cookies.delete(name!);
    }
    return response;
  }

  /** Follows redirects and refreshes, and gives the provider `name` if it asks. It stops before a URL that fits `until`. */
  async open(path: string, name?: string, until?: RegExp) {
    let url = new URL(path, this.url).href;
    for (let steps = 0; steps < 20; steps++) {
      if (until?.test(url)) return { url, status: 0, text: '' };
      const login = { method: 'POST', body: new URLSearchParams({ login: name ?? '' }) };
      const response = await this.fetch(url, name && url.includes('/interaction/') ? login : { headers: AS_PAGE });
      const text = await response.text();
      const next = response.headers.get('location') ?? /"refresh" content="0; url=([^"]+)"/.exec(text)?.[1];
      if (!next) return { url, status: response.status, text };
      url = new URL(next, url).href;
    }
    throw new Error(`${path} leads in a circle.`);
  }

  /** A POST gets a new `requestId`, unless it has one. */
  async try<Name extends RouteName>(name: Name, params = {} as Params<Name>, input: Given<Name> = {}, headers = {}) {
    const once = ROUTES[name].method === 'POST' ? { requestId: randomUUID() } : {};
    const [path, init] = requestOf(name, params, { ...once, ...input } as Input<Name>);
    const response = await this.fetch(path, { ...init, headers: { ...init.headers, ...headers } });
    return { status: response.status, json: (await response.json()) as any };
  }

  /** Throws unless it is answered with 200. */
  async call<Name extends RouteName>(name: Name, params?: Params<Name>, input?: Given<Name>): Promise<Answer<Name>> {
    const { status, json } = await this.try(name, params, input);
    if (status !== 200) throw new Error(`${name} got ${status}: ${JSON.stringify(json)}`);
    return json;
  }

  /** Asks until the answer fits, and gives that. */
  sees<Name extends RouteName>(
    name: Name,
    params: Params<Name>,
    fits: (it: Answer<Name>) => unknown,
    input?: Given<Name>,
  ) {
    let last: unknown;
    return until(async () => {
      const { status, json } = await this.try(name, params, input);
      last = json;
      return status === 200 && fits(json) ? (json as Answer<Name>) : undefined;
    }).catch((cause) => {
      throw new Error(`${name} never fitted ${fits}. Its last answer: ${JSON.stringify(last)}`, { cause });
    });
  }
}

/**
 * In three steps, since the config needs the ports: `prepare`, write `config` as the site's `console`, and `start`.
 * Close it after the site, which ends its process.
 */
export class TestConsole {
  process!: ReturnType<Project['start']>;
  /** What it printed. Without a provider, it signs in. */
  link!: string;

  private constructor(
    readonly url: string,
    readonly provider?: Awaited<ReturnType<typeof startProvider>>,
  ) {}

  static async prepare(signIn: 'link' | 'oidc', options?: ProviderOptions) {
    const url = `http://127.0.0.1:${await freePort()}`;
    return new TestConsole(url, signIn === 'oidc' ? await startProvider(url, options) : undefined);
  }

  get config() {
    return { listen: new URL(this.url).host, url: this.url, oidc: this.provider?.settings };
  }

  async start(site: Project, env = {}, flags: string[] = []) {
    this.process = site.start(['console', ...flags], { OIDC_SECRET: CLIENT_SECRET, ...env });
    const { child, output } = this.process;
    this.link = await until(() => {
      if (child.exitCode !== null) throw new Error(`The console ended:\n${output.stderr}`);
      return /The console is at (\S+)\n/.exec(output.stderr)?.[1];
    });
    return this;
  }

  async stop() {
    this.process.child.kill('SIGTERM');
    return this.process.ended;
  }

  stranger() {
    return new Visitor(this.url);
  }

  /** `name` is one of the provider's `PEOPLE`. */
  async signIn(name?: string) {
    const visitor = this.stranger();
    await visitor.open(this.link, name);
    await visitor.call('session');
    return visitor;
  }

  close() {
    this.provider?.close();
  }
}
