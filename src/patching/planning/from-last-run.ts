// The targets of a retry.
import { z } from 'zod';
import { validate } from '../../platform/files/document.js';
import { name, oneOrMore } from '../../platform/files/fields.js';
import { isoTime } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { isRunning } from '../../platform/temporal/runs.js';
import { readLedger, rollbacksSince, runsOfWave } from '../client/ledgers.js';
import { allChangesOf, type HostRecord } from '../rules/ledger.js';
import { needsRetry, selectForRetry } from '../rules/plan.js';
import type { Ledger } from '../rules/snapshot.js';
import { undoneIn, wasCalledOff } from '../rules/undone.js';
import type { Site } from '../site.js';
import { fromRollback } from './from-rollback.js';
import { EDITED } from './from-saved-plan.js';
import { refuseWave, requireOwnKeys, rulesOf } from './from-spec.js';
import { isRollbackInput, note, type RollbackInput } from './rollback-schema.js';
import { ORIGIN, type Selection, type SelectionNeeds } from './selection.js';
import { type WaveInput, waveSchema } from './wave-schema.js';

const retrySchema = z.strictObject({
  name,
  retry: z.strictObject({ hosts: oneOrMore.optional(), reason: note.optional() }),
});

/** What kept a package from going back may have ended, so a host that is redone gets its targets afresh. */
function rollbackForRetry(fresh: HostRecord, last: HostRecord, redo: boolean): HostRecord {
  const kept = { ...selectForRetry(last, redo), ring: fresh.ring };
  if (!redo) return kept;
  const targets = fresh.targets.map((target) => {
    const before = last.targets.find(({ patch }) => patch === target.patch);
    return { ...target, changedEarlier: before && allChangesOf(before) };
  });
  return { ...kept, targets, carried: fresh.carried };
}

/** A retry would carry over results that are undone, and give the bad versions to the other hosts. */
function requireNotRolledBack(last: Ledger, rollbacks: readonly Ledger[]): void {
  const { wave } = last.snapshot;
  const own = rollbacks.find((it) => it.snapshot.rollbackOf === wave && !wasCalledOff(it))?.snapshot;
  if (own && own.finishedAt === undefined) {
    const remedy = `If that has visited no host yet, "wavelock wave abort ${own.wave}" allows a retry`;
    refuseWave(`Wave ${wave} is being rolled back by ${own.wave}. ${remedy}. Else start a new wave.`);
  }
  const by = own?.wave ?? undoneIn(last, rollbacks)[0]?.by;
  if (by === undefined) return;
  refuseWave(
    `The work of wave ${wave} was rolled back by ${by}, so its results no longer hold. Start a new wave instead.`,
  );
}

export async function fromLastRun(
  needs: SelectionNeeds,
  site: Site,
  given: unknown,
  signal: AbortSignal,
): Promise<Selection> {
  const { client, pages } = needs;
  const { name: wave, retry } = validate(retrySchema, given, ORIGIN);
  let last: Ledger | undefined;
  for (const run of (await runsOfWave(needs, wave)).filter((it) => !isRunning(it))) {
    last = await readLedger(client, pages, run);
    // A run that was aborted while it probed has no plan, and has done nothing.
    if (last.snapshot.ledger.inputPage !== undefined) break;
  }
  if (!last) {
    const remedy = 'If Temporal has forgotten it, run its file as a new wave.';
    throw new WavelockError('NotFound', `There is no finished run of ${wave} to retry. ${remedy}`);
  }
  const { snapshot, hosts: records } = last;
  const { inputPage, approved, passed } = snapshot.ledger;
  const grants = snapshot.ledger.grants?.length ? snapshot.ledger.grants : undefined;
  const rollbacks = snapshot.rollbackOf === undefined ? await rollbacksSince(needs, pages, snapshot.startedAt) : [];
  requireNotRolledBack(last, rollbacks);
  if (snapshot.compliant) {
    throw new WavelockError('Duplicate', `Wave ${wave} is compliant, so there is nothing to retry.`);
  }
  if (inputPage === undefined) refuseWave(`Wave ${wave} ended before it had a plan. Start it again instead.`);

  const input = await pages.read<WaveInput | RollbackInput>(inputPage);
  const chosen = retry.hosts && new Set(site.inventory.select(retry.hosts).map(({ key }) => key));
  requireOwnKeys(site, records, 'Start a new wave instead.');
  // A record keeps its key, under which its host may still hold a slot.
  const keyNow = ({ host }: HostRecord): string => site.inventory.get(host)?.key ?? host;
  // A host that a person took out stays out, unless it is asked for by name.
  const redo = (record: HostRecord): boolean => needsRetry(record) && (chosen?.has(keyNow(record)) ?? !record.skipped);
  if (!records.some(redo)) refuseWave(`No ${chosen ? 'chosen ' : ''}host of wave ${wave} has anything to retry.`);
  const asked = retry.reason ? [{ action: 'retry', at: isoTime(Date.now()), reason: retry.reason } as const] : [];
  if (isRollbackInput(input)) {
    const lasts = new Map(records.map((record) => [keyNow(record), record]));
    const fresh = await fromRollback(needs, site, input, signal, new Set(lasts.keys()));
    const hosts = fresh.hosts.map((record) => {
      const last = lasts.get(record.host) as HostRecord;
      return rollbackForRetry(record, last, redo(last));
    });
    const decisions = [...snapshot.decisions.filter(({ action }) => action === 'rollback'), ...asked];
    return { ...fresh, hosts, grants, decisions };
  }
  const rules = { ...rulesOf(validate(waveSchema, input, ORIGIN), site), plan: snapshot.plan };
  // Another wave's rollback may have taken off what this one found in place.
  const rolledBack = new Set(rollbacks.flatMap(({ hosts }) => hosts.map(({ host }) => host)));
  const isInDoubt = (record: HostRecord): boolean => rolledBack.has(keyNow(record)) && !needsRetry(record);
  const hosts = records.map((record) => selectForRetry(record, redo(record) || isInDoubt(record)));
  const decisions = [...snapshot.decisions.filter(({ action }) => action === 'approve'), ...asked];
  const warnings = rules.plan?.edited ? [EDITED] : [];
  return { input, rules, hosts, pins: [], approved, passed, decisions, grants, warnings };
}
