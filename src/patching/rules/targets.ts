// Between a planned target and the host: what the host is asked, and what is recorded of its answer.
import { isLeftOut } from '../../hosts/rules/exclusion.js';
import type { InstallResult, PatchRequest } from '../../hosts/rules/facts.js';
import { type PackageChange, parsePatch, parseRollback } from '../../hosts/rules/patch.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { cached } from '../../platform/rules/lists.js';
import { type HostRecord, type Planned, type TargetRecord, withoutHeld } from './ledger.js';
import type { TargetFinding } from './visit.js';

const isWord = (text: unknown): boolean => typeof text === 'string' && /^\w\S*$/.test(text);

function isWellFormed({ name, to, held, replaces = [] }: PackageChange): boolean {
  const namesAreWords = isWord(`${name}=${to}`) && Array.isArray(replaces) && replaces.every(isWord);
  return namesAreWords && (held === undefined || isWord(held));
}

/** Anyone who can start a workflow can write a page, so its text is checked again before it goes to a host. */
export function requestFor(text: string, commands: readonly string[], packages?: PackageChange[]): PatchRequest {
  const patch = parsePatch(text, commands) ?? parseRollback(text);
  const odd = patch?.kind === 'kb' ? undefined : packages?.find((change) => !isWellFormed(change));
  if (patch && !odd) return { patch, packages };
  throw new WavelockError(
    'InvalidInput',
    `The plan holds ${JSON.stringify(odd ?? text)}, which is no patch. Plan again.`,
  );
}

/** What a plan says of one package, over the hosts of one OS release. */
interface FrozenPackage {
  /** A held version goes onto no host, so nobody has tested it, and it is not among these. */
  versions: Set<string>;
  /** Some host keeps back a version that none gets, so a later one need not have come out since the plan. */
  knowsOfLater: boolean;
}

export type FrozenVersions = ReadonlyMap<string, FrozenPackage>;

/** With `only`, the lists of other patches do not count. */
export function frozenVersions(plan: readonly HostRecord[], os: string, only?: string): FrozenVersions {
  const alike = plan.filter((record) => record.os === os);
  // Hosts with equal lists share one array, so each list is walked once.
  const targets = alike.flatMap((record) => record.targets).filter(({ patch }) => patch === (only ?? patch));
  const lists = new Set(targets.map(({ planned }) => planned));
  const changes = [...lists].flatMap((list) => list ?? []);
  const frozen = new Map<string, FrozenPackage>();
  for (const { name, to } of withoutHeld(changes) ?? []) {
    cached(frozen, name, () => ({ versions: new Set<string>(), knowsOfLater: false })).versions.add(to);
  }
  for (const { name, to, passedOver = to } of changes) {
    const known = frozen.get(name);
    if (known && !known.versions.has(passedOver)) known.knowsOfLater = true;
  }
  return frozen;
}

/**
 * A host that could not be planned gets the versions that the plan froze for its like, so that the last ring has what
 * the first one tested. What it forgoes is held, unless it must have come out since the plan.
 */
export function withFrozenVersions(finding: TargetFinding, frozen: FrozenVersions): TargetFinding {
  const offered = finding.packages ?? [];
  const capped = offered.flatMap((change): PackageChange[] => {
    const known = frozen.get(change.name);
    if (!known || change.held || known.versions.has(change.to)) return [change];
    const tested = { ...change, to: [...known.versions][0] as string };
    return known.knowsOfLater ? [tested, { ...change, held: 'untested' }] : [tested];
  });
  if (capped.every((change, place) => change === offered[place])) return finding;
  // What only the newer versions would have pulled in is not wanted. A package's successor is an update of its own.
  const packages = capped.filter(
    ({ name, from, replaces, held }) => from !== null || replaces?.length || held || frozen.has(name),
  );
  // The key names a version, so it must follow the list.
  const version = packages.find((it) => it.name === finding.patch && !isLeftOut(it))?.to;
  return { ...finding, packages, key: version === undefined ? finding.patch : `${finding.patch}=${version}` };
}

function listText(list: readonly PackageChange[] = []): string {
  const lines = list.map(({ name, from, to }) => `${name} ${from} ${to}`);
  return lines.sort().join();
}

/** The list of what changed is stored only where the plan does not tell it already. */
function changesToRecord(plan: TargetRecord, { outcome, packages = [] }: InstallResult): PackageChange[] | undefined {
  if (outcome === 'installed') return listText(packages) === listText(withoutHeld(plan.planned)) ? undefined : packages;
  return packages.length > 0 ? packages : undefined;
}

/** `resolved` is the list that the target got at the host's turn, if the plan had none. */
export function installRecord(plan: TargetRecord, resolved: Planned | undefined, result: InstallResult): TargetRecord {
  const { packages: _packages, ...rest } = result;
  const guard = result.outcome === 'already-installed' ? 'check' : undefined;
  return { patch: plan.patch, ...resolved, ...rest, changed: changesToRecord(plan, result), guard };
}
