// What hosts, other waves and clients say to a wave, and ask of it. A handler changes the state and wakes the main
// loop, which does the rest. None awaits anything, so none can interleave with another.
import { ApplicationFailure, setHandler } from '@temporalio/workflow';
import {
  awaitsQuery,
  followSignal,
  frozenPlanQuery,
  inviteHostsUpdate,
  type InviteRefusal,
  inviteUpdate,
  letThroughSignal,
  outlineQuery,
  progressQuery,
  recheckSignal,
  unfinishedQuery,
  visitedSignal,
  visitWaitsSignal,
  wantsQuery,
  waveStatusQuery,
  whyQuery,
} from '../../patching/rules/messages.js';
import { noteKeptBack, noteLetThrough, unfinishedAmong } from '../../patching/rules/clusters.js';
import { isAboutToWork } from '../../patching/rules/invitations.js';
import { isLarge, outlineOf } from '../../patching/rules/outline.js';
import { book, mayStart } from '../../patching/rules/pacing.js';
import {
  advanceHost,
  hasTarget,
  hasWork,
  type OpenRequest,
  placeOfWave,
  type WaveHost,
} from '../../patching/rules/rollout.js';
import { progressOf, snapshotOf } from '../../patching/rules/snapshot.js';
import {
  CALENDAR_CLOSED,
  type InvitationReply,
  type VisitAnswer,
  type VisitRequest,
} from '../../patching/rules/visit.js';
import { hostWaits } from '../../patching/rules/waits.js';
import { internal } from '../../platform/rules/descriptions.js';
import { listen } from '../input-guards.js';
import type { WaveRun } from './run.js';

function mayStartNow(run: WaveRun, host: WaveHost): boolean {
  return run.pendingSkips.length === 0 && mayStart(run.state, host, Date.now());
}

function refuse(type: InviteRefusal, message: string): never {
  throw ApplicationFailure.nonRetryable(message, type);
}

/** The pool's size does not keep an invited host back: the host is out of service for another wave anyway. */
function replyTo(run: WaveRun, key: string): 'Accepted' | InviteRefusal {
  const { state } = run;
  const host = run.host(key);
  if (isAboutToWork(state, host, Date.now())) return 'Undecided';
  if (!host || state.step !== 'work' || host.ring !== state.ring) return 'Declined';
  if (host.keptBack?.after && unfinishedAmong(state, host.keptBack.after).length > 0) return 'Declined';
  if (run.claimsBeingRead.has(key) || run.pendingSkips.length > 0) return 'Undecided';
  return hasTarget(host, 'owned') && !run.calendar.waitOf(host) && mayStartNow(run, host) ? 'Accepted' : 'Declined';
}

function requireInvitable(run: WaveRun, key: string): WaveHost {
  const reply = replyTo(run, key);
  if (reply === 'Undecided') refuse(reply, 'Ask again.');
  if (reply === 'Declined') refuse(reply, 'It has nothing that may start on this host now.');
  return run.host(key) as WaveHost;
}

function acceptInvitation(run: WaveRun, key: string): VisitRequest {
  const host = requireInvitable(run, key);
  const request = run.state.openRequests.get(key)?.request ?? book(run.state, { host }, Date.now());
  // The main loop sends it as well, in case our answer is lost. The host drops the repeat.
  run.clock.ring();
  return request;
}

/** Beyond this, the other hosts are asked to come again. */
const REPLY_BYTES = 200_000;

function acceptInvitations(run: WaveRun, keys: readonly string[]): InvitationReply {
  const reply: InvitationReply = { requests: [], undecided: [] };
  let bytes = 0;
  for (const key of keys) {
    const answer = replyTo(run, key);
    if (answer === 'Declined') continue;
    if (answer === 'Undecided' || bytes > REPLY_BYTES) {
      reply.undecided.push(key);
    } else {
      reply.requests.push(acceptInvitation(run, key));
      bytes += JSON.stringify(reply.requests.at(-1)).length;
    }
  }
  return reply;
}

function requireAnyInvitable(run: WaveRun, keys: readonly string[]): void {
  const answers = keys.map((key) => replyTo(run, key));
  if (answers.includes('Accepted')) return;
  const undecided = keys.filter((_, place) => answers[place] === 'Undecided');
  const reply: InvitationReply = { requests: [], undecided, selection: run.selection };
  throw ApplicationFailure.nonRetryable('It has nothing that may start on these hosts now.', 'Declined', reply);
}

/** A message about any other request is late, or is for an earlier run of this wave's name. */
function openRequestOf({ state }: WaveRun, host: string, id: string): OpenRequest | undefined {
  const open = state.openRequests.get(host);
  return open?.request.id === id ? open : undefined;
}

/** How long the wave leaves its hosts alone after one has found the calendar closed, or an approval missing. */
const AFTER_CLOSED_CALENDAR_MS = 1000;

function takeAnswer(run: WaveRun, { id, news: update }: VisitAnswer): void {
  const host = run.host(update.record.host);
  if (!host || !openRequestOf(run, host.key, id)) return;
  run.apply(host, 'visited', update);
  if (update.keptBack) noteKeptBack(run.state, host, update.keptBack, Date.now());
  else noteLetThrough(run.state, host, Date.now());
  run.noteForFollowers(host);
  if (update[CALENDAR_CLOSED]) {
    run.calendar.markOutdated();
    run.noRequestsBefore = Date.now() + AFTER_CLOSED_CALENDAR_MS;
  }
  if (update.unapproved) {
    run.areGuardsOutdated = true;
    run.noRequestsBefore = Date.now() + AFTER_CLOSED_CALENDAR_MS;
  }
  run.clock.ring();
}

function handleHosts(run: WaveRun): void {
  setHandler(
    awaitsQuery,
    (host, id) => openRequestOf(run, host, id) !== undefined,
    internal('A host asks whether its answer is still awaited.'),
  );
  setHandler(
    wantsQuery,
    (requests) =>
      requests.map(({ host: key, id }) => {
        const host = run.host(key);
        return host !== undefined && openRequestOf(run, key, id) !== undefined && mayStartNow(run, host);
      }),
    internal('Hosts ask whether their visits are still wanted.'),
  );
  // A refusal in the validator leaves nothing in the history, and most invitations are refused.
  setHandler(inviteHostsUpdate, (keys) => acceptInvitations(run, keys), {
    ...internal('Hosts offer to share their reboots.'),
    validator: (keys: string[]) => requireAnyInvitable(run, keys),
  });
  setHandler(inviteUpdate, (key) => acceptInvitation(run, key), {
    ...internal('A host offers to share its reboot.'),
    validator: (key: string) => {
      requireInvitable(run, key);
    },
  });
  listen(visitWaitsSignal, 'A host waits for a limit.', { host: '', id: '' }, ({ host, id, wait }) => {
    const open = openRequestOf(run, host, id);
    if (open) open.wait = wait;
    run.clock.ring();
  });
  setHandler(
    unfinishedQuery,
    (keys) => unfinishedAmong(run.state, keys),
    internal('A host that goes last asks about the others.'),
  );
  listen(letThroughSignal, 'A host is no longer kept back.', { host: '', id: '' }, ({ host, id }) => {
    if (openRequestOf(run, host, id)) noteLetThrough(run.state, run.host(host) as WaveHost, Date.now());
    run.clock.ring();
  });
  listen<VisitAnswer>(
    visitedSignal,
    'A host reports its visit.',
    { id: '', news: { record: { host: '' } } },
    (answer) => takeAnswer(run, answer),
  );
}

function handleOtherWaves(run: WaveRun): void {
  const { state } = run;
  const ourHosts = (keys: readonly string[]): WaveHost[] => keys.flatMap((key) => run.host(key) ?? []);
  listen(
    followSignal,
    'Another wave waits for our claims.',
    { chain: '', follower: { wave: '' }, hosts: [] },
    ({ chain, follower, hosts }) => {
      // It is meant for an earlier run of this wave's name.
      if (chain !== state.chain) return;
      const place = placeOfWave(state.followers, follower);
      for (const host of ourHosts(hosts)) {
        if (!host.followedBy.includes(place)) host.followedBy.push(place);
      }
    },
  );
  listen(recheckSignal, 'Claims of another wave have changed.', [], (hosts) => {
    for (const host of ourHosts(hosts)) advanceHost(host, { kind: 'claims-changed' });
    run.clock.ring();
  });
}

export const STATUS = { description: 'The progress, with the first 100 hosts and targets.' };

function handleClients(run: WaveRun): void {
  const { state, calendar } = run;
  setHandler(waveStatusQuery, () => snapshotOf(state, calendar.waits()), STATUS);
  setHandler(progressQuery, () => progressOf(state, calendar.waits()), {
    description: 'The totals, what it waits for, and the hosts in hand.',
  });
  setHandler(
    outlineQuery,
    () => {
      const needsOutline = isLarge(state) && state.finishedAt === undefined;
      return needsOutline ? outlineOf(state, progressOf(state, calendar.waits())) : snapshotOf(state, calendar.waits());
    },
    internal('The status of a large wave, in a packed form.'),
  );
  setHandler(
    frozenPlanQuery,
    () => ({ chain: state.chain, rules: state.rules, inputPage: state.inputPage, planPages: state.planPages }),
    internal('Where "wavelock wave review" finds the frozen plan.'),
  );
  setHandler(
    whyQuery,
    (key) => {
      const host = run.host(key);
      return host && hasWork(host) && state.step !== 'done' ? hostWaits(state, host, calendar.waitOf(host)) : null;
    },
    { description: 'What keeps one host waiting. Give its name in quotes, such as "web1".' },
  );
}

export function handleMessages(run: WaveRun): void {
  handleClients(run);
  handleHosts(run);
  handleOtherWaves(run);
}
