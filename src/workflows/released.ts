// Decisions that earlier releases made otherwise, and that their histories must replay with. Each asks `patched()` only where the two
// differ, so most histories get no marker. Delete one once no workflow from before it can be running or be queried.
import { patched } from '@temporalio/workflow';
import { isInOrder, isLeftOutOfRetry, reasonToKeepGate } from '../patching/rules/gate.js';
import type { TargetRecord } from '../patching/rules/ledger.js';
import { hasTarget, ringHosts, type Rollout } from '../patching/rules/rollout.js';
import { type Recheck, verifiedResult } from '../patching/rules/verify.js';
import { batch, local } from './proxies.js';

/** It opened on any host in order that had nothing deferred. */
export function reasonToKeepGateOrAsReleased(state: Rollout): string | undefined {
  const reason = reasonToKeepGate(state);
  const hosts = ringHosts(state);
  const hasGoodHost = hosts.some((host) => isInOrder(host) && !hasTarget(host, 'deferred'));
  const opened = state.passed.includes(state.ring) || (hasGoodHost && !hosts.some(isLeftOutOfRetry));
  if (opened === (reason === undefined) || patched('gate-needs-proof')) return reason;
  return opened ? undefined : `no host of ring ${state.ring + 1} is patched and healthy, so its gate stays shut`;
}

/** It heeded the host only where that offered an installed target again. */
export function verifiedResultOrAsReleased(result: TargetRecord, afterReboot: readonly Recheck[]): TargetRecord {
  const verified = verifiedResult(result, afterReboot);
  const isOfferedAgain = afterReboot.some(({ patch, state }) => patch === result.patch && state === 'needed');
  const isAsReleased = verified.outcome === result.outcome || (result.outcome === 'installed' && isOfferedAgain);
  return isAsReleased || patched('verify-every-state') ? verified : result;
}

/** It asked a wave that had not decided ten times, and then rebooted without a word. */
export function gaveUpInvitingAsReleased(round: number): boolean {
  return round === 10 && !patched('invite-for-two-minutes');
}

/** More calls to the server than this may not fit the time of a local activity on a distant one. */
const FEW_CALLS = 20;

/** It made any number of calls in one local activity. */
export function localIfFew(calls: number): typeof local {
  return calls > FEW_CALLS && patched('heartbeat-many-calls') ? batch : local;
}

/** It never looked at the hosts that it had in hand, and waited for each to answer. */
export const watchesHosts = (): boolean => patched('watch-hosts');

/** It probed all hosts before it heeded an abort. */
export const stopsProbing = (): boolean => patched('abort-stops-probing');

/** A plan said nothing of times and limits, and its caller looked at the claims. */
export const forecastsPlan = (): boolean => patched('forecast-plan');

/** A wave that was refused or broke down only failed. */
export const reportsBreakdown = (): boolean => patched('report-breakdown');

/** A limit freed the slot of any request that it could not answer. */
export const asksHostBeforeFreeing = (): boolean => patched('slots-by-marks');

/** A visit that was cut short kept its slots, even if it had not touched the host. */
export const givesBackUnusedSlots = (): boolean => patched('give-back-unused-slots');

/** It ran local activities with no timer beside them. */
export const keepsClockSteady = (): boolean => patched('steady-clock');

/** A host fetched its packages only once it was drained. */
export const downloadsBeforeDrain = (): boolean => patched('download-before-drain');

/** It refused an input with `file`. */
export const startsFiles = (): boolean => patched('start-by-file');

/** A wave that needed a person had no row of its own in Temporal's list. */
export const raisesFlags = (): boolean => patched('raise-flags');

/** A run that was reset named its notices after its new ID. */
export const keepsIdsOverReset = (): boolean => patched('ids-outlast-reset');

/** A large wave left only its whole ledger. */
export const writesBrief = (): boolean => patched('write-brief');

/** A large wave stayed in its first run until its history was long. */
export const continuesOnceLarge = (): boolean => patched('continue-once-large');
