// One self-contained page about a plan, for a change board. The long lists follow the place to sign.
import type { PlanReport } from '../documents.js';
import { framed } from '../page/frame.js';
import { leftOut } from '../page/left-out.js';
import { packageTable } from '../page/packages.js';
import { planHosts } from '../page/plan/hosts.js';
import { concerns, reboots, rollback, rollout, safeguards } from '../page/plan/sections.js';
import { approval, planVerdict, type SavedAs } from '../page/plan/verdict.js';
import { goesIn } from './concerns.js';

export function renderPlanHtml(plan: PlanReport, savedAs?: SavedAs): string {
  return framed(
    `Plan of wave ${plan.wave}`,
    'plan/plan.css',
    planVerdict(plan),
    concerns(plan),
    rollout(plan),
    reboots(plan),
    safeguards(plan),
    leftOut(plan.targets),
    rollback(plan),
    approval(plan, savedAs),
    packageTable('Packages to install', plan.targets.filter(goesIn)),
    planHosts(plan),
  );
}
