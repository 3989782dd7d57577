import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { readDocument } from '../files/document.js';
import { isUrl } from './advisories.js';
import { type Config, configSchema } from './schema.js';

export const DEFAULT_CONFIG_FILE = 'wavelock.yaml';

/** A file that was asked for must exist. Without one, a missing ./wavelock.yaml means all defaults. */
export function loadConfig(asked?: string): Config {
  const file = resolve(asked ?? DEFAULT_CONFIG_FILE);
  const dir = dirname(file);
  const absent = asked === undefined && !existsSync(file);
  const config = absent ? configSchema.parse({}) : readDocument(file, configSchema, 'InvalidConfig').value;

  const absolute = (path: string): string =>
    path.startsWith('~/') ? join(homedir(), path.slice(2)) : resolve(dir, path);
  config.inventory = config.inventory.map(absolute);
  config.waves &&= absolute(config.waves);
  config.ssh.config &&= absolute(config.ssh.config);
  if (config.database?.file) config.database.file = absolute(config.database.file);
  const feed = (source: string): string => (isUrl(source) ? source : absolute(source));
  if (config.advisories?.osv) config.advisories.osv = config.advisories.osv.map(feed);
  if (config.advisories?.kev) config.advisories.kev = feed(config.advisories.kev);
  for (const schedule of Object.values(config.schedules)) schedule.wave = absolute(schedule.wave);
  for (const deploy of Object.values(config.deploys)) {
    deploy.dir = absolute(deploy.dir);
    deploy.scan &&= deploy.scan.map(absolute);
  }
  return { ...config, file, dir };
}

/** Where the embedded server and the worker keep their files. */
export function stateDir(config: Pick<Config, 'dir'>): string {
  return join(config.dir, '.wavelock');
}
