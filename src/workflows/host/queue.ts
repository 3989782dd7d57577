// The requests that wait at one host, and what the host is doing.
import { setCurrentDetails, setHandler } from '@temporalio/workflow';
import { visitSignal, withdrawVisitSignal } from '../../patching/rules/messages.js';
import type { HostStatus, VisitRequest } from '../../patching/rules/visit.js';
import type { Wait } from '../../patching/rules/waits.js';
import { internal } from '../../platform/rules/descriptions.js';
import { literal } from '../../platform/rules/markdown.js';
import { isoTime } from '../../platform/rules/duration.js';
import { listen } from '../input-guards.js';

/** A repeat comes within minutes, and one that is forgotten is still turned away when its wave is asked. */
const REMEMBERED_IDS = 200;

/** The input of a run that continues another. */
export interface HostQueueState {
  host: string;
  queue: VisitRequest[];
  /** The IDs of the latest requests, and of those that their waves have taken back. */
  seen: string[];
  withdrawn: string[];
}

export class HostQueue {
  /** Counts requests, repeats too, so that a waiting visit can tell when another has come. */
  arrivals = 0;
  /** The IDs of open requests whose packages the host has, so that a visit which begins again does not ask again. */
  readonly downloaded = new Set<string>();
  /** The IDs of requests that have left the queue for a visit. */
  private readonly unanswered = new Set<string>();
  private doing: Pick<HostStatus, 'step' | 'since' | 'waves' | 'wait'> = {
    step: 'starting',
    since: isoTime(Date.now()),
    waves: [],
  };

  constructor(readonly state: HostQueueState) {
    listen(visitSignal, 'A wave asks for a visit.', { id: '', page: '', patches: [], terms: { wave: '' } }, (request) =>
      this.add(request),
    );
    setHandler(
      withdrawVisitSignal,
      (id) => {
        state.withdrawn = [...state.withdrawn, id].slice(-REMEMBERED_IDS);
      },
      internal('A wave takes back its request.'),
    );
  }

  get status(): Omit<HostStatus, 'begun' | 'drained' | 'slots'> {
    const { host, queue } = this.state;
    const requests = [...this.unanswered, ...queue.map(({ id }) => id)];
    return { host, ...this.doing, queued: queue.map(({ terms }) => terms.wave), requests };
  }

  get waiting(): readonly VisitRequest[] {
    return this.state.queue;
  }

  /**
   * A repeat is dropped only while the answer is still to come, because of this order of events:
   *
   * 1. A wave sends a request, and the server then rolls that workflow task back. The wave has forgotten the request.
   * 2. We answer, and the wave ignores an answer that it does not expect.
   * 3. The wave makes the request again, under the same ID, and would wait for ever if we dropped it.
   */
  add(request: VisitRequest): void {
    const { state } = this;
    if (request.host !== state.host) return;
    this.arrivals += 1;
    if (this.unanswered.has(request.id) || state.queue.some(({ id }) => id === request.id)) return;
    if (state.seen.includes(request.id)) {
      state.queue.push({ ...request, repeat: true });
    } else {
      state.seen = [...state.seen, request.id].slice(-REMEMBERED_IDS);
      state.queue.push(request);
    }
  }

  take(kind: VisitRequest['kind']): VisitRequest[] {
    const taken = this.state.queue.filter((request) => request.kind === kind);
    this.state.queue = this.state.queue.filter((request) => request.kind !== kind);
    for (const { id } of taken) this.unanswered.add(id);
    return taken;
  }

  /** For requests that were taken, and for which nothing has started. They keep their place at the head. */
  putBack(requests: readonly VisitRequest[]): void {
    this.state.queue.unshift(...requests);
  }

  /** Comes before the answers are sent, since a wave may ask again before we learn that they have arrived. */
  markAnswered(answers: readonly { id: string }[]): void {
    for (const { id } of answers) {
      this.unanswered.delete(id);
      this.downloaded.delete(id);
    }
  }

  isWithdrawn(request: VisitRequest): boolean {
    return this.state.withdrawn.includes(request.id);
  }

  /** For the `status` query and Temporal's UI. */
  show(step: HostStatus['step'], waves: string[], wait?: Wait): void {
    this.doing = { step, since: wait?.since ?? isoTime(Date.now()), waves, wait };
    setCurrentDetails(
      `${wait ? literal(wait.detail) : `Step: ${step}`}. For ${literal(waves.join(', '))}, since ${this.doing.since}.`,
    );
  }
}
