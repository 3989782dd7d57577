// Copies the runs of waves, and what they did to each host, from Temporal to the records.
import { messageOf } from '../../platform/rules/errors.js';
import { pausedInTemporal } from '../../platform/temporal/results.js';
import { isPaused, isRunning } from '../../platform/temporal/runs.js';
import type { Leftover, Pass, Source } from '../../records/collector.js';
import type { Database } from '../../records/migrations/index.js';
import { withAttempts } from '../client/attempts.js';
import { isRollbackRun, readSnapshot, runsSince, type SiteClient, type WaveExecution } from '../client/ledgers.js';
import { Pages } from '../client/pages.js';
import type { KeyedEvent } from '../rules/host-event.js';
import { eventsOfLedger } from '../rules/ledger-events.js';
import { fold } from '../rules/ledger.js';
import type { Ledger } from '../rules/snapshot.js';
import { addHostEvents } from './event-store.js';
import { lateVisits } from './late-visits.js';
import { storeRun } from './wave-store.js';

type Site = SiteClient & { taskQueue: string };

/** How soon a run is read again that is open, or could not be read. */
const AGAIN_MS = 60_000;
/** A large wave is read more rarely, so that it gets at most this share of the worker's time. */
const SHARE_OF_TIME = 0.01;

const chainOf = ({ memo, runId }: WaveExecution): string => (memo?.chain as string | undefined) ?? runId;

interface Reading {
  ledger: Ledger;
  events: KeyedEvent[];
  /** There is nothing more to learn of the run. */
  settled: boolean;
}

async function read(site: Site, run: WaveExecution): Promise<Reading | undefined> {
  const own = await readSnapshot(site.client, run);
  // An open run is asked by its name, which a retry may have taken since.
  if (isRunning(run) && own.ledger.chain !== chainOf(run)) return undefined;
  const snapshot = await withAttempts(site, run, own);
  // With a cache of its own, since running waves need what is in the worker's.
  const paged = await new Pages(site.client, site.taskQueue).records(snapshot.ledger.pages);
  const records = [...paged, ...snapshot.ledger.recent];
  const late = await lateVisits(site.client, snapshot, records);
  return {
    ledger: { snapshot, hosts: fold(records) },
    events: eventsOfLedger(snapshot, records, late.records),
    settled: !isRunning(run) && !late.isAnyUnderWay,
  };
}

async function isSettled(db: Database, run: WaveExecution): Promise<boolean> {
  const row = await db
    .selectFrom('wave_runs')
    .select(['run_id', 'settled'])
    .where('chain', '=', chainOf(run))
    .executeTakeFirst();
  // A reset gives a chain that had ended another last run.
  return row?.settled === 1 && row.run_id === run.runId;
}

export function waveSource(site: Site): Source {
  /** By chain. */
  const deferred = new Map<string, { until: number; failure?: string }>();

  async function copy(db: Database, run: WaveExecution): Promise<'settled' | 'unsettled'> {
    const began = Date.now();
    let reading: Reading | undefined;
    try {
      reading = await read(site, run);
    } catch (error) {
      deferred.set(chainOf(run), { until: Date.now() + AGAIN_MS, failure: messageOf(error) });
      return 'unsettled';
    }
    deferred.delete(chainOf(run));
    if (!reading) return 'unsettled';
    const { ledger, events, settled } = reading;
    // The events come first, since a run that is stored as settled is not read again.
    await addHostEvents(db, events);
    await storeRun(db, ledger, { runId: run.runId, refused: !run.memo?.chain, settled });
    if (isRunning(run)) {
      deferred.set(chainOf(run), { until: Date.now() + Math.max(AGAIN_MS, (Date.now() - began) / SHARE_OF_TIME) });
    }
    return settled ? 'settled' : 'unsettled';
  }

  function isDue(run: WaveExecution, afresh: Pass['afresh']): boolean {
    const { until = run.startTime.getTime() + AGAIN_MS, failure } = deferred.get(chainOf(run)) ?? {};
    // It answers no query.
    if (isPaused(run)) return false;
    const isAskedFor = afresh === 'all' || (afresh === 'rollbacks' && isRollbackRun(run));
    return Date.now() >= until || (failure === undefined && (isAskedFor || !isRunning(run)));
  }

  function leftoverOf(run: WaveExecution): Leftover {
    const closedAt = run.closeTime?.getTime() ?? Date.now();
    const cause = pausedInTemporal(run) ?? deferred.get(chainOf(run))?.failure;
    if (cause === undefined) return { closedAt };
    const text = `${run.workflowId} could not be copied to the records: ${cause}`;
    return { closedAt, problem: { text, rollbackUntil: isRollbackRun(run) ? closedAt : undefined } };
  }

  return async (db, { since, afresh }) => {
    const leftovers: Leftover[] = [];
    // Oldest first, as Temporal forgets them.
    for (const run of (await runsSince(site, since, { withRefusals: true })).reverse()) {
      if (!isRunning(run) && (await isSettled(db, run))) continue;
      if (isDue(run, afresh) && (await copy(db, run)) === 'settled') continue;
      leftovers.push(leftoverOf(run));
    }
    return leftovers;
  };
}
