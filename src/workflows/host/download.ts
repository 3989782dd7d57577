// Checks the room and fetches the packages before a host takes a slot or is drained.
import { uuid4 } from '@temporalio/workflow';
import { participantWork, patchesToFetch, resultsAfterFailedDownload } from '../../patching/rules/participants.js';
import { remoteJob } from '../proxies.js';
import { downloadsBeforeDrain } from '../released.js';
import { lose, unlessWithdrawn } from './steps.js';
import type { Visit } from './visit.js';

/**
 * A wave that cannot have its packages is answered at once, and the others go on without it.
 * `changed`: those that are left may have nothing to do, or may no longer be let in, so the visit must begin again.
 */
export async function download(visit: Visit): Promise<'ready' | 'changed' | 'lost'> {
  const { queue } = visit;
  const due = visit.participants.filter((it) => patchesToFetch(it).length > 0 && !queue.downloaded.has(it.request.id));
  if (due.length === 0 || !downloadsBeforeDrain()) return 'ready';

  const works = due.map((it) => ({ ...participantWork(it), patches: patchesToFetch(it) }));
  queue.show('downloading', visit.waves);
  // The job's ID is made here, so that a retry of the activity rejoins that job and starts no other.
  const end = await unlessWithdrawn(visit, () => remoteJob.downloadOnHost(visit.host, uuid4(), works, visit.start));
  if (!end) return 'lost';
  if (end.kind === 'down') return lose(visit, end).kind;

  for (const [place, participant] of due.entries()) {
    const failures = end.failures[place] ?? [];
    if (failures.length > 0) participant.results = resultsAfterFailedDownload(participant, failures);
    else queue.downloaded.add(participant.request.id);
  }
  const failed = due.filter(({ results }) => results !== undefined);
  if (failed.length > 0) await visit.dismiss(failed);
  return failed.length > 0 || end.tookLong ? 'changed' : 'ready';
}
