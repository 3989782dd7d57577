// Writes a feed beside the last good one, in short steps, and makes it current in one.
import { randomBytes } from 'node:crypto';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { WavelockError } from '../../platform/rules/errors.js';
import { cached, chunksOf } from '../../platform/rules/lists.js';
import type { Database, Tables } from '../../records/migrations/index.js';
import { isKernelSource } from './kernels.js';
import { type FeedRecord, namesOf, ownCveOf } from './record.js';
import { type Coverage, type Fix, type KevSummary, deflated, type Synced } from './store.js';

const DATA_TABLES = ['advisory_records', 'advisory_names', 'advisory_fixes'] as const;
type DataTable = (typeof DATA_TABLES)[number];
type Feed = Tables['advisory_syncs']['feed'];

const ROWS_AT_ONCE = 500;
/** Counts an advisory's CVEs too. It bounds the memory of a sync. */
const FIXES_AT_ONCE = 200_000;

/** Only the sync that began last may end, since the rows of the others are swept. */
async function begin(db: Database, feed: Feed): Promise<string> {
  const id = randomBytes(6).toString('hex');
  await db.deleteFrom('advisory_syncs').where('feed', '=', feed).where('is_current', '=', 0).execute();
  await db.insertInto('advisory_syncs').values({ id, feed, is_current: 0, body: '' }).execute();
  return id;
}

function makeCurrent(db: Database, feed: Feed, id: string, summary: Synced): Promise<void> {
  return db.transaction().execute(async (transaction) => {
    const ours = transaction.updateTable('advisory_syncs').where('id', '=', id);
    const { numUpdatedRows } = await ours.set({ is_current: 1, body: deflated(summary) }).executeTakeFirstOrThrow();
    if (!numUpdatedRows) throw new WavelockError('Busy', 'Another sync began meanwhile, and takes its place.');
    await transaction.deleteFrom('advisory_syncs').where('feed', '=', feed).where('id', '!=', id).execute();
  });
}

/** Removes the rows of syncs that were replaced or cut short. */
async function sweep(db: Database): Promise<void> {
  for (const table of DATA_TABLES) {
    const syncs = db.selectFrom('advisory_syncs').select('id');
    const dead = await db.selectFrom(table).select('sync').distinct().where('sync', 'not in', syncs).execute();
    for (const { sync } of dead) await db.deleteFrom(table).where('sync', '=', sync).execute();
    await letOthersRun();
  }
}

class OsvWriter {
  readonly releases: Record<string, Coverage> = {};
  private readonly records: Tables['advisory_records'][] = [];
  private readonly names: Tables['advisory_names'][] = [];
  private readonly fixes = new Map<string, Map<string, Fix[]>>();
  private fixCount = 0;
  private part = 0;

  constructor(
    private readonly db: Database,
    private readonly sync: string,
  ) {}

  async add(record: FeedRecord): Promise<void> {
    const { sync } = this;
    const { id, modified } = record;
    this.records.push({ sync, id, body: deflated(record) });
    for (const name of namesOf(record)) this.names.push({ sync, name, record: id });
    const isOwn = ownCveOf(id) !== undefined;
    for (const { os, source, spans, severity, cves = record.cves } of record.affected) {
      if (isOwn) this.cover(os, source, modified);
      for (const [introduced, fixed] of spans) {
        if (fixed === undefined) continue;
        const bySource = cached(this.fixes, os, () => new Map<string, Fix[]>());
        cached(bySource, source, () => []).push({ id, introduced, fixed, severity, cves: isOwn ? undefined : cves });
        this.fixCount += isOwn ? 1 : 1 + cves.length;
      }
    }
    if (this.records.length >= ROWS_AT_ONCE) await this.writeRecords();
    if (this.fixCount >= FIXES_AT_ONCE) await this.writeFixes();
  }

  async end(): Promise<void> {
    await this.writeRecords();
    await this.writeFixes();
  }

  private cover(os: string, source: string, modified: number): void {
    const coverage = (this.releases[os] ??= { newest: 0, kernels: [] });
    coverage.newest = Math.max(coverage.newest, modified);
    if (isKernelSource(source) && !coverage.kernels.includes(source)) coverage.kernels.push(source);
  }

  private async writeRecords(): Promise<void> {
    await this.insert('advisory_records', this.records.splice(0));
    await this.insert('advisory_names', this.names.splice(0));
  }

  private async writeFixes(): Promise<void> {
    const { sync } = this;
    const part = this.part++;
    for (const [os, bySource] of this.fixes) {
      const rows = [...bySource].map(([source, fixes]) => ({ sync, os, source, part, body: deflated(fixes) }));
      await this.insert('advisory_fixes', rows);
    }
    this.fixes.clear();
    this.fixCount = 0;
  }

  private async insert(table: DataTable, rows: Tables[DataTable][]): Promise<void> {
    for (const chunk of chunksOf(rows, ROWS_AT_ONCE)) {
      await this.db.insertInto(table).values(chunk).execute();
      // SQLite's driver never yields, and waves share this process.
      await letOthersRun();
    }
  }
}

export async function publishOsv(db: Database, records: AsyncIterable<FeedRecord>, synced: Synced): Promise<void> {
  const id = await begin(db, 'osv');
  await sweep(db);
  const writer = new OsvWriter(db, id);
  for await (const record of records) await writer.add(record);
  await writer.end();
  const summary = { ...synced, releases: writer.releases };
  await makeCurrent(db, 'osv', id, summary);
  await sweep(db);
}

export async function publishKev(db: Database, summary: KevSummary): Promise<void> {
  await makeCurrent(db, 'kev', await begin(db, 'kev'), summary);
}
