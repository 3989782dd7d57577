import fc from 'fast-check';
import { expect, test } from 'vitest';
import { reportOfOutline } from '../../src/patching/report/build.js';
import { summaryText } from '../../src/patching/report/waves.js';
import { packPages, unpackPage } from '../../src/patching/rules/ledger-page.js';
import { outlineOf } from '../../src/patching/rules/outline.js';
import { book, requestBatches } from '../../src/patching/rules/pacing.js';
import { progressOf } from '../../src/patching/rules/snapshot.js';
import { decodeHost, decodeRollout, encodeHost, encodeRollout } from '../../src/patching/rules/stored-rollout.js';
import { host, NOW, oldKernel, rollout } from '../support/rollouts.js';

const throughJson = (value: unknown) => JSON.parse(JSON.stringify(value));
const PLAIN = { key: 'h1', ring: 0, page: 0, reboot: 'none', visits: 0 };

test('the letters that running waves have stored keep their meaning', () => {
  expect(decodeHost({ ...PLAIN, marks: 'pof-IAOSNDFXUZ' } as any).progress.targets).toEqual([
    ...['unclaimed', 'owned', 'followed', 'out-of-scope', 'installed', 'already-installed', 'installed-by-other'],
    ...['skipped', 'not-applicable', 'deferred', 'failed', 'unsupported', 'unreachable', 'not-started'],
  ]);
});

test.each([
  [{ marks: 'I', healthy: true, drained: false, unreachable: false, followedBy: [1] }, false, 'done'],
  [{ marks: 'o', unfinished: true, unresolved: true, revisit: true }, false, 'waiting'],
  [{ marks: 'f', follows: [0, 2], stale: true }, false, 'waiting'],
  [{ marks: 'O', revisit: true, reboot: 'owed', rebootIfBoot: 'boot-1' }, false, 'waiting'],
  [{ marks: 'I', reboot: 'owed', oldKernel }, false, 'done'],
  [{ marks: 'Ff', follows: [0], brokenInstall: true }, false, 'waiting'],
  [{ marks: 'o', visits: 2 }, true, 'visiting'],
  [{ marks: 'o', skip: true }, true, 'visiting'],
  [{ marks: 'o', skip: true }, false, 'leaving'],
  [{ marks: 'S', skip: true, carried: true }, false, 'skipped'],
])('the stored host %j is read, and written back the same', (more, hasOpenRequest, stage) => {
  const stored: any = { ...PLAIN, ...more };
  const decoded = decodeHost(stored, hasOpenRequest);
  expect(decoded.progress.stage).toBe(stage);
  expect(throughJson(encodeHost(decoded))).toEqual(stored);
});

test('a debt of after-install that 0.1 stored beside another word is still owed', () => {
  expect(encodeHost(decodeHost({ ...PLAIN, marks: 'Oo', rebootIfBoot: 'boot-1' } as any))).toMatchObject({
    reboot: 'owed',
    rebootIfBoot: 'boot-1',
  });
});

test('a request that is stored whole is open too', () => {
  const open = { request: { id: 'our-chain/1', host: 'h1' }, sentAt: NOW };
  const state = decodeRollout({ ...throughJson(encodeRollout(rollout([host('owned')]))), visits: { h1: open } });
  expect([state.openRequests.get('h1'), state.hosts[0].progress.stage]).toEqual([open, 'visiting']);
});

test('the outline of a large wave has every target, fits a payload, and says what it is', () => {
  const hosts = Array.from({ length: 10_000 }, (_, index) =>
    host(index === 9999 ? ['failed', 'out-of-scope'] : ['installed', 'owned'], {
      key: `srv${index}.corp.example`,
      planPage: Math.floor(index / 100),
      requests: 1,
    }),
  );
  const state = rollout(hosts, { name: 'big', patches: ['a', 'b'] });
  const sent = JSON.stringify(outlineOf(state, progressOf(state, [])));
  expect(sent.length).toBeLessThan(500 * 1024);

  const received = JSON.parse(sent);
  const report = reportOfOutline(received.progress, decodeRollout(received.state));
  expect(report).toMatchObject({ outline: true, totals: { installed: 9999, pending: 9999, failed: 1 } });
  expect([report.targets.length, report.hosts.length]).toEqual([19_999, 10_000]);
  expect(summaryText(report)).toMatch(/srv9999.corp.example: a failed[^]*wavelock wave report big/);
});

test('with the most hosts in hand and the most targets, requests and the next run fit a payload', () => {
  const patches = Array.from({ length: 200 }, (_, index) => `libexample-component${index}=1.2.3-4+deb12u5`);
  const hosts = Array.from({ length: 500 }, (_, index) => {
    const targets = patches.map((_, place) => ((index >> (place % 10)) & 1 ? 'already-installed' : 'owned'));
    return host(targets, { key: index === 0 ? '__proto__' : `srv${index}.corp.example` });
  });
  const chain = crypto.randomUUID();
  const own = { name: 'big', patches, override: { reason: 'why '.repeat(100) } };
  const state = rollout(hosts, own, { chain, planPages: [`page/big/${chain}/${chain}`] });
  const requests = state.hosts.map((it) => book(state, { host: it }, NOW));
  state.openRequests.get('srv1.corp.example')!.withdrawn = true;

  const sent = JSON.stringify(encodeRollout(state));
  expect(sent.length).toBeLessThan(500_000);
  const decoded = decodeRollout(JSON.parse(sent));
  expect(decoded.hosts).toEqual(state.hosts);
  expect([...decoded.openRequests]).toEqual([...state.openRequests]);

  const batches = requestBatches(requests);
  expect(batches.flat()).toEqual(requests);
  expect(Math.max(...batches.map((it) => JSON.stringify(it).length))).toBeLessThan(120_000);
});

const stored = (records: any[]) => packPages(records).map((page) => JSON.stringify(page));
const read = (pages: string[]) => pages.flatMap((page) => unpackPage(JSON.parse(page)));

test('pages give back the records that they were given', () => {
  const word = fc.constantFrom('a', 'b', '0', '[0]');
  const members = { name: word, from: fc.option(word), to: word, held: word, replaces: fc.array(word) };
  const change = fc.record(members, { requiredKeys: ['name', 'from', 'to'] });
  const list = fc.array(change, { maxLength: 3 });
  const target = fc.record({ patch: word, planned: list, changed: list }, { requiredKeys: ['patch'] });
  const records = fc.array(fc.record({ host: word, targets: fc.array(target, { maxLength: 3 }) }));
  fc.assert(
    fc.property(records, (given) => void expect(read(stored(given))).toEqual(given)),
    { seed: 1 },
  );
});

test.each([
  { own: 1, pages: 1 },
  { own: 100, pages: 3 },
])('a hundred hosts with $own of 100 packages their own take $pages pages, each within a payload', ({ own, pages }) => {
  const records = Array.from({ length: 100 }, (_, host) => {
    const change = (index: number) => ({
      name: `libexample${index}`,
      from: `1.${index < own ? host : 0}`,
      to: '2.0-1',
    });
    const planned = Array.from({ length: 100 }, (_, index) => change(index));
    return { host: `srv${host}`, targets: [{ patch: 'security', planned }] };
  });
  const texts = stored(records);
  expect(texts).toHaveLength(pages);
  expect(Math.max(...texts.map(({ length }) => length))).toBeLessThan(300_000);
  expect(read(texts)).toEqual(records);
});
