// The bounds of what the console keeps in memory, and how it tells a dead worker.
import { msToTs } from '@temporalio/common/lib/time';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Once } from '../../src/console/api/once.js';
import { MOST_PLANS, Plans } from '../../src/console/api/plans.js';
import { Pulse } from '../../src/console/api/pulse.js';
import { MOST_FOR_ONE_PERSON, MOST_SESSIONS, SESSION_MS, Sessions } from '../../src/console/api/sessions.js';
import { SharedReads } from '../../src/console/api/shared-reads.js';
import { WavelockError } from '../../src/platform/rules/errors.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const person = (id: string) => ({ id, name: id, groups: [] });
const never = () => new Promise<never>(() => {});

test('a session ends with its time', () => {
  const sessions = new Sessions();
  const { id } = sessions.begin(person('ann'));
  vi.advanceTimersByTime(SESSION_MS - 1);
  expect(sessions.find(id)).toBeDefined();
  vi.advanceTimersByTime(1);
  expect(sessions.find(id)).toBeUndefined();
});

test("one person's sign-ins end only their own sessions, and all sessions are bounded", () => {
  const sessions = new Sessions();
  const ann = sessions.begin(person('ann'));
  const open = (all: { id: string }[]) => all.filter(({ id }) => sessions.find(id));
  const bobs = Array.from({ length: 2 * MOST_SESSIONS }, () => sessions.begin(person('bob')));
  expect(open([ann, ...bobs])).toEqual([ann, ...bobs.slice(-MOST_FOR_ONE_PERSON)]);
  const others = Array.from({ length: MOST_SESSIONS }, (_, number) => sessions.begin(person(`${number}`)));
  expect(open([ann, ...bobs, ...others])).toEqual(others);
});

test('a read is shared until its time is up, its version changes, or it is forgotten', async () => {
  const reads = new SharedReads<number>();
  let count = 0;
  const get = (version = 'a') => reads.get('key', { ms: 1000, version }, async () => ++count);
  expect(await Promise.all([get(), get()])).toEqual([1, 1]);
  vi.advanceTimersByTime(999);
  expect(await get()).toBe(1);
  vi.advanceTimersByTime(1);
  expect([await get(), await get('b')]).toEqual([2, 3]);
  reads.forget('key');
  expect(await get('b')).toBe(4);
});

test('a slow read is kept longer, an outage only for a moment, and too many at once are refused', async () => {
  const reads = new SharedReads<string>();
  const slow = reads.get('slow', { ms: 1000 }, () => new Promise((resolve) => setTimeout(resolve, 3000, 'first')));
  await vi.advanceTimersByTimeAsync(3000 + 11_000);
  expect(await reads.get('slow', { ms: 1000, version: 'new' }, async () => 'second')).toBe(await slow);
  vi.advanceTimersByTime(1000);
  expect(await reads.get('slow', { ms: 1000 }, async () => 'second')).toBe('second');

  await expect(
    reads.get('bad', { ms: 60_000 }, () => Promise.reject(new WavelockError('NoWorker', 'down'))),
  ).rejects.toThrow('down');
  vi.advanceTimersByTime(1000);
  expect(await reads.get('bad', { ms: 60_000 }, async () => 'up')).toBe('up');

  for (let key = 0; key < 32; key++) void reads.get(`${key}`, { ms: 1000 }, never);
  await expect(reads.get('one more', { ms: 1000 }, never)).rejects.toMatchObject({ type: 'Busy' });
});

test('an answer is let go after its time, also if nobody asks again', async () => {
  const reads = new SharedReads<string>();
  await reads.get('key', { ms: 30_000 }, async () => 'large');
  vi.advanceTimersByTime(60_000);
  expect([reads['entries'].size, vi.getTimerCount()]).toEqual([0, 0]);
});

test('a request that failed can be sent again, and one that succeeded is not done again', async () => {
  const once = new Once();
  const act = vi.fn().mockRejectedValueOnce(new Error('no')).mockResolvedValue('done');
  await expect(once.run('key', {}, act)).rejects.toThrow('no');
  expect([await once.run('key', {}, act), await once.run('key', {}, act)]).toEqual(['done', 'done']);
  expect(act).toHaveBeenCalledTimes(2);
});

test('large plans make room for each other', async () => {
  const plans = new Plans();
  const ids = [1, 2, 3].map(() => plans.add({ by: 'ann' }, async () => ({ summary: { hosts: 10_000 } }) as any).id);
  await vi.advanceTimersByTimeAsync(0);
  expect(ids.filter((id) => plans['kept'].has(id))).toHaveLength(2);
});

test('plans are bounded in number and age, and a start that was refused can be tried again', async () => {
  const plans = new Plans();
  const start = vi.fn().mockRejectedValueOnce(new Error('no')).mockResolvedValue(undefined);
  const ids: string[] = [];
  while (ids.length <= MOST_PLANS) {
    ids.push(plans.add({ by: 'ann' }, async () => ({ start }) as any).id);
    await vi.advanceTimersByTimeAsync(0);
  }
  expect(() => plans.get(ids[0]!)).toThrow('no longer kept');
  await expect(plans.start(ids[1]!, person('ann'))).rejects.toThrow('no');
  await Promise.all([1, 2].map(() => plans.start(ids[1]!, person('ann'))));
  expect([start.mock.calls.length, plans.get(ids[1]!).shown.state]).toEqual([2, 'started']);
  vi.advanceTimersByTime(3_600_000);
  expect(() => plans.get(ids[2]!)).toThrow('no longer kept');

  for (let count = 0; count < 4; count++) plans.add({ by: 'ann' }, never);
  expect(() => plans.add({ by: 'ann' }, never)).toThrow('4 plans are being made');
});

test.each([
  ['polls again', [{ ageMs: 0 }], undefined],
  ['is still listed', [{ ageMs: 5000 }], 'NoWorker'],
  ['drops off the list', [], 'NoWorker'],
  ['drops off the list, which still has an older one', [{ ageMs: 6000 }], 'NoWorker'],
])('a worker that leaves a query unanswered and %s', async (_, later, type) => {
  const listOf = (pollers: { ageMs: number }[]) => ({
    pollers: pollers.map(({ ageMs }) => ({ lastAccessTime: msToTs(Date.now() - ageMs) })),
  });
  const describeTaskQueue = vi
    .fn()
    .mockResolvedValueOnce(listOf([{ ageMs: 5000 }]))
    .mockResolvedValue(listOf(later));
  const handle = { describe: async () => ({}), query: () => Promise.reject(new Error('no answer')) };
  const client = {
    options: {},
    withDeadline: (_: number, call: () => unknown) => call(),
    workflowService: { describeTaskQueue },
    workflow: { getHandle: () => handle },
  };
  expect((await new Pulse(client as any, 'wavelock').fault())?.type).toBe(type);
});
