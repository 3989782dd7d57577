import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The path of this name in the nearest folder that has it, from `dir` upwards. */
export function findUp(dir: string, name: string): string | undefined {
  if (existsSync(join(dir, name))) return join(dir, name);
  return dirname(dir) === dir ? undefined : findUp(dirname(dir), name);
}

/** The top of the git checkout that a folder is in. */
export function checkoutOf(dir: string): string | undefined {
  const git = findUp(dir, '.git');
  return git && dirname(git);
}
