// A large wave's ledger, folded and without what a summary never shows. It is a small part of the whole, so the status
// of a wave that has ended is quick.
import { allChangesOf, type HostRecord, type TargetRecord } from './ledger.js';

function briefTarget(target: TargetRecord): TargetRecord {
  const { patch, outcome, by, detail, excluded, newerUpdates } = target;
  // One package is enough to show that a deferred target went in partly.
  const changed = outcome === 'deferred' ? allChangesOf(target)?.slice(0, 1) : undefined;
  return { patch, outcome, by, detail, excluded, newerUpdates, changed };
}

export function briefOf(folded: readonly HostRecord[]): HostRecord[] {
  return folded.map(({ spans: _spans, os: _os, rechecks: _rechecks, targets, ...host }) => ({
    ...host,
    targets: targets.map(briefTarget),
  }));
}
