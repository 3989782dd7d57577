// Whether Temporal and a worker answer. The client waits out an outage for half a minute, which a page must not.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, isGrpcDeadlineError } from '@temporalio/client';
import { messageOf, WavelockError } from '../../platform/rules/errors.js';
import { makeId } from '../../platform/rules/ids.js';
import { pollersOf } from '../../platform/temporal/connection.js';
import { describeRun } from '../../platform/temporal/runs.js';
import type { LookUp } from '../../records/rules/questions.js';
import { recordsStateQuestion } from '../../records/rules/state.js';
import { SharedReads } from './shared-reads.js';

const ANSWER_WITHIN_MS = 4000;
const KEPT_MS = 2000;
/** A call that is back by then needs no second opinion. */
const PATIENCE_MS = 1500;

export type Needs = 'server' | 'worker';

export class Pulse {
  private readonly checks = new SharedReads<WavelockError | undefined>();

  constructor(
    private readonly client: Client,
    private readonly taskQueue: string,
  ) {}

  /** Undefined if all is well. */
  fault(needs: Needs = 'worker'): Promise<WavelockError | undefined> {
    return this.checks.get(needs, { ms: KEPT_MS, rests: false }, () => this.check(needs));
  }

  /** Before an action, so that its refusal can say that nothing was done. */
  async ensure(needs: Needs): Promise<void> {
    const fault = await this.fault(needs);
    if (fault) throw new WavelockError(fault.type, `${fault.message} Nothing was done.`);
  }

  /** Stops waiting for `work` once there is an outage. The work itself goes on, which `consequence` may tell. */
  async watch<T>(work: Promise<T>, consequence = ''): Promise<T> {
    const ended = new AbortController();
    const outage = async (): Promise<never> => {
      for (;;) {
        await sleep(PATIENCE_MS, undefined, { signal: ended.signal });
        const fault = await this.fault();
        if (fault) throw new WavelockError(fault.type, `${fault.message} ${consequence}`.trim());
      }
    };
    return Promise.race([work, outage()]).finally(() => ended.abort());
  }

  private async check(needs: Needs): Promise<WavelockError | undefined> {
    try {
      const before = await this.lastPoll();
      if (needs === 'server') return undefined;
      // The server goes on listing a worker that has died. One that is only too busy to answer still polls.
      if (before > 0 && ((await this.isAnswered()) || (await this.lastPoll()) > before)) return undefined;
    } catch (error) {
      const cause = isGrpcDeadlineError(error) ? '' : ` (${messageOf(error)})`;
      return new WavelockError('TemporalUnreachable', `Temporal does not answer${cause}. Run "wavelock doctor".`);
    }
    const cause = `No worker answers on the task queue "${this.taskQueue}".`;
    return new WavelockError('NoWorker', `${cause} Run "wavelock worker".`);
  }

  private promptly<T>(call: () => Promise<T>): Promise<T> {
    return this.client.withDeadline(Date.now() + ANSWER_WITHIN_MS, call);
  }

  /** 0 if no worker has polled lately. */
  private async lastPoll(): Promise<number> {
    const pollers = await this.promptly(() => pollersOf(this.client, this.taskQueue));
    return Math.max(0, ...pollers.map(({ at }) => at));
  }

  /** Only a worker answers a query, and a query leaves no trace. It goes to a small workflow that has long ended. */
  private async isAnswered(): Promise<boolean> {
    const { client, taskQueue } = this;
    const workflowId = makeId('look-up', 'console', taskQueue);
    await this.promptly(async () => {
      if (await describeRun(client, workflowId)) return;
      const args: [LookUp] = [{ question: recordsStateQuestion.name, input: {}, ifKept: true }];
      await client.workflow.start('lookUp', { workflowId, taskQueue, args, workflowIdConflictPolicy: 'USE_EXISTING' });
    });
    return this.promptly(() => client.workflow.getHandle(workflowId).query('__temporal_workflow_metadata')).then(
      () => true,
      () => false,
    );
  }
}
