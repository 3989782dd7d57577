// Who decided what, and what the wave had to do with other waves.
import { groupBy } from '../../../platform/rules/lists.js';
import { requesterOf } from '../../rules/attempts.js';
import type { Decision } from '../../rules/decisions.js';
import type { ReconcileReport } from '../../rules/reconcile/result.js';
import type { WaveHeadline } from '../../rules/snapshot.js';
import type { WaveReport } from '../documents.js';
import { approvalText, nameIn, proofTextOf } from '../phrases.js';
import { few, plural } from '../words.js';
import { type Content, grid, type Markup, markup, section, titled } from './markup.js';
import { STATUS_LABELS } from './verdict.js';
import { chip, hostList, utc } from './words.js';

const ACTIONS: Readonly<Record<Decision['action'], string>> = {
  approve: 'Approved',
  'approve-plan': 'Approved the plan',
  pause: 'Paused',
  resume: 'Resumed',
  abort: 'Aborted',
  skip: 'Skipped',
  retry: 'Asked for the retry',
  rollback: 'Asked for the rollback',
  override: 'Overrode windows or freezes',
};

const GUARDS = {
  claim: 'The other wave held the claim',
  check: 'A fresh check found it installed',
};

/** When, what, by whom and why. */
export function decisionRows(report: WaveHeadline): (string | undefined)[][] {
  const { attempts = [] } = report;
  // A retry has the approvals of the attempts before it too.
  const all = [...attempts.flatMap((it) => it.decisions ?? []), ...report.decisions];
  return [...new Map(all.map((it) => [JSON.stringify(it), it])).values()].map(
    ({ action, at, by, proven, reason, ring, host, groups }) => [
      utc(at),
      [
        ACTIONS[action],
        ring !== undefined && ` ring ${ring}`,
        host !== undefined && ` ${host}`,
        groups && ` for ${groups.join(', ')}`,
      ]
        .filter(Boolean)
        .join(''),
      nameIn(report, { by, proven }) ?? 'Not given',
      reason,
    ],
  );
}

/** Its start and end, its kind, by whom, and its result. */
export function attemptRows(report: WaveHeadline): (string | undefined)[][] {
  return (report.attempts ?? []).map(({ startedAt, finishedAt, retry, status, reason, ...attempt }) => [
    utc(startedAt),
    finishedAt && utc(finishedAt),
    retry ? 'Retry' : 'Start',
    nameIn(report, requesterOf(attempt)) ?? 'Not given',
    `${STATUS_LABELS[status].text}${reason ? `, since ${reason}` : ''}`,
  ]);
}

export function decisions(report: WaveReport): Markup {
  const { planApproval } = report;
  const proof = proofTextOf(report);
  const table = grid(['When', 'Decision', 'By', 'Reason'], decisionRows(report));
  const tries = attemptRows(report);
  return section(
    'decisions',
    'Approvals and decisions',
    planApproval && markup`<p>The frozen plan is <code>${planApproval.digest}</code>.</p>`,
    planApproval?.groups.map((group) => markup`<p>${approvalText(group)}.</p>`),
    table ?? markup`<p>None were recorded.</p>`,
    tries.length > 1 && titled('Attempts', grid(['Started', 'Finished', 'Kind', 'By', 'Result'], tries)),
    proof && markup`<p>${proof}</p>`,
  );
}

/** A row for each group of records that differ only in their host. */
function byHosts<T extends { host: string }>(records: readonly T[], cellsOf: (record: T) => string[]): Content[][] {
  return [...groupBy(records, (record) => JSON.stringify(cellsOf(record))).values()].map((group) => {
    const hosts = group.map(({ host }) => host);
    return [...cellsOf(group[0]), hostList(hosts)];
  });
}

function findings({ duplicates, prevented, repeatedReboots, unread }: ReconcileReport): Content {
  const found = duplicates.map((it) => [it.host, it.patch, it.waves.join(', '), it.installs, it.cause, it.detail]);
  const kept = byHosts(prevented, ({ patch, waves, guard }) => [patch, waves.join(', '), GUARDS[guard]]);
  const twice = byHosts(repeatedReboots, ({ waves }) => [waves.join(', ')]);
  return [
    unread.length > 0 &&
      markup`<p>${chip({ text: 'Incomplete', tone: 'bad' })} The journal of ${plural(unread.length, 'changed host')}
        could not be read, so a duplicate there would be missed: ${few(unread, 30)}.</p>`,
    unread.length + duplicates.length === 0 && markup`<p>The hosts' journals show no duplicate.</p>`,
    titled('Duplicates found', grid(['Host', 'Patch', 'Waves', 'Installs', 'Cause', 'Detail'], found)),
    titled('Duplicates prevented', grid(['Patch', 'Waves', 'How', 'Hosts'], kept)),
    titled('Rebooted twice within 12 hours', grid(['Waves', 'Hosts'], twice)),
  ];
}

export function overlaps({ hosts, steals }: WaveReport, reconcile: ReconcileReport | undefined): Markup {
  const shared = hosts.flatMap(({ host, rebootSharedWith: wave }) => (wave ? [{ host, wave }] : []));
  const minute = (at: string): string => utc(at).replace(/:\d\d(?=\sUTC)/, '');
  const handed = byHosts([...(reconcile?.steals ?? []), ...steals].filter(firstSeen()), (it) => [
    minute(it.at),
    it.patch,
    `${it.from} → ${it.to}`,
    it.why,
  ]);
  return section(
    'overlaps',
    'Overlap with other waves',
    reconcile ? findings(reconcile) : markup`<p>The hosts' journals were not read, so duplicates are unknown.</p>`,
    titled(
      'Reboots shared',
      grid(
        ['With', 'Hosts'],
        byHosts(shared, ({ wave }) => [wave]),
      ),
    ),
    titled('Claims that changed hands', grid(['When', 'Patch', 'Waves', 'Why', 'Hosts'], handed)),
  );
}

/** The wave and its reconciliation may both know of one steal. */
function firstSeen(): (steal: WaveReport['steals'][number]) => boolean {
  const seen = new Set<string>();
  return ({ host, patch, from, to }) => seen.size < seen.add(JSON.stringify([host, patch, from, to])).size;
}
