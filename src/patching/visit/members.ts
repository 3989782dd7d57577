// What a cluster's members say when they are asked: whether each is up, and whether it is the one that goes last.
import { HostUnreachable } from '../../hosts/errors.js';
import type { HostClient } from '../../hosts/types.js';
import type { Config } from '../../platform/config/schema.js';
import type { Site } from '../site.js';
import { runHostHooks } from './hooks.js';
import { type HostNeeds, openWith } from './steps.js';

const ROLE_CHECK_MS = 60_000;
const TAIL_CHARACTERS = 200;

export type Limit = Config['limits'][string];

/** Each but `up` goes on from the member's name. */
export type MemberState = 'up' | 'does not answer' | 'is in a visit, or was left drained' | 'fails its health hook';

/** Without `waves`, its health hooks are not run. */
export async function stateOfMember(
  needs: HostNeeds,
  host: string,
  waves: readonly string[] | undefined,
  signal: AbortSignal,
): Promise<MemberState> {
  const settings = needs.settings.ofHost(host);
  if (!settings) return 'does not answer';
  const client = openWith(needs, settings, signal);
  try {
    if ((await client.activity()).unfinished) return 'is in a visit, or was left drained';
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof HostUnreachable) return 'does not answer';
    throw error;
  }
  if (!waves) return 'up';
  const call = { host, kind: 'health', waves, packages: '' } as const;
  const health = await runHostHooks(settings, client, call, { signal, isRetry: false });
  if (health.kind === 'passed') return 'up';
  return health.unreachable ? 'does not answer' : 'fails its health hook';
}

export type Role =
  | { kind: 'last' }
  | { kind: 'ordinary' }
  | { kind: 'failed'; detail: string }
  | { kind: 'unreachable'; detail: string };

/** Only exit code 1 says no. A check that is missing or broken must not let the primary pass for a replica. */
export async function roleOf(site: Site, name: string, host: string, open: () => HostClient): Promise<Role> {
  const { last = [] } = site.config.limits[name] ?? {};
  if (Array.isArray(last)) return { kind: site.keysOf(last).has(host) ? 'last' : 'ordinary' };
  try {
    const { exitCode, output } = await open().run(last.check, { WAVELOCK_HOST: host }, ROLE_CHECK_MS);
    if (exitCode === 0 || exitCode === 1) return { kind: exitCode === 0 ? 'last' : 'ordinary' };
    const how = exitCode === null ? 'ran for over a minute' : `exited ${exitCode}`;
    const tail = output.trim().slice(-TAIL_CHARACTERS);
    const remedy = 'Make it exit 0 on the member that goes last, and 1 on the others.';
    return { kind: 'failed', detail: `limits.${name}.last.check ${how}${tail ? ` (${tail})` : ''}. ${remedy}` };
  } catch (error) {
    if (error instanceof HostUnreachable) return { kind: 'unreachable', detail: error.message };
    throw error;
  }
}
