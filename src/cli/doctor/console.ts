import { existsSync } from 'node:fs';
import { CALLBACK_PATH, settingsOf, urlOf } from '../../console/api/address.js';
import { Provider } from '../../console/api/oidc.js';
import { type ConsoleConfig, isLoopback } from '../../platform/config/console.js';
import type { Config } from '../../platform/config/schema.js';
import { keyFor, secretFile } from '../../platform/console-secret.js';
import { httpFetch, whyNoReply } from '../../platform/http.js';
import { attempt, type Check, passed, warning } from './check.js';

const NAME = 'console';
const ANSWER_WITHIN_MS = 5000;

function checkAddress({ listen, url: given }: ConsoleConfig, url: URL): Check[] {
  if (isLoopback(new URL(`http://${listen}`).hostname) && isLoopback(url.hostname)) return [];
  if (given === undefined)
    return [warning(NAME, `It answers only as ${url.host}. Set console.url to the address that people use.`)];
  if (url.protocol === 'https:' || isLoopback(url.hostname)) return [];
  return [
    warning(
      NAME,
      `Sign-ins cross the network in the clear. Put a proxy with TLS before it, and use https in console.url.`,
    ),
  ];
}

async function checkProvider(
  { approvals }: Config,
  oidc: NonNullable<ConsoleConfig['oidc']>,
  url: URL,
): Promise<Check[]> {
  const callback = new URL(CALLBACK_PATH, url);
  await new Provider(oidc, callback).discover();
  const found = passed(NAME, `${oidc.issuer} answers. It must allow the redirect ${callback.href}`);
  if (oidc.viewers.length + oidc.operators.length + approvals.length > 0) return [found];
  return [found, warning(NAME, 'Nobody can sign in. Name groups under console.oidc.viewers or operators.')];
}

async function checkRunning(url: URL): Promise<Check> {
  const asking = httpFetch(new URL('/health', url), {
    redirect: 'manual',
    signal: AbortSignal.timeout(ANSWER_WITHIN_MS),
  });
  const why = await asking.then(({ ok, status }) => (ok ? undefined : `HTTP ${status}`), whyNoReply);
  if (why === undefined) return passed(NAME, `It answers at ${url.href}`);
  return warning(NAME, `It does not answer at ${url.href} from here (${why}). Run "wavelock console".`);
}

/** It reads this machine's environment, as if the console ran here. */
export async function checkConsole(config: Config): Promise<Check[]> {
  const settings = settingsOf(config);
  const { oidc, secretEnv } = settings;
  const url = urlOf(settings);
  const secret = await attempt(NAME, () => {
    // The console makes the file when it first starts.
    if (secretEnv || existsSync(secretFile(config))) keyFor(config, 'doctor');
    return [];
  });
  const provider = oidc ? await attempt(NAME, () => checkProvider(config, oidc, url)) : [];
  return [...secret, ...checkAddress(settings, url), ...provider, await checkRunning(url)];
}
