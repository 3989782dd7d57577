// The hosts and patches of one run of a wave, before any host is probed.
import type { Client } from '@temporalio/client';
import type { Reloading } from '../../platform/files/reloading.js';
import { chunksOf } from '../../platform/rules/lists.js';
import type { Pages } from '../client/pages.js';
import type { HostRecord } from '../rules/ledger.js';
import type { Prepared } from '../rules/plan.js';
import type { OpenHost, Site } from '../site.js';
import type { RollbackInput } from './rollback-schema.js';
import type { WaveInput } from './wave-schema.js';

export interface Selection extends Omit<Prepared, 'inputPage' | 'seedPages' | 'searchable'> {
  /** Without `plan` or `retry`. */
  input: WaveInput | RollbackInput;
  hosts: HostRecord[];
}

export interface SelectionNeeds {
  client: Client;
  taskQueue: string;
  pages: Pages;
  site: Reloading<Site>;
  openHost: OpenHost;
}

export const ORIGIN = { label: 'The wave', type: 'InvalidInput' } as const;

/** A batch is what a crashed worker has to probe again. */
const HOSTS_PER_BATCH = 100;

/** A selection can outgrow a payload, so the workflow gets the IDs of its pages. */
export async function storeSelection(
  pages: Pages,
  chain: string,
  selection: Selection,
): Promise<Omit<Prepared, 'searchable'>> {
  const { input, hosts, ...rest } = selection;
  const owner = { wave: rest.rules.name, chain };
  const seedPages: string[] = [];
  for (const batch of chunksOf(hosts, HOSTS_PER_BATCH)) {
    const written = await pages.writeRecords(owner, batch);
    seedPages.push(...written.map(({ id }) => id));
  }
  return { ...rest, seedPages, inputPage: await pages.write(owner, input) };
}
