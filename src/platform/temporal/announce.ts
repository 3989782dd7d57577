// A notification from outside any workflow.
import { type Client, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import type { Config } from '../config/schema.js';
import { isoTime } from '../rules/duration.js';
import { makeId } from '../rules/ids.js';
import type { Notice } from '../rules/notice.js';
import { webhooksFor } from '../webhook.js';

const MAX_TEXT_LENGTH = 3000;

/** An ID that was announced before is dropped. */
export async function announce(client: Client, config: Config, notice: Notice): Promise<void> {
  const webhooks = webhooksFor(config, notice.event);
  if (webhooks.length === 0) return;
  try {
    await client.workflow.start('notify', {
      workflowId: makeId('notify', notice.id),
      taskQueue: config.taskQueue,
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      args: [{ notice: { ...notice, text: notice.text.slice(0, MAX_TEXT_LENGTH) }, at: isoTime(Date.now()), webhooks }],
    });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
}
