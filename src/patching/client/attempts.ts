// Who asked for a run of a wave, and which runs came before it.
import type { Client } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import { isoTime } from '../../platform/rules/duration.js';
import { waveId } from '../../platform/rules/ids.js';
import { decodeFirst, eventOf, type Execution, isRunning } from '../../platform/temporal/runs.js';
import { asEarlier, attemptsOf, type WaveAttempt, type WaveRequest } from '../rules/attempts.js';
import type { Progress } from '../rules/snapshot.js';
import { readProgress, runsOfWave, type SiteClient, type WaveExecution } from './ledgers.js';

export const MAX_REQUESTER_LENGTH = 300;

type Input = { requestedBy?: unknown; retry?: unknown; rollback?: { by?: unknown }; schedule?: unknown } | null;

/** The name that the sender gave, or else its way in and the identity that Temporal recorded, as for a deploy. */
async function senderOf(client: Client, execution: Execution): Promise<Omit<WaveRequest, 'earlier'>> {
  const started = (await eventOf(client, 'first', execution))?.workflowExecutionStartedEventAttributes;
  if (!started) return {};
  const type = started.workflowType?.name;
  // A parent may be a service's own workflow, whose payloads we cannot read.
  const isOurs = type === 'wave' || type === 'recurringWave';
  const input = isOurs ? decodeFirst<Input>(started.input) : undefined;
  const memo = isOurs && started.memo?.fields?.requestedBy;
  const names = [
    type === 'recurringWave' && `schedule ${String(input?.schedule)}`,
    input?.requestedBy,
    input?.rollback?.by,
    memo && defaultPayloadConverter.fromPayload(memo),
  ];
  let name = names.find((it): it is string => typeof it === 'string' && it.trim() !== '');
  const { workflowId, runId } = started.parentWorkflowExecution ?? {};
  if (name === undefined && workflowId) {
    name = (await senderOf(client, { workflowId, runId: runId ?? undefined })).requestedBy;
  }
  name ??= `workflow ${execution.workflowId}${started.identity ? ` from ${started.identity}` : ''}`;
  return {
    // A line break could pass for another line of a report.
    requestedBy: name
      .replace(/\p{Cc}+/gu, ' ')
      .trim()
      .slice(0, MAX_REQUESTER_LENGTH),
    ...(input?.retry !== undefined && { retry: true }),
  };
}

const startOf = ({ memo, startTime }: WaveExecution): number => Number(memo?.startedAt ?? startTime);
const firstRunOf = ({ workflowId, runId, memo }: WaveExecution): Execution => ({
  workflowId,
  runId: (memo?.chain as string | undefined) ?? runId,
});

/** `runs` are newest first. */
async function attemptsBefore(site: SiteClient, runs: readonly WaveExecution[]): Promise<WaveAttempt[]> {
  const [last, ...rest] = runs;
  if (!last) return [];
  // A terminated run is read by a replay. If that fails, it costs the details and not the wave that follows.
  const progress = await readProgress(site.client, last).catch(() => undefined);
  if (progress) return asEarlier(await withAttempts(site, last, progress, rest));
  const status = ({ COMPLETED: 'succeeded', FAILED: 'failed' } as const)[last.status.name as string] ?? 'aborted';
  const times = { startedAt: isoTime(startOf(last)), finishedAt: last.closeTime?.toISOString() };
  return [
    ...(await attemptsBefore(site, rest)),
    { ...times, status, ...(await senderOf(site.client, firstRunOf(last))) },
  ];
}

/** For the run that is about to plan. */
export async function requestOf(site: SiteClient, wave: string, chain: string): Promise<WaveRequest> {
  const runs = (await runsOfWave(site, wave)).filter((run) => !isRunning(run) && run.memo?.chain !== chain);
  const sender = await senderOf(site.client, { workflowId: waveId(wave), runId: chain });
  return { ...sender, earlier: await attemptsBefore(site, runs) };
}

/**
 * A run that an earlier release began has neither requester nor attempts, so they are read from Temporal's histories.
 * `runs` spares the search, if it has those of the wave.
 */
export async function withAttempts<T extends Progress>(
  site: SiteClient,
  run: WaveExecution,
  progress: T,
  runs?: readonly WaveExecution[],
): Promise<T> {
  if (progress.attempts || !progress.planned) return progress;
  const before = (runs ?? (await runsOfWave(site, progress.wave))).filter(
    (it) => it.workflowId === run.workflowId && it.memo?.chain !== undefined && startOf(it) < startOf(run),
  );
  const sender = await senderOf(site.client, firstRunOf(run));
  return {
    ...progress,
    ...attemptsOf(progress, { ...sender, earlier: await attemptsBefore(site, before) }),
    decisions: progress.decisions.map((it) => (it.action === 'override' ? { by: sender.requestedBy, ...it } : it)),
  };
}
