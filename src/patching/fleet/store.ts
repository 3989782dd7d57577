// Writes and reads the hosts' records.
import type { InstalledPackage } from '../../hosts/rules/scan.js';
import { isoTime } from '../../platform/rules/duration.js';
import { groupBy } from '../../platform/rules/lists.js';
import type { Database } from '../../records/migrations/index.js';
import type { MissedScan, ScanSummary, StoredScan, Update, UpdatesBySight } from '../rules/scan.js';
import { distinctIds, idsOf, inChunks, packIds, unpackIds, valuesOf } from './shared-rows.js';

/**
 * Replaces the record `earlier`, or makes the first, and runs `alongside` in the same transaction. Gives false, and
 * writes nothing, if another writer has been there since.
 */
export async function writeScan(
  db: Database,
  { packages, updates, ...summary }: StoredScan,
  earlier?: Pick<ScanSummary, 'readAt'>,
  alongside?: (transaction: Database) => Promise<void>,
): Promise<boolean> {
  const shared = updates.map(({ firstSeen, ...update }) => update);
  const updateIds = await idsOf(db, 'scanned_updates', shared);
  const bySight = groupBy(updateIds.keys(), (place) => updates[place]?.firstSeen);
  const row = {
    host: summary.host,
    read_at: Date.parse(summary.readAt),
    summary: JSON.stringify(summary),
    updates: JSON.stringify([...bySight].map(([at, places]) => [at, places.map((place) => updateIds[place])])),
    packages: packIds(await idsOf(db, 'scanned_packages', packages)),
  };
  return db.transaction().execute(async (transaction) => {
    const writing = earlier
      ? transaction
          .updateTable('scanned_hosts')
          .set(row)
          .where('host', '=', row.host)
          .where('read_at', '=', Date.parse(earlier.readAt))
          .returning('host')
      : transaction
          .insertInto('scanned_hosts')
          .values(row)
          .onConflict((it) => it.doNothing())
          .returning('host');
    if ((await writing.execute()).length === 0) return false;
    await alongside?.(transaction);
    return true;
  });
}

export async function writeMissedScan(db: Database, host: string, { at, detail }: MissedScan): Promise<void> {
  // It may quote the host. PostgreSQL refuses a NUL, and SQLite ends the text there.
  const row = { host, at: Date.parse(at), detail: detail.replaceAll('\0', '') };
  await db
    .insertInto('missed_scans')
    .values(row)
    .onConflict((it) => it.column('host').doUpdateSet(row))
    .execute();
}

export async function readMissedScans(db: Database, hosts: readonly string[]): Promise<Map<string, MissedScan>> {
  const rows = await inChunks(hosts, (chunk) =>
    db.selectFrom('missed_scans').selectAll().where('host', 'in', chunk).execute(),
  );
  return new Map(rows.map(({ host, at, detail }) => [host, { at: isoTime(at), detail }]));
}

export interface PendingOnHost {
  summary: ScanSummary;
  updates: UpdatesBySight;
}

/** Leaves the packages unread. A host that was never scanned is left out, here and below. */
export async function readPending(db: Database, hosts: readonly string[]): Promise<PendingOnHost[]> {
  const rows = await inChunks(hosts, (chunk) =>
    db.selectFrom('scanned_hosts').select(['summary', 'updates']).where('host', 'in', chunk).execute(),
  );
  return rows.map(parsePending);
}

function parsePending({ summary, updates }: { summary: string; updates: string }): PendingOnHost {
  return { summary: JSON.parse(summary) as ScanSummary, updates: JSON.parse(updates) as UpdatesBySight };
}

export function readUpdates(db: Database, hosts: readonly PendingOnHost[]): Promise<Map<number, Update>> {
  return valuesOf(db, 'scanned_updates', distinctIds(hosts.flatMap(({ updates }) => updates.map(([, ids]) => ids))));
}

/** Each test runs once for a package or an update, however many hosts have it. Those that fail it are left out. */
export interface Selection {
  packages?: (it: InstalledPackage) => boolean;
  updates?: (it: Update) => boolean;
}

/** By host. For a whole fleet, select what is needed. Hosts share the objects of their packages. */
export async function readScans(
  db: Database,
  hosts: readonly string[],
  select: Selection = {},
): Promise<Map<string, StoredScan>> {
  const rows = await inChunks(hosts, async (chunk) => {
    const query = db.selectFrom('scanned_hosts').select(['summary', 'updates', 'packages']).where('host', 'in', chunk);
    return (await query.execute()).map((row) => ({ ...parsePending(row), ids: unpackIds(row.packages) }));
  });
  const allPackages = await valuesOf<InstalledPackage>(db, 'scanned_packages', distinctIds(rows.map(({ ids }) => ids)));
  const packageAt = selectedById(allPackages, select.packages);
  const updateAt = selectedById(await readUpdates(db, rows), select.updates);

  const scans = new Map<string, StoredScan>();
  for (const { summary, ids, updates: bySight } of rows) {
    const scan: StoredScan = { ...summary, packages: [], updates: [] };
    for (const id of ids) {
      const installed = packageAt[id];
      if (installed) scan.packages.push(installed);
    }
    for (const [firstSeen, updateIds] of bySight) {
      for (const id of updateIds) {
        const update = updateAt[id];
        if (update) scan.updates.push({ ...update, firstSeen });
      }
    }
    scans.set(summary.host, scan);
  }
  return scans;
}

export async function readScan(db: Database, host: string): Promise<StoredScan | undefined> {
  return (await readScans(db, [host])).get(host);
}

/** An array without holes, since it is looked into millions of times. */
function selectedById<T>(values: ReadonlyMap<number, T>, isWanted: (it: T) => boolean = () => true): (T | undefined)[] {
  let highest = 0;
  for (const id of values.keys()) highest = Math.max(highest, id);
  const byId = Array<T | undefined>(highest + 1).fill(undefined);
  for (const [id, value] of values) if (isWanted(value)) byId[id] = value;
  return byId;
}
