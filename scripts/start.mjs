// `npm start` runs the practice; `npm start -- ARGS` runs any command.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { handOver, root, setUp } from './setup.mjs';

const args = process.argv.slice(2);
setUp();
const { CLI, PRACTICE_CONFIG, practiceEnv, practise } = await import('./practice.mjs');

if (args.length === 0) {
  await practise();
} else {
  // npm has moved to the package's folder, but paths on the command line are the user's.
  const cwd = process.env.INIT_CWD ?? root;
  const hasOwnConfig =
    args[0] === 'init' || args.some((arg) => /^(-c|--config)/.test(arg)) || existsSync(join(cwd, 'wavelock.yaml'));
  if (hasOwnConfig || !existsSync(PRACTICE_CONFIG)) handOver([CLI, ...args], { cwd });
  console.error('There is no wavelock.yaml here, so this uses the practice hosts.');
  handOver([CLI, '-c', PRACTICE_CONFIG, ...args], { cwd, env: practiceEnv() });
}
