// What a plan does to its hosts, and what could be undone. The terminal and the page say it alike.
import { groupBy } from '../../../platform/rules/lists.js';
import type { ExpectedReboot } from '../../rules/forecast.js';
import { NO_WAY_BACK, type NoWayBack, type WayBack } from '../../rules/rollback.js';
import type { PlanHeadline, PlanHost, PlanLimit, PlanReport, PlanRing, PlanTarget } from '../documents.js';
import { few, figure, type Label, plural } from '../words.js';
import { withClockTimes } from '../phrases.js';
import { type Concern, goesIn, hostsOf } from './concerns.js';

export const REBOOT_FORECASTS: Readonly<Record<Exclude<ExpectedReboot, 'none'>, Label>> = {
  expected: { text: 'Will reboot', tone: 'info' },
  owed: { text: 'Will owe a reboot', tone: 'warn' },
  possible: { text: 'May reboot', tone: 'quiet' },
  'may-owe': { text: 'May owe a reboot', tone: 'quiet' },
  unknown: { text: 'Reboot state unknown', tone: 'warn' },
};

export const rebootText = ({ reboot, rebootDetail }: PlanHost): string | undefined =>
  reboot === 'none' ? undefined : `${rebootDetail ?? 'Only if a package asks for one once it is installed'}.`;

export function rebootsOf({ hosts }: PlanReport): Concern[] {
  return Object.entries(REBOOT_FORECASTS).flatMap(([state, label]) => {
    const groups = groupBy(
      hosts.filter(({ reboot }) => reboot === state),
      (host) => rebootText(host) as string,
    );
    return [...groups].map(([text, group]) => ({ label, hosts: hostsOf(group), text }));
  });
}

export function scopeText({ hosts, targets, rings }: PlanReport): string {
  const due = targets.filter(goesIn);
  const changed = hostsOf(due).length;
  const names = new Set<string>();
  for (const { packages = [] } of due) for (const { name } of packages) names.add(name);
  const all = `${plural(hosts.length, 'host')}${rings.length > 1 ? `, in ${rings.length} rings` : ''}`;
  if (changed === 0) return `It has nothing to install on its ${all}.`;
  return `It installs ${names.size > 0 ? `${plural(names.size, 'package')} ` : ''}on ${figure(changed)} of ${all}.`;
}

export function restartsText({ restart, hosts }: PlanReport): string {
  if (restart === 'never') {
    return 'The wave restarts none, although a package may restart its own. Its report lists those that still run replaced files.';
  }
  const count = hosts.filter((host) => host.restart).length;
  if (count === 0) return 'The wave may restart them, but each host either reboots or has no need.';
  return (
    `Those that run replaced files are restarted on ${plural(count, 'host')}, unless the host reboots. ` +
    'What is in neverRestart, or would end sessions or containers, is left and listed as stale.'
  );
}

export function budgetText({ maxFailures, maxUnreachable, ownBudgets }: PlanRing, rings: number): string {
  const scope = (name: PlanRing['ownBudgets'][number]): string =>
    rings === 1 ? '' : ownBudgets.includes(name) ? ' in the ring' : ' in the wave';
  const failed = maxFailures === 0 ? 'none' : `${maxFailures}${scope('maxFailures')}`;
  return maxUnreachable === undefined ? failed : `${failed}; ${maxUnreachable} unreachable${scope('maxUnreachable')}`;
}

/** A ring's window, and its times where they are not the wave's. */
export function timesText({ window, startAt, notAfter }: PlanRing, wave: PlanHeadline): string {
  const parts = [
    window && `window ${window}`,
    startAt !== wave.startAt && `from ${startAt}`,
    notAfter !== wave.notAfter && `until ${notAfter}`,
  ];
  return withClockTimes(parts.filter(Boolean).join(', '));
}

export function earliestText({ earliest }: Pick<PlanRing, 'earliest'>, { plannedAt }: PlanHeadline): string {
  if (earliest === undefined) return '';
  return Date.parse(earliest) <= Date.parse(plannedAt) ? 'at once' : withClockTimes(earliest);
}

/** The windows and freezes that hosts wait for, once their ring has begun. */
export function waitsOf({ hosts }: PlanReport): { until: string; why: string; hosts: string[] }[] {
  const waiting = hosts.flatMap(({ host, waitsFor: why, earliest }) =>
    why && earliest ? { host, why, earliest } : [],
  );
  return [...groupBy(waiting, ({ why, earliest }) => `${earliest} ${why}`).values()].map((group) => ({
    until: withClockTimes(group[0].earliest),
    why: group[0].why,
    hosts: hostsOf(group),
  }));
}

export function overrideText({ override }: PlanHeadline): string | undefined {
  const crossed = (['windows', 'freezes'] as const).filter((kind) => override?.[kind]);
  return crossed.length > 0 ? `It overrides ${crossed.join(' and ')}: ${override?.reason}` : undefined;
}

export function limitText({ maxDown, minUp, members }: PlanLimit): string {
  const quorum = minUp ? `, and only while ${minUp} of the others ${minUp === 1 ? 'is' : 'are'} up and healthy` : '';
  return `at most ${maxDown} of ${plural(members, 'host')} down at a time${quorum}`;
}

export type Reversibility = Exclude<WayBack['verdict'], 'nothing'>;

/** Of several targets together. Undefined if they change nothing. */
export function reversibilityOf(targets: readonly PlanTarget[]): Reversibility | undefined {
  const verdicts = new Set(targets.flatMap(({ rollback }) => rollback?.verdict ?? []));
  verdicts.delete('nothing');
  if (verdicts.size <= 1) return [...verdicts][0] as Reversibility | undefined;
  return verdicts.has('part') || (verdicts.has('none') && verdicts.has('whole')) ? 'part' : 'unknown';
}

export interface RollbackOutlook {
  summary: string;
  stays: { names: string[]; why: string; hosts: string[] }[];
  /** About new dependencies. */
  added?: string;
}

export function rollbackOf({ targets }: PlanReport): RollbackOutlook {
  const byHost = [...groupBy(targets, ({ host }) => host).values()].map(reversibilityOf);
  const words = { whole: 'fully', part: 'partly', none: 'not at all', unknown: 'perhaps' };
  const counts = Object.entries(words).flatMap(([verdict, how]) => {
    const count = byHost.filter((it) => it === verdict).length;
    return count > 0 ? [`${how} on ${plural(count, 'host')}`] : [];
  });
  const staying = new Map<NoWayBack, { names: Set<string>; hosts: Set<string> }>();
  const added = new Set<string>();
  for (const { host, rollback } of targets) {
    for (const name of rollback?.added ?? []) added.add(name);
    for (const { name, why } of rollback?.stays ?? []) {
      const entry = staying.get(why) ?? { names: new Set(), hosts: new Set() };
      staying.set(why, { names: entry.names.add(name), hosts: entry.hosts.add(host) });
    }
  }
  const summary = byHost.some((it) => it === 'whole' || it === 'part' || it === 'unknown')
    ? `It could be rolled back ${counts.join(', ')}.`
    : counts.length > 0
      ? 'None of it could be rolled back.'
      : 'There would be nothing to roll back.';
  return {
    summary,
    stays: [...staying].map(([why, it]) => ({ names: [...it.names], why: NO_WAY_BACK[why], hosts: [...it.hosts] })),
    added: added.size > 0 ? `New dependencies would stay installed: ${few(added, 8)}.` : undefined,
  };
}
