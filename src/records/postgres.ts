import { type Dialect, PostgresDialect } from 'kysely';
import pg from 'pg';

const CONNECT_MS = 5000;
/** A server that has vanished sends no reset. */
const QUERY_MS = 120_000;

export function postgresDialect(connectionString: string): Dialect {
  const types = new pg.TypeOverrides();
  // Times and counts, which SQLite gives as numbers too.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    application_name: 'wavelock',
    connectionTimeoutMillis: CONNECT_MS,
    query_timeout: QUERY_MS,
    keepAlive: true,
    allowExitOnIdle: true,
  });
  // A lost connection fails its query. It is also an event, which would end the worker if nothing listened.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  return new PostgresDialect({ pool });
}
