// A wave watches the hosts that it has long had in hand: it shows what they do, announces a stall, asks again where a
// workflow has lost its request, and on an abort leaves behind those that may never answer.
import { log } from '@temporalio/workflow';
import {
  type ActiveHost,
  activeOf,
  leftBehindUpdate,
  noteSighting,
  type Sighting,
  stallText,
  stallTime,
} from '../../patching/rules/active.js';
import type { OpenRequest, WaveHost } from '../../patching/rules/rollout.js';
import { emptyUpdate } from '../../patching/rules/visit.js';
import { describeWait, type Wait } from '../../patching/rules/waits.js';
import { formatDuration, isoTime } from '../../platform/rules/duration.js';
import { messageOf } from '../../platform/rules/errors.js';
import { remote } from '../proxies.js';
import { watchesHosts } from '../released.js';
import { announceWave } from './notices.js';
import type { WaveRun } from './run.js';

/** Most visits are over by the first look, and so cost none. */
const FIRST_LOOK_MS = 30_000;
const LATER_LOOKS_MS = 60_000;
/** A person waits for a wave that they have just stopped. */
const SOONEST_LOOK_MS = 3000;

/** Unless it says until when, such a wait can go on for ever with nobody having been told. */
const ENDLESS_KINDS: readonly Wait['kind'][] = ['claim', 'window', 'minUp', 'last'];

/** A wave's requests to different hosts can have the same ID. */
const nameOf = ({ request }: OpenRequest): string => `${request.host} ${request.id}`;

export class HostWatch {
  private lookedAt = 0;
  private isLooking = false;
  private sightings: Sighting[] = [];
  /** The IDs of requests that were withdrawn before the last look began. Only for those does it show a final state. */
  private withdrawnBeforeLook = new Set<string>();
  private stoppedAt?: number;
  private announcedStandstill?: number;

  constructor(private readonly run: WaveRun) {}

  /** Acts on what the last look found. */
  async catchUp(): Promise<void> {
    const { state } = this.run;
    const stalled: ActiveHost[] = [];
    for (const sighting of this.sightings.splice(0)) {
      const open = state.openRequests.get(sighting.host);
      if (open?.request.id !== sighting.id) continue;
      if (sighting.lost) this.askAgain(open, sighting);
      else if (noteSighting(state, open, sighting, Date.now())) stalled.push(sighting);
      if (!sighting.lost && this.isSettled(open)) this.stopWaiting(open, sighting);
    }
    if (stalled.length > 0) {
      await announceWave(
        state,
        'stalled',
        stallText(state, stalled),
        stalled.map(({ host }) => host),
      );
    }
  }

  /** For a wave with no host in hand, which waits for something that has no end of its own. Gives the time to ask again. */
  async announceStandstill(waits: readonly Wait[]): Promise<number> {
    const { state, movedAt } = this.run;
    const endless = waits.filter(({ kind, until }) => until === undefined && ENDLESS_KINDS.includes(kind));
    // An approval has a notice of its own, and may be for a later ring.
    const others = waits.filter(({ kind }) => kind !== 'approval');
    const isStandstill = state.step === 'work' && state.openRequests.size === 0 && endless.length === others.length;
    if (!isStandstill || endless.length === 0 || this.announcedStandstill === movedAt || !watchesHosts())
      return Infinity;
    const dueAt = Math.max(movedAt, ...endless.map(({ since = '' }) => Date.parse(since))) + stallTime(state.rules);
    if (Date.now() < dueAt) return dueAt;
    this.announcedStandstill = movedAt;
    const what = `has stalled for over ${formatDuration(stallTime(state.rules))}. ${endless.map(describeWait).join('. ')}`;
    await announceWave(
      state,
      'stalled',
      what,
      endless.flatMap(({ names = [] }) => names),
    );
    return Infinity;
  }

  /** It has announced one, and nothing has moved since. */
  get isAtStandstill(): boolean {
    const { state, movedAt } = this.run;
    return this.announcedStandstill === movedAt && state.step === 'work' && state.openRequests.size === 0;
  }

  /** Starts a look if one is due. It runs beside the main loop, which it wakes. Gives the time of the next. */
  lookIfDue(): number {
    const { state, clock } = this.run;
    if (state.openRequests.size === 0 || this.isLooking || !watchesHosts()) return Infinity;
    const { firstAfter, every } = this.pace();
    const sentAt = ({ request }: OpenRequest): number => request.sentAt;
    const dueAt = Math.max(
      Math.min(...[...state.openRequests.values()].map(sentAt)) + firstAfter,
      this.lookedAt + every,
      (this.stoppedAt ?? 0) + SOONEST_LOOK_MS,
    );
    if (Date.now() < dueAt) return dueAt;

    const requests = activeOf(state).flatMap((active) => {
      const open = state.openRequests.get(active.host) as OpenRequest;
      return Date.now() >= sentAt(open) + firstAfter ? { ...active, id: open.request.id, drained: open.drained } : [];
    });
    const withdrawn = [...state.openRequests.values()].filter((open) => open.withdrawn);
    this.withdrawnBeforeLook = new Set(withdrawn.map((open) => nameOf(open)));
    this.isLooking = true;
    void remote
      .sightHosts({ wave: state.rules.name, stallMs: stallTime(state.rules) }, requests)
      .then(
        (sightings) => (this.sightings = sightings),
        (error: unknown) => log.warn('The hosts in hand could not be looked at', { error: messageOf(error) }),
      )
      .then(() => {
        this.isLooking = false;
        this.lookedAt = Date.now();
        clock.ring();
      });
    return Infinity;
  }

  private pace(): { firstAfter: number; every: number } {
    const { rules, stop, openRequests } = this.run.state;
    const usual = Math.min(LATER_LOOKS_MS, Math.max(stallTime(rules), SOONEST_LOOK_MS));
    if (!stop) return { firstAfter: Math.min(FIRST_LOOK_MS, usual), every: usual };
    this.stoppedAt ??= Date.now();
    const isOwed = [...openRequests.values()].some((open) => !this.isSettled(open) || this.mayLeave(open));
    return { firstAfter: 0, every: isOwed ? SOONEST_LOOK_MS : usual };
  }

  private isSettled(open: OpenRequest): boolean {
    return this.run.state.stop !== undefined && open.withdrawn === true && this.withdrawnBeforeLook.has(nameOf(open));
  }

  private mayLeave({ seen }: OpenRequest): boolean {
    const { stop } = this.run.state;
    return stop?.aborted === true && (stop.atOnce === true || seen?.stalled === true);
  }

  /** A visit that has not begun answers the withdrawal by itself. */
  private stopWaiting(open: OpenRequest, { step, notBegun }: Sighting): void {
    // The host would turn it away once the visit ahead of it has ended, however long that takes.
    if (step === 'queued') this.drop(open);
    else if (!notBegun && this.mayLeave(open)) leaveBehind(this.run, open);
  }

  private askAgain(open: OpenRequest, { host, cutShort, drained }: Sighting): void {
    if (cutShort) (this.run.host(host) as WaveHost).cutShort = drained ? 'drained' : 'in-service';
    // The workflow that starts for it knows of no withdrawal and no line.
    Object.assign(open, { sentAt: 0, withdrawn: false, wait: undefined, seen: undefined });
  }

  private drop({ request }: OpenRequest): void {
    this.run.apply(this.run.host(request.host) as WaveHost, 'visited', emptyUpdate(request.host, isoTime(Date.now())));
  }
}

export function leaveBehind(run: WaveRun, open: OpenRequest): void {
  const host = run.host(open.request.host) as WaveHost;
  run.apply(host, 'visited', leftBehindUpdate(run.state, host, open, Date.now()));
  run.clock.ring();
}
