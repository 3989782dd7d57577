// The sign-in with a provider: the code flow, with PKCE.
import * as openid from 'openid-client';
import type { ConsoleConfig } from '../../platform/config/console.js';
import { httpFetch, whyNoReply } from '../../platform/http.js';
import { messageOf, WavelockError } from '../../platform/rules/errors.js';
import type { Person } from './people.js';
import { Refusal } from './problems.js';
import { SharedReads } from './shared-reads.js';

const TIMEOUT_SECONDS = 10;
const METADATA_KEPT_MS = 600_000;
const MAX_NAME_LENGTH = 200;

type Settings = NonNullable<ConsoleConfig['oidc']>;
type Claims = Readonly<Record<string, unknown>> & { sub: string };

/** What the browser keeps while it is at the provider. */
export interface Flow {
  state: string;
  nonce: string;
  verifier: string;
}

function clientSecretOf({ clientSecretEnv }: Settings): string | undefined {
  const secret = clientSecretEnv && process.env[clientSecretEnv];
  if (secret || clientSecretEnv === undefined) return secret;
  const remedy = 'Set it where the console runs.';
  throw new WavelockError(
    'InvalidConfig',
    `console.oidc.clientSecretEnv names ${clientSecretEnv}, which is not set. ${remedy}`,
  );
}

/** Some providers let people choose their own user name, so an address that they have verified comes first. */
function nameIn({ email, email_verified: isVerified, preferred_username: userName }: Claims): string | undefined {
  return [isVerified === true && email, userName].find(
    (it): it is string => typeof it === 'string' && it.trim() !== '',
  );
}

function asOneLine(name: string): string {
  return name
    .replace(/[\p{Cc}\p{Cf}]/gu, '\ufffd')
    .trim()
    .slice(0, MAX_NAME_LENGTH);
}

function causeOf(error: unknown): string {
  if (error instanceof openid.WWWAuthenticateChallengeError || error instanceof openid.ResponseBodyError) {
    const code = 'error' in error ? error.error : error.cause[0]?.parameters.error;
    if (code === 'invalid_client')
      return 'it refuses the console. Check console.oidc.clientId and the secret in clientSecretEnv';
  }
  if (error instanceof openid.AuthorizationResponseError || error instanceof openid.ResponseBodyError) {
    return error.error_description ?? error.error;
  }
  return error instanceof TypeError && error.cause ? whyNoReply(error) : messageOf(error);
}

export class Provider {
  private readonly secret: string | undefined;
  private readonly metadata = new SharedReads<openid.Configuration>();

  /** It is first asked at a sign-in, so the console starts while the provider is down. */
  constructor(
    private readonly settings: Settings,
    private readonly callback: URL,
  ) {
    this.secret = clientSecretOf(settings);
  }

  discover(): Promise<openid.Configuration> {
    const { issuer, clientId } = this.settings;
    const authentication = this.secret === undefined ? openid.None() : openid.ClientSecretBasic(this.secret);
    // The config allows plain HTTP only on loopback.
    const plain = new URL(issuer).protocol === 'http:' ? [openid.allowInsecureRequests] : [];
    const options: openid.DiscoveryRequestOptions = {
      execute: [...plain, openid.enableNonRepudiationChecks],
      timeout: TIMEOUT_SECONDS,
      [openid.customFetch]: (url, init) => httpFetch(url, init as RequestInit),
    };
    return this.metadata.get(issuer, { ms: METADATA_KEPT_MS }, () =>
      openid.discovery(new URL(issuer), clientId, undefined, authentication, options).catch((error: unknown) => {
        const remedy = 'Check that it runs, and console.oidc.issuer.';
        throw new Refusal('Failed', `The provider at ${issuer} cannot be used (${causeOf(error)}). ${remedy}`, 502);
      }),
    );
  }

  async begin(): Promise<{ flow: Flow; url: URL }> {
    const provider = await this.discover();
    const flow = {
      state: openid.randomState(),
      nonce: openid.randomNonce(),
      verifier: openid.randomPKCECodeVerifier(),
    };
    // `groups` is no standard scope, and a provider may refuse one that it does not know.
    const hasGroupsScope = provider.serverMetadata().scopes_supported?.includes('groups');
    const url = openid.buildAuthorizationUrl(provider, {
      redirect_uri: this.callback.href,
      scope: `openid profile email${hasGroupsScope ? ' groups' : ''}`,
      state: flow.state,
      nonce: flow.nonce,
      code_challenge: await openid.calculatePKCECodeChallenge(flow.verifier),
      code_challenge_method: 'S256',
    });
    return { flow, url };
  }

  /** `query` is what the provider sent the browser back with. */
  async finish(query: string, flow: Flow): Promise<Person> {
    const provider = await this.discover();
    const claims = await this.claimsOf(provider, query, flow).catch((error: unknown) => {
      throw new Refusal('SignedOut', `The provider did not sign you in: ${causeOf(error)}.`);
    });
    const [{ sub }] = claims;
    const groups = [claims.find((it) => it.groups !== undefined)?.groups].flat().filter((it) => typeof it === 'string');
    return { id: sub, name: asOneLine(claims.map(nameIn).find(Boolean) ?? sub), groups, issuer: this.settings.issuer };
  }

  /** Those of the ID token, and then of userinfo, since some providers give the groups or a name only when asked. */
  private async claimsOf(provider: openid.Configuration, query: string, flow: Flow): Promise<[Claims, ...Claims[]]> {
    const checks = { expectedState: flow.state, expectedNonce: flow.nonce, pkceCodeVerifier: flow.verifier };
    const tokens = await openid.authorizationCodeGrant(provider, new URL(query, this.callback), checks);
    const inToken = tokens.claims() as Claims;
    const isComplete = inToken.groups !== undefined && nameIn(inToken) !== undefined;
    if (isComplete || !provider.serverMetadata().userinfo_endpoint) return [inToken];
    try {
      return [inToken, await openid.fetchUserInfo(provider, tokens.access_token, inToken.sub)];
    } catch (error) {
      // For want of a name alone, nobody is turned away.
      if (inToken.groups === undefined) throw error;
      return [inToken];
    }
  }
}
