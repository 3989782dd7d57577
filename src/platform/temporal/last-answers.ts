// Temporal Cloud bills each query, but not a description. A workflow's answer can change only with its history, so
// whoever asks again and again describes the run, and queries only one that has moved.
import type { WorkflowExecutionDescription } from '@temporalio/client';
import { dropOldest } from '../rules/lists.js';

const MOST_KEPT = 2000;

interface Kept<T> {
  position: string;
  askedAt: number;
  answer: T;
}

/** Undefined while a task is due or under way, since the history does not yet have what that does. */
function positionOf({ runId, historyLength, status, raw }: WorkflowExecutionDescription): string | undefined {
  return status.name === 'RUNNING' && !raw.pendingWorkflowTask ? `${runId} ${historyLength}` : undefined;
}

/** The answers to one query, by workflow. */
export class LastAnswers<T> {
  /** Oldest first. */
  private readonly kept = new Map<string, Kept<T>>();

  /** Only a query shows that a worker still lives, so `maxAgeMs` is how late its loss may be noticed. */
  constructor(private readonly maxAgeMs = Infinity) {}

  /** `run` must have been described just now. */
  async of(run: WorkflowExecutionDescription, ask: () => Promise<T>): Promise<T> {
    const position = positionOf(run);
    const askedAt = Date.now();
    const known = this.kept.get(run.workflowId);
    if (known && known.position === position && askedAt - known.askedAt < this.maxAgeMs) return known.answer;
    this.kept.delete(run.workflowId);
    const answer = await ask();
    if (position !== undefined) this.kept.set(run.workflowId, { position, askedAt, answer });
    dropOldest(this.kept, MOST_KEPT);
    return answer;
  }
}
