import type { Kysely } from 'kysely';

export interface AuditTables {
  /** Single values, such as whose database this is. */
  settings: { name: string; value: string };
  /** `fields` is the rest of a `HostEvent`, and `packages` the ID of a list. */
  host_events: { host: string; id: string; at: number; event: string; fields: string; packages: string | null };
  /** Most hosts of a wave get the same packages. */
  package_lists: { id: string; list: string };
  /** One attempt of a wave. `settled`: there is nothing more to learn of it. */
  wave_runs: {
    chain: string;
    run_id: string;
    wave: string;
    rollback_of: string | null;
    refused: number;
    settled: number;
    started_at: number;
    seen_until: number;
    headline: string;
    ledger: string;
  };
  deploy_runs: { service: string; request_id: string; finished_at: number; run: string };
  /** Times of which Temporal forgot what had not been copied. */
  gaps: { from_at: number; to_at: number };
}

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('settings')
    .addColumn('name', 'text', (it) => it.primaryKey())
    .addColumn('value', 'text', (it) => it.notNull())
    .execute();
  await db.schema
    .createTable('host_events')
    .addColumn('host', 'text', (it) => it.notNull())
    .addColumn('id', 'text', (it) => it.notNull())
    .addColumn('at', 'bigint', (it) => it.notNull())
    .addColumn('event', 'text', (it) => it.notNull())
    .addColumn('fields', 'text', (it) => it.notNull())
    .addColumn('packages', 'text')
    .addPrimaryKeyConstraint('host_events_key', ['host', 'id'])
    .execute();
  await db.schema
    .createTable('package_lists')
    .addColumn('id', 'text', (it) => it.primaryKey())
    .addColumn('list', 'text', (it) => it.notNull())
    .execute();
  await db.schema
    .createTable('wave_runs')
    .addColumn('chain', 'text', (it) => it.primaryKey())
    .addColumn('run_id', 'text', (it) => it.notNull())
    .addColumn('wave', 'text', (it) => it.notNull())
    .addColumn('rollback_of', 'text')
    .addColumn('refused', 'integer', (it) => it.notNull())
    .addColumn('settled', 'integer', (it) => it.notNull())
    .addColumn('started_at', 'bigint', (it) => it.notNull())
    .addColumn('seen_until', 'bigint', (it) => it.notNull())
    .addColumn('headline', 'text', (it) => it.notNull())
    .addColumn('ledger', 'text', (it) => it.notNull())
    .execute();
  await db.schema.createIndex('wave_runs_wave').on('wave_runs').column('wave').execute();
  await db.schema.createIndex('wave_runs_seen').on('wave_runs').column('seen_until').execute();
  await db.schema
    .createTable('deploy_runs')
    .addColumn('service', 'text', (it) => it.notNull())
    .addColumn('request_id', 'text', (it) => it.notNull())
    .addColumn('finished_at', 'bigint', (it) => it.notNull())
    .addColumn('run', 'text', (it) => it.notNull())
    .addPrimaryKeyConstraint('deploy_runs_key', ['service', 'finished_at', 'request_id'])
    .execute();
  await db.schema
    .createTable('gaps')
    .addColumn('from_at', 'bigint', (it) => it.primaryKey())
    .addColumn('to_at', 'bigint', (it) => it.notNull())
    .execute();
}
