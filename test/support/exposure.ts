// Asks `hosts exposed` of hosts that a test describes, through the real tables.
import { exposedHosts } from '../../src/patching/advisories/exposed.js';
import { writeScan } from '../../src/patching/fleet/store.js';
import type { Database } from '../../src/records/migrations/index.js';

export const installed = (name: string, version: string, source = name, sourceVersion = version, more = {}) => ({
  name,
  version,
  source,
  sourceVersion,
  ...more,
});

export const updateOf = ({ name, version, source, sourceVersion }: any, to: string, more = {}) => ({
  ...{ name, from: version, to, source, sourceVersion },
  ...{ security: true, advisories: [], cves: [], firstSeen: '2026-01-01T00:00:00.000Z', ...more },
});

/** A host is a Debian 12 with nothing pending, unless it says otherwise. One that is undefined was never scanned. */
export async function exposedAmong(db: Database, id: string, hosts: Record<string, object | undefined>) {
  await db.deleteFrom('scanned_hosts').execute();
  const at = new Date().toISOString();
  const usual = { scannedAt: at, readAt: at, clock: 1, os: 'debian 12', driver: 'apt', reboot: 'none' as const };
  for (const [host, scan] of Object.entries(hosts)) {
    if (scan) await writeScan(db, { host, ...usual, staleServices: [], packages: [], updates: [], ...scan });
  }
  return exposedHosts(db, id, Object.keys(hosts), 86_400_000);
}
