import { syncAdvisories } from '../patching/client/advisories.js';
import { exposedText, syncText } from '../patching/report/advisories.js';
import { exposedQuestion, isClear, type SyncOptions } from '../patching/rules/advisories.js';
import { lookUp } from '../records/client.js';
import { connectWaves } from './connect-waves.js';
import { prepare } from './fleet.js';
import type { Cli, Result } from './run.js';

export async function sync(cli: Cli, { allowShrink }: SyncOptions): Promise<Result> {
  const { site, taskQueue } = await connectWaves(cli, 'worker');
  cli.say('The worker is reading the feeds. Whole ones take minutes; Ctrl-C leaves it running.');
  const json = await syncAdvisories({ client: site.client, taskQueue }, { allowShrink });
  return { json, text: syncText(json), exitCode: json.ok ? 0 : 1 };
}

export async function exposed(cli: Cli, id: string, pattern: string | undefined): Promise<Result> {
  const [site, hosts] = await prepare(cli, pattern);
  const json = await lookUp(site, exposedQuestion, { id, ...hosts });
  const exitCode = json.hosts.every(({ state }) => isClear(state)) ? 0 : 1;
  return { json, text: cli.json ? '' : exposedText(json, Date.now()), exitCode };
}
