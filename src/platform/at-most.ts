import { setTimeout as sleep } from 'node:timers/promises';

/** Gives undefined if `work` takes longer than `ms`. The work itself goes on. */
export async function atMost<T>(ms: number, work: Promise<T> | undefined): Promise<T | undefined> {
  const ending = new AbortController();
  try {
    return await Promise.race([work, sleep(ms, undefined, { signal: ending.signal })]);
  } finally {
    ending.abort();
  }
}
