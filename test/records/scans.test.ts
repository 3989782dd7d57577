// What becomes of the answers of made-up hosts. test/lab/scan.test.ts has real ones.
import { parse } from 'csv-parse/sync';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { HostUnreachable } from '../../src/hosts/errors.js';
import { countUpdates } from '../../src/patching/fleet/answers.js';
import { withUpkeep } from '../../src/patching/fleet/keep-current.js';
import { readScan, writeScan } from '../../src/patching/fleet/store.js';
import { updatesCsv, updatesText } from '../../src/patching/report/updates.js';
import { withScans } from '../../src/patching/rules/attention.js';
import { unpackFleet } from '../../src/patching/rules/fleet.js';
import { onBothDatabases } from '../support/databases.js';
import { DAY_MS, scanning } from '../support/scans.js';

const START = Date.parse('2027-03-01T06:00:00Z');
const day = (number: number) => new Date(START + number * DAY_MS).toISOString();
const goTo = (number: number) => vi.setSystemTime(day(number));

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: START }));
afterEach(() => void vi.useRealTimers());

/** `has` and `offers` are lists of NAME=VERSION. An offer with a severity is a security update. */
class MadeUpHost {
  entries: any[] = [];
  facts = {
    bootId: 'boot',
    os: 'rocky 9',
    driver: 'dnf',
    reboot: 'not-needed',
    broken: [],
    staleServices: [] as string[],
  };
  /** In place of both lists. */
  finding?: object;
  isDown = false;
  reads = 0;

  constructor(
    public has: string[],
    public offers: Record<string, string | undefined> = {},
  ) {}

  async contents() {
    this.reads++;
    if (this.isDown) throw new HostUnreachable('It refuses connections.', { lasting: false, mayHaveRun: false });
    const packages = this.has
      .map((pin) => pin.split('='))
      .map(([name, version]) => ({ name, version, source: name, sourceVersion: version }));
    return { facts: this.facts, clock: Date.now() / 1000, packages };
  }

  async scan() {
    const contents = await this.contents();
    const due = Object.entries(this.offers).filter(([pin]) => !this.has.includes(pin));
    const findingOf = (offers: typeof due) => ({
      state: 'needed',
      packages: offers.map(([pin]) => {
        const [name, to] = pin.split('=');
        return { name, to, from: contents.packages.find((it) => it.name === name)?.version ?? null };
      }),
    });
    const fixes = due.filter(([, severity]) => severity);
    const advice = new Map(fixes.map(([pin, severity]) => [pin, { advisories: [`SA-${pin}`], cves: [], severity }]));
    return { ...contents, all: this.finding ?? findingOf(due), security: this.finding ?? findingOf(fixes), advice };
  }

  async journal() {
    return { entries: this.entries };
  }

  change(name: string, from: string | null, to: string | null) {
    this.has = [...this.has.filter((pin) => pin !== `${name}=${from}`), ...(to ? [`${name}=${to}`] : [])];
  }

  /** As a job of a wave would. */
  install(name: string, from: string | null, to: string, installation = 'test') {
    this.change(name, from, to);
    this.ran([{ name, from, to }], installation);
  }

  ran(packages: object[], installation = 'test') {
    const stamp = {
      at: new Date().toISOString(),
      job: `${this.entries.length}`,
      wave: 'march',
      patch: 'p',
      installation,
    };
    this.entries.push({ ...stamp, event: 'install' }, { ...stamp, event: 'result', outcome: 'installed', packages });
  }
}

test('an exploited update leads a more severe one, and an unrated fix leads other updates', () => {
  const update = (name: string, more: object) => ({ name, security: true, exploited: false, ...more });
  const updates = [
    update('plain', { security: false }),
    update('unrated', {}),
    update('critical', { severity: 'critical' }),
    update('exploited', { severity: 'low', exploited: true }),
  ];
  const hosts = [
    { host: 'a', updates: [[day(0), [0, 2]]] },
    { host: 'b', updates: [[day(1), [0, 1, 2, 3]]] },
  ];
  const fleet = unpackFleet({ updates, hosts } as any);
  expect(fleet.hosts.map(({ host, updates }) => [host, ...updates.map(({ name }) => name)])).toEqual([
    ['b', 'exploited', 'critical', 'unrated', 'plain'],
    ['a', 'critical', 'plain'],
  ]);
});

onBothDatabases((it) => {
  const lab = (hosts: Record<string, MadeUpHost>) => scanning(it.db, (key) => hosts[key] as any);

  test('the severe and the old come first, and a host is unknown unless it was read lately and in full', async () => {
    const a = new MadeUpHost(['sed=1', 'ssl=1', 'zip=1'], {
      'sed=2': undefined,
      'zip=2': 'low',
      'new-library=1': undefined,
    });
    const b = new MadeUpHost(['ssl=1', 'tar=1']);
    const hosts = { a, b, clean: new MadeUpHost(['sed=2']), down: new MadeUpHost(['sed=2']) };
    const { scan, fleet, shown } = lab(hosts);
    await scan('a', 'b', 'clean', 'down');
    goTo(2);
    a.offers = { 'sed=2': undefined, 'zip=3': 'low', 'ssl=2': 'low' };
    b.offers = { 'tar=2': 'critical' };
    hosts.down.isDown = true;
    expect(await scan('a', 'b', 'clean', 'down')).toEqual([{ host: 'down' }]);
    expect(await shown('down')).toMatchObject({ state: 'current', scannedAt: day(0), missed: { at: day(2) } });

    goTo(4);
    const all = await fleet('a', 'b', 'clean', 'down', 'new');
    expect(
      all.hosts.map(({ host, state, updates }) => [host, state, ...updates.map((it) => `${it.name} ${it.firstSeen}`)]),
    ).toEqual([
      ['b', 'behind', `tar ${day(2)}`],
      ['a', 'behind', `zip ${day(0)}`, `ssl ${day(2)}`, `sed ${day(0)}`],
      ['down', 'unknown'],
      ['new', 'unknown'],
      ['clean', 'current'],
    ]);
    const text = updatesText(all);
    expect(text).toMatch(/^UPDATE.*\ntar +2 +critical +2d +SA-tar=2 +b\nzip +3 +low +4d/);
    expect(text).toMatch(/\ndown +unknown +4d ago .*not been scanned within 3d.*refuses connections/);
    expect(text).toContain('5 hosts: 2 behind, 2 unknown, 1 current.');
    const status = withScans([], await countUpdates(it.db, ['a', 'clean', 'down', 'new'], 3 * DAY_MS));
    expect(status).toMatchObject({
      hosts: [{ host: 'a', scan: { state: 'behind', updates: 3, securityUpdates: 2 } }, { host: 'down' }],
      unscanned: ['new'],
    });
    const owingSince = async (at: string) =>
      withScans(
        [{ host: 'clean', at, reboot: 'owed', failed: [], limits: [] }],
        await countUpdates(it.db, ['clean'], 3 * DAY_MS),
      ).hosts;
    expect(await owingSince(day(0)), 'rebooted by hand since').toEqual([]);
    expect(await owingSince(day(4))).toMatchObject([{ reboot: 'owed' }]);
    const oldCopy = { syncedAt: day(3), newest: day(-26), sources: [], records: 1 };
    expect(updatesText({ ...all, feeds: { osv: oldCopy, kev: oldCopy } })).toMatch(
      /synced 1d ago, with data that is 30d old.*fresh copy/,
    );

    a.finding = { state: 'failed', detail: 'The index could not be refreshed. Then run the wave again.' };
    await scan('a');
    expect(await shown('a')).toMatchObject({
      state: 'unknown',
      detail: expect.stringMatching(/refreshed. Then scan again/),
    });
    goTo(5);
    a.finding = undefined;
    await scan('a');
    expect((await shown('a')).updates[0]).toMatchObject({ name: 'zip', firstSeen: day(0) });
  });

  test("a host's words stay text in a spreadsheet, and a host without updates has a row", async () => {
    const host = new MadeUpHost(['@sum=1'], { '@sum=2': 'high' });
    Object.assign(host.facts, { os: '=cmd|calc', staleServices: ['a;+1'] });
    const { scan, fleet } = lab({ host });
    await scan('host');
    expect(parse(updatesCsv(await fleet('host', 'new')), { bom: true, columns: true })).toMatchObject([
      { host: 'host', os: "'=cmd|calc", stale_services: "a;'+1", name: "'@sum", security: 'true', first_seen: day(0) },
      { host: 'new', state: 'unknown', scanned_at: '', name: '' },
    ]);
  });

  test('only changes that the journal does not explain are outside, each once', async () => {
    const host = new MadeUpHost([
      'ours=1',
      'both=1',
      'theirs=1',
      'gone=1',
      'kernel=1',
      'kernel=2',
      'other=1',
      'again=1',
    ]);
    const { scan, history } = lab({ host });
    goTo(-1);
    host.ran([{ name: 'again', from: '1', to: '2' }]);
    goTo(0);
    await scan('host');
    goTo(1);
    host.install('ours', '1', '2');
    host.change('both', '1', '2');
    host.install('both', '2', '3');
    host.install('kernel', null, '3');
    host.change('kernel', '1', null);
    host.install('other', '1', '2', 'another');
    for (const name of ['theirs', 'again']) host.change(name, '1', '2');
    host.change('gone', '1', null);
    host.change('added', null, '1');
    host.ran([]);
    await scan('host');
    goTo(2);
    await scan('host');
    const [event, ...more] = await history('host');
    expect(more).toEqual([]);
    expect(event).toMatchObject({
      at: day(1),
      event: 'outside',
      detail: expect.stringMatching(/command patch.*another wavelock/),
    });
    expect(event!.packages!.map(({ name, from, to }) => `${name} ${from} ${to}`).sort()).toEqual([
      'added null 1',
      'again 1 2',
      'both 1 2',
      'gone 1 null',
      'other 1 2',
      'theirs 1 2',
    ]);
  });

  test('a wave takes its installs off the record, and after anything else the host is scanned again', async () => {
    const host = new MadeUpHost(['ssl=1', 'sed=1'], { 'ssl=2': 'high', 'sed=2': undefined });
    const never = new MadeUpHost(['ssl=1']);
    const { scan, shown, afterStep, rescans, history } = lab({ host, never });
    await scan('host');
    await afterStep('never');
    expect([never.reads, (await shown('never')).state]).toEqual([0, 'unknown']);

    goTo(1);
    host.install('ssl', '1', '2');
    host.install('dependency', null, '1');
    Object.assign(host.facts, { reboot: 'needed', staleServices: ['nginx'] });
    await afterStep('host');
    const times = { scannedAt: day(0), readAt: day(1) };
    expect(await shown('host')).toMatchObject({
      ...times,
      reboot: 'owed',
      staleServices: ['nginx'],
      updates: [{ name: 'sed' }],
    });
    expect((await readScan(it.db, 'host'))!.packages).toContainEqual(expect.objectContaining({ fixes: ['SA-ssl=2'] }));
    goTo(1.1);
    host.install('sed', '1', '2');
    await afterStep('host');
    expect([(await shown('host')).state, rescans]).toEqual(['current', []]);

    const rollBack = () => host.install('ssl', '2', '1');
    const surprises = [['unmet'], ['lost'], ['done', rollBack]] as const;
    for (const [place, [end, change]] of surprises.entries()) {
      goTo(2 + place);
      change?.();
      await afterStep('host', end);
      expect([(await shown('host')).state, rescans.splice(0)], end).toEqual(['unknown', ['host']]);
      goTo(2.5 + place);
      await scan('host');
      expect((await shown('host')).state).toBe(change ? 'behind' : 'current');
    }
    expect(await history('host')).toEqual([]);

    goTo(6);
    host.install('sed', '2', '1');
    await afterStep('host');
    expect(await shown('host')).toMatchObject({ state: 'behind', detail: expect.stringContaining('may lack more') });
    goTo(7);
    await scan('host');
    expect((await shown('host')).detail).toBeUndefined();
  });

  test('a host that is owed a scan does not become current by installing what was on record', async () => {
    const host = new MadeUpHost(['ssl=2', 'sed=1'], { 'ssl=2': 'high', 'sed=2': undefined });
    const { scan, shown, afterStep, rescans } = lab({ host });
    await scan('host');
    goTo(1);
    host.install('ssl', '2', '1');
    await afterStep('host');
    expect(await shown('host')).toMatchObject({ state: 'behind', detail: expect.stringContaining('may lack more') });
    goTo(1.1);
    host.install('sed', '1', '2');
    await afterStep('host');
    expect([(await shown('host')).state, rescans]).toEqual(['unknown', ['host', 'host']]);
    goTo(1.2);
    await scan('host');
    expect(await shown('host')).toMatchObject({ state: 'behind', detail: undefined, updates: [{ name: 'ssl' }] });
  });

  test('nor does one on which an earlier step has left work undone', async () => {
    const host = new MadeUpHost(['sed=1'], { 'sed=2': undefined });
    const { scan, shown, afterStep } = lab({ host });
    await scan('host');
    goTo(1);
    await afterStep('host', 'unmet');
    goTo(1.1);
    host.install('sed', '1', '2');
    await afterStep('host');
    expect((await shown('host')).state).toBe('unknown');
  });

  test('a step that ends in an error leaves its host unknown until a scan', async () => {
    const { scan, shown, afterStep, rescans } = lab({ host: new MadeUpHost(['ssl=2']) });
    await scan('host');
    goTo(1);
    const failing = withUpkeep(afterStep, 'host', () => Promise.reject(new Error('It was terminated.')));
    await expect(failing).rejects.toThrow('terminated');
    expect([(await shown('host')).state, rescans]).toEqual(['unknown', ['host']]);
  });

  test("one host's binary output does not fail the scan of the others", async () => {
    const odd = new MadeUpHost([]);
    odd.scan = () => Promise.reject(new HostUnreachable('It said n\0o\0.', { lasting: false, mayHaveRun: false }));
    const { scan, shown } = lab({ odd, good: new MadeUpHost(['ssl=2']) });
    expect(await scan('odd', 'good')).toEqual([{ host: 'odd' }]);
    expect([(await shown('odd')).missed?.detail, (await shown('good')).state]).toEqual(['It said no.', 'current']);
  });

  test('a database that is down, or hangs, holds up no step', async () => {
    const { needs, afterStep, rescans, warnings } = lab({});
    needs.records.use = () => Promise.reject(new Error('refused'));
    await afterStep('host');
    expect([rescans, warnings]).toEqual([['host'], [expect.stringContaining('scanned after its visit')]]);
    needs.records.use = () => new Promise(() => {});
    const began = performance.now();
    await afterStep('host');
    expect(performance.now() - began).toBeLessThan(5000);
  });

  test('hosts share their rows, and a writer that is overtaken writes nothing', async () => {
    const has = Array.from({ length: 1200 }, (_, index) => `package${index}=1`);
    const { scan } = lab({ a: new MadeUpHost(has), b: new MadeUpHost(has.toReversed()) });
    await scan('a', 'b');
    expect(await it.db.selectFrom('scanned_packages').select('id').execute()).toHaveLength(1200);
    const first = (await readScan(it.db, 'b'))!;
    expect(first.packages.map(({ name }) => `${name}=1`)).toEqual(has.toReversed());
    const alongside = vi.fn(async () => {});
    expect(await writeScan(it.db, { ...first, readAt: day(2) }, first, alongside)).toBe(true);
    expect(await writeScan(it.db, { ...first, readAt: day(1) }, first, alongside)).toBe(false);
    expect(await writeScan(it.db, first, undefined, alongside)).toBe(false);
    goTo(1.9999);
    await scan('b');
    expect([(await readScan(it.db, 'b'))!.readAt, alongside.mock.calls.length]).toEqual([day(2), 1]);
    // Only a wrong clock can have been this far ahead.
    goTo(1);
    await scan('b');
    expect((await readScan(it.db, 'b'))!.readAt).toBe(day(1));
  });
});
