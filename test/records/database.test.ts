import { randomBytes } from 'node:crypto';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { sql } from 'kysely';
import { expect, test, vi } from 'vitest';
import { ownSecrets, redact, secretNamesOf } from '../../src/platform/redact.js';
import { sinceOf } from '../../src/platform/since.js';
import { answer, answering } from '../../src/records/answers.js';
import { locationOf } from '../../src/records/location.js';
import { MIGRATIONS } from '../../src/records/migrations/index.js';
import { openDatabase } from '../../src/records/open.js';
import { Records } from '../../src/records/records.js';
import { defineQuestion } from '../../src/records/rules/questions.js';
import { readSetting, writeSetting } from '../../src/records/settings.js';
import { onBothDatabases } from '../support/databases.js';
import { freePort, ROOT } from '../support/project.js';

const MANUAL = readFileSync(join(ROOT, 'docs/records.md'), 'utf8').split('\n');

test.for(['/s3cret', '12/s3cret', '12?s3cret', '12#s3cret', 's3@cr/et'])(
  'a URL is refused whose password %s would be shown as a host or a path',
  (password, { onTestFinished }) => {
    onTestFinished(() => void vi.unstubAllEnvs());
    const locate = (text: string) => {
      vi.stubEnv('RECORDS_URL', `postgres://ana:${text}@127.0.0.1/records?application_name=a@b`);
      return locationOf({ dir: '.', database: { urlEnv: 'RECORDS_URL' } } as any);
    };
    expect(() => locate(password)).toThrow('percent-encoded');
    expect(locate(encodeURIComponent(password))).toHaveProperty('url');
  },
);

test("the database's URL is hidden in what a command prints", ({ onTestFinished }) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('RECORDS_URL', 'postgres://127.0.0.1/records?user=ana&password=s3cret');
  const names = secretNamesOf({ notify: [], database: { urlEnv: 'RECORDS_URL' } } as any);
  expect(redact(`URL=${process.env.RECORDS_URL}`, ownSecrets('***', names))).toBe('URL=***');
});

test('a database that is stopped is named, with a remedy', async ({ onTestFinished }) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('RECORDS_URL', `postgres://ana@127.0.0.1:${await freePort()}/records`);
  const records = new Records(() => ({ dir: '.', database: { urlEnv: 'RECORDS_URL' } }) as any);
  await expect(records.use(async () => 1)).rejects.toThrow(/\/records cannot be used: .*Start PostgreSQL/);
});

test.each([
  ['7', 'needs a unit'],
  ['2026-01-01', 'is no length of time'],
  [new Date(0), 'is no length of time'],
])('the period %s is refused', (since, words) => {
  expect(() => sinceOf(since as string)).toThrow(words);
});

onBothDatabases((it) => {
  test('keeps its rows when opened again, and gives times back as numbers', async () => {
    const row = { answer: 'a', page: 1, body: 'ü', written_at: 1_800_000_000_123 };
    await it.db.insertInto('answer_pages').values(row).execute();
    const again = await openDatabase(it.location);
    expect(await again.selectFrom('answer_pages').selectAll().execute()).toEqual([row]);
    await again.destroy();
  });

  test('refuses a database that a later release has migrated', async () => {
    await sql`insert into kysely_migration values ('99-later', '2999-01-01T00:00:00.000Z')`.execute(it.db);
    await expect(openDatabase(it.location)).rejects.toThrow(/upgraded by a later wavelock/);
  });

  test('an upgrade keeps the rows, and one that fails changes nothing', async ({ onTestFinished }) => {
    await writeSetting(it.db, 'owner', 'prod');
    const tables = async () => (await it.db.introspection.getTables()).map(({ name }) => name);
    const upgrade = async () => (await openDatabase(it.location)).destroy();
    onTestFinished(() => void delete MIGRATIONS['98-next']);
    onTestFinished(() => void delete MIGRATIONS['99-broken']);
    MIGRATIONS['98-next'] = { up: (db) => db.schema.createTable('next').addColumn('id', 'text').execute() };
    MIGRATIONS['99-broken'] = { up: () => Promise.reject(new Error('The disk is full.')) };
    await expect(upgrade()).rejects.toThrow('The disk is full.');
    expect(await tables()).not.toContain('next');
    delete MIGRATIONS['99-broken'];
    await upgrade();
    expect(await tables()).toContain('next');
    expect(await readSetting(it.db, 'owner')).toBe('prod');
  });

  test("the manual's commands back it up while it is open, and restore it", async () => {
    const location = 'file' in it.location ? { file: join(it.dir, '.wavelock/records.db') } : it.location;
    mkdirSync(join(it.dir, '.wavelock'));
    const env = { ...process.env, ...('url' in location && { WAVELOCK_DATABASE_URL: location.url }) };
    const run = (start: string) =>
      execFileSync('sh', ['-ec', MANUAL.find((line) => line.startsWith(start))!], { cwd: it.dir, env });
    const db = await openDatabase(location);
    await writeSetting(db, 'owner', 'backed up');
    run('file' in location ? 'sqlite3 ' : 'pg_dump ');
    await writeSetting(db, 'owner', 'later');
    if ('url' in location) await sql`drop schema public cascade; create schema public`.execute(db);
    await db.destroy();

    run('file' in location ? 'rm -f ' : 'pg_restore ');
    const restored = await openDatabase(location);
    expect(await readSetting(restored, 'owner')).toBe('backed up');
    await restored.destroy();
  });

  test('gives a large answer in pages that each fit a payload', async () => {
    const value = randomBytes(900_000).toString('hex');
    const records: any = { use: (work: any) => work(it.db) };
    const answerers = [answering(defineQuestion<object, string>('large'), async () => value)];
    const pages = [await answer(records, answerers, { question: 'large', input: {} })];
    for (let page = 1; page < pages[0]!.pages!; page++) {
      pages.push(await answer(records, answerers, { answer: pages[0]!.answer!, page }));
    }
    expect(pages.length).toBeGreaterThan(2);
    for (const page of pages) expect(JSON.stringify(page).length).toBeLessThan(512_000);
    const packed = Buffer.from(pages.map(({ body }) => body).join(''), 'base64');
    expect(JSON.parse(brotliDecompressSync(packed).toString())).toEqual({ value });
  });
});
