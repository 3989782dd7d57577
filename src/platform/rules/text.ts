// Phrases that several parts of the product say alike. A stall's notice is named after its text, so their form is in
// stored histories. Pages, which can be more polished, have their own in patching/report/words.ts.

/** The first few, and how many more there are. */
export function some(items: readonly string[], { shown = 8, separator = ', ' } = {}): string {
  const more = items.length > shown ? `${separator === ', ' ? ' ' : separator}and ${items.length - shown} more` : '';
  return items.slice(0, shown).join(separator) + more;
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
