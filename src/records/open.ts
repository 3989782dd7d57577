// Opens a database and brings its tables up to date.
import { Kysely, Migrator } from 'kysely';
import { WavelockError } from '../platform/rules/errors.js';
import { type Location, nameOf } from './location.js';
import { type Database, MIGRATIONS, type Tables } from './migrations/index.js';

async function migrate(db: Database, location: Location): Promise<void> {
  const provider = { getMigrations: () => Promise.resolve(MIGRATIONS) };
  const { error } = await new Migrator({ db, provider, allowUnorderedMigrations: true }).migrateToLatest();
  if (error === undefined) return;
  if (error instanceof Error && /previously executed migration .* is missing/.test(error.message)) {
    const remedy = 'Upgrade this worker, or restore the backup from before the upgrade.';
    throw new WavelockError('InvalidConfig', `${nameOf(location)} was upgraded by a later wavelock. ${remedy}`);
  }
  throw error as Error;
}

export async function openDatabase(location: Location): Promise<Database> {
  const dialect =
    'file' in location
      ? (await import('./sqlite.js')).sqliteDialect(location.file)
      : (await import('./postgres.js')).postgresDialect(location.url);
  const db = new Kysely<Tables>({ dialect });
  try {
    await migrate(db, location);
    return db;
  } catch (error) {
    await db.destroy();
    throw error;
  }
}
