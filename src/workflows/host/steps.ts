// The single steps of a visit that touch the host. Each puts what it found on the visit's record.
import { uuid4 } from '@temporalio/workflow';
import type { HostFacts } from '../../hosts/rules/facts.js';
import {
  allowingReboot,
  askingRestart,
  changesOfVisit,
  needsInstall,
  needsRecheck,
  type Participant,
  participantWork,
  resultsWithoutInstall,
} from '../../patching/rules/participants.js';
import { CALENDAR_CLOSED, type HookEnd, type HookKind, type HostDown } from '../../patching/rules/visit.js';
import { isoTime } from '../../platform/rules/duration.js';
import { unlessCalledOff } from '../cancellable.js';
import { remote, remoteJob } from '../proxies.js';
import { verifiedResultOrAsReleased } from '../released.js';
import type { Visit } from './visit.js';

/** The host stopped answering or did not come back, or the visit was called off. It can do no more. */
export type Lost = { kind: 'lost' };
export type Reading = Lost | { kind: 'read'; facts: HostFacts };
export type Contact = Lost | { kind: 'reachable' };

export function lose(visit: Visit, { detail, unwritable }: HostDown): Lost {
  visit.fail(unwritable ? 'failed' : 'unreachable', detail);
  // A wave that came with nothing to install must not pass the host as done either.
  if (unwritable) visit.noteReboot({ kind: 'no-answer' });
  return { kind: 'lost' };
}

function noteFacts(visit: Visit, facts: HostFacts): Reading {
  visit.noteFacts(facts);
  return { kind: 'read', facts };
}

/** Until a visit has changed something a wave may call it off, so a host that hangs holds up no abort. */
export async function unlessWithdrawn<T>(visit: Visit, work: () => Promise<T>): Promise<T | undefined> {
  if (!visit.start || visit.hasBegun) return work();
  const isWithdrawn = (): boolean => visit.requests.some((request) => visit.queue.isWithdrawn(request));
  const result = await unlessCalledOff(isWithdrawn, work);
  if (result === undefined) visit.requeue();
  return result;
}

/** Reads the host and changes nothing. */
export async function inspect(visit: Visit): Promise<Reading> {
  const participants = visit.unserved;
  const works = participants.map((participant) => {
    const recheck = visit.kind === 'work' && needsRecheck(participant);
    return { ...participantWork(participant), recheck };
  });
  visit.queue.show('inspecting', visit.waves);
  const inspection = await unlessWithdrawn(visit, () => remote.inspectHost(visit.host, works, visit.start));
  if (!inspection) return { kind: 'lost' };
  if (inspection.kind === 'down') return lose(visit, inspection);
  const { facts, findings, rechecks } = inspection;
  const awaitsReboot = facts.reboot === 'needed' || facts.rebooting;
  for (const [place, participant] of participants.entries()) {
    participant.findings = findings[place];
    participant.refreshedAt = inspection.refreshedAt;
    participant.rechecks = awaitsReboot ? undefined : rechecks?.[place];
  }
  return noteFacts(visit, facts);
}

/** For when an inspection has found that nobody needs an install. */
export function settleWithoutInstall(visit: Visit): void {
  for (const participant of visit.unserved) participant.results = resultsWithoutInstall(participant);
}

/** Installs for every participant that has no results yet, in one transaction, and reads the host afterwards. */
export async function install(visit: Visit): Promise<Reading | { kind: 'calendar-closed' }> {
  const participants = visit.unserved;
  const wave = participants.find(needsInstall)?.request.terms.wave ?? '';
  // The job's ID is made here, so that a retry of the activity rejoins that job and starts no other.
  const end = await visit.timed('installing', wave, () =>
    remoteJob.installOnHost(visit.host, uuid4(), participants.map(participantWork), visit.start),
  );
  if (end.kind === 'down') return lose(visit, end);
  if (end.kind === CALENDAR_CLOSED) {
    for (const participant of participants) {
      participant.results = [];
      participant.update[CALENDAR_CLOSED] = true;
    }
    return { kind: 'calendar-closed' };
  }
  for (const [place, participant] of participants.entries()) participant.results = end.results[place];
  visit.bootId = end.facts.bootId;
  return noteFacts(visit, end.facts);
}

/** Asks the host, in its new boot, about every target that these waves have there, also those of earlier visits. */
async function verify(visit: Visit): Promise<Contact> {
  const works = visit.participants.map((participant) => ({ ...participantWork(participant), recheck: true }));
  visit.queue.show('inspecting', visit.waves);
  const inspection = await remote.inspectHost(visit.host, works, visit.start);
  if (inspection.kind === 'down') {
    visit.condition.unreachable = true;
    visit.condition.detail = `It rebooted, and was then lost. ${inspection.detail}`;
    return { kind: 'lost' };
  }
  visit.noteFacts(inspection.facts);
  for (const [place, participant] of visit.participants.entries()) {
    const findings = inspection.findings[place] ?? [];
    participant.results = participant.results?.map((result) => verifiedResultOrAsReleased(result, findings));
    participant.rechecks = inspection.rechecks?.[place];
  }
  return { kind: 'reachable' };
}

/** The calendar has put off what these waves wanted. */
function askAgainWhenOpen(participants: readonly Participant[]): void {
  for (const { update } of participants) {
    update[CALENDAR_CLOSED] = true;
    update.revisit = true;
  }
}

/** Reboots once for all participants, if that is due and any of them allows it. */
export async function reboot(visit: Visit, facts: HostFacts): Promise<Contact> {
  const allowing = allowingReboot(visit.participants, facts);
  const [lead] = allowing;
  if (!lead) return { kind: 'reachable' };
  const { wave } = lead.request.terms;
  const policies = allowing.map(({ request }) => request.terms);
  const end = await visit.timed('rebooting', wave, () =>
    remoteJob.rebootHost(visit.host, uuid4(), facts.bootId, policies, visit.start),
  );

  if (end.kind === 'done') {
    visit.noteNewBoot();
    for (const participant of visit.participants) {
      participant.update.record.rebootSharedWith = participant === lead ? undefined : wave;
    }
    return verify(visit);
  }
  if (end.kind === 'not-back') {
    visit.noteReboot({ kind: 'stayed-away' });
    visit.condition.detail = end.detail;
    return { kind: 'lost' };
  }

  // No reboot was asked for, so the timeline must show none.
  visit.spans.pop();
  visit.noteReboot({ kind: 'put-off' });
  if (end.kind === 'busy') {
    visit.warnings.push(end.detail);
  } else {
    askAgainWhenOpen(allowing);
  }
  // A wave that wanted only restarts was counting on the reboot, and does not come back.
  return restartServices(visit, facts);
}

/** Restarts stale services once for all participants, if any of them asks for that. */
export async function restartServices(visit: Visit, facts: HostFacts): Promise<Contact> {
  const asking = askingRestart(visit.participants, facts);
  if (asking.length === 0) return { kind: 'reachable' };
  const order = { job: uuid4(), groups: facts.restartable ?? [], policies: asking.map(({ request }) => request.terms) };
  visit.hasBegun = true;
  visit.queue.show('restarting', visit.waves);
  const end = await remoteJob.restartServices(visit.host, order, visit.start);
  if (end.kind === 'down') return lose(visit, end);
  if (end.kind === CALENDAR_CLOSED) {
    askAgainWhenOpen(asking);
  } else {
    visit.noteFacts(end.facts);
    visit.condition.restarted = end.restarted;
    visit.condition.restart = { wave: order.policies[0]?.wave ?? '', at: isoTime(Date.now()) };
  }
  return { kind: 'reachable' };
}

/** A host without such a hook passes. */
export async function runHooks(visit: Visit, kind: HookKind): Promise<HookEnd> {
  if (!visit.safeguards.hooks.includes(kind)) return { kind: 'passed' };
  visit.queue.show(kind, visit.waves);
  const changes = visit.participants.map(changesOfVisit);
  const fault = await remote.runHooks(visit.host, kind, visit.waves, visit.start, changes);
  return fault ? { kind: 'failed', detail: fault } : { kind: 'passed' };
}

/** Marks the host's own disk before it goes out of service, so that the next wave finds a visit that stopped half-way. */
export async function markUnfinished(visit: Visit, drains: boolean): Promise<Contact> {
  visit.hasBegun = true;
  const down = await remote.markUnfinished(visit.host, true, visit.start, drains);
  return down ? lose(visit, down) : { kind: 'reachable' };
}

/** Says whether the mark is gone. One that stays costs the next wave one needless visit and no more. */
export async function markFinished(visit: Visit): Promise<boolean> {
  return !(await remote.markUnfinished(visit.host, false, visit.start));
}
