#!/usr/bin/env node
import { loadBundle } from './bundle.js';

// The worker needs the SDK's native code and threads, which the bundle lacks. The plain modules run every command just
// as well, and give stack traces that name their files.
const plain = process.env.WAVELOCK_DEBUG || process.argv.some((word) => word === 'up' || word === 'worker');
const { main } = plain ? await import('./program.js') : loadBundle().program;
await main();
