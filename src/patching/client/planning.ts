// Reads what the `plan` workflow has stored.
import type { Client } from '@temporalio/client';
import { waveId } from '../../platform/rules/ids.js';
import { describeRun, isRunning } from '../../platform/temporal/runs.js';
import { lookAtClaims } from '../claims/look-ahead.js';
import { type SavedPlan, savedPlanOf } from '../planning/plan-file.js';
import type { WaveInput } from '../planning/wave-schema.js';
import type { PlanReport } from '../report/documents.js';
import { planReportOf } from '../report/plan/build.js';
import type { HostForecast } from '../rules/forecast.js';
import type { PlanResult } from '../rules/plan.js';
import { runsOfWave, type SiteClient } from './ledgers.js';
import type { Pages } from './pages.js';

const OLD_WORKER =
  'The worker is of an earlier release, so this plan knows nothing of windows, freezes, limits and hooks. ' +
  'Upgrade the worker, and plan again.';

/** The latest run does not tell: a second start that was refused hides the success before it. */
async function whyNameIsTaken(site: SiteClient, wave: string): Promise<string | undefined> {
  const latest = await describeRun(site.client, waveId(wave));
  if (!latest) return undefined;
  const runs = [latest, ...(await runsOfWave(site, wave))];
  if (!isRunning(latest) && !runs.some(({ status }) => status.name === 'COMPLETED')) return undefined;
  const state = isRunning(latest) ? 'is running' : 'has succeeded';
  return `A wave named ${wave} ${state}, so this one would be refused. Give it a new name, and plan again.`;
}

export async function readPlan(
  needs: { client: Client; taskQueue: string; pages: Pages },
  input: WaveInput,
  { rules, planPages, warnings, forecast }: PlanResult,
): Promise<{ report: PlanReport; saved: SavedPlan }> {
  const { pages } = needs;
  const records = await pages.records(planPages);
  const forecasts = forecast
    ? (await Promise.all(forecast.pages.map((id) => pages.read<HostForecast[]>(id)))).flat()
    : await lookAtClaims(needs, rules, records);
  const saved = savedPlanOf(input, rules, records, warnings, forecasts);
  const taken = await whyNameIsTaken(needs, rules.name);
  const all = [...warnings, ...(taken ? [taken] : []), ...(forecast ? [] : [OLD_WORKER])];
  const report = planReportOf({ rules, records, forecasts, forecast, saved, warnings: all });
  return { report: taken ? { ...report, nameTaken: true } : report, saved };
}
