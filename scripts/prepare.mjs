// npm runs this after installing in a clone, before packing one, and for an install from a git URL.
import { existsSync } from 'node:fs';
import { setUp } from './setup.mjs';

// npm passes --global on to the install that prepares a git clone, which then links that temporary clone globally.
if (process.env.npm_config_global === 'true' && process.env._PACOTE_NO_PREPARE_) {
  console.error('npm cannot build a global package from a git URL. Run: npm install --global "./$(npm pack URL)"');
  process.exit(1);
}

if (existsSync(new URL('../node_modules/typescript', import.meta.url))) {
  await import('./build.mjs');
} else {
  // These were meant for the command that called us, and not for the install of the build's own tools.
  for (const flag of ['global', 'prefix', 'location', 'dry_run']) delete process.env[`npm_config_${flag}`];
  setUp();
}
