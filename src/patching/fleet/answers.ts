// What the records say of the fleet. Nothing here asks a host.
import { z } from 'zod';
import type { Reloading } from '../../platform/files/reloading.js';
import { isoTime } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { cached } from '../../platform/rules/lists.js';
import { type Answerer, answering } from '../../records/answers.js';
import type { Database } from '../../records/migrations/index.js';
import { risksOf, type UpdateOn } from '../advisories/join.js';
import { statusOf } from '../advisories/status.js';
import { readFeeds } from '../advisories/store.js';
import { requireSameFleet } from '../planning/same-fleet.js';
import {
  type HostCounts,
  type HostStanding,
  type PackedFleet,
  type RatedUpdate,
  standingOf,
  standingsQuestion,
  updatesQuestion,
} from '../rules/fleet.js';
import type { Update, UpdatesBySight } from '../rules/scan.js';
import type { Site } from '../site.js';
import { readMissedScans, readPending, readUpdates } from './store.js';

const questionSchema = z.strictObject({ pattern: z.string().min(1).optional(), knownMachines: z.unknown().optional() });

/** The inventory decides, so a host that has left it is not shown, and one that was never scanned is. */
export function hostsAskedFor(site: Site, question: unknown): string[] {
  const { data } = questionSchema.safeParse(question);
  if (!data) throw new WavelockError('InvalidInput', 'Give {"pattern": PATTERN} to name hosts, or {} for all of them.');
  requireSameFleet(site, data.knownMachines);
  const { inventory, config } = site;
  if (config.inventory.length === 0) {
    throw new WavelockError('InvalidConfig', `${config.file} names no "inventory", so the worker knows no host.`);
  }
  const keys = inventory.machines.map(({ key }) => key);
  if (data.pattern === undefined) return keys;
  const matching = inventory.matching([data.pattern]);
  // No host at all would pass for no host behind.
  if (matching.size === 0) {
    throw new WavelockError('InvalidInput', `"${data.pattern}" selects no host. See "wavelock hosts list".`);
  }
  return keys.filter((key) => matching.has(key));
}

interface Standings {
  hosts: (HostStanding & { updates: UpdatesBySight })[];
  updates: Map<number, Update>;
}

async function readStandings(db: Database, keys: readonly string[], staleAfter: number): Promise<Standings> {
  const pending = await readPending(db, keys);
  const records = new Map(pending.map((record) => [record.summary.host, record]));
  const missed = await readMissedScans(db, keys);
  const times = { staleAfter, now: Date.now() };
  const hosts = keys.map((host) => {
    const record = records.get(host);
    return { ...standingOf(host, record, missed.get(host), times), updates: record?.updates ?? [] };
  });
  return { hosts, updates: await readUpdates(db, pending) };
}

export async function countUpdates(db: Database, keys: readonly string[], staleAfter: number): Promise<HostCounts[]> {
  const { hosts, updates } = await readStandings(db, keys, staleAfter);
  return hosts.map((host) => {
    const ids = host.updates.flatMap(([, own]) => own);
    return { ...host, updates: ids.length, securityUpdates: ids.filter((id) => updates.get(id)?.security).length };
  });
}

/** The feeds are joined now, and not at the scan, so that a sync shows at once. */
export async function packFleet(db: Database, keys: readonly string[], staleAfter: number): Promise<PackedFleet> {
  const standings = await readStandings(db, keys, staleAfter);
  // One update fixes different CVEs in different releases.
  const distinct: (Update & UpdateOn)[] = [];
  const placesByRelease = new Map<string, Map<number, number>>();
  const hosts = standings.hosts.map((host) => {
    const os = host.os ?? '';
    const places = cached(placesByRelease, os, () => new Map<number, number>());
    const placeOf = (id: number): number =>
      cached(places, id, () => distinct.push({ ...(standings.updates.get(id) as Update), os }) - 1);
    return {
      ...host,
      updates: host.updates.map(([firstSeen, ids]) => [firstSeen, ids.map(placeOf)] satisfies UpdatesBySight[number]),
    };
  });
  const risks = await risksOf(db, distinct);
  const updates = distinct.map(
    ({ source, sourceVersion, os, ...update }, place) => ({ ...update, ...risks[place] }) as RatedUpdate,
  );
  const feeds = await readFeeds(db, ({ osv, kev }) => Promise.resolve({ osv: statusOf(osv), kev: statusOf(kev) }));
  return { at: isoTime(Date.now()), feeds, updates, hosts };
}

export function fleetAnswers(sites: Reloading<Site>): Answerer[] {
  const about =
    <T>(read: (db: Database, keys: readonly string[], staleAfter: number) => Promise<T>) =>
    (db: Database, question: unknown): Promise<T> => {
      const site = sites.fresh();
      return read(db, hostsAskedFor(site, question), site.config.scan.staleAfter);
    };
  return [answering(updatesQuestion, about(packFleet)), answering(standingsQuestion, about(countUpdates))];
}
