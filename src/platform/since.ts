import { parseDuration } from './rules/duration.js';
import { WavelockError } from './rules/errors.js';

/** The value of --since in milliseconds, at most back to the epoch. */
export function sinceOf(text: string, option = '--since'): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new WavelockError('InvalidInput', `${option} ${text} needs a unit, as in 12h or 7d.`);
  return Math.min(ms, Date.now());
}
