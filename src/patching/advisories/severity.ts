import { SEVERITIES, type Severity } from '../../hosts/rules/scan.js';

/** Undefined for words such as `not yet assigned`. */
export function severityNamed(word: string | undefined): Severity | undefined {
  // Debian marks a rating that it has taken from NVD with stars.
  const plain = word?.toLowerCase().replace(/\*+$/, '');
  return plain === 'unimportant' ? 'negligible' : SEVERITIES.find((it) => it === plain);
}

export const worstOf = (severities: readonly (Severity | undefined)[]): Severity | undefined =>
  SEVERITIES.findLast((it) => severities.includes(it));
