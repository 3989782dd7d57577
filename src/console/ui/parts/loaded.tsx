// The states of anything that is read from the server: loading, failed, no longer live, and there.
import type { ComponentChildren, VNode } from 'preact';
import { isoTime } from '../../../platform/rules/duration.js';
import { utc } from '../../../patching/report/page/words.js';
import type { Reading } from '../api.js';
import { useShell } from '../context.js';

interface Props<T> {
  reading: Reading<T>;
  /** As in "Loading the hosts". */
  what: string;
  children: (data: T) => ComponentChildren;
}

export function Loaded<T>({ reading, what, children }: Props<T>): VNode {
  const { outage } = useShell();
  const { data, at = 0, problem, stale, superseded } = reading;
  const cause = problem && problem.message === outage?.message ? 'The cause is at the top.' : problem?.message;
  if (data === undefined) {
    if (!problem) return <p class="loading">Loading {what}…</p>;
    return (
      <p class="callout bad" role="alert">
        <b>Cannot show {what}.</b> {cause}
      </p>
    );
  }
  return (
    <>
      {stale && (
        <p class="callout warn" role="alert">
          <b>Not live.</b> This shows {what} as of {utc(isoTime(at))}. {cause ?? 'A newer answer is overdue.'}
        </p>
      )}
      <div class={stale || superseded ? 'stale' : undefined} aria-busy={superseded}>
        {children(data)}
      </div>
    </>
  );
}
