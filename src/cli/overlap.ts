import { listOverlaps, type Overlap } from '../patching/overlap/list.js';
import { counted, some } from '../platform/rules/text.js';
import { connect } from './connect.js';
import { sinceOf } from '../platform/since.js';
import type { Cli, Result } from './run.js';

const isFault = ({ recurring, intentional }: Overlap): boolean => recurring && !intentional;

function remedyOf({ separate }: Overlap): string {
  if (!separate) return 'They hold the same hosts, so keep only one of them.';
  const { collection, file, pattern } = separate;
  return file
    ? `To separate them, give the waves of ${collection} hosts: ${JSON.stringify(pattern)}`
    : `To separate them, write ${JSON.stringify(pattern)} for ${collection}`;
}

function describe(overlap: Overlap): string {
  const { collections, hosts, waves, schedules, cost, intentional, recurring, reason } = overlap;
  const verdict = intentional ? `intentional${reason ? ` (${reason})` : ''}` : recurring ? 'recurring' : 'once';
  const costs = [
    `${counted(cost.prevented, 'duplicate')} prevented`,
    `${counted(cost.duplicates, 'target')} installed twice`,
    counted(cost.doubleReboots, 'double reboot'),
    counted(cost.steals, 'steal'),
  ];
  const lines = [
    `${counted(hosts.length, 'host')}: ${some(hosts)}`,
    ...(waves.length > 0 ? [`Waves: ${some(waves)}`, `Cost: ${costs.join(', ')}`] : []),
    ...(schedules.length > 0 ? [`Schedules: ${some(schedules)}`] : []),
    ...(intentional ? [] : [remedyOf(overlap)]),
  ];
  return [`${collections.join(' and ')}: ${verdict}`, ...lines].join('\n  ');
}

export async function overlap(cli: Cli, options: { since: string }): Promise<Result> {
  const since = Date.now() - sinceOf(options.since);
  const found = await listOverlaps(await connect(cli, 'server'), await cli.config(), since);
  const overlaps = found.toSorted((a, b) => Number(isFault(b)) - Number(isFault(a)));
  const faults = overlaps.filter(isFault).length;
  const verdict = `${counted(faults, 'recurring overlap')} to separate, or to declare under "overlaps" in the config.`;
  const text = [...overlaps.map(describe), ...(faults > 0 ? [verdict] : [])].join('\n\n');
  return { json: { overlaps }, text: text || 'No collections overlap.', exitCode: faults > 0 ? 1 : 0 };
}
