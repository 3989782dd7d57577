// Puts an operation into the terms of the host's program: a function to run, and the values that it reads.
import { issuerOf } from '../protocol/drivers.js';
import { jsonMembers } from '../protocol/journal.js';
import { type Item, type Job, type Operation, type Request, type Waits, wholeSeconds } from '../protocol/operation.js';
import { type Exclusion, isLeftOut, isOnlyForWindows } from '../rules/exclusion.js';
import type { PackageChange } from '../rules/patch.js';
import { assignments, quote, type Values } from './quoting.js';

export interface Call {
  /** The shell function that `main` runs. */
  entry: string;
  /** Shell text that sets its values. */
  values: string;
}

/** Records are split at white space, and names go on to package managers. */
function word(text: string): string {
  if (!/^\w[\x21-\x7e]*$/.test(text)) throw new RangeError(`${JSON.stringify(text)} is not a name or a version.`);
  return text;
}

const token = (text: string): string => encodeURIComponent(text);

function wantFields({ name, from, to, held, replaces = [] }: PackageChange): (string | number)[] {
  return [word(name), word(to), from === null ? 1 : 0, held === undefined ? '-' : word(held), ...replaces.map(word)];
}

/** The `undo` record of awk/rollback.awk. */
function undoFields({ name, from, to, held, replaces = [] }: PackageChange): string[] {
  const optional = (text?: string | null): string => (typeof text === 'string' ? word(text) : '-');
  return [word(name), optional(from), word(to), optional(held), ...replaces.map(word)];
}

/** The `item` and `want` records of awk/records.awk. */
function itemRecords(item: Item, n: number): string[] {
  const { patch, packages, upgrades = [], frozenAt, command, key, onSuperseded, rebootAfter } = item;
  const name = command ? token(patch.name) : word(patch.name);
  const version = patch.kind === 'package' && patch.version !== undefined ? word(patch.version) : '-';
  const flags = [packages, onSuperseded === 'newer', rebootAfter || command?.reboot].map((flag) => (flag ? 1 : 0));
  const issuer = patch.kind === 'advisory' ? issuerOf(patch.name) : undefined;
  return [
    ['item', n, patch.kind, name, version, ...flags, token(key ?? patch.name), issuer ?? '-', Number(frozenAt) || 0],
    ...upgrades.map((id) => ['upgrade', n, word(id)]),
    ...(packages ?? []).map((change) => {
      if (patch.kind === 'rollback') return ['undo', n, ...undoFields(change)];
      return isLeftOut(change)
        ? ['left-out', n, word(change.name), word(change.to)]
        : ['want', n, ...wantFields(change)];
    }),
  ].map((fields) => fields.join(' '));
}

/** Globs become regular expressions on the host, and a request can come past the schemas. */
function glob(text: string): string {
  if (/^(?!-)([\w.+~^:*?-]|\[[A-Za-z\d-]+\])+$/.test(text)) return text;
  throw new RangeError(`${JSON.stringify(text)} is not a glob.`);
}

function excludeFields({ name, version, reason, source }: Exclusion): string {
  return [source === 'wave' ? source : 'config', glob(name), version ? glob(version) : '-', token(reason)].join(' ');
}

/** The `exclude` and `bound` records of awk/exclusions.awk. A wave's items all have one list, which is sent once. */
function exclusionRecords(items: readonly Item[]): string[] {
  const lists = new Map<string, number>();
  return items.flatMap(({ exclude = [] }, index) => {
    const entries = exclude.filter((it) => !isOnlyForWindows(it)).map(excludeFields);
    if (entries.length === 0) return [];
    const known = lists.get(entries.join());
    const list = known ?? lists.size + 1;
    lists.set(entries.join(), list);
    return [...(known ? [] : entries.map((entry) => `exclude ${list} ${entry}`)), `bound ${index + 1} ${list}`];
  });
}

/** sh has no arrays, so this is a function that sets the values of the item whose number it is given. */
function selector(name: string, byNumber: ReadonlyMap<number, Values>): string {
  const branches = [...byNumber].map(([n, values]) => `${n})\n${assignments(values)};;\n`);
  return `${name}() {\ncase $1 in\n${branches.join('')}esac\n}\n`;
}

function itemValues({ items, securitySources = [] }: Request): string {
  const authors = new Map<number, Values>();
  const commands = new Map<number, Values>();
  items.forEach(({ patch, command, key, wave, chain }, index) => {
    authors.set(index + 1, { author: jsonMembers({ patch: key, wave, chain }) });
    if (!command) return;
    const { check, install, timeout } = command;
    commands.set(index + 1, { name: token(patch.name), check, install, seconds: wholeSeconds(timeout) });
  });
  const lists = assignments({
    items: [...items.flatMap((item, index) => itemRecords(item, index + 1)), ...exclusionRecords(items)].join('\n'),
    all: [...authors.keys()].join(' '),
    commands: [...commands.keys()].join(' '),
    rollbacks: items.some(({ patch }) => patch.kind === 'rollback') ? 'yes' : '',
    asks_way_back: items.some(({ asksWayBack }) => asksWayBack) ? 'yes' : '',
    asks_contents: items.some(({ asksContents }) => asksContents) ? 'yes' : '',
    refreshed_at: Math.min(...items.map(({ refreshedAt }) => Number(refreshedAt) || 0), Number.MAX_SAFE_INTEGER),
    security_sources: securitySources.join('\n'),
  });
  return lists + selector('select_author', authors) + selector('select_command', commands);
}

/** `runner` is the shell function that does the job, once it is detached. */
function jobCall({ folder, stamp }: Job, runner: string, values: string): Call {
  return { entry: 'join_job', values: assignments({ job: folder, stamp: jsonMembers(stamp), runner }) + values };
}

function ownCall(operation: Operation): Call {
  switch (operation.name) {
    case 'facts':
      return { entry: 'facts', values: '' };
    case 'activity':
      return { entry: 'activity', values: '' };
    case 'clear':
      return { entry: 'clear_marks', values: '' };
    case 'journal':
      return { entry: 'read_journal', values: '' };
    case 'unfinished': {
      const values = { unfinished: operation.unfinished ? 'yes' : '', drained: operation.drained ? 'yes' : '' };
      return { entry: 'set_unfinished', values: assignments(values) };
    }
    case 'test': {
      const values = { command: operation.command, seconds: wholeSeconds(operation.timeoutMs) };
      return { entry: 'run_test', values: assignments(values) };
    }
    case 'contents':
      return { entry: 'contents', values: '' };
    case 'probe':
    case 'scan':
      return { entry: operation.name, values: itemValues(operation) };
    case 'install':
      return jobCall(operation, 'run_job', itemValues(operation));
    case 'download':
      return jobCall(operation, 'run_download', itemValues(operation));
    case 'restart': {
      const { groups, waves } = operation;
      const values = {
        // A job without items counts as one that only reads.
        all: '1',
        services: groups.map(([service]) => service).join(' '),
        allowed: groups.flat().join(' '),
        authors: waves.map(jsonMembers).join('\n'),
      };
      return jobCall(operation, 'run_restart', assignments(values));
    }
    case 'reboot': {
      const { stamp, bootId, waves, requester } = operation;
      const values = { stamp: jsonMembers(stamp), waves: JSON.stringify(waves), requester, expected_boot: bootId };
      return { entry: 'request_reboot', values: assignments(values) };
    }
    case 'run': {
      const { env, command, timeoutMs } = operation;
      const exports = Object.entries(env).map(([name, value]) => `export ${quote(`${name}=${value}`)}\n`);
      const values = { environment: exports.join(''), command, seconds: wholeSeconds(timeoutMs) };
      return { entry: 'run_hook', values: assignments(values) };
    }
  }
}

export function callFor(operation: Operation, waits: Waits): Call {
  const { entry, values } = ownCall(operation);
  const common = { job: '', items: '', manager_wait: waits.managerSeconds, reboot_wait: waits.rebootSeconds };
  return { entry, values: assignments(common) + values };
}
