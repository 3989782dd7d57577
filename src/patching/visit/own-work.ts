// A job outlives a workflow that is terminated or reset, and the next visit then finds its target in place. The host's
// journal tells that from someone else's install, so that the wave's report still has the change.
import type { InstallItem } from '../../hosts/rules/facts.js';
import type { PackageChange } from '../../hosts/rules/patch.js';
import type { HostClient } from '../../hosts/types.js';
import { followingUp } from './patience.js';

/** Gives what this run of the item's wave has installed for it, if it has. */
export type OwnWork = (item: InstallItem) => Promise<PackageChange[] | undefined>;

/** It reads the journal when it is first asked, which most visits never do. */
export function ownWorkOn(host: HostClient): OwnWork {
  let journal: ReturnType<HostClient['journal']> | undefined;
  return async ({ chain, key }) => {
    journal ??= followingUp(host.journal());
    const results = (await journal).entries.filter((entry) => entry.event === 'result');
    return results.findLast((it) => it.chain === chain && it.patch === key && it.outcome === 'installed')?.packages;
  };
}
