import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { readDocument } from '../files/document.js';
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
  config.ssh.config &&= absolute(config.ssh.config);
  if (config.database?.file) config.database.file = absolute(config.database.file);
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
