import { syncAdvisories } from '../patching/client/advisories.js';
import { syncText } from '../patching/report/advisories.js';
import type { SyncOptions } from '../patching/rules/advisories.js';
import { connectWaves } from './connect-waves.js';
import type { Cli, Result } from './run.js';

export async function sync(cli: Cli, { allowShrink }: SyncOptions): Promise<Result> {
  const { site, taskQueue } = await connectWaves(cli, 'worker');
  cli.say('The worker is reading the feeds. Whole ones take minutes; Ctrl-C leaves it running.');
  const json = await syncAdvisories({ client: site.client, taskQueue }, { allowShrink });
  return { json, text: syncText(json), exitCode: json.ok ? 0 : 1 };
}
