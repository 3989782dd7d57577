// The `hosts` commands that ask Temporal.
import { fleetStatus } from '../patching/client/fleet-status.js';
import { type HostWhy, whyHost } from '../patching/client/hosts.js';
import { ageOf } from '../patching/report/words.js';
import type { FleetStatus, HostAttention } from '../patching/rules/attention.js';
import { describeWait } from '../patching/rules/waits.js';
import { provenance } from '../platform/provenance.js';
import { table } from '../platform/rules/table.js';
import { counted, some } from '../platform/rules/text.js';
import { connectSite, connectWaves } from './connect-waves.js';
import { keyOf, keysOf } from './names.js';
import type { Cli, Result } from './run.js';

function troublesOf({ failed, healthy, drained, unreachable, reboot, oldKernel, limits, scan }: HostAttention): string {
  const scanAge = scan?.scannedAt && ageOf(scan.scannedAt, new Date().toISOString());
  const troubles = [
    ...failed.map(({ patch, outcome, wave }) => `${patch} ${outcome === 'pending' ? 'unknown' : outcome} in ${wave}`),
    unreachable && failed.length === 0 && 'unreachable',
    healthy === false && 'unhealthy',
    drained && 'drained',
    oldKernel && `came back on kernel ${oldKernel.running}, not ${oldKernel.installed}`,
    reboot === 'owed' && !oldKernel && 'owes a reboot',
    reboot === 'not-back' && 'not back',
    limits.length > 0 && `counts as down in ${limits.join(', ')}`,
    scan?.state === 'behind' &&
      `lacks ${counted(scan.updates, 'update')} (${scan.securityUpdates} security), scanned ${scanAge} ago`,
    scan?.state === 'unknown' && `updates unknown: ${scan.detail}`,
  ];
  return troubles.filter(Boolean).join('; ');
}

function statusText({ hosts, unscanned = [], noScans }: FleetStatus): string {
  const rows = hosts.map((it) => [it.host, it.wave ?? '', it.at ?? it.scan?.scannedAt ?? '', troublesOf(it)]);
  const never = `${counted(unscanned.length, 'host')} never scanned, and so unknown: ${some(unscanned)}.`;
  const gap = noScans
    ? `What the hosts lack is unknown. ${noScans}`
    : unscanned.length > 0 && `${never} Run "wavelock hosts scan".`;
  const nothing = gap ? 'No wave has left a host in trouble.' : 'No host needs attention.';
  return [rows.length > 0 ? table([['HOST', 'LAST WAVE', 'SEEN', 'STATE'], ...rows]) : nothing, gap]
    .filter(Boolean)
    .join('\n');
}

export async function status(cli: Cli, pattern: string | undefined): Promise<Result> {
  const keys = pattern === undefined ? undefined : await keysOf(cli, pattern);
  const isAskedFor = (host: string): boolean => keys?.has(host) ?? true;
  const { hosts, unscanned, noScans } = await fleetStatus(await connectWaves(cli, 'server'));
  const json = {
    hosts: hosts.filter(({ host }) => isAskedFor(host)),
    unscanned: unscanned?.filter(isAskedFor),
    noScans,
  };
  return { json, text: statusText(json) };
}

function whyText({ host, visit, waiting, claims, limits }: HostWhy): string {
  const lines = [
    ...(visit ? [`Visit: ${visit.step} since ${visit.since}, for ${visit.waves.join(', ') || 'no wave yet'}`] : []),
    ...(visit?.detail ? [visit.detail] : []),
    ...(visit?.queued.length ? [`Queued behind it: ${visit.queued.join(', ')}`] : []),
    ...waiting.map((wait) => `Wave ${wait.wave} waits: ${describeWait(wait)}`),
    ...claims.map(
      ({ patch, wave, expiresAt }) => `${patch} is claimed by wave ${wave}${expiresAt ? `, until ${expiresAt}` : ''}`,
    ),
    ...limits.map((limit) => `It counts as down in the limit ${limit}`),
  ];
  return lines.length > 0
    ? [`${host}:`, ...lines.map((line) => `  ${line}`)].join('\n')
    : `No wave has work for ${host}.`;
}

export async function why(cli: Cli, name: string): Promise<Result> {
  const key = await keyOf(cli, name).catch(async (error: unknown) => {
    // A host that has left the inventory may still be in a visit, or hold a claim or a slot.
    const { visit, waiting, claims, limits } = await whyHost(await connectSite(cli), name).catch(() =>
      Promise.reject(error as Error),
    );
    if (visit || waiting.length + claims.length + limits.length > 0) return name;
    throw error;
  });
  const json = await whyHost(await connectSite(cli), key);
  return { json, text: whyText(json) };
}

export async function clear(cli: Cli, host: string, { reason }: { reason?: string }): Promise<Result> {
  const waves = await connectWaves(cli, 'worker');
  const json = await waves.execute('clear', host, { host, by: provenance(), reason });
  const slots = json.limits.length > 0 ? `Its slots in ${json.limits.join(', ')} are free.` : 'It held no slot.';
  return { json, text: [`${json.host} is cleared. ${slots}`, json.warning].filter(Boolean).join('\n') };
}
