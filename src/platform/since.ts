import { parseDuration } from './rules/duration.js';
import { WavelockError } from './rules/errors.js';

/** The value of --since in milliseconds, at most back to the epoch. */
export function sinceOf(text: string, option = '--since'): number {
  // A caller of the typed client may give a number or a Date.
  const ms = typeof text === 'string' ? parseDuration(text) : undefined;
  if (ms !== undefined) return Math.min(ms, Date.now());
  const fault = /^\d+$/.test(text) ? 'needs a unit' : 'is no length of time. Give a number and a unit';
  throw new WavelockError('InvalidInput', `${option} ${text} ${fault}, as in 12h or 7d.`);
}
