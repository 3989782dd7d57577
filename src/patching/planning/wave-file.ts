import { basename, dirname, resolve } from 'node:path';
import { readCollection } from '../../hosts/inventory/index.js';
import { readDocument } from '../../platform/files/document.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { LIMITS } from '../rules/wave.js';
import { type WaveInput, waveSchema } from './wave-schema.js';

export function requireSmall(input: unknown, label: string): void {
  if (Buffer.byteLength(JSON.stringify(input) ?? '') <= LIMITS.inputKB * 1024) return;
  const remedy = 'Name groups instead of single hosts, or split the wave.';
  throw new WavelockError('InvalidInput', `${label} is larger than the limit of ${LIMITS.inputKB} KB. ${remedy}`);
}

/**
 * Gives the input of the `wave` workflow. The worker may not have the file `hostsFrom`, so its names join `hosts`.
 * `vetList` gets that file's path before it is read, and may throw.
 */
export function readWaveFile(file: string, vetList?: (path: string) => void): WaveInput {
  const { raw, value } = readDocument(file, waveSchema, 'InvalidInput');
  const { hostsFrom, ...input } = raw;
  if (hostsFrom !== undefined) {
    const list = resolve(dirname(file), hostsFrom);
    vetList?.(list);
    const names = readCollection(list);
    input.hosts = [...(value.hosts ?? []), ...names];
    input.collection = { name: basename(hostsFrom), size: names.length };
  }
  requireSmall(input, file);
  return input;
}
