import { expect, test } from 'vitest';
import { wantedChecker } from '../../src/activities/wanted.js';
import { outlineOf, reportOfOutline } from '../../src/model/outline.js';
import { progressOf } from '../../src/model/snapshot.js';
import { summaryText } from '../../src/report/waves.js';

test('the outline of a large wave has every target, fits a payload, and says what it is', () => {
  const hosts = Array.from({ length: 10_000 }, (_, index) => ({
    key: `srv${index}.corp.example`,
    ring: 0,
    page: Math.floor(index / 100),
    marks: index === 9999 ? 'F-' : 'Io',
    reboot: 'none',
    visits: 1,
  }));
  const lists = { approved: [], passed: [], holders: [], followers: [], decisions: [], warnings: [], recent: [] };
  const rules = { name: 'big', patches: ['a', 'b'], rings: [{}] };
  const state: any = { rules, hosts, startedAt: 0, ring: 0, step: 'work', visits: {}, ...lists };
  const sent = JSON.stringify(outlineOf(state, progressOf(state, [])));
  expect(sent.length).toBeLessThan(500 * 1024);

  const report = reportOfOutline(JSON.parse(sent));
  expect(report).toMatchObject({ outline: true, totals: { installed: 9999, pending: 9999, failed: 1 } });
  expect([report.targets.length, report.hosts.length]).toEqual([19_999, 10_000]);
  expect(summaryText(report)).toMatch(/srv9999.corp.example: a failed[^]*wavelock wave report big/);
});

test('hosts that ask a wave together share a query, and none gets an answer from before its question', async () => {
  const queries: { hosts: string[]; resolve: any; reject: any }[] = [];
  const handle = {
    describe: async () => ({ workflowId: 'wave/w', runId: 'chain', status: { name: 'RUNNING' }, raw: {} }),
    query: (_: string, visits: any[]) =>
      new Promise((resolve, reject) => queries.push({ hosts: visits.map(({ host }) => host), resolve, reject })),
  };
  const check = wantedChecker({
    workflow: { getHandle: () => handle },
    withDeadline: (_: any, call: any) => call(),
  } as any);
  const ask = (host: string, chain = 'chain') => check({ host, id: '1', terms: { wave: 'w', chain } } as any);

  const first = ask('a');
  await expect.poll(() => queries.length).toBe(1);
  const later = Promise.all([ask('b'), ask('c')]);
  expect(await ask('d', 'an earlier run')).toBe(false);
  queries[0]!.reject(new Error('no answer'));
  await expect(first).rejects.toThrow('no answer');
  await expect.poll(() => queries.map(({ hosts }) => hosts)).toEqual([['a'], ['b', 'c']]);
  queries[1]!.resolve([false, true]);
  expect(await later).toEqual([false, true]);
});
