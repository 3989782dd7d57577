// Deploy commands get the worker's credentials, and some print them.
import type { Config } from '../config/schema.js';

const SECRET_NAME = /TOKEN|SECRET|PASSW|CREDENTIAL|WEBHOOK|(^|_)(KEY|APIKEY|AUTH|PASS|PAT|DSN)(_|$)/i;
/** A shorter value, such as `true`, would blot out ordinary words. */
const MIN_SECRET_LENGTH = 8;
const MARK = '[redacted]';

export const secretNamesOf = ({ notify }: Config): string[] => notify.map(({ urlEnv }) => urlEnv);

/** Hides the values of variables that are named like secrets or listed in `secretNames`, and credentials by their form. */
export function redact(text: string, secretNames: readonly string[], env = process.env): string {
  const secrets = Object.entries(env)
    .filter(([name]) => SECRET_NAME.test(name) || secretNames.includes(name))
    .flatMap(([, value = '']) => value.split('\n').map((line) => line.trim()))
    .filter((value) => value.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length);
  return secrets
    .reduce((rest, secret) => rest.replaceAll(secret, MARK), text)
    .replace(/:\/\/[^\s/@]+@/g, `://${MARK}@`)
    .replace(/\b(Bearer|Authorization: (?:Basic|token)) [\w.~+/=-]{8,}/gi, `$1 ${MARK}`);
}
