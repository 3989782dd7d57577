// The `waves` folder, which only a worker can read.
import { randomUUID } from 'node:crypto';
import { makeId } from '../../platform/rules/ids.js';
import { resultOf } from '../../platform/temporal/results.js';
import type { SavedPlan } from '../planning/plan-file.js';
import type { WaveInput } from '../planning/wave-schema.js';
import type { PlanReport } from '../report/documents.js';
import type { WaveFileList, WaveFileRequest } from '../rules/wave-files.js';
import type { Waves } from './waves.js';

/** `start(wave, { plan: saved })` runs exactly this, whatever has become of the file. */
export interface PlannedFile {
  wave: WaveInput;
  report: PlanReport;
  saved: SavedPlan;
}

async function askWorker<T>({ site: { client }, taskQueue }: Waves, request?: WaveFileRequest): Promise<T> {
  const workflowId = makeId('wave-files', request ? 'read' : 'list', randomUUID().slice(0, 8));
  const handle = await client.workflow.start('waveFiles', { workflowId, taskQueue, args: request ? [request] : [] });
  return resultOf(client, taskQueue, handle);
}

export const listWaveFiles = (waves: Waves): Promise<WaveFileList> => askWorker(waves);

export async function planWaveFile(waves: Waves, { file, name, ticket }: WaveFileRequest): Promise<PlannedFile> {
  const wave = await askWorker<WaveInput>(waves, { file: file ?? '', name, ticket });
  return { wave, ...(await waves.plan(wave)) };
}
