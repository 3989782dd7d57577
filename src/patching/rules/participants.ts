// The waves that take part in one visit: what each wants of it, and which of them allow a reboot.
import type { HostFacts } from '../../hosts/rules/facts.js';
import { isoTime } from '../../platform/rules/duration.js';
import { some } from '../../platform/rules/text.js';
import {
  type Condition,
  type HostRecord,
  isAiling,
  isBrokenInstall,
  type Planned,
  type Span,
  type TargetRecord,
  withoutHeld,
} from './ledger.js';
import { OUTCOME_OF_FINDING } from './plan.js';
import { encodeReboot, nextReboot, type Reboot, type RebootRecord, rebootRecordAfter } from './reboot.js';
import { asksForRestarts, isRestartDue } from './restarts.js';
import type { Recheck } from './verify.js';
import {
  CALENDAR_CLOSED,
  type DownloadFailure,
  type HostUpdate,
  type OwnClaims,
  type ParticipantWork,
  type TargetFinding,
  type VisitChanges,
  type VisitRequest,
  type VisitResult,
} from './visit.js';

export interface Participant {
  request: VisitRequest;
  /** What its wave will be told. The admission begins it, and the visit adds to it. */
  update: HostUpdate;
  claims: OwnClaims;
  unresolved: boolean;
  /** What an inspection found, if there was one. */
  findings?: TargetFinding[];
  /** Set if that inspection refreshed the package index. */
  refreshedAt?: number;
  /** Set once its targets have been dealt with. */
  results?: TargetRecord[];
  /** What the host said against its wave's other targets, after a reboot. */
  rechecks?: Recheck[];
}

export function participantWork({ request, update, findings = [], refreshedAt }: Participant): ParticipantWork {
  const { host, page, terms, planPages } = request;
  const resolved = findings
    .filter(({ state, packages }) => state === 'needed' && packages)
    .map(({ patch, key, packages }): [string, Planned] => [patch, { key, planned: packages }]);
  return { host, page, terms, planPages, patches: update.own, resolved: Object.fromEntries(resolved), refreshedAt };
}

/** Targets that it has inherited were judged before another wave's reboot. */
export function hasUnverifiedTargets({ request, update }: Participant): boolean {
  const { unverified = false, rebooted = false } = update.inherited ?? {};
  return request.recheck === true || unverified || rebooted;
}

/** A wave that comes only for a reboot may find that another has made it, and must then verify its targets itself. */
export function needsRecheck(participant: Participant): boolean {
  return participant.request.patches.length === 0 || hasUnverifiedTargets(participant);
}

/** True for any own target that was not inspected, since only the job's own check can then say. */
export function needsInstall({ findings, update }: Participant): boolean {
  return findings ? findings.some(({ state }) => state === 'needed') : update.own.length > 0;
}

/** For a participant whose inspection found nothing to install. */
export function resultsWithoutInstall({ findings = [] }: Participant): TargetRecord[] {
  return findings.flatMap((finding): TargetRecord[] => {
    const { patch, state, detail, packages, excluded, newerUpdates, installed } = finding;
    if (state === 'needed') return [];
    if (installed) {
      return [{ patch, outcome: 'installed', changed: installed, attempted: true, detail, excluded, newerUpdates }];
    }
    const guard = state === 'present' ? 'check' : undefined;
    const planned = state === 'deferred' || excluded ? packages : undefined;
    return [{ patch, outcome: OUTCOME_OF_FINDING[state], detail, guard, planned, excluded, newerUpdates }];
  });
}

const neededFindings = ({ findings = [] }: Participant): TargetFinding[] =>
  findings.filter(({ state }) => state === 'needed');

/** Nobody knows what a command patch will fetch. */
export function patchesToFetch(participant: Participant): string[] {
  const { commands } = participant.request.terms;
  return neededFindings(participant).flatMap(({ patch }) => (commands.includes(patch) ? [] : patch));
}

/** The host is not taken out of service for the rest of a wave that has failed on it. */
export function resultsAfterFailedDownload(participant: Participant, failures: DownloadFailure[]): TargetRecord[] {
  const failed = some(failures.map(({ patch }) => patch));
  const needed = neededFindings(participant).map(({ patch }): TargetRecord => {
    const failure = failures.find((it) => it.patch === patch);
    if (failure) return { patch, outcome: 'failed', detail: `${failure.detail ?? ''} The host stayed in service.` };
    return { patch, outcome: 'not-started', detail: `Not started, since ${failed} failed before the drain.` };
  });
  return [...resultsWithoutInstall(participant), ...needed];
}

/** What is about to change, until the participant has its results, and then what has. */
export function changesOfVisit(participant: Participant): VisitChanges {
  const { request, results } = participant;
  const lists = results
    ? results.flatMap(({ patch, outcome, changed, planned }) =>
        changed || outcome === 'installed' ? { patch, list: changed ?? planned } : [],
      )
    : neededFindings(participant).map(({ patch, packages }) => ({ patch, list: packages }));
  const patches = lists.flatMap(({ patch, list }) => (list ? [] : patch));
  const names = lists.flatMap(({ list }) => withoutHeld(list) ?? []).map(({ name }) => name);
  return { host: request.host, page: request.page, patches, names };
}

function installedTargets({ results = [] }: Participant): TargetRecord[] {
  return results.filter(({ outcome }) => outcome === 'installed');
}

export function hasBrokenInstall({ results = [] }: Participant): boolean {
  return results.some(isBrokenInstall);
}

/** The boot in which another wave installed for it. It may have learnt of that only when it was admitted. */
function bootToEndFor({ request, update }: Participant): string | undefined {
  return update.record.rebootIfBoot ?? request.rebootIfBoot;
}

/**
 * Those whose permission a reboot would have, if one is due. The first leads it: a wave whose own install needs it, if
 * there is one. A host with half-installed packages may not boot, so nobody allows that.
 */
export function allowingReboot(participants: readonly Participant[], facts: HostFacts): Participant[] {
  if (facts.broken.length > 0) return [];
  const allowing = participants.filter((participant) => {
    const { terms } = participant.request;
    const isDue = facts.reboot === 'needed' || facts.rebooting || bootToEndFor(participant) === facts.bootId;
    return isDue && terms.reboot !== 'never' && !hasBrokenInstall(participant);
  });
  const lead = allowing.find((it) => installedTargets(it).some(({ needsReboot }) => needsReboot));
  return lead ? [lead, ...allowing.filter((it) => it !== lead)] : allowing;
}

/** Those for whom services would be restarted, if the host does not reboot. */
export function askingRestart(participants: readonly Participant[], facts: HostFacts): Participant[] {
  if (!isRestartDue(facts)) return [];
  return participants.filter((it) => asksForRestarts(it.request.terms) && !hasBrokenInstall(it));
}

/** Whether the visit would change the host, and so needs its hooks and slots. */
export function wouldDisturb(participants: readonly Participant[], facts: HostFacts): boolean {
  return (
    participants.some(needsInstall) ||
    allowingReboot(participants, facts).length > 0 ||
    askingRestart(participants, facts).length > 0
  );
}

/** How a visit went, for all of its participants alike. */
export interface VisitSummary {
  condition: Omit<Condition, keyof RebootRecord>;
  /** Unset if the host was never asked. */
  reboot?: Reboot;
  /** The boot in which the host last answered. */
  lastBootId?: string;
  spans: readonly Span[];
  warnings: string[];
  /** The boot in which the install ran, if one did. */
  bootId?: string;
}

/** The visit's word, unless the boot that the participant must end may still be running. */
function rebootFor(participant: Participant, { reboot, lastBootId }: VisitSummary): RebootRecord {
  if (!reboot) return {};
  const bootId = bootToEndFor(participant);
  const stillOwes = bootId !== undefined && reboot.kind !== 'done' && (lastBootId ?? bootId) === bootId;
  const own = encodeReboot(stillOwes ? nextReboot(reboot, { kind: 'after-install', bootId }) : reboot);
  return rebootRecordAfter(participant.update.record, { kind: 'reported', record: { ...own, visited: true } });
}

/** A shorter wait is just the way from the wave to the host, and would clutter the report's timeline. */
const NOTABLE_WAIT_MS = 1000;

export function visitResultFor(participant: Participant, summary: VisitSummary, now: number): VisitResult {
  const { request, update, claims, results = [], rechecks = [] } = participant;
  const { id, terms, sentAt } = request;
  const began = summary.spans[0]?.from;
  const waited = began !== undefined && Date.parse(began) - sentAt > NOTABLE_WAIT_MS;
  const wait: Span[] = waited ? [{ phase: 'waiting', wave: terms.wave, from: isoTime(sentAt), to: began }] : [];
  const record: HostRecord = {
    ...update.record,
    ...summary.condition,
    ...rebootFor(participant, summary),
    at: isoTime(now),
    visited: true,
    targets: [...update.record.targets, ...results],
    rechecks: rechecks.length > 0 ? rechecks : undefined,
    warnings: summary.warnings.length > 0 ? summary.warnings : undefined,
    spans: [...(update.record.spans ?? []), ...wait, ...summary.spans],
  };
  // Only what the calendar put off is still to do. After anything else, a second visit would fare no better.
  const revisit = update[CALENDAR_CLOSED] ? update.revisit : false;
  return { id, terms, claims, bootId: summary.bootId, news: { ...update, record, revisit, inherited: undefined } };
}

export function endsBadly({ news: { record } }: VisitResult): boolean {
  return isAiling(record) || record.unreachable === true || record.targets.some(({ outcome }) => outcome === 'failed');
}
