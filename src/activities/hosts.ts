// What is done on a host itself.
import { Context } from '@temporalio/activity';
import { type AfterStep, withUpkeep } from '../patching/fleet/keep-current.js';
import type { Cleared } from '../patching/rules/attention.js';
import type { SlotHolder } from '../patching/rules/limit.js';
import type {
  DownloadEnd,
  HookKind,
  HostDown,
  Inspection,
  InstallEnd,
  ParticipantWork,
  RebootEnd,
  RestartEnd,
  VisitChanges,
  VisitStart,
} from '../patching/rules/visit.js';
import type { WavePolicy } from '../patching/rules/wave.js';
import { clearHost } from '../patching/visit/clear.js';
import { Delays } from '../patching/visit/delays.js';
import { isMarkedDown, recoverHolders } from '../patching/visit/down.js';
import type { RestartOrder } from '../patching/visit/restart.js';
import { type HostNeeds, HostStep } from '../patching/visit/steps.js';
import { heartbeating, heartbeatingSparingly, requireOpenRun } from './context.js';

export interface HostActivities {
  inspectHost(this: void, host: string, works: ParticipantWork[], start?: VisitStart): Promise<Inspection>;
  downloadOnHost(
    this: void,
    host: string,
    job: string,
    works: ParticipantWork[],
    start?: VisitStart,
  ): Promise<DownloadEnd>;
  restartServices(this: void, host: string, order: RestartOrder, start?: VisitStart): Promise<RestartEnd>;
  installOnHost(
    this: void,
    host: string,
    job: string,
    works: ParticipantWork[],
    start?: VisitStart,
  ): Promise<InstallEnd>;
  rebootHost(
    this: void,
    host: string,
    job: string,
    bootId: string,
    policies: WavePolicy[],
    start?: VisitStart,
  ): Promise<RebootEnd>;
  /** Histories store a success as nothing, here and for `runHooks`. */
  markUnfinished(
    this: void,
    host: string,
    unfinished: boolean,
    start?: VisitStart,
    drained?: boolean,
  ): Promise<HostDown | void>;
  runHooks(
    this: void,
    host: string,
    kind: HookKind,
    waves: string[],
    start?: VisitStart,
    changes?: VisitChanges[],
  ): Promise<string | undefined>;
  clearHost(this: void, input: unknown): Promise<Cleared>;
  isMarkedDown(this: void, host: string): Promise<boolean>;
  recoverHolders(this: void, limit: string, runId: string): Promise<SlotHolder[]>;
}

export function hostActivities(needs: HostNeeds, afterStep: AfterStep): HostActivities {
  function onHost<T>(key: string, start: VisitStart | undefined, work: (step: HostStep) => Promise<T>): Promise<T> {
    const activity = Context.current();
    const { attempt, workflowExecution } = activity.info;
    const requireOpenVisit = (): Promise<void> => requireOpenRun(activity);
    const context = { start, runId: workflowExecution?.runId, isRetry: attempt > 1, delays: new Delays() };
    return heartbeatingSparingly(
      (signal) => work(new HostStep(needs, key, { ...context, signal, requireOpenVisit })),
      context.delays.list,
    );
  }

  function changing<T extends InstallEnd | RebootEnd | RestartEnd>(
    key: string,
    start: VisitStart | undefined,
    work: (step: HostStep) => Promise<T>,
  ): Promise<T> {
    return onHost(key, start, (step) => withUpkeep(afterStep, key, () => work(step)));
  }

  return {
    inspectHost: (key, works, start) => onHost(key, start, (step) => step.inspect(works)),
    downloadOnHost: (key, job, works, start) => onHost(key, start, (step) => step.download(job, works)),
    restartServices: (key, order, start) => changing(key, start, (step) => step.restart(order)),
    installOnHost: (key, job, works, start) => changing(key, start, (step) => step.install(job, works)),
    rebootHost: (key, job, bootId, policies, start) =>
      changing(key, start, (step) => step.reboot({ job, bootId, policies })),
    markUnfinished: (key, unfinished, start, drained) => onHost(key, start, (step) => step.mark(unfinished, drained)),
    async runHooks(key, kind, waves, start, changes = []) {
      const end = await onHost(key, start, (step) => step.runHooks(kind, waves, changes));
      return end.kind === 'failed' ? end.detail : undefined;
    },
    clearHost: (input) => heartbeating((signal) => clearHost(needs, input, signal)),
    isMarkedDown: (key) => heartbeating((signal) => isMarkedDown(needs, key, signal)),
    recoverHolders: (limit, runId) => heartbeating((signal) => recoverHolders(needs, limit, runId, signal)),
  };
}
