// What a wave's hosts are doing at this moment, from their workflows and the heartbeats of their activities.
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { hostId, waveId } from '../../platform/rules/ids.js';
import { LastAnswers } from '../../platform/temporal/last-answers.js';
import { decodeFirst, describeRun, isPaused, isRunning } from '../../platform/temporal/runs.js';
import type { ActiveHost, Delay } from '../rules/active.js';
import { hostStatusQuery } from '../rules/messages.js';
import { otherSiteText } from '../rules/other-site.js';
import type { WaveHeadline } from '../rules/snapshot.js';
import { pausedInTemporalText } from '../rules/text.js';
import type { HostStatus } from '../rules/visit.js';
import type { SiteClient } from './ledgers.js';

const ANSWER_TIMEOUT_MS = 3000;
/** Status asks this many hosts itself. For the others it has what their wave saw last. */
const HOSTS_ASKED = 20;

/** A host stays at one step for minutes, and is looked at all the while. */
const statuses = new LastAnswers<HostStatus>();

export function delaysOf(run: WorkflowExecutionDescription | undefined): Delay[] {
  return (run?.raw.pendingActivities ?? []).flatMap((it) => decodeFirst<Delay[]>(it.heartbeatDetails) ?? []);
}

/** Why its step does not get on, as far as the server knows. */
export function causeOfDelay(run: WorkflowExecutionDescription | undefined): string | undefined {
  if (run && isPaused(run)) return pausedInTemporalText(run.workflowId);
  const failure = run?.raw.pendingActivities?.[0]?.lastFailure;
  return delaysOf(run)[0]?.detail ?? (failure?.applicationFailureInfo ? `Last try: ${failure.message}` : undefined);
}

export interface HostLook {
  run?: WorkflowExecutionDescription;
  /** Unset if the run did not answer, or ended by itself. */
  status?: HostStatus;
  detail?: string;
}

export async function lookAtHost(
  { client, taskQueue }: SiteClient,
  host: string,
  deadline?: number,
): Promise<HostLook> {
  const run = await describeRun(client, hostId(host));
  if (!run || run.status.name === 'COMPLETED') return { run };
  if (run.taskQueue !== (taskQueue ?? run.taskQueue)) {
    return { run, detail: otherSiteText(`The visit to ${host}`, run.taskQueue) };
  }
  const handle = client.workflow.getHandle(run.workflowId, run.runId);
  const asking = (): Promise<HostStatus> => statuses.of(run, () => handle.query(hostStatusQuery));
  // A host that is busy or paused must not keep back what is known of the others.
  const status = await client.withDeadline(deadline ?? Date.now() + ANSWER_TIMEOUT_MS, asking).catch(() => undefined);
  return { run, status, detail: causeOfDelay(run) ?? status?.wait?.detail };
}

/** `before` is what was known without this look. */
export function activeAfterLook(wave: string, before: ActiveHost, { run, status, detail }: HostLook): ActiveHost {
  const { host } = before;
  if (!isRunning(run)) return before;
  if (!status) return { ...before, detail: detail ?? before.detail };
  const { step, since } = status;
  const stalled = (before.stalled && before.since === since) || undefined;
  if (!status.queued.includes(wave)) return { host, step, since, detail, stalled };
  const ahead = `It is ${step} for ${status.waves.join(', ') || 'another wave'}`;
  return { host, step: 'queued', since, detail: detail ? `${ahead}. ${detail}` : ahead, stalled };
}

export async function probesUnderWay(client: Client, wave: string): Promise<ActiveHost[]> {
  const delays = delaysOf(await describeRun(client, waveId(wave)));
  return delays.map(({ host, since, detail }) => ({ host, step: 'probing', since, detail }));
}

/** Sees nothing of a host that the server has not described by then. */
async function lookUntil(site: SiteClient, host: string, deadline: number): Promise<HostLook> {
  if (Date.now() >= deadline) return {};
  return site.client.withDeadline(deadline, () => lookAtHost(site, host, deadline)).catch(() => ({}));
}

/** A host that has not answered by the deadline is shown as its wave saw it last. */
export async function currentActive(
  site: SiteClient,
  { wave, active = [] }: WaveHeadline,
  deadline?: number,
): Promise<ActiveHost[]> {
  if (active.length === 0) return probesUnderWay(site.client, wave);
  const look = (host: string): Promise<HostLook> =>
    deadline === undefined ? lookAtHost(site, host) : lookUntil(site, host, deadline);
  const asked = await Promise.all(
    active.slice(0, HOSTS_ASKED).map(async (it) => activeAfterLook(wave, it, await look(it.host))),
  );
  return [...asked, ...active.slice(HOSTS_ASKED)];
}
