// node bench/startup.mjs [RUNS]: how long the commands that need no server take, from start to exit.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { root, setUp } from '../scripts/setup.mjs';

const TARGET_MS = 300;
const runs = Number(process.argv[2] ?? 15);

setUp();
const dir = mkdtempSync(join(tmpdir(), 'wavelock-startup-'));
mkdirSync(join(dir, 'site'));
writeFileSync(join(dir, 'hosts.ini'), '[web]\nweb[01:50].corp.example\n');
writeFileSync(join(dir, 'site/wrangler.toml'), 'name = "site"\n[triggers]\ncrons = ["0 3 * * *"]\n');

// CPU time, over all threads, hardly moves on a busy machine, where the clock does.
const meter = join(dir, 'meter.cjs');
writeFileSync(meter, `process.on('exit', () => require('fs').writeSync(3, JSON.stringify(process.cpuUsage())));`);

const median = (values) => Math.round(values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]);

function time(args, before = () => {}) {
  const samples = Array.from({ length: runs }, () => {
    before();
    const start = performance.now();
    const options = { cwd: dir, stdio: ['ignore', 'pipe', 'inherit', 'pipe'] };
    const { status, output } = spawnSync(process.execPath, ['--require', meter, ...args], options);
    if (status !== 0) throw new Error(`${args.join(' ')} exited ${status}.`);
    const { user, system } = JSON.parse(output[3]);
    return { wall: performance.now() - start, cpu: (user + system) / 1000 };
  });
  return { wall: median(samples.map(({ wall }) => wall)), cpu: median(samples.map(({ cpu }) => cpu)) };
}

try {
  const wavelock = (command, before) => [
    command,
    time([join(root, 'dist/cli/main.js'), ...command.split(' ')], before),
  ];
  const results = Object.fromEntries([
    ['(Node alone)', time(['-e', ''])],
    wavelock('--help'),
    wavelock('init', () => rmSync(join(dir, 'wavelock.yaml'), { force: true })),
    wavelock('hosts list'),
    wavelock('hosts resolve web07.corp.example'),
    wavelock('triggers scan site'),
  ]);
  console.log(
    `Median milliseconds of ${runs} runs; Node ${process.version}, ${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0]}`,
  );
  console.table(results);
  const slow = Object.keys(results).filter((command) => results[command].wall >= TARGET_MS);
  if (slow.length > 0) console.error(`Over the target of ${TARGET_MS} ms: ${slow.join(', ')}`);
  process.exitCode = slow.length > 0 ? 1 : 0;
} finally {
  rmSync(dir, { recursive: true });
}
