// Each job in the browser, on practice hosts, whose own files say what was done. The tests build on each other.
import { once } from 'node:events';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TestConsole } from '../support/console.js';
import { act, button, link, region, row, shows, useConsolePages } from '../support/console-pages.js';
import { HOOKS, Practice } from '../support/practice.js';
import { until } from '../support/project.js';
import { GATED } from '../support/waves.js';
import { DEPLOY, GO_LIVE, service, witness } from '../workflows/deploys/support.js';

const MARKUP = '<img src=x onerror=alert(1)> & "so"';

const { signIn, look } = useConsolePages();
let lab: Practice;
let served: TestConsole;
let config: object;

beforeAll(async () => {
  served = await TestConsole.prepare('oidc');
  lab = await Practice.create({ web: 3, app: 3, db: 1, prod: 1, idle: 60 });
  config = {
    console: served.config,
    waves: 'waves',
    database: { file: 'records.db' },
    approvals: [{ hosts: 'prod', group: 'change-board' }],
    hooks: [{ hosts: 'db', ...HOOKS }],
    deploys: service(lab.site, 'shop', `${DEPLOY}; echo "<b>shipping</b> $WAVELOCK_VERSION"; ${GO_LIVE}`, {
      cron: '0 3 29 2 *',
    }),
  };
  lab.configure(config);
  const rings = [{ hosts: 'web1' }, { approveBefore: true }];
  lab.file({ name: 'monthly', hosts: 'web', patches: ['kernel'], reboot: 'if-needed', rings });
  lab.file({ name: 'guarded', hosts: 'prod', patches: ['fix'] });
  lab.file({ name: 'mistyped', hosts: 'wbe', patches: ['fix'] });
  lab.site.write('waves/broken.yaml', 'name: [');
  await served.start(lab.site);
});
afterAll(async () => {
  await lab?.close();
  served?.close();
});

const verdict = (page: Page) => page.locator('#verdict');
const main = (page: Page) => page.getByRole('main');
const runsOn = (...hosts: string[]) => hosts.map((host) => lab.runs(host, 'kernel') + lab.runs(host, 'fix'));

async function planFile(page: Page, file: string) {
  await link(page, 'Waves').click();
  await link(page, 'Start a wave').click();
  await page.getByRole('radio', { name: file }).check();
}

test('before any work, each view says that it is empty, and a wrong address says so', async () => {
  const page = await signIn(served, 'viewer');
  await shows(region(page, 'Running'), 'No wave is at work.');
  // Nobody has looked, so the fleet is not called clear.
  await shows(region(page, 'Exposure'), /Unknown Lacks a security update.* 68 Updates unknown 0 Current/);
  await look(page, 'now-empty');
  await link(page, 'Waves').click();
  await shows(main(page), /It takes an operator to start a wave.*No wave ran in that time/);
  await page.goto('/deploys/shop');
  await shows(main(page), /It takes an operator to run.*No deploy of shop is on record/);
  expect(await main(page).getByRole('button').count()).toBe(0);
  for (const path of ['/waves/nope', '/hosts/nope', '/deploys/nope', '/plans/nope']) {
    await page.goto(path);
    await shows(page.getByRole('alert'), 'Cannot show');
  }
  await page.goto('/nope');
  await shows(main(page), 'No such page');
});

test('an operator reads the plan of a file, starts it, and opens its gate with the canary in view', async () => {
  const page = await signIn(served, 'operator');
  await planFile(page, 'mistyped.yaml');
  expect(await page.getByRole('radio', { name: 'broken.yaml' }).isDisabled()).toBe(true);
  await look(page, 'start');
  await button(page, 'Show its plan').click();
  await shows(page.getByRole('alert'), /No plan could be made.*wbe/);

  await planFile(page, 'monthly.yaml');
  await page.getByLabel('Ticket').fill('CHG-7');
  await button(page, 'Show its plan').click();
  await shows(main(page), /CHG-7.*3 Hosts change 3 Will reboot/);
  await shows(row(region(page, 'Hosts'), 'web3'), 'Install kernel');
  await look(page, 'plan');
  const [whole] = await Promise.all([page.waitForEvent('popup'), link(page, 'For a change board').click()]);
  await shows(whole.locator('#approval'), 'The console keeps this plan until');
  await whole.close();
  expect(runsOn('web1', 'web2', 'web3')).toEqual([0, 0, 0]);
  // What was shown is what runs.
  lab.file({ name: 'monthly', hosts: 'web:app', patches: ['fix'] });
  await button(page, 'Start this wave').dblclick();

  const gate = region(page, 'Ring 2 waits for an approval');
  await shows(
    gate,
    /Ring 1, 1 host: 1 Installed None of those.* Next, in ring 2 kernel on 2 hosts: web2, web3. Will reboot web2, web3/,
  );
  await look(page, 'gate');
  expect(runsOn('web1', 'web2', 'web3')).toEqual([1, 0, 0]);

  const viewer = await signIn(served, 'viewer');
  await viewer.getByRole('link', { name: '1 Awaiting approval' }).click();
  await link(viewer, 'monthly').click();
  await shows(main(viewer), /It takes an operator to pause.*It takes an operator to open this gate/);
  expect(await viewer.getByRole('button', { name: /Approve|Pause|Abort|Skip/ }).count()).toBe(0);

  await gate.getByLabel('Reason').fill(MARKUP);
  await button(gate, 'Approve ring 2').dblclick();
  await shows(verdict(viewer), 'Succeeded · compliant');
  await shows(region(viewer, 'Approvals and decisions'), `Approved ring 2 operator ${MARKUP}`);
  await button(viewer, 'web2').click();
  await shows(viewer.locator('.details'), 'rebooting for monthly');
  expect((await viewer.locator('td.track .installing').first().boundingBox())?.width).toBeGreaterThan(2);
  await look(viewer, 'wave-done');
  const [report] = await Promise.all([viewer.waitForEvent('popup'), link(viewer, 'For a ticket').click()]);
  await shows(verdict(report), 'Succeeded · compliant');
  expect([runsOn('web1', 'web2', 'web3', 'app1'), lab.reboots('web3')]).toEqual([[1, 1, 1, 0], 1]);
  expect(await lab.api.report('monthly')).toMatchObject({ ticket: 'CHG-7', decisions: [{ by: 'operator' }] });

  await planFile(page, 'monthly.yaml');
  await button(page, 'Show its plan').click();
  await shows(verdict(page), /Cannot start under this name.*monthly has succeeded/);
  expect(await button(page, 'Start this wave').count()).toBe(0);
});

test('pause by keyboard, skip, resume, abort and retry each act once, with their reasons', async () => {
  lab.put('app1', 'hold');
  await lab.start({ name: 'steered', hosts: 'app', patches: ['fix'], parallel: 1 });
  await lab.start({ name: 'other', hosts: 'app3', patches: ['fix2'], ...GATED });
  await lab.installing('app1');
  const page = await signIn(served, 'operator', '/waves/steered');
  await shows(region(page, 'Shares hosts with'), 'other Open app3');

  await main(page).focus();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.getByRole('dialog', { name: 'Pause steered' }).waitFor();
  // Without a reason, nothing is sent.
  await page.keyboard.press('Enter');
  await look(page, 'dialog');
  await page.keyboard.type('disk alert');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Enter');
  await shows(verdict(page), 'Paused by operator');
  await page.keyboard.press('Escape');
  await look(page, 'wave-paused');

  await act(page, button(row(page, 'app2'), 'Skip…'), 'Skip the host', 'being rebuilt');
  await shows(row(region(page, 'Hosts'), 'app2'), 'Skipped');
  await act(page, button(page, 'Resume…'), 'Resume the wave', 'false alarm');
  await act(page, button(page, 'Abort…'), 'Abort the wave', 'wrong day');
  await shows(verdict(page), 'Stopping');
  lab.remove('app1', 'hold');
  await shows(verdict(page), 'Aborted · not compliant');
  expect(runsOn('app1', 'app2', 'app3')).toEqual([1, 0, 0]);
  expect((await lab.api.report('steered')).decisions.map(({ action, by, reason }) => [action, by, reason])).toEqual([
    ['pause', 'operator', 'disk alert'],
    ['skip', 'operator', 'being rebuilt'],
    ['resume', 'operator', 'false alarm'],
    ['abort', 'operator', 'wrong day'],
  ]);

  await act(page, button(page, 'Retry…'), 'Retry the wave', 'right day');
  await shows(verdict(page), 'Succeeded');
  expect([runsOn('app1', 'app3'), (await lab.api.report('steered')).attempts?.length]).toEqual([[1, 1], 2]);
});

test('a retry takes only the hosts that are named, and one by someone else renews the whole page', async () => {
  for (const host of ['web1', 'web2']) lab.put(host, 'fail');
  await lab.finish({ name: 'flaky', hosts: ['web1', 'web2'], patches: ['fix2'], maxFailures: 2 });
  for (const host of ['web1', 'web2']) lab.remove(host, 'fail');
  const page = await signIn(served, 'operator', '/waves/flaky');
  await button(page, 'Retry…').click();
  await page.getByLabel('Reason').fill('web1 is mended');
  await page.getByLabel('Only these hosts').fill('web1');
  await button(page, 'Retry the wave').click();
  await shows(verdict(page), /Failed.*1 of 2/);
  await shows(region(page, 'Needs attention'), 'Failed web2 The install');
  expect([lab.runs('web1', 'fix2'), lab.runs('web2', 'fix2')]).toEqual([2, 1]);

  // The page's clock moves only as told, so the slow reads never fall due by themselves.
  const now = Date.now();
  await page.clock.setFixedTime(now);
  await page.reload();
  await shows(region(page, 'Needs attention'), 'web2');
  await lab.ok('wave', 'retry', 'flaky', '--reason', 'so is web2');
  await (await served.signIn('viewer')).sees('wave', { name: 'flaky' }, ({ compliant }) => compliant);
  await page.clock.setFixedTime(now + 5000);
  await shows(main(page), /Succeeded · compliant.*so is web2/);
  await region(page, 'Needs attention').waitFor({ state: 'detached' });
  await shows(row(region(page, 'Hosts'), 'web2'), 'Installed');
});

test('a wave that is stopping can be ended at once, and a host that it never reached is not called failed', async () => {
  lab.put('idle2', 'hold');
  await lab.start({ name: 'cut', hosts: ['idle2', 'idle3'], patches: ['fix'], parallel: 1 });
  await lab.installing('idle2');
  const page = await signIn(served, 'operator', '/waves/cut');
  await act(page, button(page, 'Abort…'), 'Abort the wave', 'wrong day');
  await shows(verdict(page), /^Stopping Patches in place[^.]*\. Stopping, since it was aborted by operator/);
  expect(await page.getByRole('button', { name: /Pause|Skip/ }).count()).toBe(0);
  await button(page, 'Abort…').click();
  await page.getByLabel('Reason').fill('it hangs');
  await page.getByLabel('End at once').check();
  await button(page, 'Abort the wave').click();
  await shows(region(page, 'Needs attention'), /Failed idle2.*its result is unknown.*Not started idle3/);
  lab.remove('idle2', 'hold');

  await lab.api.retry('cut', 'idle2');
  await lab.end('cut');
  await link(page, 'Waves').click();
  await shows(row(page, 'cut'), /Failed.*1 not started$/);
  await link(page, 'Hosts').click();
  await page.getByLabel('Group or pattern').fill('idle2:idle3');
  await page.keyboard.press('Enter');
  await shows(page.locator('[data-name=Host]'), /^idle3 idle2$/);
  await shows(row(page, 'idle3'), 'A patch was not started');
  expect([lab.runs('idle2'), lab.runs('idle3')]).toEqual([1, 0]);
});

test('a guarded plan waits for an approver other than its requester', async () => {
  const lead = await signIn(served, 'lead');
  await planFile(lead, 'guarded.yaml');
  await button(lead, 'Show its plan').click();
  await button(lead, 'Start this wave').click();
  const title = 'The plan waits for a second pair of eyes';
  await shows(region(lead, title), /change-board 0 of 1.*fix on 1 host: prod1/);
  await shows(region(lead, title).locator('.callout'), /\w/);
  expect(await button(lead, 'Approve this plan').count()).toBe(0);

  const approver = await signIn(served, 'approver');
  await link(region(approver, 'Waves that need a person'), 'guarded').click();
  await shows(region(approver, title), (await lab.api.report('guarded')).planApproval!.digest);
  await look(approver, 'four-eyes');
  expect(lab.runs('prod1')).toBe(0);
  await button(approver, 'Approve this plan').dblclick();
  await shows(verdict(lead), 'Succeeded · compliant');
  await shows(region(lead, 'Approvals and decisions'), /for change-board approver.*A sign-in has proven these names/);
  expect(lab.runs('prod1')).toBe(1);
});

test('a guarded wave that was not started from the console says why it takes two members', async () => {
  await lab.start({ name: 'unproven', hosts: 'prod', patches: ['fix2'] });
  const first = await signIn(served, 'approver', '/waves/unproven');
  await shows(main(first), /It takes two members, since no sign-in has proven.*change-board 0 of 2/);
  await button(first, 'Approve this plan').dblclick();
  await shows(main(first), /change-board 1 of 2 approver.*it takes another person/);
  expect(lab.runs('prod1', 'fix2')).toBe(0);
  const second = await signIn(served, 'approver2', '/waves/unproven');
  await button(second, 'Approve this plan').click();
  await shows(verdict(first), 'Succeeded · compliant');
  expect(lab.runs('prod1', 'fix2')).toBe(1);
});

test('Now leads to what needs a person, and the hosts can be searched and paged by their address', async () => {
  lab.put('db1', 'health.fails');
  lab.put('idle1', 'hold');
  await lab.start({ name: 'slow', hosts: 'idle1', patches: ['fix'], stallAfter: '2s' });
  await lab.finish({ name: 'sick', hosts: 'db', patches: ['fix'], ticket: '<script>x</script>' });
  const page = await signIn(served, 'viewer');
  await shows(row(region(page, 'Waves that need a person'), 'sick'), /Failed.*<script>x<\/script>/);
  await shows(row(region(page, 'Waves that need a person'), 'slow'), /Stalled.*idle1: installing for/);
  await look(page, 'now');
  lab.remove('idle1', 'hold');
  await link(page, 'sick').click();
  await shows(region(page, 'Needs attention'), /Unhealthy Drained db1/);
  await look(page, 'wave-failed');
  await link(page, 'Waves').click();
  await look(page, 'waves');
  await page.getByLabel('Period').selectOption('Last 7 days');
  await page.getByRole('searchbox').fill('chg-7');
  await shows(page.locator('[data-name=Wave]'), /^monthly$/);
  expect(new URL(page.url()).search).toBe('?days=7&q=chg-7');

  await link(page, 'Now').click();
  await page.getByRole('link', { name: '1 Drained' }).click();
  await shows(page.locator('[data-name=Host]'), /^db1$/);
  await link(page, 'db1').click();
  await shows(main(page), /Drained.*wavelock hosts clear db1/);
  await shows(region(page, 'History'), /sick.*No scan has listed its packages/);
  await look(page, 'host-drained');

  await link(page, 'Hosts').click();
  await page.getByLabel('Name or system').fill('idle');
  await shows(page.locator('output'), '60 in all, page 1 of 2');
  await button(page, 'Next').click();
  await page.reload();
  await shows(page.locator('output'), 'page 2 of 2');
  expect([new URL(page.url()).search, await page.locator('[data-name=Host]').count()]).toEqual(['?q=idle&page=2', 10]);
  expect(await page.getByLabel('Name or system').inputValue()).toBe('idle');
  await page.goBack();
  await shows(page.locator('output'), 'page 1 of 2');
});

test('an operator deploys, reads the log, pauses, rolls back and resumes', async () => {
  await lab.ok('schedules', 'sync');
  const page = await signIn(served, 'operator', '/deploys');
  for (const version of ['v1', 'v2']) {
    lab.site.write('shop/wanted', version);
    await link(page, 'shop').click();
    await act(page, button(page, 'Run…'), 'Deploy now');
    await shows(verdict(page), 'Deployed');
    await shows(region(page, 'Log'), `<b>shipping</b> ${version}`);
  }
  await look(page, 'deploy-log');
  await link(page, 'shop').click();
  await act(page, button(page, 'Pause…'), 'Pause deploys', 'sale');
  await shows(main(page), /Live v2.*paused by operator.*\(sale\)/);
  await act(page, button(page, 'Roll back…'), 'Roll back now', 'INC-7');
  await shows(verdict(page), 'Rolled back');
  await link(page, 'shop').click();
  await shows(main(page), /Live v1.*v2 was rolled back by operator/);
  await look(page, 'service');
  await act(page, button(page, 'Resume…'), 'Resume deploys', 'sale is over');
  await link(page, 'Deploys').click();
  await shows(row(page, 'shop'), /Idle v1.*-02-29 03:00:00 UTC/);
  await look(page, 'deploys');
  const viewer = await signIn(served, 'viewer', '/deploys');
  await row(viewer, 'shop').getByRole('link', { name: 'ago' }).click();
  await shows(main(viewer), /INC-7.*Rolled back.*shipping<\/b> v1/);
  expect(witness(lab.site, 'shop').filter((it) => it.startsWith('start'))).toEqual([
    'start v1',
    'start v2',
    'start v1',
  ]);
  expect((await lab.ok('deploy', 'history', 'shop')).runs).toHaveLength(3);
});

test('what cannot be read any more is marked as not live, and an action whose answer is lost acts once', async () => {
  const page = await signIn(served, 'operator', '/waves/other');
  await button(page, 'Approve ring 1').waitFor();
  await page.context().setOffline(true);
  await shows(main(page), /The console does not answer.*Not live\. This shows the wave as of/);
  await look(page, 'offline');
  await page.context().setOffline(false);
  await expect.poll(() => page.getByRole('alert').count(), { timeout: 60_000 }).toBe(0);

  // A question that is never answered.
  await page.route('**/api/v1/waves/other', () => page.clock.setFixedTime(Date.now() + 60_000));
  await shows(main(page), /Not live\. This shows the wave as of [^.]*\. A newer answer is overdue/);
  await page.clock.setSystemTime(Date.now());

  await page.goto('/deploys/shop');
  await page.route('**/run', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, 'Run…').click();
  await page.getByLabel('Version').fill('v3');
  await button(page, 'Deploy now').click();
  await shows(page.getByRole('dialog'), 'It may have got the request');
  await button(page, 'Deploy now').click();
  await shows(verdict(page), 'Deployed');
  expect(await lab.ok('deploy', 'history', 'shop')).toMatchObject({ pending: [], runs: { length: 4 } });

  const other = await page.context().newPage();
  await other.goto('/');
  await button(other, 'Sign out').click();
  await other.waitForURL('**/auth/signed-out');
  await other.close();
  await shows(main(page), 'Your session has ended');
});

test('without records or a waves folder, the views say what to add to the config', async () => {
  lab.configure({ ...config, database: undefined, waves: undefined });
  await until(async () => (await lab.site.cli('hosts', 'history', 'web1')).code !== 0);
  // Its end has the console read the fleet again.
  await lab.finish({ name: 'bare', hosts: 'idle4', patches: ['fix'] });
  const page = await signIn(served, 'operator');
  await shows(region(page, 'Exposure'), /Unknown, since the scans cannot be read.*database/);
  await link(page, 'Start a wave').click();
  await shows(main(page), 'name it in wavelock.yaml: waves: waves');
});

test('without a worker a wave can still be paused, and without Temporal the page says so', async () => {
  const page = await signIn(served, 'operator', '/waves/other');
  await shows(verdict(page), 'Awaiting approval');
  lab.site.worker.child.kill('SIGTERM');
  await once(lab.site.worker.child, 'exit');
  await shows(page.locator('#outage'), /worker/);
  await shows(main(page), 'Not live. This shows the wave');
  await page.reload();
  await act(page, button(page, 'Pause…'), 'Pause the wave', 'no worker');
  await look(page, 'no-worker');
  await lab.site.startWorker();
  await until(async () => (await lab.api.snapshot('other')).status === 'paused');
  await shows(verdict(page), 'Paused by operator');

  await lab.site.server.teardown();
  lab.site.server.teardown = async () => undefined;
  await shows(page.locator('#outage'), /Temporal/);
  await link(page, 'Now').click();
  await shows(main(page), 'Cannot show the waves');
  await look(page, 'no-temporal');
});
