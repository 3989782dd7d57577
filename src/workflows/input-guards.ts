// Temporal's UI lets a person start any workflow and send any signal, with any input or none. A TypeError over that
// would fail the workflow task for ever, and with it hold the workflow's claims, queue or slots.
import { ApplicationFailure, defineSignal, log, setHandler, type SignalDefinition } from '@temporalio/workflow';
import { internal } from '../platform/rules/descriptions.js';

/** Whether `value` has the members of `example`, with their types. */
function isLike(value: unknown, example: unknown): boolean {
  if (Array.isArray(example)) return Array.isArray(value);
  if (typeof example !== 'object' || example === null) return typeof value === typeof example;
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(example).every(([key, member]) => isLike((value as Record<string, unknown>)[key], member));
}

/** For a workflow that only wavelock itself starts. */
export function requireInput(type: string, input: unknown, example: object): void {
  if (isLike(input, example)) return;
  throw ApplicationFailure.nonRetryable(`"${type}" is started by waves, not by hand.`, 'InvalidInput');
}

/** For a signal that only wavelock itself sends. Each argument is a message, and one unlike `example` is ignored. */
export function listen<T>(
  { name }: SignalDefinition<[T]> | SignalDefinition<T[]>,
  purpose: string,
  example: unknown,
  handler: (message: T) => void | Promise<void>,
): void {
  // Replacing a handler would keep its place in the list that Temporal's UI shows.
  setHandler(defineSignal(name), undefined);
  setHandler(
    defineSignal<unknown[]>(name),
    async (...messages) => {
      const fitting = messages.filter((message) => isLike(message, example)) as T[];
      if (fitting.length < messages.length) log.warn('A malformed signal was ignored', { signal: name });
      // All are begun at once, so that the workflow sees the signal as one change.
      const handlings = fitting.map((message) => handler(message));
      for (const handling of handlings) {
        if (handling) await handling;
      }
    },
    internal(purpose),
  );
}
