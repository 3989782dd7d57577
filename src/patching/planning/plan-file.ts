// A saved plan: what a change board reads, and what `--plan` then installs.
import { createHash } from 'node:crypto';
import { stringify } from 'yaml';
import { z } from 'zod';
import { asLeftOut, isLeftOut } from '../../hosts/rules/exclusion.js';
import type { PackageChange } from '../../hosts/rules/patch.js';
import { readDocument } from '../../platform/files/document.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { shortHash } from '../../platform/rules/ids.js';
import { cached } from '../../platform/rules/lists.js';
import { type HostForecast, rebootForecast } from '../rules/forecast.js';
import { type HostRecord, type TargetRecord, withoutHeld } from '../rules/ledger.js';
import { paceOf, type PlanSeal, type WaveRules } from '../rules/wave.js';
import { digestOf } from './plan-digest.js';
import { type WaveInput, waveSchema } from './wave-schema.js';

const MAX_MEGABYTES = 100;
const word = z.string().regex(/^\w\S*$/, 'must be one word, as the plan was written');

const OUTCOME_OF = {
  install: 'pending',
  unknown: 'pending',
  present: 'already-installed',
  'not-applicable': 'not-applicable',
  deferred: 'deferred',
  unsupported: 'unsupported',
} as const;
type Action = keyof typeof OUTCOME_OF;

const changeSchema = z.strictObject({
  name: word,
  from: z.string().nullable(),
  to: word,
  replaces: z.array(word).optional(),
  held: word.optional(),
  passedOver: word.optional(),
});

const planSchema = z.strictObject({
  format: z.literal(1, 'must be 1; a plan from a later wavelock needs that version'),
  wave: z.string(),
  ticket: z.string().optional(),
  plannedAt: z.string(),
  selection: z.string(),
  /** A plan of 0.1 has none. */
  digest: z.string().optional(),
  summary: z.record(z.string(), z.int()),
  warnings: z.array(z.string()),
  groups: z.array(
    z.strictObject({
      hosts: z.array(z.string()),
      ring: z.int().min(1),
      os: z.string().optional(),
      reboot: z.string(),
      patches: z.array(
        z.strictObject({
          patch: z.string(),
          action: z.enum(Object.keys(OUTCOME_OF) as Action[]),
          key: z.string().optional(),
          expectsReboot: z.boolean().optional(),
          packages: z.array(changeSchema).optional(),
          held: z.array(changeSchema.required({ held: true })).optional(),
          excluded: z.array(z.strictObject({ name: word, version: word, reason: z.string() })).optional(),
        }),
      ),
    }),
  ),
  /** The order of the rollout, where the groups do not give it. */
  order: z.array(z.string()).optional(),
});
export type SavedPlan = z.output<typeof planSchema>;

/**
 * What decides which host gets what. Times, pace and the ticket may still be set after the approval.
 * It is hashed another way for a plan with a digest, so that one which has lost its digest is still known for that kind.
 */
function selectionOf(input: WaveInput, kind: 'with-digest' | 'without-digest'): string {
  const { hosts, patches, reboot, restart, rings, exclude = [] } = waveSchema.parse(input);
  const excluded = exclude.flatMap((entry) => (typeof entry === 'string' ? entry : entry.packages)).sort();
  const chosen: unknown[] = [hosts, patches, reboot, rings.map((it) => [it.hosts, it.size, it.reboot])];
  if (excluded.length > 0) chosen.push(excluded);
  // Plans from before `exclude` and `restart` were keys must still fit.
  const selection = JSON.stringify(restart === 'never' ? chosen : [...chosen, restart]);
  return shortHash(kind === 'with-digest' ? `${kind} ${selection}` : selection);
}

function actionOf({ outcome, unresolved }: TargetRecord): Action {
  if (unresolved) return 'unknown';
  return (Object.keys(OUTCOME_OF) as Action[]).find((action) => OUTCOME_OF[action] === outcome) ?? 'unknown';
}

/** In the words that saved plans have always had. */
function rebootOf(rules: WaveRules, record: HostRecord, forecast: HostForecast | undefined): string {
  const { reboot } = rebootForecast(rules, record, forecast ?? { host: record.host, claims: [] });
  if (reboot === 'expected') return 'expected';
  if (reboot === 'owed') return 'will be owed';
  if (paceOf(rules, record.ring ?? 0).reboot === 'never') return 'not permitted';
  return reboot === 'none' ? 'not expected' : 'if the host asks';
}

export function savedPlanOf(
  input: WaveInput,
  rules: WaveRules,
  records: readonly HostRecord[],
  warnings: string[],
  forecasts: readonly HostForecast[] = [],
): SavedPlan {
  const groups = new Map<string, SavedPlan['groups'][number]>();
  // Hosts share most of their changes, and a copy for each would make a million in a large plan.
  const changes = new Map<PackageChange, PackageChange>();
  // Whether an update could be undone is no part of what gets installed.
  const bare = ({ fromOffered: _fromOffered, ...change }: PackageChange): PackageChange => change;
  for (const [place, record] of records.entries()) {
    const patches = record.targets.map((target) => {
      const { patch, key, excluded, expectsReboot } = target;
      const planned = target.planned?.map((change) => cached(changes, change, () => bare(change)));
      const held = planned
        ?.filter((it) => !isLeftOut(it))
        .flatMap(({ held, ...change }) => (held ? [{ ...change, held }] : []));
      const lists = { packages: withoutHeld(planned), held: held?.length ? held : undefined, excluded };
      return { patch, action: actionOf(target), key: key === patch ? undefined : key, expectsReboot, ...lists };
    });
    const alike = {
      ring: (record.ring ?? 0) + 1,
      os: record.os,
      reboot: rebootOf(rules, record, forecasts[place]),
      patches,
    };
    const likeness = createHash('sha256').update(JSON.stringify(alike)).digest('base64');
    cached(groups, likeness, () => ({ hosts: [], ...alike })).hosts.push(record.host);
  }
  const sorted = [...groups.values()].sort((a, b) => a.ring - b.ring);
  const count = (fits: (group: SavedPlan['groups'][number]) => boolean): number =>
    sorted.filter(fits).flatMap((it) => it.hosts).length;
  const order = records.toSorted((a, b) => (a.ring ?? 0) - (b.ring ?? 0)).map(({ host }) => host);
  const plan: SavedPlan = {
    format: 1,
    wave: rules.name,
    ticket: rules.ticket,
    plannedAt: new Date().toISOString(),
    selection: selectionOf(input, 'with-digest'),
    digest: '',
    summary: {
      hosts: records.length,
      hostsToChange: count(({ patches }) => patches.some(({ action }) => action === 'install')),
      hostsUnknown: count(({ patches }) => patches.some(({ action }) => action === 'unknown')),
      rebootsExpected: count(({ reboot }) => reboot === 'expected'),
    },
    warnings,
    groups: sorted,
    order: order.join() === sorted.flatMap(({ hosts }) => hosts).join() ? undefined : order,
  };
  return { ...plan, digest: digestOf(plan) };
}

export function planText(plan: SavedPlan, file: string): string {
  if (file.endsWith('.json')) return `${JSON.stringify(plan, null, 2)}\n`;
  const header =
    `# The resolved plan of wave ${plan.wave}. "wavelock wave start FILE --plan PLAN" installs exactly these versions.\n` +
    '# A target marked unknown could not be resolved. It is resolved at its turn, and held to the versions in this plan.\n' +
    '# A package under held goes in only if its host has stopped keeping it back by then.\n' +
    "# One under excluded never goes in by this plan. The config's exclusions bind it too, also later ones.\n" +
    '# An edited plan still runs, but its wave is marked as edited and is not compliant.\n';
  return header + stringify(plan, { aliasDuplicateObjects: false, lineWidth: 0 });
}

export function readPlanFile(file: string): SavedPlan {
  return readDocument(file, planSchema, 'InvalidInput', MAX_MEGABYTES).value;
}

/** Undefined for a plan of 0.1, of which nobody can tell whether it was edited. */
export function sealOf(plan: SavedPlan, input: WaveInput): PlanSeal | undefined {
  if (plan.digest === undefined && plan.selection === selectionOf(input, 'without-digest')) return undefined;
  const digest = digestOf(plan);
  return { digest, edited: digest !== plan.digest };
}

/** Refuses a plan that was made for another wave. */
export function targetsOfPlan(plan: SavedPlan, input: WaveInput): HostRecord[] {
  const selections = [selectionOf(input, 'with-digest'), selectionOf(input, 'without-digest')];
  if (plan.wave !== input.name || !selections.includes(plan.selection)) {
    const why =
      plan.wave === input.name
        ? 'its hosts, patches, exclusions, rings, reboot or restart have changed since'
        : `it is for ${plan.wave}`;
    throw new WavelockError('InvalidInput', `The saved plan does not fit wave ${input.name}: ${why}. Plan again.`);
  }
  const frozenAt = Math.floor(Date.parse(plan.plannedAt) / 1000) || undefined;
  const selected = plan.groups.flatMap(({ hosts, ring, patches }) => {
    const targets = patches.map(({ patch, action, key, packages, held, excluded, expectsReboot }): TargetRecord => {
      // A deferred target without a list is resolved afresh, and what it left out makes no list.
      const left = [...(held ?? []), ...((packages ?? held) ? (excluded ?? []).map(asLeftOut) : [])];
      return {
        patch,
        outcome: OUTCOME_OF[action],
        key,
        planned: left.length > 0 ? [...(packages ?? []), ...left] : packages,
        frozenAt,
        expectsReboot,
        unresolved: action === 'unknown' || undefined,
      };
    });
    return hosts.map((host) => ({ host, at: plan.plannedAt, ring: ring - 1, targets }));
  });
  const places = new Map(plan.order?.map((host, place) => [host, place]));
  return selected.sort((a, b) => (places.get(a.host) ?? 0) - (places.get(b.host) ?? 0));
}
