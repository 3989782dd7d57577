// A query that times out, against a stand-in for the client.
import { msToTs } from '@temporalio/common';
import { expect, test, vi } from 'vitest';
import { steer } from '../../src/patching/client/steering.js';
import { progressQuery } from '../../src/patching/rules/messages.js';
import { ask } from '../../src/platform/temporal/queries.js';

const DEADLINE_EXCEEDED = Object.assign(new Error('late'), { code: 4, details: 'late', metadata: {} });

test.each([
  ['is sent again while a worker finishes tasks of the workflow', 'Completed', 0, 2, 'answer'],
  ['is sent again while a worker, dead or alive, has its task', 'Started', 60_000, 2, 'answer'],
  ["is sent again once a dead worker's task is free for another", 'TimedOut', 0, 1, 'answer'],
  ['is not sent for ever', 'Completed', 0, Infinity, 'NoWorker'],
  ['means that no worker is there, if none has finished a task', 'Completed', 60_000, 1, 'NoWorker'],
  ['means that too if none has taken a free task', 'TimedOut', 60_000, 1, 'NoWorker'],
])('a query that times out %s', async (_, event, lastTaskAgo, timeouts, expected) => {
  const query = () => (timeouts-- > 0 ? Promise.reject(DEADLINE_EXCEEDED) : Promise.resolve('answer'));
  const lastTask = () => ({
    eventTime: msToTs(Date.now() - lastTaskAgo),
    [`workflowTask${event}EventAttributes`]: { timeoutType: 1 },
  });
  const client: any = {
    options: {},
    withDeadline: (_deadline: number, call: () => unknown) => call(),
    workflow: { getHandle: () => ({ query }) },
    workflowService: { getWorkflowExecutionHistoryReverse: () => ({ history: { events: [lastTask()] } }) },
  };
  expect(await ask(client, { workflowId: 'wave/a' }, progressQuery).catch(({ type }) => type)).toBe(expected);
});

test.each(['approve', 'skip'] as const)('to %s without a worker sends nothing, and says so', async (action) => {
  const signal = vi.fn();
  const run = { workflowId: 'wave/a', status: { name: 'RUNNING' }, raw: {} };
  const client: any = {
    options: {},
    withDeadline: (_deadline: number, call: () => unknown) => call(),
    workflow: {
      getHandle: () => ({ describe: async () => run, query: () => Promise.reject(DEADLINE_EXCEEDED), signal }),
    },
    workflowService: { getWorkflowExecutionHistoryReverse: () => ({}) },
  };
  const steering = steer({ client, taskQueue: undefined }, action, 'a', { by: 'me', host: 'web1' });
  await expect(steering).rejects.toMatchObject({
    type: 'NoWorker',
    message: expect.stringContaining('nothing was done'),
  });
  expect(signal).not.toHaveBeenCalled();
});
