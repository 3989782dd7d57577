// Gives each activity a summary that names its host, ring or service, which Temporal's UI shows beside its type.
// A replay does not compare summaries, so they may change freely.
import type { WorkflowInterceptors } from '@temporalio/workflow';
import type { DeployActivities } from '../activities/deploys.js';
import type { PatchingActivities } from '../activities/index.js';
import type { ScanActivities } from '../activities/scans.js';
import { literal } from '../platform/rules/markdown.js';
import { some } from '../platform/rules/text.js';

type Activities = PatchingActivities & ScanActivities & DeployActivities;
type Summaries = { [Type in keyof Activities]?: (...args: Parameters<Activities[Type]>) => string | undefined };

/** The server refuses a summary of over 400 bytes, and with it the workflow's task. */
const MAX_LENGTH = 60;
/** A name may come unchecked from a workflow's input, and is shown as code if it could be read as Markdown. */
const PLAIN = /^[\w .,:+-]*$/;

const named = (name: string): string => name;
const few = (hosts: readonly string[]): string => some(hosts, { shown: 3 });
const hostsOf = (items: readonly { host: string }[]): string => few(items.map(({ host }) => host));

const SUMMARIES: Summaries = {
  admit: named,
  inviteWaves: named,
  inspectHost: named,
  downloadOnHost: named,
  installOnHost: named,
  rebootHost: named,
  restartServices: named,
  markUnfinished: named,
  isMarkedDown: named,
  checkLast: named,
  checkMinUp: named,
  checkMembers: named,
  rescanHost: named,
  runHooks: (host, kind) => `${kind} on ${host}`,
  requestSlot: (limit, { host }) => `${host} in ${limit}`,
  reportVisit: ([result]) => result?.news.record.host,
  recoverHolders: named,
  sightHosts: (_watcher, hosts) => hostsOf(hosts),
  scanHosts: few,
  loadDeployState: named,
  planDeploy: ({ service }) => service,
  submitDeploy: ({ ticket }) => ticket.service,
  followDeploy: named,
  inspectService: named,
};

/** For a caller that knows more than the arguments say. */
export const ringSummary = (ring: number, hosts?: readonly { host: string }[]): { summary: string } => ({
  summary: `ring ${ring + 1}${hosts ? `: ${hostsOf(hosts)}` : ''}`,
});

function withSummary<Input extends { activityType: string; args: unknown[]; options: { summary?: string } }>(
  input: Input,
): Input {
  const summarise = SUMMARIES[input.activityType as keyof Summaries] as ((...args: unknown[]) => unknown) | undefined;
  const text = input.options.summary ?? summarise?.(...input.args);
  if (typeof text !== 'string') return input;
  const shortened = text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}…` : text;
  const summary = PLAIN.test(text) ? shortened : literal(text, MAX_LENGTH);
  return { ...input, options: { ...input.options, summary } };
}

export function interceptors(): WorkflowInterceptors {
  return {
    outbound: [
      {
        scheduleActivity: (input, next) => next(withSummary(input)),
        scheduleLocalActivity: (input, next) => next(withSummary(input)),
      },
    ],
  };
}
