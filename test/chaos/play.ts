// Makes a scenario's requests and injects its faults.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from '@temporalio/client';
import { until } from '../support/project.js';
import type { Cue, Fault, Wave } from './scenario.js';
import type { Event, Stage } from './stage.js';

const WATCH_MS = 40;
/** A cue that does not come is given up after this long with no event of any kind. */
const SILENCE_MS = 25_000;
const SERVER_BACK_MS = 120_000;

const EVENTS = { hook: ['before', 'health', 'after'], install: ['start'], installed: ['end'], reboot: ['reboot'] };
const CUES: Record<string, string[]> = { ...EVENTS, deploy: ['deploying'] };

export interface Injected {
  kind: Fault['kind'];
  at: number;
  target?: string;
}

export const clientOf = (stage: Stage, { second }: Wave) => stage.clients[second ? 'second' : 'default'];

/** Calls until the server answers. What it says of the workflow itself is an answer. */
export async function insist<T>(client: Client, call: () => Promise<T>): Promise<T | undefined> {
  for (const deadline = Date.now() + SERVER_BACK_MS; ; await sleep(300)) {
    try {
      return await client.withDeadline(Date.now() + 15_000, call);
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError || error instanceof WorkflowNotFoundError) return;
      if (Date.now() > deadline) throw error;
    }
  }
}

export async function statusOf(client: Client, id: string) {
  return (await insist(client, () => client.workflow.getHandle(id).describe()))?.status.name;
}

export class Play {
  readonly injected: Injected[] = [];
  /** Workflows that were asked for and not yet seen closed, with their clients. */
  readonly open = new Map<string, Client>();
  private started = 0;

  constructor(private readonly stage: Stage) {}

  /** Returns once every request is made and every fault is over. */
  async run() {
    const { waves, deploys, faults } = this.stage.scenario;
    // Faults on the same part take turns, and those on different parts overlap.
    const parts = [/worker|server/, /host|connection/, /wave/].map((part) => faults.filter((it) => part.test(it.kind)));
    const strands = await Promise.allSettled([
      ...waves.map(async (wave) => {
        await this.await(wave.cue);
        await this.start(clientOf(this.stage, wave), 'wave', `wave/${wave.input.name}`, wave.input);
      }),
      ...deploys.map(async ({ ms, ...request }) => {
        await sleep(ms);
        await this.start(this.stage.clients.default, 'deploy', request.source, { service: 'site', ...request });
      }),
      ...parts.map(async (part) => {
        for (const fault of part) await this.inject(fault);
      }),
    ]);
    for (const strand of strands) if (strand.status === 'rejected') throw strand.reason;
    if (!this.stage.scenario.holdSlow) return;
    await this.allPlanned();
    this.stage.releaseSlow();
  }

  async forgetClosed() {
    for (const [id, client] of this.open) if ((await statusOf(client, id)) !== 'RUNNING') this.open.delete(id);
  }

  private get allEnded() {
    return this.started > 0 && this.open.size === 0;
  }

  private async start(client: Client, type: string, workflowId: string, input: object) {
    const options = { workflowId, taskQueue: 'wavelock', args: [input], workflowIdReusePolicy: 'REJECT_DUPLICATE' };
    await insist(client, () => client.workflow.start(type, options as any));
    this.open.set(workflowId, client);
    this.started += 1;
  }

  private async await({ on, ms }: Cue) {
    if (on === 'claim') await this.claimed();
    if (on === 'plans') await this.allPlanned();
    const event = on && CUES[on] && (await this.next(CUES[on]));
    await sleep(ms);
    return event;
  }

  private async claimed() {
    const client = this.stage.clients.default;
    for (const deadline = Date.now() + 2 * SILENCE_MS; Date.now() < deadline; await sleep(200)) {
      if ((await insist(client, () => client.workflow.count("WorkflowType = 'claim'")))?.count) break;
    }
  }

  private async allPlanned() {
    for (const wave of this.stage.scenario.waves) {
      const client = clientOf(this.stage, wave);
      const describe = () => client.workflow.getHandle(`wave/${wave.input.name}`).describe();
      await until(async () => (await insist(client, describe))?.memo?.chain, SERVER_BACK_MS);
    }
  }

  /** A scenario may have no such event left, so the second install from now will do too. */
  private async next(kinds: string[]): Promise<Event | undefined> {
    const since = Date.now();
    for (let asked = since; ; await sleep(WATCH_MS)) {
      const events = this.stage.events().filter(({ at }) => at >= since);
      const found = events.find(({ what }) => kinds.includes(what));
      const instead = events.filter(({ what }) => what === 'start')[1];
      if (found ?? instead) return found ?? instead;
      if (Date.now() - (events.at(-1)?.at ?? since) > SILENCE_MS) return undefined;
      if (Date.now() - asked < 1000) continue;
      asked = Date.now();
      await this.forgetClosed();
      if (this.allEnded) return undefined;
    }
  }

  private async inject({ kind, cue, ms = 0, standIn, ...fault }: Fault) {
    const { stage } = this;
    if (this.allEnded) return;
    // It starts first, so that the cue finds both at work.
    if (standIn && stage.workers.length < 2) await stage.startWorker();
    const event = await this.await(cue);
    const onHost = /host|connection/.test(kind) && event !== undefined && event.on !== 'site';
    const target = (onHost ? event.on : fault.target)!;
    // A fault that hits no work shows nothing.
    if (this.allEnded) return;
    this.injected.push({ kind, at: Date.now(), target });
    switch (kind) {
      case 'worker-killed':
        await stage.killWorker();
        await sleep(ms);
        return void (stage.workers.length === 0 && (await stage.startWorker()));
      case 'worker-frozen':
        stage.workers[0].child.kill('SIGSTOP');
        await sleep(ms);
        stage.workers[0].child.kill('SIGCONT');
        // What it does with its stale tasks belongs to the evidence.
        return sleep(3000);
      case 'second-worker':
        return stage.startWorker();
      case 'server-killed':
        await stage.killServer();
        await sleep(ms);
        return stage.startServer();
      case 'connection-cut':
        return stage.fleet.cut(target);
      case 'host-crashed':
        return stage.fleet.crash(target);
      case 'host-off':
        await stage.fleet.stop(target);
        await sleep(ms);
        return stage.fleet.start(target);
      case 'wave-terminated':
        return insist(stage.clients.default, () =>
          stage.clients.default.workflow.getHandle(`wave/${target}`).terminate(),
        );
    }
  }
}
