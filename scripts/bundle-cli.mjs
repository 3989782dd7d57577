// Joins the CLI and its libraries into a few files in dist/bundle, and writes the libraries' licences beside them.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { build } from 'esbuild';
import { licensesOf } from './licenses.mjs';
import { root } from './setup.mjs';

const dist = join(root, 'dist');
const outdir = join(dist, 'bundle');

/** Modules find scripts and templates relative to their own place in dist/. */
const keepPlaces = {
  name: 'keep-places',
  setup({ onLoad }) {
    onLoad({ filter: /\.js$/ }, ({ path }) => {
      if (!path.startsWith(dist + sep)) return undefined;
      const url = `new URL(${JSON.stringify(relative(outdir, path).replaceAll(sep, '/'))}, import.meta.url).href`;
      return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', url) };
    });
  },
};

/** Half of zod is its messages in other languages, which every command that reads a config would have to parse. */
const englishOnly = {
  name: 'english-only',
  setup({ onLoad }) {
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "export { default as en } from './en.js';" }));
  },
};

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: [join(dist, 'cli/program.js')],
  outdir,
  bundle: true,
  platform: 'node',
  format: 'esm',
  // A command loads only the files that it needs.
  splitting: true,
  // CommonJS libraries ask for Node's own modules with require.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  // write-file-atomic hashes this into the names of its temporary files.
  define: { __filename: '"wavelock"' },
  // Its main file is UMD, whose calls of require esbuild cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  external: ['../worker.js'],
  plugins: [keepPlaces, englishOnly],
  minifyWhitespace: true,
  legalComments: 'none',
  metafile: true,
});

writeFileSync(join(outdir, 'licenses.txt'), licensesOf(metafile));
