// What the worker can ask of a host, whatever its system.
import type { Author, InstallItem, PatchRequest } from '../rules/facts.js';
import type { RestartGroup } from '../rules/services.js';
import type { Exchange } from '../transport.js';
import type { CommandPatch } from '../types.js';

/** A probe's items have no author. `command` is set for a command patch. */
export type Item = PatchRequest & Partial<InstallItem> & { command?: CommandPatch };

/** What a probe or an install is about. */
export interface Request {
  items: readonly Item[];
  /** The config's key of that name. */
  securitySources?: readonly string[];
}

/** The members that every journal entry of a job has. */
export interface Stamp {
  job: string;
  host: string;
  installation: string;
}

/** Work that runs detached, and that a second call rejoins. */
export interface Job {
  stamp: Stamp;
  folder: string;
}

export type Operation =
  | { name: 'facts' | 'activity' | 'clear' | 'journal' | 'contents' }
  | ({ name: 'probe' | 'scan' } & Request)
  | ({ name: 'install' } & Job & Request)
  | ({ name: 'download' } & Job & Request)
  | ({ name: 'restart'; groups: readonly RestartGroup[]; waves: readonly Author[] } & Job)
  | { name: 'reboot'; stamp: Stamp; bootId: string; waves: readonly Author[]; requester: string }
  | { name: 'unfinished'; unfinished: boolean; drained: boolean }
  | { name: 'test'; command: string; timeoutMs: number }
  | { name: 'run'; command: string; env: Readonly<Record<string, string>>; timeoutMs: number };

export interface Waits {
  managerSeconds: number;
  rebootSeconds: number;
}

/** Puts an operation into the words of one kind of host. All kinds answer in the records that answer.ts reads. */
export type System = (operation: Operation, waits: Waits) => Exchange;

export const wholeSeconds = (ms: number): number => Math.ceil(ms / 1000);
