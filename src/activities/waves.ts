// What a running wave does to the world: claims, requests to hosts, the calendar and its ledger.
import { Context } from '@temporalio/activity';
import type { Author } from '../hosts/rules/facts.js';
import { claimTargets, releaseEveryClaim, releaseTargets } from '../patching/claims/batches.js';
import type { ClaimerNeeds } from '../patching/claims/claimer.js';
import { leaseReader } from '../patching/claims/store.js';
import type { Sighting } from '../patching/rules/active.js';
import { briefOf } from '../patching/rules/brief.js';
import type { Holder } from '../patching/rules/claim.js';
import { fold, type HostRecord } from '../patching/rules/ledger.js';
import type { HostTargets, HostUpdate, VisitRequest } from '../patching/rules/visit.js';
import type { Closure } from '../patching/rules/waits.js';
import type { WavePolicy } from '../patching/rules/wave.js';
import type { Site } from '../patching/site.js';
import { sendVisitRequests } from '../patching/visit/requests.js';
import { sightHosts, type Watcher } from '../patching/visit/sightings.js';
import type { Reloading } from '../platform/files/reloading.js';
import type { Collector } from '../records/collector.js';
import { heartbeating } from './context.js';

export interface WaveActivities {
  claimTargets(this: void, policy: WavePolicy, hosts: HostTargets[], first: boolean): Promise<HostUpdate[]>;
  releaseClaims(this: void, policy: WavePolicy, hosts: HostTargets[]): Promise<void>;
  releaseEveryClaim(this: void, wave: Author, inHand: string[]): Promise<void>;
  sightHosts(this: void, watcher: Watcher, known: Sighting[]): Promise<Sighting[]>;
  /** Fills in `expiresAt` for those whose wave has ended. */
  readLeases(this: void, holders: Holder[]): Promise<Holder[]>;
  requestVisits(this: void, requests: VisitRequest[]): Promise<void>;
  readCalendar(this: void, policy: WavePolicy, hosts: string[]): Promise<Closure[]>;
  /** Gives the IDs of the new pages. */
  writeLedger(this: void, owner: Author, records: HostRecord[]): Promise<string[]>;
  /** The same for the brief of the ledger that is on `pages` and in `recent`. */
  writeBrief(this: void, owner: Author, pages: string[], recent: HostRecord[]): Promise<string[]>;
  closePages(this: void, ids: string[]): Promise<void>;
  /** The key of the machine with this name, or the name itself if there is none. */
  resolveHost(this: void, name: string): Promise<string>;
}

export function waveActivities(needs: ClaimerNeeds & { site: Reloading<Site>; collector: Collector }): WaveActivities {
  const { client, pages, site } = needs;
  const writeLedger = async (owner: Author, records: HostRecord[]): Promise<string[]> =>
    (await pages.writeRecords(owner, records)).map(({ id }) => id);
  return {
    claimTargets: (policy, hosts, first) =>
      heartbeating(() => claimTargets(needs, policy, hosts, first ? 'first' : 'again')),
    releaseClaims: (policy, hosts) => heartbeating(() => releaseTargets(needs, policy, hosts)),
    releaseEveryClaim: (wave, inHand) => heartbeating(() => releaseEveryClaim(client, wave, inHand)),
    sightHosts: (watcher, known) => heartbeating(() => sightHosts(needs, watcher, known)),
    readLeases: (holders) => Promise.all(holders.map(leaseReader(client))),
    requestVisits: (requests) => heartbeating(() => sendVisitRequests(needs, requests)),
    readCalendar: (policy, hosts) => Promise.resolve(site.current().closures(policy, hosts, Date.now())),
    writeLedger,
    writeBrief: (owner, ids, recent) =>
      heartbeating(async () => writeLedger(owner, briefOf(fold([...(await pages.records(ids)), ...recent])))),
    closePages(ids) {
      const { workflowType, workflowExecution: run } = Context.current().info;
      // This is a wave's last step.
      if (workflowType === 'wave' && run) {
        needs.collector.after(() => client.workflow.getHandle(run.workflowId, run.runId).result());
      }
      return heartbeating(() => pages.close(ids));
    },
    resolveHost(name) {
      const found = site.current().inventory.resolve(name);
      return Promise.resolve(found.status === 'found' ? found.key : name);
    },
  };
}
