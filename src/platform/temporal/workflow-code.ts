// The workflows as the worker runs them.
import { readFileSync } from 'node:fs';
import type { WorkflowBundle } from '@temporalio/worker';

const SOURCE_MAP = '\n//# sourceMappingURL=data:';

/**
 * The SDK takes a stack trace at every promise, which is over half of what a replay costs. So workflows have no traces
 * unless WAVELOCK_DEBUG is set. A task that fails is tried again, so a worker with that setting can still show its trace.
 */
export function workflowCode(): WorkflowBundle {
  const code = readFileSync(new URL('../../workflow-bundle.js', import.meta.url), 'utf8');
  if (process.env.WAVELOCK_DEBUG) return { code };
  // The first line and the last belong to the SDK.
  const end = code.lastIndexOf(SOURCE_MAP);
  return { code: `${code.slice(0, end)}\nError.stackTraceLimit = 0;${code.slice(end)}` };
}
