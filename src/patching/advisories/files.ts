// Gives the JSON files of a folder or an archive, one at a time. Nothing is unpacked to disk.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { open, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { crc32, createGunzip } from 'node:zlib';
import iconv from 'iconv-lite';
import tar from 'tar-stream';
import yauzl from 'yauzl';
import { encodingOf } from '../../platform/files/text.js';
import { messageOf, WavelockError } from '../../platform/rules/errors.js';

/** A notice for many kernels is the largest kind of record. Parsed, one takes several times its size in memory. */
const MAX_MEGABYTES = 64;
/** Deeper than any export. It ends a loop of links. */
const MAX_DEPTH = 8;
const TAR_END_BYTES = 1024;
const ARCHIVE = /\.(zip|tar|tgz|txz|tar\.[gx]z)$/i;

export interface JsonFile {
  /** For messages. */
  place: string;
  json: unknown;
}

const refuse = (message: string): never => {
  throw new WavelockError('InvalidInput', message);
};

/** macOS puts a hidden twin of each file into its archives, and rsync hides what it has not finished. */
const isJsonName = (path: string): boolean => /(^|\/)[^./][^/]*\.json$/i.test(path);

async function bytesOf(stream: AsyncIterable<Buffer>, place: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    if ((size += chunk.length) > MAX_MEGABYTES * 2 ** 20) {
      refuse(`${place} is larger than the limit of ${MAX_MEGABYTES} MB for one file of a feed. Take it out.`);
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function parsed(bytes: Buffer, place: string): JsonFile {
  try {
    return { place, json: JSON.parse(iconv.decode(bytes, encodingOf(bytes))) };
  } catch {
    // The parser's words would quote the file, which may be anything that the worker can read.
    return refuse(`${place} is not JSON, or is cut short. Check its source, and get it again.`);
  }
}

async function* inZip(file: string, label: string): AsyncGenerator<JsonFile> {
  const zip = await yauzl.openPromise(file);
  for await (const entry of zip.eachEntry()) {
    if (!isJsonName(entry.fileName)) continue;
    const place = `${entry.fileName} in ${label}`;
    const bytes = await bytesOf(await zip.openReadStreamPromise(entry), place);
    // yauzl checks only sizes, and a changed digit would still parse.
    if (crc32(bytes) !== entry.crc32) throw new Error(`the checksum of ${entry.fileName} is wrong`);
    yield parsed(bytes, place);
  }
}

async function* unpackedXz(file: string, label: string): AsyncGenerator<Buffer> {
  const xz = spawn('xz', ['--decompress', '--stdout', '--', file], { stdio: ['ignore', 'pipe', 'ignore'] });
  const ended = once(xz, 'close').then(
    ([code]) => code as number | null,
    () => 'missing' as const,
  );
  try {
    yield* xz.stdout as AsyncIterable<Buffer>;
    const code = await ended;
    if (code === 'missing') refuse(`${label} needs the program xz. Install it on the worker, or use a zip.`);
    if (code !== 0) throw new Error('xz cannot unpack it');
  } finally {
    xz.kill();
  }
}

/** An archive that is cut between two files lacks only the zeros at its end. */
async function* requiringTarEnd(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let last = Buffer.alloc(0);
  for await (const chunk of chunks) {
    last = Buffer.concat([last, chunk.subarray(-TAR_END_BYTES)]).subarray(-TAR_END_BYTES);
    yield chunk;
  }
  if (!last.equals(Buffer.alloc(TAR_END_BYTES))) throw new Error('its end is missing');
}

async function* inTar(chunks: AsyncIterable<Buffer>, label: string): AsyncGenerator<JsonFile> {
  const archive = tar.extract();
  const fed = pipeline(requiringTarEnd(chunks), archive);
  // A fault also ends the loop below.
  fed.catch(() => {});
  for await (const entry of archive) {
    const { name, type } = entry.header;
    const place = `${name} in ${label}`;
    if (type === 'file' && isJsonName(name)) yield parsed(await bytesOf(entry as AsyncIterable<Buffer>, place), place);
    else entry.resume();
  }
  await fed;
}

function gunzipped(file: string): Readable {
  const stream = createGunzip();
  // A fault destroys the stream, and so reaches its reader.
  pipeline(createReadStream(file), stream).catch(() => {});
  return stream;
}

/** By its content, since a URL need not end in a file's name. */
async function* inFile(file: string, label: string): AsyncGenerator<JsonFile> {
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(262), 0, 262, 0).finally(() => handle.close());
  const head = buffer.toString('latin1');
  if (head.startsWith('PK')) yield* inZip(file, label);
  else if (head.startsWith('\x1f\x8b')) yield* inTar(gunzipped(file), label);
  else if (head.startsWith('\xfd7zXZ')) yield* inTar(unpackedXz(file, label), label);
  else if (head.endsWith('ustar')) yield* inTar(createReadStream(file), label);
  else if (ARCHIVE.test(label)) refuse(`${label} is not a zip or tar archive. Check its source, and get it again.`);
  else yield parsed(await bytesOf(createReadStream(file), label), label);
}

function explained(error: unknown, label: string): unknown {
  if (error instanceof WavelockError) return error;
  const { code, syscall } = error as NodeJS.ErrnoException;
  const cause = code === 'ENOENT' ? 'does not exist on the worker' : `cannot be read by the worker (${code})`;
  const damage = `${label} is cut short or damaged: ${messageOf(error)}. Get it again.`;
  return new WavelockError('InvalidInput', syscall ? `${label} ${cause}. Check the path.` : damage);
}

/** In a folder, that is its `.json` files and its archives, at any depth. */
export async function* jsonFilesIn(path: string, label: string = path, depth = 0): AsyncGenerator<JsonFile> {
  try {
    const kind = await stat(path);
    if (kind.isDirectory()) {
      if (depth > MAX_DEPTH) refuse(`${label} is over ${MAX_DEPTH} folders deep. Look for a link that loops.`);
      const names = (await readdir(path)).filter((name) => !name.startsWith('.')).sort();
      for (const name of names) yield* jsonFilesIn(join(path, name), join(label, name), depth + 1);
    } else if (depth === 0 || isJsonName(path) || ARCHIVE.test(path)) {
      if (!kind.isFile()) refuse(`${label} is a pipe or a device. Save its content as a file.`);
      yield* inFile(path, label);
    }
  } catch (error) {
    throw explained(error, label);
  }
}
