// When a Windows host counts as back and as patched. As in windows.test.ts, the host is a stand-in.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { AUTHOR, item, newJob, outcomes, reboot, request } from '../support/host-clients.js';
import { frozen, idOf, LOGON_KEY, SERVICING, update, useWindowsHosts } from '../support/windows/host.js';

vi.setConfig({ testTimeout: 240_000 });
const { windowsHost } = useWindowsHosts();
type Host = ReturnType<typeof windowsHost>;

const saying = (text: string) => expect.stringContaining(text);
const findings = async (host: Host, ...requests: ReturnType<typeof request>[]) =>
  (await host.open().probe(requests)).findings;
const rebootByHand = (host: Host) => host.login('shutdown.exe /r').ended;
const notBack = (text: string) => ({ name: 'HostUnreachable', message: saying(text), facts: { lasting: false } });

describe.concurrent('after a reboot', () => {
  test('a host is back only once servicing has ended and the logon screen is up', async () => {
    const host = windowsHost('servicing', []);
    // An image can leave this key on the disk, where it outlasts a boot.
    host.put(`keys/${LOGON_KEY}/.keep`);
    host.put('slow-boot');
    const client = host.open();
    const { bootId } = await client.facts();
    await client.requestReboot(newJob(), bootId, [AUTHOR]);
    await expect(client.facts()).rejects.toMatchObject(notBack('still finishing updates'));
    host.put(SERVICING, '0');
    await expect(client.facts()).rejects.toMatchObject(notBack('logon screen'));
    host.put(`volatile/${LOGON_KEY}/.keep`);
    expect((await client.facts()).bootId).not.toBe(bootId);
    host.put(SERVICING, '2');
    expect(await client.facts()).toMatchObject({ rebooting: false });
  });

  test("someone else's reboot for our update is waited for too, until the host is cleared", async () => {
    const host = windowsHost('by-hand', [update(5000001, { reboots: true })]);
    const client = host.open();
    await client.install(newJob(), [item('KB5000001')]);
    host.put('slow-boot');
    await rebootByHand(host);
    await expect(client.probe([request('KB5000001')])).rejects.toMatchObject(notBack('still finishing updates'));
    await client.clear();
    expect(await client.facts()).toMatchObject({ reboot: 'not-needed' });
  });

  test('an update that was rolled back fails, is not installed again, and holds up no other', async () => {
    const rolledBack = update(5000010, { security: true, reboots: true, atReboot: 'rolls-back' });
    const host = windowsHost('rollback', [rolledBack, update(5000011, { security: true, reboots: true })]);
    const first = await host.open().install(newJob(), [item('KB5000010')]);
    expect(first.results).toMatchObject([{ outcome: 'installed', needsReboot: true }]);
    await reboot(host.open(), first.facts.bootId);
    const detail = expect.stringMatching(/^KB5000010 .* rolled back/);
    expect(await findings(host, request('KB5000010', frozen(5000010)), request('security'))).toMatchObject([
      { state: 'failed', detail },
      { state: 'needed', detail },
    ]);

    const second = await host.open().install(newJob(), [item('security', frozen(5000010, 5000011)), item('KB5000010')]);
    // A failure that counts as attempted would forbid the reboot which KB5000011 needs.
    expect(second.results).toMatchObject([
      { outcome: 'failed', detail, attempted: false, needsReboot: true, packages: [{ name: 'KB5000011' }] },
      { outcome: 'failed', detail, attempted: false, needsReboot: false },
    ]);
    expect([host.lines('installs'), host.lines('reboots').length]).toEqual([['KB5000010', 'KB5000011'], 1]);
  });

  test('a set that only waits for its reboot lists those updates, so that a rollback of one is noticed', async () => {
    const host = windowsHost('waiting', [update(5000015, { security: true, reboots: true, atReboot: 'rolls-back' })]);
    const { facts } = await host.open().install(newJob(), [item('KB5000015')]);
    const [set] = await findings(host, request('security'));
    expect(set).toMatchObject({ state: 'present', packages: [{ name: 'KB5000015' }] });
    await reboot(host.open(), facts.bootId);
    expect(await findings(host, request('security', { packages: set.packages }))).toMatchObject([
      { state: 'failed', detail: saying('rolled back') },
    ]);
  });

  test("a rolled-back update that is no longer offered does not pass on its history's first word", async () => {
    const host = windowsHost('history', []);
    const entries = [`${idOf(5000012)} 2`, `${idOf(5000013)} 2`, `${idOf(5000012)} 4`];
    host.put('history', entries.map((entry) => `${entry} 2026-01-01T00:00:00`).join('\n'));
    expect(
      await findings(host, request('KB5000012', frozen(5000012)), request('KB5000013', frozen(5000013))),
    ).toMatchObject([{ state: 'failed' }, { state: 'present' }]);
  });

  test('an update that waits for yet another reboot is not present', async () => {
    const host = windowsHost('twice', [update(5000014, { reboots: true, atReboot: 'waits' })]);
    const { facts } = await host.open().install(newJob(), [item('KB5000014')]);
    await reboot(host.open(), facts.bootId);
    expect(await host.open().probe([request('KB5000014')])).toMatchObject({
      facts: { reboot: 'not-needed', warnings: [saying('still asks for a reboot')] },
      findings: [{ state: 'deferred', detail: saying('KB5000014 still waits for a reboot') }],
    });
  });
});

describe.concurrent('prerequisites', () => {
  const real = update(5000021, { security: true, needs: idOf(5000020), daysOld: 5 });
  const uncovered = saying('KB5000021 came to light only');

  test('a set is deferred if the search after its reboot finds what its prerequisite hid', async () => {
    const host = windowsHost('stack', [update(5000020, { security: true, reboots: true }), real]);
    const { facts, results } = await host.open().install(newJob(), [item('security', frozen(5000020))]);
    expect(results).toMatchObject([{ outcome: 'installed', needsReboot: true }]);
    await reboot(host.open(), facts.bootId);
    expect(await findings(host, request('security', frozen(5000020)), request('security'))).toMatchObject([
      { state: 'deferred', detail: uncovered },
      { state: 'needed', packages: [{ name: 'KB5000021' }] },
    ]);
  });

  test('without a reboot, the install itself finds that, and keeps to its plan', async () => {
    const host = windowsHost('at-once', [update(5000020, { security: true }), real]);
    const { results } = await host.open().install(newJob(), [item('security', frozen(5000020))]);
    expect(results).toMatchObject([{ outcome: 'deferred', detail: uncovered, packages: [{ name: 'KB5000020' }] }]);
    expect(host.lines('installs')).toEqual(['KB5000020']);
  });

  test('the prerequisite may be another patch of the wave', async () => {
    const host = windowsHost('beside', [update(5000020), real]);
    const items = [item('KB5000020', frozen(5000020)), item('security', frozen())];
    expect(outcomes(await host.open().install(newJob(), items))).toEqual(['installed', 'deferred']);
    expect(await findings(host, ...items)).toMatchObject([
      { state: 'present' },
      { state: 'deferred', detail: uncovered },
    ]);
  });

  test('a KB that a missing servicing stack may hide is deferred, and the stack goes in before the rest', async () => {
    const needsStack = update(5000022, { security: true, after: idOf(5000020) });
    const host = windowsHost('behind', [needsStack, update(5000020, { security: true, exclusive: true }), real]);
    expect(await findings(host, request('KB5000021'))).toMatchObject([
      { state: 'deferred', detail: saying('once KB5000020 is in') },
    ]);
    const report = await host.open().install(newJob(), [item('KB5000022'), item('KB5000020')]);
    expect(outcomes(report)).toEqual(['installed', 'installed']);
  });

  test('an update that was out before the plan, and is needed only now, is not newer', async () => {
    const host = windowsHost('removed', [update(5000034, { security: true, daysOld: 5 })]);
    const frozenDaysAgo = (days: number) => ({ packages: [], frozenAt: Math.floor(Date.now() / 1000) - days * 86_400 });
    expect(await findings(host, ...[1, 9].map((days) => request('security', frozenDaysAgo(days))))).toMatchObject([
      { state: 'deferred', detail: saying('KB5000034 was out before the plan') },
      { state: 'present', newerUpdates: 1 },
    ]);
  });

  test('updates that came out since the plan are counted, and fail nothing', async () => {
    const known = [update(5000030, { security: true }), update(5000031, { security: true })];
    const host = windowsHost('newer', known);
    expect(outcomes(await host.open().install(newJob(), [item('security', frozen(5000030))]))).toEqual(['installed']);
    const [job] = readdirSync(join(host.state, 'jobs'));
    expect(readFileSync(join(host.state, 'jobs', job!, 'result'), 'utf8')).toContain('\nnewer 1 1\n');

    host.offer([...known, update(5000032, { security: true, daysOld: -2 }), update(5000033, { definition: true })]);
    const records = await host.records([request('security', frozen(5000030)), request('all', frozen(5000030))]);
    expect(records.filter((line) => /^(finding|newer) /.test(line))).toEqual([
      ...['finding 1 present 0', 'newer 1 2'],
      ...['finding 2 present 0', 'newer 2 3'],
    ]);
  });
});

describe.concurrent('no data is not "nothing to do"', () => {
  const useWsus = (host: Host) =>
    host.put('keys/SOFTWARE/Policies/Microsoft/Windows/WindowsUpdate/AU/UseWUServer', '1');
  const asked = ['security', 'all', 'KB5000049'].map((patch) => request(patch));
  const installedFor = (daysOld: number) => [update(5000040, { security: true, installed: true, daysOld })];

  test('a WSUS server must list a recent security update, and cannot say that a KB does not apply', async () => {
    const host = windowsHost('wsus', []);
    useWsus(host);
    const silent = { state: 'unsupported', detail: saying('lists no security update') };
    const unapproved = { state: 'unsupported', detail: saying('Approve it') };
    expect(await findings(host, ...asked)).toMatchObject([silent, silent, unapproved]);
    host.offer(installedFor(20));
    expect(await findings(host, ...asked)).toMatchObject([{ state: 'present' }, { state: 'present' }, unapproved]);
  });

  test('a Windows that has had no security update for months is unsupported, also after an install', async () => {
    const host = windowsHost('ended', [...installedFor(200), update(5000041, { definition: true })]);
    host.remove('hotfix');
    const detail = expect.stringMatching(/no security update for ended since \d{4}-\d\d-\d\d,/);
    expect(await findings(host, ...asked)).toMatchObject([
      { state: 'unsupported', detail },
      { state: 'needed' },
      { state: 'unsupported', detail },
    ]);
    const { results } = await host.open().install(newJob(), [item('all', frozen(5000041))]);
    expect(results).toMatchObject([{ outcome: 'unsupported', detail, packages: [{ name: 'KB5000041' }] }]);
  });

  test.each([
    ['changed nothing', { noEffect: true }, 'is offered again'],
    ['no search can confirm', { cutsNetwork: true }, 'the search that confirms it failed'],
  ])('an install fails that reported success, but that %s', async (_, traits, words) => {
    const host = windowsHost('unconfirmed', [update(5000042, traits)]);
    const { results } = await host.open().install(newJob(), [item('KB5000042')]);
    expect(results).toMatchObject([{ outcome: 'failed', attempted: true, detail: saying(words) }]);
  });

  test("Microsoft's own IDs are unsupported, and other vendors' do not apply", async () => {
    const own = ['MS17-010', 'ms08-067', 'ADV200001', '5034441', 'CVE-2026-1234'];
    const foreign = ['RHSA-2026:0042', 'advancecomp'];
    const answers = await findings(windowsHost('ids', []), ...[...own, ...foreign].map((patch) => request(patch)));
    expect(answers).toMatchObject([
      ...own.map(() => ({ state: 'unsupported', detail: saying('cannot look up') })),
      ...foreign.map(() => ({ state: 'not-applicable' })),
    ]);
  });

  test('a plan says why a hidden update is held', async () => {
    const host = windowsHost('held', [update(5000043, { security: true, hidden: true })]);
    expect(await host.records([request('security')])).toContain(`package 1 KB5000043 - ${idOf(5000043)}.200 hidden`);
  });
});
