// Applies Ansible's variable precedence, and gives an entry for each host in each origin that lists it.
import type { Entry } from '../entry.js';
import { cached, compare } from '../lists.js';
import { ancestry, type Group, type Host, type Model, type Origin } from './model.js';
import { VarFiles } from './var-files.js';
import { reachOf, type Vars } from './variables.js';

const merge = (layers: readonly (Vars | undefined)[]): Vars => Object.assign({}, ...layers) as Vars;

function priorityOf(group: Group): number {
  const stated = [...group.vars.values()].flatMap(({ ansible_group_priority: it }) =>
    typeof it === 'string' && /^-?\d+$/.test(it) ? [Number(it)] : [],
  );
  return stated.length > 0 ? Math.max(...stated) : 1;
}

export function entriesOf(model: Model, project: string, paths: Set<string>): Map<Host, Entry[]> {
  const files = new VarFiles(paths);
  const sorted = model.origins.toSorted((a, b) => compare(a.path, b.path));
  const depths = new Map<Group, number>();
  const depthOf = (group: Group): number =>
    cached(depths, group, () => Math.max(-1, ...[...group.parents].map(depthOf)) + 1);

  // Ansible lets the last inventory win. Here the host's own does, so that the order of files changes nothing.
  const ownLast = (own: Origin): Origin[] => [...sorted.filter((origin) => origin !== own), own];

  const inherit = (host: Host, own: Origin): { vars: Vars; groups: string[] } => {
    const groups = [...ancestry(host.groups)].sort(
      (a, b) => depthOf(a) - depthOf(b) || priorityOf(a) - priorityOf(b) || compare(a.name, b.name),
    );
    // One site's `all` must not send another site's hosts through its bastion, or make them local.
    const related = ownLast(own).filter((it) => !it.hasHosts || host.listings.some(({ origin }) => origin === it));
    const origins = (group: Group): Origin[] =>
      group === model.all || group === model.ungrouped ? related : ownLast(own);
    const vars = merge([
      ...groups.flatMap((group) => origins(group).map((origin) => group.vars.get(origin))),
      ...groups.flatMap((group) => origins(group).map(({ dir }) => files.of(dir, 'group_vars', group.name).vars)),
    ]);
    return { vars, groups: groups.filter((group) => group !== model.all).map(({ name }) => name) };
  };

  const inherited = new Map<string, ReturnType<typeof inherit>>();
  const entryOf = (host: Host, { origin, sources }: Host['listings'][number]): Entry => {
    const alike = [origin.path, ...host.listings.map((it) => it.origin.path), ...host.groups.map((it) => it.name)];
    const { vars, groups } = cached(inherited, alike.join('\n'), () => inherit(host, origin));
    const origins = ownLast(origin);
    const inline = origins.map((it) => host.listings.find((listing) => listing.origin === it)?.vars);
    const filed = origins.map(({ dir }) => files.of(dir, 'host_vars', host.name));
    const all = merge([vars, ...inline, ...filed.map((it) => it.vars)]);
    const sealed = filed.find((it) => it.sealed)?.sealed;
    if (sealed) all.ansible_host ??= { unreadable: `may be in ${sealed}, which is encrypted` };
    const { address, port, connection } = reachOf(host.name, all, { inventory: origin.dir, project });
    const addresses = address === undefined ? [] : [address];
    return {
      sources,
      names: [host.name],
      domains: [],
      addresses,
      port,
      tags: [],
      serials: [],
      uuids: [],
      groups,
      connection,
    };
  };

  return new Map([...model.hosts.values()].map((host) => [host, host.listings.map((it) => entryOf(host, it))]));
}
