// Which process runs `up` for a config. Each one takes the next numbered file in the state folder; creating a file
// is atomic, so of several that find the last owner dead, only one succeeds it.
import { existsSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stateDir } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { isAlive, ownRef, type ProcessRef, readJson } from '../../processes/process-ref.js';
import { WavelockError } from '../../rules/errors.js';
import { type Origin, originOf, originOfReleasedInstance, type Place, type Relation, relationOf } from './origin.js';

export interface Instance {
  owner: ProcessRef;
  port: number;
  uiPort: number;
  ready: boolean;
  /** An instance of 0.1 has neither of these. */
  origin?: Origin;
  taskQueue?: string;
  /** Where it serves the console, or why it could not. Unset if its config had no `console`. */
  console?: { url?: string; error?: string };
}

export type FoundInstance = Instance & { origin: Origin; relation: Relation };

const fileOf = (place: Place, turn: number): string => join(stateDir(place), `up.${turn}.json`);

export const serverFile = (place: Place): string => join(stateDir(place), 'server.json');

function lastTurn(place: Place): number {
  const names = existsSync(stateDir(place)) ? readdirSync(stateDir(place)) : [];
  return Math.max(0, ...names.map((name) => Number(/^up\.(\d+)\.json$/.exec(name)?.[1] ?? 0)));
}

export function makeStateDir(place: Pick<Place, 'dir'>): string {
  const dir = stateDir(place);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  if (!existsSync(join(dir, '.gitignore'))) writeFileSync(join(dir, '.gitignore'), '*\n');
  return dir;
}

/** The live instance that the state folder names, whichever site it belongs to. */
export function findInstance(place: Place, turn = lastTurn(place)): FoundInstance | undefined {
  const instance = readJson<Instance>(fileOf(place, turn));
  if (!instance || !isAlive(instance.owner)) return undefined;
  const origin = instance.origin ?? originOfReleasedInstance(instance.owner) ?? originOf(place);
  return { ...instance, origin, relation: relationOf(origin, place) };
}

/** The refusal to use another site's instance or database. `running` is that instance's process. */
export function anotherSite(
  place: Place,
  relation: 'neighbour' | 'original',
  { file, name }: Origin,
  running?: ProcessRef,
): WavelockError {
  const up = `wavelock -c ${place.file} up --detach`;
  const other = relation === 'neighbour' ? join(existsSync(dirname(file)) ? dirname(file) : place.dir, name) : file;
  const stop = running ? `"wavelock -c ${other} down" and then ` : '';
  const lines =
    relation === 'neighbour'
      ? [
          `${stateDir(place)} belongs to the site of ${other}, not to ${place.file}, so nothing was done.`,
          `For that site, use -c ${other}. Another site needs a folder and "embedded" ports of its own.`,
          `If the config was only renamed, run ${stop}"${up} --adopt".`,
        ]
      : [
          `${stateDir(place)} is a copy from the site of ${other}` +
            `${running ? `, which runs as process ${running.pid}` : ''}, so nothing was done.`,
          `To make this another site, give it "embedded" ports of its own and run "${up} --fresh".`,
          `To go on here with that site's waves and schedules, stop it and run "${up} --adopt".`,
        ];
  return new WavelockError('InvalidConfig', lines.join('\n'));
}

/** Throws if it is another site's. With `any`, every config that shares the state folder counts as this site. */
export function liveInstance(place: Place, whose: 'own' | 'any' = 'own'): FoundInstance | undefined {
  const found = findInstance(place);
  if (found?.relation === 'original' || (found?.relation === 'neighbour' && whose === 'own')) {
    throw anotherSite(place, found.relation, found.origin, found.owner);
  }
  return found;
}

export function readyInstance(place: Place, whose?: 'own' | 'any'): FoundInstance | undefined {
  const instance = liveInstance(place, whose);
  return instance?.ready ? instance : undefined;
}

/** New work would be done by a worker that reads whatever is at the old path by now. */
export function requireUnmoved(place: Place): void {
  const found = findInstance(place);
  if (found?.relation !== 'moved') return;
  throw new WavelockError(
    'InvalidConfig',
    `${place.dir} was moved while its worker ran, and that still reads ${found.origin.file}. ` +
      'Run "wavelock down"; the next command starts it here.',
  );
}

/** Makes this process the instance, or throws `Busy`. Call the result once the server and the worker are up. */
export function becomeInstance(config: Config): (console?: Instance['console']) => Instance {
  const draft = join(makeStateDir(config), `draft.${process.pid}`);
  const instance: Instance = {
    owner: ownRef(),
    ...config.embedded,
    ready: false,
    origin: originOf(config),
    taskQueue: config.taskQueue,
  };
  const busy = new WavelockError('Busy', 'Embedded Temporal is already up for this config. "wavelock down" stops it.');
  const turn = lastTurn(config) + 1;
  const last = findInstance(config, turn - 1);
  if (last && last.relation !== 'original') throw busy;
  writeFileSync(draft, JSON.stringify(instance));
  try {
    linkSync(draft, fileOf(config, turn));
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'EEXIST' ? busy : error;
  } finally {
    rmSync(draft);
  }
  // Our turn's file may have been free only because a later owner had tidied it away.
  if (lastTurn(config) !== turn) throw busy;
  rmSync(fileOf(config, turn - 1), { force: true });
  return (console) => {
    instance.ready = true;
    instance.console = console;
    writeFileSync(draft, JSON.stringify(instance));
    renameSync(draft, fileOf(config, turn));
    return instance;
  };
}
