// Takes secrets out of text before it is shown or stored: by their values here, and by their forms in secret-forms.ts.
import type { Config } from './config/schema.js';

const SECRET_NAME = /TOKEN|SECRET|PASSW|CREDENTIAL|WEBHOOK|(^|_)(KEY|APIKEY|AUTH|PASS|PAT|DSN)(_|$)/i;
/** A shorter value, such as `true`, would blot out ordinary words. */
const MIN_SECRET_LENGTH = 8;

/** Stands for a secret in what a deploy says. */
export const REDACTED = '[redacted]';
/** Stands for a secret in a trigger, and in what a host says. */
export const STARS = '***';

export interface Redaction {
  /** An exact value, or a pattern with the `g` flag. */
  find: string | RegExp;
  /** As for `String.replaceAll`. */
  show: string | ((found: string) => string);
}

/** Applies the redactions in their order, each to what the last one left. */
export function redact(text: string, redactions: readonly Redaction[]): string {
  // The two branches are alike because TypeScript needs one for each form of replaceAll.
  return redactions.reduce(
    (rest, { find, show }) => (typeof show === 'string' ? rest.replaceAll(find, show) : rest.replaceAll(find, show)),
    text,
  );
}

/** Hides one value, however short it is. */
export const knownSecret = (value: string | undefined, show: string): Redaction[] =>
  value ? [{ find: value, show }] : [];

export function secretNamesOf({ notify, database, console }: Config): string[] {
  const urls = [...notify, database].map((it) => it?.urlEnv);
  return [...urls, console?.secretEnv, console?.oidc?.clientSecretEnv].filter((name) => name !== undefined);
}

/**
 * Hides the values of this process's variables that are named like secrets or listed in `secretNames`. The longest goes
 * first, since it may hold a shorter one.
 */
export function ownSecrets(show: string, secretNames: readonly string[] = []): Redaction[] {
  return Object.entries(process.env)
    .filter(([name]) => SECRET_NAME.test(name) || secretNames.includes(name))
    .flatMap(([, value = '']) => value.split('\n').map((line) => line.trim()))
    .filter((value) => value.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length)
    .map((find) => ({ find, show }));
}
