// How complete the records are.
import { isoTime } from '../../platform/rules/duration.js';
import { defineQuestion } from './questions.js';

/** Something that Temporal holds and that could not be copied. */
export interface Problem {
  text: string;
  /** It is a rollback that ran until then, so no wave that began before is known to be compliant. */
  rollbackUntil?: number;
}

export const gapText = (from: number, to: number): string =>
  `Whatever ended between ${isoTime(from)} and ${isoTime(to)}, a rollback too, may be missing from the records: ` +
  'Temporal forgot that time before a worker had copied it.';

export const recordsStateQuestion = defineQuestion<object, { database: string; problems: Problem[] }>('state');
