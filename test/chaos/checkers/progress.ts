// P7: once faults stop, everything ends, unless it waits for a person and says so.
import type { Evidence } from '../evidence.js';
import { isShared } from './witness.js';

export function* progress(evidence: Evidence) {
  for (const { id, status } of evidence.stalled) yield `${id} does not end, and says ${JSON.stringify(status)}`;
  for (const { machine, unfinished } of evidence.cleared)
    if (!unfinished && !isShared(evidence, machine)) yield `${machine} held up a limit, with no unfinished visit`;
}
