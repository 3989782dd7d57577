// Gives a wave's plan its digest, and finds which approvals of earlier attempts still hold for it.
import { WavelockError } from '../../platform/rules/errors.js';
import { cached } from '../../platform/rules/lists.js';
import type { Pages } from '../client/pages.js';
import type { Grant, PlanDigests } from '../rules/approvals.js';
import type { WaveRules } from '../rules/wave.js';
import { digestsOf, isWithin } from './frozen-plan.js';

export interface Frozen extends PlanDigests {
  /** The groups whose earlier approval holds. */
  kept: string[];
}

export async function freezePlan(
  pages: Pages,
  rules: WaveRules,
  planPages: readonly string[],
  earlier: readonly Grant[],
): Promise<Frozen> {
  const records = await pages.records(planPages);
  const digests = digestsOf(rules, records);
  const holds = async (grant: Grant): Promise<boolean> => {
    try {
      return grant.rulesDigest === digests.rulesDigest && isWithin(records, await pages.records(grant.pages));
    } catch (error) {
      // Temporal has forgotten what was approved.
      if (error instanceof WavelockError && error.type === 'NotFound') return false;
      throw error;
    }
  };
  const verdicts = new Map<string, Promise<boolean>>();
  const kept: string[] = [];
  for (const grant of earlier) if (await cached(verdicts, grant.digest, () => holds(grant))) kept.push(grant.group);
  return { ...digests, kept };
}
