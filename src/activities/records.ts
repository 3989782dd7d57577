import { answer, type Answerer } from '../records/answers.js';
import type { Records } from '../records/records.js';
import type { AnswerPage, LookUp } from '../records/rules/questions.js';
import { heartbeating } from './context.js';

export interface RecordActivities {
  lookUp(this: void, request: LookUp): Promise<Partial<AnswerPage>>;
}

export function recordActivities(records: Records, answerers: readonly Answerer[]): RecordActivities {
  return { lookUp: (request) => heartbeating(() => answer(records, answerers, request)) };
}
