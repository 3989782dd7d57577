// Counting and shortening, for text and pages alike.
import prettyMs from 'pretty-ms';

export interface Label {
  text: string;
  tone: 'good' | 'info' | 'quiet' | 'warn' | 'bad';
}

export const figure = (count: number): string => count.toLocaleString('en-US');

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${figure(count)} ${count === 1 ? noun : nouns}`;

export const ageOf = (time: string, now: string): string =>
  prettyMs(Math.max(Date.parse(now) - Date.parse(time), 1000), { compact: true });

/** The first few names, and how many more there are. */
export function few(names: Iterable<string>, most: number): string {
  const all = [...new Set(names)];
  return all.length <= most + 1
    ? all.join(', ')
    : `${all.slice(0, most).join(', ')} and ${figure(all.length - most)} more`;
}
