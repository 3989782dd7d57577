// Pages in a real Chromium. A page that logs, throws or fetches anything fails its test.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { Project } from './project.js';

export const shownHosts = (page: Page) =>
  page.$$eval('#rows button', (all) => all.filter((it) => it.checkVisibility()).map((it) => it.textContent));

/** Call it once, at the top of a test file. */
export function useBrowser() {
  const project = new Project();
  const pictures = process.env.WAVELOCK_SCREENSHOTS ?? project.dir;
  let browser: Browser;

  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
      args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
    });
  });
  afterAll(async () => {
    await browser?.close();
    await project.close();
  });

  async function open(html: string, options = {}) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, ...options });
    const url = pathToFileURL(project.write('page.html', html)).href;
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => faults.push(message.text()));
    page.on('request', (request) => request.url() !== url && faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  /** For a page that is not ours, and so may log and fetch. */
  const newPage = () => browser.newPage({ viewport: { width: 1400, height: 1100 } });
  const picture = (page: Page, name: string) =>
    page.screenshot({ path: join(pictures, `${name}.png`), fullPage: true });
  const print = (page: Page, name: string) => page.pdf({ path: join(pictures, `${name}.pdf`), format: 'A4' });
  return { project, open, newPage, picture, print, browser: () => browser };
}
