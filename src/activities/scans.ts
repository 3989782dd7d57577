import { Context, log } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { syncAdvisories } from '../patching/client/advisories.js';
import { hostsAskedFor } from '../patching/fleet/answers.js';
import { type AfterStep, keepCurrent } from '../patching/fleet/keep-current.js';
import { scanHosts } from '../patching/fleet/scan.js';
import { readPending } from '../patching/fleet/store.js';
import type { MissedHost } from '../patching/rules/fleet.js';
import type { OpenHost, Site } from '../patching/site.js';
import { Delays } from '../patching/visit/delays.js';
import type { Reloading } from '../platform/files/reloading.js';
import { isoTime } from '../platform/rules/duration.js';
import { messageOf } from '../platform/rules/errors.js';
import { hostId, makeId } from '../platform/rules/ids.js';
import { describeRun, isRunning } from '../platform/temporal/runs.js';
import type { Records } from '../records/records.js';
import { heartbeating } from './context.js';

export interface ScanActivities {
  selectScan(this: void, input: unknown): Promise<string[]>;
  scanHosts(this: void, hosts: string[]): Promise<MissedHost[]>;
  /** Does nothing unless the config has `advisories`. Gives what went wrong. */
  syncBeforeScan(this: void): Promise<string[]>;
  rescanHost(this: void, host: string): Promise<'done' | 'later'>;
}

interface Needs {
  client: Client;
  taskQueue: string;
  site: Reloading<Site>;
  openHost: OpenHost;
  records: Records;
  installation: string;
}

export function scanActivities(needs: Needs): ScanActivities {
  const { client, site, records } = needs;

  function scan(hosts: string[]): Promise<MissedHost[]> {
    const { attempt, scheduledTimestampMs } = Context.current().info;
    const since = attempt > 1 ? isoTime(scheduledTimestampMs) : undefined;
    const delays = new Delays();
    return heartbeating((signal) => scanHosts({ ...needs, delays }, hosts, since, signal), delays.list);
  }

  return {
    async selectScan(input) {
      const hosts = hostsAskedFor(site.fresh(), input);
      // No host is asked unless its answer can be kept.
      return heartbeating(() => records.use(() => Promise.resolve(hosts)));
    },
    scanHosts: scan,
    async syncBeforeScan() {
      if (!site.fresh().config.advisories) return [];
      const { osv, kev } = await heartbeating(() => syncAdvisories(needs));
      return [osv.error, kev.error].filter((error) => error !== undefined);
    },
    async rescanHost(host) {
      if ((await heartbeating(() => records.use((db) => readPending(db, [host])))).length === 0) return 'done';
      if (isRunning(await describeRun(client, hostId(host)))) return 'later';
      return (await scan([host]))[0]?.inUse ? 'later' : 'done';
    },
  };
}

export function recordKeeper(needs: Needs): AfterStep {
  const { client, taskQueue } = needs;
  async function rescan(host: string): Promise<void> {
    // One that is under way may have read the host before this step.
    const options = { workflowId: makeId('rescan', host), workflowIdConflictPolicy: 'TERMINATE_EXISTING' } as const;
    await client.workflow.start('rescan', { ...options, taskQueue, args: [{ host }] });
  }
  function warn(message: string, error: unknown): void {
    log.warn(message, { error: messageOf(error) });
  }
  return (host, end) => keepCurrent({ ...needs, rescan, warn }, host, end);
}
