// Fetches the feeds. Each is read and checked to its end before the database hears of it, so a bad one changes nothing.
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { isUrl } from '../../platform/config/advisories.js';
import type { Config } from '../../platform/config/schema.js';
import { messageOf, WavelockError } from '../../platform/rules/errors.js';
import type { Records } from '../../records/records.js';
import type { SyncOptions, SyncReport } from '../rules/advisories.js';
import { download, shownSource } from './download.js';
import { type JsonFile, jsonFilesIn } from './files.js';
import { parseKev } from './kev.js';
import { parseOsv } from './osv.js';
import { publishKev, publishOsv } from './publish.js';
import type { FeedRecord } from './record.js';
import { statusOf, trackedReleases } from './status.js';
import { currentFeeds, deflated, type Synced, inflated } from './store.js';

const PUBLISHERS = {
  osv: ['Debian', 'Ubuntu'].map((it) => `https://storage.googleapis.com/osv-vulnerabilities/${it}/all.zip`),
  kev: 'https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json',
};

/** Below this it is somebody's own selection, which may well shrink. */
const FEWEST_TO_COMPARE = 100;
const GARBLED_NAMED = 100;

interface Sync extends SyncOptions {
  records: Pick<Records, 'use'>;
  /** For downloads, and for the records that have been read. */
  folder: string;
  signal: AbortSignal;
}

async function* filesOf(source: string, { folder, signal }: Sync): AsyncGenerator<JsonFile> {
  const path = isUrl(source) ? join(folder, 'download') : source;
  if (isUrl(source)) await download(source, path, signal);
  for await (const file of jsonFilesIn(path, shownSource(source))) {
    signal.throwIfAborted();
    yield file;
  }
}

/** Publishers withdraw records and do not remove them, so a feed that has shrunk is most likely a copy in progress. */
function requireWhole({ sources, records }: Synced, last: Synced | undefined, { allowShrink }: Sync): void {
  if (allowShrink || !last || last.records < FEWEST_TO_COMPARE || records >= last.records / 2) return;
  throw new WavelockError(
    'InvalidInput',
    `Only ${records} records are in ${sources.join(' and ')}, and the last sync had ${last.records}. ` +
      'Complete the copy, or run "wavelock advisories sync --allow-shrink" if that is meant.',
  );
}

/** A record can come twice, as in a folder with an archive and later single files. */
type Latest = Map<string, { modified: number; line: number }>;

async function* latestIn(file: string, latest: Latest, signal: AbortSignal): AsyncGenerator<FeedRecord> {
  let line = 0;
  for await (const body of createInterface(createReadStream(file))) {
    signal.throwIfAborted();
    const record = inflated<FeedRecord>(body);
    if (latest.get(record.id)?.line === line++) yield record;
  }
}

type Leftovers = Pick<SyncReport['osv'], 'skipped' | 'garbled'>;

async function syncOsv(sources: readonly string[], last: Synced | undefined, sync: Sync): Promise<Leftovers> {
  const latest: Latest = new Map();
  const garbled: string[] = [];
  let skipped = 0;
  let newest = 0;
  async function* lines(): AsyncGenerator<string> {
    let line = 0;
    for (const source of sources) {
      const first = line;
      for await (const { place, json } of filesOf(source, sync)) {
        const record = parseOsv(json, place);
        if (!record) {
          skipped++;
          continue;
        }
        const { id, modified } = record;
        if (modified >= (latest.get(id)?.modified ?? 0)) latest.set(id, { modified, line });
        if (record.garbled && garbled.length < GARBLED_NAMED) garbled.push(id);
        newest = Math.max(newest, modified);
        line++;
        yield `${deflated(record)}\n`;
      }
      if (line > first) continue;
      const remedy = 'Name a folder or an archive of OSV records, such as Debian/all.zip.';
      throw new WavelockError('InvalidInput', `${shownSource(source)} has no record of Debian or Ubuntu. ${remedy}`);
    }
  }
  const file = join(sync.folder, 'records');
  await pipeline(lines(), createWriteStream(file));
  const synced = { syncedAt: Date.now(), newest, sources: sources.map(shownSource), records: latest.size };
  requireWhole(synced, last, sync);
  await sync.records.use((db) => publishOsv(db, latestIn(file, latest, sync.signal), synced));
  return { skipped, garbled };
}

async function syncKev(source: string, last: Synced | undefined, sync: Sync): Promise<void> {
  const refuse = (cause: string): never => {
    const remedy = "Name CISA's known_exploited_vulnerabilities.json.";
    throw new WavelockError('InvalidInput', `${shownSource(source)} ${cause}. ${remedy}`);
  };
  let only: JsonFile | undefined;
  for await (const file of filesOf(source, sync)) only = only ? refuse('holds several JSON files') : file;
  const { json, place } = only ?? refuse('holds no JSON file');
  const { cves, released } = parseKev(json, place);
  if (cves.length === 0) refuse('lists no CVE');
  const summary = {
    syncedAt: Date.now(),
    newest: released,
    sources: [shownSource(source)],
    records: cves.length,
    cves,
  };
  requireWhole(summary, last, sync);
  await sync.records.use((db) => publishKev(db, summary));
}

/** A feed that fails keeps its last good data, and does not keep the other from being synced. */
export async function syncAdvisories(
  records: Pick<Records, 'use'>,
  { advisories }: Pick<Config, 'advisories'>,
  { allowShrink }: SyncOptions,
  signal: AbortSignal,
): Promise<SyncReport> {
  const last = await records.use(currentFeeds);
  const folder = await mkdtemp(join(tmpdir(), 'wavelock-feeds-'));
  const sync = { records, folder, signal, allowShrink };
  const failure = (error: unknown): { error: string } => {
    signal.throwIfAborted();
    return { error: messageOf(error) };
  };
  try {
    const osv = await syncOsv(advisories?.osv ?? PUBLISHERS.osv, last.osv, sync).catch(failure);
    const kev = await syncKev(advisories?.kev ?? PUBLISHERS.kev, last.kev, sync).then(() => ({}), failure);
    const now = await records.use(currentFeeds);
    return {
      ok: !('error' in osv || 'error' in kev),
      osv: { skipped: 0, garbled: [], ...osv, data: statusOf(now.osv), releases: trackedReleases(now.osv) },
      kev: { ...kev, data: statusOf(now.kev) },
    };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
