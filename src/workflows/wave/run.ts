// One run of a wave. `state` is handed on when it continues as new, and the rest is worked out again.
import { metricMeter, setCurrentDetails } from '@temporalio/workflow';
import type { Steering } from '../../patching/rules/decisions.js';
import { waveDetails } from '../../patching/rules/details.js';
import type { HostRecord } from '../../patching/rules/ledger.js';
import { isBad } from '../../patching/rules/outcomes.js';
import { applyUpdate, needsLook, type Rollout, type WaveHost } from '../../patching/rules/rollout.js';
import type { HostUpdate } from '../../patching/rules/visit.js';
import { type Wait, waitsOf } from '../../patching/rules/waits.js';
import { cached } from '../../platform/rules/lists.js';
import { AlarmClock } from './alarm-clock.js';
import { WaveCalendar } from './calendar.js';
import { Signatures } from './signatures.js';

/** More than the details have room for. */
const FAULTS_KEPT = 100;

export class WaveRun {
  readonly clock = new AlarmClock();
  readonly calendar: WaveCalendar;
  readonly signatures: Signatures;
  /** The config's `approvals` must be read again for its hosts. */
  areGuardsOutdated = false;
  guardsReadAt = 0;
  /** No host is asked before this, so that one which disagrees with us about the calendar is not asked in a loop. */
  noRequestsBefore = 0;
  /** Hosts whose claims an activity is at work on. */
  readonly claimsBeingRead = new Set<string>();
  /** By the follower's place in `state.followers`, the hosts that it has yet to hear of. */
  readonly untoldFollowers = new Map<number, Set<string>>();
  /** Skips that the main loop has yet to look up. No host starts meanwhile, since it could be the one that is meant. */
  readonly pendingSkips: Steering[] = [];

  /** While it probes: the pages with the hosts that it has selected. */
  selection?: string[];
  /** When a target last got its outcome, or this run began. */
  movedAt = Date.now();
  private readonly faults = new Map<string, string>();
  private hostsByKey = new Map<string, WaveHost>();
  private readonly countedSteals = new Set<string>();

  constructor(readonly state: Rollout) {
    this.calendar = new WaveCalendar(state);
    this.signatures = new Signatures(state);
  }

  host(key: string): WaveHost | undefined {
    // The hosts come with the plan, all at once.
    if (this.hostsByKey.size !== this.state.hosts.length) {
      this.hostsByKey = new Map(this.state.hosts.map((host) => [host.key, host]));
    }
    return this.hostsByKey.get(key);
  }

  apply(host: WaveHost, kind: 'updated' | 'visited', update: HostUpdate): void {
    applyUpdate(this.state, host, kind, update);
    this.count(update.record);
    this.noteFault(host, update.record);
    if (update.record.targets.some(({ outcome }) => outcome !== 'pending')) this.movedAt = Date.now();
  }

  /** Our claims on the host have changed, so those who follow us there should look again. They then subscribe anew. */
  noteForFollowers(host: WaveHost): void {
    for (const follower of host.followedBy.splice(0)) {
      cached(this.untoldFollowers, follower, () => new Set<string>()).add(host.key);
    }
  }

  /** Brings what Temporal's UI shows up to date. That adds nothing to the history. */
  show(waits: readonly Wait[] = waitsOf(this.state, [])): void {
    setCurrentDetails(waveDetails(this.state, waits, this.faults));
  }

  private noteFault(host: WaveHost, { targets, detail }: HostRecord): void {
    if (this.faults.size >= FAULTS_KEPT || !needsLook(host)) return;
    const fault = targets.find(({ outcome }) => isBad(outcome))?.detail ?? detail;
    if (fault !== undefined) this.faults.set(host.key, fault);
  }

  private count({ targets, steals = [] }: HostRecord): void {
    for (const { outcome } of targets) {
      if (outcome === 'installed') metricMeter.createCounter('wavelock_installs_total').add(1);
      if (outcome === 'failed' || outcome === 'unreachable') {
        metricMeter.createCounter('wavelock_failures_total').add(1, { outcome });
      }
    }
    // Every look at a claim tells again how it was got.
    for (const steal of steals.map((it) => JSON.stringify(it))) {
      if (!this.countedSteals.has(steal)) metricMeter.createCounter('wavelock_steals_total').add(1);
      this.countedSteals.add(steal);
    }
  }
}
