// How complete the records are.
import { isoTime } from '../../platform/rules/duration.js';
import { defineQuestion } from './questions.js';

/** Something that Temporal holds and that could not be copied. */
export interface Problem {
  text: string;
  /** It is a rollback, so no wave before it is known to be compliant. */
  isRollback?: boolean;
}

export const gapText = (from: number, to: number): string =>
  `Whatever ended between ${isoTime(from)} and ${isoTime(to)}, a rollback too, may be missing from the records: ` +
  'Temporal forgot that time before a worker had copied it.';

export const recordsStateQuestion = defineQuestion<object, { database: string; problems: Problem[] }>('state');
