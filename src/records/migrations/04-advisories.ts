import type { Kysely } from 'kysely';

/** Each sync writes rows of its own, which count only once it is current. A `body` is JSON, deflated, in base64. */
export interface AdvisoryTables {
  advisory_syncs: { id: string; feed: 'osv' | 'kev'; is_current: number; body: string };
  advisory_records: { sync: string; id: string; body: string };
  /** The IDs and CVEs by which a record is found. */
  advisory_names: { sync: string; name: string; record: string };
  /** The fixes of one source package in one release, in as many parts as the sync needed. */
  advisory_fixes: { sync: string; os: string; source: string; part: number; body: string };
}

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('advisory_syncs')
    .addColumn('id', 'text', (it) => it.primaryKey())
    .addColumn('feed', 'text', (it) => it.notNull())
    .addColumn('is_current', 'integer', (it) => it.notNull())
    .addColumn('body', 'text', (it) => it.notNull())
    .execute();
  await db.schema
    .createTable('advisory_records')
    .addColumn('sync', 'text', (it) => it.notNull())
    .addColumn('id', 'text', (it) => it.notNull())
    .addColumn('body', 'text', (it) => it.notNull())
    .addPrimaryKeyConstraint('advisory_records_key', ['sync', 'id'])
    .execute();
  await db.schema
    .createTable('advisory_names')
    .addColumn('sync', 'text', (it) => it.notNull())
    .addColumn('name', 'text', (it) => it.notNull())
    .addColumn('record', 'text', (it) => it.notNull())
    .addPrimaryKeyConstraint('advisory_names_key', ['sync', 'name', 'record'])
    .execute();
  await db.schema
    .createTable('advisory_fixes')
    .addColumn('sync', 'text', (it) => it.notNull())
    .addColumn('os', 'text', (it) => it.notNull())
    .addColumn('source', 'text', (it) => it.notNull())
    .addColumn('part', 'integer', (it) => it.notNull())
    .addColumn('body', 'text', (it) => it.notNull())
    .addPrimaryKeyConstraint('advisory_fixes_key', ['sync', 'os', 'source', 'part'])
    .execute();
}
