// The texts of `advisories sync` and `hosts exposed`.
import prettyMs from 'pretty-ms';
import { stringify } from 'yaml';
import { groupBy } from '../../platform/rules/lists.js';
import { table } from '../../platform/rules/table.js';
import { counted, some } from '../../platform/rules/text.js';
import {
  type ExposedHost,
  type ExposureReport,
  type FeedStatus,
  type FeedSync,
  isOldFeed,
  type SyncReport,
} from '../rules/advisories.js';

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
    osv.garbled.length > 0 && `  Only in part readable, so they clear no host: ${some(osv.garbled)}.`,
    feedText("CISA's list", 'exploited CVE', kev),
  ];
  return lines.filter(Boolean).join('\n');
}

const ago = (time: string, now: number): string =>
  `${prettyMs(Math.max(1000, now - Date.parse(time)), { compact: true })} ago`;

/** A sync of an old copy is new, and its data is not. */
function feedAges({ feeds: { osv, kev } }: ExposureReport, now: number): string {
  const age = (feed?: FeedStatus): string =>
    feed
      ? `synced ${ago(feed.syncedAt, now)}${feed.newest ? `, last changed on ${day(feed.newest)}` : ''}`
      : 'never synced';
  const isOld = [osv, kev].some((feed) => feed && isOldFeed(feed, now));
  const warning = isOld ? ' Warning: that is over a week ago. Run "wavelock advisories sync", from a fresh copy.' : '';
  return `OSV: ${age(osv)}. CISA's list: ${age(kev)}.${warning}`;
}

/** Hosts with the same answer share a row, with the age of the oldest scan. */
function rowFor(hosts: [ExposedHost, ...ExposedHost[]], now: number): string[] {
  const [{ state, packages = [], detail }] = hosts;
  const [oldest] = hosts.flatMap(({ scannedAt }) => scannedAt ?? []).sort();
  const versions = packages.map(({ name, version, to }) => [name, version, to && `-> ${to}`].filter(Boolean).join(' '));
  const details = [some(versions, { shown: 3 }), detail].filter(Boolean).join('. ');
  const names = hosts.map(({ host }) => host);
  return [state, some(names, { shown: 3 }), oldest ? ago(oldest, now) : 'never', details];
}

export function exposedText(report: ExposureReport, now: number): string {
  const { id, exploited, cves, hosts, wave } = report;
  const counts = [...groupBy(hosts, ({ state }) => state)].map(([state, alike]) => `${alike.length} ${state}`);
  const alike = groupBy(hosts, ({ state, packages, detail }) => JSON.stringify([state, packages, detail]));
  const rows = [...alike.values()].map((group) => rowFor(group, now));
  const fixes = cves.length > 0 && cves[0] !== id ? ` (${some(cves, { shown: 3 })})` : '';
  const parts = [
    `${id}${fixes}${exploited ? ', known to be exploited' : ''}: ${counts.join(', ')}.\n${feedAges(report, now)}`,
    table([['STATE', 'HOSTS', 'SCANNED', 'DETAILS'], ...rows]),
    wave &&
      `This wave would fix ${counted(wave.hosts.length, 'host')}. Save it, and run "wavelock wave plan FILE":\n\n` +
        stringify(wave, { collectionStyle: 'block' }).trimEnd(),
  ];
  return parts.filter(Boolean).join('\n\n');
}
