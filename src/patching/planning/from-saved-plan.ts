// The targets of a wave that runs a saved plan.
import { isDeepStrictEqual } from 'node:util';
import { isoTime } from '../../platform/rules/duration.js';
import { shortHash } from '../../platform/rules/ids.js';
import { cached } from '../../platform/rules/lists.js';
import { some } from '../../platform/rules/text.js';
import type { HostRecord, TargetRecord } from '../rules/ledger.js';
import type { WaveRules } from '../rules/wave.js';
import type { Site } from '../site.js';
import { refuseWave, requireOwnKeys, requireWithinLimits } from './from-spec.js';
import type { Selection } from './selection.js';
import type { WaveSpec } from './wave-schema.js';

export const EDITED =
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

export function fromSavedPlan(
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
