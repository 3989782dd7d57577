// Reads what a host's script printed: one record a line, its name first. An item's records go on with its number.
import { createHash, createHmac } from 'node:crypto';
import { redactOutput } from '../../platform/secret-forms.js';
import { HostUnreachable } from '../errors.js';
import { asLeftOut, type Excluded, isLeftOut } from '../rules/exclusion.js';
import type { Finding, HostActivity, HostFacts, InstallResult, PatchRequest } from '../rules/facts.js';
import { type PackageChange, patchText } from '../rules/patch.js';
import { allowedRestarts, type RestartGroup } from '../rules/services.js';
import { diskComplaint, diskFaults } from './disk.js';
import { DRIVERS } from './drivers.js';
import { explain, reasonFrom } from './explain.js';

const BOOT_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const REBOOT_STATES = ['needed', 'not-needed', 'unknown'] as const;
const SHARED_STATES = ['not-applicable', 'deferred', 'unsupported', 'failed'] as const;
const ITEM_RECORDS = new Set([
  'finding',
  'result',
  'version',
  'package',
  'passed-over',
  'from-offered',
  'excluded',
  'newer',
  'why',
]);
const EMPTY_INDEX = /^no-(repository|security-source|source|data)\b/;
const LOG_TAIL_CHARACTERS = 2000;
/** A line that the host has cut may start in the middle of a secret. No secret is longer than this. */
const CUT_LINE = /^.{0,8192}[\r\n]?/;
/** A job of an earlier release does not say whether it has cut its log. It has not if this little is left. */
const SURELY_WHOLE_CHARACTERS = 500;

/** What is left out counts too, so that a result passes only between waves that leave out the same. */
export function listHash(packages: readonly PackageChange[]): string {
  const pins = packages.map((it) => `${isLeftOut(it) ? '!' : ''}${it.name}=${it.to}`).sort();
  return createHash('sha256').update(pins.join('\n')).digest('hex').slice(0, 12);
}

export class Answer {
  private readonly records = new Map<string, string[]>();
  private shown: string | undefined;

  constructor(
    private readonly host: string,
    stdout: string,
    private readonly secretNames: readonly string[] = [],
  ) {
    // What follows the last newline was cut short.
    for (const line of stdout.split(/\r?\n/).slice(0, -1)) {
      const words = line.split(' ');
      const name = words.splice(0, ITEM_RECORDS.has(words[0] ?? '') ? 2 : 1).join(' ');
      const texts = this.records.get(name) ?? [];
      texts.push(words.join(' '));
      this.records.set(name, texts);
    }
  }

  all(name: string): string[] {
    return this.records.get(name) ?? [];
  }

  one(name: string): string | undefined {
    return this.all(name)[0];
  }

  /** Each once. */
  words(name: string): string[] {
    return [...new Set(this.one(name)?.match(/\S+/g))];
  }

  has(name: string): boolean {
    return this.records.has(name);
  }

  invalid(what: string): HostUnreachable {
    return new HostUnreachable(`${this.host} gave no valid ${what}. It may be starting or stopping; try again.`, {
      lasting: false,
      mayHaveRun: true,
    });
  }

  identity(): Pick<HostFacts, 'bootId' | 'machine'> {
    const bootId = this.one('boot') ?? '';
    if (!BOOT_ID.test(bootId)) throw this.invalid('boot ID');
    const id = this.one('machine')?.trim() ?? '';
    // machine-id(5) asks that the ID itself be kept confidential.
    const machine = createHmac('sha256', id).update('wavelock').digest('hex').slice(0, 32);
    return { bootId, machine: id === '' || id === 'uninitialized' ? null : machine };
  }

  /** The end of what a command printed, less any secret. */
  output(characters: number): string {
    return (this.shown ??= this.redactedLog()).slice(-characters);
  }

  /** For an answer that ends in `unwritable`. */
  unwritable(): HostUnreachable {
    const mayHaveRun = this.has('begun');
    const faults = this.diskFaults().join(' ') || 'Check that its disk has room, and is not read-only.';
    const effect = mayHaveRun ? 'An install had begun, so look at what it changed.' : 'This step changed nothing.';
    return new HostUnreachable(`${this.one('unwritable')} cannot be written on ${this.host}. ${faults} ${effect}`, {
      lasting: true,
      mayHaveRun,
      unwritable: true,
    });
  }

  activity(): HostActivity {
    const waitsFor = this.one('waits-for');
    return {
      working: this.has('working'),
      unfinished: this.one('unfinished') === 'yes',
      ...(waitsFor && { waitsFor }),
    };
  }

  facts(neverRestart: readonly string[] = []): HostFacts {
    const groups = this.all('restartable').map((text) => text.split(' ') as RestartGroup);
    const unitNames = this.all('unit-names').map((text) => text.split(' '));
    const [running, installed] = this.one('old-kernel')?.split(' ') ?? [];
    const staleServices = this.one('stale-services');
    const diskFaults = this.diskFaults();
    return {
      ...this.identity(),
      os: this.one('os') ?? '',
      driver: this.driver(),
      reboot: this.among(REBOOT_STATES, this.one('reboot')),
      rebooting: this.has('rebooting'),
      unfinished: this.one('unfinished') === 'yes',
      ...(this.has('drained') && { drained: true }),
      ...(this.has('working') && { working: true }),
      broken: this.one('broken')?.match(/\S+/g) ?? [],
      ...(running && installed && { oldKernel: { running, installed } }),
      ...(staleServices !== undefined && { staleServices: staleServices.match(/\S+/g) ?? [] }),
      ...(this.has('can-restart') && { restartable: allowedRestarts(groups, neverRestart, unitNames) }),
      ...(this.has('down-services') && { downServices: this.words('down-services') }),
      ...(diskFaults.length > 0 && { diskFaults }),
      warnings: [...diskFaults, ...[...new Set(this.all('warning'))].map((reason) => this.explain(reason, ''))],
    };
  }

  /** `n` counts from 1. */
  finding(n: number, request: PatchRequest, commandReboots?: boolean): Finding {
    const { patch } = request;
    const [word, reboots] = this.one(`finding ${n}`)?.split(' ') ?? [];
    const state = this.among(['needed', 'present', ...SHARED_STATES], word);
    const listed = this.packages(n);
    const { excluded = [] } = this.excluded(n);
    const packages = [...listed, ...excluded.map(asLeftOut)];
    const whole = request.packages ?? packages;
    let key = patch.name;
    if (patch.kind === 'package') {
      const frozen = request.packages?.find(({ name, held }) => name === patch.name && !held)?.to;
      key = patchText({ ...patch, version: frozen ?? this.one(`version ${n}`) ?? patch.version });
    }
    if (patch.kind === 'set' || whole.some(isLeftOut)) key += `@${listHash(whole)}`;
    // In any other state there is no list to freeze: an empty one would pass as present later.
    const hasList = state === 'needed' || state === 'present' || (state === 'deferred' && listed.length > 0);
    return {
      state,
      key,
      ...(patch.kind !== 'command' && hasList && { packages }),
      ...this.excluded(n),
      ...this.newerUpdates(n),
      ...(state === 'needed' && (commandReboots ?? reboots === '1') && { expectsReboot: true }),
      ...this.detail(n, request),
    };
  }

  result(n: number, request: PatchRequest): InstallResult {
    const [word, attempted, needsReboot] = this.one(`result ${n}`)?.split(' ') ?? [];
    const outcome = this.among(['installed', 'already-installed', ...SHARED_STATES], word);
    const packages = this.packages(n);
    const logTail = outcome === 'failed' && attempted === '1' ? this.output(LOG_TAIL_CHARACTERS) : '';
    return {
      outcome,
      ...(packages.length > 0 && { packages }),
      ...this.excluded(n),
      ...this.newerUpdates(n),
      ...this.detail(n, request),
      ...(logTail !== '' && { logTail }),
      attempted: attempted === '1',
      needsReboot: needsReboot === '1',
    };
  }

  private redactedLog(): string {
    const printed = this.all('log').join('\n');
    const isWhole = this.has('log-is') ? this.one('log-is') === 'whole' : printed.length < SURELY_WHOLE_CHARACTERS;
    const shown = redactOutput(printed, this.secretNames);
    return isWhole ? shown : shown.replace(CUT_LINE, '');
  }

  private diskFaults(): string[] {
    return diskFaults(this.host, this.all('disk'));
  }

  private driver(): string {
    return this.among(DRIVERS, this.one('driver'));
  }

  private among<const T extends string>(values: readonly T[], word: string | undefined): T {
    const value = values.find((value) => value === word);
    if (value === undefined) throw this.invalid('answer');
    return value;
  }

  private packages(n: number): PackageChange[] {
    const passedOver = new Map(this.all(`passed-over ${n}`).map((text) => text.split(' ') as [string, string]));
    const offered = new Map(this.all(`from-offered ${n}`).map((text) => text.split(' ') as [string, string]));
    return this.all(`package ${n}`)
      .sort()
      .map((text) => {
        const [name = '', from = '-', to = '', held = '-', ...replaces] = text.split(' ');
        return {
          name,
          from: from === '-' ? null : from,
          to,
          ...(replaces.length > 0 && { replaces }),
          ...(held !== '-' && { held }),
          ...(passedOver.has(name) && { passedOver: passedOver.get(name) }),
          ...(from !== '-' && offered.has(name) && { fromOffered: offered.get(name) === '1' }),
        };
      });
  }

  private excluded(n: number): { excluded?: Excluded[] } {
    const excluded = this.all(`excluded ${n}`)
      .sort()
      .map((text) => {
        const [name = '', version = '', reason = ''] = text.split(' ');
        return { name, version, reason: reasonFrom(reason) };
      });
    return excluded.length > 0 ? { excluded } : {};
  }

  private newerUpdates(n: number): { newerUpdates?: number } {
    const count = Number(this.one(`newer ${n}`));
    return count > 0 ? { newerUpdates: count } : {};
  }

  private detail(n: number, { patch }: PatchRequest): { detail?: string } {
    const sentences = this.all(`why ${n}`).map((reason) => this.explain(this.rootCause(reason), patch.name));
    if (sentences.length === 0) return {};
    // A set can lose a hundred versions at once, and details enter histories.
    const more = sentences.length > 3 ? ` There are ${sentences.length - 3} more such reasons.` : '';
    return { detail: sentences.slice(0, 3).join(' ') + more };
  }

  /** An index that could not be written looks like a host without repositories. */
  private rootCause(reason: string): string {
    const stale = EMPTY_INDEX.test(reason) && this.all('warning').find((warning) => warning.startsWith('stale '));
    return stale && (this.has('disk') || diskComplaint(stale)) ? stale : reason;
  }

  private explain(reason: string, patch: string): string {
    return explain(reason, {
      host: this.host,
      driver: this.driver(),
      patch,
      diskFaults: this.diskFaults(),
      log: this.output(Infinity),
    });
  }
}
