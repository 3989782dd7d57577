import cvss from 'ae-cvss-calculator';
import type { Severity } from '../../hosts/rules/scan.js';
import { cached } from '../../platform/rules/lists.js';

/** The library's own types give `any`. */
interface Vector {
  isBaseFullyDefined(): boolean;
  calculateScores(): { overall: number };
}

/** A feed has a few thousand different vectors. */
const known = new Map<string, Severity | undefined>();

function scoreOf(vector: string): number | undefined {
  try {
    const parsed = cvss.fromVector(vector) as Vector | undefined;
    return parsed?.isBaseFullyDefined() ? parsed.calculateScores().overall : undefined;
  } catch {
    // A severity only orders a list, so a bad vector must not cost the record.
    return undefined;
  }
}

/** By the rating scale of CVSS 3 and 4. */
export function severityOfVector(vector: string): Severity | undefined {
  return cached(known, vector, () => {
    const score = scoreOf(vector);
    if (score === undefined) return undefined;
    return score >= 9 ? 'critical' : score >= 7 ? 'high' : score >= 4 ? 'medium' : score > 0 ? 'low' : 'negligible';
  });
}
