// Finding and compiling some 300 modules is half of what a command costs. So the build joins the CLI and its libraries
// into one script, and stores V8's bytecode beside it. Another version of Node ignores that, and compiles the script.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import type * as Program from './program.js';

export const SCRIPT_FILE = fileURLToPath(new URL('bundle.script', import.meta.url));
export const BYTECODE_FILE = fileURLToPath(new URL('bundle.bytecode', import.meta.url));

/** What the script evaluates to. */
type Factory = (require: NodeJS.Require, distUrl: URL) => typeof Program;

export function loadBundle(): { script: Script; program: typeof Program } {
  const cachedData = existsSync(BYTECODE_FILE) ? readFileSync(BYTECODE_FILE) : undefined;
  const script = new Script(readFileSync(SCRIPT_FILE, 'utf8'), { filename: SCRIPT_FILE, cachedData });
  const factory = script.runInThisContext() as Factory;
  return { script, program: factory(createRequire(import.meta.url), new URL('..', import.meta.url)) };
}
