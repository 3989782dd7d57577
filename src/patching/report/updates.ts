// `hosts updates` and `hosts scan`, as text and as a spreadsheet.
import { cached, compare } from '../../platform/rules/lists.js';
import { table } from '../../platform/rules/table.js';
import { counted, some } from '../../platform/rules/text.js';
import { type FeedStatus, isOldFeed } from '../rules/advisories.js';
import { byUrgency, type FleetUpdates, type HostUpdate, lacksFeed, needsOsv } from '../rules/fleet.js';
import { spreadsheet } from './spreadsheet.js';
import { ageOf } from './words.js';

type Host = FleetUpdates['hosts'][number];

/** For each table. A single host's updates are all shown. */
const MOST_ROWS = 100;

function riskText({ exploited, severity, security }: HostUpdate): string {
  return [exploited && 'EXPLOITED', severity ?? (security && 'security')].filter(Boolean).join(', ') || '-';
}

function summaryOf({ hosts }: FleetUpdates): string {
  const count = (fits: (host: Host) => boolean): number => hosts.filter(fits).length;
  const states = (['behind', 'unknown', 'current'] as const).map((it) => `${count(({ state }) => state === it)} ${it}`);
  const risks = [
    [count(({ updates }) => updates.some((it) => it.exploited)), 'Lacking the fix for an exploited CVE'],
    [count(({ updates }) => updates.some((it) => it.security)), 'Lacking a security update'],
    [count(({ reboot }) => reboot === 'owed'), 'Owing a reboot'],
  ] as const;
  const more = risks.filter(([number]) => number > 0).map(([number, what]) => ` ${what}: ${number}.`);
  return `${counted(hosts.length, 'host')}: ${states.join(', ')}.${more.join('')}`;
}

function limited(header: string[], rows: string[][], total: number, noun: string): string {
  const rest =
    total > rows.length ? `\nand ${counted(total - rows.length, `more ${noun}`)}; --csv and --json have all` : '';
  return rows.length > 0 ? table([header, ...rows]) + rest : '';
}

/** One row for each version that is waiting, as it is on the host where it matters most. */
function updatesTable({ hosts, at }: FleetUpdates): string {
  const groups = new Map<string, { worst: HostUpdate; since: string; hosts: string[] }>();
  for (const { host, updates } of hosts) {
    for (const update of updates) {
      const key = `${update.name} ${update.to} ${update.held} ${update.excluded}`;
      const group = cached(groups, key, () => ({ worst: update, since: update.firstSeen, hosts: [] }));
      if (byUrgency(update, group.worst) < 0) group.worst = update;
      if (update.firstSeen < group.since) group.since = update.firstSeen;
      group.hosts.push(host);
    }
  }
  const sorted = [...groups.values()]
    .map((group) => ({ update: { ...group.worst, firstSeen: group.since }, hosts: group.hosts }))
    .sort((a, b) => byUrgency(a.update, b.update) || compare(a.update.name, b.update.name));
  const rows = sorted.slice(0, hosts.length > 1 ? MOST_ROWS : undefined).map(({ update, hosts: names }) => {
    const { name, to, cves, advisories, firstSeen, held, excluded } = update;
    const why = excluded === undefined ? held && `kept back: ${held}` : `excluded: ${excluded}`;
    const fixes = some([...advisories, ...cves], { shown: 2 }) || '-';
    return [
      name,
      to,
      riskText(update),
      ageOf(firstSeen, at),
      fixes,
      some(names, { shown: 3 }) + (why ? ` (${why})` : ''),
    ];
  });
  return limited(['UPDATE', 'TO', 'RISK', 'WAITING', 'FIXES', 'HOSTS'], rows, sorted.length, 'update');
}

function hostsTable({ hosts, at }: FleetUpdates): string {
  const row = ({ host, state, scannedAt, updates, reboot, staleServices, detail }: Host): string[] => {
    const security = updates.filter((it) => it.security).length;
    const stale = staleServices.length > 0 ? `Runs old code: ${some(staleServices, { shown: 3 })}.` : undefined;
    const pending = updates.length > 0 || state !== 'unknown' ? `${updates.length} (${security} security)` : '-';
    const notes = [detail, stale].filter(Boolean).join(' ');
    return [host, state, scannedAt ? `${ageOf(scannedAt, at)} ago` : 'never', pending, reboot, notes];
  };
  // Unknown hosts come after all that are behind, and must not be the ones that a long list loses.
  const unknown = new Set(hosts.filter(({ state }) => state === 'unknown').slice(0, MOST_ROWS));
  const rows = hosts.filter((host, place) => place < MOST_ROWS || unknown.has(host)).map(row);
  return limited(['HOST', 'STATE', 'SCANNED', 'UPDATES', 'REBOOT', 'NOTES'], rows, hosts.length, 'host');
}

function feedsText(fleet: FleetUpdates): string {
  const { feeds, hosts, at } = fleet;
  const { osv, kev } = feeds;
  const behind = hosts.filter(({ updates }) => updates.length > 0);
  const isOld = (feed: FeedStatus | undefined): boolean => feed !== undefined && isOldFeed(feed, Date.parse(at));
  const age = (feed: FeedStatus): string =>
    `synced ${ageOf(feed.syncedAt, at)} ago${feed.newest && isOld(feed) ? `, with data that is ${ageOf(feed.newest, at)} old` : ''}.`;
  const lines = [
    osv ? `CVEs of Debian and Ubuntu: ${age(osv)}` : needsOsv(fleet) && 'CVEs of Debian and Ubuntu: never synced.',
    kev ? `Exploited CVEs: ${age(kev)}` : 'Exploited CVEs: never synced.',
    lacksFeed(fleet)
      ? 'Run "wavelock advisories sync".'
      : [osv, kev].some(isOld) && 'Run "wavelock advisories sync", from a fresh copy.',
  ];
  return behind.length > 0 ? lines.filter(Boolean).join(' ') : '';
}

export const updatesSummary = (fleet: FleetUpdates): string =>
  [summaryOf(fleet), feedsText(fleet)].filter(Boolean).join('\n');

export const updatesText = (fleet: FleetUpdates): string =>
  [updatesTable(fleet), hostsTable(fleet), updatesSummary(fleet)].filter(Boolean).join('\n\n');

const COLUMNS = [
  ...['host', 'state', 'scanned_at', 'os', 'reboot', 'stale_services', 'name', 'from', 'to', 'security'],
  ...['exploited', 'severity', 'first_seen', 'held', 'excluded', 'advisories', 'cves', 'detail'],
];

/** A row for each update of each host, the most urgent first, and then one for each host without any. */
export function updatesCsv({ hosts }: FleetUpdates): string {
  // Spreading the host and the update into each of a large fleet's rows is several times slower.
  const row = (host: Host, update?: HostUpdate): object => ({
    host: host.host,
    state: host.state,
    scanned_at: host.scannedAt,
    os: host.os,
    reboot: host.reboot,
    stale_services: host.staleServices.join(', '),
    name: update?.name,
    from: update?.from,
    to: update?.to,
    security: update?.security,
    exploited: update?.exploited,
    severity: update?.severity,
    first_seen: update?.firstSeen,
    held: update?.held,
    excluded: update?.excluded,
    advisories: update?.advisories.join(', '),
    cves: update?.cves.join(', '),
    detail: host.detail,
  });
  const pending = hosts.flatMap((host) => host.updates.map((update) => ({ host, update })));
  return spreadsheet(COLUMNS, [
    ...pending.sort((a, b) => byUrgency(a.update, b.update)).map(({ host, update }) => row(host, update)),
    ...hosts.filter(({ updates }) => updates.length === 0).map((host) => row(host)),
  ]);
}
