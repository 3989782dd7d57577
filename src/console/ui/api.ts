// Calls the console's routes, and keeps what they answer up to date.
import { useEffect, useState } from 'preact/hooks';
import { legible } from '../../patching/report/page/markup.js';
import type { Failure, Problem } from '../documents.js';
import { type Answer, type Input, type Params, requestOf, type RouteName } from '../routes.js';

/** For what a person watches, and for what changes with a scan or costs the server more. */
export const LIVE_MS = 2000;
export const SLOW_MS = 15_000;
/** An answer that is overdue by this much no longer counts as live. */
const OVERDUE_MS = 15_000;
const RETRY_MS = 4000;

/** `changed`: everything on the page may be out of date. `signed-out`: the session has ended. */
export const events = new EventTarget();

export type Outcome<T> = { data: T; problem?: undefined } | { data?: undefined; problem: Problem };

export async function call<Name extends RouteName>(
  name: Name,
  params: Params<Name>,
  input: Input<Name>,
  signal?: AbortSignal,
): Promise<Outcome<Answer<Name>>> {
  const [url, init] = requestOf(name, params, input);
  try {
    const response = await fetch(url, { ...init, signal });
    const body: unknown = JSON.parse(await response.text(), (_key, value: unknown) =>
      typeof value === 'string' ? legible(value) : value,
    );
    if (response.ok) return { data: body as Answer<Name> };
    const { type, message } = (body as Failure).error;
    if (type === 'SignedOut') events.dispatchEvent(new Event('signed-out'));
    return { problem: { type, message } };
  } catch {
    const doubt = init.method === 'POST' ? ' It may have got the request. Sending it again does it only once.' : '';
    const message = `The console does not answer. Check your network, and that "wavelock console" runs.${doubt}`;
    return { problem: { type: 'Failed', message } };
  }
}

export interface Reading<T> {
  /** The latest answer, and when it came. */
  data?: T;
  at?: number;
  /** Why the latest question got none. */
  problem?: Problem;
  /** `data` may no longer be true. */
  stale?: boolean;
  /** `data` answers an earlier search, and stays so that the page does not jump. */
  superseded?: boolean;
}

/**
 * Asks again `every` so many milliseconds after an answer, while the tab is shown. If `every` gives undefined the
 * answer is final, and is asked for again only after an action.
 */
export function useAnswer<Name extends RouteName>(
  name: Name,
  params: Params<Name>,
  input: Input<Name>,
  every: number | ((answer: Answer<Name>) => number | undefined),
): Reading<Answer<Name>> {
  const [url] = requestOf(name, params, input);
  const [state, setState] = useState<Reading<Answer<Name>> & { url?: string }>({});

  useEffect(() => {
    let reading: Reading<Answer<Name>> = {};
    let dueAt = Infinity;
    let asking: AbortController | undefined;
    const show = (next: typeof reading): void => {
      reading = next;
      setState({ ...next, url });
    };

    async function ask(): Promise<void> {
      // An answer that was on its way during an action could show the state before it.
      asking?.abort();
      asking = new AbortController();
      const { signal } = asking;
      const { data, problem } = await call(name, params, input, signal);
      if (signal.aborted) return;
      asking = undefined;
      if (problem) {
        dueAt = Date.now() + RETRY_MS;
        return show({ ...reading, problem, stale: true });
      }
      dueAt = Date.now() + ((typeof every === 'number' ? every : every(data)) ?? Infinity);
      show({ data, at: Date.now() });
    }

    // It goes by the clock, since timers stand still while a laptop sleeps.
    function tick(): void {
      if (Date.now() > dueAt + OVERDUE_MS && !reading.stale) show({ ...reading, stale: true });
      if (Date.now() >= dueAt && !asking && !document.hidden) void ask();
    }

    const leaving = new AbortController();
    const timer = setInterval(tick, 250);
    document.addEventListener('visibilitychange', tick, { signal: leaving.signal });
    events.addEventListener('changed', () => void ask(), { signal: leaving.signal });
    void ask();
    return () => {
      clearInterval(timer);
      leaving.abort();
      asking?.abort();
    };
  }, [url, typeof every === 'number' && every]);

  return state.url === url ? state : { data: state.data, at: state.at, superseded: true };
}
