// What clients ask about the fleet's updates, and what they get.
import { SEVERITIES } from '../../hosts/rules/scan.js';
import { compare } from '../../platform/rules/lists.js';
import { defineQuestion } from '../../records/rules/questions.js';
import type { FeedStatus } from './advisories.js';
import type { KnownMachines } from './other-site.js';
import {
  type MissedScan,
  type ScanState,
  type ScanSummary,
  type Update,
  type UpdatesBySight,
  whyOutdated,
} from './scan.js';

export interface FleetQuestion {
  /** All hosts, without one. */
  pattern?: string;
  knownMachines?: KnownMachines;
}

export interface HostStanding extends Pick<ScanSummary, 'host' | 'kernel' | 'reboot' | 'oldKernel'> {
  state: ScanState;
  /** Both are null if it has never been scanned. See `ScanSummary` for the times. */
  scannedAt: string | null;
  os: string | null;
  readAt?: string;
  staleServices: string[];
  /** Why it is unknown, and what else to know. */
  detail?: string;
  /** Set if the latest scan did not read it. */
  missed?: MissedScan;
}

export type RatedUpdate = Omit<Update, 'source' | 'sourceVersion'> & { exploited: boolean };
export type HostUpdate = RatedUpdate & { firstSeen: string };

export interface FleetUpdates {
  /** When this was answered, for working out ages. */
  at: string;
  /** Without `osv`, apt's updates have no CVEs. Without `kev`, none is `exploited`. */
  feeds: { osv?: FeedStatus; kev?: FeedStatus };
  /** Hosts and their updates both begin with what matters most. */
  hosts: (HostStanding & { updates: HostUpdate[] })[];
}

/** Only a feed gives the CVEs of these systems' updates. */
export const needsOsv = ({ hosts }: FleetUpdates): boolean =>
  hosts.some(({ os, updates }) => updates.length > 0 && /^(debian|ubuntu) /.test(os ?? ''));

/** An update may then fix an exploited CVE, and not be marked so. */
export const lacksFeed = (fleet: FleetUpdates): boolean => !fleet.feeds.kev || (!fleet.feeds.osv && needsOsv(fleet));

/** `FleetUpdates` on its way to the client: each update once, and its place in that list for each host. */
export interface PackedFleet extends Omit<FleetUpdates, 'hosts'> {
  updates: RatedUpdate[];
  hosts: (HostStanding & { updates: UpdatesBySight })[];
}

export type HostCounts = HostStanding & { updates: number; securityUpdates: number };

export const updatesQuestion = defineQuestion<FleetQuestion, PackedFleet>('updates');
export const standingsQuestion = defineQuestion<FleetQuestion, HostCounts[]>('standings');

/** The result of the `scan` workflow. */
export interface ScanResult {
  hosts: number;
  /** How many of them it did not read. */
  missed: number;
}

export interface MissedHost {
  host: string;
  /** An install was running, so a later try may well succeed. */
  inUse?: true;
}

export function standingOf(
  host: string,
  record: { summary: ScanSummary; updates: UpdatesBySight } | undefined,
  lastMissed: MissedScan | undefined,
  { staleAfter, now }: { staleAfter: number; now: number },
): HostStanding {
  const { scannedAt = null, os = null, reboot = 'unknown', staleServices = [], ...scan } = record?.summary ?? {};
  const { readAt, kernel, oldKernel, doubt, note, awaitsScan } = scan as Partial<ScanSummary>;
  const missed = lastMissed && lastMissed.at > (scannedAt ?? '') ? lastMissed : undefined;
  const whyUnknown = whyOutdated(record?.summary, staleAfter, now) ?? doubt;
  const state = whyUnknown ? 'unknown' : record?.updates.length ? 'behind' : 'current';
  const gap = awaitsScan && !whyUnknown && 'A wave has found it changed since its scan, so it may lack more.';
  const notes = [whyUnknown, gap, missed && `The last scan missed it: ${missed.detail}`, note];
  const detail = notes.filter(Boolean).join(' ');
  return {
    host,
    state,
    scannedAt,
    readAt,
    os,
    kernel,
    reboot,
    oldKernel,
    staleServices,
    detail: detail || undefined,
    missed,
  };
}

/** A security update that nobody has rated comes after those that are, and before the others. */
function weightOf({ exploited, severity, security }: RatedUpdate): number {
  return (exploited ? 100 : 0) + (severity ? 2 + SEVERITIES.indexOf(severity) : Number(security));
}

/** Exploited, then severe, then oldest. */
export const byUrgency = (a: HostUpdate, b: HostUpdate): number =>
  weightOf(b) - weightOf(a) || compare(a.firstSeen, b.firstSeen);

type Host = FleetUpdates['hosts'][number];

function byWorstUpdate(a: Host, b: Host): number {
  const [ours] = a.updates;
  const [theirs] = b.updates;
  if (ours && theirs) return byUrgency(ours, theirs);
  return Number(!ours) - Number(!theirs) || Number(a.state === 'current') - Number(b.state === 'current');
}

export function unpackFleet({ updates: shared, hosts: packed, ...rest }: PackedFleet): FleetUpdates {
  const hosts = packed.map((host): Host => {
    const updates: HostUpdate[] = [];
    for (const [firstSeen, places] of host.updates) {
      for (const place of places) {
        const { name, from, to, security, held, excluded, replaces, advisories, cves, severity, exploited } = shared[
          place
        ] as RatedUpdate;
        // Naming the members is several times as quick as a spread, and a fleet has hundreds of thousands.
        updates.push({
          name,
          from,
          to,
          security,
          held,
          excluded,
          replaces,
          firstSeen,
          advisories,
          cves,
          severity,
          exploited,
        });
      }
    }
    return { ...host, updates: updates.sort((a, b) => byUrgency(a, b) || compare(a.name, b.name)) };
  });
  return { ...rest, hosts: hosts.sort((a, b) => byWorstUpdate(a, b) || compare(a.host, b.host)) };
}
