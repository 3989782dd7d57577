// What the console makes of the client's answers, which are given here.
import { expect, test, vi } from 'vitest';
import { hostHandlers } from '../../src/console/api/hosts.js';
import { WaveReads } from '../../src/console/api/wave-reads.js';
import { firstEntries } from '../../src/console/api/wave-views.js';

const given = vi.hoisted(() => ({ fleet: {}, troubled: [] as object[] }));
vi.mock('../../src/patching/client/fleet.js', () => ({ fleetUpdates: async () => given.fleet }));
vi.mock('../../src/patching/client/hosts.js', () => ({
  hostsStatus: async () => given.troubled,
  whyHost: async () => ({}),
}));

const untilHostsChange = async () => ({ ms: 3_600_000 });
const handlers = () => hostHandlers({ waves: {}, untilHostsChange } as any);
const list = async () => handlers().hosts({ input: {} } as any);

test.each([
  ['2026-01-03', 0],
  ['2026-01-01', 1],
])('a host that was read on %s without a debt owes %i reboots from a wave of the 2nd', async (readAt, owed) => {
  given.fleet = { feeds: {}, hosts: [{ host: 'web1', reboot: 'none', readAt, updates: [] }] };
  given.troubled = [{ host: 'web1', at: '2026-01-02', reboot: 'owed', failed: [], limits: [] }];
  expect((await list()).counts.reboot).toBe(owed);
  const { attention } = await handlers().host({ params: { host: 'web1' } } as any);
  expect(attention?.reboot).toBe(owed ? 'owed' : undefined);
});

test.each([
  ['debian 12', { kev: {} }, true],
  ['debian 12', { kev: {}, osv: {} }, false],
  ['rocky 9', { kev: {} }, false],
  ['rocky 9', { osv: {} }, true],
])('on %s with the feeds %o, exploited CVEs may go uncounted: %s', async (os, feeds, lacksFeed) => {
  given.fleet = { feeds, hosts: [{ host: 'web1', os, updates: [{ security: true }] }] };
  expect(await list()).toMatchObject({ lacksFeed });
});

test('a large wave that has reached its gate is not shown by a report from before that', async () => {
  let ring = 1;
  const report = vi.fn(async () => ({ wave: 'large', ring, decisions: [] }));
  const status = async () => ({ wave: 'large', ring, decisions: [], outline: true });
  const reads = new WaveReads({ waves: { status, report } } as any);
  reads['freshnessOf'] = untilHostsChange;
  await reads.report('large');
  await reads.report('large');
  ring = 2;
  reads['statuses'].forget('large');
  expect([(await reads.report('large')).ring, report.mock.calls.length]).toEqual([2, 2]);
});

test('a list of troubles that is cut says how many more there are', () => {
  const entries = (count: number) => firstEntries(Array(count).fill({ hosts: 1, names: ['a'], labels: [] }));
  expect(entries(40)).toHaveLength(40);
  expect(entries(43).slice(40)).toMatchObject([{ labels: [{ text: 'And 3 more' }] }]);
});
