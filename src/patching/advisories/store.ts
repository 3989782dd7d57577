// Reads what the last good sync of each feed has stored.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Severity } from '../../hosts/rules/scan.js';
import type { Database } from '../../records/migrations/index.js';
import type { FeedRecord } from './record.js';

/** A kernel's record names the same versions for a hundred flavours. */
export const deflated = (value: unknown): string =>
  deflateRawSync(JSON.stringify(value), { level: 3 }).toString('base64');
export const inflated = <T>(body: string): T => JSON.parse(inflateRawSync(Buffer.from(body, 'base64')).toString()) as T;

export interface Synced {
  /** In milliseconds, as is `newest`. */
  syncedAt: number;
  /** When the publisher last changed it. A copy can be much older than its sync. */
  newest?: number;
  sources: string[];
  records: number;
}

/** What the CVEs' own records show of a release. */
export interface Coverage {
  /** When the latest that names it was changed. */
  newest: number;
  /** The kernels' sources that they name. */
  kernels: string[];
}

export interface OsvSummary extends Synced {
  releases: Record<string, Coverage>;
}

export interface KevSummary extends Synced {
  cves: string[];
}

/** `cves` is unset for a CVE's own record. */
export interface Fix {
  id: string;
  introduced: string;
  fixed: string;
  severity?: Severity;
  cves?: string[];
}

export class Feeds {
  readonly exploited: ReadonlySet<string>;

  constructor(
    private readonly db: Database,
    /** The ID of the sync of `osv`. */
    readonly sync: string,
    readonly osv?: OsvSummary,
    readonly kev?: KevSummary,
  ) {
    this.exploited = new Set(kev?.cves);
  }

  /** Advisories by their IDs, and all records that name one of the CVEs. */
  async recordsNamed(names: readonly string[]): Promise<FeedRecord[]> {
    if (names.length === 0) return [];
    const { db, sync } = this;
    const ids = db.selectFrom('advisory_names').select('record').where('sync', '=', sync).where('name', 'in', names);
    const rows = await db
      .selectFrom('advisory_records')
      .select('body')
      .where('sync', '=', sync)
      .where('id', 'in', ids)
      .execute();
    return rows.map(({ body }) => inflated<FeedRecord>(body));
  }

  async fixesOf(os: string, source: string): Promise<Fix[]> {
    const rows = await this.db
      .selectFrom('advisory_fixes')
      .select('body')
      .where('sync', '=', this.sync)
      .where('os', '=', os)
      .where('source', '=', source)
      .execute();
    return rows.flatMap(({ body }) => inflated<Fix[]>(body));
  }
}

export async function currentFeeds(db: Database): Promise<Feeds> {
  const rows = await db.selectFrom('advisory_syncs').selectAll().where('is_current', '=', 1).execute();
  const osv = rows.find(({ feed }) => feed === 'osv');
  const kev = rows.find(({ feed }) => feed === 'kev');
  return new Feeds(db, osv?.id ?? '', osv && inflated(osv.body), kev && inflated(kev.body));
}

/** A sync that ends meanwhile removes the rows that `read` was using, so it then reads again. */
export async function readFeeds<T>(db: Database, read: (feeds: Feeds) => Promise<T>): Promise<T> {
  for (let feeds = await currentFeeds(db); ;) {
    const result = await read(feeds);
    const now = await currentFeeds(db);
    if (now.sync === feeds.sync) return result;
    feeds = now;
  }
}
