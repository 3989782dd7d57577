// What an approver must know before saying yes. The terminal and the page say it alike.
import { append, groupBy } from '../../../platform/rules/lists.js';
import { alike } from '../alike.js';
import type { PlanHost, PlanReport, PlanTarget } from '../documents.js';
import { few, type Label, plural } from '../words.js';
import { withClockTimes } from '../phrases.js';

export interface Concern {
  label: Label;
  hosts: string[];
  text: string;
}

export const PLAN_LABELS = {
  noTime: { text: 'No time', tone: 'bad' },
  notReached: { text: 'Not reached', tone: 'bad' },
  blocked: { text: 'Would wait', tone: 'bad' },
  unreachable: { text: 'Unreachable', tone: 'bad' },
  failed: { text: 'Would fail', tone: 'bad' },
  unsupported: { text: 'Unsupported', tone: 'bad' },
  skipped: { text: 'Skipped', tone: 'warn' },
  deferred: { text: 'Deferred', tone: 'warn' },
  warning: { text: 'Warning', tone: 'warn' },
  followed: { text: 'Left to another wave', tone: 'info' },
  taken: { text: 'Taken from another wave', tone: 'info' },
} as const satisfies Record<string, Label>;

const ORDER: readonly Label[] = Object.values(PLAN_LABELS);

export const lacksTime = ({ notStarted }: PlanHost): boolean => notStarted !== undefined && notStarted.cause !== 'stop';

/** The wave, or one that it follows, installs something for it. */
export const goesIn = ({ expected, packages = [] }: PlanTarget): boolean =>
  expected === 'installed' || expected === 'installed-by-other' || (expected === 'deferred' && packages.length > 0);

export const hostsOf = (rows: readonly { host: string }[]): string[] => [...new Set(rows.map(({ host }) => host))];

interface Note {
  host: string;
  label: Label;
  text: string;
}

function notesOnTarget({ host, patch, action, expected, claimedBy, detail = '', held }: PlanTarget): Note[] {
  const note = (label: Label, text: string): Note[] => [{ host, label, text: `${patch}: ${text}` }];
  if (expected === 'failed') return note(PLAN_LABELS.failed, detail);
  if (expected === 'unsupported') return note(PLAN_LABELS.unsupported, detail);
  if (expected === 'skipped') return note(PLAN_LABELS.skipped, `Wave ${claimedBy} has claimed it.`);
  if (action === 'steal') return note(PLAN_LABELS.taken, `Wave ${claimedBy} has claimed it.`);
  if (claimedBy)
    return note(PLAN_LABELS.followed, `Wave ${claimedBy} has claimed it, and this wave waits for its result.`);
  // Holds have a list of their own.
  return expected === 'deferred' && !held ? note(PLAN_LABELS.deferred, detail.replace(/^Deferred\. /, '')) : [];
}

function notesOnHost(it: PlanHost): Note[] {
  const { host, notStarted, warnings = [] } = it;
  const label = lacksTime(it) ? PLAN_LABELS.noTime : PLAN_LABELS.notReached;
  return [
    ...(notStarted ? [{ host, label, text: withClockTimes(notStarted.detail) }] : []),
    ...warnings.map((text) => ({ host, label: PLAN_LABELS.warning, text })),
  ];
}

/** Each cause names its own address, so they would never group. */
function unreachable(hosts: readonly PlanHost[]): Concern[] {
  const silent = hosts.filter((host) => host.unreachable);
  if (!silent[0]) return [];
  const unknown = `Nothing is known of what ${silent.length === 1 ? 'it needs' : 'they need'}.`;
  const rule = "A host that answers at its turn is patched then, with this plan's versions where it has them.";
  const text = `${unknown} ${rule} ${silent.length > 1 ? 'The first: ' : ''}${silent[0].detail}`;
  return [{ label: PLAN_LABELS.unreachable, hosts: hostsOf(silent), text }];
}

/** Only the wave's own hosts were asked, so the limit's other members count as up. */
function blockedByMinUp({ limits, hosts, targets }: PlanReport): Concern[] {
  const silent = new Set(hostsOf(hosts.filter((host) => host.unreachable)));
  const disturbed = hosts.filter((host) => !host.unreachable && (host.reboot === 'expected' || host.restart));
  const goingDown = new Set(hostsOf([...targets.filter(goesIn), ...disturbed]));
  return limits.flatMap(({ name, minUp, members, hosts: own }) => {
    const missing = own.filter((host) => silent.has(host));
    const waiting = own.filter((host) => goingDown.has(host));
    if (minUp === undefined || members - missing.length > minUp || waiting.length === 0) return [];
    const text = `The limit ${name} has minUp ${minUp}, which cannot be met without ${few(missing, 8)}.`;
    return { label: PLAN_LABELS.blocked, hosts: waiting, text };
  });
}

/** The worst first. Hosts with the same concern share an entry. */
export function concernsOf(plan: PlanReport): Concern[] {
  const { hosts, targets } = plan;
  const notes = [...hosts.flatMap(notesOnHost), ...targets.flatMap(notesOnTarget)];
  const groups = [...groupBy(notes, ({ label }) => label.text).values()].flatMap((group) =>
    alike(group).map((it) => ({ ...it, label: group[0].label })),
  );
  return [...unreachable(hosts), ...blockedByMinUp(plan), ...groups].sort(
    (a, b) => ORDER.indexOf(a.label) - ORDER.indexOf(b.label),
  );
}

export interface PlanVerdict extends Label {
  /** Each is a sentence. */
  reasons: string[];
}

/** It never says "compliant", which only a run can show. */
export function verdictOf(plan: PlanReport): PlanVerdict {
  const { hosts, targets, stop, risk } = plan;
  const blocked = [...new Set(blockedByMinUp(plan).flatMap((it) => it.hosts))];
  const byOutcome = new Map<string, string[]>();
  for (const { expected, host } of targets) append(byOutcome, expected, host);
  const sentence = (names: readonly unknown[] | undefined, words: (count: string) => string): string[] =>
    names?.length ? [words(plural(names.length, 'host'))] : [];
  const rebooting = (state: PlanHost['reboot']): PlanHost[] => hosts.filter(({ reboot }) => reboot === state);

  const faults = [
    ...(stop ? [withClockTimes(`It would stop in ring ${stop.ring}, with the reason: ${stop.reason}.`)] : []),
    ...sentence(hosts.filter(lacksTime), (count) => `Windows, freezes or notAfter leave no time for ${count}.`),
    ...sentence(byOutcome.get('unsupported'), (count) => `A patch is unsupported on ${count}.`),
  ];
  const risks = [
    ...sentence(
      hosts.filter((host) => host.unreachable),
      (count) => `${count} did not answer.`,
    ),
    ...sentence(byOutcome.get('failed'), (count) => `A patch cannot be installed on ${count}.`),
    ...sentence(blocked, (count) => `${count} would wait for minUp until another member is back.`),
    ...(risk ? [withClockTimes(`Unless that is mended, it would stop in ring ${risk.ring}: ${risk.reason}.`)] : []),
  ];
  const gaps = [
    ...sentence(rebooting('owed'), (count) => `${count} will owe a reboot.`),
    ...sentence(
      rebooting('unknown').filter((host) => !host.unreachable),
      (count) => `${count} cannot tell whether a reboot is needed.`,
    ),
    ...sentence(byOutcome.get('deferred'), (count) => `Updates are held back or deferred on ${count}.`),
    ...sentence(byOutcome.get('skipped'), (count) => `A patch is skipped on ${count}.`),
  ];
  const reasons = [...faults, ...risks, ...gaps];
  if (plan.nameTaken) return { text: 'Cannot start under this name', tone: 'bad', reasons };
  if (faults.length > 0) return { text: 'Cannot succeed as planned', tone: 'bad', reasons };
  if (risk) return { text: 'Would stop early as things stand', tone: 'bad', reasons };
  if (blocked.length > 0) return { text: 'Would not finish as things stand', tone: 'bad', reasons };
  if (risks.length > 0) return { text: 'Can run, but some hosts would fail it', tone: 'warn', reasons };
  if (gaps.length > 0) return { text: 'Can run, but will not end compliant', tone: 'warn', reasons };
  if (plan.warnings.length > 0) return { text: 'Can run, but read its warnings', tone: 'warn', reasons };
  return { text: 'No obstacle found', tone: 'good', reasons };
}
