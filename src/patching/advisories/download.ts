// Brings a feed to the worker's disk. A zip cannot be read from its start, and the whole would not fit in memory.
import { createWriteStream } from 'node:fs';
import { unescape } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import { isUrl } from '../../platform/config/advisories.js';
import { httpFetch, whyNoReply } from '../../platform/http.js';
import { WavelockError } from '../../platform/rules/errors.js';

/** Several times the largest feed. It keeps a reply that never ends from filling the disk. */
const MAX_GIGABYTES = 8;

/** A mirror's URL may hold a password or a signature. */
export function shownSource(source: string): string {
  if (!isUrl(source)) return source;
  const { origin, pathname } = new URL(source);
  return origin + pathname;
}

function request(source: string, signal: AbortSignal): Promise<Response> {
  const url = new URL(source);
  const login = url.username && `${unescape(url.username)}:${unescape(url.password)}`;
  // fetch refuses a URL with a login.
  url.username = url.password = '';
  return httpFetch(url, {
    signal,
    headers: login ? { authorization: `Basic ${Buffer.from(login).toString('base64')}` } : {},
  });
}

export async function download(source: string, file: string, signal: AbortSignal): Promise<void> {
  const fail = (cause: string, remedy: string): never => {
    signal.throwIfAborted();
    throw new WavelockError('Failed', `${shownSource(source)} ${cause}. ${remedy}`);
  };
  const offline = 'Check the route and HTTPS_PROXY of the worker, or name a copy under "advisories".';
  const response = await request(source, signal).catch((error) =>
    fail(`gave no reply (${whyNoReply(error)})`, offline),
  );
  const { status, body } = response;
  if (status !== 200 || !body) {
    await body?.cancel();
    return fail(`answered HTTP ${status}`, 'Check the URL.');
  }
  async function* bounded(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) > MAX_GIGABYTES * 2 ** 30) fail(`is over ${MAX_GIGABYTES} GB`, 'Check the URL.');
      yield chunk;
    }
  }
  await pipeline(bounded(body), createWriteStream(file)).catch((error: NodeJS.ErrnoException) => {
    if (error instanceof WavelockError) throw error;
    if (error.syscall) fail(`cannot be saved as ${file} (${error.code})`, "Make room, or set the worker's TMPDIR.");
    fail(`was cut short (${whyNoReply(error)})`, 'Sync again.');
  });
}
