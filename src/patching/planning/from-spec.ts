// What a wave's own words mean on a site: its rules, its hosts with their rings, and the patches of each host.
import { type Exclusion, exclusionsFrom } from '../../hosts/rules/exclusion.js';
import { parsePatch, patchText } from '../../hosts/rules/patch.js';
import { isoTime } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { some } from '../../platform/rules/text.js';
import type { HostRecord } from '../rules/ledger.js';
import { hostCountOf, LIMITS, type WaveRules } from '../rules/wave.js';
import type { Site } from '../site.js';
import type { WaveSpec } from './wave-schema.js';

export function refuseWave(message: string): never {
  throw new WavelockError('InvalidInput', `${message} Nothing was claimed or changed.`);
}

/** Each patch in normal form, with the patterns that scope it; none if it is for every host. */
function scopesOf(spec: WaveSpec, site: Site): Map<string, string[][] | undefined> {
  const scopes = new Map<string, string[][] | undefined>();
  const commands = Object.keys(site.config.commandPatches);
  for (const entry of spec.patches) {
    const { patch: text, hosts } = typeof entry === 'string' ? { patch: entry, hosts: undefined } : entry;
    const patch = parsePatch(text, commands);
    if (!patch) {
      const kinds = 'a package, name=version, KB, advisory, CVE, "security", "all" or a command patch of the config';
      refuseWave(`The patch ${JSON.stringify(text.slice(0, 200))} is not ${kinds}. Correct it.`);
    }
    const normal = patchText(patch);
    const before = scopes.has(normal) ? scopes.get(normal) : [];
    scopes.set(normal, before && hosts && [...before, hosts]);
  }
  return scopes;
}

function exclusionsOf({ exclude = [] }: WaveSpec): Exclusion[] | undefined {
  const entries = exclude.map((entry) => (typeof entry === 'string' ? { packages: [entry] } : entry));
  const all = entries.flatMap(({ packages, reason = 'excluded by the wave' }) =>
    exclusionsFrom(packages, reason, 'wave'),
  );
  return all.length > 0 ? all : undefined;
}

export function rulesOf(spec: WaveSpec, site: Site): WaveRules {
  const { hosts: _hosts, hostsFrom, collection: _collection, patches: _patches, rings, ...rules } = spec;
  if (hostsFrom)
    refuseWave(
      'Only a wave file can have hostsFrom. Start it as {"file": NAME} or with wavelock wave start, or list the names under hosts.',
    );
  for (const { window } of [spec, ...rings]) {
    if (window === undefined || Object.hasOwn(site.config.windows, window)) continue;
    refuseWave(
      `The window ${window} is not in the config, which has: ${Object.keys(site.config.windows).join(', ') || 'none'}.`,
    );
  }
  if (spec.override && !site.config.allowOverride) {
    refuseWave('The wave has an override, but the config allows none. Remove it, or set "allowOverride: true".');
  }
  const paces = rings.map(({ hosts: _members, size: _size, ...pace }) => pace);
  const patches = [...scopesOf(spec, site).keys()];
  const commands = patches.filter((patch) => Object.hasOwn(site.config.commandPatches, patch));
  return { ...rules, patches, commands, exclude: exclusionsOf(spec), rings: [...paces, {}] };
}

function ringsOf(spec: WaveSpec, site: Site, keys: readonly string[]): Map<string, number> {
  const ringOf = new Map<string, number>();
  for (const [ring, { hosts, size }] of spec.rings.entries()) {
    const members = hosts && site.inventory.matching(hosts);
    const free = keys.filter((key) => !ringOf.has(key) && (members?.has(key) ?? true));
    if (hosts && free.length === 0) {
      refuseWave(
        `Ring ${ring + 1} (${hosts.join(', ')}) has none of the wave's hosts, so it would test nothing. Correct it.`,
      );
    }
    for (const key of size === undefined ? free : free.slice(0, hostCountOf(size, keys.length))) ringOf.set(key, ring);
  }
  return ringOf;
}

export function keysOfSpec(spec: WaveSpec, site: Site): string[] {
  const keys = site.inventory.select(spec.hosts ?? []).map(({ key }) => key);
  if (keys.length === 0) refuseWave('The wave selects no host. Check its hosts with "wavelock hosts list".');
  requireWithinLimits(keys.length, spec.patches.length);
  return keys;
}

/** `keys` are in the order of the rollout. */
export function targetsOfSpec(spec: WaveSpec, site: Site, keys: readonly string[]): HostRecord[] {
  const ringOf = ringsOf(spec, site, keys);
  const scopes = [...scopesOf(spec, site)].map(([patch, lists]) => ({
    patch,
    members: lists?.map((patterns) => site.inventory.matching(patterns)),
  }));
  const at = isoTime(Date.now());
  return keys.map((host) => ({
    host,
    at,
    ring: ringOf.get(host) ?? spec.rings.length,
    targets: scopes
      .filter(({ members }) => members?.some((set) => set.has(host)) ?? true)
      .map(({ patch }) => ({ patch, outcome: 'pending' })),
  }));
}

export function requireWithinLimits(hosts: number, patches: number): void {
  if (hosts > LIMITS.hosts) refuseWave(`The wave has ${hosts} hosts, and the limit is ${LIMITS.hosts}. Split it.`);
  if (hosts * patches > LIMITS.targets) {
    refuseWave(
      `${hosts} hosts times ${patches} patches is more than the limit of ${LIMITS.targets} targets. Split the wave.`,
    );
  }
}

/** Pinned versions that no `hosts` scopes. */
export function unscopedPins(spec: WaveSpec, site: Site): string[] {
  return [...scopesOf(spec, site)].filter(([patch, scope]) => patch.includes('=') && !scope).map(([patch]) => patch);
}

/** Nothing says which of the machines behind such a key was meant, or which one its results are from. */
export function requireOwnKeys(site: Site, records: readonly HostRecord[], remedy: string): void {
  const shared = records.flatMap(({ host }) => site.inventory.whyShared(host) ?? []);
  if (shared.length > 0) refuseWave(`${some(shared, { separator: '\n' })} ${remedy}`);
}
