// The packages and updates that hosts have in common. A row never changes, and is never removed.
import { createHash } from 'node:crypto';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { chunksOf } from '../../platform/rules/lists.js';
import type { Database } from '../../records/migrations/index.js';

type SharedTable = 'scanned_packages' | 'scanned_updates';

/** Well within the number of parameters that both databases take. */
const VALUES_AT_ONCE = 1000;

/** SQLite's driver is synchronous, so the worker's other work gets its turn between two statements. */
export async function inChunks<T, Row>(values: readonly T[], query: (chunk: T[]) => Promise<Row[]>): Promise<Row[]> {
  const answers: Row[][] = [];
  for (const chunk of chunksOf(values, VALUES_AT_ONCE)) {
    if (answers.length > 0) await yieldToOthers();
    answers.push(await query(chunk));
  }
  return answers.flat();
}

/** Adds those that are new. Call it outside a transaction, in which two workers could wait for each other's rows. */
export async function idsOf(db: Database, table: SharedTable, values: readonly object[]): Promise<number[]> {
  const rows = values.map((value) => {
    const content = JSON.stringify(value);
    return { content, digest: createHash('sha256').update(content).digest('base64').slice(0, 22) };
  });
  const ids = new Map<string, number>();
  const find = async (wanted: typeof rows): Promise<void> => {
    const found = await inChunks(
      wanted.map(({ digest }) => digest),
      (digests) => db.selectFrom(table).select(['id', 'digest']).where('digest', 'in', digests).execute(),
    );
    for (const { id, digest } of found) ids.set(digest, id);
  };
  await find(rows);
  // In one order for all writers, for the same reason.
  const missing = rows.filter(({ digest }) => !ids.has(digest)).sort((a, b) => (a.digest < b.digest ? -1 : 1));
  await inChunks(missing, (chunk) =>
    db
      .insertInto(table)
      .values(chunk)
      .onConflict((it) => it.doNothing())
      .execute(),
  );
  await find(missing);
  return rows.map(({ digest }) => ids.get(digest) as number);
}

export async function valuesOf<T>(db: Database, table: SharedTable, ids: readonly number[]): Promise<Map<number, T>> {
  const rows = await inChunks(ids, (chunk) =>
    db.selectFrom(table).select(['id', 'content']).where('id', 'in', chunk).execute(),
  );
  return new Map(rows.map(({ id, content }) => [id, JSON.parse(content) as T]));
}

export function packIds(ids: readonly number[]): string {
  const bytes = Buffer.alloc(4 * ids.length);
  ids.forEach((id, place) => bytes.writeUInt32LE(id, 4 * place));
  return bytes.toString('base64');
}

export function unpackIds(text: string): Uint32Array {
  const bytes = Buffer.from(text, 'base64');
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const ids = new Uint32Array(bytes.length / 4);
  for (let place = 0; place < ids.length; place++) ids[place] = view.getUint32(4 * place, true);
  return ids;
}

/** Each once. A `Set` would take seconds for the millions of a large fleet. */
export function distinctIds(lists: readonly Iterable<number>[]): number[] {
  const isSeen: boolean[] = [];
  const ids: number[] = [];
  for (const list of lists) {
    for (const id of list) {
      if (isSeen[id]) continue;
      while (isSeen.length < id) isSeen.push(false);
      isSeen[id] = true;
      ids.push(id);
    }
  }
  return ids;
}
