import type { HostReport, TargetReport, WaveReport } from './documents.js';
import { excludedText } from './exclusions.js';
import { changeText, stateDetail } from './phrases.js';
import { spreadsheet } from './spreadsheet.js';

const COLUMNS = [
  ...['wave', 'ticket', 'host', 'ring', 'patch', 'outcome', 'by', 'detail', 'packages'],
  ...['reboot', 'healthy', 'drained', 'host_detail'],
  ...['held', 'newer_updates', 'stale_services', 'plan_digest', 'plan_edited', 'restarted', 'excluded'],
  ...['rollback_of', 'requested_by', 'attempts'],
];

/** A row for each target, and one for each host without targets, as in a wave that only reboots. */
export function renderCsv(report: WaveReport): string {
  const { wave, ticket, plan, rollbackOf, requestedBy, attempts, targets, hosts } = report;
  const row = (target: Partial<TargetReport>, host: Partial<HostReport> = {}): object => ({
    ...host,
    ...target,
    wave,
    ticket,
    detail: target.detail,
    packages: target.packages?.map(changeText).join(', '),
    host_detail: [stateDetail(host), ...(host.warnings ?? [])].filter(Boolean).join(' '),
    held: target.held?.map(changeText).join(', '),
    excluded: target.excluded?.map(excludedText).join(', '),
    newer_updates: target.newerUpdates,
    stale_services: host.staleServices?.join(', '),
    restarted: host.restarted?.join(', '),
    rollback_of: rollbackOf,
    requested_by: requestedBy,
    attempts: attempts?.length,
    plan_digest: plan?.digest,
    plan_edited: plan?.edited,
  });
  const byName = new Map(hosts.map((host) => [host.host, host]));
  const targeted = new Set(targets.map(({ host }) => host));
  const rows = [
    ...targets.map((target) => row(target, byName.get(target.host))),
    ...hosts.filter(({ host }) => !targeted.has(host)).map((host) => row({}, host)),
  ];
  return spreadsheet(COLUMNS, rows);
}
