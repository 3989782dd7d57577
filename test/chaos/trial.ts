// One scenario from start to verdict.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { judge } from './checkers/index.js';
import { type Evidence, gather, listRuns, timeOf } from './evidence.js';
import { Play } from './play.js';
import type { Product } from './product.js';
import type { Scenario } from './scenario.js';
import { settle } from './settle.js';
import { Stage } from './stage.js';

export interface Verdict {
  evidence: Evidence;
  violations: string[];
  /** The folder with the evidence, logs and histories of a run that had violations. */
  kept?: string;
}

function readable(_key: string, value: any) {
  return value?.metadata?.encoding && value.data ? Buffer.from(value.data, 'base64').toString() : value;
}

/** Timing decides much, so the same seed may not fail the same way again. */
async function keep(stage: Stage, evidence: Evidence) {
  const dir = mkdtempSync(join(tmpdir(), `wavelock-${stage.scenario.name.replace(' ', '-')}-`));
  writeFileSync(join(dir, 'evidence.json'), JSON.stringify(evidence, null, 1));
  for (const { child, output } of stage.processes) writeFileSync(join(dir, `process-${child.pid}.log`), output.stderr);
  const lines: string[] = [];
  for (const client of Object.values(stage.clients)) {
    for (const { workflowId, runId } of await listRuns(client)) {
      for (const event of (await client.workflow.getHandle(workflowId, runId).fetchHistory()).events ?? []) {
        const [kind, attributes] = Object.entries(event).find(([key]) => key.endsWith('EventAttributes'))!;
        const where = `${new Date(timeOf(event)).toISOString()} ${client.options.namespace} ${workflowId}`;
        lines.push(`${where} ${kind.replace('EventAttributes', '')} ${JSON.stringify(attributes, readable)}\n`);
      }
    }
  }
  writeFileSync(
    join(dir, 'histories.log'),
    lines.sort((a, b) => a.slice(0, 24).localeCompare(b.slice(0, 24))).join(''),
  );
  return dir;
}

export async function trial(scenario: Scenario, product: Product, keepFailure = true): Promise<Verdict> {
  const stage = new Stage(scenario, product);
  try {
    await stage.open();
    const play = new Play(stage);
    await play.run();
    const evidence = await gather(stage, play.injected, await settle(stage, play));
    const violations = judge(evidence);
    return {
      evidence,
      violations,
      kept: keepFailure && violations.length > 0 ? await keep(stage, evidence) : undefined,
    };
  } finally {
    await stage.close();
  }
}
