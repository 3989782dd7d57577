import { syncAdvisories } from '../patching/advisories/sync.js';
import type { SyncOptions, SyncReport } from '../patching/rules/advisories.js';
import { heartbeating, type WorkerContext } from './context.js';

export interface AdvisoryActivities {
  syncAdvisories(this: void, options: SyncOptions): Promise<SyncReport>;
}

export function advisoryActivities({ records, config }: WorkerContext): AdvisoryActivities {
  return {
    syncAdvisories: (options) => heartbeating((signal) => syncAdvisories(records, config.fresh(), options, signal)),
  };
}
