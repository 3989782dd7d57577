// zod and yaml come as many small modules, and loading those took a third of an offline command's time.
// So dist/ imports each from one file.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import { buildSync } from 'esbuild';
import { root } from './setup.mjs';

const LIBRARIES = ['zod', 'yaml'];
const dist = join(root, 'dist');

for (const library of LIBRARIES) {
  buildSync({
    stdin: { contents: `export * from '${library}';`, resolveDir: root },
    banner: { js: `/*\n${readFileSync(join(root, 'node_modules', library, 'LICENSE'), 'utf8')}*/` },
    outfile: join(dist, 'vendor', `${library}.js`),
    bundle: true,
    minify: true,
    format: 'esm',
    // This picks yaml's ES modules; the ones it offers to Node are CommonJS, whose names `export *` cannot see.
    platform: 'neutral',
  });
}

const imports = new RegExp(`^(import .* from )'(${LIBRARIES.join('|')})';$`, 'gm');
for (const name of readdirSync(dist, { recursive: true }).filter((it) => it.endsWith('.js'))) {
  const file = join(dist, name);
  const code = readFileSync(file, 'utf8');
  const vendor = posix.relative(posix.dirname(name.replaceAll(sep, '/')), 'vendor') || '.';
  const linked = code.replace(imports, `$1'./${vendor}/$2.js';`);
  if (linked !== code) writeFileSync(file, linked);
}
