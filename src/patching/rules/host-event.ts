// What was done to a host, as `hosts history` shows it.
import type { PackageChange } from '../../hosts/rules/patch.js';

/** `to` is null for a package that was removed. */
export type EventPackage = Pick<PackageChange, 'name' | 'from' | 'replaces'> & { to: string | null };

export interface HostEvent {
  at: string;
  /** `outside` is a change that a scan found and no wave made. */
  event: 'install' | 'rollback' | 'reboot' | 'restart' | 'failure' | 'clear' | 'outside';
  wave?: string;
  ticket?: string;
  requestedBy?: string;
  /** Who opened the gates before the host's turn. */
  approvedBy?: string[];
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
