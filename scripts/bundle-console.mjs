// Joins the console's pages and their libraries into the few files that its server hands to browsers.
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { licensesOf } from './licenses.mjs';
import { root } from './setup.mjs';

const source = join(root, 'src/console/ui');
const target = join(root, 'dist/console/public');

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: ['main.tsx', 'console.css'].map((file) => ({ in: join(source, file), out: 'console' })),
  outdir: join(target, 'assets'),
  bundle: true,
  format: 'esm',
  minify: true,
  legalComments: 'none',
  metafile: true,
});
cpSync(join(source, 'index.html'), join(target, 'index.html'));
cpSync(join(source, 'icon.svg'), join(target, 'assets/icon.svg'));
writeFileSync(join(target, 'assets/licenses.txt'), licensesOf(metafile));
