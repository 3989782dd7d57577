// A workflow that has sent a notice can be reset to after it, which replays the start of that notice.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApplicationFailure } from '@temporalio/common';
import { Worker } from '@temporalio/worker';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Practice } from '../../support/practice.js';
import { ROOT, until } from '../../support/project.js';
import { openWebhook, type Webhook } from '../../support/webhook.js';

const NEW_YEAR = '0 0 1 1 *';

let lab: Practice;
let webhook: Webhook;

beforeAll(async () => {
  webhook = await openWebhook();
  const deploy = `touch deploying; while test -e hosts/off1/hold; do sleep 0.1; done; echo $WAVELOCK_VERSION > live`;
  const deploys = { site: { command: { live: 'touch live; cat live', deploy } } };
  const config = { ...webhook.config, database: { file: 'records.db' }, scan: { cron: NEW_YEAR }, deploys };
  lab = await Practice.create({ off: 1 }, config, webhook.env);
  lab.put('off1', 'off');
});
afterAll(() => Promise.all([lab?.close(), webhook?.close()]));

const noticesWith = (words: string) => webhook.notices.filter(({ text }) => text.includes(words));
const eventsOf = async (id: string) => (await lab.workflow(id).fetchHistory()).events!;
const endOf = (id: string) =>
  lab
    .workflow(id)
    .result()
    .catch((error) => error.cause.message);

async function reset(id: string, ...point: string[]) {
  expect(await lab.site.temporal('workflow', 'reset', '-w', id, ...point, '--reason', 'test')).toMatchObject({
    code: 0,
  });
}

/** To the task that saw the notice's workflow start. */
async function resetToAfterNotice(id: string) {
  const { eventId } = await until(async () => {
    const events = await eventsOf(id);
    const started = events.findIndex((it) => it.childWorkflowExecutionStartedEventAttributes);
    return started >= 0 && events.slice(started).find((it) => it.workflowTaskCompletedEventAttributes);
  });
  const { runId } = await lab.workflow(id).describe();
  await reset(id, '--run-id', runId, '--event-id', String(eventId));
}

describe.concurrent('after a reset', () => {
  test('a slot without a wave fails as before', async () => {
    const options = { workflowId: 'slot', taskQueue: 'wavelock', args: [{ schedule: 'unknown' }] };
    await lab.site.client.workflow.start('recurringWave', options);
    const before = await endOf('slot');
    await resetToAfterNotice('slot');
    expect(await endOf('slot')).toBe(before);
  });

  test('a slot that named its notice after its new run, as released, still replays', async () => {
    const code = readFileSync(join(ROOT, 'dist/workflow-bundle.js'), 'utf8');
    const released = code.replace(/(keepsIdsOverReset = \(\) =>).*;/, '$1 false;');
    expect(released !== code, 'The bundle has no keepsIdsOverReset to change.').toBe(true);
    const activities = {
      waveForSlot: () => Promise.reject(ApplicationFailure.nonRetryable('no such wave')),
      webhooksFor: async () => ['HOOK'],
      postWebhook: async () => {},
    };
    const withWorker = async <T>(code: string, work: () => Promise<T>) => {
      const connection = lab.site.server.nativeConnection;
      // Without a cache, each task and query replays the history.
      const options = { connection, taskQueue: 'released', activities, maxCachedWorkflows: 0 };
      return (await Worker.create({ ...options, workflowBundle: { code } })).runUntil(work);
    };
    await withWorker(released, async () => {
      const options = { workflowId: 'old', taskQueue: 'released', args: [{ schedule: 'unknown' }] };
      await lab.site.client.workflow.start('recurringWave', options);
      await endOf('old');
      await reset('old', '--type', 'FirstWorkflowTask');
      await endOf('old');
    });
    const { runId } = await lab.workflow('old').describe();
    expect(JSON.stringify(await eventsOf('old'))).toContain(`notify/slot-${runId}`);
    const metadata = await withWorker(code, () => lab.workflow('old').query('__temporal_workflow_metadata'));
    expect(metadata).toMatchObject({ definition: { type: 'recurringWave' } });
  });

  test('a scheduled scan ends as before', async () => {
    await lab.ok('schedules', 'sync');
    const schedule = lab.site.client.schedule.getHandle('scan/wavelock');
    await schedule.trigger();
    const { action } = await until(async () => (await schedule.describe()).info.recentActions[0]);
    const { workflowId } = action.workflow;
    expect(await endOf(workflowId)).toEqual({ hosts: 1, missed: 1 });
    await resetToAfterNotice(workflowId);
    expect(await endOf(workflowId)).toEqual({ hosts: 1, missed: 1 });
  });

  test('a deploy queue that has told of an earlier one starts over again', async () => {
    lab.put('off1', 'hold');
    const deploying = lab.site.start(['deploy', 'run', 'site', 'v1']);
    await until(() => existsSync(join(lab.site.dir, 'deploying')));
    await reset('deploy/site', '--type', 'FirstWorkflowTask');
    await until(() => noticesWith('deploy/site was reset').length === 1);
    await resetToAfterNotice('deploy/site');
    await until(() => noticesWith('deploy/site was reset').length === 2);
    lab.remove('off1', 'hold');
    expect((await deploying.ended).code).toBe(0);
  });
});
