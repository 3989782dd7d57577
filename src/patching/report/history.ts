// A host's history, for a terminal and for a spreadsheet.
import { table } from '../../platform/rules/table.js';
import { some } from '../../platform/rules/text.js';
import type { HostHistory } from '../rules/audit.js';
import { type EventPackage, type HostEvent, unprovenIn } from '../rules/host-event.js';
import { changeText, lastReadText, markedName, proofText } from './phrases.js';
import { spreadsheet } from './spreadsheet.js';

const packageText = (change: EventPackage): string => changeText({ ...change, to: change.to ?? '(removed)' });

function whatOf(
  { packages = [], detail, override, planApprovedBy }: HostEvent,
  shown: (name: string) => string | undefined,
): string {
  const texts = [
    detail?.replaceAll(/\s+/g, ' '),
    some(packages.map(packageText), { shown: 3 }),
    planApprovedBy && `plan approved by ${planApprovedBy.join(', ')}`,
    override && `override${override.by ? ` by ${shown(override.by)}` : ''}: ${override.reason}`,
  ];
  return texts.filter(Boolean).join('; ').replaceAll('.; ', '. ');
}

export function historyText({ host, events, unprovenNames, recordedSince, readAt, warnings }: HostHistory): string {
  const hasProven = events.some(({ provenNames }) => provenNames);
  const proof = proofText(hasProven, unprovenNames.length > 0);
  const rows = events.map((it) => {
    const shown = (by?: string): string | undefined =>
      hasProven ? markedName({ by, proven: it.provenNames?.includes(by ?? '') }) : by;
    const names = [shown(it.requestedBy), it.approvedBy?.map(shown).join(', ')];
    return [it.at, it.event, it.wave, it.ticket, ...names, whatOf(it, shown)].map(
      // A line break in a name could pass for another event.
      (cell = '') => cell.replaceAll(/[\n\t]/g, ' '),
    );
  });
  const header = ['WHEN', 'EVENT', 'WAVE', 'TICKET', 'REQUESTED BY', 'APPROVED BY', 'WHAT'];
  return [
    rows.length > 0 ? table([header, ...rows]) : `Nothing is on record for ${host} in that period.`,
    ...(proof ? [proof] : []),
    ...(recordedSince ? [`The records reach back to ${recordedSince.slice(0, 10)}.`] : []),
    lastReadText(readAt),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n');
}

const COLUMNS = [
  ...['host', 'at', 'event', 'wave', 'ticket', 'requested_by', 'approved_by', 'packages', 'detail'],
  ...['override_by', 'override_reason', 'unproven_names', 'plan_approved_by'],
];

/** A row for each event. */
export function historyCsv({ host, events }: HostHistory): string {
  const rows = events.map((it) => {
    const { at, event, wave, ticket, detail, requestedBy, approvedBy, packages, override } = it;
    return {
      ...{ host, at, event, wave, ticket, detail },
      requested_by: requestedBy,
      approved_by: approvedBy?.join(', '),
      packages: packages?.map(packageText).join(', '),
      override_by: override?.by,
      override_reason: override?.reason,
      unproven_names: unprovenIn(it).join(', '),
      plan_approved_by: it.planApprovedBy?.join(', '),
    };
  });
  return spreadsheet(COLUMNS, rows);
}
