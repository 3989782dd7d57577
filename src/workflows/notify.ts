import {
  ApplicationFailure,
  CancellationScope,
  log,
  proxyActivities,
  proxyLocalActivities,
  startChild,
} from '@temporalio/workflow';
import type { NotifyActivities } from '../activities/notify.js';
import { isoTime } from '../platform/rules/duration.js';
import { messageOf } from '../platform/rules/errors.js';
import { makeId } from '../platform/rules/ids.js';
import type { Notice } from '../platform/rules/notice.js';

/** Slack splits a message of more than 4,000 characters. */
const MAX_TEXT_LENGTH = 3000;
const MAX_HOSTS = 100;

const { webhooksFor } = proxyLocalActivities<NotifyActivities>({
  startToCloseTimeout: '10s',
  retry: { maximumAttempts: 2 },
});
const { postWebhook } = proxyActivities<NotifyActivities>({
  startToCloseTimeout: '30s',
  scheduleToCloseTimeout: '6h',
  retry: { initialInterval: '1s', maximumInterval: '5m' },
});

interface NotifyInput {
  notice: Notice;
  at: string;
  webhooks: string[];
}

/** Delivers one notice. Each webhook has its own retries, so a dead one neither delays nor repeats the others. */
export async function notify(input: NotifyInput | undefined): Promise<void> {
  if (!Array.isArray(input?.webhooks) || typeof input.notice?.text !== 'string') {
    throw ApplicationFailure.nonRetryable('"notify" is started by waves and deploys, not by hand.', 'InvalidInput');
  }
  const { notice, at, webhooks } = input;
  const results = await Promise.allSettled(webhooks.map((urlEnv) => postWebhook({ notice, at, urlEnv })));
  const faults = results.flatMap((result) => (result.status === 'rejected' ? [messageOf(result.reason)] : []));
  if (faults.length > 0) throw ApplicationFailure.nonRetryable(`Not delivered. ${faults.join(' ')}`, 'Failed');
}

async function handOver(notice: Notice): Promise<void> {
  const webhooks = await webhooksFor(notice.event);
  if (webhooks.length === 0) return;
  const text = notice.text.length > MAX_TEXT_LENGTH ? `${notice.text.slice(0, MAX_TEXT_LENGTH)}…` : notice.text;
  await startChild(notify, {
    workflowId: makeId('notify', notice.id),
    workflowIdReusePolicy: 'REJECT_DUPLICATE',
    parentClosePolicy: 'ABANDON',
    cancellationType: 'ABANDON',
    args: [
      { notice: { ...notice, text, hosts: notice.hosts?.slice(0, MAX_HOSTS) }, at: isoTime(Date.now()), webhooks },
    ],
  });
}

/**
 * Tells the configured webhooks. Never throws, waits for no endpoint, and works in a cancelled workflow too.
 * Await it before the workflow ends. An ID that was announced before is dropped, so put `lastingRunId()` in it.
 */
export async function announce(notice: Notice): Promise<void> {
  try {
    await CancellationScope.nonCancellable(() => handOver(notice));
  } catch (error) {
    if (error instanceof Error && error.name === 'WorkflowExecutionAlreadyStartedError') return;
    log.warn('A notification was not sent', { id: notice.id, error: messageOf(error) });
  }
}
