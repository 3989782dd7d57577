// The config's `waves` folder. Anyone who reaches Temporal can name its files, and nothing else that the worker can read.
import { readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { z } from 'zod';
import type { Config } from '../../platform/config/schema.js';
import { readDocument, validate } from '../../platform/files/document.js';
import { name } from '../../platform/files/fields.js';
import { messageOf, WavelockError } from '../../platform/rules/errors.js';
import { some } from '../../platform/rules/text.js';
import type { WaveFileEntry, WaveFileList } from '../rules/wave-files.js';
import { readWaveFile } from './wave-file.js';
import { ticket, type WaveInput, waveSchema } from './wave-schema.js';

/** With the two below, this keeps a list within a payload. */
const MAX_FILES_LISTED = 300;
const MAX_PATH_LENGTH = 250;
const MAX_TEXT_LENGTH = 300;
const WAVE_FILE = /\.(ya?ml|json)$/i;

const requestSchema = z.strictObject({
  file: z.string('must be the name of a file, such as "security.yaml"').min(1).max(MAX_PATH_LENGTH),
  name: name.optional(),
  ticket: ticket.optional(),
});

function folderOf({ waves, file }: Config): string {
  if (waves === undefined) {
    const remedy = 'Add a line such as "waves: waves", or give the whole wave as the input.';
    throw new WavelockError('InvalidConfig', `${file} names no folder of wave files. ${remedy}`);
  }
  try {
    readdirSync(waves);
    return waves;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new WavelockError(
      'InvalidConfig',
      `The worker cannot read the folder ${waves} (${code}). Correct "waves" in ${file}.`,
    );
  }
}

function isBelow(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** A link may lead elsewhere in the folder, as those of a Kubernetes volume do, but not out of it. */
function isFileOf(folder: string, path: string): boolean {
  const isHidden = relative(folder, path)
    .split(sep)
    .some((part) => part.startsWith('.'));
  try {
    return !isHidden && isBelow(realpathSync(folder), realpathSync(path)) && statSync(path).isFile();
  } catch {
    return false;
  }
}

/** It enters no linked folder, which could lead in a circle. */
function namesIn(folder: string, below = ''): string[] {
  let entries;
  try {
    entries = readdirSync(join(folder, below), { withFileTypes: true });
  } catch {
    // Such as a volume's lost+found.
    return [];
  }
  return entries.flatMap((entry) => {
    const file = below + entry.name;
    if (entry.name.startsWith('.') || file.length > MAX_PATH_LENGTH) return [];
    if (entry.isDirectory()) return namesIn(folder, `${file}/`);
    return WAVE_FILE.test(file) && isFileOf(folder, join(folder, file)) ? file : [];
  });
}

/** Whatever is wrong, the answer is the same, so that it does not tell what exists outside. */
function pathOfWave(folder: string, file: string): string {
  const path = join(folder, file);
  if (!isAbsolute(file) && WAVE_FILE.test(file) && isFileOf(folder, path)) return path;
  const names = some(namesIn(folder).sort(), { shown: 20 }) || 'none';
  throw new WavelockError('NotFound', `${JSON.stringify(file)} is no file of the waves folder, which has: ${names}.`);
}

function requireListInside(folder: string, file: string, list: string): void {
  if (isFileOf(folder, list)) return;
  throw new WavelockError(
    'InvalidInput',
    `${file}: its hostsFrom is no file of the waves folder. Put the list in that folder, and not as a link out of it.`,
  );
}

/** Checks a `WaveFileRequest`, and gives the wave as the file has it now. */
export function readFolderWave(config: Config, request: unknown): WaveInput {
  const { file, ...given } = validate(requestSchema, request, { label: 'The input with "file"', type: 'InvalidInput' });
  const folder = folderOf(config);
  const wave = readWaveFile(pathOfWave(folder, file), (list) => requireListInside(folder, file, list));
  return { ...wave, name: given.name ?? wave.name, ticket: given.ticket ?? wave.ticket };
}

const shortened = (text: string): string =>
  text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;

function entryOf(folder: string, file: string): WaveFileEntry {
  try {
    const path = join(folder, file);
    const { name, ticket, hosts = [], hostsFrom, patches } = readDocument(path, waveSchema, 'InvalidInput').value;
    if (hostsFrom !== undefined) requireListInside(folder, file, resolve(dirname(path), hostsFrom));
    return {
      file,
      name,
      ticket,
      hosts: shortened(some(hostsFrom === undefined ? hosts : [`those in ${hostsFrom}`, ...hosts])),
      patches: shortened(some(patches.map((it) => (typeof it === 'string' ? it : it.patch)))),
    };
  } catch (error) {
    return { file, error: shortened(messageOf(error).replaceAll(folder + sep, '')) };
  }
}

export function listFolderWaves(config: Config): WaveFileList {
  if (config.waves === undefined) return { configured: false, files: [], more: 0 };
  const folder = folderOf(config);
  const names = namesIn(folder).sort();
  const files = names.slice(0, MAX_FILES_LISTED).map((file) => entryOf(folder, file));
  return { configured: true, files, more: names.length - files.length };
}
