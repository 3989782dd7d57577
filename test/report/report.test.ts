import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderCsv } from '../../src/patching/report/csv.js';
import { renderHtml } from '../../src/patching/report/html.js';
import { axisOf } from '../../src/patching/report/page/axis.js';
import { summaryText, targetsText } from '../../src/patching/report/waves.js';
import { largeWave, mixedWave, reportOf } from './sample.js';

const rowsOf = (report: any): any[] => parse(renderCsv(report), { bom: true, columns: true });
const withDetail = (detail: string) => reportOf([{ host: 'a', patch: 'p', outcome: 'failed', detail }], []);

test('the CSV has a row for each target, with the state of its host', () => {
  const rows = rowsOf(mixedWave().report);
  expect(rows).toHaveLength(24);
  expect(rows[8]).toEqual({
    ...{ wave: 'january', ticket: 'CHG0012345', host: 'web05', ring: '2', patch: 'openssl', detail: '' },
    ...{ outcome: 'installed-by-other', by: 'openssl-hotfix', packages: 'openssl 3.0.14-1 -> 3.0.15-1' },
    ...{ reboot: 'done', healthy: 'true', drained: '', host_detail: '' },
    ...{ held: '', newer_updates: '', stale_services: '', plan_digest: '', plan_edited: '', restarted: '' },
    ...{ excluded: '', rollback_of: '', requested_by: '', attempts: '' },
  });
});

test('a host without targets keeps its row, and an empty wave its header', () => {
  const hosts = [{ host: 'db1', ring: 1, reboot: 'not-back', healthy: false, detail: 'Größe, "x"' }];
  expect(rowsOf(reportOf([], hosts))).toMatchObject([
    { host: 'db1', patch: '', detail: '', reboot: 'not-back', healthy: 'false', host_detail: 'Größe, "x"' },
  ]);
  expect(renderCsv(reportOf([], []))).toMatch(/^\ufeffwave,ticket,host,.*\r\n$/);
});

test('every form of a report names what is held, newer, stale, on an old kernel or edited', () => {
  const packages = [{ name: 'libnew', from: null, to: '2', replaces: ['libold'] }];
  const held = [{ name: 'psql', from: '15.1', to: '15.2', held: 'hold' }];
  const oldKernel = { running: '6.1.0-27', installed: '6.1.0-28' };
  const report = reportOf(
    [{ host: 'db1', patch: 'security', outcome: 'deferred', packages, held, newerUpdates: 3 }],
    [{ host: 'db1', ring: 1, reboot: 'owed', oldKernel, staleServices: ['nginx', 'ssh'] }],
    { compliant: false, plan: { digest: 'sha256:1a2b', edited: true } },
  );
  expect(rowsOf(report)).toMatchObject([
    {
      ...{ packages: 'libnew (new) -> 2 (replaces libold)', held: 'psql 15.1 -> 15.2 (kept back: hold)' },
      ...{ newer_updates: '3', stale_services: 'nginx, ssh', plan_digest: 'sha256:1a2b', plan_edited: 'true' },
      host_detail: expect.stringMatching(/on kernel 6.1.0-27, although 6.1.0-28 is installed.*systemctl restart/),
    },
  ]);
  for (const text of [targetsText(report) + summaryText(report), renderHtml(report, undefined)]) {
    expect(text).toContain('2 (replaces libold)');
    expect(text).toContain('15.2 (kept back: hold)');
    expect(text).toContain('3 newer updates came out after the plan');
    expect(text).toMatch(/nginx, ssh still run .*systemctl restart/);
    expect(text).toContain('on kernel 6.1.0-27, although 6.1.0-28 is installed');
    expect(text).toContain('sha256:1a2b, edited');
  }
  expect(summaryText(report)).toContain('0 owed, 1 on the old kernel (db1)');
  expect(/id="packages"[^]*/.exec(renderHtml(report, undefined))![0]).toMatch(/^(?![^]*psql)[^]*libnew/);
});

test('only a wave that failed is said to need mending before its retry', () => {
  const adviceAfter = (status: any) =>
    summaryText({ ...mixedWave().report, status })
      .split('\n')
      .at(-1);
  expect(adviceAfter('failed')).toMatch(/^When that is mended, "wavelock wave retry /);
  expect(adviceAfter('aborted')).toMatch(/^To go on, "wavelock wave retry /);
});

test('no cell starts a formula, whether a spreadsheet splits at commas or at semicolons', () => {
  const text = fc.string({ unit: fc.constantFrom(...'=+-@;," \t\r\na') });
  const isText = (detail: string) => {
    expect(rowsOf(withDetail(detail))[0].detail).not.toMatch(/^\s*[=+\-@]/);
    for (const cell of renderCsv(withDetail(detail)).split(/[;\t\n]/)) expect(cell).not.toMatch(/^[\s"]*[=+\-@]/);
  };
  fc.assert(fc.property(text, isText), { seed: 1, numRuns: 300 });
});

test('a cell stays within what a spreadsheet holds, and says that it was cut', () => {
  const { detail } = rowsOf(withDetail('x'.repeat(40_000)))[0];
  expect(detail.length).toBeLessThan(32_767);
  expect(detail).toMatch(/cut; --json has the rest/);
});

test.each([
  [false, 3],
  [true, 5],
])('5,000 hosts with 100 packages each (varied: %s) fit in %i MB', (varied, megabytes) => {
  expect(renderHtml(largeWave(5000, varied), undefined).length).toBeLessThan(megabytes * 2 ** 20);
});

test('the page never claims that there was no duplicate unless every journal was read', () => {
  const { report, reconcile } = mixedWave();
  expect(renderHtml(report, reconcile)).toContain('show no duplicate');
  for (const partial of [undefined, { ...reconcile, unread: ['web03'] }]) {
    expect(renderHtml(report, partial)).not.toContain('show no duplicate');
    expect(renderHtml(report, partial)).toContain('<b>Unknown</b> Duplicates found');
  }
});

test('a long idle time takes little of the axis, and times keep their order', () => {
  const hour = 3_600_000;
  const axis = axisOf([
    { from: 0, to: hour },
    { from: 20 * hour, to: 21 * hour },
  ])!;
  expect(axis.cuts).toEqual([{ from: hour, to: 20 * hour }]);
  expect([-1, 0, 1, 20, 21, 22].map((it) => Math.round(axis.place(it * hour)))).toEqual([0, 0, 48, 52, 100, 100]);
  expect(axis.timeAt(axis.place(20.5 * hour))).toBeCloseTo(20.5 * hour);
  expect(axisOf([{ from: 5, to: 5 }])!.place(5)).toBe(0);
});
