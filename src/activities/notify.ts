import { ApplicationFailure } from '@temporalio/activity';
import { linkOfNotice, linksOf } from '../platform/links.js';
import type { Delivery, NotifyEvent } from '../platform/rules/notice.js';
import { post, webhooksFor } from '../platform/webhook.js';
import type { WorkerContext } from './context.js';

export type NotifyActivities = {
  /** The names of the variables that hold the URLs, never the URLs. */
  webhooksFor(event: NotifyEvent): Promise<string[]>;
  postWebhook(delivery: Delivery): Promise<void>;
};

export function notifyActivities({ config }: Pick<WorkerContext, 'config'>): NotifyActivities {
  return {
    webhooksFor: (event) => Promise.resolve(webhooksFor(config.current(), event)),
    async postWebhook(delivery) {
      // Anyone can start the workflow, but only the config says which variables are webhooks.
      if (!webhooksFor(config.current(), delivery.notice.event).includes(delivery.urlEnv)) {
        const message = `"notify" in the worker's config does not send this event to ${delivery.urlEnv}.`;
        throw ApplicationFailure.nonRetryable(message, 'InvalidConfig');
      }
      const result = await post({ ...delivery, link: linkOfNotice(linksOf(config.current()), delivery.notice) });
      if (result.kind === 'refused') throw ApplicationFailure.nonRetryable(result.why, 'Failed');
      if (result.kind === 'try-again') {
        throw ApplicationFailure.create({ type: 'Failed', message: result.why, nextRetryDelay: result.afterMs });
      }
    },
  };
}
