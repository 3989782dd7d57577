// Converts between moments and what a zone's clocks show. A "wall" time is that reading, written as if it were UTC.
import { IANAZone } from 'luxon';
import { DAY_MS, MINUTE_MS } from './cron.js';

/** Asking Intl takes microseconds, and a search over two years can ask a million times. */
const midnightOffsets = new Map<string, Map<number, number>>();

const exactOffset = (zone: string, ms: number): number => IANAZone.create(zone).offset(ms) * MINUTE_MS;

function midnightOffset(zone: string, day: number): number {
  let known = midnightOffsets.get(zone);
  if (!known) midnightOffsets.set(zone, (known = new Map<number, number>()));
  let offset = known.get(day);
  if (offset === undefined) known.set(day, (offset = exactOffset(zone, day * DAY_MS)));
  return offset;
}

function offsetAt(zone: string, ms: number): number {
  const day = Math.floor(ms / DAY_MS);
  const offset = midnightOffset(zone, day);
  return offset === midnightOffset(zone, day + 1) ? offset : exactOffset(zone, ms);
}

export const wallTime = (zone: string, ms: number): number => ms + offsetAt(zone, ms);

/** The moment of the one clock change between two others. */
function changeBetween(zone: string, before: number, after: number): number {
  const old = exactOffset(zone, before);
  while (after - before > 1) {
    const middle = Math.floor((before + after) / 2);
    if (exactOffset(zone, middle) === old) before = middle;
    else after = middle;
  }
  return after;
}

/** The moments at which the clocks go forward. */
export function forwardChanges(zone: string, fromMs: number, toMs: number): number[] {
  const changes: number[] = [];
  for (let day = Math.floor(fromMs / DAY_MS); day * DAY_MS < toMs; day += 7) {
    if (midnightOffset(zone, day + 7) <= midnightOffset(zone, day)) continue;
    changes.push(changeBetween(zone, day * DAY_MS, (day + 7) * DAY_MS));
  }
  return changes;
}

/** When the clocks first show `wall` or later: a repeated time's first pass, and for a skipped one the change itself. */
export function momentOf(zone: string, wall: number): number {
  const byOldOffset = wall - offsetAt(zone, wall - DAY_MS);
  if (wallTime(zone, byOldOffset) === wall) return byOldOffset;
  const byNewOffset = wall - offsetAt(zone, wall + DAY_MS);
  return wallTime(zone, byNewOffset) === wall ? byNewOffset : changeBetween(zone, byNewOffset, byOldOffset);
}
