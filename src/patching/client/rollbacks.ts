// Planning and starting the rollback of a wave.
import { provenance } from '../../platform/provenance.js';
import { WavelockError } from '../../platform/rules/errors.js';
import { shortHash, waveId } from '../../platform/rules/ids.js';
import { describeRun, isRunning } from '../../platform/temporal/runs.js';
import type { RollbackInput } from '../planning/rollback-schema.js';
import { type RollbackPlan, rollbackPlanOf } from '../report/rollback.js';
import type { StartOptions, Waves } from './waves.js';

export type RollbackOptions = Omit<RollbackInput['rollback'], 'of'> & Pick<StartOptions, 'signer'>;

/** Leaves room for the suffix within the length of a name. */
const MAX_STEM_LENGTH = 80;

function nameOf(wave: string, number: number): string {
  const stem = wave.length > MAX_STEM_LENGTH ? `${wave.slice(0, MAX_STEM_LENGTH - 17)}-${shortHash(wave)}` : wave;
  return `${stem}-rollback${number > 1 ? `-${number}` : ''}`;
}

/** Each rollback is a wave with a name and a report of its own. One that was refused has left its name free. */
async function freeName({ site }: Waves, wave: string, taken: readonly string[] = []): Promise<string> {
  for (let number = 1; ; number++) {
    const name = nameOf(wave, number);
    if (taken.includes(name)) continue;
    const run = await describeRun(site.client, waveId(name));
    if (!run || (!isRunning(run) && run.memo?.chain === undefined)) return name;
  }
}

const inputOf = (name: string, of: string, { signer, ...options }: RollbackOptions): RollbackInput => ({
  name,
  rollback: { ...options, of, by: signer?.person.name ?? options.by ?? provenance() },
});

/** Claims and changes nothing. */
export async function planRollback(waves: Waves, wave: string, options: RollbackOptions = {}): Promise<RollbackPlan> {
  const name = await freeName(waves, wave);
  const { planPages, warnings } = await waves.execute('plan', name, inputOf(name, wave, options));
  return rollbackPlanOf(name, wave, await waves.pages.records(planPages), warnings);
}

/** Gives the rollback's own name, once its plan is claimed. */
export async function startRollback(waves: Waves, wave: string, options: RollbackOptions = {}): Promise<string> {
  const taken: string[] = [];
  for (;;) {
    const name = await freeName(waves, wave, taken);
    try {
      await waves.launch(name, inputOf(name, wave, options), { signer: options.signer });
      return name;
    } catch (error) {
      // Another rollback took the name at the same moment. The two will meet at their claims.
      if (!(error instanceof WavelockError) || error.type !== 'Duplicate') throw error;
      taken.push(name);
    }
  }
}

/** Under the name that the plan shows, so a plan starts at most once. */
export function startPlannedRollback(
  waves: Waves,
  { wave, rollbackOf }: RollbackPlan,
  options: RollbackOptions,
): Promise<void> {
  return waves.launch(wave, inputOf(wave, rollbackOf, options), { signer: options.signer });
}
