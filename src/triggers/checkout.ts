import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The nearest folder, from `dir` upwards, that holds one of these names, and that name's path. */
export function findUp(dir: string, ...names: string[]): string | undefined {
  const found = names.map((name) => join(dir, name)).find((path) => existsSync(path));
  return found ?? (dirname(dir) === dir ? undefined : findUp(dirname(dir), ...names));
}

/** The top of the git checkout that a folder is in. */
export function checkoutOf(dir: string): string | undefined {
  const git = findUp(dir, '.git');
  return git && dirname(git);
}
