// Nothing that hangs may hold a visit, and with it a claim and a slot, for ever. The settings and the host are stand-ins.
import { tmpdir } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test, vi } from 'vitest';
import { HostUnreachable } from '../../src/hosts/errors.js';
import { runHostHooks } from '../../src/patching/visit/hooks.js';
import { managerWait, patiently } from '../../src/patching/visit/patience.js';
import { rebootHost } from '../../src/patching/visit/reboot.js';

const { signal } = new AbortController();

test('a hook is killed at its timeout, also after a garbage collection', async () => {
  const hooks = [{ health: 'sleep 20', timeout: 500 }];
  const settings: any = { dir: tmpdir(), hooks, machine: {}, secretNames: [] };
  const running = runHostHooks(
    settings,
    {} as any,
    { host: 'web1', kind: 'health', waves: [] },
    { signal, isRetry: false },
  );
  await sleep(50);
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  expect(await running).toEqual({ kind: 'failed', detail: expect.stringContaining('was killed') });
});

test('a host whose probe always runs out of time is given up', async ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  let calls = 0;
  const probe = () => {
    vi.setSystemTime(Date.now() + 30 * 60_000);
    if (++calls > 3) throw new Error('It is still being asked.');
    throw new HostUnreachable('web1 stopped answering.', { lasting: false, mayHaveRun: true });
  };
  expect(await patiently(probe, { signal, isRetry: false })).toMatchObject({ kind: 'down' });
});

test('a reboot request that did not arrive is not repeated once the visit has ended', async () => {
  const requestReboot = vi
    .fn()
    .mockRejectedValue(new HostUnreachable('web1 is off.', { lasting: false, mayHaveRun: false }));
  const host: any = { requestReboot, facts: async () => ({ bootId: 'old', rebooting: false }) };
  const site: any = { current: () => ({ isOpenFor: () => true }) };
  const order: any = { key: 'web1', job: 'job', bootId: 'old', policies: [{ rebootTimeout: 20_000 }] };
  const requireOpenVisit = vi.fn().mockResolvedValueOnce(undefined).mockRejectedValue(new Error('It has ended.'));
  await expect(rebootHost(host, site, order, { signal, isRetry: false, requireOpenVisit })).rejects.toThrow('ended');
  expect(requestReboot).toHaveBeenCalledTimes(2);
});

test.for([
  [1, 5],
  [22, 25],
  [600, 60],
])('with a window that ends in %i minutes, another package manager is waited for %i', ([left, minutes]) => {
  expect(managerWait((time) => time < left * 60_000, 0)).toBe(minutes * 60_000);
});
