// Temporal's own UI in Chromium, as the embedded server has it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { useBrowser } from '../support/browser.js';
import { freePort, until } from '../support/project.js';

const { project, newPage, picture } = useBrowser();
const TICKET = 'CHG7 <b>bold</b> [link](http://127.0.0.1:1/) *a* | "b" -- c';
const HOSTS = ['web1', 'web2', 'web3'];
const patched = () => HOSTS.filter((host) => existsSync(join(project.dir, host, 'done')));

/** The editor indents its text when it is left, which would move the button from under a click. */
async function enter(editor: Locator, json: string) {
  await editor.fill(JSON.stringify(JSON.parse(json), null, 2));
  await editor.blur();
}

test('a newcomer follows the links of `up`, starts a wave by its file, and opens its gate', async () => {
  for (const host of HOSTS) project.write(`${host}/${host === 'web2' ? 'fail' : 'fine'}`, '');
  project.write('hosts.ini', HOSTS.map((it) => `${it} ansible_connection=local wavelock_folder=${it}\n`).join(''));
  project.write('wavelock.yaml', {
    ...{ inventory: 'hosts.ini', waves: 'waves', embedded: { port: await freePort(), uiPort: await freePort() } },
    commandPatches: { fix: { check: 'test -e done', install: '! test -e fail && touch done' } },
  });
  project.write('waves/security.yaml', {
    ...{ name: 'security', ticket: TICKET, hosts: 'all', patches: ['fix'], maxFailures: 1 },
    rings: [{ size: 2 }, { approveBefore: true }],
  });
  onTestFinished(async () => void (await project.text('down')));
  const [ui, list, form] = (await project.text('up', '--detach')).stdout.match(/http:\S+/g)!;
  const page = await newPage();
  page.setDefaultTimeout(60_000);
  await page.route(
    (url) => url.origin !== ui,
    (route) => route.abort(),
  );

  await page.goto(form);
  // Given a type, the form copies the input and the summary of the latest wave.
  expect(page.url()).not.toContain('workflowType');
  await page.getByRole('button', { name: 'Random UUID' }).click();
  await page.locator('#workflowType').fill('wave');
  await page.getByText('Task Queue is Active').waitFor();
  await enter(page.locator('.cm-content').first(), '{"file": "security.yaml"}');
  await page.getByRole('button', { name: 'Start Workflow' }).click();
  await until(async () => (await project.cli('wave', 'list')).json.waves[0]?.status === 'awaiting-approval');

  await page.goto(list);
  const flag = page.getByRole('link', { name: 'needs-approval/security/ring-2' });
  await until(async () => {
    await page.getByRole('button', { name: /Refresh/ }).click();
    return flag.waitFor({ timeout: 2000 }).then(
      () => true,
      () => false,
    );
  });
  await picture(page, 'temporal-list');
  expect(await page.getByRole('link', { name: /^(wave|host|patch|page)\// }).allInnerTexts()).toEqual([
    'wave/security',
  ]);
  await flag.click();
  await page.getByRole('tab', { name: 'User Metadata' }).click();
  const details = page.frameLocator('iframe[src*="needs%20a%20person"]');
  const href = await details.getByRole('link').evaluate((link: any) => link.href);
  await picture(page, 'temporal-flag');
  expect(href).toBe((await project.cli('wave', 'status', 'security')).json.url);

  await page.goto(href);
  const wave = page.frameLocator('iframe[src*="Ticket"]');
  const text = await wave.locator('main').innerText();
  await picture(page, 'temporal-wave');
  expect(text).toContain(`Ticket: ${TICKET}`);
  expect(await wave.locator('a, b').count()).toBe(0);
  const rows = await wave.locator('tbody tr').allInnerTexts();
  expect(rows.map((row) => row.replace(/\s+/g, ' '))).toEqual(['1 2 1 0 1 passed', '2 1 0 0 0 at its gate']);
  expect(text).toContain('web2: fix failed');
  expect(patched()).toEqual(['web1']);

  expect(text).toMatch(/More Actions.*Send a Signal.*approve/);
  await page.getByRole('button', { name: 'More Actions' }).click();
  await page.getByRole('menuitem', { name: 'Send a Signal' }).first().click();
  const dialog = page.getByRole('dialog', { name: 'Send a Signal' });
  await dialog.getByRole('button', { name: 'Select a signal' }).click();
  await picture(page, 'temporal-signals');
  await dialog.getByText('Open the gate that waits').click();
  await enter(dialog.locator('.cm-content'), /\{"ring".*\}/.exec(text)![0].replace('your name', 'ana'));
  await dialog.getByRole('button', { name: 'Submit' }).click();

  const { json } = await project.cli('wave', 'watch', 'security');
  expect(json.decisions).toMatchObject([{ action: 'approve', ring: 2, by: 'ana' }]);
  expect(patched()).toEqual(['web1', 'web3']);
});
