// What the text, the CSV and the page say alike.
import type { PackageChange } from '../../hosts/rules/patch.js';
import { counted, some } from '../../platform/rules/text.js';
import { type GroupApproval, missingText } from '../rules/approvals.js';
import { type Naming, requesterOf } from '../rules/attempts.js';
import type { OldKernel } from '../rules/reboot.js';
import type { WaveHeadline } from '../rules/snapshot.js';
import type { HostReport } from './documents.js';

/** The new version, with what it replaces and why it is held. */
export function versionText({ to, replaces = [], held }: PackageChange): string {
  const notes = [replaces.length > 0 && `replaces ${replaces.join(' ')}`, held && `kept back: ${held}`].filter(Boolean);
  return notes.length > 0 ? `${to} (${notes.join('; ')})` : to;
}

export const changeText = (change: PackageChange): string =>
  `${change.name} ${change.from ?? '(new)'} -> ${versionText(change)}`;

export const oldKernelText = ({ running, installed }: OldKernel): string =>
  `It came back from its reboot on kernel ${running}, although ${installed} is installed, and is not rebooted for that again. ` +
  'Make its boot loader start the new kernel, reboot it, and retry the wave.';

export const staleServicesText = (names: readonly string[]): string =>
  `${some(names, { shown: 20 })} still ${names.length === 1 ? 'runs' : 'run'} code that an update has replaced. ` +
  'Restart each with "systemctl restart NAME", or reboot the host.';

export const restartedText = (names: readonly string[]): string => `Restarted ${some(names, { shown: 20 })}.`;

/** What is amiss with a host, and the next step. */
export function stateDetail({ detail, oldKernel, staleServices }: Partial<HostReport>): string | undefined {
  const texts = [detail, oldKernel && oldKernelText(oldKernel), staleServices && staleServicesText(staleServices)];
  return texts.filter(Boolean).join(' ') || undefined;
}

export const newerUpdatesText = (count: number): string =>
  `${counted(count, 'newer update')} came out after the plan. A new wave installs ${count === 1 ? 'it' : 'them'}.`;

/** Rewrites the ISO times in a sentence of ours for people. */
export const withClockTimes = (text: string): string =>
  text.replace(/(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(?::00|(:\d\d))\.\d{3}Z/g, '$1 $2$3 UTC');

const NONE_PROVEN = 'These names are only what their senders gave. Nothing has proven them.';
const SOME_PROVEN = 'A sign-in has proven these names, except those marked as unproven, which their senders only gave.';
const ALL_PROVEN = 'A sign-in has proven these names.';

/** For below the names of a record. */
export function proofText(hasProven: boolean, hasUnproven: boolean): string | undefined {
  if (hasProven) return hasUnproven ? SOME_PROVEN : ALL_PROVEN;
  return hasUnproven ? NONE_PROVEN : undefined;
}

export const proofTextOf = ({ provenNames = [], unprovenNames = [] }: WaveHeadline): string | undefined =>
  proofText(provenNames.length > 0, unprovenNames.length > 0);

/** It is the unproven name that gets a mark, since a sender could write any mark into its own. */
export const markedName = ({ by, proven }: Naming): string | undefined => (by && !proven ? `${by} (unproven)` : by);

/** Where no name is proven, one sentence says so for all. */
export const nameIn = ({ provenNames }: WaveHeadline, naming: Naming): string | undefined =>
  provenNames ? markedName(naming) : naming.by;

export const requesterIn = ({ attempts = [], requestedBy }: WaveHeadline): Naming => ({
  ...requesterOf(attempts.findLast(({ retry }) => !retry) ?? attempts.at(-1)),
  by: requestedBy,
});

export function approvalText(approval: GroupApproval): string {
  const { group, approvedBy, granted, keptFrom } = approval;
  if (!granted) return `Not approved: it takes ${missingText(approval)}`;
  const kept = keptFrom ? `, in an earlier attempt whose plan was ${keptFrom}` : '';
  return `Approved for ${group} by ${approvedBy.join(' and ')}${kept}`;
}

/** For a host's history. */
export const lastReadText = (readAt: string | undefined): string =>
  readAt
    ? `Changes that no wave made are known up to ${readAt}, when it was last read.`
    : 'No scan has listed its packages, so changes that no wave made are not known.';

/** A wave that is still open has not stopped yet, and its wait says why it is about to. */
export const stoppedLines = ({ reason, finishedAt }: Pick<WaveHeadline, 'reason' | 'finishedAt'>): string[] =>
  reason && finishedAt ? [`It stopped, since ${reason.replace(/\.$/, '')}.`] : [];
