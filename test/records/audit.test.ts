import { randomBytes } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { auditAnswers } from '../../src/patching/audit/answers.js';
import { addHostEvents, readHostEvents } from '../../src/patching/audit/event-store.js';
import { waveSource } from '../../src/patching/audit/collect-waves.js';
import { listWaves, readUndone, readWave, storeRun } from '../../src/patching/audit/wave-store.js';
import { headlineOfAnyAge } from '../../src/patching/client/history.js';
import { readSnapshot } from '../../src/patching/client/ledgers.js';
import { fold } from '../../src/patching/rules/ledger.js';
import { Collector, gapsSince } from '../../src/records/collector.js';
import { requireOwner } from '../../src/records/owner.js';
import { writeSetting } from '../../src/records/settings.js';
import { onBothDatabases } from '../support/databases.js';
import { CURL, day, ledger, planned, snapshot, visited } from './ledgers.js';

const DAY_MS = 86_400_000;
const BACK = [{ name: 'curl', from: '2', to: '1' }];

function collector(use: (work: any) => Promise<unknown>, more: object = {}) {
  const records: any = { areKept: true, use };
  const site = { installation: 'one', taskQueue: 'wavelock', retentionMs: async () => 90 * DAY_MS };
  return new Collector({ records, sources: [], announce: async () => {}, ...site, ...more });
}

onBothDatabases((it) => {
  const store = (run: any) => storeRun(it.db, run, { runId: 'run', refused: false, settled: true });
  const listed = async () => (await listWaves(it.db, 0)).map(({ wave, compliant }) => `${wave} ${compliant}`);

  test('events that two workers write at once are there once, newest first', async () => {
    const event = (number: number): any => ({ id: `e${number}`, at: day(number), event: 'install', packages: [CURL] });
    const events = Array.from({ length: 450 }, (_, number) => ({ host: 'web1', ...event(number) }));
    await Promise.all([addHostEvents(it.db, events), addHostEvents(it.db, events)]);
    expect(await readHostEvents(it.db, ['web1'], 0)).toEqual(events.map(({ id, host, ...rest }) => rest).reverse());
    expect(await readHostEvents(it.db, ['web1'], Date.parse(day(448)))).toHaveLength(2);
    expect(await it.db.selectFrom('package_lists').select('id').execute()).toHaveLength(1);
  });

  test('a rollback undoes its wave and one that inherited the work, and none that came later', async () => {
    await store(ledger('owner', 1));
    await store(ledger('follower', 2, { outcome: 'installed-by-other', by: 'owner' }));
    await store(ledger('found', 3, { outcome: 'already-installed' }));
    await store(ledger('back', 4, {}, { rollbackOf: 'owner' }, BACK));
    await store(ledger('again', 5));
    expect(await listed()).toEqual(['again true', 'back true', 'found true', 'follower false', 'owner false']);
    const undone = [{ by: 'back', hosts: ['web1'] }];
    expect(await readWave(it.db, 'follower')).toMatchObject({ rolledBack: undone });
    expect(await readUndone(it.db, 'owner', day(1))).toEqual(undone);
    expect(await readWave(it.db, 'again')).toMatchObject({ rolledBack: [] });
  });

  test('no recorded wave is compliant while a later rollback cannot be read', async () => {
    await store(ledger('jan', 1));
    await store(ledger('feb', 32));
    const catchUp = async () => [{ text: 'wave/back could not be copied.', rollbackUntil: Date.parse(day(2)) }];
    const answerers = auditAnswers({ catchUp }, () => ({}) as any);
    const ask = (name: string, input: object) => answerers.find((one) => one.name === name)!.answer(it.db, input);
    expect(await ask('wave', { wave: 'jan' })).toMatchObject({
      snapshot: { compliant: false, warnings: [expect.stringContaining('wave/back')] },
    });
    expect(await ask('wave', { wave: 'feb' })).toMatchObject({ snapshot: { compliant: true, warnings: [] } });
    expect(await ask('wave-list', { since: 0 })).toMatchObject({
      waves: [{ compliant: true }, { wave: 'jan', compliant: false }],
      warnings: [expect.stringContaining('wave/back')],
    });
  });

  test('a rollback that is paused in Temporal counts as one that cannot be read', async () => {
    const memo = { chain: 'run', rollbackOf: 'jan' };
    const run = { workflowId: 'wave/back', runId: 'run', status: { name: 'PAUSED' }, startTime: new Date(), memo };
    const client: any = { workflow: { list: () => [run], getHandle: () => ({ describe: async () => run }) } };
    expect(await waveSource({ client, taskQueue: 'wavelock' })(it.db, { since: 0, afresh: 'all' })).toMatchObject([
      { problem: { text: expect.stringContaining('paused in Temporal'), rollbackUntil: expect.any(Number) } },
    ]);
  });

  test.each([
    ['terminated', { inHand: ['web1'] }, []],
    ['aborted at once', {}, [visited('web1', day(2, 1), { outcome: 'failed' }, { leftBehind: true })]],
  ])('a rollback that was %s in the middle of a visit undoes its wave', async (_how, more, records) => {
    await store(ledger('jan', 1));
    const back = { rollbackOf: 'jan', status: 'aborted', compliant: false };
    const plan = planned('web1', BACK, { at: day(2) });
    await store({ snapshot: snapshot('back', 2, back), hosts: [plan] });
    expect(await listed()).toEqual(['back false', 'jan true']);
    await store({ snapshot: snapshot('back', 2, { ...back, ...more }), hosts: fold([plan, ...records]) });
    expect(await listed()).toEqual(['back false', 'jan false']);
  });

  test('a wave that was refused for its name does not stop the copying', async () => {
    const names = ['a\0b', randomBytes(6000).toString('base64')];
    for (const [place, wave] of names.entries()) {
      await storeRun(it.db, ledger('bad', place + 1, {}, { wave }), { runId: 'run', refused: true, settled: true });
    }
    expect((await listWaves(it.db, 0)).map(({ wave }) => wave)).toEqual(names.reverse());
  });

  test('a wave is listed once for all its attempts, and again if its name is used anew', async () => {
    const first = ledger('jan', 1, {}, { compliant: false });
    const retry = ledger('jan', 2);
    retry.snapshot.attempts.unshift(...first.snapshot.attempts);
    for (const run of [first, retry, ledger('jan', 200)]) await store(run);
    expect((await listWaves(it.db, 0)).map(({ attempts }) => attempts!.length)).toEqual([1, 2]);
    expect((await readWave(it.db, 'jan'))!.snapshot.startedAt).toBe(day(200));
  });

  test('a wave that was last seen running is not shown as running for ever', async () => {
    await store(ledger('lost', 1, {}, { status: 'running', finishedAt: undefined, compliant: false }));
    const ended = { status: 'aborted', finishedAt: expect.any(String), attempts: [{ status: 'aborted' }] };
    expect((await readWave(it.db, 'lost'))!.snapshot).toMatchObject(ended);
    expect(await listWaves(it.db, 0)).toMatchObject([ended]);
  });

  test("another site's database is refused, until it is adopted by name", async () => {
    await requireOwner(it.db, 'db', 'prod');
    await expect(requireOwner(it.db, 'db', 'staging', 'other')).rejects.toThrow('"adoptFrom: prod"');
    await requireOwner(it.db, 'db', 'renamed', 'prod');
    await expect(requireOwner(it.db, 'db', 'prod')).rejects.toThrow('another site, renamed');
  });

  test.each([
    ['an outage within the retention', 'one', 80, 0],
    ['a longer one', 'one', 100, 1],
    ['the loss of Temporal', 'former', 1, 1],
  ])(
    'after %s, copying goes on where it stopped, and says if something is gone',
    async (_name, installation, days, gaps) => {
      const until = Date.now() - days * DAY_MS;
      await writeSetting(it.db, 'collected', JSON.stringify({ installation, taskQueue: 'wavelock', until }));
      const source = vi.fn(async (_db: unknown, _pass: any) => []);
      await collector((work) => work(it.db), { sources: [source] }).catchUp('all');
      expect(source.mock.calls[0]![1].since).toBeLessThan(until);
      expect(await gapsSince(it.db, 0)).toHaveLength(gaps);
    },
  );
});

test("a wave's status is not compliant once its report is not", async () => {
  const headline = snapshot('jan', 1);
  const undone = { compliant: false, warnings: ['back has put back the versions.'] };
  const waves: any = { snapshot: async () => headline, report: async () => ({ ...headline, ...undone }) };
  expect(await headlineOfAnyAge(waves, 'jan')).toMatchObject(undone);
});

test('a wave that is paused in Temporal keeps its start, by which a list matches it with its record', async () => {
  const memo = { chain: 'first', startedAt: Date.parse(day(1)) };
  const run: any = { workflowId: 'wave/jan', status: { name: 'PAUSED' }, startTime: new Date(day(2)), memo };
  expect(await readSnapshot({} as any, run)).toMatchObject({ status: 'paused', startedAt: day(1) });
});

test('an outage is logged once, and announced after ten minutes', async ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const log = vi.fn();
  const announce = vi.fn(async () => {});
  const down = collector(() => Promise.reject(new Error('It is down.')), { announce });
  onTestFinished(() => down.stop());
  down.start(log);
  await vi.waitFor(() => expect(log).toHaveBeenCalled());
  expect(announce).not.toHaveBeenCalled();
  vi.setSystemTime(Date.now() + 11 * 60_000);
  down.after(async () => {});
  await vi.waitFor(() => expect(announce).toHaveBeenCalledWith(expect.objectContaining({ event: 'failed' })));
  expect(log.mock.calls).toEqual([['ERROR', 'It is down.']]);
});
