// What later rollbacks have taken away of a wave's results.
import type { PackageChange } from '../../hosts/rules/patch.js';
import { some } from '../../platform/rules/text.js';
import { startOfLatestAttempt } from './attempts.js';
import { allChangesOf, type HostRecord, withoutHeld } from './ledger.js';
import { isInPlace } from './outcomes.js';
import type { Ledger, Snapshot, WaveHeadline } from './snapshot.js';

export interface Undone {
  /** The rollback's own name. */
  by: string;
  hosts: string[];
}

const changesOn = ({ targets }: HostRecord): PackageChange[] => targets.flatMap((target) => allChangesOf(target) ?? []);

/** A visit that outlasts its rollback goes on, and no ledger hears of its end. So its whole plan counts. */
function takenBack(back: HostRecord, { finishedAt, inHand }: Snapshot): PackageChange[] {
  const isUnheard = back.leftBehind ?? (finishedAt !== undefined && inHand.includes(back.host));
  const open = back.targets.filter(({ outcome }) => isUnheard && (outcome === 'pending' || outcome === 'failed'));
  return [...changesOn(back), ...open.flatMap(({ planned }) => withoutHeld(planned) ?? [])];
}

/** It was aborted before any host had a visit or a result, as when nobody would approve it. */
export function wasCalledOff({ snapshot, hosts }: Ledger): boolean {
  const isUntouched = ({ visited, leftBehind, reboot, targets }: HostRecord): boolean =>
    !visited && !leftBehind && reboot !== 'unknown' && !targets.some(({ outcome }) => isInPlace(outcome));
  return snapshot.status === 'aborted' && snapshot.inHand.length === 0 && hosts.every(isUntouched);
}

export const mayBeUndone = ({ finishedAt, rollbackOf }: WaveHeadline): boolean =>
  finishedAt !== undefined && rollbackOf === undefined;

/** Whether a wave is compliant after these rollbacks. Its ledger is read only if one of them can have changed that. */
export async function staysCompliant(
  wave: WaveHeadline,
  rollbacks: readonly Ledger[],
  readLedger: () => Promise<Ledger>,
): Promise<boolean> {
  if (!wave.compliant || !mayBeUndone(wave)) return wave.compliant;
  const start = startOfLatestAttempt(wave);
  const later = rollbacks.filter(({ snapshot }) => (snapshot.finishedAt ?? start) >= start);
  return later.length === 0 || undoneIn(await readLedger(), later).length === 0;
}

export function undoneIn(wave: Ledger, rollbacks: readonly Ledger[]): Undone[] {
  const own = new Map(wave.hosts.map((record) => [record.host, record]));
  const start = startOfLatestAttempt(wave.snapshot);
  const undoes = (back: HostRecord, rollback: Snapshot): boolean => {
    const left = new Set(takenBack(back, rollback).map(({ name, from }) => `${name}=${from}`));
    // Its own rollback also knows of installs that power loss kept out of its ledger.
    if (rollback.rollbackOf === wave.snapshot.wave) return left.size > 0;
    // Another wave's may take away what this one has inherited.
    const record = own.get(back.host);
    return record !== undefined && changesOn(record).some(({ name, to }) => left.has(`${name}=${to}`));
  };
  return rollbacks.flatMap(({ snapshot, hosts }) => {
    const undone = hosts.filter((back) => back.at >= start && undoes(back, snapshot));
    return undone.length > 0 ? { by: snapshot.wave, hosts: undone.map(({ host }) => host) } : [];
  });
}

export const undoneText = ({ by, hosts }: Undone): string =>
  `${by} has put back the versions from before this wave, on ${some(hosts)}.`;
