import { type Generated, type Kysely, SqliteAdapter } from 'kysely';

/** Hosts have most packages and updates in common, so each is stored once, and a host has only their numbers. */
interface SharedRow {
  id: Generated<number>;
  /** Of the content, which can be too long for an index. */
  digest: string;
  content: string;
}

export interface ScanTables {
  scanned_packages: SharedRow;
  scanned_updates: SharedRow;
  scanned_hosts: {
    host: string;
    read_at: number;
    summary: string;
    /** JSON: each time of first sight, with the IDs of its updates. */
    updates: string;
    /** Base64 of 32-bit IDs. A row for each package would be 8 million for 10,000 hosts. */
    packages: string;
  };
  /** The latest scan that did not read its host. */
  missed_scans: { host: string; at: number; detail: string };
}

export async function up(db: Kysely<unknown>): Promise<void> {
  const counter = db.getExecutor().adapter instanceof SqliteAdapter ? 'integer' : 'serial';
  for (const table of ['scanned_packages', 'scanned_updates']) {
    await db.schema
      .createTable(table)
      .addColumn('id', counter, (it) => it.primaryKey())
      .addColumn('digest', 'text', (it) => it.notNull().unique())
      .addColumn('content', 'text', (it) => it.notNull())
      .execute();
  }
  await db.schema
    .createTable('scanned_hosts')
    .addColumn('host', 'text', (it) => it.primaryKey())
    .addColumn('read_at', 'bigint', (it) => it.notNull())
    .addColumn('summary', 'text', (it) => it.notNull())
    .addColumn('updates', 'text', (it) => it.notNull())
    .addColumn('packages', 'text', (it) => it.notNull())
    .execute();
  await db.schema
    .createTable('missed_scans')
    .addColumn('host', 'text', (it) => it.primaryKey())
    .addColumn('at', 'bigint', (it) => it.notNull())
    .addColumn('detail', 'text', (it) => it.notNull())
    .execute();
}
