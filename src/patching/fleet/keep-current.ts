// Keeps the record of a scanned host current while a wave works on it. Nothing here can fail a visit.
import { HostUnreachable } from '../../hosts/errors.js';
import type { HostContents } from '../../hosts/rules/scan.js';
import { atMost } from '../../platform/at-most.js';
import { isoTime } from '../../platform/rules/duration.js';
import { type AfterWork, afterUnreadWork, afterWork, type StepEnd, stepEndOf } from '../rules/next-scan.js';
import type { StoredScan } from '../rules/scan.js';
import type { InstallEnd, RebootEnd, RestartEnd } from '../rules/visit.js';
import type { OpenHost } from '../site.js';
import { readPending } from './store.js';
import { type RecordNeeds, updateRecord } from './update-record.js';

/** A visit waits this long for the database's first answer, and then for the rest. The work goes on without it. */
const LOOK_UP_MS = 1000;
const UPDATE_MS = 10_000;
const READ_MS = 5 * 60_000;

export interface KeepNeeds extends RecordNeeds {
  openHost: OpenHost;
  /** Has the host scanned once its visit is over, and waits out an outage of the database. */
  rescan: (host: string) => Promise<void>;
  warn: (message: string, error: unknown) => void;
}

async function update(needs: KeepNeeds, host: string, end: StepEnd): Promise<void> {
  const client = needs.openHost(host, AbortSignal.timeout(READ_MS));
  const read = async (): Promise<HostContents | undefined> => {
    try {
      const contents = await client.contents();
      return 'inUseBy' in contents ? undefined : contents;
    } catch (error) {
      if (error instanceof HostUnreachable) return undefined;
      throw error;
    }
  };
  const contents = end === 'lost' ? undefined : await read();
  const at = isoTime(Date.now());
  let after: AfterWork | undefined;
  const next = (earlier: StoredScan | undefined, hasOutsideChanges: boolean): StoredScan | undefined => {
    if (!earlier) return undefined;
    after = contents
      ? afterWork(earlier, contents, at, end === 'unmet' || hasOutsideChanges)
      : afterUnreadWork(earlier);
    return after.record;
  };
  await updateRecord(needs, { host, at, next, journal: () => client.journal() });
  if (after?.needsScan) await needs.rescan(host);
}

/** It is awaited, so that `hosts updates` is right as soon as the wave has ended. A host without a record costs no call. */
export async function keepCurrent(needs: KeepNeeds, host: string, end: StepEnd): Promise<void> {
  const { records, rescan, warn } = needs;
  const lookUp = async (): Promise<boolean> =>
    records.areKept && (await records.use((db) => readPending(db, [host]))).length > 0;
  const hasRecord = lookUp();
  const updating = hasRecord
    .then((has) => (has ? update(needs, host, end) : undefined))
    .catch((error: unknown) => {
      warn(`The record of ${host} was not updated, so it is scanned after its visit`, error);
      return rescan(host);
    })
    .catch((error: unknown) => warn(`The record of ${host} stays as it is until the next scan`, error));
  const hasAnswered = hasRecord.then(
    () => true,
    () => true,
  );
  if (await atMost(LOOK_UP_MS, hasAnswered)) await atMost(UPDATE_MS, updating);
}

export type AfterStep = (host: string, end: StepEnd) => Promise<void>;

/** A job goes on when its step is cut off, so a step that throws may have changed the host too. */
export async function withUpkeep<T extends InstallEnd | RebootEnd | RestartEnd>(
  afterStep: AfterStep,
  host: string,
  step: () => Promise<T>,
): Promise<T> {
  let end: T | undefined;
  try {
    return (end = await step());
  } finally {
    await afterStep(host, end ? stepEndOf(end) : 'lost');
  }
}
