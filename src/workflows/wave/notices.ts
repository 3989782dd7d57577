import { workflowInfo } from '@temporalio/workflow';
import type { Rollout } from '../../patching/rules/rollout.js';
import { shortHash } from '../../platform/rules/ids.js';
import type { NotifyEvent } from '../../platform/rules/notice.js';
import { announce } from '../notify.js';

/** `what` goes on from the wave's name, as in "has started". Each event is announced once, an approval once a ring, and each stall once. */
export function announceWave(
  { rules, chain, ring }: Rollout,
  event: NotifyEvent,
  what: string,
  hosts?: string[],
  occasion?: string,
): Promise<void> {
  const occasions: Partial<Record<NotifyEvent, string>> = { approval: `-${ring + 1}`, stalled: `-${shortHash(what)}` };
  const id = `${chain}-${event}${occasion ?? occasions[event] ?? ''}`;
  const text = `${rules.name ? `Wave ${rules.name}` : 'A wave'}${rules.ticket ? ` (${rules.ticket})` : ''} ${what}.`;
  return announce({ id, event, wave: rules.name, text, hosts, runId: workflowInfo().runId });
}
