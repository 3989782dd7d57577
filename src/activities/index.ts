import { failingFast, type WorkerContext } from './context.js';
import { deployActivities } from './deploys.js';
import { notifyActivities } from './notify.js';
import { scheduleActivities } from './schedules.js';

export function createActivities(context: WorkerContext): object {
  return failingFast({
    ...notifyActivities(context),
    ...deployActivities(context),
    ...scheduleActivities(context),
  });
}
