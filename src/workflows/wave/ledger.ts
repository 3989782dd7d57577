// Moves records from the wave's state to pages, so that its `status` and its next run's input stay small.
import type { HostRecord } from '../../patching/rules/ledger.js';
import { isLarge } from '../../patching/rules/outline.js';
import type { Rollout } from '../../patching/rules/rollout.js';
import { local, optionalBatch } from '../proxies.js';
import { localIfFew, writesBrief } from '../released.js';

const FULL_PAGE_BYTES = 120_000;
/** Every pass of the main loop measures the records again. */
const sizes = new WeakMap<HostRecord, number>();

function sizeOf(record: HostRecord): number {
  if (!sizes.has(record)) sizes.set(record, JSON.stringify(record).length);
  return sizes.get(record) as number;
}

function firstPageOf(records: readonly HostRecord[]): { records: HostRecord[]; isFull: boolean } {
  let bytes = 0;
  for (const [place, record] of records.entries()) {
    bytes += sizeOf(record);
    if (bytes > FULL_PAGE_BYTES) return { records: records.slice(0, place + 1), isFull: true };
  }
  return { records: [...records], isFull: false };
}

export async function writeLedger(state: Rollout, what: 'full-pages' | 'everything'): Promise<void> {
  while (state.recent.length > 0) {
    const { records, isFull } = firstPageOf(state.recent);
    if (!isFull && what === 'full-pages') return;
    state.pages.push(...(await local.writeLedger({ wave: state.rules.name, chain: state.chain }, records)));
    // Only now, so that a query always finds them in one place or the other. More may have come in meanwhile.
    state.recent.splice(0, records.length);
  }
}

export const needsBrief = (state: Rollout): boolean => isLarge(state) && writesBrief();

/** Clients read the whole ledger if there is no brief, so a failure here is none of the wave's. */
export async function writeBrief(state: Rollout): Promise<void> {
  const { rules, chain, planPages, pages, recent } = state;
  const writing = optionalBatch.writeBrief({ wave: rules.name, chain }, [...planPages, ...pages], recent);
  state.briefPages = await writing.catch(() => undefined);
}

export function closePages(ids: string[]): Promise<void> {
  return localIfFew(ids.length).closePages(ids);
}
