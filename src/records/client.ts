// The client's side of a look-up. It loads no database driver.
import { randomUUID } from 'node:crypto';
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { formatDuration } from '../platform/rules/duration.js';
import { WavelockError } from '../platform/rules/errors.js';
import { makeId } from '../platform/rules/ids.js';
import { pollingWorkers } from '../platform/temporal/connection.js';
import { resultOf } from '../platform/temporal/results.js';
import { unpack } from './packing.js';
import type { AnswerPage, LookUp, Question } from './rules/questions.js';

const PAGES_AT_ONCE = 4;
const LONGEST_MS = 15 * 60_000;

export interface RecordsClient {
  client: Client;
  taskQueue: string;
}

async function fetchAnswer<Answer>(
  { client, taskQueue }: RecordsClient,
  request: LookUp & { question: string },
  withinMs: number,
): Promise<Answer | undefined> {
  const fetch = async (asked: LookUp): Promise<AnswerPage> => {
    const workflowId = makeId('look-up', request.question, randomUUID());
    const options = { workflowId, taskQueue, workflowExecutionTimeout: withinMs };
    const handle = await client.workflow.start('lookUp', { ...options, args: [asked] });
    return resultOf<AnswerPage>(client, taskQueue, handle).catch(async (error: unknown) => {
      if ((await handle.describe()).status.name !== 'TIMED_OUT') throw error;
      throw new WavelockError(
        'Failed',
        `The records gave no answer in ${formatDuration(withinMs)}. Run "wavelock doctor".`,
      );
    });
  };
  const first = await fetch(request);
  if (first.pages === 0) return undefined;
  const numbers = Array.from({ length: first.pages - 1 }, (_, index) => index + 1);
  const rest = await pLimit(PAGES_AT_ONCE).map(numbers, (page) => fetch({ answer: first.answer, page }));
  return unpack<Answer>([first, ...rest].map(({ body }) => body).join(''));
}

/** Needs a worker. An answer may be of any size. */
export function lookUp<Input, Answer>(
  site: RecordsClient,
  { name }: Question<Input, Answer>,
  input: Input,
): Promise<Answer> {
  return fetchAnswer(site, { question: name, input }, LONGEST_MS) as Promise<Answer>;
}

/** For a command that also works without records. Gives undefined if the site keeps none. */
export async function lookUpIfKept<Input, Answer>(
  site: RecordsClient,
  { name }: Question<Input, Answer>,
  input: Input,
  withinMs = LONGEST_MS,
): Promise<Answer | undefined> {
  if ((await pollingWorkers(site.client, site.taskQueue)).length === 0) {
    throw new WavelockError('NoWorker', 'The records are read by a worker, and none runs. Run "wavelock worker".');
  }
  return fetchAnswer(site, { question: name, input, ifKept: true }, withinMs);
}
