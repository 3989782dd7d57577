// Syncs a made-up feed from a loopback server into SQLite, and measures the process that does it.
//
//     node bench/feed.mjs [MEGABYTES of the zip, 700]
//
// Needs python3, which writes the zip, and about three times that size in the temporary folder.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, mkdtempSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const LIMIT_MB = 500;
const megabytes = (bytes) => Math.round(bytes / 1e6);

/** Runs in a process of its own, so that the peak is the sync's. */
async function measure(url, file) {
  const { monitorEventLoopDelay } = await import('node:perf_hooks');
  const { syncAdvisories } = await import('../dist/patching/advisories/sync.js');
  const { readFeeds } = await import('../dist/patching/advisories/store.js');
  const { Subject } = await import('../dist/patching/advisories/subject.js');
  const { risksOf } = await import('../dist/patching/advisories/join.js');
  const { openDatabase } = await import('../dist/records/open.js');
  const db = await openDatabase({ file });
  const timed = async (work) => {
    const start = performance.now();
    return [await work(), ((performance.now() - start) / 1000).toFixed(2)];
  };

  const stalls = monitorEventLoopDelay();
  stalls.enable();
  const advisories = { osv: [`${url}/all.zip`], kev: `${url}/kev.json` };
  const records = { use: (work) => work(db) };
  const [report, seconds] = await timed(() =>
    syncAdvisories(records, { advisories }, {}, new AbortController().signal),
  );
  if (!report.ok) throw new Error(report.osv.error ?? report.kev.error);
  const peak = megabytes(process.resourceUsage().maxRSS * 1024);
  const cpu = (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
  console.log(`Sync: ${report.osv.data.records} records in ${seconds} s, with ${cpu.toFixed(0)} s of CPU`);
  console.log(
    `Peak memory: ${peak} MB (limit ${LIMIT_MB}). Longest stall of the process: ${Math.round(stalls.max / 1e6)} ms`,
  );

  const [subject, lookUp] = await timed(() => readFeeds(db, (feeds) => Subject.read(feeds, 'CVE-2026-100000')));
  if (subject.on('ubuntu 22.04').standing('linux', '5.15.0-1.1').flaws !== 1) throw new Error('A record is missing.');
  const from = '5.15.0.100.1';
  const to = '5.15.0.110.1';
  const update = {
    os: 'ubuntu 22.04',
    name: 'linux-image-generic',
    from,
    to,
    source: 'linux-meta',
    sourceVersion: from,
  };
  const [[risk], joining] = await timed(() => risksOf(db, [update]));
  console.log(
    `Looking up a kernel's CVE: ${lookUp} s. Joining a kernel update with its ${risk.cves.length} CVEs: ${joining} s`,
  );
  await db.destroy();
  console.log(`Database: ${megabytes(statSync(file).size)} MB`);
  if (peak >= LIMIT_MB) process.exitCode = 1;
}

async function main(size) {
  const dir = mkdtempSync(join(tmpdir(), 'wavelock-bench-'));
  const zip = join(dir, 'all.zip');
  const server = createServer((request, response) => {
    if (request.url === '/all.zip') createReadStream(zip).pipe(response);
    else response.end(JSON.stringify({ vulnerabilities: [{ cveID: 'CVE-2026-100000' }] }));
  });
  try {
    execFileSync('python3', [fileURLToPath(new URL('support/feed.py', import.meta.url)), zip, size], {
      stdio: 'inherit',
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const args = ['--measure', `http://127.0.0.1:${server.address().port}`, join(dir, 'records.db')];
    const child = spawn(process.execPath, [fileURLToPath(import.meta.url), ...args], { stdio: 'inherit' });
    process.exitCode = (await once(child, 'exit'))[0] ?? 1;
  } finally {
    server.close();
    rmSync(dir, { recursive: true, force: true });
  }
}

const [first = '700', ...rest] = process.argv.slice(2);
await (first === '--measure' ? measure(...rest) : main(first));
