// What a worker copies to the records, and what it answers from that.
import { deployAnswer, deploySource } from '../deploys/archive.js';
import { auditAnswers } from '../patching/audit/answers.js';
import { clearingSource } from '../patching/audit/collect-clearings.js';
import { waveSource } from '../patching/audit/collect-waves.js';
import type { Site } from '../patching/site.js';
import type { Reloading } from '../platform/files/reloading.js';
import { announce } from '../platform/temporal/announce.js';
import { type Answerer, answering } from '../records/answers.js';
import { Collector } from '../records/collector.js';
import { recordsStateQuestion } from '../records/rules/state.js';
import type { WorkerContext } from './context.js';

export function createCollector({
  client,
  config,
  installation,
  records,
}: Omit<WorkerContext, 'collector'>): Collector {
  const { taskQueue } = config.current();
  const site = { client, taskQueue };
  return new Collector({
    ...{ records, installation, taskQueue },
    sources: [waveSource(site), clearingSource(site), deploySource(client, taskQueue)],
    async retentionMs() {
      const { config } = await client.workflowService.describeNamespace({ namespace: client.options.namespace });
      return Number(config?.workflowExecutionRetentionTtl?.seconds ?? 0) * 1000;
    },
    announce: (notice) => announce(client, { ...config.current(), taskQueue }, notice),
  });
}

export function collectedAnswers({ collector, records }: WorkerContext, site: Reloading<Site>): Answerer[] {
  return [
    ...auditAnswers(collector, () => site.current().inventory),
    deployAnswer(collector),
    answering(recordsStateQuestion, async () => ({
      database: records.name,
      problems: await collector.catchUp('none'),
    })),
  ];
}
