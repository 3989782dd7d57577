// The client's side of a look-up. It loads no database driver.
import { randomUUID } from 'node:crypto';
import { brotliDecompressSync } from 'node:zlib';
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { makeId } from '../platform/rules/ids.js';
import { resultOf } from '../platform/temporal/results.js';
import type { AnswerPage, LookUp, Question } from './rules/questions.js';

const PAGES_AT_ONCE = 4;

/** Needs a worker. An answer may be of any size. */
export async function lookUp<Input, Answer>(
  { client, taskQueue }: { client: Client; taskQueue: string },
  { name }: Question<Input, Answer>,
  input: Input,
): Promise<Answer> {
  const fetch = async (request: LookUp): Promise<AnswerPage> => {
    const workflowId = makeId('look-up', name, randomUUID());
    const options = { workflowId, taskQueue, workflowExecutionTimeout: '15m' } as const;
    return resultOf(client, taskQueue, await client.workflow.start('lookUp', { ...options, args: [request] }));
  };
  const first = await fetch({ question: name, input });
  const numbers = Array.from({ length: first.pages - 1 }, (_, index) => index + 1);
  const rest = await pLimit(PAGES_AT_ONCE).map(numbers, (page) => fetch({ answer: first.answer, page }));
  const packed = Buffer.from([first, ...rest].map(({ body }) => body).join(''), 'base64');
  return (JSON.parse(brotliDecompressSync(packed).toString()) as { value: Answer }).value;
}
