// An entry in normal form, with the place that it leads to.
import type { Entry } from './entry.js';
import { unique } from './lists.js';
import { type Domains, isAddress, isFqdn, isSafeHost, normal, shortOf } from './names.js';
import type { Route, Router } from './ssh/routes.js';

export interface Facts {
  entry: Entry;
  /** Its FQDNs and `domain\name`s. */
  qualified: string[];
  /** Its names that are not addresses, without their domains. */
  shorts: string[];
  addresses: string[];
  /** Missing where the entry does not settle how the machine is reached. */
  route?: Route;
  /** The route was stated, by an address, a port or the ssh config, and does not merely follow from the name. */
  pinned: boolean;
  /** For a row with a route, what ssh is given. */
  destination?: string;
}

export const routeId = ({ host, port, via }: Route): string => `${host} ${port} ${via}`;

function qualify(names: string[], entry: Entry, domains: Domains): string[] {
  const stated = names.filter((name) => isFqdn(name) || name.includes('\\'));
  const inDomains = entry.domains.flatMap((domain) =>
    names.filter((name) => /^[^\s.\\]+$/.test(name)).map((name) => domains.read(`${normal(domain)}\\${name}`)),
  );
  // A name may be cut short or be a mere label, so an FQDN is made of it only for a row that has none.
  const made = inDomains.filter((name) => name.includes('\\') || (isFqdn(name) && !stated.some(isFqdn)));
  return unique([...stated, ...made]);
}

type Way = Pick<Facts, 'route' | 'pinned' | 'destination'>;

function wayOfHost({ connection, names: [name = ''], addresses: [address], port }: Entry, router: Router): Way {
  if (connection?.kind === 'ssh') {
    const route = router.route(connection);
    return { route, pinned: normal(route.host) !== normal(name) };
  }
  if (connection?.kind === 'local') return { route: { host: '', port: 0, via: 'local' }, pinned: true };
  if (connection?.kind === 'practice')
    return { route: { host: connection.folder, port: 0, via: 'practice' }, pinned: true };
  // Nothing is known of its route, so it equals no other.
  const route = { host: address ?? '', port: port ?? 0, via: `unusable ${name}` };
  return { route, pinned: address !== name };
}

function wayOfRow({ port, user }: Entry, names: string[], addresses: string[], router: Router): Way {
  const to = (destination: string): Way => {
    const route = router.route({ destination, port, user, args: [] });
    return { destination, route, pinned: port !== undefined || route.host !== destination };
  };
  const byName = names.filter(isSafeHost).map(to);
  const configured = byName.find((way) => way.route?.host !== way.destination);
  if (configured) return configured;
  const address = addresses.find(isSafeHost);
  if (address !== undefined && (port !== undefined || names.length === 0)) return to(address);
  return byName.find((way) => isFqdn(way.destination ?? '') || port !== undefined) ?? { pinned: false };
}

export function factsOf(entry: Entry, domains: Domains, router: Router): Facts {
  const written = entry.names.map((name) => domains.read(name));
  const names = written.filter((name) => !isAddress(name));
  const qualified = qualify(names, entry, domains);
  const shorts = unique(names.map(shortOf));
  const addresses = unique([...written.filter(isAddress), ...entry.addresses.map(normal)]);
  const way = entry.connection
    ? wayOfHost(entry, router)
    : wayOfRow(entry, [...qualified.filter(isFqdn), ...shorts], addresses, router);
  return { entry, qualified, shorts, addresses, ...way };
}

/** Whether two entries of the same name are told to lead to different places. */
export function leadApart(a: Facts, b: Facts): boolean {
  if (!a.route || !b.route) return false;
  const hostsDiffer = a.pinned && b.pinned && a.route.host !== b.route.host;
  if (a.entry.connection && b.entry.connection) {
    return hostsDiffer || a.route.port !== b.route.port || a.route.via !== b.route.via;
  }
  const portsDiffer = a.entry.port !== undefined && b.entry.port !== undefined && a.entry.port !== b.entry.port;
  // An export has a row for each adapter, so under an FQDN another address proves nothing.
  return portsDiffer || (hostsDiffer && a.qualified.length + b.qualified.length === 0);
}
