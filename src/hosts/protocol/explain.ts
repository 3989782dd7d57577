// Hosts answer with codes. These are the words for them: the cause, then the remedy.
import { unescape } from 'node:querystring';
import { redact } from '../../platform/redact.js';
import { SECRETS_IN_HOST_OUTPUT } from '../../platform/secret-forms.js';
import { diskComplaint, makeRoom, noRoom } from './disk.js';
import { anyPackageManager, remediesFor } from './drivers.js';

interface Subject {
  host: string;
  driver: string;
  patch: string;
  /** The host's sentences about its disks. */
  diskFaults?: readonly string[];
  /** The end of the job's log. */
  log?: string;
}

/** Failures that a disk can be behind. */
const DISK_MAY_CAUSE = /^(stale|unanswered|refused|not-fetched|not-installed|script|command-failed|update-failed)$/;
const LOCKED = /Could not get lock|System management is locked/;
const MAX_COMPLAINT_LENGTH = 200;

/** Cause and remedy, if the disks or the words of a failure point to one. */
function diskCause(text: string, { host, diskFaults = [], log = '' }: Subject): string | undefined {
  if (diskFaults.length > 0) return diskFaults.join(' ');
  if (diskComplaint(text)) return makeRoom(host);
  const complaint = diskComplaint(log)?.trim().slice(-MAX_COMPLAINT_LENGTH);
  return complaint && `The log says "${complaint}". ${makeRoom(host)}`;
}

function stale(text: string, subject: Subject): string {
  const cause = `The package index of ${subject.host} could not be refreshed: ${text}`;
  if (LOCKED.test(text)) return `${cause} Let that finish, then run the wave again.`;
  return diskCause(text, subject) ? cause : `${cause} Repair the repository.`;
}

const list = (names: string): string => names.split(' ').join(', ');

const repair = (driver: string): string => remediesFor(driver).halfInstalled;

function gone(text: string, { host, patch }: Subject): string {
  const [name, version, highest] = text.split(' ');
  const offered = highest === '0~' ? '' : ` (the latest there is ${highest})`;
  return (
    `${name}=${version} is in none of the repositories of ${host}${offered}, so nothing of ${patch} goes in. ` +
    'Publish that version and retry, or start the wave anew: with another version or plan, or with onSuperseded: newer.'
  );
}

/** An exclusion's reason goes to the host and back as one word. */
export const reasonFrom = (word: string): string => unescape(word);

function denied(text: string): string {
  const [reason = '', ...names] = text.split(' ');
  return `An exclusion leaves out ${names.join(', ')}: ${reasonFrom(reason)}. It goes in only once that is lifted.`;
}

const interrupted = (how: string, { driver }: Subject): string =>
  `The install was interrupted: ${how}. It is not tried again unasked: ${repair(driver)}, then run the wave again.`;

const WORDS: Readonly<Record<string, (text: string, subject: Subject) => string>> = {
  absent: (_, { patch, host }) => `${patch} is not installed on ${host}, and a wave adds no package.`,
  'other-system': (_, { patch }) => `${patch} is for another kind of system.`,
  unlisted: (_, { patch, host }) => `No advisory in the repositories of ${host} names ${patch} for its packages.`,
  'not-offered': (pending, { patch }) =>
    `Windows Update does not offer ${patch}: it is superseded or does not apply.` +
    (pending === '0' ? '' : ` The host lacks security updates (${pending}), which may include its replacement.`),
  superseded: (text, { patch }) => `${patch} is superseded by ${list(text)}.`,

  'no-driver': (_, { host }) => `${host} has no ${anyPackageManager()}. Use a command patch.`,
  'no-lookup': (_, { patch, driver }) =>
    `The ${driver} driver cannot look up ${patch}. Name the updates that fix it, or use \`security\`.`,
  'no-feed': (_, { patch, driver }) =>
    `${driver} cannot look up ${patch} without the feeds. Give the workers a "database" and run "wavelock advisories sync", ` +
    'name the packages that fix it, or use `security`.',
  'no-data': (_, { patch, host }) =>
    `The repositories of ${host} do not say which updates belong to ${patch}. Name the packages, or use \`all\`.`,
  'no-repository': (_, { host }) =>
    `${host} has no enabled repository for its own system, so nothing shows what it lacks. Enable one, or register it.`,
  'no-security-source': (_, { host }) =>
    `None of the sources of ${host} is a security suite for its release. Add one. If a mirror has the security ` +
    'updates under another name, list it under `securitySources` in the config.',
  'third-party': (_, { patch, host }) =>
    `Only a third party's repositories on ${host} publish advisories, so nothing shows which of its system's ` +
    `updates belong to ${patch}. Mirror the system's advisories too, name the packages, or use \`all\`.`,
  'other-series': (example, { patch, host }) =>
    `The repositories of ${host} have no advisories like ${patch}: theirs look like ${example}. ` +
    'Name the fix by such an ID, or by its CVE.',
  'frozen-release': (file, { host }) =>
    `${host} reads the repository of one fixed release, which gets no updates. ` +
    `Write \`latest\`, or a later release, to ${file}.`,
  'read-only': (_, { host }) =>
    `The system of ${host} is mounted read-only. Remount it, or update an immutable system with a command patch.`,
  'no-source': (_, { patch, host }) =>
    `No repository of ${host} offers ${patch}, so nothing shows that it is up to date. Enable one, or name a version.`,
  stays: (version, { patch }) => `${patch} is at ${version}, which is newer and stays: nothing is downgraded.`,
  uncovered: (text) =>
    `${list(text)} came to light only when the planned updates went in. Run the wave again, with a new plan.`,
  altered: (text) =>
    `${list(text)} changed on the host after the plan, and now lacks an update that the plan does not have. ` +
    'Run the wave again, with a new plan.',
  predates: (text) =>
    `${list(text)} was out before the plan, but the host did not need it then. Run the wave again, with a new plan.`,
  untested: (text) =>
    `The host could not be planned, so ${list(text)} went only as far as the plan has it for other hosts, which keep ` +
    'a later version back. Run the wave again, with a new plan.',
  outdated: (text) =>
    `The version of ${list(text)} that the plan lists as held is no longer the one on offer. ` +
    'Run the wave again, with a new plan.',

  'no-fix': (text) =>
    `The plan found no published fix for ${list(text)}. Once there is one, run the wave with a new plan.`,
  'needs-pro': (text) =>
    `The fix for ${list(text)} needs Ubuntu Pro. Attach the host, then run the wave again, with a new plan.`,
  'fix-not-offered': (text) =>
    `The plan found no version of ${list(text)} with the fix in the host's sources. Check those, its pins and its ` +
    'mirror, then run the wave again, with a new plan.',

  denied,
  'next-best': (text) =>
    `The planned version of ${list(text)} is excluded now, and an earlier update is still missing. Run the wave again, with a new plan.`,
  lapsed: (text) =>
    `The plan left out ${list(text)} for an exclusion, which no longer holds it back. Run the wave again, with a new plan.`,
  held: (text) => `Held on the host: ${list(text)}. Release the hold to have it installed.`,
  excluded: (text) => `Excluded or locked on the host: ${list(text)}. Lift that to have it installed.`,
  hidden: (text) => `Hidden on the host: ${list(text)}. Show it again to have it installed.`,
  priority: (text) =>
    `The host's repository priorities, pins or vendor rules keep back ${list(text)}. Change those, or name the version.`,
  phased: (text) => `The phased rollout of ${list(text)} has not reached this host. Wait, or name the version.`,
  kept: (text) =>
    `Kept back, since it needs a removal, or a package that is held, pinned or missing: ${list(text)}. Upgrade it by hand.`,
  declined: (text, { driver }) =>
    `The host's vendor rules or priorities, or a dependency, keep back ${list(text)}. Ask ${driver} there why.`,
  objection: (text, { driver }) => `${driver} says: ${text}`,

  'stays-gone': (text, { host }) =>
    `Cannot go back: no repository of ${host} offers ${list(text)}. Publish that version, then roll back again.`,
  'stays-changed': (text) => `Cannot go back: ${list(text)} changed again after the wave. Undo that change first.`,
  'stays-held': (text) => `Cannot go back: ${list(text)} is held on the host. Release the hold, then roll back again.`,
  'stays-excluded': (text) => `Cannot go back: ${list(text)} is excluded or locked. Lift that, then roll back again.`,
  'stays-required': (text) => `Cannot go back without a change to other packages: ${list(text)}. Downgrade it by hand.`,
  'stays-kernel': (text) =>
    `Cannot go back: a rollback removes no kernel, so ${list(text)} stays. Boot the earlier kernel, then remove this one.`,
  'stays-replacement': (text) =>
    `Cannot go back: ${list(text)} took the place of another package, and a rollback removes none. Swap them by hand.`,
  'stays-added': (text) => `The wave added ${list(text)} as a dependency, which stays installed.`,

  gone,
  withdrawn: (text) => `Windows Update no longer offers the planned ${text}. Plan again, or set onSuperseded: newer.`,
  stale,
  repository: (text) => `A repository was skipped: ${text} Repair or disable it.`,
  unanswered: (text, { driver }) => `${driver} could not say what is on offer: ${text}`,
  refused: (text, { driver }) => `${driver} refuses to install it: ${text} Nothing was changed for it.`,
  'no-room': (text, { host }) => noRoom(host, text),
  'not-fetched': (text, { driver, patch }) =>
    `${driver === 'windows' ? 'Windows Update' : driver} could not download ${patch}: ${text.replace(/\.?$/, '.')} ` +
    'Repair the repository or the route to it, then run the wave again.',
  'not-restarted': (text, subject) => `Its services were not restarted. ${explain(text, subject)}`,
  'not-installed': (text, { driver }) => `${driver} did not install it: ${text}`,
  script: (text, { driver }) =>
    `The install script of ${list(text)} failed. Remove the cause, ` +
    `${remediesFor(driver).failedScript}, then run the wave again.`,
  unread: () =>
    'The output of the install was too long, or the disk too full, to search it for failed scripts. So each of its ' +
    'packages counts as having one. Check them, then run `wavelock hosts clear` for the host.',
  broken: (text, { host, driver }) =>
    `${host} has half-installed packages (${list(text)}). To finish them, ${repair(driver)}, then run the wave again.`,
  busy: (text, { host }) => `${host} is still in use by ${text}. Let that finish, then run the wave again.`,
  rebooting: (text, { host }) =>
    `${host} has not had the reboot that ${text} asked for. Reboot it, or run \`wavelock hosts clear ${host}\`.`,
  'interrupted-killed': (_, subject) => interrupted('its job was killed', subject),
  'interrupted-power': (_, subject) => interrupted('the host went down during it twice', subject),
  repaired: () => 'An install was interrupted when the host went down, and was repaired by a second run.',

  'check-timeout': (_, { patch }) => `The check of ${patch} did not end in time, so its state is unknown.`,
  'command-failed': (text, { patch }) =>
    ({
      0: `The install command of ${patch} exited 0, but its check still fails. Correct one of them.`,
      timeout: `The install command of ${patch} was killed at its timeout. Check the host, or raise the timeout.`,
    })[text] ?? `The install command of ${patch} exited ${text}. Remove the cause, then run the wave again.`,
  'despite-exit': (text) =>
    `The check passes, although the install command ${text === 'timeout' ? 'timed out' : `exited ${text}`}.`,

  'update-failed': (text) => `Windows Update could not install ${text}. Look up that code, then run the wave again.`,
  'offered-again': (text) =>
    `${list(text)} reported success, but is offered again: it was rolled back, or had no effect. ` +
    'It is not installed a second time: read CBS.log on the host, then run `wavelock hosts clear` for it.',
  'still-pending': (text, { host }) =>
    `${list(text)} still waits for a reboot. Reboot ${host} by hand, then run the wave again.`,
  behind: (text, { patch }) =>
    `Windows Update does not offer ${patch}, but may once ${list(text)} is in. Install that, then run the wave again.`,
  unconfirmed: (text) =>
    `Windows Update reported success, but the search that confirms it failed: ${text} Run the wave again.`,
  unapproved: (_, { patch, host }) =>
    `The WSUS server of ${host} does not offer ${patch}, and does not say whether it applies. ` +
    'Approve it there, leave this host out, or use `security`.',
  'silent-wsus': (date, { host }) =>
    `The WSUS server of ${host} lists no security update for it${date && ` since ${date}`}, so nothing shows that it ` +
    'is up to date. Synchronise the server, and approve the updates for this host.',
  'silent-windows-update': (date, { host }) =>
    `Windows Update lists no security update for ${host}${date && ` since ${date}`}, so nothing shows that it is up ` +
    'to date. Check that its Windows is still supported, and that updates are not paused.',
  uncured: (text, { host }) =>
    `${host} still asks for a reboot (${list(text)}), although it was rebooted for that. It is not rebooted again.`,
};

const withoutSecrets = (text: string): string => redact(text, SECRETS_IN_HOST_OUTPUT);

/** `reason` is a code and the text that goes with it. */
export function explain(reason: string, subject: Subject): string {
  const [code = '', ...rest] = reason.trim().split(/ +/);
  const text = rest.join(' ');
  const words = WORDS[code]?.(text, subject) ?? reason;
  const disk = DISK_MAY_CAUSE.test(code) ? diskCause(text, subject) : undefined;
  return withoutSecrets(disk ? `${words} ${disk}` : words);
}
