// What Temporal Cloud would bill. `npm run bench:actions` counts it over minutes.
import { Client } from '@temporalio/client';
import { MockActivityEnvironment } from '@temporalio/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { heartbeatingSparingly } from '../../../src/activities/context.js';
import { Waves } from '../../../src/patching/client/waves.js';
import { Practice } from '../../support/practice.js';
import { until } from '../../support/project.js';
import { GATED } from '../../support/waves.js';

test('a watcher queries a wave, and a status its host, only when that has moved', async () => {
  const lab = await Practice.create({ web: 1 });
  onTestFinished(() => lab.close());
  const calls: string[] = [];
  const noting = {
    query: (input: any, next: any) => next(input).finally(() => calls.push(input.queryType)),
    describe: (input: any, next: any) => next(input).finally(() => calls.push('describe')),
  };
  const client = new Client({ connection: lab.site.client.connection, interceptors: { workflow: [noting] } });
  const waves = new Waves(client, 'wavelock');
  lab.put('web1', 'hold');
  await lab.start({ name: 'w', hosts: ['web'], patches: ['fix'], ...GATED });
  const shown: string[] = [];
  const watching = waves.wait('w', ({ status }) => shown.push(status));
  await until(() => calls.slice(-4).join() === 'describe,describe,describe,describe');
  expect(shown.at(-1)).toBe('awaiting-approval');
  await lab.signal('w', 'pause');
  await until(() => shown.at(-1) === 'paused', 30_000);

  for (const signal of ['resume', 'approve']) await lab.signal('w', signal);
  await lab.installing('web1');
  const hostQueries = () => calls.filter((it) => it === 'status').length - snapshots;
  let snapshots = 0;
  for (; snapshots < 3; snapshots++) expect((await waves.snapshot('w')).active).toMatchObject([{ step: 'installing' }]);
  expect(hostQueries()).toBe(1);
  lab.remove('web1', 'hold');
  await watching;
});

test.each([
  ['30 s', 30_000, [20, 40, 46, 66]],
  ['12 s, as an earlier release asked for', 12_000, Array.from({ length: 35 }, (_, place) => 2 * place + 2)],
])('a job with a timeout of %s heartbeats in time, and when it has news', async (_, heartbeatTimeoutMs, seconds) => {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => void vi.useRealTimers());
  const sentAt: number[] = [];
  const activity = new MockActivityEnvironment({ heartbeatTimeoutMs, currentAttemptScheduledTimestampMs: 0 });
  activity.on('heartbeat', () => sentAt.push(Date.now() / 1000));
  const job = () => new Promise((resolve) => setTimeout(resolve, 71_000));
  const running = activity.run(() => heartbeatingSparingly(job, () => (Date.now() < 45_000 ? [] : ['a lock'])));
  await vi.advanceTimersByTimeAsync(71_000);
  await running;
  expect(sentAt).toEqual(seconds);
});
