// node apt-folder-worker.mjs FOLDER: the built worker, for which every host is that folder of apt-folder.ts.
import { ScriptHostClient } from '../../dist/hosts/client.js';
import { converse } from '../../dist/hosts/exchange.js';
import { REAL_HOST } from '../../dist/hosts/linux/program.js';
import { shellExchange } from '../../dist/hosts/linux/system.js';
import { loadConfig } from '../../dist/platform/config/load.js';
import { clusterOf } from '../../dist/platform/temporal/cluster.js';
import { startWorker } from '../../dist/worker.js';

const kind = { ...REAL_HOST, files: [...REAL_HOST.files, '../../../test/support/apt-folder.sh'] };
const host = { kind, sudo: false, values: { folder: process.argv[2], kernel: '6.1.0-18-amd64' } };
const channel = (operation, waits) =>
  converse('sh', ['-s'], shellExchange(host, operation, waits), { greetWithinMs: 60_000 });
const pool = { open: ({ key }, options) => new ScriptHostClient(key, channel, options), close: async () => {} };

const { stopped } = await startWorker(undefined, clusterOf(loadConfig()), pool);
await stopped;
