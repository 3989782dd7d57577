// `minUp`: whether enough other members are up for a host to go down.
import pLimit from 'p-limit';
import { limitId } from '../../platform/rules/ids.js';
import { cached } from '../../platform/rules/lists.js';
import { counted, some } from '../../platform/rules/text.js';
import { askIfOpen } from '../../platform/temporal/queries.js';
import type { ClusterVerdict } from '../rules/clusters.js';
import { limitStatusQuery } from '../rules/messages.js';
import { MOST_MEMBERS_TO_WARN_OF, type Site } from '../site.js';
import { type Limit, type MemberState, stateOfMember } from './members.js';
import type { HostNeeds } from './steps.js';

const MEMBERS_AT_ONCE = 16;
const MISSING_SHOWN = 5;

/** The limits that bind the host, each with its other members. */
export function clustersOf(site: Site, host: string): (Limit & { name: string; others: string[] })[] {
  const key = site.inventory.get(host)?.key;
  return site.safeguardsOf(host).limits.map(({ name }) => {
    const limit = site.config.limits[name] as Limit;
    return { ...limit, name, others: [...site.keysOf(limit.hosts)].filter((member) => member !== key) };
  });
}

/** If the limit cannot say, this throws an ordinary error, and the step is tried again. */
async function holdersOf({ client }: HostNeeds, limit: string): Promise<string[]> {
  const status = await askIfOpen(client, limitId(limit), limitStatusQuery).catch((cause: unknown) => {
    throw new Error(`The limit ${limit} does not say who holds its slots`, { cause });
  });
  return (status?.holders ?? []).map(({ host }) => host);
}

/**
 * Gives those that are not up, with why, or undefined as soon as enough are. Slots are read last, so that a member
 * which takes one meanwhile counts as down.
 */
async function missingFor(
  needs: HostNeeds,
  { name, others, minUp }: { name: string; others: string[]; minUp: number },
  waves: readonly string[],
  outerSignal: AbortSignal,
): Promise<string[] | undefined> {
  const ending = new AbortController();
  const signal = AbortSignal.any([outerSignal, ending.signal]);
  const states = new Map<string, MemberState>();
  const isUp = (host: string): boolean => states.get(host) === 'up';
  const countUp = (holders: string[]): number => others.filter((it) => isUp(it) && !holders.includes(it)).length;
  // A sick member's health hook may run for minutes, and the others' answers would grow old.
  const endIfEnough = async (host: string): Promise<void> => {
    signal.throwIfAborted();
    states.set(host, await stateOfMember(needs, host, waves, signal));
    if (countUp([]) >= minUp && countUp(await holdersOf(needs, name)) >= minUp) ending.abort();
  };
  try {
    await pLimit(MEMBERS_AT_ONCE).map(others, endIfEnough);
  } catch (error) {
    if (!ending.signal.aborted) throw error;
  }
  if (ending.signal.aborted) return undefined;
  const holders = await holdersOf(needs, name);
  if (countUp(holders) >= minUp) return undefined;
  return others
    .filter((host) => !isUp(host) || holders.includes(host))
    .map((host) => `${host} ${isUp(host) ? 'is being patched' : states.get(host)}`);
}

export async function checkMinUp(
  needs: HostNeeds,
  { host, waves, hasSlots }: { host: string; waves: readonly string[]; hasSlots: boolean },
  signal: AbortSignal,
): Promise<ClusterVerdict> {
  for (const { name, others, minUp } of clustersOf(needs.site.current(), host)) {
    const missing = minUp === undefined ? undefined : await missingFor(needs, { name, others, minUp }, waves, signal);
    if (!missing) continue;
    const own = await stateOfMember(needs, host, waves, signal);
    // A silent host goes on to its inspection, which finds it unreachable. One that has slots has just passed that, and
    // may be back in service a moment later.
    const mayBeUp = own === 'up' || (own === 'does not answer' && hasSlots);
    // Its going down costs nothing more, and it could otherwise never be repaired.
    if (!mayBeUp) break;
    const why = some(missing, { shown: MISSING_SHOWN, separator: '; ' }) || 'it has too few members';
    const detail = `The limit ${name} needs ${counted(minUp ?? 0, 'other member')} up, but ${why}`;
    return { kind: 'wait', keptBack: { rule: 'minUp', limit: name, detail, spread: Math.random() } };
  }
  return { kind: 'go' };
}

/** `maxDown` counts only the hosts that we have taken down, which is easily misread. */
export async function unreachableWarnings(needs: HostNeeds, host: string, signal: AbortSignal): Promise<string[]> {
  const states = new Map<string, Promise<MemberState>>();
  const warnings: string[] = [];
  for (const { name, others, minUp } of clustersOf(needs.site.current(), host)) {
    if (minUp !== undefined || others.length >= MOST_MEMBERS_TO_WARN_OF) continue;
    const holders = await holdersOf(needs, name);
    const members = others.filter((member) => !holders.includes(member));
    const found = await Promise.all(
      members.map((member) => cached(states, member, () => stateOfMember(needs, member, undefined, signal))),
    );
    const silent = members.filter((_, place) => found[place] === 'does not answer');
    // One of them may have taken a slot, and be rebooting for us.
    const holdersNow = silent.length > 0 ? await holdersOf(needs, name) : [];
    const off = silent.filter((member) => !holdersNow.includes(member));
    if (off.length === 0) continue;
    const remedy = `maxDown does not count that; set limits.${name}.minUp to wait instead.`;
    warnings.push(`Its visit went ahead while ${some(off)} of the limit ${name} did not answer. ${remedy}`);
  }
  return warnings;
}
