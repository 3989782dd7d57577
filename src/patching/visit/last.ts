// `last`: whether a wave has other members of the host's cluster to finish first. The role is read at the host's turn,
// since it may have moved since the plan.
import pLimit from 'p-limit';
import { waveId } from '../../platform/rules/ids.js';
import { some } from '../../platform/rules/text.js';
import { ask } from '../../platform/temporal/queries.js';
import type { ClusterVerdict, KeptBack, UnfinishedHost } from '../rules/clusters.js';
import { unfinishedQuery } from '../rules/messages.js';
import type { VisitSettings } from './settings.js';
import { type Role, roleOf, stateOfMember } from './members.js';
import { clustersOf } from './min-up.js';
import { type HostNeeds, openWith } from './steps.js';

const MEMBERS_AT_ONCE = 16;
/** Once these have finished, the host is asked again, and names the next ones. */
const MOST_TO_WAIT_FOR = 20;

function keptBackFor(limit: string, self: UnfinishedHost, ahead: readonly UnfinishedHost[]): KeptBack {
  const base = { rule: 'last', limit, spread: Math.random() } as const;
  const later = ahead.filter(({ ring }) => ring > self.ring).map(({ key }) => key);
  if (later.length > 0) {
    const moved = `${self.key} in ring ${self.ring + 1} has become the member that goes last in the limit ${limit}`;
    const remedy = 'Move the role back and retry, or start a wave with other rings';
    return { ...base, isFinal: true, detail: `${moved}, and a later ring has ${some(later)}. ${remedy}` };
  }
  const after = ahead.map(({ key }) => key);
  const detail = `${self.key} goes last in the limit ${limit}, after ${some(after)}`;
  return { ...base, after: after.slice(0, MOST_TO_WAIT_FOR), detail };
}

/** `isInVisit`: the host is out of service for another wave, which is no reason to take it down for this one. */
export async function checkLast(
  needs: HostNeeds,
  { host, wave, isInVisit }: { host: string; wave: string; isInVisit: boolean },
  signal: AbortSignal,
): Promise<ClusterVerdict> {
  const site = needs.site.current();
  for (const { name: limit, others, last, minUp } of clustersOf(site, host)) {
    if (last === undefined) continue;
    const roleOn = (key: string): Promise<Role> =>
      roleOf(site, limit, site.machine(key).key, () =>
        openWith(needs, needs.settings.ofHost(key) as VisitSettings, signal),
      );
    // A pattern costs nothing to ask, so most members never trouble their wave.
    if (Array.isArray(last) && (await roleOn(host)).kind === 'ordinary') continue;

    const asking = ask(needs.client, { workflowId: waveId(wave) }, unfinishedQuery, [host, ...others]);
    const unfinished = await asking.catch(() => []);
    const self = unfinished.find(({ key }) => key === host);
    if (!self) {
      const detail = `The wave has yet to say whether ${host} may go, which is last in the limit ${limit}`;
      return { kind: 'wait', keptBack: { rule: 'last', limit, detail, spread: Math.random() } };
    }
    const rivals = unfinished.filter((it) => it !== self);
    if (rivals.length === 0) continue;
    const role = await roleOn(host);
    if (role.kind === 'ordinary') continue;
    if (role.kind === 'unreachable') return role;

    // The others may be waiting for it to be repaired: for its slot, or for `minUp`.
    const memberState = isInVisit
      ? 'up'
      : await stateOfMember(needs, host, minUp === undefined ? undefined : [wave], signal);
    if (memberState !== 'up' && memberState !== 'does not answer') continue;
    if (role.kind === 'failed') return { kind: 'failed', detail: `Nothing was installed. ${role.detail}` };
    const roles = await pLimit(MEMBERS_AT_ONCE).map(rivals, ({ key }) => roleOn(key));
    const ahead = rivals.filter((_, place) => roles[place]?.kind !== 'last');
    if (ahead.length > 0) return { kind: 'wait', keptBack: keptBackFor(limit, self, ahead) };
  }
  return { kind: 'go' };
}
