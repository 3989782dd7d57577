// Makes a scenario's requests and injects its faults.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { until } from '../support/project.js';
import { approveIfGated, ask, describe, insist, SERVER_BACK_MS, statusOf } from './calls.js';
import { type EditKind, isAbsence, isEdit, isHold, isOnHost, isOutage, workflowTypeOf } from './fault-kinds.js';
import { type Hang, watchHang } from './hang.js';
import { strikeWorkflow } from './in-temporal.js';
import { raceRollback } from './rollback-race.js';
import { type Cue, type Fault, NEIGHBOUR, REFUSED_WAVE, TASK_QUEUE, type Wave } from './scenario.js';
import type { Event, Stage } from './stage.js';

const WATCH_MS = 40;
/** A cue that does not come is given up after this long with no event of any kind. A dead worker's job passes on sooner. */
const SILENCE_MS = 40_000;
/** The server answers ten requests for lists in a second, and the product needs some of those. */
const LIST_MS = 400;
const LATENCY_MS = 80;

const EVENTS = { hook: ['before', 'health', 'after'], install: ['start'], installed: ['end'], reboot: ['reboot'] };
const CUES: Record<string, string[]> = { ...EVENTS, deploy: ['deploying'] };

export interface Injected {
  kind: Fault['kind'];
  at: number;
  /** When it was undone. */
  until?: number;
  /** A machine, or a workflow's ID. */
  target?: string;
  hang?: Hang;
  /** A wave waited for this member of a cluster, and named it. */
  wasMissed?: boolean;
}

/** Faults on one part take turns, and those on different parts overlap. No worker starts on a broken config. */
function partOf({ kind }: Fault) {
  if (isOutage(kind) || isEdit(kind) || isHold(kind)) return 'controller';
  return isOnHost(kind) ? 'hosts' : kind;
}

export class Play {
  /** Only those that struck. */
  readonly injected: Injected[] = [];
  /** Workflows that were asked for and not yet seen closed, with their clients. */
  readonly open = new Map<string, Client>();
  private firstClaim?: Promise<unknown>;
  private lookedAt = 0;
  private approving?: Promise<void>;

  /** Waves that wait for another's end. The work is not over while there are any. */
  private readonly toFollow: Set<Wave>;
  private readonly asked = new Set<string>();

  constructor(private readonly stage: Stage) {
    this.toFollow = new Set(stage.scenario.waves.filter(({ after }) => after));
  }

  /** Returns once every request is made and every fault is over. */
  async run() {
    const { waves, deploys, faults } = this.stage.scenario;
    const strands = await Promise.allSettled([
      ...waves.map(async (wave) => {
        const { input, cue, after, rollback } = wave;
        if (after) await this.ended(after);
        await this.await(cue);
        const given = rollback ? { name: input.name, rollback } : input;
        await this.start(this.stage.clientOf(wave), 'wave', `wave/${input.name}`, given);
        this.toFollow.delete(wave);
      }),
      ...deploys.map(async ({ ms, ...request }) => {
        await sleep(ms);
        await this.start(this.stage.clients.default, 'deploy', request.source, { service: 'site', ...request });
      }),
      ...[...new Set(faults.map(partOf))].map(async (part) => {
        for (const fault of faults.filter((it) => partOf(it) === part)) await this.inject(fault);
      }),
    ]);
    await this.approving;
    for (const strand of strands) if (strand.status === 'rejected') throw strand.reason;
    await raceRollback(this.stage, async (fault, strike) => {
      const at = Date.now();
      const struck = strike ? await strike() : await this.strike(fault, '').then(() => true);
      if (struck) this.note(fault.kind, strike && fault.target, at).until = Date.now();
    });
    if (!this.stage.scenario.holdSlow) return;
    await this.allPlanned();
    this.stage.releaseSlow();
  }

  async forgetClosed() {
    for (const [id, client] of this.open) if ((await statusOf(client, id)) !== 'RUNNING') this.open.delete(id);
  }

  private get allEnded() {
    return this.asked.size > 0 && this.open.size === 0 && this.toFollow.size === 0;
  }

  private async start(client: Client, type: string, workflowId: string, input: object, taskQueue = TASK_QUEUE) {
    const options = { workflowId, taskQueue, args: [input], workflowIdReusePolicy: 'REJECT_DUPLICATE' };
    await insist(client, () => client.workflow.start(type, options as any));
    this.open.set(workflowId, client);
    this.asked.add(workflowId);
  }

  private async await({ on, ms }: Cue) {
    if (on === 'claim') await (this.firstClaim ??= this.claimed());
    if (on === 'plans') await this.allPlanned();
    if (on === 'downgrade') return this.downgrade();
    const event = on && CUES[on] && (await this.next(CUES[on]));
    await sleep(ms);
    return event;
  }

  private async ended(wave: string) {
    const id = `wave/${wave}`;
    await until(() => this.asked.has(id), 5 * SERVER_BACK_MS);
    await this.whileAtWork(() => !this.open.has(id));
  }

  private downgrade() {
    const since = Date.now();
    return this.whileAtWork(() => this.stage.events().find(({ at, version }) => at >= since && version === '1.0'));
  }

  private claimed() {
    const client = this.stage.clients.default;
    const count = () => client.workflow.count("WorkflowType = 'claim'");
    return this.whileAtWork(async () => (await insist(client, count))?.count, LIST_MS);
  }

  private async allPlanned() {
    for (const wave of this.stage.scenario.waves) {
      const isPlanned = async () => (await describe(this.stage.clientOf(wave), `wave/${wave.input.name}`))?.memo?.chain;
      await until(isPlanned, SERVER_BACK_MS);
    }
  }

  /** Gives what `look` finds, or undefined once the work has ended or stands still. */
  private async whileAtWork<T>(look: () => T | Promise<T>, everyMs = WATCH_MS): Promise<T | undefined> {
    for (const since = Date.now(); ; await sleep(everyMs)) {
      const found = await look();
      if (found) return found;
      const silence = Date.now() - Math.max(this.stage.work().at(-1)?.at ?? 0, since);
      if (silence > SILENCE_MS || this.allEnded) return undefined;
      if (Date.now() - this.lookedAt < 1000) continue;
      this.lookedAt = Date.now();
      await this.forgetClosed();
      // What is waited for may lie behind a gate. A worker that is away must not hold up the watch.
      if (silence > 3000) this.approving ??= this.approveGates().finally(() => (this.approving = undefined));
    }
  }

  private async approveGates() {
    for (const [id, client] of this.open) if (id.startsWith('wave/')) await approveIfGated(client, id);
  }

  /** A scenario may have no such event left, so the second install from now will do too. */
  private next(kinds: string[]): Promise<Event | undefined> {
    const since = Date.now();
    return this.whileAtWork(() => {
      const { spare } = this.stage.scenario.cluster ?? {};
      const events = this.stage.events().filter(({ at, on }) => at >= since && on !== spare);
      return events.find(({ what }) => kinds.includes(what)) ?? events.filter(({ what }) => what === 'start')[1];
    });
  }

  private note(kind: Fault['kind'], target?: string, at = Date.now()) {
    const injected: Injected = { kind, at, target };
    this.injected.push(injected);
    return injected;
  }

  private async inject(fault: Fault) {
    const { stage } = this;
    const { kind } = fault;
    if (kind === 'burst') return this.burst();
    if (isHold(kind)) return this.hang(fault);
    if (workflowTypeOf(kind)) return this.inTemporal(fault);
    if (isAbsence(kind)) return this.absence(fault);
    if (this.allEnded) return;
    // It starts first, so that the cue finds both at work.
    if (fault.standIn && stage.workers.length < 2) await stage.startWorker();
    const event = await this.await(fault.cue);
    // A fault that hits no work shows nothing.
    if (this.allEnded) return;
    const machine = event && stage.scenario.machines.includes(event.on) ? event.on : fault.target;
    const injected = this.note(kind, fault.target && machine);
    await (isEdit(kind) ? this.edit(kind, machine!, fault.ms!) : this.strike(fault, machine!));
    injected.until = Date.now();
  }

  private async edit(kind: EditKind, machine: string, ms: number) {
    this.stage.writeSite({ kind, machine });
    await sleep(ms);
    this.stage.writeSite();
  }

  private async inTemporal(fault: Fault) {
    const type = workflowTypeOf(fault.kind);
    await this.await(fault.cue);
    let at = 0;
    const strike = () => {
      at = Date.now();
      return strikeWorkflow(this.stage, fault);
    };
    const id = await this.whileAtWork(strike, type === 'reconcile' ? 100 : LIST_MS);
    if (id) this.note(fault.kind, id, at).until = Date.now();
    if (type === 'notify') this.stage.webhook.answer();
  }

  private held(kind: Fault['kind']) {
    return this.stage.events().filter(({ what }) => what === kind);
  }

  /** Every host would hang, and the first that does is kept. */
  private async hang({ kind }: Fault) {
    const { stage } = this;
    const event = await this.whileAtWork(() => this.held(kind)[0]);
    if (event) await stage.fleet.knob(`${kind}.${event.on}`, 1);
    stage.removeKnob(kind);
    if (!event) return;
    const injected = this.note(kind, event.on, event.at);
    injected.hang = await watchHang(stage, event);
    injected.until = Date.now();
    stage.removeKnob(`${kind}.${event.on}`);
  }

  private async isMissed(member: string) {
    for (const [id, client] of this.open) {
      const waits = id.startsWith('wave/') ? (await ask(client, id, 'progress'))?.waiting : undefined;
      if (waits?.some(({ kind, detail }: any) => kind === 'minUp' && detail.includes(member))) return true;
    }
    return false;
  }

  /** The spare stays away until a wave names it as missing, or the work ends or stands still without that. */
  private async absence({ kind, cue, ms = 0 }: Fault) {
    const { stage } = this;
    const { spare } = stage.scenario.cluster!;
    await this.await(cue);
    if (this.allEnded) return;
    const injected = this.note(kind, spare);
    await (kind === 'member-off' ? stage.fleet.stop(spare) : stage.fleet.knob(`sick.${spare}`, 1));
    stage.record(spare, 'away');
    injected.wasMissed = await this.whileAtWork(() => this.isMissed(spare), 1000);
    await sleep(ms);
    stage.record(spare, 'back');
    if (kind === 'member-off') await stage.fleet.start(spare);
    else stage.removeKnob(`sick.${spare}`);
    injected.until = Date.now();
  }

  private async burst() {
    const { machines, waves } = this.stage.scenario;
    const last = waves.at(-1)!;
    const isReady = async () => {
      const waiting = new Set(this.held('burst').map(({ on }) => on));
      const hasClaim = async () =>
        statusOf(this.stage.clientOf(last), `patch/${machines.at(-1)}/${last.input.patches[0]}`);
      return waiting.size === machines.length && (await hasClaim()) === 'RUNNING';
    };
    if (await this.whileAtWork(isReady, LIST_MS)) this.note('burst');
    this.stage.removeKnob('burst');
  }

  private async strike({ kind, ms = 0 }: Fault, machine: string) {
    const { stage } = this;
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
        return stage.fleet.cut(machine);
      case 'host-crashed':
        return stage.fleet.crash(machine);
      case 'host-off':
        await stage.fleet.stop(machine);
        await sleep(ms);
        return stage.fleet.start(machine);
      case 'disk-full':
        stage.diskOf(machine).fill();
        await sleep(ms);
        return stage.diskOf(machine).free();
      case 'latency':
        return void (stage.relay!.delay.ms = LATENCY_MS);
      case 'wave-refused':
        return this.start(stage.clients.default, 'wave', `wave/${REFUSED_WAVE.name}`, REFUSED_WAVE);
      case 'other-site': {
        const { wave, deploy } = stage.scenario.neighbour!;
        await this.start(stage.clients.default, 'wave', `wave/${wave.name}`, wave, NEIGHBOUR);
        const request = { service: 'site', source: NEIGHBOUR, version: NEIGHBOUR };
        return deploy && this.start(stage.clients.default, 'deploy', NEIGHBOUR, request, NEIGHBOUR);
      }
    }
  }
}
