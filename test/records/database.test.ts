import { randomBytes } from 'node:crypto';
import { brotliDecompressSync } from 'node:zlib';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { answer, answering } from '../../src/records/answers.js';
import { openDatabase } from '../../src/records/open.js';
import { defineQuestion } from '../../src/records/rules/questions.js';
import { onBothDatabases } from '../support/databases.js';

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
