// `page/<wave>/<hash>`: one page of a wave's ledger, which is stored as this workflow's input.
//
// It stays open so that retention cannot take it, and its wave closes it at its end. The code here runs only after a
// week, and closes the page of a wave that has died.
import { sleep } from '@temporalio/workflow';
import type { Author } from '../hosts/rules/facts.js';
import { requireInput } from './input-guards.js';
import { local } from './proxies.js';

const WEEK_MS = 7 * 86_400_000;

export async function isRunning(wave: Author): Promise<boolean> {
  // With a lease of nothing, a claim would expire at the moment that the wave ends.
  const [holder] = await local.readLeases([{ ...wave, startedAt: 0, lease: 0 }]);
  return holder?.expiresAt === undefined || holder.expiresAt > Date.now();
}

export async function page(input: { owner: Author; content: unknown }): Promise<void> {
  requireInput('page', input, { owner: { wave: '', chain: '' } });
  while (await isRunning(input.owner)) await sleep(WEEK_MS);
}
