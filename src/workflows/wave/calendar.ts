// What windows and freezes keep back in the ring in hand. A window that closes is noticed by the first host that it
// turns away, so the calendar is read again by the clock only while something is closed.
import { hasWork, policyOf, type Rollout, type WaveHost } from '../../patching/rules/rollout.js';
import { type Wait, waitingHosts } from '../../patching/rules/waits.js';
import { append } from '../../platform/rules/lists.js';
import { local } from '../proxies.js';
import { ringSummary } from '../summaries.js';

/** How soon a waiting wave notices that a window or freeze was edited. */
const LATEST_READING_MS = 900_000;
const SOONEST_READING_MS = 500;

export class WaveCalendar {
  private closedHosts = new Map<string, Wait>();
  private readAgainAt = 0;

  constructor(private readonly state: Rollout) {}

  get nextReading(): number {
    return this.state.step === 'work' ? this.readAgainAt : Infinity;
  }

  markOutdated(): void {
    this.readAgainAt = 0;
  }

  async readIfDue(): Promise<void> {
    const { state } = this;
    if (Date.now() < this.nextReading) return;
    // Before the await, so that a message which outdates this reading is not overruled.
    this.readAgainAt = Infinity;
    // A local activity's input stays out of the history.
    const keys = state.hosts.map(({ key }) => key);
    const closures = await local.readCalendar.executeWithOptions(ringSummary(state.ring), [
      policyOf(state, state.ring),
      keys,
    ]);

    this.closedHosts = new Map();
    for (const { wait, ranges } of closures) {
      for (const key of ranges.flatMap(([from, to]) => keys.slice(from, to + 1))) this.closedHosts.set(key, wait);
    }
    for (const { until } of this.waits()) {
      const opensAt = until === undefined ? Infinity : Math.max(Date.parse(until), Date.now() + SOONEST_READING_MS);
      this.readAgainAt = Math.min(this.readAgainAt, opensAt, Date.now() + LATEST_READING_MS);
    }
  }

  /** The window or freeze that keeps this host back, if any does. */
  waitOf(host: WaveHost): Wait | undefined {
    return this.state.step === 'work' && host.ring === this.state.ring ? this.closedHosts.get(host.key) : undefined;
  }

  /** Each with the hosts that it keeps from their work. */
  waits(): Wait[] {
    if (this.closedHosts.size === 0) return [];
    const keptBack = new Map<Wait, string[]>();
    for (const host of this.state.hosts) {
      const wait = this.waitOf(host);
      if (wait && hasWork(host)) append(keptBack, wait, host.key);
    }
    return [...keptBack].map(([wait, keys]) => ({ ...wait, ...waitingHosts(keys) }));
  }
}
