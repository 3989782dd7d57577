// The steps of a visit that touch the host, each with the visit's own settings. Any can be retried without doing
// anything twice.
import { setTimeout as sleep } from 'node:timers/promises';
import type { PatchRequest, Probe } from '../../hosts/rules/facts.js';
import type { HostClient, HostClientOptions, HostClientPool } from '../../hosts/types.js';
import type { Reloading } from '../../platform/files/reloading.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { limitId } from '../../platform/rules/ids.js';
import { askIfOpen } from '../../platform/temporal/queries.js';
import type { SiteClient } from '../client/ledgers.js';
import type { Pages } from '../client/pages.js';
import { limitStatusQuery } from '../rules/messages.js';
import type {
  DownloadEnd,
  HookEnd,
  HookKind,
  HostDown,
  Inspection,
  InstallEnd,
  ParticipantWork,
  RebootEnd,
  RestartEnd,
  VisitChanges,
  VisitStart,
} from '../rules/visit.js';
import type { WavePolicy } from '../rules/wave.js';
import type { Site } from '../site.js';
import { changedPackages } from './changes.js';
import type { Delays } from './delays.js';
import { downloadOnHost } from './download.js';
import { probeUnlessHung } from './hanging.js';
import { runHostHooks } from './hooks.js';
import { inspectHost, installOnHost, rejoinTime } from './install.js';
import { ownWorkOn } from './own-work.js';
import { followingUp, managerWait, patiently, type StepAttempt } from './patience.js';
import { rebootHost, type RebootOrder } from './reboot.js';
import { restartOnHost, type RestartOrder } from './restart.js';
import { exclusionsDuring, type KeptSettings, type VisitSettings } from './settings.js';

/** The plan gave a host that hangs less, since all others waited. Here it keeps only its own place in the pool. */
const FACTS_MS = 60_000;
const JOB_POLL_MS = 3000;
/** An inspection may take as long, and nobody is admitted again after that. */
const LONG_DOWNLOAD_MS = 10_000;

export interface HostNeeds extends SiteClient {
  pages: Pages;
  site: Reloading<Site>;
  settings: KeptSettings;
  pool: HostClientPool;
  installation: string;
}

export function openWith(
  { pool, installation, site }: HostNeeds,
  settings: VisitSettings,
  signal: AbortSignal,
  waits?: HostClientOptions['waits'],
): HostClient {
  const { machine, ssh, commandPatches, securitySources, neverRestart, secretNames } = settings;
  const options = { ssh, commandPatches, securitySources, neverRestart, secretNames, installation, signal, waits };
  return pool.open(machine, { ...options, exclusions: () => exclusionsDuring(settings, site) });
}

export interface StepContext extends StepAttempt {
  start: VisitStart | undefined;
  /** The run of `host/<host>` that asks for the step. */
  runId: string | undefined;
  delays: Delays;
}

export class HostStep {
  private readonly settings: VisitSettings;
  private readonly host: HostClient;

  constructor(
    private readonly needs: HostNeeds,
    private readonly key: string,
    private readonly context: StepContext,
  ) {
    this.settings = needs.settings.ofVisit(key, context.start);
    this.host = this.open(context.signal);
  }

  /** What a job is still changing cannot be judged, so this first waits for any that runs. */
  inspect(works: readonly ParticipantWork[]): Promise<Inspection> {
    const probe = async (questions: PatchRequest[]): Promise<Probe> => {
      const probing = (): Promise<Probe> =>
        probeUnlessHung(this.open, questions, { factsMs: FACTS_MS }, this.context.signal);
      let found = await this.namingDelays(probing);
      while (found.facts.working) {
        await followingUp(this.awaitOtherJobs());
        found = await followingUp(this.namingDelays(probing));
      }
      return found;
    };
    return patiently(() => inspectHost(probe, ownWorkOn(this.host), this.needs.pages, works), this.context);
  }

  download(job: string, works: readonly ParticipantWork[]): Promise<DownloadEnd> {
    const host = this.openForWork(works.map(({ terms }) => terms));
    const began = Date.now();
    const download = async (): Promise<DownloadEnd> => {
      const failures = await this.namingDelays(() => downloadOnHost(host, this.needs.pages, job, works));
      return { kind: 'ran', failures, tookLong: this.context.isRetry || Date.now() - began > LONG_DOWNLOAD_MS };
    };
    return patiently(download, this.context, rejoinTime(works));
  }

  async install(job: string, works: readonly ParticipantWork[]): Promise<InstallEnd> {
    await this.requireSlots();
    const { pages, site } = this.needs;
    const host = this.openForWork(works.map(({ terms }) => terms));
    const install = async (): Promise<InstallEnd> => {
      const end = await this.namingDelays(() => installOnHost(host, pages, site, job, works));
      // The host is put back next, which must not happen under any job.
      if (end.kind === 'ran' && end.facts.working) await followingUp(this.awaitOtherJobs());
      return end;
    };
    return patiently(install, this.context, rejoinTime(works));
  }

  async reboot(order: Omit<RebootOrder, 'key'>): Promise<RebootEnd> {
    await this.requireSlots();
    const host = this.openForWork(order.policies);
    return this.namingDelays(() => rebootHost(host, this.needs.site, { ...order, key: this.key }, this.context));
  }

  async restart(order: RestartOrder): Promise<RestartEnd> {
    await this.requireSlots();
    const host = this.openForWork(order.policies);
    const restart = (): Promise<RestartEnd> =>
      this.namingDelays(() => restartOnHost(host, this.needs.site, this.key, order));
    return patiently(restart, this.context, rejoinTime(order.policies.map((terms) => ({ terms }))));
  }

  async mark(unfinished: boolean, drained?: boolean): Promise<HostDown | void> {
    await (unfinished ? this.requireSlots() : this.awaitJobsAfterReset());
    return patiently(() => this.host.setUnfinished(unfinished, drained), this.context);
  }

  async runHooks(kind: HookKind, waves: readonly string[], changes: readonly VisitChanges[]): Promise<HookEnd> {
    await this.awaitJobsAfterReset();
    if (kind === 'before') await this.requireSlots();
    const packages = await changedPackages(this.needs.pages, changes);
    return runHostHooks(this.settings, this.host, { host: this.key, kind, waves, packages }, this.context);
  }

  private readonly open = (signal: AbortSignal): HostClient => openWith(this.needs, this.settings, signal);

  private openForWork(policies: readonly WavePolicy[]): HostClient {
    const site = this.needs.site.current();
    const managerMs = managerWait((at) => policies.every((policy) => site.isOpenFor(this.key, policy, at)), Date.now());
    return openWith(this.needs, this.settings, this.context.signal, { managerMs });
  }

  private namingDelays<T>(work: () => Promise<T>): Promise<T> {
    return this.context.delays.naming(this.key, this.open, work);
  }

  /** A job outlives the workflow that started it, so only the host can say that none runs. */
  private async awaitOtherJobs(): Promise<void> {
    const { delays, signal } = this.context;
    do {
      delays.note(this.key, 'A job or hook of an earlier visit is still running on it');
      await sleep(JOB_POLL_MS, undefined, { signal });
    } while ((await this.host.activity()).working);
    delays.remove(this.key);
  }

  private get wasReset(): boolean {
    const { start, runId } = this.context;
    return start !== undefined && start.runId !== runId;
  }

  /** A job may have started since the point that the workflow was reset to. */
  private async awaitJobsAfterReset(): Promise<void> {
    const down = this.wasReset ? await patiently(() => this.awaitOtherJobs(), this.context) : undefined;
    if (down) throw new WavelockError('Failed', down.detail);
  }

  /** A workflow that was reset remembers slots that it may have given back since. */
  private async requireSlots(): Promise<void> {
    if (!this.wasReset) return;
    for (const limit of this.context.start?.limits ?? []) {
      const status = await askIfOpen(this.needs.client, limitId(limit), limitStatusQuery);
      if (status?.holders.some(({ host }) => host === this.key)) continue;
      const cause = `The workflow of ${this.key} was reset, and no longer has its slot in the limit ${limit}`;
      throw new WavelockError('Failed', `${cause}. Nothing more was done there; run the wave again.`);
    }
  }
}
