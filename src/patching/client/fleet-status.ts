// `hosts status`: what waves have left behind, together with what scans have found.
import { messageOf } from '../../platform/rules/errors.js';
import { requireWorker } from '../../platform/temporal/connection.js';
import { lookUp } from '../../records/client.js';
import { type FleetStatus, withScans } from '../rules/attention.js';
import { type HostCounts, standingsQuestion } from '../rules/fleet.js';
import { hostsStatus } from './hosts.js';
import type { Waves } from './waves.js';

/** What the waves say needs no worker, and is most wanted when there is none. */
const WORKER_MS = 8000;

async function readStandings({ site: { client }, taskQueue }: Waves): Promise<HostCounts[] | string> {
  const deadline = Date.now() + WORKER_MS;
  try {
    await requireWorker(client, taskQueue);
    return await client.withDeadline(deadline, () => lookUp({ client, taskQueue }, standingsQuestion, {}));
  } catch (error) {
    return Date.now() >= deadline ? `No worker answered within ${WORKER_MS / 1000} seconds.` : messageOf(error);
  }
}

export async function fleetStatus(waves: Waves): Promise<FleetStatus> {
  const [hosts, standings] = await Promise.all([hostsStatus(waves.site, waves.pages), readStandings(waves)]);
  return typeof standings === 'string' ? { hosts, noScans: standings } : withScans(hosts, standings);
}
