// The secret that the console signs with, and that workers verify with.
import { hkdfSync, randomBytes } from 'node:crypto';
import { linkSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stateDir } from './config/load.js';
import type { Config } from './config/schema.js';
import { messageOf, WavelockError } from './rules/errors.js';
import { makeStateDir } from './temporal/embedded/instance.js';

/** Signatures are in histories, where anyone who reads them could try guesses at a short one. */
const MIN_LENGTH = 32;
const KEY_BYTES = 32;

type Place = Pick<Config, 'dir' | 'console'>;

export const secretFile = (place: Pick<Config, 'dir'>): string => join(stateDir(place), 'console-secret');

function refuse(message: string): never {
  throw new WavelockError('InvalidConfig', message);
}

function fromVariable(name: string): string {
  const secret = process.env[name]?.trim() ?? '';
  if (secret.length >= MIN_LENGTH) return secret;
  const fault = secret === '' ? 'is not set' : `holds fewer than ${MIN_LENGTH} characters`;
  const remedy = 'Give the console and every worker the same value, such as one from "openssl rand -hex 32".';
  refuse(`console.secretEnv names ${name}, which ${fault}. ${remedy}`);
}

function fromFile(file: string): string {
  const stat = statSync(file, { throwIfNoEntry: false });
  if (!stat) {
    refuse(`There is no ${file}. The console makes it. If that runs elsewhere, set console.secretEnv for both.`);
  }
  if (process.platform !== 'win32' && (stat.mode & 0o077) !== 0) {
    refuse(`Other users have access to ${file}. Delete it, and restart the console, which makes a new one.`);
  }
  let secret: string;
  try {
    secret = readFileSync(file, 'utf8').trim();
  } catch (error) {
    refuse(`${messageOf(error)}. Run the console and the worker as one user, or set console.secretEnv for both.`);
  }
  if (secret.length < MIN_LENGTH) refuse(`${file} is damaged. Delete it, and restart the console.`);
  return secret;
}

/** A link appears whole and replaces nothing, so two consoles that start at once end up with one secret. */
function createFile(place: Place): void {
  const file = secretFile(place);
  const draft = `${file}.${randomBytes(6).toString('hex')}`;
  try {
    // With its .gitignore, since the config's folder is often a checkout.
    makeStateDir(place);
    writeFileSync(draft, `${randomBytes(KEY_BYTES).toString('hex')}\n`, { mode: 0o600, flag: 'wx', flush: true });
    linkSync(draft, file);
  } catch (error) {
    if (!statSync(file, { throwIfNoEntry: false })) {
      refuse(`${file} cannot be made: ${messageOf(error)}. Mend that, or set console.secretEnv.`);
    }
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Only the console does this. A worker that made a secret of its own would hide that it lacks the console's. */
export function ensureSecret(place: Place): void {
  if (!place.console?.secretEnv && !statSync(secretFile(place), { throwIfNoEntry: false })) createFile(place);
  readSecret(place);
}

function readSecret(place: Place): string {
  const variable = place.console?.secretEnv;
  return variable ? fromVariable(variable) : fromFile(secretFile(place));
}

/** Each purpose has a key of its own, so nothing that was signed for one passes for another. */
export function keyFor(place: Place, purpose: string): Buffer {
  return Buffer.from(hkdfSync('sha256', readSecret(place), 'wavelock', purpose, KEY_BYTES));
}
