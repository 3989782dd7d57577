// The fleet, one host, and who is exposed to a CVE.
import { fleetUpdates } from '../../patching/client/fleet.js';
import { hostHistory } from '../../patching/client/history.js';
import { hostsStatus, type HostWhy, whyHost } from '../../patching/client/hosts.js';
import {
  type ExposedHost,
  exposedQuestion,
  EXPOSURE_STATES,
  type ExposureReport,
} from '../../patching/rules/advisories.js';
import { type HostAttention, withoutPaidReboots } from '../../patching/rules/attention.js';
import type { HostHistory } from '../../patching/rules/audit.js';
import { type FleetUpdates, lacksFeed, standingOf } from '../../patching/rules/fleet.js';
import { DAY_MS } from '../../platform/calendar/calendar.js';
import { isoTime } from '../../platform/rules/duration.js';
import { classify, WavelockError } from '../../platform/rules/errors.js';
import { lookUp } from '../../records/client.js';
import type { HostFilter, HostRow } from '../documents.js';
import { type Backend, type Handlers, LIVE, RECENT_MS } from './backend.js';
import { filteredPage, type Filters, filtersBy, pageOf, search } from './paging.js';
import { SharedReads } from './shared-reads.js';

type Fleet = FleetUpdates & { noScans?: string };
type FleetHost = FleetUpdates['hosts'][number];

const TROUBLES = {
  failed: ({ attention }) => Boolean(attention?.failed.length),
  drained: ({ attention }) => attention?.drained === true,
  unhealthy: ({ attention }) => attention?.healthy === false,
  unreachable: ({ attention }) => attention?.unreachable === true,
  'not-back': ({ attention }) => attention?.reboot === 'not-back',
} satisfies Partial<Filters<HostRow, HostFilter>>;

export const HOST_FILTERS: Filters<HostRow, HostFilter> = {
  attention: (row) => row.attention !== undefined && Object.values(TROUBLES).some((has) => has(row)),
  ...TROUBLES,
  reboot: ({ reboot, attention }) => reboot === 'owed' || attention?.reboot === 'owed',
  exploited: ({ exploitedUpdates }) => exploitedUpdates > 0,
  security: ({ securityUpdates }) => securityUpdates > 0,
  ...filtersBy(['behind', 'unknown', 'current'], ({ state }: HostRow, value) => state === value),
};

export const EXPOSURE_FILTERS = filtersBy(EXPOSURE_STATES, ({ state }: ExposedHost, value) => state === value);

const neverScanned = (host: string): FleetHost => ({
  ...standingOf(host, undefined, undefined, { staleAfter: 0, now: Date.now() }),
  updates: [],
});

function rowOf({ updates, ...standing }: FleetHost, attention: HostAttention | undefined): HostRow {
  const securityUpdates = updates.filter(({ security }) => security).length;
  const exploitedUpdates = updates.filter(({ exploited }) => exploited).length;
  return { ...standing, updates: updates.length, securityUpdates, exploitedUpdates, attention };
}

/** With `withStrays`, also the hosts in trouble that the records do not have. */
function rowsOf(fleet: Fleet, troubled: readonly HostAttention[], withStrays: boolean): HostRow[] {
  const attention = new Map(withoutPaidReboots(troubled, fleet.hosts).map((it) => [it.host, it]));
  const known = new Set(fleet.hosts.map(({ host }) => host));
  const strays = withStrays ? troubled.filter(({ host }) => !known.has(host)) : [];
  const hosts = [...fleet.hosts, ...strays.map(({ host }) => neverScanned(host))];
  const rows = hosts.map((it) => rowOf(it, attention.get(it.host)));
  return [...rows.filter(HOST_FILTERS.attention), ...rows.filter((row) => !HOST_FILTERS.attention(row))];
}

export function hostHandlers(backend: Backend): Handlers<'hosts' | 'host' | 'hostUpdates' | 'hostHistory' | 'exposed'> {
  const { waves } = backend;
  const wholeFleet = new SharedReads<Fleet>(1);
  const partsOfFleet = new SharedReads<Fleet>(4);
  const troubles = new SharedReads<HostAttention[]>(1);
  const whys = new SharedReads<HostWhy>();
  const histories = new SharedReads<HostHistory>();
  const exposures = new SharedReads<ExposureReport>(8);

  /** What waves have left behind needs no records, and is shown without them. */
  function withoutScans(error: unknown): Fleet {
    const { type, message } = classify(error);
    if (type !== 'InvalidConfig' && type !== 'Failed') throw error;
    return { at: isoTime(Date.now()), feeds: {}, hosts: [], noScans: message };
  }

  async function fleetOf(pattern?: string): Promise<Fleet> {
    const reads = pattern === undefined ? wholeFleet : partsOfFleet;
    const read = (): Promise<Fleet> => fleetUpdates(backend, { pattern });
    const fleet = reads.get(pattern ?? '', await backend.untilHostsChange(), read);
    return pattern === undefined ? fleet.catch(withoutScans) : fleet;
  }

  const troubled = async (): Promise<HostAttention[]> =>
    troubles.get('', await backend.untilHostsChange(), () => hostsStatus(waves.site, waves.pages));

  /** By its key, or by any other name that means only this host. */
  async function find(name: string): Promise<FleetHost> {
    const fleet = await fleetOf();
    const byKey = fleet.hosts.find(({ host }) => host === name);
    if (byKey) return byKey;
    if (fleet.noScans || (await troubled()).some(({ host }) => host === name)) {
      return { ...neverScanned(name), ...(fleet.noScans && { detail: fleet.noScans }) };
    }
    const { hosts } = await fleetOf(name).catch((error: unknown) => {
      if (classify(error).type !== 'InvalidInput') throw error;
      return { hosts: [] };
    });
    if (hosts[0] && hosts.length === 1) return hosts[0];
    throw new WavelockError('NotFound', `The inventory has no host named ${name}. Search for it under Hosts.`);
  }

  return {
    async hosts({ input }) {
      const { pattern, q } = input;
      const [fleet, attention] = await Promise.all([fleetOf(pattern), troubled()]);
      const rows = rowsOf(fleet, attention, pattern === undefined);
      const { at, feeds, noScans } = fleet;
      return {
        ...filteredPage(
          search(rows, q, ({ host, os }) => [host, os]),
          HOST_FILTERS,
          input,
        ),
        at,
        feeds,
        lacksFeed: lacksFeed(fleet),
        noScans,
      };
    },

    async host({ params }) {
      const found = await find(params.host);
      const { host } = found;
      const [attention, why] = await Promise.all([troubled(), whys.get(host, LIVE, () => whyHost(waves.site, host))]);
      const own = withoutPaidReboots(attention, [found]).find((it) => it.host === host);
      return { ...rowOf(found, own), why };
    },

    async hostUpdates({ params, input }) {
      const { updates } = await find(params.host);
      return pageOf(
        search(updates, input.q, ({ name, advisories, cves }) => [name, ...advisories, ...cves]),
        input,
      );
    },

    async hostHistory({ params: { host }, input: { days = 365, ...paging } }) {
      const read = (): Promise<HostHistory> => hostHistory(waves, host, Date.now() - days * DAY_MS);
      const { events, ...rest } = await histories.get(`${days} ${host}`, await backend.untilWorkEnds(RECENT_MS), read);
      return { ...rest, ...pageOf(events, paging) };
    },

    async exposed({ params: { id }, input }) {
      const read = (): Promise<ExposureReport> => lookUp(backend, exposedQuestion, { id });
      const { hosts, wave, ...rest } = await exposures.get(id, await backend.untilHostsChange(), read);
      return {
        ...rest,
        ...filteredPage(
          search(hosts, input.q, ({ host }) => [host]),
          EXPOSURE_FILTERS,
          input,
        ),
      };
    },
  };
}
