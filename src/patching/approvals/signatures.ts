// A signature is a statement in JSON and its HMAC-SHA-256, each in base64url, joined by a dot.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Config } from '../../platform/config/schema.js';
import { keyFor } from '../../platform/console-secret.js';
import { messageOf } from '../../platform/rules/errors.js';
import { unique } from '../../platform/rules/lists.js';
import type { Act, Person, Signer, Verification } from '../rules/signed.js';

/** A statement of another form must get another purpose, and so another key. */
const PURPOSE = 'wave-signatures-1';
const MAX_NAME_LENGTH = 200;
const MAX_REASON_LENGTH = 300;

type SiteConfig = Pick<Config, 'dir' | 'console' | 'taskQueue' | 'approvals'>;

interface Statement extends Act {
  site: string;
  person: Person;
  reason?: string;
  nonce: string;
}

const siteOf = ({ taskQueue }: SiteConfig, namespace: string): string => `${namespace}/${taskQueue}`;
const macOf = (key: Buffer, body: string): string => createHmac('sha256', key).update(body).digest('base64url');

/** Only for someone whom the provider has vouched for. Throws `InvalidConfig` if there is no secret. */
export function signerFor(config: SiteConfig, namespace: string, { id, name, groups }: Person): Signer {
  if (id === '') throw new Error('A person without an ID cannot be told from any other.');
  const key = keyFor(config, PURPOSE);
  const person: Person = {
    id,
    name: name.replace(/\p{C}/gu, ' ').trim().slice(0, MAX_NAME_LENGTH).trim() || id.slice(0, MAX_NAME_LENGTH),
    // Histories keep the statement, and need not know of a person's other groups.
    groups: unique(config.approvals.map(({ group }) => group)).filter((group) => groups.includes(group)),
  };
  return {
    person,
    sign(act, reason) {
      const statement: Statement = {
        ...act,
        site: siteOf(config, namespace),
        person,
        reason: reason?.slice(0, MAX_REASON_LENGTH),
        nonce: randomBytes(9).toString('base64url'),
      };
      const body = Buffer.from(JSON.stringify(statement)).toString('base64url');
      return `${body}.${macOf(key, body)}`;
    },
  };
}

function mismatch(statement: Statement, site: string, act: Act): string | undefined {
  if (statement.site !== site) return `it was signed for the site ${statement.site}`;
  if (statement.chain !== act.chain) return 'it was signed for another wave, or another attempt of this one';
  if (statement.kind !== act.kind) return 'it was signed for something else';
  if (statement.about === act.about) return undefined;
  return `it was signed for another ${act.kind === 'steer' ? 'decision' : 'plan'}`;
}

/** `signature` may be anything. Nothing in it is read before its MAC has been checked. */
export function verifySignature(config: SiteConfig, namespace: string, signature: string, act: Act): Verification {
  let key: Buffer;
  try {
    key = keyFor(config, PURPOSE);
  } catch (error) {
    return { kind: 'refused', why: `the worker cannot check signatures. ${messageOf(error).replace(/\.$/, '')}` };
  }
  const [body = '', ...rest] = signature.split('.');
  const given = Buffer.from(rest.join('.'));
  const expected = Buffer.from(macOf(key, body));
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
    return { kind: 'refused', why: "it is not the console's, or the console and the worker have different secrets" };
  }
  const statement = JSON.parse(Buffer.from(body, 'base64url').toString()) as Statement;
  const why = mismatch(statement, siteOf(config, namespace), act);
  const { person, reason, nonce } = statement;
  return why === undefined ? { kind: 'verified', person, reason, nonce } : { kind: 'refused', why };
}
