// `hosts history`.
import { hostHistory } from '../patching/client/history.js';
import { historyCsv, historyText } from '../patching/report/history.js';
import { connectWaves } from './connect-waves.js';
import { sinceOf } from '../platform/since.js';
import type { Cli, Result } from './run.js';
import { save } from './save.js';

export async function history(cli: Cli, host: string, options: { since: string; csv?: string }): Promise<Result> {
  const since = Date.now() - sinceOf(options.since);
  const json = await hostHistory(await connectWaves(cli, 'worker'), host, since);
  if (options.csv === undefined) return { json, text: historyText(json) };
  save(options.csv, historyCsv(json));
  return { json, text: [`Wrote ${options.csv}`, ...json.warnings.map((it) => `Warning: ${it}`)].join('\n') };
}
