// A double click, or a request that is sent again after a lost answer, does its thing once.
import { WavelockError } from '../../platform/rules/errors.js';
import { dropOldest } from '../../platform/rules/lists.js';

const MOST_REMEMBERED = 5000;

export class Once {
  /** Oldest first. */
  private readonly done = new Map<string, { request: string; answer: Promise<unknown> }>();

  /** A failure is forgotten, so that its form can be sent again. */
  run<T>(key: string, input: unknown, act: () => Promise<T>): Promise<T> {
    const request = JSON.stringify(input);
    const known = this.done.get(key);
    if (known?.request === request) return known.answer as Promise<T>;
    if (known) throw new WavelockError('Duplicate', 'This form was sent already, with other values. Open it again.');
    const answer = act();
    this.done.set(key, { request, answer });
    answer.catch(() => this.done.delete(key));
    dropOldest(this.done, MOST_REMEMBERED);
    return answer;
  }
}
