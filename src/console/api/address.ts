// Where the console listens, and the links that lead to it.
import { type ConsoleConfig, configConsole } from '../../platform/config/console.js';
import type { Config } from '../../platform/config/schema.js';
import { keyFor } from '../../platform/console-secret.js';
import { validate } from '../../platform/files/document.js';

export const LINK_PATH = '/auth/link';
export const CALLBACK_PATH = '/auth/callback';

/** `listen` outranks the config's. */
export function settingsOf(config: Config, listen?: string): ConsoleConfig {
  const given = validate(configConsole, { listen }, { label: 'The console', type: 'InvalidInput' });
  return { ...given, ...config.console, ...(listen !== undefined && { listen: given.listen }) };
}

/** The console's address, as browsers know it. */
export const urlOf = ({ url, listen }: ConsoleConfig): URL =>
  new URL(url ?? `http://${listen.replace(/^(0\.0\.0\.0|\[::\])/, '127.0.0.1')}`);

/** It is derived from the secret, so a link that leaks gives away no key for signing. */
export const linkKeyOf = (config: Config): string => keyFor(config, 'console link').toString('base64url');

/** What a person opens. Without `oidc`, it is a secret. */
export function entranceOf(config: Config, url: URL): string {
  return config.console?.oidc ? url.href : `${url.origin}${LINK_PATH}?key=${linkKeyOf(config)}`;
}
