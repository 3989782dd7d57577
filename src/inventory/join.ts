// Decides which entries are one machine. Each step judges the state that the step before left, and only then joins,
// so the order of files and rows cannot matter.
import { WavelockError } from '../model/errors.js';
import { type Facts, leadApart, routeId } from './facts.js';
import { append, some, unique } from './lists.js';
import { type Domains, isFqdn, netbiosOf, normal } from './names.js';

/** Entries that are one machine, or that cannot be told apart. */
export interface Cluster {
  members: Facts[];
  /** From the config, as written. */
  aliases: string[];
  /** Why it is ambiguous. */
  doubt?: string;
  /** Entries of the machines that it might be. */
  rivals: Facts[];
}

/** Comparing every pair of so many namesakes would take too long, and they are surely not one machine. */
const MAX_NAMESAKES = 200;

export const labelOf = ({ qualified, shorts, addresses, entry }: Facts): string =>
  qualified.find(isFqdn) ??
  qualified[0] ??
  shorts[0] ??
  entry.tags[0] ??
  entry.serials[0] ??
  entry.uuids[0] ??
  addresses[0] ??
  '';

export class Joiner {
  private readonly parents = new Map<Facts, Facts>();
  private readonly doubts = new Map<Facts, { why: string; rivals: Facts[] }>();
  private readonly aliases = new Map<Facts, string[]>();

  constructor(
    private readonly all: readonly Facts[],
    private readonly domains: Domains,
  ) {}

  private root(facts: Facts): Facts {
    let root = facts;
    for (let up = this.parents.get(root); up; up = this.parents.get(root)) root = up;
    for (let at = facts; at !== root;) {
      const up = this.parents.get(at) ?? root;
      this.parents.set(at, root);
      at = up;
    }
    return root;
  }

  private join([first, ...others]: readonly Facts[]): void {
    for (const other of others) {
      const [a, b] = [this.root(first ?? other), this.root(other)];
      if (a !== b) this.parents.set(b, a);
    }
  }

  private index(keysOf: (facts: Facts) => string[]): Map<string, Facts[]> {
    const index = new Map<string, Facts[]>();
    for (const facts of this.all) for (const key of keysOf(facts)) append(index, key, facts);
    return index;
  }

  private machinesOf(list: readonly Facts[]): Facts[][] {
    const byRoot = new Map<Facts, Facts[]>();
    for (const facts of list) append(byRoot, this.root(facts), facts);
    return [...byRoot.values()];
  }

  private doubt(list: readonly Facts[], why: string, rivals: Facts[] = []): void {
    for (const facts of list) this.doubts.set(facts, { why, rivals });
  }

  private doubtBetween(list: Facts[], name: string, machines: Facts[][]): void {
    const labels = machines.map((machine) => machine.map(labelOf).sort()[0] ?? '').sort();
    this.doubt(list, `${name} could be ${some(labels, ' or ')}. Write its full name.`, machines.flat());
  }

  /** One FQDN, serial, asset tag, UUID or route is one machine. */
  joinProven(): void {
    const proofs = [
      ({ qualified }: Facts) => qualified.filter(isFqdn),
      ({ entry }: Facts) => entry.serials.map(normal),
      ({ entry }: Facts) => entry.tags.map(normal),
      ({ entry }: Facts) => entry.uuids.map((uuid) => normal(uuid).replace(/[{}-]/g, '')),
      ({ route }: Facts) => (route ? [routeId(route)] : []),
      // The route may follow a name in the ssh config, and still the stated address and port are one machine.
      ({ entry: { connection, port }, addresses }: Facts) =>
        connection || port === undefined ? [] : addresses.slice(0, 1).map((address) => `${address} ${port}`),
    ];
    for (const proof of proofs) for (const sharing of this.index(proof).values()) this.join(sharing);
  }

  /** `corp\srv01` is the machine that has that name, or the name `srv01.corp.…`. */
  joinNetbios(): void {
    const hasFqdn = ({ qualified }: Facts): boolean => qualified.some(isFqdn);
    if (this.all.every((facts) => facts.qualified.length === 0 || hasFqdn(facts))) return;
    const joins: Facts[][] = [];
    for (const [name, list] of this.index(({ qualified }) =>
      qualified.map((it) => (isFqdn(it) ? netbiosOf(it) : it)),
    )) {
      if (list.length === 1) continue;
      const machines = this.machinesOf(list);
      const holders = machines.filter((machine) => machine.some(hasFqdn));
      const seekers = machines.filter((machine) => !machine.some(hasFqdn)).flat();
      if (holders.length > 1) this.doubtBetween(seekers, name, holders);
      else joins.push(list);
    }
    for (const list of joins) this.join(list);
  }

  /** A name without a domain joins the only machine that has it. */
  joinShort(): void {
    const joins: Facts[][] = [];
    for (const [name, list] of this.index(({ shorts, entry }) => [...shorts, ...entry.tags.map(normal)])) {
      if (list.length === 1) continue;
      const isBare = (facts: Facts): boolean => facts.qualified.length === 0 && facts.shorts.includes(name);
      const machines = this.machinesOf(list);
      const seekers = machines.filter((machine) => machine.every(isBare));
      if (machines.length === 1 || seekers.length === 0) continue;
      if (machines.length > MAX_NAMESAKES) {
        this.doubt(seekers.flat(), `${machines.length} entries are called ${name}. Give each its own name.`);
        continue;
      }
      const holders = machines.filter((machine) => !machine.every(isBare));
      const alone = seekers.filter((seeker) => !this.attach(name, seeker, holders, joins));
      this.joinNamesakes(name, alone, joins);
      // Two that lead apart must not meet through a third that fits both.
      const attached = seekers.filter((seeker) => !alone.includes(seeker));
      if (attached.some((a) => attached.some((b) => apart(a, b)))) {
        this.doubt(attached.flat(), `${name} is listed with different addresses, ports or routes. Rename one.`);
      }
    }
    for (const list of joins) this.join(list);
  }

  /** False if the seeker is none of the holders. */
  private attach(name: string, seeker: Facts[], holders: Facts[][], joins: Facts[][]): boolean {
    const meant = this.domains.expand(name);
    const inDomains = holders.filter((holder) =>
      holder.some(({ qualified }) => qualified.some((it) => meant.includes(it))),
    );
    const possible = holders.filter((holder) => !apart(seeker, holder));
    const sameAddress = possible.filter((holder) => shareAddress(seeker, holder));
    // Two Ansible hosts, of which one has an address of its own, were listed apart on purpose.
    const likely = possible.filter((holder) =>
      this.domains.listed
        ? holder.some(({ entry }) => entry.tags.map(normal).includes(name))
        : !seeker.some((a) => holder.some((b) => a.entry.connection && b.entry.connection && (a.pinned || b.pinned))),
    );
    const [only, ...others] = [inDomains, sameAddress, likely].find((found) => found.length > 0) ?? [];
    if (!only) return false;
    if (others.length > 0) {
      if (seeker.some(({ pinned }) => pinned)) return false;
      this.doubtBetween(seeker, name, [only, ...others]);
      return true;
    }
    if (apart(seeker, only))
      this.doubt(seeker, `${name} is listed with different addresses, ports or routes. Rename one.`);
    joins.push([...seeker, ...only]);
    return true;
  }

  /** Entries that share a short name, which no machine with a domain has. */
  private joinNamesakes(name: string, seekers: Facts[][], joins: Facts[][]): void {
    const distinct = seekers.filter((a) => seekers.some((b) => apart(a, b)));
    const others = seekers.filter((seeker) => !distinct.includes(seeker));
    if (distinct.length > 0) {
      const why = `${name} could be any of ${distinct.length} machines with that name. Rename them.`;
      return this.doubt(others.flat(), why, distinct.flat());
    }
    const stated = others.filter((it) => it.some(({ entry, addresses }) => !entry.connection && addresses.length > 0));
    if (stated.some((a) => stated.some((b) => !shareAddress(a, b)))) {
      const why = `${name} is listed with different addresses, and nothing shows that they are one machine.`;
      this.doubt(stated.flat(), `${why} Add its FQDN or serial number, or rename one.`);
    }
    joins.push(others.flat());
  }

  /** `find` gives the clusters that a name means before any alias is applied. */
  joinAliases(aliases: Readonly<Record<string, readonly string[]>>, find: (name: string) => Cluster[]): void {
    const owners = new Map<string, string>();
    for (const [first, others] of Object.entries(aliases)) {
      const names = [first, ...others];
      const members = names.flatMap((name) => {
        const found = find(name);
        const owner = owners.get(normal(name)) ?? first;
        owners.set(normal(name), first);
        // A slip in a long table of asset IDs would otherwise merge two machines.
        const shared = owner !== first && !Object.hasOwn(aliases, name) && `is given to both ${owner} and ${first}`;
        const cause = found.length > 1 ? 'fits several machines; write a full name' : shared;
        if (cause) throw new WavelockError('InvalidConfig', `aliases: ${name} ${cause}. Correct the config.`);
        return found.flatMap((cluster) => cluster.members);
      });
      // The alias of a machine that has left the inventory names nothing, and selecting it says so.
      const [member] = members;
      if (!member) continue;
      this.join(members);
      for (const name of names) append(this.aliases, member, name);
    }
  }

  clusters(): Cluster[] {
    return this.machinesOf(this.all).map((members) => {
      const doubts = members.flatMap((facts) => this.doubts.get(facts) ?? []);
      return {
        members,
        aliases: members.flatMap((facts) => this.aliases.get(facts) ?? []),
        doubt: conflictIn(members) ?? doubts.map(({ why }) => why).sort()[0],
        rivals: doubts.flatMap(({ rivals }) => rivals),
      };
    });
  }
}

const apart = (a: Facts[], b: Facts[]): boolean => a !== b && a.some((x) => b.some((y) => leadApart(x, y)));

function shareAddress(a: Facts[], b: Facts[]): boolean {
  const addresses = new Set(a.flatMap((facts) => facts.addresses));
  return b.some((facts) => facts.addresses.some((address) => addresses.has(address)));
}

function conflictIn(members: Facts[]): string | undefined {
  const [first] = members;
  if (first && labelOf(first) === '')
    return 'The row has no name, asset tag, serial or address. Add one, or remove it.';
  if (members.length === 1) return undefined;
  const serials = unique(members.flatMap(({ entry }) => entry.serials.slice(0, 1).map((it) => it.toUpperCase())));
  if (serials.length > 1) {
    const names = some(unique(members.map(labelOf)).sort());
    return `The entries for ${names} would join different serial numbers (${some(serials.sort())}). Correct the wrong one.`;
  }
  const byName = new Map<string, Map<string, Facts>>();
  for (const facts of members) {
    for (const name of facts.route ? facts.qualified : []) {
      const ways = byName.get(name) ?? new Map<string, Facts>();
      const way = `${facts.pinned} ${Boolean(facts.entry.connection)} ${facts.entry.port} ${facts.route && routeId(facts.route)}`;
      byName.set(name, ways.set(way, facts));
    }
  }
  const torn = [...byName].filter(
    ([, ways]) => ways.size > MAX_NAMESAKES || apart([...ways.values()], [...ways.values()]),
  );
  const [name] = torn.map(([it]) => it).sort();
  return name && `${name} is listed with different addresses, ports or routes. Rename one.`;
}
