// What clients ask about advisories, and what they get.
import { defineQuestion } from '../../records/rules/questions.js';
import type { FleetQuestion } from './fleet.js';

/** What is on record of one feed. */
export interface FeedStatus {
  syncedAt: string;
  /** When the publisher last changed it. A copy can be much older than its sync. */
  newest?: string;
  /** Without logins and query strings. */
  sources: string[];
  records: number;
}

/** A record can gain a package, a release or a fix at any time. */
const OLD_FEED_MS = 7 * 86_400_000;

export const isOldFeed = ({ newest, syncedAt }: FeedStatus, now: number): boolean =>
  now - Date.parse(newest ?? syncedAt) > OLD_FEED_MS;

export interface SyncOptions {
  /** Take a feed that has lost over half its records, which is otherwise held to be a broken copy. */
  allowShrink?: boolean;
}

export interface FeedSync {
  /** Why this sync changed nothing. */
  error?: string;
  /** What is in use now: after an error, the last good data. Unset if there has never been any. */
  data?: FeedStatus;
}

export interface SyncReport {
  ok: boolean;
  osv: FeedSync & {
    /** Those for which CVEs can be judged. */
    releases: string[];
    /** JSON files that are no CVE or advisory of Debian or Ubuntu. */
    skipped: number;
    /** The first 100 records with a release, package or version that cannot be read. They clear no host. */
    garbled: string[];
  };
  kev: FeedSync;
}

/** From the most urgent. */
export const EXPOSURE_STATES = [
  'fix-available',
  'no-fix',
  'needs-reboot',
  'needs-restart',
  'unknown',
  'fixed',
  'not-affected',
] as const;
export type ExposureState = (typeof EXPOSURE_STATES)[number];

export const isClear = (state: ExposureState): boolean => state === 'fixed' || state === 'not-affected';

export interface ExposedPackage {
  name: string;
  /** What the host has. For a kernel that is not fixed, what it runs. */
  version: string;
  source?: string;
  /** The version of the source that has the fix. */
  fixedIn?: string;
  /** The update that the host is offered, if that has the fix. */
  to?: string;
}

export interface Exposure {
  state: ExposureState;
  packages?: ExposedPackage[];
  /** The cause, and the next step. */
  detail?: string;
}

export interface ExposedHost extends Exposure {
  host: string;
  /** Unset if it has never been scanned. */
  scannedAt?: string;
}

export interface ExposureReport {
  id: string;
  /** It, or one of its CVEs, is on CISA's list. False too if that list was never synced: see `feeds`. */
  exploited: boolean;
  cves: string[];
  feeds: { osv?: FeedStatus; kev?: FeedStatus };
  hosts: ExposedHost[];
  /** For the hosts that a wave can help. It is a wave file's content, and an input for `planWave` and `startWave`. */
  wave?: { name: string; hosts: string[]; patches: string[]; reboot?: 'if-needed'; restart?: 'services' };
}

export const exposedQuestion = defineQuestion<FleetQuestion & { id: string }, ExposureReport>('exposed');
