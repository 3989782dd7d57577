// Compiles src/ to dist/, copies the remote scripts and page assets, and bundles the CLI, the console's
// pages and the workflows.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const path = (relative) => fileURLToPath(new URL(`../${relative}`, import.meta.url));
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');

/** These have no source of the same name. The other files that the build makes up are removed and made again. */
const KEPT = ['.tsbuildinfo', 'workflow-bundle.js'];

/** tsc never deletes, so what it made of a file that has since moved would be packed with the rest. */
function removeLeftovers() {
  for (const file of readdirSync(path('dist'), { recursive: true })) {
    const sources = [file, file.replace(/\.(js|d\.ts)$/, '.ts')];
    if (KEPT.includes(file) || sources.some((source) => existsSync(join(path('src'), source)))) continue;
    rmSync(join(path('dist'), file), { recursive: true, force: true });
  }
}

try {
  // Types are checked by `npm run typecheck`; skipping that here keeps `npm start` quick.
  execFileSync(process.execPath, [tsc, '--project', path('tsconfig.json'), '--noCheck'], { stdio: 'inherit' });
} catch {
  process.exit(1);
}
removeLeftovers();
// Only the bundle of the pages is of use.
rmSync(path('dist/console/ui'), { recursive: true, force: true });
const isAsset = (file) => !file.endsWith('.ts') && file !== path('src/console/ui');
cpSync(path('src'), path('dist'), { recursive: true, filter: isAsset });
chmodSync(path('dist/cli/main.js'), 0o755);
await import('./bundle-cli.mjs');
await import('./bundle-console.mjs');
await import('./schemas.mjs');

// Every workflow would load its own copy of each module. The rules keep no state, so all can share one.
const { build } = await import('esbuild');
const { metafile } = await build({
  entryPoints: [path('dist/workflows/index.js')],
  absWorkingDir: path(''),
  bundle: true,
  packages: 'external',
  write: false,
  metafile: true,
});
const rules = Object.keys(metafile.inputs).filter((file) => /^dist\/[^/]+\/rules\//.test(file));

const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
const { code } = await bundleWorkflowCode({
  workflowsPath: path('dist/workflows/index.js'),
  workflowInterceptorModules: [path('dist/workflows/steady-clock.js'), path('dist/workflows/summaries.js')],
  preloadModules: rules.map(path),
  logger: new DefaultLogger('WARN'),
});
writeFileSync(path('dist/workflow-bundle.js'), code);
