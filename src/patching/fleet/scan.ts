// Scans hosts into the records.
import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { HostUnreachable } from '../../hosts/errors.js';
import type { HostClient } from '../../hosts/types.js';
import { isoTime } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import type { MissedHost } from '../rules/fleet.js';
import { afterScan } from '../rules/next-scan.js';
import type { OpenHost } from '../site.js';
import type { Delays } from '../visit/delays.js';
import { unlessHung } from '../visit/hanging.js';
import { readPending, writeMissedScan } from './store.js';
import { type RecordNeeds, updateRecord } from './update-record.js';

/** Over all scans of this worker, and apart from the waves' probes, which must not queue behind a fleet. */
const scans = pLimit(16);
const FACTS_MS = 60_000;

export interface ScanNeeds extends RecordNeeds {
  openHost: OpenHost;
  delays: Delays;
}

async function scanHost(needs: ScanNeeds, host: string, signal: AbortSignal): Promise<MissedHost | undefined> {
  const { openHost, delays, records } = needs;
  const miss = (detail: string): Promise<void> =>
    records.use((db) => writeMissedScan(db, host, { at: isoTime(Date.now()), detail }));
  const open = (until: AbortSignal): HostClient => openHost(host, until);
  delays.note(host);
  try {
    const scan = await delays.naming(host, open, () =>
      unlessHung(open, (it) => it.scan(), { factsMs: FACTS_MS }, signal),
    );
    if ('inUseBy' in scan) {
      await miss(`${host} was left alone, since it is in use by ${scan.inUseBy}. Scan again after that.`);
      return { host, inUse: true };
    }
    const at = isoTime(Date.now());
    const journal = (): ReturnType<HostClient['journal']> => open(signal).journal();
    await updateRecord(needs, { host, at, journal, next: (earlier) => afterScan(host, earlier, scan, at) });
    return undefined;
  } catch (error) {
    signal.throwIfAborted();
    // Any other is the database's, and has the batch tried again.
    if (!(error instanceof HostUnreachable || error instanceof WavelockError)) throw error;
    await miss(error.message);
    return { host };
  } finally {
    delays.remove(host);
  }
}

/** Gives the hosts that it did not read. A retry passes over those that have been scanned `since`. */
export async function scanHosts(
  needs: ScanNeeds,
  hosts: readonly string[],
  since: string | undefined,
  signal: AbortSignal,
): Promise<MissedHost[]> {
  const known = await needs.records.use((db) => readPending(db, hosts));
  const done = new Set(known.flatMap(({ summary }) => (since && summary.scannedAt >= since ? [summary.host] : [])));
  const failing = new AbortController();
  const either = AbortSignal.any([signal, failing.signal]);
  setMaxListeners(0, either);
  try {
    const left = hosts.filter((host) => !done.has(host));
    const ends = await scans.map(left, (host) => (either.aborted ? undefined : scanHost(needs, host, either)));
    signal.throwIfAborted();
    return ends.filter((missed) => missed !== undefined);
  } finally {
    failing.abort();
  }
}
