// Decides which database a config means.
import type { Config } from '../platform/config/schema.js';
import { WavelockError } from '../platform/rules/errors.js';
import { clusterOf } from '../platform/temporal/cluster.js';
import { recordsFile } from '../platform/temporal/embedded/database.js';

export type Location = { file: string } | { url: string };

type Settings = Pick<Config, 'database' | 'temporal' | 'dir'>;

/** A cluster's workers may be on many machines, so it has no default. */
export const keepsRecords = (config: Settings): boolean => config.database !== undefined || !clusterOf(config);

function isPostgresUrl(text: string): boolean {
  if (!/^postgres(ql)?:\/\//.test(text) || !URL.canParse(text)) return false;
  // A bare / ? or # ends a password early. Its pieces would pass for a host and a path, which errors name.
  const { pathname, hash, searchParams } = new URL(text);
  return ![pathname, hash, ...searchParams.keys()].some((part) => part.includes('@'));
}

export function locationOf(config: Settings): Location {
  if (!keepsRecords(config)) {
    throw new WavelockError(
      'InvalidConfig',
      'This site keeps no records, since its workers\' config names no "database". ' +
        'Add "database: { urlEnv: WAVELOCK_DATABASE_URL }" for PostgreSQL, or "database: { file: records.db }" for a single worker.',
    );
  }
  const { urlEnv, file = recordsFile(config) } = config.database ?? {};
  if (urlEnv === undefined) return { file };
  const url = process.env[urlEnv];
  if (url && isPostgresUrl(url)) return { url };
  throw new WavelockError(
    'InvalidConfig',
    `database.urlEnv names ${urlEnv}, which ${url ? 'is no PostgreSQL URL' : 'is not set'} where the worker runs. ` +
      'Set it to postgres://USER:PASSWORD@HOST/DATABASE, with the password percent-encoded, and restart the worker.',
  );
}

/** Without the password. */
export function nameOf(location: Location): string {
  if ('file' in location) return location.file;
  const { host, pathname } = new URL(location.url);
  return `postgres://${host}${pathname}`;
}
