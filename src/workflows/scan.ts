import { isCancellation, proxyActivities, sleep } from '@temporalio/workflow';
import type { ScanActivities } from '../activities/scans.js';
import type { MissedHost, ScanResult } from '../patching/rules/fleet.js';
import { messageOf } from '../platform/rules/errors.js';
import { counted, some } from '../platform/rules/text.js';
import { unwrapped } from './failures.js';
import { requireInput } from './input-guards.js';
import { announce } from './notify.js';
import { lastingRunId } from './run-id.js';
import { startingSchedule } from './starting-schedule.js';
import { mapLimited } from './wave/concurrency.js';

const BATCH_SIZE = 100;
/** Several, so that a host that hangs holds up no more than its own batch. */
const BATCHES_AT_ONCE = 8;
/** The host's own daily update may start at the same hour as the schedule. */
const SECOND_TRY_AFTER = '15m';
const RESCAN_ROUNDS = 100;
const LONGEST_PAUSE_MS = 15 * 60_000;

/** They deal with a host that does not answer themselves, so a retry means a lost worker or database. */
const trying = (maximumAttempts: number): ScanActivities =>
  proxyActivities<ScanActivities>({
    startToCloseTimeout: '2d',
    heartbeatTimeout: '30s',
    retry: { maximumInterval: '1m', maximumAttempts },
  });
const attended = trying(3);
const scheduled = trying(30);
const forEver = trying(Infinity);

async function scanInBatches({ scanHosts }: ScanActivities, hosts: readonly string[]): Promise<MissedHost[]> {
  const batches = Array.from({ length: Math.ceil(hosts.length / BATCH_SIZE) }, (_, place) =>
    hosts.slice(place * BATCH_SIZE, (place + 1) * BATCH_SIZE),
  );
  return (await mapLimited(batches, BATCHES_AT_ONCE, (batch) => scanHosts(batch))).flat();
}

async function scanOnDemand(input: unknown): Promise<ScanResult> {
  const hosts = await attended.selectScan(input);
  return { hosts: hosts.length, missed: (await scanInBatches(attended, hosts)).length };
}

/** Nobody watches a schedule, so whatever goes wrong is announced. */
async function scanOnSchedule(input: unknown): Promise<ScanResult> {
  const tell = (what: string, text: string, hosts?: string[]): Promise<void> =>
    announce({
      id: `scan-${lastingRunId()}-${what}`,
      event: 'failed',
      text: `The scheduled scan ${text}`,
      hosts,
    });
  try {
    const hosts = await scheduled.selectScan(input);
    const syncing = attended.syncBeforeScan().catch((error: unknown) => [messageOf(error)]);
    let missed = await scanInBatches(scheduled, hosts);
    const faults = await syncing;
    if (faults.length > 0) await tell('feeds', `could not sync the advisories. ${faults.join(' ')}`);
    const inUse = missed.filter((it) => it.inUse).map(({ host }) => host);
    if (inUse.length > 0) {
      await sleep(SECOND_TRY_AFTER);
      missed = [...missed.filter((it) => !it.inUse), ...(await scanInBatches(scheduled, inUse))];
    }
    const names = missed.map(({ host }) => host);
    if (names.length > 0) {
      const text = `missed ${counted(names.length, 'host')}: ${some(names)}. "wavelock hosts updates" says why.`;
      await tell('hosts', text, names);
    }
    return { hosts: hosts.length, missed: missed.length };
  } catch (error) {
    if (!isCancellation(error)) await tell('failed', `failed: ${messageOf(error)}`);
    throw error;
  }
}

/** `scan/<task queue>/…`, or any ID: reads hosts into the records. Takes `{pattern?}`. */
export function scan(input: unknown): Promise<ScanResult> {
  return unwrapped((startingSchedule() ? scanOnSchedule : scanOnDemand)(input ?? {}));
}

/** `rescan/<host>`: brings a record up to date that a visit could not. It waits for the visit, and for the database. */
export async function rescan(input: { host: string }): Promise<void> {
  requireInput('rescan', input, { host: '' });
  for (let round = 0; round < RESCAN_ROUNDS; round++) {
    await sleep(Math.min(Math.round(500 * 1.3 ** round), LONGEST_PAUSE_MS));
    if ((await unwrapped(forEver.rescanHost(input.host))) === 'done') return;
  }
}
