// The console in a real Chromium. A page that throws, breaks its content policy or loads from elsewhere fails its test.
import type { Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { useBrowser } from './browser.js';
import type { TestConsole } from './console.js';

const WAIT_MS = 60_000;
const WIDE = { width: 1280, height: 900 };
const PHONE = { width: 375, height: 700 };

export const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });
export const link = (within: Page | Locator, name: string) => within.getByRole('link', { name, exact: true }).first();
export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const row = (within: Page | Locator, hasText: string) => within.getByRole('row').filter({ hasText });

/** Waits until that is part of its text. */
export async function shows(place: Locator, text: string | RegExp) {
  const read = async () => (await place.allInnerTexts()).join(' ').replace(/\s+/g, ' ');
  await expect.poll(read, { timeout: WAIT_MS }).toMatch(text);
}

/** Opens an action's dialog, gives the reason, and confirms with a double click. */
export async function act(page: Page, opener: Locator, verb: string, reason?: string) {
  await opener.click();
  const dialog = page.getByRole('dialog');
  if (reason) await dialog.getByLabel('Reason').fill(reason);
  await button(dialog, verb).dblclick();
  await dialog.waitFor({ state: 'detached' });
}

/** Call it once, at the top of a test file. */
export function useConsolePages() {
  const { browser, picture } = useBrowser();

  /** Opens `path` as someone who has yet to sign in, and signs in at the provider. */
  async function signIn(served: TestConsole, name: string, path = '/') {
    const context = await browser().newContext({ viewport: WIDE, baseURL: served.url });
    context.setDefaultTimeout(WAIT_MS);
    const faults: string[] = [];
    const origins = [served.url, served.provider?.settings.issuer];
    context.on('weberror', (fault) => faults.push(fault.error().message));
    // Chromium logs each refusal, which some tests bring about.
    context.on('console', (it) => it.text().startsWith('Failed to load resource') || faults.push(it.text()));
    context.on('request', (it) => origins.includes(new URL(it.url()).origin) || faults.push(it.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(path);
    await page.getByLabel('Name').fill(name);
    await button(page, 'Sign in').click();
    await button(page, 'Sign out').waitFor();
    return page;
  }

  /** Checks that the view fits a phone. With WAVELOCK_SCREENSHOTS, it keeps a picture at each width. */
  async function look(page: Page, name: string) {
    await expect.poll(() => page.locator('.loading, [aria-busy=true]').count(), { timeout: WAIT_MS }).toBe(0);
    for (const size of [PHONE, WIDE]) {
      await page.setViewportSize(size);
      if (process.env.WAVELOCK_SCREENSHOTS) await picture(page, `console-${name}-${size.width}`);
      expect(await page.evaluate('document.documentElement.scrollWidth'), name).toBeLessThanOrEqual(size.width);
    }
  }

  return { signIn, look };
}
