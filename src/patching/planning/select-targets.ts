// Which hosts and patches a run of a wave is about: from its input, from a saved plan, from the run before it, or
// from the wave that it rolls back.
import { z } from 'zod';
import { hasLapsed } from '../../platform/config/exclude.js';
import { validate } from '../../platform/files/document.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { some } from '../../platform/rules/text.js';
import { MAX_REQUESTER_LENGTH } from '../client/attempts.js';
import { runsOfWave, type SiteClient } from '../client/ledgers.js';
import type { HostRecord } from '../rules/ledger.js';
import { namesFile } from '../rules/wave-files.js';
import type { Site } from '../site.js';
import { fromLastRun } from './from-last-run.js';
import { fromRollback } from './from-rollback.js';
import { fromSavedPlan } from './from-saved-plan.js';
import { keysOfSpec, rulesOf, targetsOfSpec, unscopedPins } from './from-spec.js';
import { LastHosts } from './last-hosts.js';
import { isRollbackInput } from './rollback-schema.js';
import { ORIGIN, type Selection, type SelectionNeeds } from './selection.js';
import { requireSmall } from './wave-file.js';
import { readFolderWave } from './wave-folder.js';
import { type WaveInput, waveSchema } from './wave-schema.js';

const requesterSchema = z.looseObject({ requestedBy: z.string().trim().min(1).max(MAX_REQUESTER_LENGTH) });
const sealSchema = z.strictObject({ digest: z.string().max(100), edited: z.boolean() });
const savedPlanSchema = z.looseObject({
  plan: z.strictObject({ pages: z.array(z.string()).max(1000), seal: sealSchema.optional() }).optional(),
});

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
