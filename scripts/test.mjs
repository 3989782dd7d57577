// node scripts/test.mjs unit|fleet|cases [vitest arguments]
import { handOver, root, setUp } from './setup.mjs';

const [project, ...rest] = process.argv.slice(2);
setUp();
const { findTemporal } = await import('../dist/embedded/binary.js');
// The tests' own servers get the embedded server's setting, which trades memory for CPU.
const env = { GOGC: '300', ...process.env, WAVELOCK_TEMPORAL_BIN: await findTemporal(console.error) };
handOver(['node_modules/vitest/vitest.mjs', 'run', '--project', project, ...rest], { cwd: root, env });
