// node scripts/harness.mjs FILE [arguments] runs that file's `main`. Node 20 reads no TypeScript, so it is loaded as
// the tests are.
import { root, setUp } from './setup.mjs';

setUp();
const { findTemporal } = await import('../dist/platform/temporal/embedded/binary.js');
process.env.WAVELOCK_TEMPORAL_BIN = await findTemporal(console.error);

const { createViteServer } = await import('vitest/node');
const server = { middlewareMode: true, ws: false, watch: null };
const vite = await createViteServer({ root, configFile: false, server, optimizeDeps: { noDiscovery: true } });
const [file, ...args] = process.argv.slice(2);
const { main } = await vite.ssrLoadModule(`/${file}`);
await vite.close();
process.exit(await main(args));
