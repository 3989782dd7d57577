import type { Kysely } from 'kysely';

export interface CoreTables {
  /** What did not fit an answer's first page. It is kept for a few minutes. */
  answer_pages: { answer: string; page: number; body: string; written_at: number };
}

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('answer_pages')
    .addColumn('answer', 'text', (it) => it.notNull())
    .addColumn('page', 'integer', (it) => it.notNull())
    .addColumn('written_at', 'bigint', (it) => it.notNull())
    .addColumn('body', 'text', (it) => it.notNull())
    .addPrimaryKeyConstraint('answer_pages_key', ['answer', 'page'])
    .execute();
}
