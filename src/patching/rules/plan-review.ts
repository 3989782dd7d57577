// Puts the probed batches together, and looks for what no one can have meant.
import { isoTime } from '../../platform/rules/duration.js';
import type { Prepared, Probed } from './plan.js';
import type { Rollout, WaveHost } from './rollout.js';
import { decodeHost } from './stored-rollout.js';
import { oneMachineText } from './text.js';

const MAX_SPLITS_SHOWN = 20;

export interface Plan {
  hosts: WaveHost[];
  planPages: string[];
  warnings: string[];
}

export type PlanReview = { kind: 'accepted'; plan: Plan } | { kind: 'refused'; why: string };

/** Two keys with one machine and one boot are one machine that the inventory failed to join. */
function splitWarnings(hosts: readonly WaveHost[], identities: readonly string[]): string[] {
  const firstKeys = new Map<string, string>();
  const warnings: string[] = [];
  for (const [place, { key }] of hosts.entries()) {
    const identity = identities[place];
    if (!identity) continue;
    const first = firstKeys.get(identity);
    if (first === undefined) firstKeys.set(identity, key);
    else warnings.push(oneMachineText(first, key));
  }
  return warnings.slice(0, MAX_SPLITS_SHOWN);
}

export function reviewPlan({ rules, pins, warnings }: Prepared, batches: readonly Probed[]): PlanReview {
  const plan: Plan = { hosts: [], planPages: [], warnings: [...warnings] };
  for (const { hosts, pages } of batches) {
    const pagesBefore = plan.planPages.length;
    plan.hosts.push(...hosts.map((host) => decodeHost({ ...host, page: host.page + pagesBefore })));
    plan.planPages.push(...pages);
  }
  for (const [place, patch] of rules.patches.entries()) {
    const releases = [...new Set(batches.flatMap((batch) => batch.releases[place] ?? []))];
    if (releases.length > 1 && pins.includes(patch)) {
      const remedy = `Scope it, as in { patch: ${patch}, hosts: GROUP }. Nothing was claimed or changed.`;
      return { kind: 'refused', why: `The pin ${patch} would span ${releases.join(' and ')}. ${remedy}` };
    }
    if (releases.length === 0 && plan.hosts.some(({ progress }) => progress.targets[place] === 'not-applicable')) {
      plan.warnings.push(`${patch} applies to none of the wave's hosts that answered. It is probably a typo.`);
    }
  }
  const identities = batches.flatMap((batch) => batch.identities);
  plan.warnings.push(...splitWarnings(plan.hosts, identities));
  return { kind: 'accepted', plan };
}

/** Signals may have left decisions and warnings while the wave planned, and those stay. */
export function adoptPlan(state: Rollout, prepared: Prepared, plan: Plan): void {
  state.hosts = plan.hosts;
  state.planPages = plan.planPages;
  state.inputPage = prepared.inputPage;
  state.approved = prepared.approved;
  state.passed = prepared.passed;
  state.warnings.push(...plan.warnings);
  const { override, request } = prepared.rules;
  const asked = { at: isoTime(state.startedAt), by: request?.requestedBy };
  state.decisions.unshift(...prepared.decisions.map((it) => (it.action === 'retry' ? { ...it, ...asked } : it)));
  if (override) state.decisions.push({ action: 'override', ...asked, reason: override.reason });
}
