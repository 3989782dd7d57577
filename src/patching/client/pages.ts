// Temporal is the only store, and a payload is small. So a large document is kept as pages: each is the input of a
// workflow that sleeps on the server, and is read from that workflow's first event.
import { createHash } from 'node:crypto';
import { type Client, WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import pLimit from 'p-limit';
import type { Author } from '../../hosts/rules/facts.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { makeId } from '../../platform/rules/ids.js';
import { dropOldest } from '../../platform/rules/lists.js';
import { decodeFirst, eventOf, unlessGone } from '../../platform/temporal/runs.js';
import { type LedgerPage, packPages, unpackPage } from '../rules/ledger-page.js';
import type { HostRecord, TargetRecord } from '../rules/ledger.js';
import type { PatchingWorkflows } from '../rules/messages.js';
import type { HostTargets } from '../rules/visit.js';

const CACHED_PAGES = 128;
const CALLS_AT_ONCE = 16;

export class Pages {
  /** Pages never change. The order of the map is that of last use. */
  private readonly cache = new Map<string, Promise<unknown>>();

  constructor(
    private readonly client: Client,
    private readonly taskQueue: string,
  ) {}

  /** An open page is safe from retention, so it stays open while its wave runs. Writing twice makes one page. */
  async write(owner: Author, content: unknown): Promise<string> {
    const hash = createHash('sha256').update(owner.chain).update(JSON.stringify(content)).digest('hex');
    const workflowId = makeId('page', owner.wave, hash.slice(0, 24));
    try {
      await this.client.workflow.start<PatchingWorkflows['page']>('page', {
        workflowId,
        taskQueue: this.taskQueue,
        args: [{ owner: { wave: owner.wave, chain: owner.chain }, content }],
        startDelay: '7d',
        staticSummary: `Stored records of ${owner.wave}`,
      });
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
    return workflowId;
  }

  /** Gives each page's ID and how many of the records it took. */
  async writeRecords(owner: Author, records: readonly HostRecord[]): Promise<{ id: string; count: number }[]> {
    const written = [];
    for (const page of packPages(records))
      written.push({ id: await this.write(owner, page), count: page.records.length });
    return written;
  }

  read<T>(id: string): Promise<T> {
    const reading = this.cache.get(id) ?? this.fetch(id);
    this.cache.delete(id);
    this.cache.set(id, reading);
    dropOldest(this.cache, CACHED_PAGES);
    return reading as Promise<T>;
  }

  async records(ids: readonly string[]): Promise<HostRecord[]> {
    const pages = await pLimit(CALLS_AT_ONCE).map(ids, (id) => this.read<LedgerPage>(id));
    return pages.flatMap(unpackPage);
  }

  /** The plan's records of all targets of one host. */
  async plannedOn({ host, page: id }: Omit<HostTargets, 'patches'>): Promise<TargetRecord[]> {
    const page = await this.read<LedgerPage>(id);
    const [record] = unpackPage({ ...page, records: page.records.filter((it) => it.host === host) });
    return record?.targets ?? [];
  }

  /** The plan's records of some targets of one host. */
  async planned(targets: HostTargets): Promise<TargetRecord[]> {
    return (await this.plannedOn(targets)).filter(({ patch }) => targets.patches.includes(patch));
  }

  /** Closed pages can be read for as long as the namespace retains them. */
  async close(ids: readonly string[]): Promise<void> {
    await pLimit(CALLS_AT_ONCE).map(ids, (id) =>
      unlessGone(this.client.workflow.getHandle(id).terminate('Complete; kept until retention ends')),
    );
  }

  private async fetch(workflowId: string): Promise<unknown> {
    try {
      const event = await eventOf(this.client, 'first', { workflowId });
      const input = decodeFirst<{ content: unknown }>(event?.workflowExecutionStartedEventAttributes?.input);
      if (input) return input.content;
      throw new WavelockError('NotFound', `The record ${workflowId} is gone; it is past the namespace's retention.`);
    } catch (error) {
      this.cache.delete(workflowId);
      throw error;
    }
  }
}
