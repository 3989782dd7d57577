// Each start or retry of a wave's name is an attempt. A run is told of those before it, so its report has them all.
import { WavelockError } from '../../platform/rules/errors.js';
import { unique } from '../../platform/rules/lists.js';
import type { Decision } from './decisions.js';
import type { WaveHeadline, WaveStatus } from './snapshot.js';

export interface WaveAttempt {
  startedAt: string;
  finishedAt?: string;
  status: WaveStatus;
  requestedBy?: string;
  /** Set only if a sign-in has proven `requestedBy`: the provider's ID of that person. */
  requesterId?: string;
  /** It went on with the plan of the attempt before it. */
  retry?: true;
  /** Why it stopped early. */
  reason?: string;
  /** Only for earlier attempts. Those of the latest are the report's own. */
  decisions?: Decision[];
}

/** Who started this run, and what came before it. */
export interface WaveRequest extends Pick<WaveAttempt, 'requestedBy' | 'requesterId' | 'retry'> {
  earlier: WaveAttempt[];
}

type Run = Pick<WaveHeadline, 'startedAt' | 'finishedAt' | 'status' | 'reason'>;

/** The wave is the request of whoever brought its plan. A retry only goes on with that. */
export function attemptsOf(
  { startedAt, finishedAt, status, reason }: Run,
  { earlier, ...request }: WaveRequest,
): Pick<WaveHeadline, 'requestedBy' | 'attempts'> {
  const attempts: WaveAttempt[] = [...earlier, { startedAt, finishedAt, status, ...request, reason }];
  return { requestedBy: (attempts.findLast(({ retry }) => !retry) ?? request).requestedBy, attempts };
}

export const startOfLatestAttempt = ({ attempts, startedAt }: WaveHeadline): string =>
  attempts?.at(-1)?.startedAt ?? startedAt;

/** A name can run again, with another plan. `shown` is the start of the attempt that a person has decided about. */
export function requireAttempt(latest: WaveHeadline, shown: string | undefined): void {
  if (shown === undefined || shown === startOfLatestAttempt(latest)) return;
  const cause = `Wave ${latest.wave} has been started again since it was shown, and nothing was done.`;
  throw new WavelockError('Duplicate', `${cause} Read it again.`);
}

/** Every status of a wave carries them, within one payload. */
const MAX_EARLIER_BYTES = 60_000;
const isForAudit = ({ action }: Decision): boolean => action !== 'pause' && action !== 'resume';

/** What the next attempt keeps. Where room runs out, pauses go first, and then the details of the oldest attempts. */
export function asEarlier({ attempts = [], decisions }: WaveHeadline): WaveAttempt[] {
  const kept = attempts.map((it) => ({ ...it }));
  const last = kept.at(-1);
  // A retry brings along the approvals of those before it.
  if (last) last.decisions = decisions.filter(({ at }) => at >= last.startedAt);
  const isTooLarge = (): boolean => JSON.stringify(kept).length > MAX_EARLIER_BYTES;
  for (const attempt of kept) if (isTooLarge()) attempt.decisions = attempt.decisions?.filter(isForAudit);
  for (const attempt of kept) if (isTooLarge()) Object.assign(attempt, { decisions: undefined, reason: undefined });
  return kept;
}

/** A run knows its own start, by which claims are ordered. People are shown that of the first attempt. */
export function asReported<T extends WaveHeadline>(headline: T): T {
  const { attempts = [], decisions, planApproval } = headline;
  const { proven, unproven } = namesByProof([
    ...attempts.map(requesterOf),
    ...attempts.flatMap((it) => it.decisions ?? []),
    ...decisions,
    ...(planApproval?.groups.flatMap(({ approvedBy }) => approvedBy.map((by) => ({ by, proven: true }))) ?? []),
  ]);
  return {
    ...headline,
    startedAt: attempts[0]?.startedAt ?? headline.startedAt,
    unprovenNames: unproven,
    provenNames: proven.length > 0 ? proven : undefined,
  };
}

/** One use of a name. Whoever reaches Temporal can give any, and only the console's signature proves one. */
export interface Naming {
  by?: string;
  proven?: boolean;
}

export const requesterOf = (attempt: Partial<WaveAttempt> | undefined): Naming => ({
  by: attempt?.requestedBy,
  proven: attempt?.requesterId !== undefined,
});

export function namesByProof(namings: readonly Naming[]): { proven: string[]; unproven: string[] } {
  const names = (isProven: boolean): string[] =>
    unique(namings.flatMap(({ by, proven = false }) => (by !== undefined && proven === isProven ? by : [])));
  return { proven: names(true), unproven: names(false) };
}
