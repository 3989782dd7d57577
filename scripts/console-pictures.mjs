// Goes through the console in Chromium, on a simulated fleet. Run `npm run build` first.
//   node scripts/console-pictures.mjs                           writes the README's picture, docs/console.png
//   node scripts/console-pictures.mjs --hosts 10000 --all DIR   writes one of each view, wide and narrow, to DIR
// It prints the seconds until each view has all that it shows: when it is first opened, and again.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { chromium } from 'playwright-core';
import { EXPLOITED } from '../bench/support/made-up-fleet.mjs';
import { peakMB, round } from '../bench/support/processes.mjs';
import { cleaningUp, hardware, inRepo, Project } from '../bench/support/project.mjs';
import { startConsole, startFleet } from '../bench/support/simulated-fleet.mjs';

const PATIENCE_MS = 30 * 60_000;
const WIDE = { width: 1200, height: 860 };
const PHONE = { width: 375, height: 700 };
const WAVE = {
  name: 'security',
  ticket: 'CHG-1042',
  hosts: 'all',
  patches: ['security'],
  reboot: 'if-needed',
  rings: [{ size: 4 }, { size: '25%', approveBefore: true }],
};

const { values: options } = parseArgs({
  options: { hosts: { type: 'string', default: '40' }, all: { type: 'string' } },
});
const project = new Project();
let server;
let browser;

async function secondsToLoad(page, url) {
  const started = performance.now();
  await page.goto(url);
  await page.locator('h1').waitFor();
  while (await page.locator('.loading').count()) await sleep(20);
  const alerts = await page.getByRole('alert').allInnerTexts();
  if (alerts.length > 0) throw new Error(`${url}: ${alerts.join(' ')}`);
  return round((performance.now() - started) / 1000, 2);
}

async function measure(page, view, path) {
  const url = new URL(path, page.url()).href;
  const first = await secondsToLoad(page, url);
  console.log(JSON.stringify({ view, first, again: await secondsToLoad(page, url) }));
  for (const size of options.all ? [PHONE, WIDE] : []) {
    await page.setViewportSize(size);
    await page.screenshot({ path: join(options.all, `${view}-${size.width}.png`), fullPage: true });
  }
}

async function tour() {
  mkdirSync(join(project.dir, 'waves'));
  project.write('waves/security.yaml', WAVE);
  await startFleet(project, Number(options.hosts), { waves: 'waves' });
  await project.cli('hosts', 'scan');
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-background-networking'] });
  const page = await browser.newPage({ viewport: WIDE });
  page.setDefaultTimeout(PATIENCE_MS);
  server = await startConsole(project);
  await page.goto(server.link);
  await page.getByRole('navigation').waitFor();

  await measure(page, 'hosts', '/hosts');
  await measure(page, 'search', '/hosts?q=srv0001&show=security');
  await measure(page, 'host', '/hosts/srv00002');
  await measure(page, 'exposed', `/exposed/${EXPLOITED}`);

  await measure(page, 'start', '/start');
  await page.getByRole('radio').check();
  await page.getByRole('button', { name: 'Show its plan' }).click();
  const confirm = page.getByRole('button', { name: 'Start this wave' });
  await confirm.waitFor();
  await measure(page, 'plan', page.url());
  await confirm.click();
  await page.getByRole('heading', { name: 'Ring 2 waits for an approval' }).waitFor();
  await measure(page, 'wave', '/waves/security');
  if (!options.all) await page.screenshot({ path: inRepo('docs/console.png') });
  await measure(page, 'waves', '/waves');
  await measure(page, 'now', '/');
  console.log(`The console's peak memory: ${Math.round(peakMB(server.child.pid))} MB`);
}

console.log(hardware());
await cleaningUp(tour, async () => {
  await browser?.close();
  server?.child.kill();
  await project.close();
});
