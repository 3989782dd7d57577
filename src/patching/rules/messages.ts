// Every signal, query and update of waves, hosts and limits, and the input of the workflows that are started by name.
// Senders and handlers both use these definitions. Running workflows and other programs know the names, so they stay.
import { defineQuery, defineSignal, defineUpdate, type SignalDefinition } from '@temporalio/workflow';
import type { Author } from '../../hosts/rules/facts.js';
import type { Cleared } from './attention.js';
import type { Claim } from './claim.js';
import type { UnfinishedHost } from './clusters.js';
import type { Action, Steering } from './decisions.js';
import type { LimitInput, LimitStatus, SlotAnswer, SlotRelease, SlotRequest } from './limit.js';
import type { Outline } from './outline.js';
import type { PlanResult } from './plan.js';
import type { ReconcileResult } from './reconcile/result.js';
import type { Rollout } from './rollout.js';
import type { Progress, Snapshot } from './snapshot.js';
import type { HostStatus, InvitationReply, VisitAnswer, VisitRequest } from './visit.js';
import type { Wait } from './waits.js';

// To a wave, from people and services.

export const decisionSignals: Readonly<Record<Action, SignalDefinition<[Steering]>>> = {
  approve: defineSignal('approve'),
  pause: defineSignal('pause'),
  resume: defineSignal('resume'),
  abort: defineSignal('abort'),
  skip: defineSignal('skip'),
};
/** As Temporal's UI shows them beside the names. */
export const decisionDescriptions: Readonly<Record<Action, string>> = {
  approve: 'Open the gate that waits: {"by": "your name"}',
  pause: 'Start no more hosts: {"by": "your name", "reason": "why"}',
  resume: 'Go on after a pause: {"by": "your name"}',
  abort: 'End the wave once started hosts finish: {"by": "your name", "reason": "why"}',
  skip: 'Leave one host out: {"host": "web1", "by": "your name", "reason": "why"}',
};
export const waveStatusQuery = defineQuery<Snapshot>('status');
/** A run under another ID than `wave/<name>` can only say where to ask. */
export const forwardedStatusQuery = defineQuery<{ wave: string; workflowId: string }>('status');
export const progressQuery = defineQuery<Progress>('progress');
export const outlineQuery = defineQuery<Outline | Snapshot>('outline');
/** What keeps a host from being visited. Null if the wave has nothing left to do there. */
export const whyQuery = defineQuery<Wait[] | null, [host: string]>('why');

export const frozenPlanQuery = defineQuery<Pick<Rollout, 'chain' | 'rules' | 'inputPage' | 'planPages'>>('frozen-plan');

// To a wave, from the console. Each carries a signature.

export const requesterSignal = defineSignal<[signature: string]>('requester');
export const approvePlanUpdate = defineUpdate<{ refusal?: string }, [signature: string]>('approve-plan');

// To a wave, from its hosts.

/** For each request, whether the wave still wants it. */
export const wantsQuery = defineQuery<boolean[], [requests: { host: string; id: string }[]]>('wants');
/** Whether the wave still waits for the answer to a request. */
export const awaitsQuery = defineQuery<boolean, [host: string, id: string]>('awaits');
/** Those of these hosts on which the wave still has work. */
export const unfinishedQuery = defineQuery<UnfinishedHost[], [hosts: string[]]>('unfinished');
/**
 * These hosts are about to reboot. A wave with work on any of them answers with its requests. Any other refuses the
 * update, which leaves nothing in its history, and gives its reply as the refusal's details.
 */
export const inviteHostsUpdate = defineUpdate<InvitationReply, [hosts: string[]]>('invite-hosts');
/** The same for one host, as earlier releases ask. */
export const inviteUpdate = defineUpdate<VisitRequest, [host: string]>('invite');
/** The types of that refusal: `Undecided` means "ask again". */
export type InviteRefusal = 'Declined' | 'Undecided';
/** Hosts that answer at the same time share one signal. */
export const visitedSignal = defineSignal<VisitAnswer[]>('visited');
/** A request waits for a limit's slot, or without `wait` does so no longer. */
export const visitWaitsSignal = defineSignal<[{ id: string; host: string; wait?: Wait }]>('held');
/** No `minUp` or `last` keeps this request back any longer. */
export const letThroughSignal = defineSignal<[{ id: string; host: string }]>('let-through');

// To a wave, from other waves.

/** Asks the owner, which is the chain of runs `chain`, to say when its claims on these hosts change. */
export const followSignal = defineSignal<[{ chain: string; follower: Author; hosts: string[] }]>('follow');
export const recheckSignal = defineSignal<[hosts: string[]]>('recheck');

// To a wave's flag, from that wave.

export const flagLoweredSignal = defineSignal<[null]>('lowered');

// To a host.

export const visitSignal = defineSignal<[VisitRequest]>('visit');
export const withdrawVisitSignal = defineSignal<[id: string]>('withdraw');
export const slotSignal = defineSignal<[SlotAnswer]>('slot');
/** The limit has lost the request with this ticket, or its answer. */
export const askAgainSignal = defineSignal<[ticket: string]>('ask-again');
export const hostStatusQuery = defineQuery<HostStatus>('status');

// To a limit.

export const acquireSignal = defineSignal<[SlotRequest]>('acquire');
export const releaseSignal = defineSignal<[SlotRelease]>('release');
export const limitStatusQuery = defineQuery<LimitStatus>('status');

/** By type name. Where the input is `unknown`, a person may have typed it, and the worker checks it. */
export interface PatchingWorkflows {
  wave: (input: unknown) => Promise<Snapshot>;
  plan: (input: unknown) => Promise<PlanResult>;
  reconcile: (input: unknown) => Promise<ReconcileResult>;
  clear: (input: unknown) => Promise<Cleared>;
  host: (input: { host: string }) => Promise<void>;
  limit: (input: LimitInput) => Promise<void>;
  claim: (input: Claim) => Promise<'expired'>;
  page: (input: { owner: Author; content: unknown }) => Promise<void>;
}
