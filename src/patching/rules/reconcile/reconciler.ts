// Compares the ledgers of waves with the journals of their hosts, one host at a time.
import type { Author, JournalEntry } from '../../../hosts/rules/facts.js';
import { append } from '../../../platform/rules/lists.js';
import { changesOf, type HostRecord, type TargetRecord, withoutHeld } from '../ledger.js';
import { isBad } from '../outcomes.js';
import type { Ledger } from '../snapshot.js';
import { type Attempt, attemptsIn, duplicatesIn, isRollback } from './duplicates.js';
import type { ReconcileReport } from './result.js';

/** Two reboots of a host this close together could have been one. */
export const REPEAT_MS = 12 * 3_600_000;

/** What one run of a wave recorded about one host. */
interface Account extends Author {
  record: HostRecord;
  mayReboot: boolean;
  /** The wave had asked for a visit, and had no answer. */
  unanswered: boolean;
}

export interface Tally {
  duplicates: number;
  installs: number;
  reboots: number;
}

const keyOf = (target: TargetRecord): string => target.key ?? target.patch;
const ownTargets = ({ record }: Account): TargetRecord[] => record.targets.filter(({ carried }) => !carried);
const ledReboot = ({ record, wave }: Account): boolean =>
  record.spans?.some((span) => span.phase === 'rebooting' && span.wave === wave) === true;

/** A restored snapshot has lost its journal too, so the ledgers speak for installs that the journal lacks. */
function withLost(attempts: Attempt[], accounts: readonly Account[], installation: string): Attempt[] {
  const lost = accounts.flatMap((account) => {
    const { wave, chain, record } = account;
    if (attempts.some((it) => it.chain === chain)) return [];
    const base = {
      wave,
      chain,
      job: chain,
      at: record.at,
      host: record.host,
      installation,
      installs: 1,
      outcome: 'installed',
    };
    const installed = ownTargets(account).filter(({ outcome }) => outcome === 'installed');
    return installed.map((target) => ({ ...base, patch: keyOf(target), packages: changesOf(target) ?? [] }));
  });
  return [...lost.sort((a, b) => a.at.localeCompare(b.at)), ...attempts];
}

export class Reconciler {
  readonly report: ReconcileReport = {
    duplicates: [],
    prevented: [],
    steals: [],
    repeatedReboots: [],
    avoided: { installs: 0, reboots: 0 },
    unread: [],
  };
  /** By chain. Each thing is one run's, so that metrics count it once although two waves' reconciles see it. */
  private readonly tallies = new Map<string, Tally>();
  private readonly accounts = new Map<string, Account[]>();
  private readonly waves: Set<string>;
  /** Two keys of one machine lead to one journal, whose findings are listed once. */
  private readonly listed = new Set<string>();

  /** `chains` are the runs asked about. The other ledgers are of waves that ran beside them. */
  constructor(
    ledgers: readonly Ledger[],
    private readonly chains: ReadonlySet<string>,
    private readonly installation: string,
  ) {
    this.waves = new Set(ledgers.filter((it) => chains.has(it.snapshot.ledger.chain)).map((it) => it.snapshot.wave));
    for (const { snapshot, hosts } of ledgers) {
      const { chain, mayReboot } = snapshot.ledger;
      for (const record of hosts.filter(({ carried }) => !carried)) {
        const unanswered = snapshot.inHand.includes(record.host);
        const account = {
          wave: snapshot.wave,
          chain,
          record,
          unanswered,
          mayReboot: mayReboot[record.ring ?? 0] === true,
        };
        append(this.accounts, record.host, account);
      }
    }
  }

  get hosts(): string[] {
    return [...this.accounts].filter(([, accounts]) => accounts.some(this.matters)).map(([host]) => host);
  }

  /** A host that none of these waves visited cannot have a duplicate of theirs. */
  needsJournal(host: string): boolean {
    return this.accountsOf(host).some((it) => this.matters(it) && (it.record.visited === true || it.unanswered));
  }

  tallyOf(chain: string): Tally {
    const tally = this.tallies.get(chain) ?? { duplicates: 0, installs: 0, reboots: 0 };
    this.tallies.set(chain, tally);
    return tally;
  }

  /** `entries` is undefined if the journal was not read. */
  add(host: string, entries: readonly JournalEntry[] | undefined): void {
    const accounts = this.accountsOf(host);
    const changed = (it: Account): boolean =>
      it.unanswered || ledReboot(it) || ownTargets(it).some(({ attempted }) => attempted);
    // A retry keeps the reboots of the run before it, also for a host that it has no need to visit.
    const isUnread = !entries && this.needsJournal(host);
    if (isUnread && accounts.some((it) => this.matters(it) && changed(it))) this.report.unread.push(host);

    const steals = accounts.flatMap(({ record }) => record.steals ?? []);
    this.report.steals.push(...steals.filter(({ from, to }) => this.waves.has(from) || this.waves.has(to)));
    const attempts = entries ? withLost(attemptsIn(entries), accounts, this.installation) : [];
    const duplicates = duplicatesIn(attempts, steals, this.matters);
    for (const { row, attempts: involved } of duplicates) {
      if (!this.isNew(`${row.patch} ${involved.map(({ job }) => job).join()} ${row.host}`)) continue;
      this.report.duplicates.push(row);
      this.tallyOf(involved.at(-1)?.chain ?? '').duplicates += 1;
    }
    const doubled = duplicates.flatMap((it) => it.attempts);
    for (const account of accounts) this.addPrevented(account, attempts, doubled);
    this.addRepeatedReboots(host, entries ?? []);
  }

  private readonly matters = ({ chain }: Author): boolean => this.chains.has(chain);

  private accountsOf(host: string): Account[] {
    return this.accounts.get(host) ?? [];
  }

  private isNew(id: string): boolean {
    if (this.listed.has(id)) return false;
    this.listed.add(id);
    return true;
  }

  private addPrevented(account: Account, attempts: readonly Attempt[], doubled: readonly Attempt[]): void {
    const { record, wave, chain } = account;
    const others = this.accountsOf(record.host).filter((it) => it !== account);
    const concernsUs = (other?: string): boolean => this.matters(account) || this.waves.has(other ?? '');
    let sparedReboot = concernsUs(record.rebootSharedWith) && record.rebootSharedWith !== undefined;
    sparedReboot &&= ownTargets(account).some(({ outcome, needsReboot }) => outcome === 'installed' && needsReboot);
    for (const target of ownTargets(account)) {
      const patch = keyOf(target);
      const { guard } = target;
      if (!guard || target.outcome === 'pending' || doubled.some((it) => it.chain === chain && it.patch === patch))
        continue;
      const planned = withoutHeld(target.planned) ?? [];
      const covers = (it: Attempt): boolean =>
        it.patch === patch || it.packages.some((a) => planned.some((b) => a.name === b.name && a.to === b.to));
      const by = target.by ?? attempts.findLast((it) => it.outcome === 'installed' && covers(it))?.wave;
      if (!concernsUs(by)) continue;
      this.report.prevented.push({ host: record.host, patch, waves: by === undefined ? [wave] : [by, wave], guard });
      if (isBad(target.outcome) || target.outcome === 'deferred' || target.outcome === 'not-applicable') continue;
      this.spare(chain, 'installs');
      const rebootedFor = (other: Account): boolean =>
        other.record.reboot === 'done' && ownTargets(other).some((it) => keyOf(it) === patch && it.needsReboot);
      sparedReboot ||= (target.needsReboot === true && record.reboot === 'done') || others.some(rebootedFor);
    }
    if (sparedReboot && account.mayReboot && !ledReboot(account)) this.spare(chain, 'reboots');
  }

  private spare(chain: string, what: 'installs' | 'reboots'): void {
    this.report.avoided[what] += 1;
    this.tallyOf(chain)[what] += 1;
  }

  private addRepeatedReboots(host: string, entries: readonly JournalEntry[]): void {
    const reboots = entries.filter((entry) => entry.event === 'reboot');
    // A reboot for a rollback could not have been shared with one from before it.
    const rollbacksBefore = (reboot: JournalEntry): number =>
      entries.slice(0, entries.indexOf(reboot)).filter((it) => it.event === 'install' && isRollback(it)).length;
    const close = reboots.filter((one) =>
      reboots.some((other) => {
        const near = other.bootId !== one.bootId && Math.abs(Date.parse(other.at) - Date.parse(one.at)) <= REPEAT_MS;
        return (
          near && rollbacksBefore(one) === rollbacksBefore(other) && [...one.waves, ...other.waves].some(this.matters)
        );
      }),
    );
    if (close.length === 0 || !this.isNew(close.map(({ job }) => job).join())) return;
    const waves = [...new Set(close.flatMap((entry) => entry.waves.map(({ wave }) => wave)))];
    this.report.repeatedReboots.push({ host, waves, at: close.map(({ at }) => at) });
  }
}
