// From a wave's ledger to what it did to each host. What it inherited or carried over is some other run's event.
import { shortHash } from '../../platform/rules/ids.js';
import { unique } from '../../platform/rules/lists.js';
import { some } from '../../platform/rules/text.js';
import { type Naming, namesByProof, requesterOf } from './attempts.js';
import type { Cleared } from './attention.js';
import type { EventPackage, HostEvent, KeyedEvent } from './host-event.js';
import { changesOf, fold, type HostRecord, isAiling, type TargetRecord } from './ledger.js';
import { isBad } from './outcomes.js';
import type { Snapshot } from './snapshot.js';

/** One record of a ledger, and how that left its host. */
interface Step {
  record: HostRecord;
  /** The targets to which it gave an outcome, with their plans. */
  settled: TargetRecord[];
  /** Those that a reboot has made worse since. */
  worsened: TargetRecord[];
}

type Happening = Pick<KeyedEvent, 'id' | 'at' | 'event' | 'packages' | 'detail'>;

const isOwn = ({ by, carried }: TargetRecord): boolean => by === undefined && !carried;
const patchesOf = (targets: readonly TargetRecord[]): string[] => targets.map(({ patch }) => patch).sort();

function changesIn(target: TargetRecord): EventPackage[] {
  return (changesOf(target) ?? []).map(({ name, from, to, replaces }) => ({ name, from, to, replaces }));
}

function change({ record, settled }: Step, { wave, rollbackOf, decisions, ledger }: Snapshot): Happening[] {
  const targets = settled.filter((it) => isOwn(it) && (it.outcome === 'installed' || changesIn(it).length > 0));
  if (targets.length === 0) return [];
  // A set and one of its packages both name it.
  const packages = new Map(targets.flatMap(changesIn).map((it) => [`${it.name}=${it.to}`, it]));
  const spans = (record.spans ?? []).filter(({ phase }) => phase === 'installing');
  const span = spans.findLast((it) => it.wave === wave) ?? spans.at(-1);
  const patches = patchesOf(targets);
  const reason = decisions.find(({ action }) => action === 'rollback')?.reason;
  const detail =
    rollbackOf === undefined ? some(patches, { shown: 50 }) : `Undoes ${rollbackOf}${reason ? `: ${reason}` : ''}`;
  return [
    {
      id: `change/${ledger.chain}/${shortHash(patches.join())}`,
      at: span?.to ?? record.at,
      event: rollbackOf === undefined ? 'install' : 'rollback',
      packages: [...packages.values()],
      detail,
    },
  ];
}

/** Every wave of a visit hears of its reboot or restart. It is the event of the one that brought it about. */
function disturbances({ record }: Step, { wave }: Snapshot): Happening[] {
  const { spans = [], restarted = [], restart, reboot, oldKernel } = record;
  const detail = reboot === 'not-back' ? 'It did not come back.' : oldKernel && `It came back on ${oldKernel.running}.`;
  const events = spans
    .filter((span) => span.phase === 'rebooting' && span.wave === wave)
    .map(({ from }): Happening => ({ id: `reboot/${from}`, at: from, event: 'reboot', detail }));
  if (restart?.wave !== wave || restarted.length === 0) return events;
  return [...events, { id: `restart/${restart.at}`, at: restart.at, event: 'restart', detail: restarted.join(', ') }];
}

function failure({ record, settled, worsened }: Step, { ledger }: Snapshot): Happening[] {
  const failed = [...settled, ...worsened].filter(
    (it) => isOwn(it) && isBad(it.outcome) && it.outcome !== 'not-started',
  );
  const ails = (record.visited && (isAiling(record) || record.unreachable)) || record.leftBehind;
  if (failed.length === 0 && !ails) return [];
  const texts = failed.map(({ patch, outcome, detail }) => `${patch} ${outcome}. ${detail ?? ''}`.trim());
  const isTold = failed.some(({ detail }) => detail !== undefined && detail === record.detail);
  if (ails && !isTold) texts.push(record.detail ?? (record.drained ? 'It is still drained.' : 'It is not in order.'));
  const detail = some(unique(texts), { shown: 10, separator: '\n' });
  return [{ id: `failure/${ledger.chain}/${shortHash(detail)}`, at: record.at, event: 'failure', detail }];
}

/** Who stood behind the wave at that time. */
function authority(snapshot: Snapshot, ring: number, at: string): Partial<HostEvent> {
  const { wave, ticket, decisions, attempts, requestedBy, planApproval } = snapshot;
  const ofPlan = (planApproval?.groups ?? [])
    .filter(({ granted, approvers }) => granted && approvers.every((it) => it.at <= at))
    .flatMap(({ approvedBy }) => approvedBy.map((by) => ({ by, proven: true })));
  const ofGates = decisions
    .filter((it) => it.action === 'approve' && (it.ring ?? 1) <= ring + 1 && it.at <= at)
    .map(({ by = 'not given', proven }) => ({ by, proven }));
  const override = decisions.findLast(({ action }) => action === 'override');
  const namings: Naming[] = [requesterOf(attempts?.at(-1)), ...ofPlan, ...ofGates, override ?? {}];
  const { proven, unproven } = namesByProof(namings);
  const listed = (names: string[]): string[] | undefined => (names.length > 0 ? unique(names) : undefined);
  return {
    wave,
    ticket,
    requestedBy: attempts?.at(-1)?.requestedBy ?? requestedBy,
    approvedBy: listed([...ofPlan, ...ofGates].map(({ by }) => by)),
    planApprovedBy: listed(ofPlan.map(({ by }) => by)),
    provenNames: listed(proven.filter((name) => !unproven.includes(name))),
    override: override && { by: override.by, reason: override.reason },
  };
}

function stepOf(before: HostRecord, record: HostRecord, after: HostRecord): Step {
  const was = new Map(before.targets.map(({ patch, outcome }) => [patch, outcome]));
  const moved = after.targets.filter(({ patch, outcome }) => outcome !== 'pending' && outcome !== was.get(patch));
  const wasOpen = ({ patch }: TargetRecord): boolean => (was.get(patch) ?? 'pending') === 'pending';
  return { record, settled: moved.filter(wasOpen), worsened: moved.filter((it) => !wasOpen(it)) };
}

/**
 * `records` are unfolded, in the ledger's order, and `late` those of visits that outlasted the wave. A longer ledger
 * of the same run gives the same events again, with the same IDs.
 */
export function eventsOfLedger(
  snapshot: Snapshot,
  records: readonly HostRecord[],
  late: readonly HostRecord[] = [],
): KeyedEvent[] {
  const hosts = new Map<string, HostRecord>();
  const events: KeyedEvent[] = [];
  const add = ({ host, ring = 0 }: HostRecord, happenings: Happening[]): void => {
    for (const it of happenings) events.push({ host, ...authority(snapshot, ring, it.at), ...it });
  };
  const addStep = (before: HostRecord, record: HostRecord): void => {
    const after = fold([before, record])[0] as HostRecord;
    hosts.set(record.host, after);
    const step = stepOf(before, record, after);
    add(after, [...change(step, snapshot), ...disturbances(step, snapshot), ...failure(step, snapshot)]);
  };
  for (const record of records) {
    const before = hosts.get(record.host);
    if (before) {
      addStep(before, record);
      continue;
    }
    // The plan. It changes nothing, but it can find that a target cannot be had.
    hosts.set(record.host, record);
    if (!record.carried) add(record, failure({ record, settled: record.targets, worsened: [] }, snapshot));
  }
  for (const record of late) {
    const before = hosts.get(record.host) as HostRecord;
    const reopened = (target: TargetRecord): TargetRecord =>
      record.targets.some(({ patch }) => patch === target.patch) ? { ...target, outcome: 'pending' } : target;
    addStep({ ...before, targets: before.targets.map(reopened) }, record);
  }
  return events;
}

export function eventOfClearing(id: string, { host, at, by, reason, limits, warning }: Cleared): KeyedEvent {
  const texts = [reason, limits.length > 0 && `It freed its slots in ${limits.join(', ')}.`, warning].filter(Boolean);
  return { host, id: `clear/${id}`, at, event: 'clear', requestedBy: by, detail: texts.join(' ') || undefined };
}
