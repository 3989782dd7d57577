// The queue of one host, and what it is doing.
import { setCurrentDetails, setHandler } from '@temporalio/workflow';
import { isoTime } from '../../model/duration.js';
import type { Wait } from '../../model/report.js';
import type { HostStatus, VisitRequest } from '../../model/visit.js';
import { listen } from '../by-hand.js';
import { statusQuery, visitSignal, withdrawSignal } from '../messages.js';

/** A repeat comes within minutes, and one that is forgotten is still turned away when its wave is asked. */
const REMEMBERED = 200;

export interface DeskState {
  host: string;
  queue: VisitRequest[];
  seen: string[];
  withdrawn: string[];
}

export class Desk {
  private doing: Omit<HostStatus, 'host' | 'queued'> = { step: 'starting', since: isoTime(Date.now()), waves: [] };

  constructor(readonly state: DeskState) {
    listen(visitSignal, { id: '', page: '', patches: [], terms: { wave: '' } }, (request) => this.add(request));
    setHandler(withdrawSignal, (id) => void (state.withdrawn = [...state.withdrawn, id].slice(-REMEMBERED)));
    setHandler(statusQuery, (): HostStatus => {
      return { host: state.host, ...this.doing, queued: state.queue.map(({ terms }) => terms.wave) };
    });
  }

  add(request: VisitRequest): void {
    if (request.host !== this.state.host || this.state.seen.includes(request.id)) return;
    this.state.seen = [...this.state.seen, request.id].slice(-REMEMBERED);
    this.state.queue.push(request);
  }

  take(kind: VisitRequest['kind']): VisitRequest[] {
    const taken = this.state.queue.filter((request) => request.kind === kind);
    this.state.queue = this.state.queue.filter((request) => request.kind !== kind);
    return taken;
  }

  isWithdrawn(request: VisitRequest): boolean {
    return this.state.withdrawn.includes(request.id);
  }

  show(step: HostStatus['step'], waves: string[], wait?: Wait): void {
    this.doing = { step, since: isoTime(Date.now()), waves, wait };
    setCurrentDetails(`${wait?.detail ?? `Step: ${step}`}. For ${waves.join(', ')}, since ${this.doing.since}.`);
  }
}
