// A large wave's targets and hosts as its own state has them. Reading its whole ledger would take seconds.
import type { Rollout } from './rollout.js';
import type { Progress } from './snapshot.js';
import { encodeRollout, type StoredRollout } from './stored-rollout.js';

/** About 500 hosts with short package lists, or 200 with long ones. */
const MAX_QUICK_PAGES = 8;

export interface Outline {
  progress: Progress;
  state: StoredRollout;
}

export const isLarge = ({ planPages, pages }: Pick<Rollout, 'planPages' | 'pages'>): boolean =>
  planPages.length + pages.length > MAX_QUICK_PAGES;

export const outlineOf = (state: Rollout, progress: Progress): Outline => ({
  progress,
  state: encodeRollout({ ...state, openRequests: new Map(), recent: [], pages: [], planPages: [] }),
});
