// How a failure becomes an answer.
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { classify } from '../../platform/rules/errors.js';
import type { Problem } from '../documents.js';

const STATUSES: Readonly<Record<Problem['type'], ContentfulStatusCode>> = {
  InvalidInput: 400,
  SignedOut: 401,
  Forbidden: 403,
  NotFound: 404,
  Duplicate: 409,
  Busy: 409,
  InvalidConfig: 500,
  Failed: 500,
  TemporalUnreachable: 503,
  NoWorker: 503,
};

/** The console's own no, where the client's errors have no type or status for it. */
export class Refusal extends Error {
  constructor(
    readonly type: Problem['type'],
    message: string,
    readonly status = STATUSES[type],
  ) {
    super(message);
  }
}

export function problemOf(error: unknown): Problem {
  const { type, message } = error instanceof Refusal ? error : classify(error);
  return { type, message };
}

export const statusOf = (error: unknown): ContentfulStatusCode =>
  error instanceof Refusal ? error.status : STATUSES[classify(error).type];
