// What the text, the CSV and the page say alike.
import type { PackageChange } from '../../hosts/rules/patch.js';
import { counted, some } from '../../platform/rules/text.js';
import type { OldKernel } from '../rules/reboot.js';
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

export const UNPROVEN_NAMES = 'These names are only what their senders gave. Nothing has proven them.';
