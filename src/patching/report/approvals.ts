// Four eyes as text: who has approved a plan, and the plan that they are asked to approve.
import { stringify } from 'yaml';
import { counted } from '../../platform/rules/text.js';
import type { FrozenGroup, FrozenPlan } from '../approvals/frozen-plan.js';
import type { PlanApproval } from '../rules/approvals.js';
import { approvalText, changeText } from './phrases.js';

const UNKNOWN = "unknown; it is resolved at the host's turn";

function groupLines({ hosts, ring, os, rebootPolicy, reboot, patches }: FrozenGroup): string[] {
  return [
    `Ring ${ring}, ${counted(hosts.length, 'host')}${os ? ` with ${os}` : ''}: ${hosts.join(', ')}`,
    `  Reboot: ${reboot} (the wave says ${rebootPolicy})`,
    ...patches.flatMap(({ patch, action, packages = [] }) => [
      `  ${patch}: ${action === 'unknown' ? UNKNOWN : action}`,
      ...packages.map((change) => `    ${changeText(change)}`),
    ]),
  ];
}

/** Nothing is shortened, since all of it is what gets approved. */
export function frozenPlanText({ wave, digest, input, groups }: FrozenPlan, approval?: PlanApproval): string {
  const head = [`The frozen plan of wave ${wave}`, `Digest: ${digest}`, ...(approval?.groups.map(approvalText) ?? [])];
  const written = stringify(input, { lineWidth: 0 }).trimEnd().replaceAll(/^/gm, '  ');
  return [head, ['As it was written:', written], ...groups.map(groupLines)].map((it) => it.join('\n')).join('\n\n');
}
