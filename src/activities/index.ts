import { failingFast, type WorkerContext } from './context.js';
import { notifyActivities } from './notify.js';

export function createActivities(context: WorkerContext): object {
  return failingFast({
    ...notifyActivities(context),
  });
}
