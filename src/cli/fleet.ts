// `hosts scan` and `hosts updates`.
import { fleetUpdates, scanFleet } from '../patching/client/fleet.js';
import { updatesCsv, updatesSummary, updatesText } from '../patching/report/updates.js';
import type { Delay } from '../patching/rules/active.js';
import type { FleetQuestion } from '../patching/rules/fleet.js';
import { counted } from '../platform/rules/text.js';
import { connect } from './connect.js';
import { knownMachines } from './connect-waves.js';
import type { Cli, Result } from './run.js';
import { save } from './save.js';

const LONG_MS = 45_000;
const MANY_HOSTS = 500;

export async function prepare(
  cli: Cli,
  pattern: string | undefined,
): Promise<[Parameters<typeof fleetUpdates>[0], FleetQuestion]> {
  const site = { client: await connect(cli, 'worker'), taskQueue: (await cli.config()).taskQueue };
  return [site, { pattern, knownMachines: await knownMachines(cli) }];
}

export async function scan(cli: Cli, pattern: string | undefined): Promise<Result> {
  const said = new Set<string>();
  const onProgress = (delays: Delay[]): void => {
    const long = delays.filter(({ since }) => Date.now() - Date.parse(since) > LONG_MS);
    const lines = long.map(({ host, since, detail }) => `Reading ${host} since ${since}. ${detail ?? ''}`.trim());
    for (const line of lines) if (!said.has(line)) cli.say(line);
    for (const line of lines) said.add(line);
  };
  const [site, question] = await prepare(cli, pattern);
  cli.say('Scanning. Ctrl-C leaves the scan running.');
  const json = await scanFleet(site, question, { onProgress });
  const missed = json.missed > 0 ? `\nThis scan missed ${counted(json.missed, 'host')}.` : '';
  return {
    json,
    text: cli.json ? '' : updatesText(json) + missed,
    exitCode: json.missed > 0 ? 1 : 0,
    isLarge: json.hosts.length > MANY_HOSTS,
  };
}

export async function updates(cli: Cli, pattern: string | undefined, { csv }: { csv?: string }): Promise<Result> {
  const json = await fleetUpdates(...(await prepare(cli, pattern)));
  const isLarge = json.hosts.length > MANY_HOSTS;
  if (csv === undefined) return { json, isLarge, text: cli.json ? '' : updatesText(json) };
  save(csv, updatesCsv(json));
  return { json, isLarge, text: `Wrote ${csv}\n\n${updatesSummary(json)}` };
}
