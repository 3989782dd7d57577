import { type Entry, fault } from './entry.js';
import { readContent } from './formats.js';
import { unique } from './lists.js';
import { hasShellSyntax, isAddress, isFqdn, normal, withPort } from './names.js';
import { readPlainList, readSheet } from './sheet/rows.js';

/** From the name that is least likely to fit another machine. */
function namesOf({ names, domains, tags, serials, uuids, addresses, port }: Entry): string[] {
  const hostNames = names.filter((name) => !isAddress(name));
  const short = hostNames.filter((name) => !/[\s\\]/.test(name)).map((name) => name.replace(/\$$/, ''));
  const known = domains.filter((domain) => normal(domain) !== 'workgroup');
  return [
    ...hostNames.filter((name) => isFqdn(normal(name))),
    ...known.filter((it) => it.includes('.')).flatMap((domain) => short.map((name) => `${name}.${domain}`)),
    ...known.flatMap((domain) => short.map((name) => `${domain}\\${name}`)),
    ...hostNames,
    ...tags,
    ...serials,
    ...uuids,
    ...[...names, ...addresses].map((address) => (port === undefined ? address : withPort(address, port))),
  ];
}

/** The hosts of a CSV export or plain list, in its order. Each is written `=name`, which no pattern or group matches. */
export function readCollection(file: string): string[] {
  const content = readContent(file);
  if (content.format === 'yaml' || (content.format === 'ini' && /^\s*\[[^:]*\]|^[^#\n]*=/m.test(content.text))) {
    throw fault({ file }, 'a collection must be a CSV export or a plain list. Name Ansible groups under "hosts".');
  }
  const rows =
    content.format === 'sheet' ? readSheet(file, content.text, content.header) : readPlainList(file, content.text);
  if (rows.length === 0) throw fault({ file }, 'it lists no host. Export it again.');
  const names = rows.map((row) => {
    const [source = { file }] = row.sources;
    const [name] = namesOf(row);
    if (name === undefined) throw fault(source, 'it has no name, asset tag, serial or address. Add one, or remove it.');
    if (hasShellSyntax(name) || /[*?]|\[\w*:\w*\]/.test(name)) {
      throw fault(source, `"${name}" is not a host's name. Correct it; patterns belong under "hosts".`);
    }
    return `=${name}`;
  });
  return unique(names);
}
