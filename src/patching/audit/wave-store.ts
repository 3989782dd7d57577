// The attempts of waves in the records. Each is kept as its ledger, so its report is built as one from Temporal is.
import { isoTime } from '../../platform/rules/duration.js';
import type { Database } from '../../records/migrations/index.js';
import { pack, unpack } from '../../records/packing.js';
import { startOfLatestAttempt } from '../rules/attempts.js';
import type { RecordedWave } from '../rules/audit.js';
import { packPages, unpackPage } from '../rules/ledger-page.js';
import { cutShort, headlineOf, type Ledger, type WaveHeadline } from '../rules/snapshot.js';
import { mayBeUndone, staysCompliant, type Undone, undoneIn } from '../rules/undone.js';

type Stored = Pick<RecordedWave, 'snapshot' | 'pages'>;

/** A refused wave may have any name. PostgreSQL takes no NUL and indexes no long text, and would fail each pass. */
const asColumn = (wave: string): string => wave.replaceAll('\0', '\uFFFD').slice(0, 255);

export async function storeRun(
  db: Database,
  { snapshot, hosts }: Ledger,
  { runId, refused, settled }: { runId: string; refused: boolean; settled: boolean },
): Promise<void> {
  const stored: Stored = {
    snapshot: { ...snapshot, ledger: { ...snapshot.ledger, pages: [], recent: [] } },
    pages: packPages(hosts),
  };
  const row = {
    run_id: runId,
    wave: asColumn(snapshot.wave),
    rollback_of: snapshot.rollbackOf ?? null,
    refused: Number(refused),
    settled: Number(settled),
    started_at: Date.parse(snapshot.startedAt),
    seen_until: snapshot.finishedAt === undefined ? Date.now() : Date.parse(snapshot.finishedAt),
    headline: JSON.stringify(headlineOf(snapshot)),
    ledger: await pack(stored),
  };
  await db
    .insertInto('wave_runs')
    .values({ chain: snapshot.ledger.chain, ...row })
    .onConflict((it) => it.column('chain').doUpdateSet(row))
    .execute();
}

/** A run is read from here only if Temporal does not have it, so one that was open will never end. */
function asEnded<T extends WaveHeadline>(headline: T, seenUntil: number): T {
  if (headline.finishedAt !== undefined) return headline;
  return cutShort(headline, 'Temporal lost it before its end was on record', isoTime(seenUntil));
}

async function storedRun(db: Database, chain: string): Promise<Stored> {
  const { ledger, seen_until } = await db
    .selectFrom('wave_runs')
    .select(['ledger', 'seen_until'])
    .where('chain', '=', chain)
    .executeTakeFirstOrThrow();
  const { snapshot, pages } = unpack<Stored>(ledger);
  return { snapshot: asEnded(snapshot, seen_until), pages };
}

const ledgerOf = ({ snapshot, pages }: Stored): Ledger => ({ snapshot, hosts: pages.flatMap(unpackPage) });

/** Oldest first. */
async function rollbacksSince(db: Database, since: number): Promise<Ledger[]> {
  const rows = await db
    .selectFrom('wave_runs')
    .select('chain')
    .where('rollback_of', 'is not', null)
    .where('seen_until', '>=', since)
    .orderBy('started_at')
    .execute();
  const ledgers: Ledger[] = [];
  for (const { chain } of rows) ledgers.push(ledgerOf(await storedRun(db, chain)));
  return ledgers;
}

/** The latest attempt of the latest wave of that name, or the one that began at `startedAt`. */
export async function readWave(db: Database, wave: string, startedAt?: string): Promise<RecordedWave | null> {
  let query = db.selectFrom('wave_runs').select(['chain', 'started_at']).where('wave', '=', wave);
  if (startedAt !== undefined) query = query.where('started_at', '=', Date.parse(startedAt));
  const row = await query.orderBy('refused').orderBy('started_at', 'desc').limit(1).executeTakeFirst();
  if (!row) return null;
  const stored = await storedRun(db, row.chain);
  const rollbacks = mayBeUndone(stored.snapshot) ? await rollbacksSince(db, row.started_at) : [];
  return { ...stored, rolledBack: rollbacks.length > 0 ? undoneIn(ledgerOf(stored), rollbacks) : [] };
}

export async function readUndone(db: Database, wave: string, startedAt: string): Promise<Undone[]> {
  const later = db.selectFrom('wave_runs').select('chain').where('rollback_of', 'is not', null);
  const isAny = await later.where('seen_until', '>=', Date.parse(startedAt)).limit(1).executeTakeFirst();
  return (isAny && (await readWave(db, wave, startedAt))?.rolledBack) ?? [];
}

/** A name can be used again once Temporal has forgotten it, and each of its waves is listed. Newest first. */
export async function listWaves(db: Database, since: number): Promise<WaveHeadline[]> {
  const rows = await db
    .selectFrom('wave_runs')
    .select(['chain', 'wave', 'refused', 'started_at', 'seen_until', 'headline'])
    .where('seen_until', '>=', since)
    .orderBy('refused')
    .orderBy('started_at', 'desc')
    .execute();
  const rollbacks = await rollbacksSince(db, Math.min(since, ...rows.map((row) => row.started_at)));
  const listed = new Set<string>();
  const names = new Set<string>();
  const waves: WaveHeadline[] = [];
  for (const { chain, wave, refused, seen_until, headline: text } of rows) {
    const headline = asEnded(JSON.parse(text) as WaveHeadline, seen_until);
    const start = startOfLatestAttempt(headline);
    if (refused ? names.has(wave) : listed.has(`${wave} ${start}`)) continue;
    names.add(wave);
    for (const { startedAt } of headline.attempts ?? []) listed.add(`${wave} ${startedAt}`);
    headline.compliant = await staysCompliant(headline, rollbacks, async () => ledgerOf(await storedRun(db, chain)));
    waves.push(headline);
  }
  return waves;
}
