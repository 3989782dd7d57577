// What was done to a host, as `hosts history` shows it.
import type { PackageChange } from '../../hosts/rules/patch.js';
import { unique } from '../../platform/rules/lists.js';

/** `to` is null for a package that was removed. */
export type EventPackage = Pick<PackageChange, 'name' | 'from' | 'replaces'> & { to: string | null };

export interface HostEvent {
  at: string;
  /** `outside` is a change that a scan found and no wave made. */
  event: 'install' | 'rollback' | 'reboot' | 'restart' | 'failure' | 'clear' | 'outside';
  wave?: string;
  ticket?: string;
  requestedBy?: string;
  /** Who approved the plan, and who opened the gates before the host's turn. */
  approvedBy?: string[];
  /** Those of them who approved the plan. */
  planApprovedBy?: string[];
  /** The names in this event that a sign-in has proven, wherever they stand in it. */
  provenNames?: string[];
  /** The wave ignored windows or freezes. */
  override?: { by?: string; reason?: string };
  packages?: EventPackage[];
  detail?: string;
}

export interface KeyedEvent extends HostEvent {
  host: string;
  /** The same whenever this event of this host is written, so that it is stored once. */
  id: string;
}

export function unprovenIn({ requestedBy, approvedBy = [], override, provenNames = [] }: HostEvent): string[] {
  const names = [requestedBy, ...approvedBy, override?.by].filter((name) => name !== undefined);
  return unique(names).filter((name) => !provenNames.includes(name));
}
