// The metrics for the fleet's state. Hosts turn unknown by time alone, so these are counted again and again.
import { setTimeout as sleep } from 'node:timers/promises';
import type { MetricMeter } from '@temporalio/common';
import type { Reloading } from '../../platform/files/reloading.js';
import type { Records } from '../../records/records.js';
import type { Site } from '../site.js';
import { countUpdates } from './answers.js';

const LEAST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 60_000;
/** Counting a large fleet takes about this share of the worker's time. */
const SHARE = 1 / 200;
const HELP = {
  behind: 'Hosts that lack an update',
  unknown: 'Hosts of which no scan can say what they lack',
  owing_reboot: 'Hosts that owed a reboot when they were last read',
};

export async function keepGauges(
  meter: MetricMeter,
  { records, site }: { records: Records; site: Reloading<Site> },
  signal: AbortSignal,
): Promise<void> {
  const set = (name: keyof typeof HELP, value: number): void =>
    meter.createGauge(`wavelock_hosts_${name}`, 'int', undefined, HELP[name]).set(value);
  let size: number | undefined;
  while (!signal.aborted) {
    const began = Date.now();
    let pauseMs = LEAST_PAUSE_MS;
    try {
      const { inventory, config } = site.current();
      const keys = inventory.machines.map(({ key }) => key);
      if (records.areKept) {
        size = keys.length;
        const hosts = await records.use((db) => countUpdates(db, keys, config.scan.staleAfter));
        set('behind', hosts.filter(({ state }) => state === 'behind').length);
        set('unknown', hosts.filter(({ state }) => state === 'unknown').length);
        set('owing_reboot', hosts.filter(({ reboot }) => reboot === 'owed').length);
        pauseMs = Math.min(Math.max(pauseMs, (Date.now() - began) / SHARE), LONGEST_PAUSE_MS);
      }
    } catch {
      // Without the records, nothing is known of any host.
      if (size !== undefined) set('unknown', size);
    }
    await sleep(pauseMs, undefined, { signal, ref: false }).catch(() => undefined);
  }
}
