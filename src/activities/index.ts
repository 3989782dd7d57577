import { failingFast, type WorkerContext } from './context.js';

export function createActivities(_context: WorkerContext): object {
  return failingFast({});
}
