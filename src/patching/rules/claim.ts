// A claim is an open run of `patch/<host>/<patch>`. A run has one owner for life, so a request pinned to its run ID
// can only ever touch that owner's claim.
import type { Author } from '../../hosts/rules/facts.js';
import { isoTime } from '../../platform/rules/duration.js';
import { shortHash } from '../../platform/rules/ids.js';
import type { Condition, Span, TargetRecord } from './ledger.js';
import type { VisitResult } from './visit.js';
import type { WavePolicy } from './wave.js';

export interface Holder extends Author {
  startedAt: number;
  lease: number;
  /** Set once its wave is known to have ended without releasing its claims. */
  expiresAt?: number;
}

export interface Steal {
  host: string;
  patch: string;
  from: string;
  to: string;
  at: string;
  why: string;
}

export interface ClaimRun {
  workflowId: string;
  runId: string;
}

/** The run's memo and input. */
export interface Claim {
  host: string;
  patch: string;
  holder: Holder;
  claimedAt: string;
  /** Set if it was taken from another wave. */
  took?: Steal;
}

/** Why a claim closed, as its last history event records it. */
export type Closing = { kind: 'released' } | { kind: 'taken'; chain: string; steal: Steal } | Settlement;

/** A visit dealt with the target, and followers inherit this. */
export interface Settlement {
  kind: 'settled';
  by: Author;
  result: TargetRecord;
  condition: Condition;
  spans: Span[];
  /** Stands for the owner's own exclusions, if it had any. */
  exclusions?: string;
  /** The boot in which it was installed. */
  bootId?: string;
  /** The host stopped answering before the visit's end, so nothing has shown that the result outlasted a reboot. */
  lost?: true;
}

/** A host's visits take turns, so the time at which its claims closed gives their order. */
export type Inherited = Settlement & { closedAt: number };

/** Where a wave stands with one target, once it has looked at the claim. */
export type ClaimStatus =
  | { kind: 'own'; run: ClaimRun; took?: Steal }
  | { kind: 'other-owner'; holder: Holder; expired: boolean }
  /** Its holder patches another machine of the same name. */
  | { kind: 'other-site'; taskQueue: string }
  | Inherited;

/** Whose claims a wave takes over at a host's turn, if their owners have not started them. */
export type Takeover = 'any' | 'younger';

export function holderOf({ wave, chain, startedAt, lease }: WavePolicy): Holder {
  return { wave, chain, startedAt, lease };
}

export function hasExpired({ expiresAt }: Holder, now: number): boolean {
  return expiresAt !== undefined && expiresAt <= now;
}

/** The order that rules out cycles: an older wave may take from a younger one, never the other way. */
function isOlder(one: Holder, other: Holder): boolean {
  return one.startedAt === other.startedAt ? one.wave < other.wave : one.startedAt < other.startedAt;
}

export type Contest =
  | { kind: 'leave' }
  | { kind: 'take-over'; why: string }
  /** The owner is dead, but a visit that it asked for may still be at work on the host. */
  | { kind: 'steal'; why: string };

/** What a wave may do about a claim that another wave holds and has not started. */
export function contest(holder: Holder, policy: WavePolicy, take: Takeover | undefined, now: number): Contest {
  if (hasExpired(holder, now)) {
    if (policy.onExpired === 'leave') return { kind: 'leave' };
    return { kind: 'steal', why: `lease expired at ${isoTime(holder.expiresAt ?? 0)}` };
  }
  if (take === 'any') return { kind: 'take-over', why: 'take-over: its owner had not started it' };
  if (take === 'younger' && isLiveAndYounger(holder, policy)) {
    return { kind: 'take-over', why: 'handed over: an older wave had nothing else left to do in its ring' };
  }
  return { kind: 'leave' };
}

export function isLiveAndYounger(holder: Holder, than: Holder): boolean {
  return holder.expiresAt === undefined && isOlder(than, holder);
}

export function exclusionsDigest({ exclude }: WavePolicy): string | undefined {
  return (
    exclude &&
    shortHash(
      exclude
        .map((it) => JSON.stringify([it.name, it.version, it.reason]))
        .sort()
        .join(),
    )
  );
}

/** How a visit's result closes the claim on its target. */
export function closingFor({ news: { record }, terms, bootId }: VisitResult, result: TargetRecord): Closing {
  // Nothing is known of such a target, so a follower should try for itself.
  if (result.outcome === 'unreachable' || result.outcome === 'not-started') return { kind: 'released' };
  const { reboot, rebootIfBoot, oldKernel, staleServices, healthy, drained, detail, spans = [] } = record;
  const services = {
    staleServices,
    restartDue: record.restartDue,
    restarted: record.restarted,
    restart: record.restart,
  };
  const condition = { reboot, rebootIfBoot, oldKernel, ...services, healthy, drained, detail, unreachable: false };
  const by = { wave: terms.wave, chain: terms.chain };
  const exclusions = exclusionsDigest(terms);
  return { kind: 'settled', by, result, condition, spans, exclusions, bootId, lost: record.unreachable || undefined };
}
