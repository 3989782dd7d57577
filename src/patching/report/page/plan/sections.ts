// The body of a plan's page: what is amiss, how the wave proceeds, what it takes down, and the way back.
import { groupBy } from '../../../../platform/rules/lists.js';
import type { PlanHost, PlanReport, PlanRing } from '../../documents.js';
import { type Concern, concernsOf, hostsOf } from '../../plan/concerns.js';
import {
  budgetText,
  earliestText,
  limitText,
  rebootsOf,
  restartsText,
  rollbackOf,
  timesText,
  waitsOf,
} from '../../plan/effects.js';
import { few, plural } from '../../words.js';
import { cards, type Content, type Markup, markup, section, titled } from '../markup.js';
import { chip, hostList } from '../words.js';

/** Nobody reads more, and each host's own entry further down has the rest. */
const MAX_ENTRIES = 40;
/** A board wants the names of the hosts that go down, for as long as they can be read. */
const HOSTS_NAMED = 40;

function moreThan(entries: readonly unknown[]): Content {
  const rest = entries.length - MAX_ENTRIES;
  return rest > 0 && markup`<p class="note">And ${plural(rest, 'more entry', 'more entries')}. See under Hosts.</p>`;
}

export function concerns(plan: PlanReport): Content {
  const all = concernsOf(plan);
  if (all.length === 0) return undefined;
  const entry = ({ label, hosts, text }: Concern): Markup =>
    markup`<article><h3>${chip(label)} ${few(hosts, 12)}</h3><p>${text}</p></article>`;
  return section('attention', 'Needs attention', all.slice(0, MAX_ENTRIES).map(entry), moreThan(all));
}

export const REBOOT_POLICIES = { never: 'Never', 'if-needed': 'If needed', 'after-install': 'After any install' };

function gateOf({ ring, approveBefore }: PlanRing): Content {
  if (approveBefore) return chip({ text: 'Approval', tone: 'info' });
  return ring === 1 ? 'None' : 'Automatic';
}

export function rollout(plan: PlanReport): Markup {
  const { rings } = plan;
  const members = groupBy(plan.hosts, ({ ring }) => `${ring}`);
  const rows = rings.map((ring) => [
    ring.ring,
    gateOf(ring),
    ring.parallel,
    budgetText(ring, rings.length),
    REBOOT_POLICIES[ring.reboot],
    ring.soak,
    timesText(ring, plan),
    earliestText(ring, plan) || (plan.stop && ring.ring >= plan.stop.ring ? 'not reached' : ''),
    hostList(hostsOf(members.get(`${ring.ring}`) ?? [])),
  ]);
  const header = ['Ring', 'Gate', 'At a time', 'May fail', 'Reboots', 'Soak after', 'Times', 'Earliest start', 'Hosts'];
  const waits = waitsOf(plan);
  return section(
    'rollout',
    'Rollout',
    cards(header, rows),
    markup`<p class="note">${
      rings.length > 1 &&
      'A gate opens only if the ring before it is within its budget, and has a host that is patched and healthy. '
    }Earliest times allow for windows, freezes and soaks, but not for the work itself or for approvals.</p>`,
    titled(
      'Waiting for a window or the end of a freeze',
      cards(
        ['Not before', 'Why', 'Hosts'],
        waits.slice(0, MAX_ENTRIES).map(({ until, why, hosts }) => [until, `It is ${why}.`, hostList(hosts)]),
      ),
    ),
    moreThan(waits),
  );
}

export function reboots(plan: PlanReport): Markup {
  const groups = rebootsOf(plan);
  const rows = groups.slice(0, MAX_ENTRIES).map(({ label, text, hosts }) => {
    const isCertain = label.tone !== 'quiet';
    return [chip(label), text, hostList(hosts, isCertain ? HOSTS_NAMED : undefined)];
  });
  return section(
    'reboots',
    'Reboots and restarts',
    cards(['What', 'Why', 'Hosts'], rows) ?? markup`<p>No host is rebooted, and none will owe a reboot.</p>`,
    moreThan(groups),
    markup`<p id="services"><b>Services.</b> ${restartsText(plan)}</p>`,
  );
}

const HOOKS = { before: 'before the work', health: 'health check', after: 'after the work' };
const hooksText = ({ hooks }: PlanHost): string => hooks?.map((kind) => HOOKS[kind]).join(', ') ?? 'none';

export function safeguards({ limits, hosts }: PlanReport): Markup {
  const ofLimits = limits
    .slice(0, MAX_ENTRIES)
    .map((limit) => [limit.name, limitText(limit), few(limit.last ?? [], 6), hostList(limit.hosts)]);
  const ofHooks = [...groupBy(hosts, hooksText)].map(([text, group]) => [text, hostList(hostsOf(group))]);
  return section(
    'safeguards',
    'Limits and hooks',
    cards(['Limit', 'Rule', 'Goes last', 'Hosts'], ofLimits) ?? markup`<p>No limit binds these hosts.</p>`,
    moreThan(limits),
    hosts.some(({ hooks }) => hooks)
      ? cards(['Hooks', 'Hosts'], ofHooks)
      : markup`<p>No hook drains them or checks their health.</p>`,
  );
}

export function rollback(plan: PlanReport): Markup {
  const { summary, stays, added } = rollbackOf(plan);
  return section(
    'rollback',
    'Rollback',
    markup`<p>${summary}</p>`,
    cards(
      ['Left in place', 'Because', 'Hosts'],
      stays.map(({ names, why, hosts }) => [few(names, 8), why, hostList(hosts)]),
    ),
    markup`<p class="note">${added} <code>wavelock wave rollback ${plan.wave}</code> needs the repositories to keep the
      earlier versions.</p>`,
  );
}
