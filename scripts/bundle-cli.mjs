// Writes the script and the bytecode that src/cli/bundle.ts loads, and the licences of the libraries in them.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { build } from 'esbuild';
import { BYTECODE_FILE, loadBundle, SCRIPT_FILE } from '../dist/cli/bundle.js';
import { root } from './setup.mjs';

const dist = join(root, 'dist');

/** Modules find scripts and templates relative to their own place in dist/. */
const keepPlaces = {
  name: 'keep-places',
  setup({ onLoad }) {
    onLoad({ filter: /\.js$/ }, ({ path }) => {
      if (!path.startsWith(dist + sep)) return undefined;
      const url = `new URL(${JSON.stringify(relative(dist, path).replaceAll(sep, '/'))}, distUrl).href`;
      return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', url) };
    });
  },
};

// V8 would take the last build's bytecode for any script of the same length.
rmSync(BYTECODE_FILE, { force: true });
const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: [join(dist, 'cli/program.js')],
  outfile: SCRIPT_FILE,
  bundle: true,
  platform: 'node',
  format: 'iife',
  globalName: 'program',
  banner: { js: '(function (require, distUrl) {' },
  footer: { js: 'return program; })' },
  // write-file-atomic hashes this into the names of its temporary files.
  define: { __filename: '"wavelock"' },
  // Its main file is UMD, whose calls of require esbuild cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  external: ['../worker.js'],
  plugins: [keepPlaces],
  minifyWhitespace: true,
  legalComments: 'none',
  metafile: true,
});

const libraries = Object.keys(metafile.inputs).flatMap(
  (file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
);
const notices = [...new Set(libraries)].sort().map((folder) => {
  const read = (file) => readFileSync(join(root, folder, file), 'utf8');
  const { name, version, license } = JSON.parse(read('package.json'));
  const texts = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`${name} ${version} (${license})`, ...texts.map(read)].join('\n\n');
});
writeFileSync(join(dist, 'cli/bundle.licenses.txt'), notices.join(`\n${'-'.repeat(80)}\n`));

const { script, program } = loadBundle();
await program.warmUp();
writeFileSync(BYTECODE_FILE, script.createCachedData());
