import type { Author } from '../hosts/rules/facts.js';
import { requestOf } from '../patching/client/attempts.js';
import { forecastPlan } from '../patching/planning/forecast.js';
import { requireSameFleet } from '../patching/planning/same-fleet.js';
import { probeBatch } from '../patching/planning/probe.js';
import { selectTargets } from '../patching/planning/select-targets.js';
import { type SelectionNeeds, storeSelection } from '../patching/planning/selection.js';
import { listFolderWaves, readFolderWave } from '../patching/planning/wave-folder.js';
import type { WaveInput } from '../patching/planning/wave-schema.js';
import type { Forecast } from '../patching/rules/forecast.js';
import type { Prepared, Probed } from '../patching/rules/plan.js';
import type { WaveRules } from '../patching/rules/wave.js';
import type { WaveFileList } from '../patching/rules/wave-files.js';
import type { OpenHost } from '../patching/site.js';
import { Delays } from '../patching/visit/delays.js';
import type { SearchAttributesFor } from '../platform/temporal/search-attributes.js';
import { heartbeating } from './context.js';

export interface PlanningActivities {
  prepareWave(this: void, input: unknown, chain: string, forReal: boolean, knownMachines?: unknown): Promise<Prepared>;
  probeHosts(this: void, owner: Author, rules: WaveRules, selectedPage: string): Promise<Probed>;
  forecastPlan(this: void, owner: Author, rules: WaveRules, planPages: string[]): Promise<Forecast>;
  listWaveFiles(this: void): Promise<WaveFileList>;
  readWaveFile(this: void, request: unknown): Promise<WaveInput>;
  nameOfWaveFile(this: void, request: unknown): Promise<string>;
}

export function planningActivities(
  needs: SelectionNeeds & { openHost: OpenHost; searchAttributesFor: SearchAttributesFor },
): PlanningActivities {
  return {
    prepareWave: (input, chain, forReal, knownMachines) =>
      heartbeating(async (signal) => {
        requireSameFleet(needs.site.fresh(), knownMachines);
        const selection = await selectTargets(needs, input, forReal, signal);
        if (forReal) selection.rules.request = await requestOf(needs, selection.rules.name, chain);
        const stored = await storeSelection(needs.pages, chain, selection);
        return { ...stored, searchable: needs.searchAttributesFor({ wave: stored.rules.name }).length > 0 };
      }),

    probeHosts(owner, rules, selectedPage) {
      const delays = new Delays();
      return heartbeating(
        (signal) => probeBatch({ ...needs, delays }, owner, rules, selectedPage, signal),
        delays.list,
      );
    },

    forecastPlan: (owner, rules, planPages) => heartbeating(() => forecastPlan(needs, owner, rules, planPages)),

    listWaveFiles: () => Promise.resolve(listFolderWaves(needs.site.fresh().config)),
    readWaveFile: (request) => Promise.resolve(readFolderWave(needs.site.fresh().config, request)),
    nameOfWaveFile: (request) => Promise.resolve(readFolderWave(needs.site.fresh().config, request).name),
  };
}
