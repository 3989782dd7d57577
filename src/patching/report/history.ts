// A host's history, for a terminal and for a spreadsheet.
import { table } from '../../platform/rules/table.js';
import { some } from '../../platform/rules/text.js';
import type { HostHistory } from '../rules/audit.js';
import type { EventPackage, HostEvent } from '../rules/host-event.js';
import { changeText, UNPROVEN_NAMES } from './phrases.js';
import { spreadsheet } from './spreadsheet.js';

const packageText = (change: EventPackage): string => changeText({ ...change, to: change.to ?? '(removed)' });

function whatOf({ packages = [], detail, override }: HostEvent): string {
  const texts = [
    detail?.replaceAll(/\s+/g, ' '),
    some(packages.map(packageText), { shown: 3 }),
    override && `override${override.by ? ` by ${override.by}` : ''}: ${override.reason}`,
  ];
  return texts.filter(Boolean).join('; ').replaceAll('.; ', '. ');
}

export function historyText({ host, events, unprovenNames, recordedSince, readAt, warnings }: HostHistory): string {
  const rows = events.map((it) =>
    [it.at, it.event, it.wave, it.ticket, it.requestedBy, it.approvedBy?.join(', '), whatOf(it)].map(
      // A line break in a name could pass for another event.
      (cell = '') => cell.replaceAll(/[\n\t]/g, ' '),
    ),
  );
  const header = ['WHEN', 'EVENT', 'WAVE', 'TICKET', 'REQUESTED BY', 'APPROVED BY', 'WHAT'];
  return [
    rows.length > 0 ? table([header, ...rows]) : `Nothing is on record for ${host} in that period.`,
    ...(unprovenNames.length > 0 ? [UNPROVEN_NAMES] : []),
    ...(recordedSince ? [`The records reach back to ${recordedSince.slice(0, 10)}.`] : []),
    readAt
      ? `Changes that no wave made are known up to ${readAt}, when it was last read.`
      : 'No scan has listed its packages, so changes that no wave made are not known.',
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n');
}

const COLUMNS = [
  ...['host', 'at', 'event', 'wave', 'ticket', 'requested_by', 'approved_by', 'packages', 'detail'],
  ...['override_by', 'override_reason', 'unproven_names'],
];

/** A row for each event. */
export function historyCsv({ host, events, unprovenNames }: HostHistory): string {
  const rows = events.map(({ requestedBy, approvedBy = [], packages, override, ...event }) => ({
    ...event,
    host,
    requested_by: requestedBy,
    approved_by: approvedBy.join(', '),
    packages: packages?.map(packageText).join(', '),
    override_by: override?.by,
    override_reason: override?.reason,
    unproven_names: unprovenNames
      .filter((name) => [requestedBy, ...approvedBy, override?.by].includes(name))
      .join(', '),
  }));
  return spreadsheet(COLUMNS, rows);
}
