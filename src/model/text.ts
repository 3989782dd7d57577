// Phrases that several parts of the product say alike.
import { OUTCOMES, type Totals } from './report.js';

/** The first few, and how many more there are. */
export function some(items: readonly string[], { shown = 8, separator = ', ' } = {}): string {
  const more = items.length > shown ? `${separator === ', ' ? ' ' : separator}and ${items.length - shown} more` : '';
  return items.slice(0, shown).join(separator) + more;
}

export function totalsText(totals: Totals): string {
  const counts = OUTCOMES.filter((outcome) => totals[outcome] > 0).map((outcome) => `${totals[outcome]} ${outcome}`);
  return counts.join(', ') || 'no targets';
}

export const oneMachineText = (key: string, alias: string): string =>
  `${key} and ${alias} are one machine. Add "aliases: { ${key}: [${alias}] }" to the config.`;
