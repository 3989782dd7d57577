// Each migration declares its tables. A released one is never edited, and its name is stored in the database.
//
// They run on SQLite and on PostgreSQL, so columns are `text`, `integer` or `bigint`: times are milliseconds, flags are
// 0 or 1, and documents are JSON as text.
import type { Kysely, Migration } from 'kysely';
import * as core from './01-core.js';
import * as audit from './02-audit.js';
import * as scans from './03-scans.js';
import * as advisories from './04-advisories.js';

export const MIGRATIONS: Record<string, Migration> = {
  '01-core': core,
  '02-audit': audit,
  '03-scans': scans,
  '04-advisories': advisories,
};

export type Tables = core.CoreTables & audit.AuditTables & scans.ScanTables & advisories.AdvisoryTables;

/** A transaction is one too. SQLite has a single connection, so inside a transaction use only that transaction. */
export type Database = Kysely<Tables>;
