// Reading waves, each at the pace at which it can change.
import type { FrozenPlan } from '../../patching/approvals/frozen-plan.js';
import { readFrozenPlan } from '../../patching/client/approvals.js';
import { listAllWaves, reportOfAnyAge } from '../../patching/client/history.js';
import { readProgress } from '../../patching/client/ledgers.js';
import type { WaveReport } from '../../patching/report/documents.js';
import { startOfLatestAttempt } from '../../patching/rules/attempts.js';
import type { WaveList } from '../../patching/rules/audit.js';
import type { WaveHeadline } from '../../patching/rules/snapshot.js';
import { DAY_MS } from '../../platform/calendar/calendar.js';
import { waveId } from '../../platform/rules/ids.js';
import { describeRun, isRunning } from '../../platform/temporal/runs.js';
import { type Backend, LIVE, SETTLED_MS } from './backend.js';
import { type Freshness, SharedReads } from './shared-reads.js';
import type { WaveMembers } from './wave-views.js';

type Run = Awaited<ReturnType<typeof describeRun>>;

/** A wave of 10,000 hosts takes a hundred megabytes or so. */
const REPORTS_KEPT = 6;

/** What was read at another stage is never shown, however lately: a gate must not show its canary from before the end. */
export const stageOf = (wave: WaveHeadline): string =>
  JSON.stringify([wave.wave, startOfLatestAttempt(wave), wave.ring, wave.status, wave.decisions.at(-1)]);

export class WaveReads {
  private readonly lists = new SharedReads<WaveList>(8);
  private readonly runs = new SharedReads<Run>();
  private readonly statuses = new SharedReads<WaveReport>(2 * REPORTS_KEPT);
  private readonly reports = new SharedReads<WaveReport>(REPORTS_KEPT);
  private readonly frozenPlans = new SharedReads<FrozenPlan>(REPORTS_KEPT);
  private readonly members = new SharedReads<WaveMembers>(200);
  private readonly gateLists = new SharedReads<number[]>();

  constructor(private readonly backend: Backend) {}

  /** Only the open waves are asked again and again. */
  async list(days: number): Promise<WaveList> {
    const { backend } = this;
    const read = (): Promise<WaveList> => listAllWaves(backend.waves, Date.now() - days * DAY_MS);
    const current = await backend.currentWaves();
    // A rollback takes away the compliance of a wave that has ended, host by host.
    const rollsBack = current.some(({ rollbackOf }) => rollbackOf !== undefined);
    const freshness = await (rollsBack ? backend.untilHostsChange() : backend.untilWorkEnds());
    const { waves, warnings } = await this.lists.get(String(days), freshness, read);
    const names = new Set(current.map(({ wave }) => wave));
    const all = [...current, ...waves.filter(({ wave }) => !names.has(wave))];
    return { waves: all.sort((a, b) => b.startedAt.localeCompare(a.startedAt)), warnings };
  }

  /** The report, or the outline of a large wave that is running. */
  async status(name: string): Promise<WaveReport> {
    const read = (): Promise<WaveReport> => reportOfAnyAge(this.backend.waves, name, 'status');
    return this.statuses.get(name, await this.freshnessOf(name), read);
  }

  async report(name: string): Promise<WaveReport> {
    const status = await this.status(name);
    if (!status.outline) return status;
    return this.reports.get(stageOf(status), await this.freshnessOf(name), () => this.backend.waves.report(name));
  }

  /** The rings that need an approval. A wave that has ended has none left. */
  async gates(name: string): Promise<number[]> {
    const run = await this.runOf(name);
    if (!run || !isRunning(run)) return [];
    const read = async (): Promise<number[]> => (await readProgress(this.backend.client, run)).gates;
    return this.gateLists.get(name, await this.freshnessOf(name), read);
  }

  /** It stays the same for one attempt. */
  async frozenPlan(name: string): Promise<FrozenPlan> {
    const { site, pages } = this.backend.waves;
    const status = await this.status(name);
    const attempt = status.planApproval?.chain ?? startOfLatestAttempt(status);
    return this.frozenPlans.get(`${attempt} ${name}`, { ms: SETTLED_MS }, () => readFrozenPlan(site, pages, name));
  }

  /** A wave's hosts stay the same once it has its plan. */
  membersOf({ wave, attempts, waiting }: WaveHeadline): Promise<WaveMembers> {
    const version = `${attempts?.length} ${waiting.some(({ kind }) => kind === 'plan')}`;
    return this.members.get(wave, { ms: SETTLED_MS, version }, async () => {
      const { hosts } = await this.backend.waves.status(wave);
      return { wave, hosts: hosts.map(({ host }) => host) };
    });
  }

  /** After an action on it. */
  forget(name: string): void {
    for (const reads of [this.runs, this.statuses, this.gateLists]) reads.forget(name);
    this.backend.forgetCurrentWaves();
  }

  private runOf(name: string): Promise<Run> {
    return this.runs.get(name, LIVE, () => describeRun(this.backend.client, waveId(name)));
  }

  /** A wave that has ended changes only by a retry, which is a new run, or by a rollback, which ends in its turn. */
  private async freshnessOf(name: string): Promise<Freshness> {
    const run = await this.runOf(name);
    if (isRunning(run)) return LIVE;
    const { ms, version } = await this.backend.untilHostsChange();
    return { ms, version: `${run?.runId} ${version}` };
  }
}
