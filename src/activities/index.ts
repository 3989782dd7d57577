// Each member of these groups is an activity type. Histories store their names, arguments and results.
import type { HostClientPool } from '../hosts/types.js';
import { exposureAnswer } from '../patching/advisories/exposed.js';
import { withFeeds } from '../patching/advisories/resolve.js';
import { Pages } from '../patching/client/pages.js';
import { fleetAnswers } from '../patching/fleet/answers.js';
import { hostOpener, reloadingSite } from '../patching/site.js';
import { KeptSettings } from '../patching/visit/settings.js';
import { detectSearchAttributes } from '../platform/temporal/search-attributes.js';
import type { Answerer } from '../records/answers.js';
import { advisoryActivities } from './advisories.js';
import { type ApprovalActivities, approvalActivities } from './approvals.js';
import { type ClusterActivities, clusterActivities } from './clusters.js';
import { collectedAnswers } from './collector.js';
import { failingFast, type WorkerContext } from './context.js';
import { deployActivities } from './deploys.js';
import { type HostActivities, hostActivities } from './hosts.js';
import { notifyActivities } from './notify.js';
import { type PlanningActivities, planningActivities } from './planning.js';
import { type ReconcileActivities, reconcileActivities } from './reconcile.js';
import { recordActivities } from './records.js';
import { recordKeeper, scanActivities } from './scans.js';
import { scheduleActivities } from './schedules.js';
import { type VisitActivities, visitActivities } from './visits.js';
import { type WaveActivities, waveActivities } from './waves.js';

export type PatchingActivities = PlanningActivities &
  WaveActivities &
  ApprovalActivities &
  VisitActivities &
  HostActivities &
  ClusterActivities &
  ReconcileActivities;

export async function createActivities(context: WorkerContext, pool: HostClientPool): Promise<object> {
  const { client, config, installation, records } = context;
  const hostClients = withFeeds(pool, records);
  const searchAttributesFor = await detectSearchAttributes(client);
  const { taskQueue, dir } = config.current();
  const pages = new Pages(client, taskQueue);
  const site = reloadingSite(config);
  const openHost = hostOpener(site, hostClients, installation);
  const settings = new KeptSettings(site, dir);
  const scanNeeds = { client, taskQueue, site, openHost, records, installation };
  const hostNeeds = { client, taskQueue, pages, site, settings, pool: hostClients, installation };
  // What clients can ask of the records. See `answering` and `lookUp`.
  const answerers: Answerer[] = [...collectedAnswers(context, site), ...fleetAnswers(site), exposureAnswer(site)];
  return failingFast({
    ...recordActivities(records, answerers),
    ...planningActivities({ client, taskQueue, pages, site, openHost, searchAttributesFor }),
    ...waveActivities({ collector: context.collector, client, taskQueue, pages, site, searchAttributesFor }),
    ...approvalActivities({ pages, site, namespace: context.cluster.namespace }),
    ...visitActivities({ client, taskQueue, pages, site, settings, searchAttributesFor }),
    ...hostActivities(hostNeeds, recordKeeper(scanNeeds)),
    ...clusterActivities(hostNeeds),
    ...scanActivities(scanNeeds),
    ...reconcileActivities({ client, taskQueue, pages, openHost, installation }),
    ...advisoryActivities(context),
    ...notifyActivities(context),
    ...deployActivities(context),
    ...scheduleActivities(context),
  });
}
