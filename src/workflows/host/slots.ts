// A host's side of `maxDown`: it takes a slot of each of its limits before it goes out of service.
import { condition, setHandler, uuid4, workflowInfo } from '@temporalio/workflow';
import type { SlotAnswer, SlotRelease } from '../../patching/rules/limit.js';
import { askAgainSignal, releaseSignal, slotSignal, visitWaitsSignal } from '../../patching/rules/messages.js';
import { otherSiteText } from '../../patching/rules/other-site.js';
import type { HostStatus, VisitRequest } from '../../patching/rules/visit.js';
import { limitWait, type Wait } from '../../patching/rules/waits.js';
import { internal } from '../../platform/rules/descriptions.js';
import { isoTime } from '../../platform/rules/duration.js';
import { limitId, waveId } from '../../platform/rules/ids.js';
import { listen } from '../input-guards.js';
import { local } from '../proxies.js';
import { tell } from '../tell.js';
import type { Visit } from './visit.js';

/** After this the host steps out of line and is admitted again, which drops waves that have died meanwhile. */
const PATIENCE_MS = 600_000;

/** One request to a limit, with the limit's last answer. */
interface Ticket {
  limit: string;
  answer?: SlotAnswer;
  /** The limit no longer knows it, so no further answer will come. */
  isLost?: true;
}

/** Tells every wave that has to wait why, also one that asks later or again. Any of them may withdraw, which ends it. */
async function standInLine(visit: Visit, ticket: Ticket, wait: Wait): Promise<void> {
  const { queue, waves } = visit;
  const requests = (): VisitRequest[] => [...visit.requests, ...queue.waiting];
  const tellWaves = (wait: Wait | undefined): Promise<unknown> =>
    Promise.all(
      requests().map(({ id, host, terms }) => tell(waveId(terms.wave), visitWaitsSignal, { id, host, wait })),
    );
  const isOver = (): boolean =>
    ticket.answer?.granted === true ||
    ticket.isLost === true ||
    requests().some((request) => queue.isWithdrawn(request));

  queue.show('waiting', waves, wait);
  const until = Date.now() + PATIENCE_MS;
  do {
    const arrivalsTold = queue.arrivals;
    await tellWaves(wait);
    await condition(() => isOver() || queue.arrivals !== arrivalsTold, Math.max(until - Date.now(), 1));
  } while (!isOver() && Date.now() < until);
  queue.show('starting', waves);
  await tellWaves(undefined);
}

export class Slots {
  /** The requests of the visit under way, by their IDs. */
  private readonly tickets = new Map<string, Ticket>();
  /** By request, since when it has stood in line. That goes on when the host steps out to be admitted again. */
  private inLineSince = new Map<string, string>();

  constructor(private readonly host: string) {
    listen(slotSignal, 'A limit answers.', { limit: '', ticket: '' }, async (answer) => {
      const ticket = this.tickets.get(answer.ticket);
      if (ticket) ticket.answer = answer;
      // A late repeat of a request that we have given up must not hold a slot.
      else await tell(limitId(answer.limit), releaseSignal, { host, ticket: answer.ticket, unsure: true });
    });
    setHandler(
      askAgainSignal,
      (id) => {
        const ticket = this.tickets.get(id);
        if (ticket) ticket.isLost = true;
      },
      internal('A limit has lost a request.'),
    );
  }

  get status(): HostStatus['slots'] {
    return [...this.tickets].map(([ticket, { limit, answer }]) => ({
      limit,
      ticket,
      granted: answer?.granted === true,
    }));
  }

  /** Gives up if a wave withdraws, or the wait grows long. */
  async acquire(visit: Visit): Promise<'granted' | 'gave-up' | 'refused'> {
    const { runId } = workflowInfo();
    const since = visit.requests.map(({ id }) => this.inLineSince.get(id) ?? isoTime(Date.now())).sort()[0] as string;
    this.inLineSince = new Map(visit.requests.map(({ id }) => [id, since]));
    const isWithdrawn = (): boolean => visit.requests.some((request) => visit.queue.isWithdrawn(request));
    // One at a time, and in the same order on every host, so that no two hosts wait for each other.
    for (const { name: limit, maxDown } of visit.safeguards.limits) {
      const id = uuid4();
      const ticket: Ticket = { limit };
      this.tickets.set(id, ticket);
      await local.requestSlot(limit, { host: this.host, runId, ticket: id, maxDown, waves: visit.waves });
      visit.queue.show('waiting', visit.waves, {
        kind: 'limit',
        limit,
        since,
        detail: `It has asked the limit ${limit}`,
      });
      const hasHeard = (): boolean => ticket.answer !== undefined || ticket.isLost === true || isWithdrawn();
      if (!(await condition(hasHeard, PATIENCE_MS))) return 'gave-up';
      if (ticket.answer?.otherSite !== undefined) {
        this.tickets.delete(id);
        visit.fail('failed', otherSiteText(`The limit ${limit}`, ticket.answer.otherSite));
        return 'refused';
      }
      if (ticket.answer?.granted === false) {
        await standInLine(visit, ticket, { ...limitWait(limit, ticket.answer.holders), since });
      }
      if (!ticket.answer?.granted) return 'gave-up';
    }
    visit.queue.show('starting', visit.waves);
    return 'granted';
  }

  /** The host is back and healthy. */
  free({ start }: Visit): Promise<void> {
    // After a reset that may be old news, since a later visit may have taken the host down again.
    const unsure = (start && start.runId !== workflowInfo().runId) || undefined;
    return this.release((ticket) => ({ host: this.host, ticket, isBack: true, unsure }));
  }

  /** Nothing was started. A slot that the host had before this visit stays its own. */
  giveBack(): Promise<void> {
    return this.release((ticket) => ({ host: this.host, ticket }));
  }

  /** The host is not fit, so it goes on counting as down. */
  keep(): void {
    this.tickets.clear();
  }

  private async release(messageFor: (id: string) => SlotRelease): Promise<void> {
    const tickets = [...this.tickets];
    this.tickets.clear();
    await Promise.all(tickets.map(([id, { limit }]) => tell(limitId(limit), releaseSignal, messageFor(id))));
  }
}
