// The worker's side of a look-up. An answer is made once and whole, so its pages agree with each other. Those after
// the first wait in the database, where any worker finds them.
import { randomUUID } from 'node:crypto';
import { WavelockError } from '../platform/rules/errors.js';
import type { Database } from './migrations/index.js';
import { pack } from './packing.js';
import type { Records } from './records.js';
import type { AnswerPage, LookUp, Question } from './rules/questions.js';

/** Temporal warns of a payload of 512 kB. */
const PAGE_LENGTH = 480_000;
const KEEP_MS = 15 * 60_000;

export interface Answerer {
  name: string;
  answer(db: Database, input: unknown): Promise<unknown>;
}

/** Anyone can start the workflow, so `answer` checks its input. */
export function answering<Input, Answer>(
  { name }: Question<Input, Answer>,
  answer: (db: Database, input: Input) => Promise<Answer>,
): Answerer {
  return { name, answer: (db, input) => answer(db, input as Input) };
}

async function firstPage(db: Database, value: unknown): Promise<AnswerPage> {
  const text = await pack(value);
  const answer = randomUUID();
  const pages = Math.ceil(text.length / PAGE_LENGTH);
  const now = Date.now();
  if (pages > 1)
    await db
      .deleteFrom('answer_pages')
      .where('written_at', '<', now - KEEP_MS)
      .execute();
  for (let page = 1; page < pages; page++) {
    const body = text.slice(page * PAGE_LENGTH, (page + 1) * PAGE_LENGTH);
    await db.insertInto('answer_pages').values({ answer, page, body, written_at: now }).execute();
  }
  return { answer, pages, body: text.slice(0, PAGE_LENGTH) };
}

async function laterPage(db: Database, answer: string, page: number): Promise<Pick<AnswerPage, 'body'>> {
  const row = await db
    .selectFrom('answer_pages')
    .select('body')
    .where('answer', '=', answer)
    .where('page', '=', page)
    .executeTakeFirst();
  if (row) return row;
  const causes = 'It was read too slowly, or the workers have different databases';
  throw new WavelockError('Failed', `A page of the answer is gone. ${causes}. Check "database", and ask again.`);
}

export async function answer(
  records: Records,
  answerers: readonly Answerer[],
  request: LookUp,
): Promise<Partial<AnswerPage>> {
  if ('answer' in request) return records.use((db) => laterPage(db, String(request.answer), Number(request.page)));
  if (request.ifKept && !records.areKept) return { pages: 0 };
  const answerer = answerers.find(({ name }) => name === request.question);
  if (!answerer) {
    throw new WavelockError('InvalidInput', `The worker cannot look up "${request.question}". Upgrade the worker.`);
  }
  return records.use(async (db) => firstPage(db, await answerer.answer(db, request.input ?? {})));
}
