// Replaces a host's record, and adds to its history the changes that we did not make.
import type { JournalEntry } from '../../hosts/rules/facts.js';
import type { HostClient } from '../../hosts/types.js';
import type { Records } from '../../records/records.js';
import { addHostEvents } from '../audit/event-store.js';
import { havePackagesChanged, outsideEvent } from '../rules/outside.js';
import type { StoredScan } from '../rules/scan.js';
import { readScan, writeScan } from './store.js';

/** A record from further in the future was written by a wrong clock, and must not keep out every new reading. */
const SKEW_MS = 60_000;

export interface RecordNeeds {
  records: Pick<Records, 'use' | 'areKept'>;
  installation: string;
}

export interface NewReading {
  host: string;
  /** When the host answered. */
  at: string;
  journal: HostClient['journal'];
  /** Gives undefined to leave the record as it is. It runs again if the change that it makes was not ours. */
  next(earlier: StoredScan | undefined, hasOutsideChanges: boolean): StoredScan | undefined;
}

/** A scan and a wave may both have read the host. The later reading wins, whichever is written first. */
export async function updateRecord({ records, installation }: RecordNeeds, reading: NewReading): Promise<void> {
  let journal: JournalEntry[] | undefined;
  for (;;) {
    const earlier = await records.use((db) => readScan(db, reading.host));
    if (earlier && earlier.readAt >= reading.at && Date.parse(earlier.readAt) < Date.now() + SKEW_MS) return;
    const draft = reading.next(earlier, false);
    if (!draft) return;
    const hasChanged = earlier !== undefined && havePackagesChanged(earlier, draft.packages);
    if (hasChanged) journal ??= (await reading.journal()).entries;
    const event = hasChanged ? outsideEvent(earlier, draft, journal ?? [], installation) : undefined;
    const record = (event && reading.next(earlier, true)) ?? draft;
    const isWritten = await records.use((db) =>
      writeScan(db, record, earlier, event && ((transaction) => addHostEvents(transaction, [event]))),
    );
    if (isWritten) return;
  }
}
