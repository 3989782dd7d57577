// Scans and a wave's upkeep of the records, with a real database and no Temporal.
import type { HostClient } from '../../src/hosts/types.js';
import { readHostEvents } from '../../src/patching/audit/event-store.js';
import { packFleet } from '../../src/patching/fleet/answers.js';
import { keepCurrent } from '../../src/patching/fleet/keep-current.js';
import { scanHosts } from '../../src/patching/fleet/scan.js';
import { unpackFleet } from '../../src/patching/rules/fleet.js';
import type { StepEnd } from '../../src/patching/rules/next-scan.js';
import { Delays } from '../../src/patching/visit/delays.js';
import type { Database } from '../../src/records/migrations/index.js';

export const DAY_MS = 86_400_000;

export function scanning(db: Database, openHost: (key: string) => HostClient) {
  const rescans: string[] = [];
  const warnings: string[] = [];
  const needs = {
    records: { areKept: true, use: <T>(work: (db: Database) => Promise<T>) => work(db) },
    installation: 'test',
    openHost,
    delays: new Delays(),
    rescan: async (host: string) => void rescans.push(host),
    warn: (message: string) => void warnings.push(message),
  };
  const fleet = async (...hosts: string[]) => unpackFleet(await packFleet(db, hosts, 3 * DAY_MS));
  return {
    needs,
    rescans,
    warnings,
    fleet,
    scan: (...hosts: string[]) => scanHosts(needs, hosts, undefined, new AbortController().signal),
    afterStep: (host: string, end: StepEnd = 'done') => keepCurrent(needs, host, end),
    shown: async (host: string) => (await fleet(host)).hosts[0]!,
    history: (host: string) => readHostEvents(db, [host], 0),
  };
}
