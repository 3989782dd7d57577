// What clients ask of the records about waves and hosts.
import { defineQuestion } from '../../records/rules/questions.js';
import type { HostEvent } from './host-event.js';
import type { LedgerPage } from './ledger-page.js';
import type { Snapshot, WaveHeadline } from './snapshot.js';
import type { Undone } from './undone.js';

export interface HostHistory {
  host: string;
  /** Newest first. */
  events: HostEvent[];
  /** The names in it that are only what their sender gave. */
  unprovenNames: string[];
  /** Set if the period begins before the records do. */
  recordedSince?: string;
  /** Changes that no wave made are known up to then. Unset if no scan has listed its packages. */
  readAt?: string;
  /** What the records may lack. */
  warnings: string[];
}

/** The latest attempt of a wave, as the records have it. */
export interface RecordedWave {
  snapshot: Snapshot;
  pages: LedgerPage[];
  rolledBack: Undone[];
}

export interface WaveList {
  /** Newest first. */
  waves: WaveHeadline[];
  /** What it may lack, such as the waves on record if those could not be read. */
  warnings?: string[];
}

/** `since` is in milliseconds from the epoch. */
export const hostHistoryQuestion = defineQuestion<{ host: string; since: number }, HostHistory>('host-history');
/** The latest attempt of each wave that was running at some time since then. */
export const waveListQuestion = defineQuestion<{ since: number }, WaveList>('wave-list');
export const waveQuestion = defineQuestion<{ wave: string }, RecordedWave | null>('wave');
/** The rollbacks on record that have undone a wave's latest attempt. */
export const undoneQuestion = defineQuestion<{ wave: string; startedAt: string }, Undone[]>('undone');
