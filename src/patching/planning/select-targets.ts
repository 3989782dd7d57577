// Which hosts and patches a run of a wave is about: from its input, from a saved plan, from the run before it, or
// from the wave that it rolls back.
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '@temporalio/client';
import { z } from 'zod';
import { hasLapsed } from '../../platform/config/exclude.js';
import { validate } from '../../platform/files/document.js';
import { name, oneOrMore } from '../../platform/files/fields.js';
import type { Reloading } from '../../platform/files/reloading.js';
import { isoTime } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { shortHash } from '../../platform/rules/ids.js';
import { cached } from '../../platform/rules/lists.js';
import { some } from '../../platform/rules/text.js';
import { isRunning } from '../../platform/temporal/runs.js';
import { MAX_REQUESTER_LENGTH } from '../client/attempts.js';
import { readLedger, rollbacksSince, runsOfWave, type SiteClient } from '../client/ledgers.js';
import type { Pages } from '../client/pages.js';
import { allChangesOf, type HostRecord, type TargetRecord } from '../rules/ledger.js';
import { needsRetry, type Prepared, selectForRetry } from '../rules/plan.js';
import type { Ledger } from '../rules/snapshot.js';
import { undoneIn, wasCalledOff } from '../rules/undone.js';
import type { WaveRules } from '../rules/wave.js';
import { namesFile } from '../rules/wave-files.js';
import type { OpenHost, Site } from '../site.js';
import { fromRollback } from './from-rollback.js';
import {
  keysOfSpec,
  refuseWave,
  requireOwnKeys,
  requireWithinLimits,
  rulesOf,
  targetsOfSpec,
  unscopedPins,
} from './from-spec.js';
import { LastHosts } from './last-hosts.js';
import { isRollbackInput, note, type RollbackInput } from './rollback-schema.js';
import { requireSmall } from './wave-file.js';
import { readFolderWave } from './wave-folder.js';
import { type WaveInput, waveSchema, type WaveSpec } from './wave-schema.js';

export interface Selection extends Omit<Prepared, 'inputPage' | 'seedPages' | 'searchable'> {
  /** Without `plan` or `retry`. */
  input: WaveInput | RollbackInput;
  hosts: HostRecord[];
}

export interface SelectionNeeds {
  client: Client;
  taskQueue: string;
  pages: Pages;
  site: Reloading<Site>;
  openHost: OpenHost;
}

const ORIGIN = { label: 'The wave', type: 'InvalidInput' } as const;
const retrySchema = z.strictObject({
  name,
  retry: z.strictObject({ hosts: oneOrMore.optional(), reason: note.optional() }),
});
const requesterSchema = z.looseObject({ requestedBy: z.string().trim().min(1).max(MAX_REQUESTER_LENGTH) });
const sealSchema = z.strictObject({ digest: z.string().max(100), edited: z.boolean() });
const savedPlanSchema = z.looseObject({
  plan: z.strictObject({ pages: z.array(z.string()).max(1000), seal: sealSchema.optional() }).optional(),
});

const EDITED =
  'The saved plan was edited after it was made, so this wave cannot be compliant. ' +
  'To show that its hosts are, plan again under a new name and run that plan as it is.';

/** A key stands for the list that was planned. Under it, an edited list's result would pass to waves that follow. */
function keyAfterEdit({ patch, outcome, key, planned }: TargetRecord): string | undefined {
  if (outcome !== 'pending') return key;
  return planned && `${patch}@${shortHash(JSON.stringify(planned))}`;
}

/** Keys that have turned out to be one machine count once, if the plan has the same for them. */
function oncePerMachine(hosts: readonly HostRecord[]): HostRecord[] {
  const firsts = new Map<string, HostRecord>();
  for (const record of hosts) {
    const { ring, targets } = cached(firsts, record.host, () => record);
    if (ring !== record.ring || !isDeepStrictEqual(targets, record.targets)) {
      refuseWave(`The saved plan has ${record.host} under two names, with different rings or patches. Plan again.`);
    }
  }
  return [...firsts.values()];
}

function fromSavedPlan(
  site: Site,
  spec: WaveSpec,
  rules: WaveRules,
  records: readonly HostRecord[],
): Pick<Selection, 'hosts' | 'warnings'> {
  const selected = site.inventory.matching(spec.hosts ?? []);
  requireWithinLimits(records.length, rules.patches.length);
  requireOwnKeys(site, records, 'Plan again.');
  const hosts = records.map(({ host, ring = 0, targets }): HostRecord => {
    if (!rules.rings[ring] || targets.some(({ patch }) => !rules.patches.includes(patch))) {
      refuseWave(`The saved plan gives ${host} a ring or patch that the wave does not have. Plan again.`);
    }
    // Anyone can write a page, so only what a plan may say is taken from it.
    const kept = targets.map((target) => {
      const { patch, outcome, planned, frozenAt, expectsReboot, unresolved } = target;
      return {
        patch,
        outcome,
        key: rules.plan?.edited ? keyAfterEdit(target) : target.key,
        planned,
        frozenAt,
        expectsReboot,
        unresolved,
      };
    });
    return { host: site.machine(host).key, at: isoTime(Date.now()), ring, targets: kept };
  });
  const planned = new Set(hosts.map(({ host }) => host));
  if (new Set(records.map(({ host }) => host)).size < records.length || planned.size === 0) {
    refuseWave('The saved plan names a host twice, or none. Plan again.');
  }
  const added = [...selected].filter((key) => !planned.has(key));
  const dropped = [...planned].filter((key) => !selected.has(key));
  const warnings = rules.plan?.edited ? [EDITED] : [];
  if (added.length > 0) warnings.push(`Not in the saved plan, and so left out: ${some(added)}.`);
  if (dropped.length > 0) warnings.push(`In the saved plan, but no longer selected by the wave: ${some(dropped)}.`);
  return { hosts: oncePerMachine(hosts), warnings };
}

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

async function fromLastRun(needs: SelectionNeeds, site: Site, given: unknown, signal: AbortSignal): Promise<Selection> {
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

/** Temporal's CLI lets an ID be used again, so the run itself looks for an earlier success. */
async function requireNoSuccess(site: SiteClient, wave: string): Promise<void> {
  const success = (await runsOfWave(site, wave)).find(({ status }) => status.name === 'COMPLETED');
  if (!success) return;
  const when = success.closeTime?.toISOString();
  throw new WavelockError(
    'Duplicate',
    `Wave ${wave} succeeded at ${when}, and is not run twice. Give this one a new name.`,
  );
}

async function fromInput(
  needs: SelectionNeeds,
  site: Site,
  given: unknown,
  forReal: boolean,
  lastHosts: LastHosts,
): Promise<Selection> {
  const { plan, ...input } = validate(savedPlanSchema, given, ORIGIN);
  const spec = validate(waveSchema, input, ORIGIN);
  const rules = { ...rulesOf(spec, site), plan: plan?.seal };
  if (forReal) await requireNoSuccess(needs, spec.name);
  const firstRun = { input: input as WaveInput, rules, approved: [], passed: [], decisions: [] };
  if (plan)
    return { ...firstRun, pins: [], ...fromSavedPlan(site, spec, rules, await needs.pages.records(plan.pages)) };
  const keys = await lastHosts.toTheEnd(site, keysOfSpec(spec, site));
  return { ...firstRun, hosts: targetsOfSpec(spec, site, keys), pins: unscopedPins(spec, site), warnings: [] };
}

/** Whoever approves a plan does not run `doctor`, and may still count on the entry. */
function lapseWarnings(site: Site, hosts: readonly HostRecord[]): string[] {
  const entries = new Set(hosts.flatMap(({ host }) => site.excludeEntriesOf(host)));
  return [...entries]
    .filter((entry) => hasLapsed(entry, Date.now()))
    .map(({ packages, until }) => `The exclusion of ${some(packages)} lapsed at ${until}, and keeps nothing out.`);
}

/** A running wave says that by itself, for as long as it is so. */
function approvalWarnings(site: Site, hosts: readonly HostRecord[]): string[] {
  const keys = hosts.map(({ host }) => host);
  return site.guardsAmong(keys).map(({ group, marks }) => {
    const guarded = some(keys.filter((_, place) => marks[place] === '1'));
    return `Any work on ${guarded} will wait until ${group} has approved the running wave's plan in the console.`;
  });
}

/** It is no part of the wave, so a retry does not inherit it. `requestOf` reads it from the history. */
function withoutRequester(input: unknown): unknown {
  if (typeof input !== 'object' || input === null || !('requestedBy' in input)) return input;
  const { requestedBy: _name, ...rest } = validate(requesterSchema, input, ORIGIN);
  return rest;
}

/** Checks a workflow's input, which may have come past our CLI. `forReal` is false for a plan alone. */
export async function selectTargets(
  needs: SelectionNeeds,
  input: unknown,
  forReal: boolean,
  signal: AbortSignal,
): Promise<Selection> {
  requireSmall(input, 'The wave');
  const asked = withoutRequester(input);
  const site = needs.site.fresh();
  const given = namesFile(asked) ? readFolderWave(site.config, asked) : asked;
  const isRetry = typeof given === 'object' && given !== null && 'retry' in given;
  const lastHosts = new LastHosts(needs.openHost, signal);
  let selection: Selection;
  if (isRetry) {
    selection = await fromLastRun(needs, site, given, signal);
  } else if (isRollbackInput(given)) {
    selection = await fromRollback(needs, site, given, signal);
    if (forReal) await requireNoSuccess(needs, selection.rules.name);
  } else {
    selection = await fromInput(needs, site, given, forReal, lastHosts);
  }
  // Rings by size may have used up the hosts before the last one.
  const lastRing = selection.hosts.reduce((last, { ring = 0 }) => Math.max(last, ring), 0);
  const rings = selection.rules.rings.slice(0, lastRing + 1);
  const { hosts, warnings } = await lastHosts.review(site, selection.hosts);
  return {
    ...selection,
    hosts,
    guarded: site.config.approvals.length > 0 || undefined,
    warnings: [
      ...selection.warnings,
      ...warnings,
      ...lapseWarnings(site, hosts),
      ...(forReal ? [] : approvalWarnings(site, hosts)),
    ],
    rules: {
      ...selection.rules,
      rings,
      idsByPlan: true,
      forReview: (!forReal && !isRollbackInput(given)) || undefined,
    },
  };
}

/** A batch is what a crashed worker has to probe again. */
const HOSTS_PER_BATCH = 100;

/** A selection can outgrow a payload, so the workflow gets the IDs of its pages. */
export async function storeSelection(
  pages: Pages,
  chain: string,
  selection: Selection,
): Promise<Omit<Prepared, 'searchable'>> {
  const { input, hosts, ...rest } = selection;
  const owner = { wave: rest.rules.name, chain };
  const seedPages: string[] = [];
  for (let from = 0; from < hosts.length; from += HOSTS_PER_BATCH) {
    const written = await pages.writeRecords(owner, hosts.slice(from, from + HOSTS_PER_BATCH));
    seedPages.push(...written.map(({ id }) => id));
  }
  return { ...rest, seedPages, inputPage: await pages.write(owner, input) };
}
