// A real OIDC provider on loopback. Its page asks only for a name, and loads nothing from elsewhere.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import { freePort } from './project.js';

/** By name, their groups. */
export const PEOPLE = {
  viewer: ['staff'],
  operator: ['sre'],
  approver: ['change-board'],
  approver2: ['change-board'],
  /** An operator on the change board. */
  lead: ['sre', 'change-board'],
  outsider: ['sales'],
};
export const CLIENT_SECRET = 'the secret of the test client';

const LOGIN_PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>Name <input name="login"></label> <button>Sign in</button></form>`;

export interface ProviderOptions {
  /** Gives the groups in the ID token, and has no userinfo. */
  inToken?: boolean;
  /** The client has no secret. */
  isPublic?: boolean;
}

export async function startProvider(consoleUrl: string, { inToken = false, isPublic = false }: ProviderOptions = {}) {
  const port = await freePort();
  const issuer = `http://127.0.0.1:${port}`;
  /** A test may add to these, and change them. A claim here outranks the usual one. */
  const claims: Record<string, object> = Object.fromEntries(
    Object.entries(PEOPLE).map(([name, groups]) => [name, { groups }]),
  );
  const client = isPublic ? { token_endpoint_auth_method: 'none' as const } : { client_secret: CLIENT_SECRET };
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'wavelock', redirect_uris: [`${consoleUrl}/auth/callback`], ...client }],
    claims: {
      openid: ['sub'],
      profile: ['preferred_username'],
      email: ['email', 'email_verified'],
      groups: ['groups'],
    },
    conformIdTokenClaims: !inToken,
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false }, userinfo: { enabled: !inToken } },
    findAccount: (_, id) => {
      const name = id.replace('id-of-', '');
      return { accountId: id, claims: () => ({ sub: id, preferred_username: name, ...claims[name] }) };
    },
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['the key of the test provider'] },
    ttl: { AccessToken: 600, IdToken: 600, Grant: 3600, Interaction: 600, Session: 3600 },
  });
  let addedToToken = {};
  const { issue } = provider.IdToken.prototype;
  provider.IdToken.prototype.issue = function (options) {
    for (const [claim, value] of Object.entries(addedToToken)) this.set(claim, value);
    return issue.call(this, options);
  };
  const answer = provider.callback();
  const server = createServer(async (request, response) => {
    if (!request.url!.startsWith('/interaction/')) return answer(request, response);
    if (request.method === 'GET') return response.setHeader('content-type', 'text/html').end(LOGIN_PAGE);
    const name = new URLSearchParams(await text(request)).get('login')!;
    if (!claims[name]) {
      const refusal = { error: 'access_denied', error_description: `${name} has no account` };
      return provider.interactionFinished(request, response, refusal);
    }
    const accountId = `id-of-${name}`;
    const grant = new provider.Grant({ accountId, clientId: 'wavelock' });
    grant.addOIDCScope('openid profile email groups');
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    claims,
    /** To each ID token from now on, whatever userinfo says. */
    addToToken: (added: object) => void (addedToToken = added),
    /** The config's `console.oidc`. */
    settings: {
      issuer,
      clientId: 'wavelock',
      ...(!isPublic && { clientSecretEnv: 'OIDC_SECRET' }),
      viewers: ['staff'],
      operators: ['sre'],
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
