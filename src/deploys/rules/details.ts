// What Temporal's UI shows of the deploy workflows, in Markdown.
import { isoTime } from '../../platform/rules/duration.js';
import { literal } from '../../platform/rules/markdown.js';
import { type DeployState, describeHolder, describePause } from './deploy.js';

const WAITING_SHOWN = 10;

export function queueDetails({ running, waiting, pause }: DeployState): string {
  const { ticket, attempt } = running ?? {};
  const lines = [
    pause && `Deploys were ${literal(describePause(pause))}.`,
    ticket ? describeHolder({ ...ticket, source: literal(ticket.source) }) : 'The lock is free.',
    attempt && `It runs on ${literal(attempt.machine)}, until ${isoTime(attempt.deadline)} at the latest.`,
    ...waiting
      .slice(0, WAITING_SHOWN)
      .map((it, index) => `Waiting, ${index + 1} of ${waiting.length}: ${literal(it.source)}`),
  ];
  return lines.filter(Boolean).join('\n\n');
}
