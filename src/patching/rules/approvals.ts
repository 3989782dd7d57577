// Four eyes: which hosts a wave must leave alone, and whose approval of its plan ends that.
import { isoTime } from '../../platform/rules/duration.js';
import { append, unique } from '../../platform/rules/lists.js';
import { counted } from '../../platform/rules/text.js';
import type { WaveRequest } from './attempts.js';
import { hasWork, type Rollout, type WaveHost } from './rollout.js';
import type { Person } from './signed.js';

/** A frozen plan, as far as a later retry needs it to tell whether it is the same. */
export interface PlanDigests {
  digest: string;
  /** Of the wave's rules alone. */
  rulesDigest: string;
}

export interface Approver extends Pick<Person, 'id' | 'name'> {
  at: string;
}

/** Enough members of a group have approved the plan in `pages`. */
export interface Grant extends PlanDigests {
  group: string;
  approvers: Approver[];
  pages: string[];
}

/** A wave has this once it has met a guarded host, or if the console started it. Histories hold it. */
export interface FourEyes extends PlanDigests {
  /** Of this attempt's plan, each with the groups that it counts for. */
  approvals: (Approver & { groups: string[] })[];
  /** With those that a retry has brought along. None is ever taken back. */
  grants: Grant[];
  /** The groups that have been notified. */
  asked: string[];
}

/** The hosts that one group guards: for each host of the plan, in its order, 1 or 0. */
export interface Guard {
  group: string;
  marks: string;
}

export interface GroupApproval {
  group: string;
  /** How many of its members it takes, those in `approvedBy` included. */
  needed: number;
  approvedBy: string[];
  /** The same people, with their IDs and times. */
  approvers: Approver[];
  granted: boolean;
  /** Set where a retry has kept the approval of an earlier attempt: the digest that was approved. */
  keptFrom?: string;
}

/** What a wave shows of it. */
export interface PlanApproval {
  chain: string;
  digest: string;
  groups: GroupApproval[];
  /** The proven requesters, who cannot approve. */
  requesterIds: string[];
}

const isGranted = ({ fourEyes }: Rollout, group: string): boolean =>
  fourEyes?.grants.some((grant) => grant.group === group) === true;

/** The wave may neither claim anything on the host nor have it visited. */
export const isHeld = (state: Rollout, { guards }: WaveHost): boolean =>
  guards?.some((group) => !isGranted(state, group)) === true;

/** Also a host that has just been approved, and has yet to be claimed. */
export const isKeptFromVisits = (state: Rollout, host: WaveHost): boolean =>
  state.fourEyes !== undefined && (isHeld(state, host) || host.progress.targets.includes('unclaimed'));

/** By group, the keys of the hosts that have work and wait for it. */
export function heldHosts(state: Rollout): Map<string, string[]> {
  const held = new Map<string, string[]>();
  for (const host of state.fourEyes ? state.hosts : []) {
    if (!hasWork(host)) continue;
    for (const group of host.guards ?? []) if (!isGranted(state, group)) append(held, group, host.key);
  }
  return held;
}

/** The ring in hand cannot end without an approval. */
export function awaitsPlanApproval(state: Rollout): boolean {
  if (!state.fourEyes || state.step === 'plan') return false;
  return state.hosts.some((host) => host.ring === state.ring && hasWork(host) && isHeld(state, host));
}

export function applyGuards({ hosts }: Rollout, guards: readonly Guard[]): void {
  for (const [place, host] of hosts.entries()) {
    const groups = guards.filter(({ marks }) => marks[place] === '1').map(({ group }) => group);
    host.guards = groups.length > 0 ? groups : undefined;
  }
}

/** Behind a retry stand two people: whoever brought the plan, and whoever asked to go on with it. */
function requesterIdsOf(request: WaveRequest | undefined): (string | undefined)[] {
  if (!request?.retry) return [request?.requesterId];
  return [request.earlier.findLast(({ retry }) => !retry)?.requesterId, request.requesterId];
}

/** An unproven requester may be one of those who approve, so only two of them make sure of a second person. */
const membersNeeded = ({ rules }: Rollout): number => (requesterIdsOf(rules.request).includes(undefined) ? 2 : 1);

function approversOf({ approvals }: FourEyes, group: string): Approver[] {
  return approvals.filter(({ groups }) => groups.includes(group)).map(({ id, name, at }) => ({ id, name, at }));
}

/** Undefined for a wave that needs none, and until its plan is frozen and its requester known. */
export function planApprovalOf(state: Rollout): PlanApproval | undefined {
  const { fourEyes, chain, rules } = state;
  if (!fourEyes || state.step === 'plan') return undefined;
  const shown = (group: string, approvers: Approver[], needed: number, granted: boolean): GroupApproval => {
    return { group, needed, approvedBy: approvers.map(({ name }) => name), approvers, granted };
  };
  const groups = [
    ...fourEyes.grants.map(({ group, approvers, digest, pages }) => ({
      ...shown(group, approvers, approvers.length, true),
      keptFrom: pages[0] === state.planPages[0] ? undefined : digest,
    })),
    ...[...heldHosts(state).keys()].map((it) => shown(it, approversOf(fourEyes, it), membersNeeded(state), false)),
  ];
  const requesterIds = unique(requesterIdsOf(rules.request).filter((id) => id !== undefined));
  return groups.length > 0 ? { chain, digest: fourEyes.digest, groups, requesterIds } : undefined;
}

export const hasApproved = (approval: PlanApproval | undefined, { id }: Person): boolean =>
  approval?.groups.some(({ approvers }) => approvers.some((it) => it.id === id)) === true;

function groupsOpenTo(approval: PlanApproval | undefined, { id, groups }: Person): string[] {
  return (approval?.groups ?? [])
    .filter((it) => !it.granted && groups.includes(it.group) && !it.approvers.some((other) => other.id === id))
    .map(({ group }) => group);
}

/** A sentence, or undefined if this person's approval would count. */
export function whyNotApprover(approval: PlanApproval | undefined, person: Person): string | undefined {
  const open = (approval?.groups ?? []).filter(({ granted }) => !granted).map(({ group }) => group);
  if (!approval || open.length === 0) return 'Its plan waits for no approval.';
  if (approval.requesterIds.includes(person.id)) return `${person.name} asked for it, so someone else must approve.`;
  if (groupsOpenTo(approval, person).length > 0) return undefined;
  if (hasApproved(approval, person)) return `${person.name} has approved it already, and it takes another person.`;
  return `${person.name} is not in ${open.join(' or ')}.`;
}

/** For a person whom `whyNotApprover` has nothing against. Gives the groups that it counts for. */
export function addApproval(state: Rollout, fourEyes: FourEyes, person: Person, now: number): string[] {
  const groups = groupsOpenTo(planApprovalOf(state), person);
  fourEyes.approvals.push({ id: person.id, name: person.name, at: isoTime(now), groups });
  const { digest, rulesDigest } = fourEyes;
  for (const group of groups) {
    const approvers = approversOf(fourEyes, group);
    if (approvers.length < membersNeeded(state)) continue;
    fourEyes.grants.push({ group, approvers, digest, rulesDigest, pages: state.planPages });
  }
  return groups;
}

/** As in "2 members of change-board". */
export function missingText({ group, needed, approvedBy }: GroupApproval): string {
  if (approvedBy.length > 0) return `one more member of ${group} (besides ${approvedBy.join(', ')})`;
  return needed === 1 ? `a member of ${group} other than its requester` : `${counted(needed, 'member')} of ${group}`;
}

export const ONLY_RING_GATES = 'A plain approval opens only ring gates. The plan is approved in the console.';
