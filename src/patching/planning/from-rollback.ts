// Which hosts and packages a rollback is about, and under which rules: all from the wave that it undoes.
import pLimit from 'p-limit';
import { rollbackText } from '../../hosts/rules/patch.js';
import { validate } from '../../platform/files/document.js';
import { isoTime } from '../../platform/rules/duration.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { waveId } from '../../platform/rules/ids.js';
import { cached } from '../../platform/rules/lists.js';
import { some } from '../../platform/rules/text.js';
import { isRunning } from '../../platform/temporal/runs.js';
import { lookAtHost } from '../client/active.js';
import { latestRun, readLedger, runsOfWave, runsSince } from '../client/ledgers.js';
import { journalOf } from '../reconcile/reconcile.js';
import { type Footprint, footprintOf, type RunOnHost } from '../rules/footprint.js';
import type { HostRecord } from '../rules/ledger.js';
import { type Attempt, attemptsIn } from '../rules/reconcile/duplicates.js';
import { isNewKernel } from '../rules/rollback.js';
import { rollbackTargets, stayingTarget } from '../rules/rollback-targets.js';
import type { Ledger } from '../rules/snapshot.js';
import type { Ring, WaveRules } from '../rules/wave.js';
import type { Site } from '../site.js';
import { refuseWave, requireOwnKeys, rulesOf } from './from-spec.js';
import { LastHosts } from './last-hosts.js';
import { isRollbackInput, type RollbackInput, rollbackSchema } from './rollback-schema.js';
import type { Selection, SelectionNeeds } from './selection.js';
import { waveSchema, type WaveSpec } from './wave-schema.js';

const HOSTS_AT_ONCE = 32;
const ORIGIN = { label: 'The rollback', type: 'InvalidInput' } as const;

type Request = ReturnType<typeof rollbackSchema.parse>['rollback'];

interface ChangedHost {
  host: string;
  /** From the wave's last run that had the host. */
  last: HostRecord;
  footprint: Footprint;
  /** A limit's `last` fits it now. */
  goesLast: boolean;
}

function refuseWhileBusy(why: string): never {
  throw new WavelockError('Busy', `${why} Nothing was claimed or changed.`);
}

/** The runs that had a plan, oldest first. */
async function ledgersOf(needs: SelectionNeeds, wave: string): Promise<Ledger[]> {
  const latest = await latestRun(needs, wave);
  if (isRunning(latest)) {
    refuseWhileBusy(`Wave ${wave} is still running. Let it end, or end it with "wavelock wave abort ${wave}".`);
  }
  // The list of runs lags, and may lack the one that has just ended.
  const earlier = (await runsOfWave(needs, wave)).filter((run) => run.memo?.chain !== latest.memo?.chain);
  const ledgers: Ledger[] = [];
  for (const run of [...earlier.reverse(), latest]) ledgers.push(await readLedger(needs.client, needs.pages, run));
  return ledgers.filter(({ snapshot }) => snapshot.ledger.inputPage !== undefined);
}

async function specOf({ pages }: SelectionNeeds, wave: string, ledgers: readonly Ledger[]): Promise<WaveSpec> {
  const inputPage = ledgers.at(-1)?.snapshot.ledger.inputPage;
  if (inputPage === undefined) refuseWave(`Wave ${wave} ended before it had a plan, so there is nothing to roll back.`);
  const input = await pages.read<unknown>(inputPage);
  if (isRollbackInput(input)) {
    refuseWave(`Wave ${wave} is itself a rollback. To install its versions again, name them in a new wave.`);
  }
  return validate(waveSchema, input, { ...ORIGIN, label: `Wave ${wave}` });
}

function runsByHost(site: Site, ledgers: readonly Ledger[]): Map<string, RunOnHost[]> {
  const runs = new Map<string, RunOnHost[]>();
  for (const { snapshot, hosts } of ledgers) {
    const inHand = new Set(snapshot.inHand);
    for (const record of hosts) {
      const keyNow = site.inventory.get(record.host)?.key ?? record.host;
      cached(runs, keyNow, () => []).push({
        chain: snapshot.ledger.chain,
        record,
        unanswered: inHand.has(record.host),
      });
    }
  }
  return runs;
}

/**
 * A visit outlives a wave that was terminated or left it behind, and its job outlives the visit. What either installs
 * after the rollback has looked would stay, under a verdict that says otherwise.
 */
async function readIdleHost(
  needs: SelectionNeeds,
  wave: string,
  host: string,
  runs: readonly RunOnHost[],
  signal: AbortSignal,
): Promise<Attempt[] | undefined> {
  const busy = (): never =>
    refuseWhileBusy(`Wave ${wave} has ended, but is still at work on ${host}. See "wavelock hosts why ${host}".`);
  for (const { record } of runs.filter((it) => it.unanswered || it.record.reboot === 'unknown')) {
    const { run, status } = await lookAtHost(needs, record.host);
    if (isRunning(run) && (status?.waves.includes(wave) ?? true)) busy();
  }
  const entries = await journalOf(needs.openHost, host, signal);
  const attempts = entries && attemptsIn(entries);
  const isOpen = ({ chain, outcome }: Attempt): boolean => !outcome && runs.some((run) => run.chain === chain);
  if (attempts?.some(isOpen)) {
    const activity = await needs
      .openHost(host, signal)
      .activity()
      .catch(() => undefined);
    if (activity?.working ?? true) busy();
  }
  return attempts;
}

/** A reboot would start the very kernel that the rollback cannot take away. */
const wouldBootNewKernel = ({ last, footprint }: ChangedHost): boolean =>
  last.reboot !== 'done' && footprint.changes.some(isNewKernel);

/**
 * It keeps the wave's order, pace and permission to reboot. The wave's times, soaks and approvals were those of its own
 * change, and a rollback that had to wait for them would come too late. The config's windows and freezes still bind it.
 */
function rollbackRules(site: Site, spec: WaveSpec, name: string, { of, reason = '', override }: Request): WaveRules {
  const timeless = { window: undefined, startAt: undefined, notAfter: undefined };
  const own: WaveSpec = {
    ...spec,
    ...timeless,
    name,
    patches: [],
    exclude: undefined,
    onClaimed: 'follow',
    onExpired: 'steal',
    override: override ? { windows: true, freezes: true, reason } : undefined,
    rings: spec.rings.map((ring) => ({ ...ring, ...timeless, soak: undefined, approveBefore: undefined })),
  };
  return { ...rulesOf(own, site), rollbackOf: of };
}

/** Those of the wave's rings that have hosts, since any other would keep its gate shut. */
function ringsFor(
  paces: readonly Ring[],
  changed: readonly ChangedHost[],
): { rings: Ring[]; ringOf: (host: ChangedHost) => number } {
  const ringBefore = ({ last }: ChangedHost): number => Math.min(last.ring ?? 0, paces.length - 1);
  const finalRing = changed.reduce((final, it) => Math.max(final, ringBefore(it)), 0);
  // A role often moves while its host is patched. Its new holder goes after all others, under its own ring's rules.
  const placeOf = (it: ChangedHost): number =>
    ringBefore(it) + (it.goesLast && ringBefore(it) < finalRing ? paces.length : 0);
  const places = [...new Set(changed.map(placeOf))].sort((a, b) => a - b);
  const rings = places.map((place): Ring => {
    const mayReboot = !changed.some((it) => placeOf(it) === place && wouldBootNewKernel(it));
    return { ...paces[place % paces.length], ...(!mayReboot && { reboot: 'never' }) };
  });
  return { rings, ringOf: (it) => places.indexOf(placeOf(it)) };
}

function recordOf(site: Site, wave: string, { host, last, footprint }: ChangedHost, ring: number): HostRecord {
  const targets = site.inventory.get(host)
    ? rollbackTargets(wave, footprint)
    : [stayingTarget(rollbackText(wave), `Cannot go back: ${host} is no longer in the inventory. Add it again.`)];
  // A host on which nothing can go back is neither asked nor visited, so it is not rebooted either.
  const carried = targets.every(({ outcome }) => outcome !== 'pending') || undefined;
  return { host, at: isoTime(Date.now()), ring, os: last.os, targets, carried };
}

/** The waves that have inherited some of its work on these hosts. Only those that ran beside it can have. */
async function followersOf(
  needs: SelectionNeeds,
  ledgers: readonly Ledger[],
  changed: readonly ChangedHost[],
): Promise<string[]> {
  const { wave, startedAt } = (ledgers[0] as Ledger).snapshot;
  const endedAt = Date.parse(ledgers.at(-1)?.snapshot.finishedAt ?? '');
  const keys = new Set(changed.map(({ last }) => last.host));
  const inherits = ({ host, targets }: HostRecord): boolean =>
    keys.has(host) && targets.some(({ by, outcome }) => by === wave && outcome === 'installed-by-other');
  const followers = new Set<string>();
  for (const run of await runsSince(needs, Date.parse(startedAt))) {
    if (run.workflowId === waveId(wave) || Number(run.memo?.startedAt) > endedAt) continue;
    const { snapshot, hosts } = await readLedger(needs.client, needs.pages, run);
    if (hosts.some(inherits)) followers.add(snapshot.wave);
  }
  return [...followers];
}

function warningsFor(wave: string, changed: readonly ChangedHost[], followers: readonly string[]): string[] {
  const owners = [...new Set(changed.flatMap(({ footprint }) => footprint.inheritedFrom))];
  const relied = `Wave ${some(followers)} left some of this to wave ${wave}, and loses it too.`;
  const unbooted = changed.filter(wouldBootNewKernel).map(({ host }) => host);
  const inherited = `Wave ${some(owners)} installed some of this for wave ${wave} and for itself, and loses it too.`;
  const kernel = `A reboot of ${some(unbooted)} would start the kernel that ${wave} installed, so no host of the same ring is rebooted.`;
  return [
    ...(owners.length > 0 ? [inherited] : []),
    ...(followers.length > 0 ? [relied] : []),
    ...(unbooted.length > 0 ? [kernel] : []),
  ];
}

/** `only` are the hosts of the run before a retry, which stand in for the request's pattern. */
export async function fromRollback(
  needs: SelectionNeeds,
  site: Site,
  given: RollbackInput,
  signal: AbortSignal,
  only?: ReadonlySet<string>,
): Promise<Selection> {
  const { name, rollback: request } = validate(rollbackSchema, given, ORIGIN);
  const { of: wave, hosts: patterns, by, reason } = request;
  if (name === wave) refuseWave(`The rollback of ${wave} is a wave of its own. Give it another name.`);
  const chosen = only ?? (patterns && new Set(site.inventory.select(patterns).map(({ key }) => key)));
  const ledgers = await ledgersOf(needs, wave);
  const rules = rollbackRules(site, await specOf(needs, wave, ledgers), name, request);

  const runs = [...runsByHost(site, ledgers)].filter(([host]) => chosen?.has(host) ?? true);
  const records = runs.flatMap(([, own]) => own.map(({ record }) => record));
  requireOwnKeys(site, records, 'Leave it out with --hosts.');
  const commands = Object.keys(site.config.commandPatches);
  const lastHosts = new LastHosts(needs.openHost, signal);
  const read = await pLimit(HOSTS_AT_ONCE).map(runs, async ([host, own]): Promise<ChangedHost> => {
    const attempts = await readIdleHost(needs, wave, host, own, signal);
    const goesLast = site.inventory.get(host) !== undefined && (await lastHosts.limitsLastIn(site, host)).length > 0;
    return { host, goesLast, last: (own.at(-1) as RunOnHost).record, footprint: footprintOf(own, attempts, commands) };
  });
  const changed = read.filter(({ footprint }) => footprint.changes.length + footprint.irreversible.size > 0);
  if (changed.length === 0) {
    refuseWave(`Wave ${wave} changed nothing${patterns ? ' on these hosts' : ''}, so there is nothing to roll back.`);
  }

  const { rings, ringOf } = ringsFor(rules.rings, changed);
  const hosts = changed.map((it) => recordOf(site, wave, it, ringOf(it)));
  const patches = [...new Set(hosts.flatMap(({ targets }) => targets.map(({ patch }) => patch)))];
  return {
    input: given,
    rules: { ...rules, patches, rings },
    hosts,
    pins: [],
    approved: [],
    passed: [],
    decisions: [{ action: 'rollback', at: isoTime(Date.now()), by, reason }],
    warnings: warningsFor(wave, changed, await followersOf(needs, ledgers, changed)),
  };
}
