import { writeFileSync } from 'node:fs';
import { messageOf, WavelockError } from '../platform/rules/errors.js';

export function save(file: string, text: string): void {
  try {
    writeFileSync(file, text);
  } catch (error) {
    throw new WavelockError('InvalidInput', `${file} cannot be written (${messageOf(error)}). Choose another path.`);
  }
}
