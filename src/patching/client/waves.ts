// Starting, steering and reading waves.
import { randomUUID } from 'node:crypto';
import { type Client, WorkflowExecutionAlreadyStartedError, type WorkflowResultType } from '@temporalio/client';
import pLimit from 'p-limit';
import { provenance } from '../../platform/provenance.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { makeId, waveId } from '../../platform/rules/ids.js';
import { literal } from '../../platform/rules/markdown.js';
import { askIfOpen, askWithin } from '../../platform/temporal/queries.js';
import { resultOf } from '../../platform/temporal/results.js';
import { describeRun, isRunning, unlessGone } from '../../platform/temporal/runs.js';
import type { SavedPlan } from '../planning/plan-file.js';
import type { WaveInput } from '../planning/wave-schema.js';
import { reportOf, reportOfOutline, withRollbacks } from '../report/build.js';
import type { PlanReport, WaveReport } from '../report/documents.js';
import { asReported, startOfLatestAttempt } from '../rules/attempts.js';
import { outlineQuery, type PatchingWorkflows, requesterSignal } from '../rules/messages.js';
import { type KnownMachines, requireOwnWave } from '../rules/other-site.js';
import type { Outline } from '../rules/outline.js';
import { joinReport, type ReconcilePart, type ReconcileReport } from '../rules/reconcile/result.js';
import type { Signer } from '../rules/signed.js';
import { type Progress, progressOf, type Snapshot, type WaveHeadline } from '../rules/snapshot.js';
import { decodeRollout } from '../rules/stored-rollout.js';
import { mayBeUndone, staysCompliant, undoneIn } from '../rules/undone.js';
import { WAVE_TASK_MS } from '../rules/wave.js';
import { currentActive } from './active.js';
import { withAttempts } from './attempts.js';
import { type EarlierState, earlierState, hasJustContinued } from './earlier-state.js';
import {
  foldLedger,
  isRollbackRun,
  latestRun,
  readLedger,
  readProgress,
  readSnapshot,
  rollbacksAmong,
  rollbacksSince,
  runsSince,
  type SiteClient,
  type WaveExecution,
} from './ledgers.js';
import { withCurrentHolders } from './limits.js';
import { Pages } from './pages.js';
import { watchWave } from './watching.js';

/** A large wave keeps its workers busy. What it last saw of a host will do for one that takes longer to answer. */
const BUSY_HOSTS_MS = 300;
/** For the same reason, a person is shown what the wave last stored if its own answer takes longer than this. */
const BUSY_WAVE_MS = 500;
/** Nor does a person wait for the hosts of a large wave that has taken this long to read. */
const SLOW_BRIEF_MS = 800;
const CALLS_AT_ONCE = 8;

export interface StartOptions {
  /** Install exactly this. */
  plan?: SavedPlan;
  /** Who asks, for the record. Else the CI run, or the user and machine. */
  requestedBy?: string;
  /** For the console: proves the requester, and takes the place of `requestedBy`. */
  signer?: Signer;
  /** Called while the wave plans. */
  onProgress?: (progress: Progress) => void;
}

export type RetryOptions = Pick<StartOptions, 'requestedBy' | 'signer'> & { reason?: string };

const DEFAULT_TASK_QUEUE = 'wavelock';

export class Waves {
  readonly pages: Pages;

  readonly site: SiteClient;
  readonly taskQueue: string;

  /** Without a task queue it starts work on the default one, and reads and steers the waves of any. */
  constructor(
    private readonly client: Client,
    taskQueue: string | undefined,
    private readonly knownMachines?: KnownMachines,
  ) {
    this.site = { client, taskQueue };
    this.taskQueue = taskQueue ?? DEFAULT_TASK_QUEUE;
    this.pages = new Pages(client, this.taskQueue);
  }

  /** Claims and installs nothing. `saved` can be kept, approved, and given to `start`. */
  async plan(input: WaveInput): Promise<{ report: PlanReport; saved: SavedPlan }> {
    const result = await this.execute('plan', String(input.name), input);
    const { client, taskQueue, pages } = this;
    return (await import('./planning.js')).readPlan({ client, taskQueue, pages }, input, result);
  }

  /** Returns once the plan is claimed. Throws `Duplicate` if the name is running or has succeeded. */
  async start(input: WaveInput, { plan, ...options }: StartOptions = {}): Promise<void> {
    if (!plan) return this.launch(input.name, input, options);
    const { sealOf, targetsOfPlan } = await import('../planning/plan-file.js');
    // A plan can outgrow a workflow's input.
    const written = await this.pages.writeRecords(
      { wave: input.name, chain: randomUUID() },
      targetsOfPlan(plan, input),
    );
    const pages = written.map(({ id }) => id);
    await this.pages.close(pages);
    return this.launch(input.name, { ...input, plan: { pages, seal: sealOf(plan, input) } }, options);
  }

  /** Runs a finished wave again for the hosts that need it, with its frozen plan. Returns once they are claimed. */
  retry(name: string, hosts?: string | string[], { reason, ...options }: RetryOptions = {}): Promise<void> {
    return this.launch(name, { name, retry: { hosts, reason } }, options);
  }

  /** Resolves when the wave has ended, however it ended. */
  async wait(name: string, onProgress?: (progress: Progress) => void): Promise<void> {
    const run = await latestRun(this.site, name);
    if (!isRunning(run)) return;
    await watchWave(this.client, name, run.runId, (progress) => {
      onProgress?.(progress);
      return false;
    });
  }

  /** With the first hundred targets, which is quick for a wave of any size. */
  async snapshot(name: string): Promise<Snapshot> {
    return this.snapshotOf(await latestRun(this.site, name));
  }

  private async snapshotOf(run: WaveExecution): Promise<Snapshot> {
    const snapshot = await withAttempts(this.site, run, await readSnapshot(this.client, run));
    return asReported(await this.upToDate(snapshot));
  }

  async report(name: string | Snapshot): Promise<WaveReport> {
    const ledger = await foldLedger(this.pages, typeof name === 'string' ? await this.snapshot(name) : name);
    const report = reportOf(ledger);
    if (!mayBeUndone(report)) return report;
    const rollbacks = await rollbacksSince(this.site, this.pages, startOfLatestAttempt(report));
    return withRollbacks(report, undoneIn(ledger, rollbacks));
  }

  /** The report, or for a large running wave its outline. */
  async status(name: string): Promise<WaveReport> {
    const run = await latestRun(this.site, name);
    const answer = await this.askForOutline(run);
    return answer ? this.reportOfAnswer(run, answer) : this.report(name);
  }

  /**
   * Enough of the status for its text, which is quick for a wave of any size. It may lack packages. For a large wave
   * whose worker is slow it may be up to two minutes old, and then has `asOf`. `onEnded` hears how a wave has ended
   * before its hosts are read.
   */
  async brief(name: string, onEnded?: (headline: WaveHeadline) => void): Promise<WaveReport> {
    const hostsUntil = Date.now() + SLOW_BRIEF_MS;
    const run = await latestRun(this.site, name);
    if (hasJustContinued(run)) {
      // Both at once, since a slow worker often comes with a slow server. If both fail, the worker may still answer.
      const stored = earlierState(this.client, run).catch(() => undefined);
      const prompt = await askWithin(BUSY_WAVE_MS, this.client, run.workflowId, outlineQuery);
      if (prompt) return this.reportOfAnswer(run, prompt, hostsUntil);
      const earlier = await stored;
      const report = earlier && (await this.reportOfEarlier(run, earlier).catch(() => undefined));
      if (report) return report;
    }
    const answer = await this.askForOutline(run);
    if (answer) return this.reportOfAnswer(run, answer, hostsUntil);
    const snapshot = await this.snapshotOf(isRunning(run) ? await latestRun(this.site, name) : run);
    onEnded?.(snapshot);
    return this.briefOfEnded(snapshot);
  }

  /** Undefined if the wave has ended. */
  private async askForOutline(run: WaveExecution): Promise<Snapshot | Outline | undefined> {
    return isRunning(run) ? askIfOpen(this.client, run.workflowId, outlineQuery) : undefined;
  }

  private async reportOfAnswer(
    run: WaveExecution,
    answer: Snapshot | Outline,
    hostsUntil = Infinity,
  ): Promise<WaveReport> {
    if ('ledger' in answer) return this.upToDate(await this.report(await withAttempts(this.site, run, answer)));
    const report = reportOfOutline(await withAttempts(this.site, run, answer.progress), decodeRollout(answer.state));
    return this.upToDate(report, Math.min(Date.now() + BUSY_HOSTS_MS, hostsUntil));
  }

  /** It lacks the calendar's waits, which a wave does not store. */
  private async reportOfEarlier(run: WaveExecution, { stored, asOf }: EarlierState): Promise<WaveReport> {
    const state = decodeRollout(stored);
    return { ...reportOfOutline(await withAttempts(this.site, run, progressOf(state, [])), state), asOf };
  }

  private async briefOfEnded(snapshot: Snapshot): Promise<WaveReport> {
    const { briefPages } = snapshot.ledger;
    if (!briefPages) return this.report(snapshot);
    const [hosts, laterRuns] = await Promise.all([
      this.pages.records(briefPages),
      runsSince(this.site, Date.parse(startOfLatestAttempt(snapshot))),
    ]);
    // Only the packages show what a rollback has undone.
    return laterRuns.some(isRollbackRun) ? this.report(snapshot) : reportOf({ snapshot, hosts });
  }

  /** The latest run of each wave that was running at some time since then, newest first. */
  async list(since: Date): Promise<WaveHeadline[]> {
    const runs = await runsSince(this.site, since.getTime(), { withRefusals: true });
    const latest = runs.filter((run, index) => runs.findIndex((it) => it.workflowId === run.workflowId) === index);
    const all = await pLimit(CALLS_AT_ONCE).map(latest, async (run) => ({
      run,
      wave: asReported(await withAttempts(this.site, run, await readProgress(this.client, run), runs)),
    }));
    const rollbacks = await rollbacksAmong(this.client, this.pages, runs);
    for (const { run, wave } of all) {
      wave.compliant = await staysCompliant(wave, rollbacks, () => readLedger(this.client, this.pages, run));
    }
    return all.map(({ wave }) => wave).sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  }

  async reconcile(input: { waves?: string[]; since?: string } = {}): Promise<ReconcileReport> {
    const result = await this.execute('reconcile', input.waves?.join('+') || 'recent', input);
    return joinReport(result, await Promise.all(result.pages.map((id) => this.pages.read<ReconcilePart>(id))));
  }

  /** Runs a workflow that answers one question, under an ID of its own. */
  async execute<Type extends 'plan' | 'reconcile' | 'clear'>(
    type: Type,
    subject: string,
    input: unknown,
  ): Promise<WorkflowResultType<PatchingWorkflows[Type]>> {
    const workflowId = makeId(type, subject, randomUUID().slice(0, 8));
    const { taskQueue, knownMachines } = this;
    const handle = await this.client.workflow.start(type, {
      workflowId,
      taskQueue,
      args: [input],
      memo: knownMachines && { knownMachines },
    });
    return resultOf(this.client, this.taskQueue, handle);
  }

  /** A running wave knows of its hosts and limits only what it was last told. */
  private async upToDate<T extends WaveHeadline>(headline: T, hostsUntil?: number): Promise<T> {
    if (headline.finishedAt !== undefined) return headline;
    const [waiting, active] = await Promise.all([
      withCurrentHolders(this.site, headline.waiting),
      currentActive(this.site, headline, hostsUntil),
    ]);
    return { ...headline, waiting, active };
  }

  /** `chain` is the one that we have started ourselves, so nobody can have another wave signed in its place. */
  private async signRequester(
    name: string,
    chain: string,
    signer: Signer,
    onProgress: StartOptions['onProgress'],
  ): Promise<void> {
    let digest: string | undefined;
    await watchWave(this.client, name, chain, (progress) => {
      if (!progress.planned) onProgress?.(progress);
      digest = progress.toSign;
      return progress.planned || digest !== undefined;
    });
    if (digest === undefined) return;
    const signature = signer.sign({ kind: 'request', chain, about: digest });
    await unlessGone(this.client.workflow.getHandle(waveId(name)).signal(requesterSignal, signature));
  }

  /** Starts `wave/<name>` with any input that the workflow takes, and returns once its plan is claimed. */
  async launch(name: string, input: object, options: Omit<StartOptions, 'plan'> = {}): Promise<void> {
    const { onProgress, signer } = options;
    const requestedBy = signer?.person.name ?? options.requestedBy ?? provenance();
    const again = 'retry' in input;
    const { knownMachines } = this;
    try {
      const { firstExecutionRunId } = await this.client.workflow.start<PatchingWorkflows['wave']>('wave', {
        workflowId: waveId(name),
        taskQueue: this.taskQueue,
        args: [input],
        // We wait for the plan and pass on a refusal, so nobody need be notified of one.
        // A worker of an earlier release would refuse `requestedBy` in the input.
        memo: { attended: true, requestedBy, ...(signer && { signed: true }), ...(knownMachines && { knownMachines }) },
        workflowTaskTimeout: WAVE_TASK_MS.usual,
        workflowIdReusePolicy: again ? 'ALLOW_DUPLICATE' : 'ALLOW_DUPLICATE_FAILED_ONLY',
        staticSummary: `${again ? 'Retry of wave' : 'Wave'} ${literal(String(name), 100)}`,
      });
      if (signer) await this.signRequester(name, firstExecutionRunId, signer, onProgress);
      await watchWave(this.client, name, firstExecutionRunId, (progress) => {
        if (!progress.planned) onProgress?.(progress);
        return progress.planned;
      });
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      const run = await describeRun(this.client, waveId(name));
      if (run) requireOwnWave(name, run, this.taskQueue, 'Duplicate');
      const remedy = isRunning(run)
        ? `is already running. See "wavelock wave watch ${name}"`
        : 'has succeeded. Give this one a new name';
      throw new WavelockError('Duplicate', `Wave ${name} ${remedy}.`);
    }
  }
}
