// A step may call its host several times, and someone else may reboot it in between. The host is a stand-in.
import { afterEach, expect, test, vi } from 'vitest';
import { HostUnreachable } from '../../src/hosts/errors.js';
import { Delays } from '../../src/patching/visit/delays.js';
import { HostStep } from '../../src/patching/visit/steps.js';

// A pause moves the clock on and takes no time. Only the questions that explain a delay pause for 10 s or more.
vi.mock('node:timers/promises', () => ({
  setTimeout: (ms: number) => (ms < 10_000 ? Promise.resolve(pass(ms)) : new Promise(() => {})),
}));
afterEach(() => void vi.useRealTimers());

const pass = (ms: number) => void vi.setSystemTime(Date.now() + ms);
const refusal = (lasting = false) => new HostUnreachable('web1 refuses connections.', { lasting, mayHaveRun: false });

/** A host whose calls take 5 s each. After answering `offAfter` of them, it is off for `offMs`. */
function stepOn({ offAfter, offMs, busyFor = 0, lasting = false }: any) {
  const began = Date.now();
  pass(0);
  let answered = 0;
  let backAt = offAfter === 0 ? began + offMs : 0;
  const answering = (answer: () => unknown) => async () => {
    if (Date.now() < backAt) throw refusal(lasting);
    pass(5000);
    if (++answered === offAfter) backAt = Date.now() + offMs;
    return answer();
  };
  const facts = () => ({ working: answered <= busyFor });
  const host = {
    probe: answering(() => ({ facts: facts(), findings: [{ state: 'present' }] })),
    install: answering(() => ({ facts: facts(), results: [{ outcome: 'already-installed' }] })),
    journal: answering(() => ({ entries: [] })),
    activity: answering(facts),
  };
  const needs: any = {
    pool: { open: () => host },
    pages: { planned: async () => [{ patch: 'curl' }] },
    settings: { ofVisit: () => ({}) },
    site: { current: () => ({ isOpenFor: () => true }) },
  };
  const context: any = { signal: new AbortController().signal, isRetry: false, delays: new Delays() };
  const step = new HostStep(needs, 'web1', context);
  const works: any = [{ host: 'web1', patches: ['curl'], terms: { rebootTimeout: 600_000, commands: [] } }];
  return {
    inspect: () => step.inspect(works),
    install: () => step.install('job', works),
    elapsedMs: () => Date.now() - began,
  };
}

test.for([
  ['install', 'the journal', { offAfter: 1 }, 'ran'],
  ['install', 'the end of another job', { offAfter: 2, busyFor: 2 }, 'ran'],
  ['inspect', 'the journal', { offAfter: 1 }, 'read'],
  ['inspect', 'the end of another job', { offAfter: 1, busyFor: 1 }, 'read'],
  ['inspect', 'a probe after another job', { offAfter: 2, busyFor: 1 }, 'read'],
] as const)('%s waits for a host that reboots when it is asked for %s', async ([name, , host, kind]) => {
  expect(await stepOn({ ...host, offMs: 30_000 })[name]()).toMatchObject({ kind });
});

test('a host that has run its job and stays away is reported as lost, once a reboot would be over', async () => {
  const step = stepOn({ offAfter: 1, offMs: Infinity });
  expect(await step.install()).toEqual({ kind: 'down', detail: expect.stringContaining('lost during the visit') });
  expect(step.elapsedMs()).toBeGreaterThan(600_000);
  expect(step.elapsedMs()).toBeLessThan(620_000);
});

test.for([
  ['is off from the start', { offAfter: 0 }],
  ['no longer lets us in', { offAfter: 1, lasting: true }],
] as const)('a host that %s is not waited for', async ([, host]) => {
  const step = stepOn({ ...host, offMs: Infinity });
  expect(await step.install()).toEqual({ kind: 'down', detail: 'web1 refuses connections.' });
  expect(step.elapsedMs()).toBeLessThan(10_000);
});
