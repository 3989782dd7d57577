// What waves and hosts say to one another about a visit, and what the visit's activities take and give.
// All of it is stored in histories, so its keys stay: `terms` is a `WavePolicy`, and `news` a `HostUpdate`.
import type { Finding, HostFacts, RestartReport } from '../../hosts/rules/facts.js';
import type { PackageChange } from '../../hosts/rules/patch.js';
import type { ClaimRun, Holder, Takeover } from './claim.js';
import type { KeptBack } from './clusters.js';
import type { HostRecord, Planned, TargetRecord } from './ledger.js';
import type { Recheck } from './verify.js';
import type { Wait } from './waits.js';
import type { WavePolicy } from './wave.js';

/** Some of a wave's targets on one host. What was planned for them is read from `page`. */
export interface HostTargets {
  host: string;
  page: string;
  patches: string[];
}

export interface VisitRequest extends HostTargets {
  /** The same for a repeat of the same request. */
  id: string;
  sentAt: number;
  /** Set by a host that has answered this ID before, so that the wave is asked whether it still wants the visit. */
  repeat?: true;
  terms: WavePolicy;
  /** `check` asks only whether the host is still healthy. */
  kind: 'work' | 'check';
  take?: Takeover;
  /** Reboot if the host is still in this boot, in which another wave installed for us. */
  rebootIfBoot?: string;
  /** Some of its wave's other targets on the host may have been undone by a reboot since they were settled. */
  recheck?: true;
  /** The rule that turned the request before this one away. */
  keptBackBy?: KeptBack['rule'];
  /** The whole plan, for a host that could not be planned. */
  planPages?: string[];
  /** That of its wave. A host's workflow on another one belongs to another site, and turns it away. */
  taskQueue?: string;
}

/** What a visit, or a look at the claims, found out for one wave and host. */
export interface HostUpdate {
  record: HostRecord;
  /** Patches whose claim the wave holds. */
  own: string[];
  follows: { patch: string; holder: Holder }[];
  /** Whether the host needs a visit even with nothing to install. Unset leaves that as it was. */
  revisit?: boolean;
  /** Set in place of `revisit` if results were inherited. The wave then decides, since it knows the earlier ones too. */
  inherited?: {
    brokenInstall: boolean;
    /** The host has rebooted since one of them was settled, and has not been asked about it again. */
    unverified: boolean;
    /** One of their visits rebooted the host, which may have undone what the wave had there before this look. */
    rebooted?: boolean;
  };
  /** Only in histories of 0.1. The record has it now. */
  rebootIfBoot?: string;
  [CALENDAR_CLOSED]?: true;
  /** Nothing was started, since a group guards the host that has not approved the wave's plan. */
  unapproved?: true;
  /** Nothing was started, and the wave is to ask again. */
  keptBack?: KeptBack;
}

/** A window, a freeze or `notAfter` kept the visit or its reboot from starting. The value is the stored word. */
export const CALENDAR_CLOSED = 'held';

export function emptyUpdate(host: string, at: string): HostUpdate {
  return { record: { host, at, targets: [] }, own: [], follows: [] };
}

/** The open claims of one wave on the host, by patch. */
export type OwnClaims = Record<string, ClaimRun>;

/** Whether a request may take part in the visit. One that may not is answered with its `news` at once. */
export interface Admission {
  admitted: boolean;
  news: HostUpdate;
  claims: OwnClaims;
  /** Some of its targets have no frozen list yet. */
  unresolved: boolean;
}

export type HookKind = 'before' | 'health' | 'after';
export type HookEnd = { kind: 'passed' } | { kind: 'failed'; detail: string; unreachable?: true };

/** The config's limits and hooks that bind a host. */
export interface Safeguards {
  /** Histories of earlier releases have neither flag. */
  limits: { name: string; maxDown: number; asksMembers?: true; hasMinUp?: true; hasLast?: true }[];
  hooks: HookKind[];
}

/**
 * What a visit began with, which it gives to each of its steps. Commands and routes may hold secrets, so they stay on
 * the worker, and this only names them.
 */
export interface VisitStart {
  /** Tells the worker's copy for this visit from one that it kept for an earlier visit. */
  id: string;
  /** A digest of the host's route and hooks. */
  settings: string;
  /** The run of `host/<host>`. A step in any other run comes after a reset. */
  runId: string;
  limits: string[];
}

export interface Admissions extends Safeguards {
  admissions: Admission[];
  /** Unset for a host that has left the inventory, and in visits that an earlier release began. */
  start?: VisitStart;
}

/** A wave's answer to hosts that are about to reboot. It declines those that it does not name. */
export interface InvitationReply {
  requests: VisitRequest[];
  undecided: string[];
  /** While it probes: the pages with its hosts. It is undecided only about those. */
  selection?: string[];
}

/** What other waves said when they were invited to share a reboot. */
export interface InvitationAnswers {
  requests: VisitRequest[];
  /** Waves that could not say yet, or did not answer. */
  undecided: string[];
}

/** What one participant wants done on the host. */
export interface ParticipantWork extends HostTargets {
  terms: WavePolicy;
  planPages?: string[];
  /** By patch, for targets that were resolved at the host's turn. */
  resolved?: Record<string, Planned>;
  /** An inspection also asks about the wave's other targets on the host, which a reboot may have undone. */
  recheck?: boolean;
  /** As in `InstallItem`. */
  refreshedAt?: number;
}

/** What one participant changes: the planned packages of `patches`, and those in `names`, which no page has. */
export interface VisitChanges extends HostTargets {
  names: string[];
}

/** It has its packages only if the plan had none. `installed` is what an earlier job of its own wave has changed for it. */
export type TargetFinding = Finding & { patch: string; installed?: PackageChange[] };

/** `unwritable`: it answers, but its disk takes no write. */
export type HostDown = { kind: 'down'; detail: string; unwritable?: true };
type CalendarClosed = { kind: typeof CALENDAR_CLOSED };

/** `findings`, `rechecks` and `results` have one list for each participant, in order. */
export type Inspection =
  | HostDown
  | { kind: 'read'; facts: HostFacts; findings: TargetFinding[][]; rechecks?: Recheck[][]; refreshedAt?: number };
export type InstallEnd = HostDown | CalendarClosed | { kind: 'ran'; facts: HostFacts; results: TargetRecord[][] };
/** The targets that do not fit or cannot be fetched. */
export type DownloadFailure = Pick<TargetRecord, 'patch' | 'detail'>;
/** `tookLong`: a wave may have been paused meanwhile, or a window have closed, and the host may have changed. */
export type DownloadEnd = HostDown | { kind: 'ran'; failures: DownloadFailure[][]; tookLong: boolean };
export type RestartEnd = HostDown | CalendarClosed | ({ kind: 'ran' } & RestartReport);
/** `busy`: someone's package manager kept running, or the disk takes no write, so no reboot was asked for. */
export type RebootEnd =
  CalendarClosed | { kind: 'busy'; detail: string } | { kind: 'not-back'; detail: string } | { kind: 'done' };

/** A host's answer to a request, as the wave gets it. */
export interface VisitAnswer {
  id: string;
  news: HostUpdate;
}

/** The answer, with what it takes to settle the wave's claims first. */
export interface VisitResult extends VisitAnswer {
  terms: WavePolicy;
  claims: OwnClaims;
  bootId?: string;
  /** Its wave has asked to stop, and so may have left the visit behind. */
  withdrawn?: boolean;
}

export interface HostStatus {
  host: string;
  step:
    | 'starting'
    | 'checking'
    | 'inspecting'
    | 'downloading'
    | 'waiting'
    | 'installing'
    | 'inviting'
    | 'rebooting'
    | 'restarting'
    | HookKind;
  since: string;
  waves: string[];
  queued: string[];
  wait?: Wait;
  /** The IDs of the requests that it has yet to answer, queued ones too. */
  requests: string[];
  /** The visit runs to its end, whatever its waves withdraw. */
  begun?: boolean;
  drained?: boolean;
  /** Its requests to limits in this visit. */
  slots: { limit: string; ticket: string; granted: boolean }[];
}
