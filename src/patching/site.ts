// The config together with its inventory: which machines there are, and which rules bind each.
import { inventoryOf } from '../hosts/inventory/index.js';
import type { Inventory } from '../hosts/inventory/types.js';
import { type Exclusion, exclusionsFrom } from '../hosts/rules/exclusion.js';
import type { Machine } from '../hosts/rules/machine.js';
import type { HostClient, HostClientPool } from '../hosts/types.js';
import { type Availability, availability } from '../platform/calendar/availability.js';
import { hasLapsed } from '../platform/config/exclude.js';
import type { Config } from '../platform/config/schema.js';
import { type Reloading, reloading } from '../platform/files/reloading.js';
import { secretNamesOf } from '../platform/redact.js';
import { isoTime } from '../platform/rules/duration.js';
import { messageOf, WavelockError } from '../platform/rules/errors.js';
import { cached, unique } from '../platform/rules/lists.js';
import type { Guard } from './rules/approvals.js';
import type { Safeguards } from './rules/visit.js';
import type { Closure } from './rules/waits.js';
import type { WavePolicy } from './rules/wave.js';

/** Without `minUp`, a larger limit is a pool, and asking all of it at each visit would cost more than the warning gives. */
export const MOST_MEMBERS_TO_WARN_OF = 32;

export class Site {
  readonly inventory: Inventory;
  /** The machines of each `hosts` list in the config. */
  private readonly members = new Map<readonly string[], Set<string>>();

  /** Throws if a rule names hosts that do not exist, since a typo would switch that rule off. */
  constructor(readonly config: Config) {
    this.inventory = inventoryOf(config);
    for (const section of ['exclude', 'limits', 'windows', 'freezes', 'hooks', 'approvals'] as const) {
      for (const [name, { hosts }] of Object.entries<{ hosts?: string[] }>(config[section])) {
        if (hosts) this.noteMembers(hosts, `${section}.${name}.hosts`);
      }
    }
    for (const [name, { last }] of Object.entries(config.limits)) {
      if (Array.isArray(last)) this.noteMembers(last, `limits.${name}.last`);
    }
  }

  private noteMembers(patterns: string[], place: string): void {
    try {
      this.members.set(patterns, this.inventory.matching(patterns));
    } catch (error) {
      throw new WavelockError('InvalidConfig', `${this.config.file}: ${place}: ${messageOf(error)}`);
    }
  }

  /** `patterns` is one of the config's own lists. */
  keysOf(patterns: readonly string[]): ReadonlySet<string> {
    return this.members.get(patterns) ?? new Set();
  }

  machine(key: string): Machine {
    const machine = this.inventory.get(key);
    if (machine) return machine;
    const remedy = `Put it back, or leave it out: plan again, or retry with --hosts naming the others.`;
    throw new WavelockError('NotFound', `${key} is no longer in the worker's inventory. ${remedy}`);
  }

  /** Sorted by name. Every host takes its slots in that order, so no two can wait for each other. */
  private limitsOf(key: string): Safeguards['limits'] {
    const limits = Object.entries(this.config.limits).filter(([, limit]) => this.binds(limit, key));
    return limits
      .map(([name, { hosts, maxDown, minUp, last }]) => {
        const { size } = this.keysOf(hosts);
        const asksMembers = minUp !== undefined || (size > 1 && size <= MOST_MEMBERS_TO_WARN_OF);
        const rules = { hasMinUp: minUp !== undefined || undefined, hasLast: last !== undefined || undefined };
        return { name, maxDown, asksMembers: asksMembers || undefined, ...rules };
      })
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  safeguardsOf(key: string): Safeguards {
    const hooks = this.hooksOf(key);
    const kinds = (['before', 'health', 'after'] as const).filter((kind) => hooks.some((hook) => hook[kind]));
    return { limits: this.limitsOf(key), hooks: kinds };
  }

  /** Also those that have lapsed. */
  excludeEntriesOf(key: string): Config['exclude'] {
    return this.config.exclude.filter((entry) => !entry.hosts || this.binds(entry, key));
  }

  hooksOf(key: string): Config['hooks'] {
    return this.config.hooks.filter((hook) => this.binds(hook, key));
  }

  /** The groups that must approve a wave's plan before it may work on the host. */
  guardsOf(key: string): string[] {
    return unique(this.config.approvals.filter((rule) => this.binds(rule, key)).map(({ group }) => group));
  }

  /** `keys` are in the order of the plan. */
  guardsAmong(keys: readonly string[]): Guard[] {
    const ofHosts = keys.map((key) => this.guardsOf(key));
    const marksOf = (group: string): string => ofHosts.map((groups) => Number(groups.includes(group))).join('');
    return unique(ofHosts.flat()).map((group) => ({ group, marks: marksOf(group) }));
  }

  /** Says for any host whether a wave may start work on it at `now`. Hosts under the same rules share one answer. */
  private calendar(
    { window, override }: Pick<WavePolicy, 'window' | 'override'>,
    now: number,
  ): (key: string) => Availability {
    const crosses = this.config.allowOverride ? override : undefined;
    const windows = crosses?.windows ? [] : Object.entries(this.config.windows).map(([name, it]) => ({ name, ...it }));
    const own = windows.find(({ name }) => name === window);
    if (window !== undefined && !own && !crosses?.windows) {
      const detail = `The window ${window} is no longer in the config. Put it back, or abort the wave`;
      const missing = { open: false, kind: 'window', holder: window, detail } as const;
      return () => missing;
    }
    const answers = new Map<string, Availability>();
    return (key) => {
      const binding = windows.filter((it) => this.binds(it, key));
      const freezes = crosses?.freezes ? [] : this.config.freezes.filter((it) => !it.hosts || this.binds(it, key));
      const rules = `${binding.map(({ name }) => name).join()} ${freezes.map((it) => this.config.freezes.indexOf(it)).join()}`;
      if (!answers.has(rules)) answers.set(rules, availability({ binding, own, freezes }, now));
      return answers.get(rules) as Availability;
    };
  }

  /** Whether a wave may start work on the host at `now`. */
  isOpenFor(key: string, policy: WavePolicy, now: number): boolean {
    return now < (policy.notAfter ?? Infinity) && this.calendar(policy, now)(key).open;
  }

  /** The hosts that windows and freezes keep back. `keys` are in the order of the plan. */
  closures(policy: WavePolicy, keys: readonly string[], now: number): Closure[] {
    const calendar = this.calendar(policy, now);
    const closures = new Map<Availability, Closure>();
    for (const [place, key] of keys.entries()) {
      const answer = calendar(key);
      if (answer.open) continue;
      const { kind, holder, detail, until } = answer;
      const wait = { kind, holder, detail, until: until === undefined ? undefined : isoTime(until) };
      const { ranges } = cached(closures, answer, (): Closure => ({ wait, ranges: [] }));
      const last = ranges.at(-1);
      if (last?.[1] === place - 1) last[1] = place;
      else ranges.push([place, place]);
    }
    return [...closures.values()];
  }

  private binds({ hosts }: { hosts?: string[] }, key: string): boolean {
    return hosts !== undefined && this.members.get(hosts)?.has(this.inventory.get(key)?.key ?? key) === true;
  }
}

export function exclusionsInForce(entries: Config['exclude'], now: number): Exclusion[] {
  const inForce = entries.filter((entry) => !hasLapsed(entry, now));
  return inForce.flatMap(({ packages, reason }) => exclusionsFrom(packages, reason, 'config'));
}

/** The site as its files change. New work takes `fresh()`, and work under way `current()`. */
export function reloadingSite(config: Reloading<Config>): Reloading<Site> {
  const site = reloading(
    () => new Site(config.fresh()),
    ({ config, inventory }) => [config.file, ...inventory.paths],
  );
  return {
    fresh: () => site.fresh(),
    current() {
      try {
        return site.current();
      } catch (error) {
        // Not a WavelockError, so the activity is retried: a running wave waits for the files to be mended.
        throw new Error(`Waiting for a config and inventory that can be read. ${messageOf(error)}`);
      }
    },
  };
}

/** A client for the host with this key. Aborting `signal` ends our waiting, and never a job on the host. */
export type OpenHost = (key: string, signal: AbortSignal) => HostClient;

export function hostOpener(site: Reloading<Site>, pool: HostClientPool, installation: string): OpenHost {
  return (key, signal) => {
    const current = site.current();
    const { ssh, commandPatches, securitySources, neverRestart } = current.config;
    const secretNames = secretNamesOf(current.config);
    const exclusions = (): Exclusion[] => exclusionsInForce(current.excludeEntriesOf(key), Date.now());
    const options = {
      ssh,
      commandPatches,
      securitySources,
      neverRestart,
      exclusions,
      secretNames,
      installation,
      signal,
    };
    return pool.open(current.machine(key), options);
  };
}
