// node bench/startup.mjs [RUNS]: how long the commands that need no server take, from start to exit.
import { execFileSync } from 'node:child_process';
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

function time(args, before = () => {}) {
  const times = Array.from({ length: runs }, () => {
    before();
    const start = performance.now();
    execFileSync(process.execPath, args, { cwd: dir, stdio: 'pipe' });
    return performance.now() - start;
  }).sort((a, b) => a - b);
  return { fastest: Math.round(times[0]), median: Math.round(times[Math.floor(runs / 2)]) };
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
    `Milliseconds over ${runs} runs; Node ${process.version}, ${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0]}`,
  );
  console.table(results);
  const slow = Object.keys(results).filter((command) => results[command].median >= TARGET_MS);
  if (slow.length > 0) console.error(`Over the target of ${TARGET_MS} ms: ${slow.join(', ')}`);
  process.exitCode = slow.length > 0 ? 1 : 0;
} finally {
  rmSync(dir, { recursive: true });
}
