// The typed client for services. It needs a Temporal address, and neither the config nor the inventory.
import type { Client } from '@temporalio/client';
import { deployHistory, type DeployHistory, pauseDeploys, resumeDeploys, runDeploy } from './deploys/client/deploys.js';
import { type DeployLog, deployLog } from './deploys/client/logs.js';
import { type Verification, verifyDeploy, type VerifyOptions } from './deploys/client/verify.js';
import { deployRunsQuestion } from './deploys/rules/archive.js';
import type { DeployRequest, DeployRun } from './deploys/rules/deploy.js';
import type { FrozenPlan } from './patching/approvals/frozen-plan.js';
import { syncAdvisories } from './patching/client/advisories.js';
import { type ApprovalOptions, approvePlan, readFrozenPlan } from './patching/client/approvals.js';
import { listClaims } from './patching/client/claims.js';
import { type FleetScan, fleetUpdates, scanFleet, type ScanOptions } from './patching/client/fleet.js';
import { fleetStatus } from './patching/client/fleet-status.js';
import { headlineOfAnyAge, hostHistory, listAllWaves, reportOfAnyAge } from './patching/client/history.js';
import { planRollback, type RollbackOptions, startRollback } from './patching/client/rollbacks.js';
import { steer } from './patching/client/steering.js';
import { listWaveFiles, type PlannedFile, planWaveFile } from './patching/client/wave-files.js';
import { type RetryOptions, type StartOptions, Waves } from './patching/client/waves.js';
import type { SavedPlan } from './patching/planning/plan-file.js';
import type { WaveInput } from './patching/planning/wave-schema.js';
import type { ClaimReport, PlanReport, WaveReport } from './patching/report/documents.js';
import type { RollbackPlan } from './patching/report/rollback.js';
import {
  exposedQuestion,
  type ExposureReport,
  type SyncOptions,
  type SyncReport,
} from './patching/rules/advisories.js';
import type { FleetStatus, HostAttention } from './patching/rules/attention.js';
import type { HostHistory, WaveList } from './patching/rules/audit.js';
import type { FleetUpdates } from './patching/rules/fleet.js';
import type { ReconcileReport } from './patching/rules/reconcile/result.js';
import type { Signer } from './patching/rules/signed.js';
import type { WaveHeadline } from './patching/rules/snapshot.js';
import type { WaveFileEntry, WaveFileList, WaveFileRequest } from './patching/rules/wave-files.js';
import { sinceOf } from './platform/since.js';
import { type Cluster, clusterOf } from './platform/temporal/cluster.js';
import { openClient, requireWorker } from './platform/temporal/connection.js';
import { lookUp } from './records/client.js';

export { type ErrorType, WavelockError } from './platform/rules/errors.js';
export type { Excluded } from './hosts/rules/exclusion.js';
export type { PackageChange } from './hosts/rules/patch.js';
export type { HostReport, TargetReport } from './patching/report/documents.js';
export type { ActiveHost } from './patching/rules/active.js';
export type { PlanApproval } from './patching/rules/approvals.js';
export type { FrozenPlan };
export type { WaveAttempt } from './patching/rules/attempts.js';
export type { HostEvent } from './patching/rules/host-event.js';
export type { Decision } from './patching/rules/decisions.js';
export type { Outcome } from './patching/rules/outcomes.js';
export type { RebootState } from './patching/rules/reboot.js';
export type { WaveStatus } from './patching/rules/snapshot.js';
export type { Wait } from './patching/rules/waits.js';
export type { ClaimReport, DeployHistory, DeployRequest, DeployRun, PlanReport, ReconcileReport, SavedPlan };
export type { HostAttention, HostHistory, WaveList };
export type { HostUpdate } from './patching/rules/fleet.js';
export type { FleetScan, FleetStatus, FleetUpdates, ScanOptions };
export type { ExposedHost, ExposureState } from './patching/rules/advisories.js';
export type { ExposureReport, SyncOptions, SyncReport };
export type { PlannedFile, WaveFileEntry, WaveFileList, WaveFileRequest };
export type { DeployLog, Verification, VerifyOptions };
export type { RetryOptions };
export type { RollbackOptions, RollbackPlan, StartOptions, WaveHeadline, WaveInput, WaveReport };

export interface ConnectOptions {
  /** Else Temporal's own variables and profiles decide, and without those 127.0.0.1:7233. */
  address?: string;
  namespace?: string;
  profile?: string;
  /** The workers' `taskQueue`. With it, the waves of another site in the namespace are refused. */
  taskQueue?: string;
}

/** Both go on the wave's record. */
export interface Why {
  by?: string;
  reason?: string;
}

export interface WaveWhy extends Why {
  /** For the console: proves who decides, and takes the place of `by`. */
  signer?: Signer;
}

export interface Period {
  /** How far back to look, such as `30d`. */
  since?: string;
}

export interface DeployOptions {
  /** Gets what the deploy's commands print, less secrets, in whole lines and a few seconds late. */
  onOutput?: (lines: string) => void;
}

/** Expected failures are thrown as `WavelockError`, whose `type` says which. It never starts the embedded server. */
export class Wavelock {
  readonly taskQueue: string;
  private readonly waves: Waves;

  /** For a service that has a Temporal client already. */
  constructor(
    readonly client: Client,
    /** Without it, a client reads from whichever site has the name. */
    private readonly siteQueue?: string,
  ) {
    this.waves = new Waves(client, siteQueue);
    this.taskQueue = this.waves.taskQueue;
  }

  static async connect({ taskQueue, ...temporal }: ConnectOptions = {}): Promise<Wavelock> {
    return new Wavelock(await openClient(clusterOf({ temporal }) as Cluster), taskQueue);
  }

  close(): Promise<void> {
    return this.client.connection.close();
  }

  /** Claims and installs nothing. `saved` can be approved and given to `startWave`. */
  async planWave(wave: WaveInput): Promise<{ report: PlanReport; saved: SavedPlan }> {
    await requireWorker(this.client, this.taskQueue);
    return this.waves.plan(wave);
  }

  /** The files of the worker's `waves` folder. */
  async listWaveFiles(): Promise<WaveFileList> {
    await requireWorker(this.client, this.taskQueue);
    return listWaveFiles(this.waves);
  }

  /** Plans one of those. `startWave(wave, { plan: saved })` then runs exactly that, also if the file has changed. */
  async planWaveFile(request: WaveFileRequest): Promise<PlannedFile> {
    await requireWorker(this.client, this.taskQueue);
    return planWaveFile(this.waves, request);
  }

  /** Resolves once the plan is claimed. Throws `Duplicate` if the name is running or has succeeded. */
  async startWave(wave: WaveInput, options?: StartOptions): Promise<void> {
    await requireWorker(this.client, this.taskQueue);
    await this.waves.start(wave, options);
  }

  /** Redoes the hosts that need it, with the frozen plan. Resolves once they are claimed. */
  async retryWave(name: string, hosts?: string | string[], options?: RetryOptions): Promise<void> {
    await requireWorker(this.client, this.taskQueue);
    await this.waves.retry(name, hosts, options);
  }

  /** What `rollBackWave` would put back, and what cannot go back. Claims and changes nothing. */
  async planRollback(name: string, options?: RollbackOptions): Promise<RollbackPlan> {
    await requireWorker(this.client, this.taskQueue);
    return planRollback(this.waves, name, options);
  }

  /**
   * Starts a wave that puts back the versions which this one replaced, and resolves with its name once its plan is
   * claimed. It is `compliant` only if all went back. Throws `Busy` while the wave still runs.
   */
  async rollBackWave(name: string, options?: RollbackOptions): Promise<string> {
    await requireWorker(this.client, this.taskQueue);
    return startRollback(this.waves, name, options);
  }

  /** Resolves with the report however the wave ends, so look at its `status`. */
  async waitForWave(name: string, onProgress?: (progress: WaveHeadline) => void): Promise<WaveReport> {
    await this.waves.wait(name, onProgress);
    return this.waves.report(name);
  }

  /** Quick for a running wave of any size. From the records, once Temporal has forgotten the wave. */
  waveStatus(name: string): Promise<WaveHeadline> {
    return headlineOfAnyAge(this.waves, name);
  }

  /** From the records, once Temporal has forgotten the wave. */
  waveReport(name: string): Promise<WaveReport> {
    return reportOfAnyAge(this.waves, name, 'report');
  }

  /** The waves that ran at some time in that period, which is 90 days unless it is given. */
  async listWaves({ since = '90d' }: Period = {}): Promise<WaveList> {
    return listAllWaves(this.waves, Date.now() - sinceOf(since, 'since'));
  }

  /** Across waves and scans: the hosts that failed, are drained, are not back, are behind or owe a reboot. */
  hostsStatus(): Promise<FleetStatus> {
    return fleetStatus(this.waves);
  }

  /** Reads these hosts, or all, into the records. Resolves also if it missed some, so look at `missed`. */
  async scanHosts(pattern?: string, options?: ScanOptions): Promise<FleetScan> {
    await requireWorker(this.client, this.taskQueue);
    return scanFleet(this, { pattern }, options);
  }

  /** What these hosts, or all, are known to lack. It asks no host. */
  async hostUpdates(pattern?: string): Promise<FleetUpdates> {
    await requireWorker(this.client, this.taskQueue);
    return fleetUpdates(this, { pattern });
  }

  /** The next step of these hosts, or all, for a CVE or an advisory, and a wave that would take it. It asks no host. */
  async exposedHosts(id: string, pattern?: string): Promise<ExposureReport> {
    await requireWorker(this.client, this.taskQueue);
    return lookUp(this, exposedQuestion, { id, pattern });
  }

  /** Has a worker fetch the feeds. Resolves also if one kept its last good data, so look at `ok`. */
  async syncAdvisories(options?: SyncOptions): Promise<SyncReport> {
    await requireWorker(this.client, this.taskQueue);
    return syncAdvisories(this, options);
  }

  /** What was changed on a host, which may be called by any of its names. The period is a year unless it is given. */
  async hostHistory(host: string, { since = '365d' }: Period = {}): Promise<HostHistory> {
    return hostHistory(this.waves, host, Date.now() - sinceOf(since, 'since'));
  }

  async pauseWave(name: string, why: WaveWhy = {}): Promise<void> {
    await steer(this.waves.site, 'pause', name, why);
  }

  async resumeWave(name: string, why: WaveWhy = {}): Promise<void> {
    await steer(this.waves.site, 'resume', name, why);
  }

  /** With `now`, it does not wait for the hosts that have started. */
  async abortWave(name: string, why: WaveWhy & { now?: boolean } = {}): Promise<void> {
    await steer(this.waves.site, 'abort', name, why);
  }

  /** Without `ring`, which counts from 1, it opens the gate that waits now. */
  async approveWave(name: string, why: WaveWhy & { ring?: number } = {}): Promise<void> {
    await steer(this.waves.site, 'approve', name, why);
  }

  /** What an approver is asked to approve, with its digest. */
  frozenPlan(name: string): Promise<FrozenPlan> {
    return readFrozenPlan(this.waves.site, this.waves.pages, name);
  }

  /** Four eyes, for the console. Throws `InvalidInput` with the reason if the approval does not count. */
  approvePlan(name: string, options: ApprovalOptions): Promise<void> {
    return approvePlan(this.waves.site, name, options);
  }

  /** `host` is the key that the wave's report shows. */
  async skipHost(name: string, host: string, why: WaveWhy = {}): Promise<void> {
    await steer(this.waves.site, 'skip', name, { ...why, host });
  }

  claims(host?: string): Promise<ClaimReport[]> {
    return listClaims(this.waves.site, host);
  }

  async reconcile(scope?: { waves?: string[]; since?: string }): Promise<ReconcileReport> {
    await requireWorker(this.client, this.taskQueue);
    return this.waves.reconcile(scope);
  }

  /** Resolves with the outcome, also when that is `failed` or `busy`. */
  async deploy(request: DeployRequest, { onOutput }: DeployOptions = {}): Promise<DeployRun> {
    await requireWorker(this.client, this.taskQueue);
    return runDeploy(this.client, this.taskQueue, request, onOutput);
  }

  /** Goes back to `version`, or else to the last good one, also during a pause. Resolves as `deploy` does. */
  rollBackDeploy(request: Omit<DeployRequest, 'rollback'>, options?: DeployOptions): Promise<DeployRun> {
    return this.deploy({ ...request, rollback: true }, options);
  }

  deployHistory(service: string): Promise<DeployHistory> {
    return deployHistory(this.client, service, this.siteQueue);
  }

  /** From the records: every request of that period, newest first. It is a year unless it is given. */
  async deployRuns(service: string, { since = '365d' }: Period = {}): Promise<DeployRun[]> {
    const question = { service, since: Date.now() - sinceOf(since, 'since') };
    await requireWorker(this.client, this.taskQueue);
    return lookUp(this, deployRunsQuestion, question);
  }

  /** Of that request, or else of the latest that had an attempt. */
  deployLog(service: string, requestId?: string): Promise<DeployLog> {
    return deployLog(this.client, service, requestId, this.siteQueue);
  }

  /** Checks that the last scheduled run was the only one. Look at `ok`. */
  async verifyDeploy(service: string, options?: VerifyOptions): Promise<Verification> {
    await requireWorker(this.client, this.taskQueue);
    return verifyDeploy(this.client, { taskQueue: this.taskQueue }, service, options);
  }

  async pauseDeploys(service: string, why?: Why): Promise<void> {
    await pauseDeploys(this.client, this.taskQueue, service, why);
  }

  async resumeDeploys(service: string, why?: Why): Promise<void> {
    await resumeDeploys(this.client, this.taskQueue, service, why);
  }
}
