// A visit that outlasts its wave is in no ledger, but it changes its host all the same. Its claims say how.
import type { Client } from '@temporalio/client';
import { isoTime } from '../../platform/rules/duration.js';
import { claimId, hostId } from '../../platform/rules/ids.js';
import { describeRun, isRunning, quoted } from '../../platform/temporal/runs.js';
import { closingOf, findClaim, type FoundClaim } from '../claims/store.js';
import type { Claim } from '../rules/claim.js';
import { fold, type HostRecord, type TargetRecord } from '../rules/ledger.js';
import type { Snapshot } from '../rules/snapshot.js';

export interface LateVisits {
  records: HostRecord[];
  isAnyUnderWay: boolean;
}

/** A retry or another wave may have claimed the target since. */
async function ownClaim(client: Client, chain: string, host: string, key: string): Promise<FoundClaim | undefined> {
  const latest = await findClaim(client, host, key);
  if (!latest || latest.claim.holder.chain === chain) return latest;
  for await (const { memo, runId } of client.workflow.list({ query: `WorkflowId = ${quoted(claimId(host, key))}` })) {
    if ((memo?.claim as Claim | undefined)?.holder.chain === chain) return findClaim(client, host, key, runId);
  }
  return undefined;
}

async function lateVisit(
  client: Client,
  chain: string,
  host: string,
  targets: readonly TargetRecord[],
): Promise<HostRecord | 'under-way' | undefined> {
  // First, since a visit closes its claims before its workflow ends.
  const isBusy = isRunning(await describeRun(client, hostId(host)));
  let record: HostRecord | undefined;
  for (const { patch, key } of targets) {
    const claim = await ownClaim(client, chain, host, key ?? patch);
    if (claim?.closedAt === undefined) {
      if (isBusy && claim) return 'under-way';
      continue;
    }
    const closing = await closingOf(client, claim.run);
    if (closing?.kind !== 'settled' || closing.by.chain !== chain) continue;
    const { condition, spans, result } = closing;
    const results = [...(record?.targets ?? []), { ...result, patch }];
    record = { host, at: isoTime(claim.closedAt), ...condition, spans, visited: true, targets: results };
  }
  return record;
}

/** `records` are the ledger's, unfolded. */
export async function lateVisits(
  client: Client,
  snapshot: Snapshot,
  records: readonly HostRecord[],
): Promise<LateVisits> {
  const late: LateVisits = { records: [], isAnyUnderWay: false };
  if (snapshot.finishedAt === undefined) return late;
  const unheard = new Set([...snapshot.inHand, ...records.flatMap(({ host, leftBehind }) => (leftBehind ? host : []))]);
  // The record that leaves a visit behind calls its targets failed, and without it they are still open.
  for (const { host, targets } of fold(records.filter((it) => unheard.has(it.host) && !it.leftBehind))) {
    const open = targets.filter(({ outcome }) => outcome === 'pending');
    const visit = await lateVisit(client, snapshot.ledger.chain, host, open);
    if (visit === 'under-way') late.isAnyUnderWay = true;
    else if (visit) late.records.push(visit);
  }
  return late;
}
