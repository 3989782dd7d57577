// The embedded server's SQLite file: whether it is whole, and keeping copies of it.
import { execFileSync } from 'node:child_process';
import { closeSync, copyFileSync, existsSync, openSync, readSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stateDir } from '../../config/load.js';
import { readIfPresent } from '../../processes/process-ref.js';
import type { Place } from './origin.js';

// See https://www.sqlite.org/fileformat2.html.
const MAGIC = 'SQLite format 3\0';
const HEADER_BYTES = 100;
const WAL_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;

export const databaseFile = (place: Pick<Place, 'dir'>): string => join(stateDir(place), 'temporal.db');
/** Ours, and not the server's. */
export const recordsFile = (place: Pick<Place, 'dir'>): string => join(stateDir(place), 'records.db');
export const versionFile = (place: Place): string => `${databaseFile(place)}.version`;

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

function readAt(file: string, offsets: number[], length: number): Buffer[] {
  const fd = openSync(file, 'r');
  try {
    return offsets.map((offset) => {
      const bytes = Buffer.alloc(length);
      readSync(fd, bytes, 0, length, offset);
      return bytes;
    });
  } finally {
    closeSync(fd);
  }
}

function pagesInLog(wal: string, pageBytes: number): Set<number> {
  const frameBytes = FRAME_HEADER_BYTES + pageBytes;
  const frames = Math.floor((sizeOf(wal) - WAL_HEADER_BYTES) / frameBytes);
  if (frames <= 0) return new Set();
  const offsets = Array.from({ length: frames }, (_, frame) => WAL_HEADER_BYTES + frame * frameBytes);
  return new Set(readAt(wal, offsets, 4).map((bytes) => bytes.readUInt32BE()));
}

/** What is wrong with a database that has been in use, if anything is. */
export function damageOf(database: string): string | undefined {
  if (!existsSync(database)) return 'is missing';
  if (sizeOf(database) === 0) return 'is empty';
  const [header = Buffer.alloc(HEADER_BYTES)] = readAt(database, [0], HEADER_BYTES);
  if (header.toString('latin1', 0, MAGIC.length) !== MAGIC) return 'is not a database';
  const pageBytes = header.readUInt16BE(16) === 1 ? 65_536 : header.readUInt16BE(16);
  const pages = header.readUInt32BE(28);
  if (pageBytes === 0 || sizeOf(database) < pageBytes) return 'is cut short';
  // After a crash or a full disk the file may lack its last pages, and the write-ahead log then has them.
  const logged = pagesInLog(`${database}-wal`, pageBytes);
  if (pages <= 1 && logged.size === 0) return 'is empty';
  for (let page = Math.floor(sizeOf(database) / pageBytes) + 1; page <= pages; page++) {
    if (!logged.has(page)) return 'is cut short';
  }
  return undefined;
}

/** Makes way for an empty database, and deletes nothing. */
export function setAside(database: string, say: (line: string) => void): void {
  const backup = `${database}.${Date.now()}.backup`;
  const parts = ['', '-wal', '-shm', '.version'].filter((part) => existsSync(database + part));
  for (const part of parts) renameSync(database + part, backup + part);
  if (parts.includes('')) say(`The former database is kept as ${backup}`);
}

export function serverVersion(program: string): string {
  return /Server ([\w.-]+)/.exec(execFileSync(program, ['--version'], { encoding: 'utf8' }))?.[1] ?? 'unknown';
}

export const recordVersion = (place: Place, version: string): void => writeFileSync(versionFile(place), `${version}\n`);

/** Another server version may migrate the database in a way that the former one cannot read. */
export function backUpForNewVersion(place: Place, version: string, say: (line: string) => void): void {
  const database = databaseFile(place);
  const former = readIfPresent(versionFile(place))?.trim() ?? 'unknown';
  if (former === version || !existsSync(database)) return;
  const backup = `${database}.${former}.${Date.now()}.backup`;
  for (const part of ['', '-wal']) if (existsSync(database + part)) copyFileSync(database + part, backup + part);
  say(`Temporal server ${version} follows ${former}; the database is backed up as ${backup}`);
  recordVersion(place, version);
}
