// How far the stored feeds can be trusted.
import { isoTime } from '../../platform/rules/duration.js';
import type { FeedStatus } from '../rules/advisories.js';
import type { OsvSummary, Synced } from './store.js';

/** Both publishers change records of every supported release on most days. */
const SILENCE_MS = 7 * 86_400_000;

export const systemOf = (os: string): string => os.split(' ')[0] ?? '';

export function statusOf(synced: Synced | undefined): FeedStatus | undefined {
  if (!synced) return undefined;
  const { syncedAt, newest, sources, records } = synced;
  return { syncedAt: isoTime(syncedAt), newest: newest ? isoTime(newest) : undefined, sources, records };
}

/**
 * The releases for which a CVE's silence means that they do not have it. One whose support has ended drops out of each
 * record as that is rewritten, so for a long time it is still in those that nobody has touched.
 */
export function trackedReleases(osv: OsvSummary | undefined): string[] {
  const releases = Object.entries(osv?.releases ?? {});
  const newestOf = (system: string): number =>
    Math.max(...releases.filter(([os]) => systemOf(os) === system).map(([, { newest }]) => newest));
  return releases.flatMap(([os, { newest }]) => (newestOf(systemOf(os)) - newest <= SILENCE_MS ? [os] : [])).sort();
}
