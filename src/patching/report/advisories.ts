// The texts of `advisories sync` and `hosts exposed`.
import { counted } from '../../platform/rules/text.js';
import type { FeedStatus, FeedSync, SyncReport } from '../rules/advisories.js';

const day = (time: string): string => time.slice(0, 10);

function statusText({ records, syncedAt, newest }: FeedStatus, noun: string): string {
  return `${counted(records, noun)}${newest ? `, the latest of ${day(newest)}` : ''}, synced at ${syncedAt}`;
}

function feedText(title: string, noun: string, { error, data }: FeedSync): string {
  if (error === undefined && data) return `${title}: ${statusText(data, noun)}, from ${data.sources.join(' and ')}.`;
  const kept = data ? `The last good data stays: ${statusText(data, noun)}.` : 'There is no earlier data.';
  return `${title} was not synced: ${error}\n  ${kept}`;
}

export function syncText({ osv, kev }: SyncReport): string {
  const lines = [
    feedText('OSV', 'record', osv),
    osv.data && `  CVEs can be judged on: ${osv.releases.join(', ') || 'no release, since it has only advisories'}.`,
    osv.skipped > 0 && `  Skipped, as no CVE or advisory of Debian or Ubuntu: ${counted(osv.skipped, 'file')}.`,
    feedText("CISA's list", 'exploited CVE', kev),
  ];
  return lines.filter(Boolean).join('\n');
}
