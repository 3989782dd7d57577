// What a wave changed on one host, over all its runs: by its ledgers, and by the host's own journal. The journal also
// has the results that a wave never heard, as when it was terminated or left a visit behind.
import { type PackageChange, parseRollback } from '../../hosts/rules/patch.js';
import { allChangesOf, type HostRecord, type TargetRecord, withoutHeld } from './ledger.js';
import { isInstalled } from './outcomes.js';
import type { Attempt } from './reconcile/duplicates.js';
import { whyIrreversible } from './rollback.js';

/** What one run of the wave recorded about the host. */
export interface RunOnHost {
  chain: string;
  record: HostRecord;
  /** The run ended without an answer to its request for a visit. */
  unanswered: boolean;
}

export interface Footprint {
  /** Each package once, from its version before the wave to the last one. `held` if another wave has changed it since. */
  changes: PackageChange[];
  /** The patches that left something which no list of packages describes. */
  irreversible: Map<string, 'command' | 'windows' | 'unknown'>;
  /** The waves that did some of this work, while this one followed their claims. */
  inheritedFrom: string[];
}

const keyOf = ({ key, patch }: TargetRecord): string => key ?? patch;
const isSameStep = (a: PackageChange, b: PackageChange): boolean => a.name === b.name && a.to === b.to;

/** An install that fails or is cut short lists only what went in whole, so any of its plan may be on the host. */
function mayHaveLeftMore(target: TargetRecord, run: RunOnHost, attempts: readonly Attempt[] | undefined): boolean {
  const { outcome, attempted, by, carried } = target;
  if (outcome === 'failed' && attempted === true) return true;
  if (attempts) {
    // An inherited failure may have come before any install, as when a download fails.
    const isOwners = ({ wave }: Attempt): boolean => outcome === 'failed' && wave === by;
    const tries = attempts.filter((it) => (it.chain === run.chain || isOwners(it)) && it.installs > 0);
    const isFor = ({ patch }: Attempt): boolean => patch === keyOf(target) || patch.split(/[=@]/)[0] === target.patch;
    return tries.some((it) => isFor(it) && (it.outcome ?? 'failed') === 'failed');
  }
  if (outcome === 'failed') return !carried || by !== undefined;
  const wasCutOff = run.unanswered || run.record.visited === true;
  return !carried && wasCutOff && (outcome === 'pending' || outcome === 'unreachable');
}

/** Steps that join up become one. After a gap, someone else had changed the package, and only the later steps count. */
function joined(steps: readonly PackageChange[]): PackageChange[] {
  const whole = new Map<string, PackageChange>();
  for (const { name, from, to, replaces } of steps) {
    const known = whole.get(name);
    if (known?.to === from) whole.set(name, { ...known, to });
    else if (known?.from === to) whole.set(name, { ...known, from });
    else whole.set(name, { name, from, to, ...(replaces && { replaces }) });
  }
  return [...whole.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** `runs` are oldest first. `attempts` are those of the host's journal, or undefined if that could not be read. */
export function footprintOf(
  runs: readonly RunOnHost[],
  attempts: readonly Attempt[] | undefined,
  commands: readonly string[],
): Footprint {
  const os = runs.findLast(({ record }) => record.os)?.record.os;
  const irreversible: Footprint['irreversible'] = new Map();
  const inherited: TargetRecord[] = [];
  const recorded: PackageChange[] = [];
  const possible: PackageChange[] = [];
  const notPackages = new Set<string>();
  for (const run of runs) {
    for (const target of run.record.targets) {
      const { patch, outcome, planned } = target;
      const changes = allChangesOf(target) ?? [];
      const isInDoubt = mayHaveLeftMore(target, run, attempts);
      const wentIn = isInstalled(outcome) || changes.length > 0;
      const ran = attempts?.some((it) => it.chain === run.chain && it.patch === keyOf(target) && it.installs > 0);
      // A command patch may have left the config since. Only it can go in without a list.
      const why = whyIrreversible(patch, os, commands) ?? (wentIn && changes.length === 0 ? 'command' : undefined);
      if (why) {
        notPackages.add(keyOf(target));
        if (wentIn || isInDoubt || ran) irreversible.set(patch, why);
        continue;
      }
      recorded.push(...changes);
      if (target.by !== undefined && changes.length > 0) inherited.push(target);
      if (isInDoubt && planned) possible.push(...(withoutHeld(planned) ?? []));
      else if (isInDoubt) irreversible.set(patch, 'unknown');
      else if (isInstalled(outcome) && irreversible.get(patch) === 'unknown') irreversible.delete(patch);
    }
  }

  const isOurs = ({ chain, wave, patch }: Attempt): boolean =>
    runs.some((run) => run.chain === chain) || inherited.some((it) => it.by === wave && keyOf(it) === patch);
  const installs = (attempts ?? []).filter(({ patch }) => !parseRollback(patch) && !notPackages.has(patch));
  const journalled = whyIrreversible('', os, []) ? [] : installs.filter(isOurs).flatMap(({ packages }) => packages);
  const touching = (name: string): Attempt[] => installs.filter((it) => it.packages.some((p) => p.name === name));

  // The journal has the version that was really there, and only the ledger has what a package took the place of.
  const certain = [
    ...recorded.filter((step) => !journalled.some((it) => isSameStep(it, step))),
    ...journalled.map((step) => ({
      ...step,
      replaces: [...recorded, ...possible].find((it) => isSameStep(it, step))?.replaces,
    })),
  ];
  const isAnothers = (step: PackageChange): boolean =>
    installs.some((it) => !isOurs(it) && it.packages.some((other) => isSameStep(other, step)));
  const doubtful = possible.filter((step) => !certain.some((it) => isSameStep(it, step)) && !isAnothers(step));

  // After a rollback, another wave may have installed the very same version. That install is not this wave's to undo.
  const changes = joined([...certain, ...doubtful]).map((change) => {
    const history = touching(change.name);
    const isTakenOver = history.some(isOurs) && !isOurs(history.at(-1) as Attempt);
    return isTakenOver && !doubtful.some((it) => isSameStep(it, change)) ? { ...change, held: 'changed' } : change;
  });
  return { changes, irreversible, inheritedFrom: [...new Set(inherited.flatMap(({ by }) => by ?? []))] };
}
